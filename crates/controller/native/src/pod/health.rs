//! Reads from a pod's status why it, or one of its containers, is not running.

use bailey_api::quantity;
use bailey_api::waiting::Hindrance;
use k8s_openapi::api::core::v1::{Container, ContainerStateTerminated, ContainerStatus, Pod};

use super::detached;
use super::entry::{self, AGENT};

pub const DELETED: &str = "it was deleted";
pub const NO_NODE: &str = "no node can take it";
pub const NOT_PULLED: &str = "cannot be pulled";
/// The status of a process that SIGKILL ended.
const KILLED: i32 = 137;

/// What keeps a pod from starting.
#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It may pass, such as a full cluster or a busy registry.
    Passing(String),
    /// It passes within a retry or two if it ever does, such as a failed pull.
    Stubborn(String),
    Final(String),
}

/// How a container has ended.
pub struct End {
    pub reason: String,
    /// Whether later steps get a new container in its place.
    pub has_successor: bool,
    /// Whether it has ended as the container of every `inside` block does.
    pub is_routine: bool,
}

/// A container that has ended by itself while its pod was in use.
pub struct Casualty {
    pub container: String,
    pub exit_code: i32,
    pub reason: String,
    /// Whether its node has started it again.
    pub has_restarted: bool,
}

pub fn casualties(pod: &Pod) -> impl Iterator<Item = Casualty> {
    let is_stopped = |name: &str| status_of(pod, &detached::stopper_name(name)).is_some();
    own_statuses(pod).chain(added_statuses(pod)).filter_map(move |status| {
        let earlier = || status.last_state.as_ref()?.terminated.as_ref();
        // A server has failed even if it leaves with 0.
        let is_meant_to_stay =
            pod.spec.iter().flat_map(|spec| &spec.containers).any(|it| it.name == status.name);
        let is_failure = |end: &&ContainerStateTerminated| end.exit_code != 0 || is_meant_to_stay;
        let end = ended(status).or_else(earlier).filter(is_failure).filter(|_| !is_stopped(&status.name))?;
        Some(Casualty {
            container: status.name.clone(),
            exit_code: end.exit_code,
            reason: explain(pod, &status.name, end).lines().next().unwrap_or_default().into(),
            has_restarted: status.state.as_ref().is_some_and(|state| state.running.is_some()),
        })
    })
}

pub fn obstacle(pod: &Pod) -> Option<Obstacle> {
    let needed = entry::main_containers(pod);
    let crash = own_statuses(pod).find_map(|status| {
        let ended = ended(status).filter(|it| it.exit_code != 0 || needed.contains(status.name.as_str()))?;
        Some(explain(pod, &status.name, ended))
    });
    if let Some(reason) = death(pod).or(crash) {
        return Some(Obstacle::Final(reason));
    }
    own_statuses(pod).find_map(hindrance).or_else(|| {
        let conditions = pod.status.as_ref()?.conditions.as_ref()?;
        let unscheduled = conditions.iter().find(|it| it.type_ == "PodScheduled" && it.status == "False")?;
        Some(Obstacle::Passing(format!("{NO_NODE}: {}", unscheduled.message.as_deref()?)))
    })
}

/// What keeps a container that was added to a running pod from starting.
pub fn obstacle_to_added(pod: &Pod, container: &str) -> Option<Obstacle> {
    let status = added_statuses(pod).find(|status| status.name == container)?;
    let crash = ended(status).map(|ended| Obstacle::Final(explain(pod, container, ended)));
    crash.or_else(|| hindrance(status))
}

fn hindrance(status: &ContainerStatus) -> Option<Obstacle> {
    let (hindrance, cause) = Hindrance::of(status.state.as_ref()?.waiting.as_ref()?)?;
    let no_image = format!("image {} of container {} {NOT_PULLED}: {cause}", status.image, status.name);
    Some(match hindrance {
        Hindrance::PullDelayed => Obstacle::Passing(no_image),
        Hindrance::PullFailed => Obstacle::Stubborn(no_image),
        Hindrance::PullImpossible => Obstacle::Final(no_image),
        Hindrance::StartFailed => {
            Obstacle::Stubborn(format!("container {} cannot start: {cause}", status.name))
        }
    })
}

