//! Reads from a pod's status why it is not running.

use k8s_openapi::api::core::v1::{ContainerStateTerminated, ContainerStatus, Pod};

use super::entry::{self, AGENT};

pub const DELETED: &str = "it was deleted";
pub const NOT_PULLED: &str = "cannot be pulled";

/// What keeps a pod from starting.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It may pass, such as a full cluster.
    Passing(String),
    /// It passes within a retry or two if it ever does, such as a failed pull.
    Stubborn(String),
    Final(String),
}

pub fn obstacle(pod: &Pod) -> Option<Obstacle> {
    let crash = || statuses(pod).find_map(|status| ending(status, |ended| ended.exit_code != 0));
    if let Some(reason) = death(pod).or_else(crash) {
        return Some(Obstacle::Final(reason));
    }
    let waiting = statuses(pod).find_map(|status| {
        let waiting = status.state.as_ref()?.waiting.as_ref()?;
        let detail = waiting.message.as_deref().unwrap_or_default();
        let no_image = format!("image {} of container {} {NOT_PULLED}: {detail}", status.image, status.name);
        let no_start = format!("container {} cannot start: {detail}", status.name);
        match waiting.reason.as_deref()? {
            "InvalidImageName" | "ErrImageNeverPull" => Some(Obstacle::Final(no_image)),
            "ErrImagePull" | "ImagePullBackOff" => Some(Obstacle::Stubborn(no_image)),
            "CreateContainerConfigError" | "CreateContainerError" | "RunContainerError" => {
                Some(Obstacle::Stubborn(no_start))
            }
            _ => None,
        }
    });
    waiting.or_else(|| {
        let conditions = pod.status.as_ref()?.conditions.as_ref()?;
        let unscheduled = conditions.iter().find(|it| it.type_ == "PodScheduled" && it.status == "False")?;
        Some(Obstacle::Passing(format!("no node can take it: {}", unscheduled.message.as_deref()?)))
    })
}

/// Why a pod can run no more steps: it is going, or one of its main containers has ended.
pub fn death(pod: &Pod) -> Option<String> {
    let status = pod.status.as_ref()?;
    let disruption =
        status.conditions.iter().flatten().find(|it| it.type_ == "DisruptionTarget" && it.status == "True");
    if let Some(message) = disruption.and_then(|condition| condition.message.as_ref()) {
        return Some(format!("it was evicted: {message}"));
    }
    if pod.metadata.deletion_timestamp.is_some() {
        return Some(DELETED.into());
    }
    if let (Some("Failed"), Some(reason)) = (status.phase.as_deref(), &status.reason) {
        return Some(format!("{reason}: {}", status.message.as_deref().unwrap_or_default()));
    }
    let needed = entry::main_containers(pod);
    statuses(pod).find_map(|status| ending(status, |_| needed.contains(status.name.as_str())))
}

/// The containers that have started and that the node can do without, each with why it has ended, if it has.
pub fn guests(pod: &Pod) -> impl Iterator<Item = (&str, Option<String>)> {
    let sidecars = entry::sidecars(pod);
    let added = pod.status.iter().flat_map(|status| status.ephemeral_container_statuses.iter().flatten());
    statuses(pod)
        .filter(move |status| sidecars.contains(status.name.as_str()))
        .chain(added)
        .filter(|status| status.state.as_ref().is_some_and(|state| state.waiting.is_none()))
        .map(|status| (status.name.as_str(), ending(status, |_| true)))
}

fn ending(status: &ContainerStatus, matters: impl Fn(&ContainerStateTerminated) -> bool) -> Option<String> {
    let ended = status.state.as_ref()?.terminated.as_ref().filter(|ended| matters(ended))?;
    let container = &status.name;
    let detail = ended.message.as_deref().unwrap_or_default().trim();
    Some(match ended.reason.as_deref() {
        Some("OOMKilled") => {
            format!(
                "container {container} was killed for running out of memory (OOMKilled); raise its memory limit"
            )
        }
        Some("StartError") if detail.contains("\"sh\"") => {
            format!("container {container} has no `sh`, which steps need; use an image with a shell")
        }
        Some("StartError") if detail.contains(AGENT) => {
            format!(
                "container {container} found no agent to run; check that the node can pull Bailey's image"
            )
        }
        _ => {
            format!("container {container} exited with code {}. {detail}", ended.exit_code).trim_end().into()
        }
    })
}

/// Whether the containers that keep their own entrypoint, such as a database, are ready for use.
pub fn sidecars_ready(pod: &Pod) -> bool {
    entry::sidecars(pod).into_iter().all(|sidecar| {
        statuses(pod).any(|status| {
            status.name == sidecar
                && (status.ready || status.state.as_ref().is_some_and(|it| it.terminated.is_some()))
        })
    })
}

fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status
        .iter()
        .flat_map(|status| status.init_container_statuses.iter().chain(&status.container_statuses))
        .flatten()
}
