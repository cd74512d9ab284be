//! What Jenkins's pod says about it.

use bailey_api::jenkins::{INSTALLER, POD};
use bailey_api::names::JENKINS;
use bailey_cluster::Cache;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{self as core, ContainerStatus, PodStatus};
use kube::ResourceExt;

#[derive(Clone, Debug)]
pub struct Pod {
    pub uid: String,
    pub restarts: i32,
    pub is_ready: bool,
    pub is_crashing: bool,
    /// Whether the StatefulSet has a newer template than the pod's.
    pub is_outdated: bool,
    /// The revision of the plugins and init scripts that it started with, once the installer has run.
    pub boot_revision: Option<String>,
    /// Why the plugins of that revision are not the ones installed.
    pub plugin_failure: Option<String>,
}

fn named(containers: Option<Vec<ContainerStatus>>, name: &str) -> ContainerStatus {
    containers.into_iter().flatten().find(|container| container.name == name).unwrap_or_default()
}

impl Pod {
    /// The pod, unless there is none or it is on its way out.
    pub fn among(pods: &Cache<core::Pod>, stateful_sets: &Cache<StatefulSet>) -> Option<Self> {
        let pod = pods.get(POD).filter(|pod| pod.metadata.deletion_timestamp.is_none())?;
        let PodStatus { container_statuses, init_container_statuses, .. } =
            pod.status.clone().unwrap_or_default();
        let (main, installer) =
            (named(container_statuses, JENKINS), named(init_container_statuses, INSTALLER));
        let installed = installer.state.and_then(|state| state.terminated).filter(|end| end.exit_code == 0);
        let report = installed.and_then(|end| end.message);
        let report = report.as_deref().map(|report| report.split_once('\n').unwrap_or((report, "")));
        let last_failure = installer.last_state.and_then(|state| state.terminated?.message);
        let wanted = stateful_sets.get(JENKINS).and_then(|set| set.status.clone()?.update_revision);
        let waiting = main.state.and_then(|state| state.waiting?.reason);
        Some(Self {
            uid: pod.uid()?,
            restarts: main.restart_count,
            is_ready: main.ready,
            is_crashing: waiting.is_some_and(|reason| reason == "CrashLoopBackOff"),
            is_outdated: wanted.is_some_and(|it| pod.labels().get("controller-revision-hash") != Some(&it)),
            boot_revision: report.map(|(revision, _)| revision.into()),
            plugin_failure: report.map_or(last_failure, |(_, rest)| (!rest.is_empty()).then(|| rest.into())),
        })
    }
}
