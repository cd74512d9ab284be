//! From what a Jenkinsfile asks for to a pod that its build may have.

use std::collections::BTreeSet;
use std::sync::Arc;

use bailey_api::names;
use bailey_api::policy::secrets;
use bailey_cluster::{Credentials, ExecutorCatalog};
use bailey_core::{Scope, digest};
use bailey_pipeline::{HostResult, ImageRequest, NodeRequest};
use k8s_openapi::api::core::v1::{LocalObjectReference, Pod};
use kube::ResourceExt;

use crate::agents::Agents;
use crate::pod::{self, Owner, Plan, detached};

const PULL_SECRET_TYPE: &str = "kubernetes.io/dockerconfigjson";

pub struct Blueprints {
    pub agents: Arc<Agents>,
    pub executors: Arc<ExecutorCatalog>,
    pub credentials: Arc<Credentials>,
}

impl Blueprints {
    /// `hosts` are the names of the Jenkinsfile's links between containers.
    pub fn plan(&self, request: &NodeRequest, hosts: &BTreeSet<String>) -> HostResult<Plan> {
        let mut plan = pod::plan(request, &self.executors.current())?;
        plan.check_namespace(&self.credentials.cluster.config.build_namespace)?;
        detached::add_hosts(&mut plan.template, hosts);
        Ok(plan)
    }

    /// Has the node pull a docker agent's image with its login. If that is of the wrong type, gives what to say
    /// should the pull fail.
    pub async fn add_login(
        &self,
        plan: &mut Plan,
        request: &NodeRequest,
        scope: &Scope,
    ) -> HostResult<Option<String>> {
        let NodeRequest::Image(ImageRequest { credential_id: Some(id), .. }) = request else {
            return Ok(None);
        };
        let secret = self.credentials.find(id, scope).await?;
        if secret.type_.as_deref() != Some(PULL_SECRET_TYPE) {
            return Ok(Some(format!(
                "A node can pull with the credential '{id}' only if its Secret has the type {PULL_SECRET_TYPE}; \
                 a job admin can make one with `kubectl create secret docker-registry`"
            )));
        }
        let pull_secrets =
            plan.template.spec.get_or_insert_default().image_pull_secrets.get_or_insert_default();
        pull_secrets.push(LocalObjectReference { name: secret.name_any() });
        Ok(None)
    }

    /// `build` and `uid` are those of its Build.
    pub fn pod(&self, name: &str, plan: &Plan, build: &str, uid: &str) -> Pod {
        let config = &self.credentials.cluster.config;
        let owner = Owner { instance: &config.instance, build, uid, agent_image: &config.agent_image };
        pod::pod(name, plan, &owner, |container| self.agents.settings(name, container))
    }

    /// Refuses a pod that has what `scope` may not. Gives a digest of the names and versions of its Secrets.
    pub async fn admit(&self, pod: &Pod, scope: &Scope) -> HostResult<String> {
        let account = pod.spec.as_ref().and_then(|spec| spec.service_account_name.as_deref());
        if account != Some(names::BUILD_ACCOUNT) {
            scope.require_trust("run as another service account")?;
        }
        let mut versions = String::new();
        for name in secrets::named_in(pod, &self.credentials.cluster.config.registry.pull_secrets) {
            let version = self.credentials.admit_to_pod(&name, scope).await?;
            versions += &format!("{name}@{} ", version.unwrap_or_default());
        }
        Ok(digest::short(&[&versions]))
    }
}
