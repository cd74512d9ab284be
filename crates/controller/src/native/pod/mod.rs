//! The pod of one node: an executor's template, with the agent and a workspace added.

pub mod added;
pub mod caches;
pub mod health;
mod plan;
pub mod secrets;

use std::collections::BTreeSet;
use std::path::Path;

use bailey_api::names::{self, annotation, label};
use k8s_openapi::api::core::v1::{
    Capabilities, Container, EnvVar, ExecAction, LifecycleHandler, Pod, PodSpec, ResourceRequirements,
    SeccompProfile, SecurityContext, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::api::ObjectMeta;
pub use plan::{Plan, plan};

use crate::digest;

/// The container that hands the agent to the others. An init container would cost a second more.
pub const INSTALLER: &str = "bailey-agent";
const AGENT_VOLUME: &str = "bailey-agent";
const AGENT_DIR: &str = "/bailey";
/// The name and the place that Jenkins uses, which pod templates rely on.
const WORKSPACE_VOLUME: &str = "workspace-volume";
pub const WORKSPACE_ROOT: &str = "/home/jenkins/agent";

/// A `sleep` that takes no fractions makes the wait coarser, not a spin.
const RUN_AGENT: &str = "until [ -x /bailey/bailey-agent ]; do sleep 0.02 2>/dev/null || sleep 1; done; exec /bailey/bailey-agent run";

/// What a pod needs to know of its build.
pub struct Owner<'a> {
    pub instance: &'a str,
    pub build: &'a str,
    pub uid: &'a str,
    pub agent_image: &'a str,
    /// The Jenkinsfile, which tells which sidecars steps will enter.
    pub script: &'a str,
}

/// The same for the same node of the same Build, so that making the pod twice makes one.
pub fn name(build: &str, uid: &str, node: &str) -> String {
    let readable: String = build.replace('.', "-").chars().take(46).collect();
    format!("{}-{}", readable.trim_end_matches('-'), digest::short(&[uid, node]))
}

/// `settings` gives a container's agent its settings, given whether others share its workspace.
pub fn pod(
    name: &str,
    plan: &Plan,
    owner: &Owner,
    settings: impl Fn(&str, bool) -> bailey_agent::Settings,
) -> Pod {
    let mut spec = plan.template.spec.clone().unwrap_or_default();
    let entries: Vec<_> =
        spec.containers.iter().map(|container| entry(container, plan, owner.script)).collect();
    let shared = entries.iter().flatten().count() > 1;
    for (container, entry) in spec.containers.iter_mut().zip(entries) {
        mount(container, WORKSPACE_VOLUME, WORKSPACE_ROOT, false);
        if let Some(entry) = entry {
            add_agent(container, entry, &settings(&container.name, shared));
        }
    }
    spec.init_containers
        .iter_mut()
        .flatten()
        .for_each(|it| mount(it, WORKSPACE_VOLUME, WORKSPACE_ROOT, false));
    spec.containers.insert(0, installer(owner.agent_image));
    add_scratch_volume(&mut spec, WORKSPACE_VOLUME);
    add_scratch_volume(&mut spec, AGENT_VOLUME);

    let account = spec.service_account_name.take().or(spec.service_account.take());
    let account = account.filter(|account| !account.is_empty() && account != "default");
    if account.is_none() {
        spec.automount_service_account_token.get_or_insert(false);
    }
    spec.service_account_name = Some(account.unwrap_or_else(|| names::BUILD_ACCOUNT.into()));
    spec.restart_policy = Some("Never".into());
    spec.enable_service_links.get_or_insert(false);
    Pod { metadata: metadata(name, plan, owner), spec: Some(spec), status: None }
}

/// Of a template's metadata only labels and annotations count: not a name, a namespace or a finalizer.
fn metadata(name: &str, plan: &Plan, owner: &Owner) -> ObjectMeta {
    let given = plan.template.metadata.clone().unwrap_or_default();
    let (mut labels, mut annotations) =
        (given.labels.unwrap_or_default(), given.annotations.unwrap_or_default());
    labels.insert(label::INSTANCE.into(), owner.instance.into());
    labels.insert(label::BUILD_UID.into(), owner.uid.into());
    annotations.insert(annotation::BUILD.into(), owner.build.into());
    annotations
        .entry("kubectl.kubernetes.io/default-container".into())
        .or_insert_with(|| plan.default_container.clone());
    annotations
        .entry("cluster-autoscaler.kubernetes.io/safe-to-evict".into())
        .or_insert_with(|| "false".into());
    ObjectMeta {
        name: Some(name.into()),
        labels: Some(labels),
        annotations: Some(annotations),
        ..Default::default()
    }
}

