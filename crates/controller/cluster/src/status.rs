//! Writes a status that the controller alone owns.

use std::fmt::Debug;

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, TestOperation};
use kube::api::Patch;
use kube::{Api, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

/// Replaces an object's whole status. `uid` keeps it off a newer object of the same name; a deleted one is no error.
pub async fn replace_status<K>(
    api: &Api<K>,
    name: &str,
    uid: &str,
    status: &impl Serialize,
) -> kube::Result<()>
where
    K: Resource + Clone + DeserializeOwned + Debug,
{
    let patch = Patch::<()>::Json(json_patch::Patch(vec![
        PatchOperation::Test(TestOperation {
            path: PointerBuf::from_tokens(["metadata", "uid"]),
            value: json!(uid),
        }),
        PatchOperation::Add(AddOperation { path: PointerBuf::from_tokens(["status"]), value: json!(status) }),
    ]));
    match api.patch_status(name, &Default::default(), &patch).await {
        Err(kube::Error::Api(refusal)) if refusal.is_not_found() => Ok(()),
        written => written.map(drop),
    }
}
