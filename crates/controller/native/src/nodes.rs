//! A build's nodes, which are pods: starting one, noticing its loss, and removing it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bailey_agent::Agent;
use bailey_api::names;
use bailey_api::policy::secrets;
use bailey_cluster::{Credentials, ExecutorCatalog};
use bailey_core::{Head, Run, Scope};
use bailey_pipeline::{
    Asker, Console, ContainerRequest, HostResult, ImageRequest, Node, NodeRequest, Nodes, SidecarRequest,
};
use k8s_openapi::api::core::v1::{LocalObjectReference, Pod};
use kube::ResourceExt;
use parking_lot::Mutex;

use super::caches::Caches;
use super::examiner::Examiner;
use super::pod::successor::{self, Place};
use super::pod::{self, Owner, Plan, added, detached, health};
use super::pods::Pods;
use super::startup::Startup;

/// Events tell what a start was spent on. The API server reads all of a namespace's to find any, so a quick start goes without.
const SLOW_START: Duration = Duration::from_secs(3);
const PULL_SECRET_TYPE: &str = "kubernetes.io/dockerconfigjson";

pub struct BuildNodes {
    pub pods: Arc<Pods>,
    pub caches: Arc<Caches>,
    pub executors: Arc<ExecutorCatalog>,
    pub credentials: Arc<Credentials>,
    pub run: Arc<Run>,
    pub scope: Scope,
    pub head: Option<Head>,
    /// The names of the Jenkinsfile's links between containers.
    pub linked_hosts: BTreeSet<String>,
    /// Why each lost node is lost.
    pub losses: Mutex<HashMap<String, String>>,
    /// Held while a container gets its successor, so that parallel steps do not start one each.
    pub replacing: tokio::sync::Mutex<()>,
    pub examiner: Arc<Examiner>,
}

#[async_trait]
impl Nodes for BuildNodes {
    async fn allocate(&self, node: &str, request: NodeRequest, console: Console) -> HostResult<Node> {
        let Self { pods, run, .. } = self;
        let name = self.pod_name(node);
        let mut plan = pod::plan(&request, &self.executors.current())?;
        plan.check_namespace(&pods.cluster.config.build_namespace)?;
        let advice = self.add_login(&mut plan, &request).await?;
        run.update(|status| {
            for origin in plan.origins() {
                if !status.executors.contains(origin) {
                    status.executors.push(origin.clone());
                }
            }
        });
        detached::add_hosts(&mut plan.template, &self.linked_hosts);
        let mut pod = self.build_pod(&name, &plan).await?;
        let _loans = self.caches.add_to(&mut pod, &run.id.job, self.head.as_ref(), &console).await?;

        let asked = if let NodeRequest::Pod(request) = &request { request.start_seconds } else { None };
        let limit = Duration::from_secs(pods.start_seconds().max(asked.unwrap_or_default()).into());
        let began = Instant::now();
        if let Err(reason) = Startup::new(pods, run, &console, &pod).run(limit).await {
            let reason = self.examiner.masker(Some(&pod), &console).await(&reason);
            return Err(match advice {
                Some(advice) if reason.contains(health::NOT_PULLED) => format!("{reason}. {advice}"),
                _ => reason,
            });
        }
        if began.elapsed() > SLOW_START {
            let (examiner, name) = (self.examiner.clone(), name.clone());
            tokio::spawn(async move { examiner.keep_events(&name, &console).await });
        }
        Ok(Node {
            name,
            labels: plan.executor.labels(),
            workspace: format!("{}/workspace/{}", plan.root, run.id.job.folder_name()),
            root: plan.root,
            secrets: self.credentials.in_variables(&pod).await?,
            default_container: plan.default_container,
            checkout_container: plan.executor_container,
            tools: plan.executor.spec.tools.into_iter().map(|tool| (tool.name, tool.home)).collect(),
            ..Default::default()
        })
    }

    async fn add_container(
        &self,
        node: &str,
        id: &str,
        request: ContainerRequest,
        _: Console,
    ) -> HostResult<Option<String>> {
        self.pods.start_container(&self.pod_name(node), id, request).await.map(Some)
    }

    async fn start_sidecar(&self, node: &str, id: &str, request: SidecarRequest) -> HostResult<String> {
        self.pods.start_sidecar(&self.pod_name(node), id, request).await
    }

    async fn stop_sidecar(&self, node: &str, sidecar: &str, console: Console) -> HostResult<()> {
        self.pods.stop_sidecar(&self.pod_name(node), sidecar, &console).await
    }