/// Why a pod can run no more steps in any container.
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
    if !matches!(status.phase.as_deref(), Some("Failed" | "Succeeded")) {
        return None;
    }
    let given =
        status.reason.as_ref().map(|it| format!("{it}: {}", status.message.as_deref().unwrap_or_default()));
    let failed = own_statuses(pod).find_map(|status| {
        Some(explain(pod, &status.name, ended(status).filter(|ended| ended.exit_code != 0)?))
    });
    Some(given.or(failed).unwrap_or_else(|| "all its containers have ended".into()))
}

/// The containers that have started and may have an agent.
pub fn started(pod: &Pod) -> impl Iterator<Item = &str> {
    let with_agent = entry::step_containers(pod);
    own_statuses(pod)
        .filter(move |status| with_agent.contains(status.name.as_str()))
        .chain(added_statuses(pod))
        .filter(|status| status.state.as_ref().is_some_and(|state| state.waiting.is_none()))
        .map(|status| status.name.as_str())
}

pub fn is_running(pod: &Pod, container: &str) -> bool {
    status_of(pod, container).is_some_and(|it| it.state.as_ref().is_some_and(|state| state.running.is_some()))
}

/// A sidecar has no successor, since its work cannot be taken up again.
pub fn end_of(pod: &Pod, container: &str) -> Option<End> {
    let ended = ended(status_of(pod, container)?)?;
    let is_added = added_statuses(pod).any(|status| status.name == container);
    let has_successor = entry::main_containers(pod).contains(container) || is_added;
    Some(End {
        reason: explain(pod, container, ended),
        has_successor,
        is_routine: is_added && ended.exit_code == 0,
    })
}

fn explain(pod: &Pod, container: &str, ended: &ContainerStateTerminated) -> String {
    let detail = ended.message.as_deref().unwrap_or_default().trim();
    let limit = memory_limit(pod, container);
    match ended.reason.as_deref() {
        Some("OOMKilled") => {
            format!("container {container} was killed for running out of memory (OOMKilled); raise {limit}")
        }
        Some("StartError") if detail.contains("\"sh\"") => {
            format!("container {container} has no `sh`, which steps need; use an image with a shell")
        }
        Some("StartError") if detail.contains(AGENT) => {
            format!(
                "container {container} found no agent to run; check that the node can pull Bailey's image"
            )
        }
        // A runtime can see the end before it hears of the cause.
        _ if ended.exit_code == KILLED => {
            format!("container {container} was killed (code {KILLED}), perhaps for passing {limit}")
        }
        _ => {
            format!("container {container} exited with code {}. {detail}", ended.exit_code).trim_end().into()
        }
    }
}

/// An added container has no limit of its own, and shares the sum of the others'.
fn memory_limit(pod: &Pod, container: &str) -> String {
    let limit = |it: &Container| Some(it.resources.as_ref()?.limits.as_ref()?.get("memory")?.0.clone());
    let containers = pod.spec.as_ref().map_or(&[][..], |spec| &spec.containers);
    if let Some(own) = containers.iter().find(|it| it.name == container) {
        return limit(own).map_or("its memory limit".into(), |limit| format!("its memory limit of {limit}"));
    }
    let bytes: Option<f64> = containers.iter().map(|it| quantity::parse(&limit(it)?)).sum();
    bytes.map_or("the pod's memory limit".into(), |bytes| {
        format!("the pod's memory limit of {:.0}Mi", bytes / f64::from(1 << 20))
    })
}

/// Whether the containers that keep their own entrypoint, such as a database, are ready for use.
pub fn sidecars_ready(pod: &Pod) -> bool {
    let is_ready = |status: &ContainerStatus| status.ready || ended(status).is_some();
    entry::sidecars(pod).into_iter().all(|sidecar| status_of(pod, sidecar).is_some_and(is_ready))
}

pub fn ended(status: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    status.state.as_ref()?.terminated.as_ref()
}

pub fn status_of<'a>(pod: &'a Pod, container: &str) -> Option<&'a ContainerStatus> {
    own_statuses(pod).chain(added_statuses(pod)).find(|status| status.name == container)
}

fn own_statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status
        .iter()
        .flat_map(|status| status.init_container_statuses.iter().chain(&status.container_statuses))
        .flatten()
}

fn added_statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.iter().flat_map(|status| status.ephemeral_container_statuses.iter().flatten())
}