/// How the agent gets to run in a container.
#[derive(Clone, Copy)]
enum Entry {
    Command,
    /// Beside the container's own process, such as a database that a step also runs commands in.
    Hook,
}

fn entry(container: &Container, plan: &Plan, script: &str) -> Option<Entry> {
    let name = &container.name;
    let is_entered = [
        "container('{}'",
        "container(\"{}\"",
        "container(name:'{}'",
        "defaultContainer'{}'",
        "defaultContainer\"{}\"",
    ]
    .iter()
    .any(|form| script.replace(' ', "").contains(&form.replace("{}", name)));
    if *name == plan.default_container || *name == plan.executor_container || only_idles(container) {
        Some(Entry::Command)
    } else {
        is_entered.then_some(Entry::Hook)
    }
}

/// Whether a container does nothing but stay alive for steps, as Jenkins's pod templates make them.
fn only_idles(container: &Container) -> bool {
    let line = container.command.iter().chain(&container.args).flatten();
    let words = line.flat_map(|part| part.split_whitespace()).filter(|word| !word.starts_with('-'));
    let words: Vec<_> =
        words.map(|word| Path::new(word).file_name().and_then(|it| it.to_str()).unwrap_or(word)).collect();
    let words = match &words[..] {
        ["sh" | "bash", rest @ ..] if !rest.is_empty() => rest,
        all => all,
    };
    matches!(words, ["cat"] | ["sleep", _] | ["tail", "null"] | ["sh" | "bash"])
}

fn add_agent(container: &mut Container, entry: Entry, settings: &bailey_agent::Settings) {
    let shell = |script: String| Some(vec!["sh".into(), "-c".into(), script]);
    match entry {
        Entry::Command => (container.command, container.args) = (shell(RUN_AGENT.into()), None),
        Entry::Hook => {
            let exec = ExecAction { command: shell(format!("({RUN_AGENT}) </dev/null >/dev/null 2>&1 &")) };
            let hook = LifecycleHandler { exec: Some(exec), ..Default::default() };
            container.lifecycle.get_or_insert_default().post_start = Some(hook);
        }
    }
    let variables = settings.to_env().map(|(name, value)| EnvVar {
        name: name.into(),
        value: Some(value),
        value_from: None,
    });
    container.env.get_or_insert_default().extend(variables);
    mount(container, AGENT_VOLUME, AGENT_DIR, true);
}

fn installer(image: &str) -> Container {
    let amounts = |cpu: &str, memory: &str| {
        Some([("cpu".into(), Quantity(cpu.into())), ("memory".into(), Quantity(memory.into()))].into())
    };
    let mut container = Container {
        name: INSTALLER.into(),
        image: Some(image.into()),
        command: Some(["bailey-agent", "install", AGENT_DIR].map(String::from).into()),
        resources: Some(ResourceRequirements {
            requests: amounts("1m", "8Mi"),
            limits: amounts("500m", "64Mi"),
            claims: None,
        }),
        security_context: Some(SecurityContext {
            run_as_non_root: Some(true),
            run_as_user: Some(names::USER_ID),
            allow_privilege_escalation: Some(false),
            read_only_root_filesystem: Some(true),
            capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
            seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
            ..Default::default()
        }),
        ..Default::default()
    };
    mount(&mut container, AGENT_VOLUME, AGENT_DIR, false);
    container
}

fn mount(container: &mut Container, volume: &str, path: &str, read_only: bool) {
    let mounts = container.volume_mounts.get_or_insert_default();
    if mounts.iter().all(|mount| mount.mount_path != path) {
        let read_only = read_only.then_some(true);
        mounts.push(VolumeMount {
            name: volume.into(),
            mount_path: path.into(),
            read_only,
            ..Default::default()
        });
    }
}

fn add_scratch_volume(spec: &mut PodSpec, name: &str) {
    let volumes = spec.volumes.get_or_insert_default();
    if volumes.iter().all(|volume| volume.name != name) {
        volumes.push(Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() });
    }
}

/// The containers that steps can run in.
pub fn step_containers(pod: &Pod) -> BTreeSet<&str> {
    let containers = pod.spec.iter().flat_map(|spec| &spec.containers).filter(|it| it.name != INSTALLER);
    let has_agent =
        |it: &&Container| it.volume_mounts.iter().flatten().any(|mount| mount.name == AGENT_VOLUME);
    containers.filter(has_agent).map(|container| container.name.as_str()).collect()
}

/// Whether a container keeps its own entrypoint.
fn is_sidecar(container: &Container) -> bool {
    container.name != INSTALLER && container.command.iter().flatten().all(|part| part != RUN_AGENT)
}

#[cfg(test)]
mod tests;
