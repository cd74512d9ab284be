//! Keeps with a build what only Kubernetes knows of its pods, so that its members need no right to read them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bailey_cluster::Credentials;
use bailey_pipeline::Console;
use bailey_record::{Death, PodEvent, PodRun};
use futures::FutureExt;
use itertools::Itertools;
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::ResourceExt;
use kube::api::{ListParams, LogParams};
use parking_lot::Mutex;
use tokio::time::timeout;

use crate::pod::health::{self, Casualty};
use crate::pod::{sidecars, step_containers};
use crate::pods::Pods;

/// No build waits longer than this for one piece of an explanation.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_EVENTS: usize = 50;
const MAX_CHARS: usize = 1000;
const LAST_LINES: usize = 20;
/// Far more is read than is kept, so that a secret of many lines is whole when it is masked.
const READ_LINES: i64 = 200;
const READ_BYTES: i64 = 1 << 20;
/// Jenkins masks nothing shorter.
const MIN_SECRET_BYTES: usize = 3;

pub struct Examiner {
    pods: Arc<Pods>,
    credentials: Arc<Credentials>,
    /// The containers whose ends are kept already, each with its pod.
    known: Mutex<HashSet<(String, String)>>,
}

impl Examiner {
    pub fn new(pods: Arc<Pods>, credentials: Arc<Credentials>) -> Self {
        Self { pods, credentials, known: Mutex::default() }
    }

    /// Keeps the end of each container as it happens.
    pub async fn watch(&self, name: &str, console: &Console) -> std::convert::Infallible {
        let mut changes = self.pods.watched.changes();
        loop {
            changes.next().await;
            if let Some(pod) = self.pods.watched.get(name) {
                self.keep_deaths(&pod, console).await;
            }
        }
    }

    /// Takes a last look at a pod on which something has failed.
    pub async fn examine(&self, name: &str, console: &Console) {
        let deaths = async {
            let _ = timeout(PATIENCE, self.await_lost_sidecars(name)).await;
            if let Some(pod) = self.pods.watched.get(name) {
                self.keep_deaths(&pod, console).await;
            }
        };
        tokio::join!(deaths, self.keep_events(name, console));
    }

    pub async fn keep_events(&self, name: &str, console: &Console) {
        let own =
            ListParams::default().fields(&format!("involvedObject.kind=Pod,involvedObject.name={name}"));
        let Ok(Ok(events)) = timeout(PATIENCE, self.pods.cluster.build_api::<Event>().list(&own)).await
        else {
            return;
        };
        let mask = self.masker(self.pods.watched.get(name).as_deref(), console).await;
        let events = events.into_iter().filter_map(|event| describe(event, &mask));
        let events = events.sorted_by_key(|event| event.time).tail(MAX_EVENTS).collect_vec();
        if !events.is_empty() {
            console.note_pod(PodRun { name: name.into(), events, ..PodRun::default() });
        }
    }

    /// Hides the build's secrets, and the pod's own, of which the build learns only once the pod has started.
    pub async fn masker(&self, pod: Option<&Pod>, console: &Console) -> impl Fn(&str) -> String + use<> {
        let found = match pod {
            Some(pod) => {
                timeout(PATIENCE, self.credentials.in_variables(pod)).await.ok().and_then(Result::ok)
            }
            None => Some(Vec::new()),
        };
        let secrets = found.map(|found| {
            found
                .into_iter()
                .map(|(_, value)| value)
                .filter(|it| it.trim().len() >= MIN_SECRET_BYTES)
                .collect_vec()
        });
        let console = console.clone();
        move |text| {
            let masked =
                secrets.as_ref().and_then(|secrets| bailey_agent::mask(&console.mask(text), secrets).ok());
            masked.unwrap_or_else(|| "****".into())
        }
    }

