//! What the cluster tests cannot reach: other engines, newer API servers and other mutating webhooks.

use std::sync::Arc;

use bailey_api::names::{self, Purpose};
use bailey_api::policy::{Ceilings, PodSecurity, Rule};
use bailey_api::{Inherited, Instance};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::defaults;
use crate::facts::{Facts, Settings, Territory};
use crate::request::Request;

pub(super) const CONTROLLER: &str = "system:serviceaccount:a-ci:controller";
const JENKINS: &str = "system:serviceaccount:a-ci:jenkins";

pub(super) fn yaml<T: DeserializeOwned>(text: &str) -> T {
    serde_saphyr::from_str(text).unwrap()
}

/// A namespace of the instance `a`.
pub(super) fn facts(purpose: Purpose, spec: &str) -> Facts {
    let (operator, instance) = (names::OPERATOR.into(), Some("a".into()));
    Facts {
        territory: Some(Territory {
            operator,
            instance,
            purpose,
            pod_security: PodSecurity::Restricted,
            inherited: Arc::default(),
        }),
        instance: Some(Arc::new(Instance::new("a", yaml(spec)))),
        ..Facts::default()
    }
}

pub(super) fn create(user: &str, group: &str, resource: &str, object: Value) -> Request {
    let resource = json!({"group": group, "resource": resource});
    serde_json::from_value(json!({"userInfo": {"username": user}, "resource": resource, "object": object}))
        .unwrap()
}

/// A pod as the API server passes it on when it names no account.
fn pod(user: &str, spec: &str) -> Request {
    let mut pod: Value = yaml(
        "metadata: {name: a}
spec:
  serviceAccountName: default
  containers: [{name: a, image: a, volumeMounts: [{name: kube-api-access-x, mountPath: /token}]}]
  volumes: [{name: kube-api-access-x, projected: {sources: [{serviceAccountToken: {path: token}}]}}]",
    );
    json_patch::merge(&mut pod["spec"], &yaml(spec));
    create(user, "", "pods", pod)
}

pub(super) fn broken(request: &Request, facts: &Facts) -> Vec<Rule> {
    super::check(request, facts).0.iter().map(|violation| violation.rule).collect()
}

fn broken_with_defaults(mut request: Request, facts: &Facts) -> Vec<Rule> {
    request.object = defaults::apply(&request, facts);
    broken(&request, facts)
}

#[test]
fn jenkins_creates_agent_pods_only_for_its_own_engine_and_under_the_same_policy() {
    let jenkins = facts(Purpose::Builds, "engine: Jenkins");
    assert_eq!(broken_with_defaults(pod(JENKINS, "{}"), &jenkins), []);
    assert_eq!(broken_with_defaults(pod(JENKINS, "nodeName: a"), &jenkins), [Rule::PodNode]);
    assert_eq!(
        broken_with_defaults(pod("system:serviceaccount:b-ci:jenkins", "{}"), &jenkins),
        [Rule::PodCreator]
    );
    assert_eq!(broken_with_defaults(pod(JENKINS, "{}"), &facts(Purpose::Builds, "{}")), [Rule::PodCreator]);
}

#[test]
fn a_pod_of_jenkinss_gets_no_reserved_secret() {
    let jenkins =
        Facts { reserved_secrets: vec!["hook".into()], ..facts(Purpose::Builds, "engine: Jenkins") };
    let pulling_with = |name| pod(JENKINS, &format!("imagePullSecrets: [{{name: {name}}}]"));
    assert_eq!(broken_with_defaults(pulling_with("other"), &jenkins), []);
    assert_eq!(broken_with_defaults(pulling_with("hook"), &jenkins), [Rule::PodSecret]);
}

#[test]
fn jenkins_runs_beside_the_controller_only_for_its_own_engine() {
    let request =
        pod("system:serviceaccount:kube-system:statefulset-controller", "serviceAccountName: jenkins");
    assert_eq!(broken(&request, &facts(Purpose::Controller, "engine: Jenkins")), []);
    assert_eq!(broken(&request, &facts(Purpose::Controller, "{}")), [Rule::PodServiceAccount]);
}

