//! The controller's StatefulSet, volume and Service.

use bailey_api::names::{
    AGENT_PORT, CONTROLLER, DATA_DIR, HTTP_PORT, METRICS_PORT, PROBE_PORT, USER_ID, annotation, label,
};
use bailey_api::{ControllerSettings, MEMORY_VARIABLE, SETTINGS_VARIABLE};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{controller_labels, inherited, jenkins, object, server};
use crate::object::{Key, Kind, Object};
use crate::plan::Plan;

pub fn objects(plan: &Plan) -> Vec<Object> {
    [
        (Kind::PersistentVolumeClaim, server::claim(plan, CONTROLLER, &plan.size)),
        (Kind::Service, service()),
        (Kind::StatefulSet, stateful_set(plan)),
    ]
    .map(|(kind, spec)| {
        let annotations = (kind == Kind::Service).then(|| standing(plan));
        let fields =
            json!({"metadata": {"labels": controller_labels(), "annotations": annotations}, "spec": spec});
        object(plan.instance, Key::new(kind, &plan.controller_namespace, CONTROLLER), fields)
    })
    .into()
}

/// Neither the members nor the controller can read the Instance, so they learn these from the Service.
fn standing(plan: &Plan) -> Value {
    let instance = plan.instance;
    let (uid, generation) = (instance.uid(), instance.last_suspended_generation());
    json!({
        annotation::URL: plan.url(),
        annotation::BUILD_NAMESPACE: plan.build_namespace,
        annotation::SUSPENDED: instance.spec.suspended.then_some("true"),
        annotation::ASLEEP: plan.is_asleep().then_some("true"),
        annotation::LAST_STOP: format!("{}/{}", uid.unwrap_or_default(), generation.unwrap_or_default()),
        annotation::NOTICE: plan.held_members,
    })
}

fn service() -> Value {
    json!({
        "type": "ClusterIP",
        // So that builds test their policy in each family.
        "ipFamilyPolicy": "PreferDualStack",
        "selector": controller_labels(),
        "ports": [
            {"name": "http", "port": HTTP_PORT, "targetPort": "http"},
            {"name": "agents", "port": AGENT_PORT, "targetPort": "agents"},
            {"name": "metrics", "port": METRICS_PORT, "targetPort": "metrics"},
            {"name": "probe", "port": PROBE_PORT, "targetPort": "probe"},
        ],
    })
}

fn stateful_set(plan: &Plan) -> Value {
    let mut labels = controller_labels();
    labels[label::INSTANCE] = json!(plan.name);
    let mut pod = server::pod(plan, CONTROLLER, USER_ID);
    pod["containers"] = json!([container(plan)]);
    pod["volumes"] = json!([
        {"name": "data", "persistentVolumeClaim": {"claimName": CONTROLLER}},
        {"name": "tmp", "emptyDir": {}},
    ]);
    inherited::firewall(plan).equip(&mut pod, plan.image());
    let mut set = server::stateful_set(plan, CONTROLLER, controller_labels());
    set["template"] = json!({"metadata": {"labels": labels}, "spec": pod});
    server::fit_cluster(&mut set["template"], &plan.fleet.architectures);
    set
}

fn container(plan: &Plan) -> Value {
    let mut container = server::container(plan, CONTROLLER, &plan.size);
    container["image"] = json!(plan.image());
    container["command"] = json!(["bailey-controller"]);
    container["env"] = json!([
        {"name": SETTINGS_VARIABLE, "value": settings(plan)},
        {"name": MEMORY_VARIABLE, "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1"}}},
        // Or glibc would keep what each build's thread has freed, where no other build can use it.
        {"name": "GLIBC_TUNABLES", "value": "glibc.malloc.arena_max=2:glibc.malloc.mmap_threshold=262144"},
    ]);
    container["ports"] = json!([
        {"name": "http", "containerPort": HTTP_PORT},
        {"name": "agents", "containerPort": AGENT_PORT},
        {"name": "metrics", "containerPort": METRICS_PORT},
        {"name": "probe", "containerPort": PROBE_PORT},
    ]);
    // Often while it starts, so that it is Ready soon; seldom afterwards, so that idling costs little.
    container["startupProbe"] = server::probe("/readyz", 1, 600);
    container["readinessProbe"] = server::probe("/readyz", 10, 3);
    container["livenessProbe"] = server::probe("/healthz", 20, 6);
    container["volumeMounts"] =
        json!([{"name": "data", "mountPath": DATA_DIR}, {"name": "tmp", "mountPath": "/tmp"}]);
    container
}

fn settings(plan: &Plan) -> String {
    let settings = ControllerSettings {
        instance: plan.name.clone(),
        namespace: plan.controller_namespace.clone(),
        build_namespace: plan.build_namespace.clone(),
        agent_image: plan.image().into(),
        url: plan.url(),
        fallback_executor: plan.fleet.defaults.executor.clone(),
        jenkins: jenkins::deployment(plan),
        cluster_assigns_users: plan.cluster_assigns_users,
        registry: plan.fleet.firewall.registry.clone(),
        hibernate_after_seconds: plan.hibernation.as_ref().map(|it| it.after_seconds),
        defaults: inherited::team_defaults(plan),
    };
    server::literal(&json!(settings).to_string())
}
