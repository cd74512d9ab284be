//! Creates a pod and waits for its agents, saying what is in the way and giving up on what will not pass.

use std::pin::pin;
use std::time::Duration;

use bailey_core::Run;
use bailey_pipeline::Console;
use bailey_record::{PodRun, PodStart};
use futures::future::join_all;
use futures::stream::{self, FuturesUnordered};
use futures::{Stream, StreamExt};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use tokio::time::{Instant, sleep, timeout};

use super::pod::health::{self, Obstacle};
use super::pods::Pods;

/// How long a stubborn obstacle may last. The kubelet has tried again by then.
const PATIENCE: Duration = Duration::from_secs(15);
/// How often to look for what no change of a pod announces.
pub const RECHECK: Duration = Duration::from_secs(3);
const QUOTA_DELAY: Duration = Duration::from_millis(100);
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

/// Knows since when an obstacle has been stubborn.
#[derive(Default)]
pub struct Patience(Option<Instant>);

impl Patience {
    /// Fails on an obstacle that will not pass, and gives the reason of one that still may.
    pub fn bear(&mut self, obstacle: Option<Obstacle>) -> Result<Option<String>, String> {
        let mut has_run_out = || self.0.get_or_insert_with(Instant::now).elapsed() > PATIENCE;
        match obstacle {
            Some(Obstacle::Final(reason)) => Err(reason),
            Some(Obstacle::Stubborn(reason)) if has_run_out() => Err(reason),
            Some(Obstacle::Stubborn(reason) | Obstacle::Passing(reason)) => Ok(Some(reason)),
            None => Ok(None),
        }
    }
}

pub struct Startup<'a> {
    pods: &'a Pods,
    run: &'a Run,
    console: &'a Console,
    pod: &'a Pod,
    name: String,
    /// What has been said, the latest last.
    said: Vec<String>,
    patience: Patience,
    times: PodStart,
}

impl<'a> Startup<'a> {
    pub fn new(pods: &'a Pods, run: &'a Run, console: &'a Console, pod: &'a Pod) -> Self {
        let now = Timestamp::now();
        Self {
            pods,
            run,
            console,
            pod,
            name: pod.name_any(),
            said: Vec::new(),
            patience: Patience::default(),
            times: PodStart { requested: now, created: None, scheduled: None, ended: now },
        }
    }

    pub async fn run(mut self, limit: Duration) -> Result<(), String> {
        let started = timeout(limit, async {
            self.create().await?;
            self.times.created = Some(Timestamp::now());
            self.wait_for_agents().await
        });
        let started = started.await.unwrap_or_else(|_| {
            let cause = self.said.last().map_or("its agent has not reached the controller", String::as_str);
            Err(format!("after {} s, {cause}", limit.as_secs()))
        });
        if !self.said.is_empty() {
            self.run.waits_for(None);
        }
        started.map_err(|reason| format!("pod {} cannot start: {reason}", self.name))
    }

