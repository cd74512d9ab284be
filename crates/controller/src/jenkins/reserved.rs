//! Tells the webhook, which reads no Secret, the ones that it must refuse to Jenkins's pods.

use bailey_api::names::{self, label};
use bailey_api::policy::secrets::{RESERVED_ANNOTATION, RESERVED_LEASE};
use k8s_openapi::api::coordination::v1::Lease;
use kube::Api;
use kube::api::{Patch, PatchParams};
use serde_json::json;

use crate::retry;

pub async fn publish(leases: Api<Lease>, instance: &str, secrets: &[String]) -> Result<(), String> {
    let lease = Patch::Apply(json!({
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {
            "name": RESERVED_LEASE,
            "labels": {label::INSTANCE: instance},
            "annotations": {RESERVED_ANNOTATION: secrets.join(" ")},
        },
    }));
    let params = PatchParams::apply(names::CONTROLLER).force();
    let published = retry::until_answered(|| leases.patch(RESERVED_LEASE, &params, &lease)).await;
    published.map(drop).map_err(|status| status.message)
}
