//! Which pods are alike enough that one can stand for another.

use bailey_core::digest;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

/// `pod` was made with no name and no build. `rest` is whatever is added to it later.
///
/// A pod has no shape if an earlier start would make a difference that its Jenkinsfile has ruled out.
pub fn shape(pod: &Pod, rest: &Value) -> Option<String> {
    let spec = json!(pod.spec).to_string();
    let has = |text: &str| spec.contains(text);
    let is_bound_to_its_start = has(r#""imagePullPolicy":"Always""#) || has(r#""activeDeadlineSeconds":"#);
    // The controller may not read a ConfigMap, so it cannot tell when a pod's copy is outdated.
    let copies_config_map =
        has(r#""configMapKeyRef":"#) || has(r#""configMapRef":"#) || has(r#""configMap":"#);
    // It would keep the volume on its node, and from being deleted.
    let holds_volume = has(r#""persistentVolumeClaim":"#);
    let reads_its_build = has("['bailey.ci/") || has(r#""downwardAPI":"#);
    let is_alike = !(is_bound_to_its_start || copies_config_map || holds_volume || reads_its_build);
    is_alike.then(|| digest::short(&[&json!(pod.metadata).to_string(), &spec, &rest.to_string()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape_of(container: Value, volume: Value) -> Option<String> {
        let mut pod = json!({"spec": {"containers": [{"name": "a"}], "volumes": [{"name": "a"}]}});
        json_patch::merge(&mut pod["spec"]["containers"][0], &container);
        json_patch::merge(&mut pod["spec"]["volumes"][0], &volume);
        shape(&serde_json::from_value(pod).unwrap(), &Value::Null)
    }

    #[test]
    fn a_pod_that_must_be_fresh_has_no_shape() {
        let (none, settings) = (json!({}), json!({"configMap": {"name": "maven"}}));
        let variable = |source| json!({"env": [{"name": "A", "valueFrom": source}]});
        for (container, volume) in [
            (json!({"imagePullPolicy": "Always"}), &none),
            (json!({"envFrom": [{"configMapRef": {"name": "a"}}]}), &none),
            (variable(json!({"configMapKeyRef": {"name": "a", "key": "a"}})), &none),
            (variable(json!({"fieldRef": {"fieldPath": "metadata.annotations['bailey.ci/build']"}})), &none),
            (none.clone(), &settings),
            (none.clone(), &json!({"persistentVolumeClaim": {"claimName": "m2"}})),
        ] {
            assert_eq!(shape_of(container.clone(), volume.clone()), None, "{container}");
        }
        let [plain, mounting] =
            [none.clone(), json!({"emptyDir": {}})].map(|volume| shape_of(none.clone(), volume).unwrap());
        assert_ne!(plain, mounting);
    }
}
