//! The Secrets that a pod would get, which are refused to it as they are to `withCredentials`.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

/// Jenkins makes its own pods, so its controller tells the webhook which Secrets no build may have: in this Lease of
/// its namespace, under this annotation, with spaces between their names.
pub const RESERVED_LEASE: &str = "reserved-secrets";
pub const RESERVED_ANNOTATION: &str = "bailey.ci/secrets";

/// Leaves out pulling images with `pull_secrets`, which every pod does.
pub fn named_in(pod: &Pod, pull_secrets: &[String]) -> BTreeSet<String> {
    let mut spec = pod.spec.clone().unwrap_or_default();
    spec.image_pull_secrets.get_or_insert_default().retain(|secret| !pull_secrets.contains(&secret.name));
    let mut names = BTreeSet::new();
    collect(&json!(spec), false, &mut names);
    names
}

/// The keys that a pod's variables take, by the Secret's name. `None` stands for all of its keys.
pub fn in_variables(pod: &Pod) -> HashMap<&String, Vec<Option<&String>>> {
    let containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    let variables = containers.clone().flat_map(|container| container.env.iter().flatten());
    let single = variables.filter_map(|it| it.value_from.as_ref()?.secret_key_ref.as_ref());
    let whole =
        containers.flat_map(|it| it.env_from.iter().flatten()).filter_map(|it| it.secret_ref.as_ref());
    let wanted = single.map(|it| (&it.name, Some(&it.key))).chain(whole.map(|it| (&it.name, None)));
    wanted.into_group_map()
}

/// Every reference sits under a field with "secret" in its name, so new kinds of volume are covered too.
fn collect(value: &Value, is_reference: bool, names: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, is_reference, names)),
        Value::Object(fields) => {
            for (key, field) in fields {
                match field.as_str() {
                    Some(name) if key == "secretName" || (is_reference && key == "name") => {
                        names.extend([name.into()])
                    }
                    _ => collect(field, key.to_lowercase().contains("secret"), names),
                }
            }
        }
        _ => {}
    }
}