#[test]
fn a_controller_of_the_first_release_is_given_no_forge_that_it_cannot_read() {
    let on = |forge: &str| {
        let spec = json!({"git": {"url": "https://git.example/a/b"}, "forge": {"type": forge}});
        create("jane", names::GROUP, "pipelines", json!({"metadata": {"name": "a"}, "spec": spec}))
    };
    let old = facts(Purpose::Controller, "{}");
    let current = Facts { key: Some(bailey_api::sealing::PrivateKey::new([7; 32]).public()), ..old.clone() };
    assert_eq!(broken(&on("Gitea"), &old), []);
    for forge in ["BitbucketCloud", "BitbucketDataCenter"] {
        assert_eq!(broken(&on(forge), &current), []);
        assert!(super::check(&on(forge), &old).0[0].reason.starts_with("needs a controller of this release"));
    }
}

#[test]
fn an_old_controller_is_given_no_rerun_since_it_would_build_the_latest_commit() {
    let old = facts(Purpose::Controller, "{}");
    for spec in [json!({"restart": {"build": 1, "stage": "A"}}), json!({"replay": {"build": 1}})] {
        let request =
            create("jane", names::GROUP, "builds", json!({"metadata": {"name": "a"}, "spec": spec}));
        let found = super::check(&request, &old).0;
        assert!(
            found.iter().any(|it| it.reason.starts_with("needs a controller of this release")),
            "{found:?}"
        );
    }
}

#[test]
fn a_retained_namespace_gets_no_pods() {
    let retained = Facts { instance: None, ..facts(Purpose::Builds, "{}") };
    assert!(broken_with_defaults(pod(CONTROLLER, "{}"), &retained).contains(&Rule::PodCreator));
}

#[test]
fn a_field_newer_than_our_types_is_kept_but_a_newer_source_is_refused() {
    let facts = facts(Purpose::Builds, "{}");
    assert_eq!(defaults::apply(&pod(CONTROLLER, "newField: a"), &facts)["spec"]["newField"], "a");
    for (volume, rule) in
        [("newType: {}", Rule::PodVolumeType), ("projected: {sources: [{newToken: {}}]}", Rule::PodToken)]
    {
        let request = pod(CONTROLLER, &format!("volumes: [{{name: a, {volume}}}]"));
        assert_eq!(broken_with_defaults(request, &facts), [rule]);
    }
}

#[test]
fn defaults_are_added_once_however_often_the_webhook_is_called() {
    let facts = facts(
        Purpose::Builds,
        "podPolicy: {tolerations: [{key: ci, operator: Exists}], nodeSelector: {a: b}}",
    );
    let mut request = pod(CONTROLLER, "{}");
    request.object = defaults::apply(&request, &facts);
    assert_eq!(defaults::apply(&request, &facts), request.object);
}

#[test]
fn the_ceilings_nodes_and_sandbox_hold_whatever_the_instance_says() {
    let ceilings = yaml("{nodeSelector: {pool: ci}, requireRuntimeClass: true, runtimeClasses: [gvisor]}");
    let settings = Arc::new(Settings { ceilings, operators: Vec::new() });
    let with = |spec| Facts { settings: settings.clone(), ..facts(Purpose::Builds, spec) };
    let sandboxed = with("podPolicy: {runtimeClassName: gvisor, nodeSelector: {pool: other}}");
    assert_eq!(defaults::apply(&pod(CONTROLLER, "{}"), &sandboxed)["spec"]["nodeSelector"]["pool"], "ci");
    assert_eq!(broken_with_defaults(pod(CONTROLLER, "{}"), &sandboxed), []);
    assert_eq!(broken_with_defaults(pod(CONTROLLER, "{}"), &with("{}")), [Rule::PodRuntimeClass]);
}

#[test]
fn a_stamp_that_a_later_webhook_changed_is_refused() {
    let facts = facts(Purpose::Controller, "{}");
    let token = json!({"metadata": {"name": "0".repeat(64)}, "spec": {"expiresAt": "1970-01-01T00:00:00Z"}});
    let build = json!({"metadata": {"name": "a"}, "spec": {"script": "a"}});
    for (resource, object) in [("accesstokens", token), ("builds", build)] {
        let mut request = create("dave", names::GROUP, resource, object);
        request.object = defaults::apply(&request, &facts);
        assert!(!broken(&request, &facts).contains(&Rule::Identity));
        request.object = request.object.to_string().replace("dave", "ceo").parse().unwrap();
        assert!(broken(&request, &facts).contains(&Rule::Identity));
    }
}

#[test]
fn the_charts_ceilings_are_the_defaults() {
    let values: Value = yaml(include_str!("../../../charts/bailey/values.yaml"));
    assert_eq!(values["ceilings"], json!(Ceilings::default()));
}