    async fn create(&mut self) -> Result<(), String> {
        let (pods, mut has_made_room) = (&self.pods.watched, false);
        // A warm pod exists already.
        while self.pod.uid().is_none() {
            let obstacle = match timeout(CALL_TIMEOUT, pods.api.create(&Default::default(), self.pod)).await {
                Ok(Ok(_)) => return Ok(()),
                Ok(Err(kube::Error::Api(status))) if status.is_already_exists() => return Ok(()),
                // The quota takes a moment to notice, so each warm pod that goes is followed by two tries.
                Ok(Err(kube::Error::Api(status)))
                    if lacks_quota(&status) && (has_made_room || self.pods.give_way(|_| true).await) =>
                {
                    has_made_room = !has_made_room;
                    sleep(QUOTA_DELAY).await;
                    continue;
                }
                Ok(Err(kube::Error::Api(status))) => refusal(&status, !pods.any(|_| true)),
                Ok(Err(error)) => Obstacle::Passing(format!("the API server cannot be reached: {error}")),
                Err(_) => Obstacle::Passing("the API server does not answer".into()),
            };
            self.face(Some(obstacle))?;
            sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }

    async fn wait_for_agents(&mut self) -> Result<(), String> {
        let (agents, pods) = (self.pods.agents.of(self.pod), &self.pods.watched);
        let mut refused = FuturesUnordered::from_iter(agents.iter().map(|agent| agent.closed()));
        let mut connected = pin!(join_all(agents.iter().map(|agent| agent.connected())));
        let (mut all_connected, mut was_seen, mut warning) = (false, false, None);
        let mut changes = pods.changes();
        let mut looks = pin!(looks_at(self.pods, self.name.clone()));
        loop {
            tokio::select! {
                _ = &mut connected, if !all_connected => all_connected = true,
                () = changes.next() => {}
                Some(reason) = refused.next() => return Err(reason),
                Some(look) = looks.next() => (warning, was_seen) = (look.warning, was_seen || look.is_gone),
            }
            let Some(pod) = pods.get(&self.name) else {
                if was_seen {
                    return Err(health::DELETED.into());
                }
                continue;
            };
            was_seen = true;
            if pod.spec.as_ref().is_some_and(|spec| spec.node_name.is_some()) {
                self.times.scheduled.get_or_insert_with(Timestamp::now);
            }
            if all_connected && health::sidecars_ready(&pod) {
                return Ok(());
            }
            let unready = all_connected.then(|| "its sidecars are not ready".to_owned());
            let obstacle = health::obstacle(&pod);
            if matches!(&obstacle, Some(Obstacle::Passing(reason)) if reason.starts_with(health::NO_NODE)) {
                while self.pods.give_way(|_| true).await {}
            }
            self.face(obstacle.or(warning.clone().or(unready).map(Obstacle::Passing)))?;
        }
    }

    fn face(&mut self, obstacle: Option<Obstacle>) -> Result<(), String> {
        if let Some(Obstacle::Passing(_)) = obstacle {
            self.patience = Patience::default();
        }
        let Some(reason) = self.patience.bear(obstacle)? else { return Ok(()) };
        if self.said.last() != Some(&reason) {
            let message = format!("Waiting for pod {}: {reason}", self.name);
            if !self.said.contains(&reason) {
                self.console.say(&message);
            }
            self.run.waits_for(Some(&self.console.mask(&message)));
            self.said.push(reason);
        }
        Ok(())
    }
}

/// A start is worth knowing of however it ends, and an abort ends it by dropping it.
impl Drop for Startup<'_> {
    fn drop(&mut self) {
        let start = Some(PodStart { ended: Timestamp::now(), ..self.times });
        self.console.note_pod(PodRun { name: self.name.clone(), start, ..PodRun::default() });
    }
}

/// What no change of a pod announces.
struct Look {
    warning: Option<String>,
    /// A pod can come and go between two looks at the cache.
    is_gone: bool,
}

fn looks_at(pods: &Pods, pod: String) -> impl Stream<Item = Look> {
    stream::repeat(pod).then(move |pod| async move {
        sleep(RECHECK).await;
        let is_gone = matches!(timeout(RECHECK, pods.watched.find(&pod)).await, Ok(Ok(None)));
        Look { warning: pods.warnings.latest(&pods.cluster, &pods.watched, &pod).await, is_gone }
    })
}

/// Quota frees up as other pods end. With none left to end, the pod is simply too large.
fn refusal(status: &kube::core::Status, is_alone: bool) -> Obstacle {
    let reason = status.message.clone();
    let is_quota = lacks_quota(status) || reason.contains("status unknown for quota");
    match status.code {
        403 if is_quota && is_alone => Obstacle::Stubborn(reason),
        403 if is_quota => Obstacle::Passing(reason),
        403 | 404 if is_being_repaired(status) => Obstacle::Passing(reason),
        401 | 409 | 429 | 500.. => Obstacle::Passing(reason),
        _ => Obstacle::Final(format!("it was refused: {reason}")),
    }
}

fn lacks_quota(status: &kube::core::Status) -> bool {
    status.is_forbidden() && status.message.contains("exceeded quota")
}

/// Whether the build namespace, or something in it, was deleted that the operator makes again.
fn is_being_repaired(status: &kube::core::Status) -> bool {
    let no_account = format!("serviceaccount \"{}\" not found", bailey_api::names::BUILD_ACCOUNT);
    let signs = ["it is being terminated", "cannot create resource \"pods\"", &no_account];
    status.message.starts_with("namespaces ") || signs.iter().any(|sign| status.message.contains(sign))
}
