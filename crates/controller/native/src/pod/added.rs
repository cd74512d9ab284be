//! The containers that `inside` adds to a running pod. Kubernetes calls them ephemeral.

use bailey_pipeline::ContainerRequest;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{ContainerStatus, EphemeralContainer, Pod};

use super::entry::{self, AGENT};
use super::health::{self, Obstacle};

const PREFIX: &str = "bailey-inside-";
/// Each stays in the pod's spec for good, which must not outgrow what the API server stores.
const MAX_PER_POD: usize = 100;

pub fn name(id: &str) -> String {
    format!("{PREFIX}{id}")
}

fn is_added(container: &str) -> bool {
    container.starts_with(PREFIX)
}

pub fn exists(pod: &Pod, name: &str) -> bool {
    all(pod).any(|container| container.name == name)
}

fn all(pod: &Pod) -> impl Iterator<Item = &EphemeralContainer> {
    pod.spec.iter().flat_map(|spec| &spec.ephemeral_containers).flatten()
}

/// It has the variables, mounts and privileges of the container that it stands beside.
pub fn container(
    pod: &Pod,
    name: &str,
    request: &ContainerRequest,
    settings: &bailey_agent::Settings,
) -> Result<EphemeralContainer, String> {
    if all(pod).count() >= MAX_PER_POD {
        return Err(format!(
            "a pod has a limit of {MAX_PER_POD} `inside` blocks; use more nodes, or fewer blocks"
        ));
    }
    let mut containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    let model =
        containers.find(|it| it.name == request.beside).ok_or("the executor's container is gone")?.clone();

    let variables = Vec::from_iter(entry::variables(settings));
    let mut env = model.env.unwrap_or_default();
    env.retain(|it| it.name != "PATH" && variables.iter().all(|own| own.name != it.name));
    env.extend(variables);

    let mut mounts = model.volume_mounts.unwrap_or_default();
    // Kubernetes allows an ephemeral container no others.
    mounts.retain(|mount| mount.sub_path.is_none() && mount.sub_path_expr.is_none());

    let mut security = model.security_context.unwrap_or_default();
    let changes: Option<_> =
        serde_json::from_value(request.security.clone()).map_err(|error| error.to_string())?;
    security.merge_from(changes.unwrap_or_default());
    if let Some(user) = request.user {
        (security.run_as_user, security.run_as_group) = (Some(user.id.into()), user.group.map(i64::from));
    }
    Ok(EphemeralContainer {
        name: name.into(),
        image: Some(request.image.clone()),
        image_pull_policy: request.always_pull.then(|| "Always".into()),
        command: Some([AGENT, "run"].map(String::from).into()),
        env: Some(env),
        env_from: model.env_from,
        volume_mounts: Some(mounts),
        security_context: Some(security),
        ..Default::default()
    })
}

/// What keeps one of them from starting.
pub fn obstacle(pod: &Pod, name: &str) -> Option<Obstacle> {
    obstacle_among(pod, |status| status.name == name)
}

/// Why one that had started can run no more steps. One that was stopped ends without an error.
pub fn crash(pod: &Pod) -> Option<String> {
    let has_ended = |status: &ContainerStatus| {
        let ended = status.state.as_ref().and_then(|state| state.terminated.as_ref());
        is_added(&status.name) && ended.is_some_and(|ended| ended.reason.as_deref() != Some("StartError"))
    };
    match obstacle_among(pod, has_ended)? {
        Obstacle::Final(reason) => Some(reason),
        _ => None,
    }
}

/// Judges the chosen containers as if they were the pod's only ones.
fn obstacle_among(pod: &Pod, is_chosen: impl FnMut(&ContainerStatus) -> bool) -> Option<Obstacle> {
    let mut status = pod.status.clone()?;
    let mut chosen = status.ephemeral_container_statuses.take()?;
    chosen.retain(is_chosen);
    (status.container_statuses, status.init_container_statuses) = (Some(chosen), None);
    health::obstacle(&Pod { status: Some(status), ..Default::default() })
}

#[cfg(test)]
mod tests {
    use bailey_agent::{Identity, Settings};
    use bailey_pipeline::User;
    use serde_json::{Value, json};

    use super::*;

    fn added_to(spec: Value) -> Result<Value, String> {
        let request = ContainerRequest {
            image: "maven".into(),
            beside: "build".into(),
            user: Some(User { id: 1000, group: None }),
            security: json!({"readOnlyRootFilesystem": true}),
            always_pull: false,
        };
        let settings = Settings {
            address: String::new(),
            certificate: String::new(),
            identity: Identity { pod: String::new(), container: name("2"), secret: "own".into() },
        };
        let pod = serde_json::from_value(json!({"spec": spec})).unwrap();
        container(&pod, &name("2"), &request, &settings).map(|container| json!(container))
    }

    #[test]
    fn it_takes_after_the_executors_container_but_not_its_secret() {
        let variable = |name| json!({"name": name, "value": "outer"});
        let added = added_to(json!({"containers": [{
            "name": "build",
            "env": [variable("HTTPS_PROXY"), variable("PATH"), variable("BAILEY_AGENT_SECRET")],
            "volumeMounts": [{"name": "cache", "mountPath": "/cache"}, {"name": "a", "mountPath": "/a", "subPath": "a"}],
            "securityContext": {"allowPrivilegeEscalation": false},
        }]}))
        .unwrap();
        let inherited = added["env"].as_array().unwrap().iter().filter(|it| it["value"] == "outer");
        assert_eq!(Vec::from_iter(inherited), [&variable("HTTPS_PROXY")]);
        assert_eq!(added["volumeMounts"], json!([{"name": "cache", "mountPath": "/cache"}]));
        assert_eq!(
            added["securityContext"],
            json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "runAsUser": 1000})
        );
    }

    #[test]
    fn a_pod_takes_only_so_many() {
        let earlier = vec![json!({"name": name("1")}); MAX_PER_POD];
        let refusal = added_to(json!({"containers": [{"name": "build"}], "ephemeralContainers": earlier}));
        assert!(refusal.unwrap_err().contains("limit of 100 `inside` blocks"));
    }

    #[test]
    fn only_a_container_that_ran_and_failed_has_crashed() {
        let after = |container: &str, reason: &str, code: i32| {
            let status = json!({"name": container, "image": "", "imageID": "", "ready": false, "restartCount": 0,
                "state": {"terminated": {"reason": reason, "exitCode": code}}});
            crash(
                &serde_json::from_value(json!({"status": {"ephemeralContainerStatuses": [status]}})).unwrap(),
            )
        };
        assert!(after(&name("2"), "OOMKilled", 137).unwrap().contains("out of memory"));
        assert_eq!(after(&name("2"), "Completed", 0), None);
        assert_eq!(after(&name("2"), "StartError", 128), None);
        assert_eq!(after("debugger", "Error", 1), None);
    }
}
