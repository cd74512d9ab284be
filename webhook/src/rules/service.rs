//! Services lead to pods of their own namespace or to the waker, from inside the cluster, and nowhere else.

use bailey_api::names::Purpose;
use bailey_api::policy::Rule;
use k8s_openapi::api::core::v1::Service;

use super::Case;
use crate::request::Change;

pub fn check(case: &mut Case, change: &Change<Service>) {
    change.check(&mut case.found, |service, found| {
        let Some(spec) = &service.spec else { return };
        let kind = spec.type_.as_deref().unwrap_or("ClusterIP");
        found.require(
            kind == "ClusterIP",
            Rule::ServiceType,
            "spec.type",
            format_args!("must be ClusterIP, not {kind}"),
        );
        let selects = spec.selector.as_ref().is_some_and(|selector| !selector.is_empty());
        found.require(
            selects,
            Rule::ServiceType,
            "spec.selector",
            "is required, so that it leads to pods here",
        );
        for address in spec.external_ips.iter().flatten() {
            found.add(
                Rule::ServiceType,
                "spec.externalIPs",
                format_args!("would take over traffic to {address}"),
            );
        }
    });
}

pub fn check_endpoints(case: &mut Case) {
    let request = case.request;
    let endpoints = request.object["endpoints"].as_array().into_iter().flatten();
    let mut addresses = endpoints.flat_map(|endpoint| endpoint["addresses"].as_array()).flatten();
    let wakers = &case.facts.wakers;
    let leads_to_waker = !wakers.is_empty()
        && case.facts.purpose() == Some(Purpose::Controller)
        && addresses.all(|address| wakers.iter().any(|waker| address == waker));
    case.found.require(
        request.is_from_control_plane() || leads_to_waker,
        Rule::ServiceEndpoints,
        format_args!("{}/{}", request.plural(), request.name),
        "only Kubernetes writes these, from a Service's selector",
    );
}
