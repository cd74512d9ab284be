//! Pure functions from a plan to the objects of an instance.

mod access;
mod controller;
mod detour;
mod ingress;
mod inherited;
mod jenkins;
mod namespace;
mod network;
mod quota;
mod server;
#[cfg(test)]
mod tests;

pub use access::operator_binding;
use bailey_api::Instance;
use bailey_api::names::{label, role};
use kube::{Resource, ResourceExt};
pub use namespace::namespace_to_create;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use crate::object::{APPLIED, Key, Kind, MANAGER, Object};
use crate::plan::Plan;

/// Every object that an instance should have, in the order to apply them.
pub fn objects(plan: &Plan) -> Vec<Object> {
    let walls = [namespace::objects, access::objects, quota::objects, network::objects];
    let mut objects: Vec<Object> = walls.iter().flat_map(|build| build(plan)).collect();
    objects.extend(workloads(plan));
    objects.sort_by_key(|object| object.key.kind);
    objects
}

/// What runs in the controller namespace. Every StatefulSet here counts towards `Ready`.
fn workloads(plan: &Plan) -> Vec<Object> {
    [controller::objects, detour::objects, jenkins::objects, ingress::objects]
        .iter()
        .flat_map(|build| build(plan))
        .collect()
}

/// Whether an object outlives its Instance under `Retain`: the data, its walls, and the way back in.
pub fn is_retained(key: &Key) -> bool {
    match key.kind {
        Kind::Namespace | Kind::PersistentVolumeClaim => true,
        Kind::NetworkPolicy | Kind::ResourceQuota | Kind::LimitRange => true,
        Kind::RoleBinding => key.name == role::OPERATOR,
        _ => false,
    }
}

/// Completes a manifest with its identity, labels, owner and hash. Null fields are left out.
fn object(instance: &Instance, key: Key, mut manifest: Value) -> Object {
    manifest["apiVersion"] = key.kind.resource().api_version.into();
    manifest["kind"] = key.kind.to_string().into();
    let metadata = &mut manifest["metadata"];
    metadata["name"] = json!(key.name);
    if key.kind != Kind::Namespace {
        metadata["namespace"] = json!(key.namespace);
    }
    metadata["labels"][label::INSTANCE] = instance.name_any().into();
    metadata["labels"][label::OPERATOR] = json!(instance.spec.operator);
    metadata["labels"]["app.kubernetes.io/managed-by"] = MANAGER.into();
    if !is_retained(&key) {
        metadata["ownerReferences"] = json!(instance.owner_ref(&()).map(|owner| [owner]));
    }
    drop_nulls(&mut manifest);
    let hash = digest(&SHA256, manifest.to_string().as_bytes());
    manifest["metadata"]["annotations"][APPLIED] = hex::encode(&hash.as_ref()[..8]).into();
    Object { key, manifest }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// The labels that pick out the controller's pod.
fn controller_labels() -> Value {
    json!({"app.kubernetes.io/name": "bailey-controller"})
}

/// The labels that pick out Jenkins's pod.
fn jenkins_labels() -> Value {
    json!({"app.kubernetes.io/name": "jenkins"})
}
