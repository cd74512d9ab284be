//! The admission rules: pure functions of a request and the facts around it, a file per kind.

mod account;
mod addition;
mod binding;
mod build;
mod ingress;
mod instance;
mod namespace;
mod operator;
mod password;
mod permission;
mod pipeline;
mod pod;
mod release;
mod resource;
mod service;
#[cfg(test)]
mod tests;
mod token;
mod warnings;
mod workload;

use bailey_api::names::GROUP;
use bailey_api::policy::Violations;
use bailey_api::{ClusterExecutor, Executor, Organization};
use serde::de::DeserializeOwned;

pub use self::binding::mentioned_namespaces;
pub use self::build::pipeline_to_run;
pub use self::password::check_as_sent;
pub use self::permission::Permission;
pub use self::release::needs_current_controller;
pub use self::warnings::warnings;
use crate::facts::Facts;
use crate::request::{Change, Request};

/// Every rule that the request breaks. A [`Permission`] of the caller's may still lift some of them.
pub fn check(request: &Request, facts: &Facts) -> Violations {
    let mut case = Case { request, facts, found: Violations::default() };
    operator::check_scope(&mut case);
    if case.found.is_empty() {
        dispatch(&mut case);
    }
    case.found
}

/// The chart's webhook configuration says which of these requests arrive.
fn dispatch(case: &mut Case) {
    let request = case.request;
    match (request.resource.group.as_str(), request.plural(), request.sub_resource.as_str()) {
        (_, _, "status") => {}
        ("", "namespaces", _) => case.parse(namespace::check),
        (GROUP, "instances", _) => case.parse(instance::check),
        (GROUP, "clusterexecutors", _) => case.parse(resource::check_valid::<ClusterExecutor>),
        (GROUP, "teams", _) => case.parse(instance::check_team),
        (GROUP, "executors", _) => case.parse(resource::check_namespaced::<Executor>),
        (GROUP, "pipelines", _) => case.parse(pipeline::check),
        (GROUP, "organizations", _) => case.parse(resource::check_namespaced::<Organization>),
        (GROUP, "builds", _) => case.parse(build::check),
        (GROUP, "accesstokens", _) => case.parse(token::check),
        _ if case.facts.territory.is_none() => {}

        ("", "pods", "binding") | ("", "bindings", _) => pod::refuse_binding(case),
        ("", "pods", _) => case.parse(pod::check),
        ("", "persistentvolumeclaims", _) => case.parse(workload::check_claim),
        ("", "replicationcontrollers", _) | ("apps" | "batch" | "autoscaling" | "policy", ..) => {
            workload::check(case)
        }
        ("", "secrets", _) => account::check_secret(case),
        ("", "serviceaccounts", "token") => account::check_token_request(case),
        ("", "serviceaccounts", _) => account::check(case),
        ("", "resourcequotas" | "limitranges", _) | (_, "networkpolicies", _) => {
            operator::check_managed(case)
        }
        ("", "services", _) => case.parse(service::check),
        ("", "endpoints", _) | (_, "endpointslices", _) => service::check_endpoints(case),
        (_, "ingresses", _) => case.parse(ingress::check),
        ("gateway.networking.k8s.io", ..) => case.parse(ingress::check_route),
        (_, "rolebindings", _) => case.parse(binding::check),
        _ => {}
    }
}

/// A request under review, and what has been found against it so far.
struct Case<'a> {
    request: &'a Request,
    facts: &'a Facts,
    found: Violations,
}

impl Case<'_> {
    fn parse<T: DeserializeOwned>(&mut self, check: fn(&mut Case, &Change<T>)) {
        if let Some(change) = self.request.change(&mut self.found) {
            check(self, &change);
        }
    }
}
