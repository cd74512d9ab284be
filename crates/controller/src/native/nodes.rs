//! A build's nodes, which are pods: starting one, noticing its loss, and removing it.

use std::sync::Arc;
use std::time::Duration;

use bailey_agent::Agent;
use bailey_api::names::{self, label};
use bailey_api::policy::secrets;
use bailey_pipeline::{Console, HostResult, ImageRequest, Node, NodeRequest};
use k8s_openapi::api::core::v1::{LocalObjectReference, Pod};
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams};

use super::host::ClusterHost;
use super::pod::{self, Owner, Plan, added, health};
use super::startup::{Startup, first};
use crate::executors::Executors;
use crate::{Controller, credentials, retry};

pub const DEFAULT_START_SECONDS: i32 = 600;
/// How long an agent may stay away from a pod that looks well. Kubernetes gives up on a silent node sooner.
const AGENT_PATIENCE: Duration = Duration::from_mins(10);
const PULL_SECRET_TYPE: &str = "kubernetes.io/dockerconfigjson";

impl ClusterHost {
    pub(super) fn pod_name(&self, node: &str) -> String {
        pod::name(&self.run.name, &self.run.uid, node)
    }

    pub(super) async fn start_node(
        &self,
        node: &str,
        request: &NodeRequest,
        console: &Console,
    ) -> HostResult<Node> {
        let Self { controller, run, .. } = self;
        let name = self.pod_name(node);
        let mut plan = pod::plan(request, &Executors::of(controller))?;
        plan.check_namespace(&controller.config.build_namespace)?;
        let advice = self.add_login(&mut plan, request).await?;
        run.update(|status| {
            if !status.executors.contains(&plan.executor.origin) {
                status.executors.push(plan.executor.origin.clone());
            }
        });
        let mut pod = self.build_pod(&name, &plan).await?;
        let _loans = self.add_caches(&mut pod, console).await?;
        let seconds = controller.settings().pod_start_timeout_seconds.unwrap_or(DEFAULT_START_SECONDS);
        let asked = if let NodeRequest::Pod(request) = request { request.start_seconds } else { None };
        let limit = Duration::from_secs(seconds.unsigned_abs().max(asked.unwrap_or_default()).into());
        Startup::new(controller, run, console, &pod).run(limit).await.map_err(|reason| match advice {
            Some(advice) if reason.contains(health::NOT_PULLED) => format!("{reason}. {advice}"),
            _ => reason,
        })?;
        Ok(Node {
            name,
            labels: plan.executor.labels(),
            workspace: format!("{}/workspace/{}", plan.root, run.id.job.folder_name()),
            root: plan.root,
            secrets: credentials::in_variables(controller, &pod).await?,
            default_container: plan.default_container,
            checkout_container: plan.executor_container,
            tools: plan.executor.spec.tools.into_iter().map(|tool| (tool.name, tool.home)).collect(),
            ..Default::default()
        })
    }

