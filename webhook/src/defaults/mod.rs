//! What the webhook fills in before it validates: pod defaults, who did what, and sealed passwords.

mod build_pod;
mod pod;
mod seal;
mod stamp;

use bailey_api::names::{GROUP, annotation, label};
use serde_json::Value;

use crate::facts::Facts;
use crate::request::Request;

/// The request's object with its defaults. The API server has checked its shape by now.
pub fn apply(request: &Request, facts: &Facts) -> Value {
    let mut object = request.object.clone();
    if !object["spec"].is_object() {
        return object;
    }
    match (request.resource.group.as_str(), request.plural()) {
        ("", "pods") if facts.territory.is_some() => {
            pod::apply(&mut object, request, facts);
            if request.object["metadata"]["labels"][label::BUILD_UID] == label::UNCLAIMED {
                object["metadata"]["annotations"][annotation::TERMS] = facts.pod_terms().into();
            }
        }
        (GROUP, "builds") => {
            seal::build(&mut object, request, facts);
            stamp::build(&mut object, request, facts);
        }
        (GROUP, "accesstokens") => stamp::token(&mut object, request),
        _ => {}
    }
    object
}