#[test]
fn the_manual_has_a_row_for_every_rule() {
    let manual = include_str!("../../../docs/admission.md");
    let missing = Rule::iter().filter(|rule| !manual.contains(&format!("| `{rule}` |")));
    assert_eq!(missing.collect::<Vec<_>>(), []);
}

#[test]
fn a_pod_tolerates_a_devices_taint_only_if_it_needs_the_device() {
    let with = |amount: &str| {
        let spec = format!(
            "{{tolerations: [{{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}}], \
             containers: [{{name: a, image: a, resources: {{limits: {{nvidia.com/gpu: '{amount}'}}}}}}]}}"
        );
        broken_with_defaults(pod(CONTROLLER, &spec), &facts(Purpose::Builds, "{}"))
    };
    assert_eq!(with("1"), []);
    assert_eq!(with("0"), [Rule::PodToleration]);
}

#[test]
fn a_field_counts_as_the_clusters_only_if_the_callers_own_were_recorded_without_it() {
    let with = |managers: Value| {
        let mut request = pod(CONTROLLER, "priorityClassName: high");
        request.object["metadata"]["managedFields"] = managers;
        broken_with_defaults(request, &facts(Purpose::Builds, "{}"))
    };
    assert_eq!(with(json!([{"fieldsV1": {"f:spec": {"f:containers": {}}}}])), []);
    for managers in [json!([{"fieldsV1": {"f:spec": {"f:priorityClassName": {}}}}]), json!([]), Value::Null] {
        assert_eq!(with(managers), [Rule::PodPriorityClass]);
    }
}

#[test]
fn a_pod_of_jenkinss_waits_for_its_wall_before_anything_of_its_own_runs() {
    let facts = Facts { wall_image: Some("bailey:1".into()), ..facts(Purpose::Builds, "engine: Jenkins") };
    let mut request = pod(JENKINS, "initContainers: [{name: own, image: a}, {name: bailey-wall, image: a}]");
    request.object = defaults::apply(&request, &facts);
    let containers = &request.object["spec"]["initContainers"];
    assert_eq!(containers[0]["command"], json!(["bailey-agent", "await-wall", "controller.a-ci.svc"]));
    assert_eq!(json!([containers[1]["name"], containers[2]]), json!(["own", null]));
    assert_eq!(defaults::apply(&request, &facts), request.object);
}

#[test]
fn an_agent_waits_for_its_wall_unless_the_ceilings_of_both_the_cluster_and_the_operator_accept_none() {
    for (is_accepted, awaits_walls, waits) in [(false, false, true), (true, true, true), (true, false, false)]
    {
        let mut facts = facts(Purpose::Builds, "{}");
        let ceilings = Ceilings { allow_unenforced_network_policy: is_accepted, ..Default::default() };
        facts.settings = Arc::new(Settings { ceilings, operators: Vec::new() });
        facts.territory.as_mut().unwrap().inherited =
            Arc::new(Inherited { awaits_walls, ..Default::default() });
        let request = pod(CONTROLLER, "containers: [{name: a, env: [{name: BAILEY_AGENT_ADDRESS}]}]");
        let variables = &defaults::apply(&request, &facts)["spec"]["containers"][0]["env"];
        assert_eq!(variables[1]["name"] == "BAILEY_AGENT_AWAITS_WALL", waits);
    }
}

#[test]
fn a_toleration_that_the_cluster_added_is_admitted_but_the_instances_own_keep_to_the_ceilings() {
    let with = |own_field: &str, instance: &str| {
        let mut request = pod(CONTROLLER, "tolerations: [{key: spot, operator: Exists}]");
        request.object["metadata"]["managedFields"] = json!([{"fieldsV1": {"f:spec": {own_field: {}}}}]);
        broken_with_defaults(request, &facts(Purpose::Builds, instance))
    };
    assert_eq!(with("f:containers", "{}"), []);
    assert_eq!(with("f:tolerations", "{}"), [Rule::PodToleration]);
    assert_eq!(
        with("f:containers", "podPolicy: {tolerations: [{key: ci, operator: Exists}]}"),
        [Rule::PodToleration]
    );
}

/// A new pod whose caller has named the fields in `recorded`, and to which a later webhook adds a toleration.
fn with_later_toleration(metadata: &str, spec: &str, recorded: Value) -> (Value, Vec<Rule>) {
    let mut facts = facts(Purpose::Builds, "podPolicy: {allowedTolerations: [{key: ci}]}");
    facts.settings = Arc::new(Settings { ceilings: yaml("tolerations: [{key: ci}]"), operators: Vec::new() });
    let mut request = pod(CONTROLLER, spec);
    request.object["metadata"] = yaml(metadata);
    request.object["metadata"]["managedFields"] = json!([{"fieldsV1": recorded}]);
    request.object = defaults::apply(&request, &facts);
    request.object["spec"]["tolerations"].as_array_mut().unwrap().push(json!({"key": "later"}));
    request.object = defaults::apply(&request, &facts);
    (request.object["spec"]["tolerations"].clone(), broken(&request, &facts))
}

