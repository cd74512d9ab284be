//! The containers that a node can do without: adding one, and failing the steps of one that has ended.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use bailey_cluster::retry;
use bailey_pipeline::{ContainerRequest, HostResult};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use kube::api::{Patch, PatchParams};
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::agents::silence;
use super::pod::added;
use super::pod::health::{self, Obstacle};
use super::pods::Pods;
use super::startup::{PATIENCE, RECHECK};

impl Pods {
    pub(super) async fn start_container(
        &self,
        pod: &str,
        id: &str,
        request: ContainerRequest,
    ) -> HostResult<String> {
        let request =
            ContainerRequest { image: self.cluster.config.registry.image(&request.image), ..request };
        let (name, seconds) = (added::name(id), self.start_seconds());

        let start = async {
            self.add_to_pod(pod, &name, &request).await?;
            self.wait_for_agent(pod, &name).await
        };
        let started = timeout(Duration::from_secs(seconds.into()), start).await;
        let started = started.unwrap_or_else(|_| Err(format!("it is not running after {seconds} s")));
        started
            .map(|()| name)
            .map_err(|reason| format!("a container of {} cannot start: {reason}", request.image))
    }

    /// A step in a container that has ended, even without an error, would otherwise wait for ever.
    pub(super) async fn watch_guests(&self, pod: &str) -> Infallible {
        let (mut changes, mut agents, mut silences) =
            (self.watched.changes(), HashMap::new(), FuturesUnordered::new());
        loop {
            for (name, end) in self.watched.get(pod).iter().flat_map(|pod| health::guests(pod)) {
                let agent = agents.entry(name.to_owned()).or_insert_with(|| {
                    let agent = self.agents.hub.agent(pod, name);
                    let (watched, name) = (agent.clone(), name.to_owned());
                    silences.push(async move {
                        watched.close(&format!("container {name} is lost: {}", silence(&watched).await));
                    });
                    agent
                });
                end.into_iter().for_each(|reason| agent.close(&reason));
            }
            tokio::select! {
                () = changes.next() => {}
                Some(()) = silences.next() => {}
            }
        }
    }

    async fn add_to_pod(&self, pod: &str, name: &str, request: &ContainerRequest) -> Result<(), String> {
        let (pods, agents) = (&self.watched.api, &self.agents);
        let current = retry::until_answered(|| pods.get(pod)).await?;
        // It was added before a restart, and can never be changed.
        if added::exists(&current, name) {
            return Ok(());
        }
        let container = added::container(&current, name, request, &agents.settings(pod, name))?;
        let (patch, params) =
            (Patch::Strategic(json!({"spec": {"ephemeralContainers": [container]}})), PatchParams::default());
        let patched = retry::until_answered(|| pods.patch_ephemeral_containers(pod, &params, &patch)).await;
        patched.map(drop).map_err(|status| format!("it was refused: {}", status.message))
    }

    async fn wait_for_agent(&self, pod: &str, name: &str) -> Result<(), String> {
        let agent = self.agents.hub.agent(pod, name);
        let (mut changes, mut stubborn_since) = (self.watched.changes(), None);
        let mut is_connected = false;
        loop {
            tokio::select! {
                () = agent.connected(), if !is_connected => is_connected = true,
                refusal = agent.closed() => return Err(refusal),
                () = changes.next() => {}
                () = sleep(RECHECK) => {}
            }
            // A step is only let into a container that the cache has.
            let Some(pod) = self.watched.get(pod).filter(|pod| added::exists(pod, name)) else {
                continue;
            };
            match added::obstacle(&pod, name) {
                _ if is_connected => return Ok(()),
                Some(Obstacle::Final(reason)) => return Err(reason),
                Some(Obstacle::Stubborn(reason))
                    if stubborn_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE =>
                {
                    return Err(reason);
                }
                _ => {}
            }
        }
    }
}