    /// Has the node pull a docker agent's image with its login. If that is of the wrong type, gives what to say
    /// should the pull fail.
    async fn add_login(&self, plan: &mut Plan, request: &NodeRequest) -> HostResult<Option<String>> {
        let NodeRequest::Image(ImageRequest { credential_id: Some(id), .. }) = request else {
            return Ok(None);
        };
        let secret = credentials::find(&self.controller, id, &self.scope).await?;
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

    async fn build_pod(&self, name: &str, plan: &Plan) -> HostResult<Pod> {
        let Self { controller, run, scope, .. } = self;
        let owner = Owner {
            instance: &controller.config.instance,
            build: &run.name,
            uid: &run.uid,
            agent_image: &controller.config.agent_image,
        };
        let pod = pod::pod(name, plan, &owner, |container| controller.agents.settings(name, container));
        if pod.spec.as_ref().and_then(|spec| spec.service_account_name.as_deref())
            != Some(names::BUILD_ACCOUNT)
        {
            scope.require_trust("run as another service account")?;
        }
        for name in secrets::named_in(&pod, &controller.config.registry.pull_secrets) {
            credentials::admit_to_pod(controller, &name, scope).await?;
        }
        Ok(pod)
    }

    /// Fails on a lost node, where a step of `post` or `finally` would otherwise wait for ever.
    pub(super) fn agent_in(&self, node: &str, container: &str) -> HostResult<Agent> {
        if let Some(loss) = self.losses.get(node) {
            return Err(loss.clone());
        }
        let name = self.pod_name(node);
        let pod = self.living_pod(&name).map_err(|reason| loss(&name, &reason))?;
        let containers = pod::step_containers(&pod);
        if !containers.contains(container) && !added::exists(&pod, container) {
            return Err(format!(
                "steps cannot run in container '{container}', only in: {}. To add one, put it in the pod template \
                 with a `command`, such as [sleep, infinity]",
                Vec::from_iter(containers).join(", ")
            ));
        }
        Ok(self.controller.agents.hub.agent(&name, container))
    }

    pub(super) async fn node_lost(&self, node: &str) -> String {
        let name = self.pod_name(node);
        let reason = match self.living_pod(&name) {
            Err(reason) => reason,
            Ok(pod) => tokio::select! {
                reason = self.pod_death(&name) => reason,
                reason = agent_failure(self.controller.agents.of(&pod)) => reason,
                never = self.watch_guests(&name) => match never {},
            },
        };
        self.losses.entry(node.into()).insert(loss(&name, &reason)).clone()
    }

    async fn pod_death(&self, name: &str) -> String {
        let mut changes = self.controller.pods.changes();
        loop {
            changes.next().await;
            if let Err(reason) = self.living_pod(name) {
                return reason;
            }
        }
    }

    /// An agent is only let in once the cache has its pod, so from then on a missing pod is a deleted one.
    fn living_pod(&self, name: &str) -> Result<Arc<Pod>, String> {
        let pod = self.controller.pods.get(name).ok_or(health::DELETED)?;
        health::death(&pod).or_else(|| added::crash(&pod)).map_or(Ok(pod), Err)
    }

    pub(super) async fn remove_node(&self, node: &str) {
        delete(&self.controller, &self.pod_name(node)).await;
    }
}

fn loss(pod: &str, reason: &str) -> String {
    format!("pod {pod} is lost: {reason}")
}

/// Waits until one of a pod's agents is refused for good or stays away.
async fn agent_failure(agents: Vec<Agent>) -> String {
    let failures = agents.iter().map(|agent| async {
        tokio::select! {
            refusal = agent.closed() => refusal,
            reason = silence(agent) => reason,
        }
    });
    first(failures).await
}

/// Waits until an agent has stayed away for too long.
pub async fn silence(agent: &Agent) -> String {
    agent.away_for(AGENT_PATIENCE).await;
    format!("its agent has been out of reach for {} minutes", AGENT_PATIENCE.as_secs() / 60)
}

/// Removes whatever pods a build has left, so that none outlasts its result.
pub async fn remove_pods_of(controller: &Controller, uid: &str) {
    let own = ListParams::default().labels(&format!("{}={uid}", label::BUILD_UID));
    for pod in retry::until_answered(|| controller.pods.api.list_metadata(&own)).await.iter().flatten() {
        delete(controller, &pod.name_any()).await;
    }
}

/// A Build cannot own pods in another namespace, so this removes those whose build is over.
pub async fn sweep_pods(controller: Arc<Controller>) {
    let (mut pods, mut runs) = (controller.pods.changes(), controller.runs.watch());
    loop {
        tokio::select! {
            () = pods.next() => {}
            // A pod whose creation was slow may appear while its build is ending, and never change again.
            _ = runs.changed() => {}
        }
        for pod in controller.pods.filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            if pod.labels().get(label::BUILD_UID).is_some_and(|uid| controller.runs.get(uid).is_none()) {
                delete(&controller, &pod.name_any()).await;
            }
        }
    }
}

/// With no grace, since its steps have ended and the next build may be waiting for its quota.
async fn delete(controller: &Controller, name: &str) {
    let at_once = DeleteParams::default().grace_period(0);
    if let Err(error) = retry::until_answered(|| controller.pods.api.delete_opt(name, &at_once)).await {
        tracing::warn!(pod = name, %error, "could not delete a pod");
    }
}