    /// A sidecar's agent goes with it at once, but the node tells of its end a second or two later.
    async fn await_lost_sidecars(&self, name: &str) {
        let mut changes = self.pods.watched.changes();
        while let Some(pod) = self.pods.watched.get(name).filter(|pod| health::death(pod).is_none()) {
            let is_lost = |container: &&str| {
                health::is_running(&pod, container)
                    && self.pods.agents.hub.agent(name, container).connected().now_or_never().is_none()
            };
            if !sidecars(&pod).intersection(&step_containers(&pod)).any(is_lost) {
                return;
            }
            changes.next().await;
        }
    }

    async fn keep_deaths(&self, pod: &Pod, console: &Console) {
        let name = pod.name_any();
        let key = |casualty: &Casualty| (name.clone(), casualty.container.clone());
        let new = health::casualties(pod).filter(|it| !self.known.lock().contains(&key(it))).collect_vec();
        for casualty in new {
            let mask = self.masker(Some(pod), console).await;
            let output = mask(&self.output_of(&name, &casualty).await.unwrap_or_default());
            let last_lines =
                output.lines().tail(LAST_LINES).map(|line| line.chars().take(MAX_CHARS).collect());
            let death = Death {
                container: casualty.container.clone(),
                exit_code: casualty.exit_code,
                reason: mask(&casualty.reason),
                last_lines: last_lines.collect(),
            };
            if self.known.lock().insert(key(&casualty)) {
                if death.exit_code != 0 && sidecars(pod).contains(&*death.container) {
                    let lines = death.last_lines.iter().map(|line| format!("\n[{}] {line}", death.container));
                    console.say(&format!("In pod {name}, {}{}", death.reason, String::from_iter(lines)));
                }
                console.note_pod(PodRun { name: name.clone(), deaths: vec![death], ..PodRun::default() });
            }
        }
    }

    async fn output_of(&self, pod: &str, casualty: &Casualty) -> Option<String> {
        let wanted = LogParams {
            container: Some(casualty.container.clone()),
            previous: casualty.has_restarted,
            tail_lines: Some(READ_LINES),
            limit_bytes: Some(READ_BYTES),
            ..LogParams::default()
        };
        let read = async {
            let mut bytes = Vec::new();
            let mut stream = self.pods.watched.api.log_stream(pod, &wanted).await.ok()?;
            futures::AsyncReadExt::read_to_end(&mut stream, &mut bytes).await.ok()?;
            // What the limit has cut in two could be a secret.
            let is_cut = bytes.len() as i64 >= READ_BYTES;
            let whole = if is_cut { bytes.iter().rposition(|byte| *byte == b'\n')? } else { bytes.len() };
            Some(String::from_utf8_lossy(&bytes[..whole]).into_owned())
        };
        timeout(PATIENCE, read).await.ok()?
    }
}

fn describe(event: Event, mask: impl Fn(&str) -> String) -> Option<PodEvent> {
    let time = event.last_timestamp.map(|time| time.0).or(event.event_time.map(|time| time.0))?;
    let (reason, message) = (event.reason?, event.message?);
    Some(PodEvent {
        time,
        is_warning: event.type_.as_deref() == Some("Warning"),
        pull: pull_time(&message).filter(|_| reason == "Pulled"),
        message: mask(&message).chars().take(MAX_CHARS).collect(),
        reason,
    })
}

/// The kubelet says `Successfully pulled image "x" in 1m2.5s (1m3s including waiting). Image size: ...`
fn pull_time(message: &str) -> Option<SignedDuration> {
    let (before, _) = message.split_once(" including waiting)")?;
    before.rsplit_once('(')?.1.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pull_takes_as_long_as_the_kubelet_says_with_its_wait() {
        let said = |time| {
            format!(
                "Successfully pulled image \"maven:3\" in 1ms ({time} including waiting). Image size: 9 bytes."
            )
        };
        for (time, millis) in [("812ms", 812), ("4.25s", 4250), ("1m2.5s", 62_500)] {
            assert_eq!(pull_time(&said(time)), Some(SignedDuration::from_millis(millis)));
        }
        assert_eq!(pull_time("Container image \"maven:3\" already present on machine"), None);
    }
}
