//! A build's nodes, which are pods: starting one, noticing its loss, and removing it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bailey_agent::Agent;
use bailey_core::{Head, Run, Scope};
use bailey_pipeline::{
    Asker, Console, ContainerRequest, HostResult, Node, NodeRequest, Nodes, SidecarRequest,
};
use futures::future::OptionFuture;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use parking_lot::Mutex;
use serde_json::json;

use super::blueprints::Blueprints;
use super::caches::{Caches, Need};
use super::examiner::Examiner;
use super::pod::successor::{self, Place};
use super::pod::{self, added, detached, health};
use super::pods::Pods;
use super::startup::Startup;
use super::warm::{Warm, Wish};

/// Events tell what a start was spent on. The API server reads all of a namespace's to find any, so a quick start goes without.
const SLOW_START: Duration = Duration::from_secs(3);

pub struct BuildNodes {
    pub pods: Arc<Pods>,
    pub caches: Arc<Caches>,
    pub blueprints: Arc<Blueprints>,
    pub warm: Arc<Warm>,
    pub run: Arc<Run>,
    pub scope: Scope,
    pub head: Option<Head>,
    /// The names of the Jenkinsfile's links between containers.
    pub linked_hosts: BTreeSet<String>,
    /// The warm pod of each node that has one.
    pub claimed: Mutex<HashMap<String, String>>,
    /// Why each lost node is lost.
    pub losses: Mutex<HashMap<String, String>>,
    /// Held while a container gets its successor, so that parallel steps do not start one each.
    pub replacing: tokio::sync::Mutex<()>,
    pub examiner: Arc<Examiner>,
}

#[async_trait]
impl Nodes for BuildNodes {
    async fn allocate(&self, node: &str, request: NodeRequest, console: Console) -> HostResult<Node> {
        let Self { blueprints, run, scope, .. } = self;
        let mut plan = blueprints.plan(&request, &self.linked_hosts)?;
        let advice = blueprints.add_login(&mut plan, &request, scope).await?;
        run.update(|status| {
            for origin in plan.origins() {
                if !status.executors.contains(origin) {
                    status.executors.push(origin.clone());
                }
            }
        });
        let own = blueprints.pod(&pod::name(&run.name, &run.uid, node), &plan, &run.name, &run.uid);
        pod::caches::refuse_in_template(&own)?;
        let secrets = blueprints.admit(&own, scope).await?;

        let began = Instant::now();
        let pod = self.obtain(own, request, &secrets, &console).await.map_err(|reason| match advice {
            Some(advice) if reason.contains(health::NOT_PULLED) => format!("{reason}. {advice}"),
            _ => reason,
        })?;
        let name = pod.name_any();
        if began.elapsed() > SLOW_START {
            let (examiner, name) = (self.examiner.clone(), name.clone());
            tokio::spawn(async move { examiner.keep_events(&name, &console).await });
        }
        Ok(Node {
            name,
            labels: plan.executor.labels(),
            workspace: format!("{}/workspace/{}", plan.root, run.id.job.folder_name()),
            root: plan.root,
            secrets: blueprints.credentials.in_variables(&pod).await?,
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
        let own = pod::name(&self.run.name, &self.run.uid, node);
        if self.pods.watched.get(&own).is_some() {
            return own;
        }
        // Remembered, since a pod that is lost keeps its name.
        let claimed = &mut *self.claimed.lock();
        if let Some(pod) = (!claimed.contains_key(node)).then(|| self.pods.claimed(&self.run, &own)).flatten()
        {
            claimed.insert(node.into(), pod.name_any());
        }
        claimed.get(node).cloned().unwrap_or(own)
    }

    /// Gives a pod that has started: the node's from before a restart, a warm one, or else its `own`.
    async fn obtain(
        &self,
        own: Pod,
        request: NodeRequest,
        secrets: &str,
        console: &Console,
    ) -> HostResult<Pod> {
        let Self { pods, warm, run, scope, .. } = self;
        let asked = if let NodeRequest::Pod(request) = &request { request.start_seconds } else { None };
        let limit = Duration::from_secs(pods.start_seconds().max(asked.unwrap_or_default()).into());
        let name = own.name_any();
        if let Some(earlier) = pods.watched.get(&name).or_else(|| pods.claimed(run, &name)) {
            return self.start(Pod::clone(&earlier), limit, console).await;
        }

        let need = self.caches.wanted_by(&run.id.job, self.head.as_ref()).await;
        let pool = need.as_ref().and_then(|need| need.pool.clone().ok());
        let (pipeline, branch) = (scope.pipeline.clone(), scope.branch.clone());
        let wish = Wish { request, hosts: self.linked_hosts.clone(), pipeline, branch, pool };
        let shape = warm.shape_of(&wish).filter(|_| need.is_some() == pool.is_some());
        let claimed = OptionFuture::from(shape.as_ref().map(|shape| pods.claim(shape, secrets, run, &name)));
        let pod = match claimed.await.flatten() {
            Some(claimed) => self.start(Pod::clone(&claimed), limit, console).await?,
            None => self.start_cold(own, need, limit, console).await?,
        };
        // A wish is stored, and its pods run outside any build. So it holds no secret, and is no stranger's.
        let text = json!(wish).to_string();
        if let Some(shape) = shape.filter(|_| !scope.is_untrusted && console.mask(&text) == text) {
            warm.note_use(wish, &shape);
        }
        Ok(pod)
    }

    async fn start_cold(
        &self,
        mut pod: Pod,
        need: Option<Need>,
        limit: Duration,
        console: &Console,
    ) -> HostResult<Pod> {
        let _precedence = self.warm.stand_back().await;
        let mut _loans = Vec::new();
        if let Some(need) = &need {
            self.pods.give_way(|spare| need.is_held_by(spare)).await;
            _loans = self.caches.add_to(&mut pod, need, console).await;
        }
        self.start(pod, limit, console).await
    }

    async fn start(&self, pod: Pod, limit: Duration, console: &Console) -> HostResult<Pod> {
        match Startup::new(&self.pods, &self.run, console, &pod).run(limit).await {
            Ok(()) => Ok(pod),
            Err(reason) => Err(self.examiner.masker(Some(&pod), console).await(&reason)),
        }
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