#[test]
fn a_pod_that_asks_for_its_tolerations_gets_them_beside_any_that_the_cluster_adds() {
    let asking_for = |toleration: &str| {
        let metadata = format!("annotations: {{bailey.ci/tolerations: '[{toleration}]'}}");
        let recorded = json!({"f:metadata": {"f:annotations": {"f:bailey.ci/tolerations": {}}}});
        with_later_toleration(&metadata, "tolerations: [{key: earlier}]", recorded)
    };
    assert_eq!(asking_for(r#"{"key": "ci"}"#), (yaml("[{key: ci}, {key: earlier}, {key: later}]"), vec![]));
    assert_eq!(asking_for(r#"{"key": "other", "value": ""}"#).1, [Rule::PodToleration]);
}

#[test]
fn a_pod_that_names_tolerations_answers_for_them_whatever_its_annotation_says() {
    let mut recorded = json!({"f:spec": {"f:tolerations": {}}});
    assert_eq!(with_later_toleration("{}", "tolerations: [{key: ci}]", recorded.clone()).1, []);
    assert_eq!(
        with_later_toleration("{}", "tolerations: [{key: other}]", recorded.clone()).1,
        [Rule::PodToleration]
    );
    recorded["f:metadata"] = json!({"f:annotations": {"f:bailey.ci/tolerations": {}}});
    let forged = "annotations: {bailey.ci/tolerations: '[]'}";
    assert_eq!(
        with_later_toleration(forged, "tolerations: [{key: other}]", recorded).1,
        [Rule::PodToleration; 2]
    );
}

#[test]
fn a_toleration_that_an_update_adds_is_the_callers() {
    let mut request = pod(CONTROLLER, "tolerations: [{key: other}]");
    request.old_object = pod(CONTROLLER, "{}").object;
    request.object["metadata"]["annotations"] = json!({names::annotation::TOLERATIONS: "[]"});
    request.object["metadata"]["managedFields"] = json!([{"fieldsV1": {"f:spec": {"f:tolerations": {}}}}]);
    assert_eq!(broken(&request, &facts(Purpose::Builds, "{}")), [Rule::PodToleration]);
}

fn inheriting(inherited: &str) -> Facts {
    let mut facts = facts(Purpose::Builds, "{}");
    facts.territory.as_mut().unwrap().inherited = Arc::new(yaml(inherited));
    facts
}

#[test]
fn a_native_pod_waits_as_a_whole_only_if_its_controller_says_so_and_by_address() {
    let facts = inheriting("controllerAddresses: [10.96.0.7, 'fd00::7']");
    let mut request = pod(CONTROLLER, "containers: [{name: a, env: [{name: BAILEY_AGENT_ADDRESS}]}]");
    let spec = &defaults::apply(&request, &facts)["spec"];
    assert_eq!(spec["containers"][0]["env"][1]["value"], "10.96.0.7,fd00::7");
    assert_eq!(spec["initContainers"], Value::Null);

    request.object["metadata"]["annotations"] = json!({names::annotation::WALL_IMAGE: "bailey:1"});
    let first = &defaults::apply(&request, &facts)["spec"]["initContainers"][0];
    assert_eq!(first["image"], "bailey:1");
    assert_eq!(first["command"], json!(["bailey-agent", "await-wall", "10.96.0.7,fd00::7"]));
}

#[test]
fn no_pod_starts_where_the_operator_has_found_no_walls() {
    assert_eq!(
        broken_with_defaults(pod(CONTROLLER, "{}"), &inheriting("refusesPods: true")),
        [Rule::PodWall]
    );
}

#[test]
fn a_build_selects_an_architecture_only_if_baileys_image_lacks_one() {
    let affinity = |inherited| {
        defaults::apply(&pod(CONTROLLER, "{}"), &inheriting(inherited))["spec"]["affinity"].clone()
    };
    assert_eq!(affinity("architectures: [amd64, arm64]"), Value::Null);
    assert!(affinity("architectures: [arm64]").to_string().contains(r#"["arm64"]"#));
}
