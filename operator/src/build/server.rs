//! What the controller and Jenkins have in common: one restricted pod with a volume.

use bailey_api::quantity::Amount;
use bailey_api::{Size, platform};
use serde_json::{Value, json};

use super::inherited;
use crate::plan::Plan;

/// A claim of its own can grow, which one from a StatefulSet's template cannot.
pub fn claim(plan: &Plan, name: &str, size: &Size) -> Value {
    let (mut storage, mut class) = (size.storage.clone(), &size.storage_class_name);
    if let Some(bound) = plan.bound_claims.get(name) {
        let held = bound.resources.as_ref().and_then(|resources| resources.requests.as_ref()?.get("storage"));
        let held = held.cloned().map(Amount);
        if held.as_ref().and_then(Amount::value) > storage.as_ref().and_then(Amount::value) {
            storage = held;
        }
        class = &bound.storage_class_name;
    }
    json!({"accessModes": ["ReadWriteOnce"], "storageClassName": class, "resources": {"requests": {"storage": storage}}})
}

/// A StatefulSet's spec, less its template.
pub fn stateful_set(plan: &Plan, name: &str, selector: Value) -> Value {
    json!({
        "replicas": if plan.is_stopped() { 0 } else { 1 },
        "serviceName": name,
        // In order, a pod that never gets ready would hold up the very update that repairs it.
        "podManagementPolicy": "Parallel",
        "revisionHistoryLimit": 1,
        "selector": {"matchLabels": selector},
    })
}

/// A pod's spec, less its containers and volumes.
pub fn pod(plan: &Plan, account: &str, user: i64) -> Value {
    let (ceilings, policy) = (&plan.fleet.ceilings, inherited::pod_policy(plan));
    // Where the ceilings confine Bailey to certain nodes, a server needs to get onto them as well.
    let is_confined = !ceilings.node_selector.is_empty();
    let user = (!plan.cluster_assigns_users).then_some(user);
    json!({
        "serviceAccountName": account,
        "enableServiceLinks": false,
        "nodeSelector": is_confined.then_some(&ceilings.node_selector),
        "tolerations": is_confined.then_some(&policy.tolerations),
        "securityContext": {
            "runAsNonRoot": true,
            "runAsUser": user,
            "runAsGroup": user,
            "fsGroup": user,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    })
}

/// Keeps a pod template out of service meshes, and on nodes that can run it.
pub fn fit_cluster(template: &mut Value, architectures: &[String]) {
    platform::keep_out_of_meshes(&mut template["metadata"]);
    platform::select_nodes(&mut template["spec"], architectures);
}

/// A container, less what it runs.
pub fn container(plan: &Plan, name: &str, size: &Size) -> Value {
    json!({
        "name": name,
        "imagePullPolicy": plan.fleet.image_pull_policy,
        "resources": {"requests": size.requests, "limits": size.limits},
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
        },
    })
}

pub fn probe(path: &str, period: u32, failures: u32) -> Value {
    let request = json!({"path": path, "port": "http"});
    json!({"httpGet": request, "periodSeconds": period, "timeoutSeconds": 5, "failureThreshold": failures})
}

/// Kubernetes expands `$(NAME)` in a command or a variable, and reads `$$` as `$`.
pub fn literal(text: &str) -> String {
    text.replace('$', "$$")
}