    async fn agent(&self, node: &str, container: &str, step: Asker) -> HostResult<Agent> {
        let pod = self.pod_name(node);
        if let Place::In(container) = self.place(node, container, step)? {
            return Ok(self.pods.agents.hub.agent(&pod, &container));
        }
        let _alone = self.replacing.lock().await;
        let (Place::In(name) | Place::InNew(name)) = self.place(node, container, step)?;
        self.pods.start_successor(&pod, container, &name).await
    }

    async fn lost(&self, node: &str, console: Console) -> String {
        let name = self.pod_name(node);
        let reason = tokio::select! {
            biased;
            reason = self.pod_death(&name) => reason,
            reason = self.pods.watch_containers(&name, &console) => reason,
            never = self.examiner.watch(&name, &console) => match never {},
        };
        let loss = loss(&name, &reason);
        self.losses.lock().insert(node.into(), loss.clone());
        loss
    }

    async fn examine(&self, node: &str, console: Console) {
        self.examiner.examine(&self.pod_name(node), &console).await;
    }

    async fn release(&self, node: &str) {
        let name = self.pod_name(node);
        let record = self.run.record.lock().clone();
        if let Some((pod, record)) = self.pods.watched.get(&name).zip(record) {
            let last = Asker { id: u64::MAX, is_resumed: true };
            let agent = |container| match self.place(node, container, last) {
                Ok(Place::In(container)) => Some(self.pods.agents.hub.agent(&name, &container)),
                _ => None,
            };
            let agents = Vec::from_iter(pod::main_containers(&pod).into_iter().filter_map(agent));
            self.caches.evict_full(&self.run.id.job, &pod, &agents, record.log()).await;
        }
        self.pods.delete(&name).await;
    }
}

impl BuildNodes {
    fn pod_name(&self, node: &str) -> String {
        pod::name(&self.run.name, &self.run.uid, node)
    }

    /// Has the node pull a docker agent's image with its login. If that is of the wrong type, gives what to say
    /// should the pull fail.
    async fn add_login(&self, plan: &mut Plan, request: &NodeRequest) -> HostResult<Option<String>> {
        let NodeRequest::Image(ImageRequest { credential_id: Some(id), .. }) = request else {
            return Ok(None);
        };
        let secret = self.credentials.find(id, &self.scope).await?;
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
        let Self { pods, run, scope, .. } = self;
        let owner = Owner {
            instance: &pods.cluster.config.instance,
            build: &run.name,
            uid: &run.uid,
            agent_image: &pods.cluster.config.agent_image,
        };
        let pod = pod::pod(name, plan, &owner, |container| pods.agents.settings(name, container));
        if pod.spec.as_ref().and_then(|spec| spec.service_account_name.as_deref())
            != Some(names::BUILD_ACCOUNT)
        {
            scope.require_trust("run as another service account")?;
        }
        for name in secrets::named_in(&pod, &pods.cluster.config.registry.pull_secrets) {
            self.credentials.admit_to_pod(&name, scope).await?;
        }
        Ok(pod)
    }

    /// Fails on a lost node, where a step of `post` or `finally` would otherwise wait for ever.
    fn place(&self, node: &str, container: &str, step: Asker) -> HostResult<Place> {
        if let Some(loss) = self.losses.lock().get(node) {
            return Err(loss.clone());
        }
        let name = self.pod_name(node);
        let pod = self.living_pod(&name).map_err(|reason| loss(&name, &reason))?;
        let containers = pod::step_containers(&pod);
        let is_added = added::exists(&pod, container) && !detached::has_no_agent(container);
        if !containers.contains(container) && !is_added {
            return Err(format!(
                "steps cannot run in container '{container}', only in: {}. To add one, put it in the pod template \
                 with a `command`, such as [sleep, infinity]",
                Vec::from_iter(containers).join(", ")
            ));
        }
        successor::place(&pod, container, step)
    }

    async fn pod_death(&self, name: &str) -> String {
        let mut changes = self.pods.watched.changes();
        loop {
            match self.living_pod(name) {
                Ok(_) => changes.next().await,
                Err(reason) => return reason,
            }
        }
    }

    /// An agent is only let in once the cache has its pod, so from then on a missing pod is a deleted one.
    fn living_pod(&self, name: &str) -> Result<Arc<Pod>, String> {
        let pod = self.pods.watched.get(name).ok_or(health::DELETED)?;
        health::death(&pod).map_or(Ok(pod), Err)
    }
}

fn loss(pod: &str, reason: &str) -> String {
    format!("pod {pod} is lost: {reason}")
}
