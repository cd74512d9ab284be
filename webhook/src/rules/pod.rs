//! Pods: who creates, changes and places them, and what they may do.

use bailey_api::names::{Purpose, annotation, label};
use bailey_api::policy::{Rule, secrets};
use k8s_openapi::api::core::v1::{Pod, PodSpec};

use super::Case;
use crate::facts::Facts;
use crate::request::{Change, Request};
use crate::tolerations;

/// Also for the subresources `ephemeralcontainers` and `resize`, which send the whole pod.
pub fn check(case: &mut Case, change: &Change<Pod>) {
    if case.request.is_create() {
        check_creator(case);
        check_namespace_level(case);
        check_wall(case);
    } else {
        check_updater(case);
        check_claim(case);
    }
    let (request, facts) = (case.request, case.facts);
    let (limits, reserved) = (facts.pod_limits(), &facts.reserved_secrets);
    change.check(&mut case.found, |pod, found| {
        let named = if reserved.is_empty() { Default::default() } else { secrets::named_in(pod, &[]) };
        for name in reserved.iter().filter(|name| named.contains(*name)) {
            let reason = format_args!("Secret {name} is a hook's secret or a forge's token");
            found.add(Rule::PodSecret, "spec", reason);
        }
        if let Some(spec) = &pod.spec {
            limits.check(&pod.metadata, &as_chosen(spec, &["spec"], request, facts), "", found);
        }
    });
}

/// A pod's spec, which is at `path` in the request, less what the cluster's admission has added and no tenant has chosen.
///
/// Kubernetes's own controllers copy a template, which was checked when it was written.
pub fn as_chosen(spec: &PodSpec, path: &[&str], request: &Request, facts: &Facts) -> PodSpec {
    let is_injected =
        |field| request.is_from_control_plane() || request.is_injected(&[path, &[field]].concat());
    let mut spec = spec.clone();
    spec.priority_class_name.take_if(|_| is_injected("priorityClassName"));
    let policy = facts.pod_limits().policy();
    let own = policy.and_then(|_| tolerations::own(request));
    if own.is_some() || is_injected("tolerations") {
        // This webhook has added those of the pod policy.
        let mut chosen = own.unwrap_or_default();
        let from_policy = policy.map_or(&[][..], |policy| &policy.tolerations);
        let is_left = |it: &&_| from_policy.contains(it) && !chosen.contains(it);
        chosen.extend(Vec::from_iter(spec.tolerations.iter().flatten().filter(is_left).cloned()));
        spec.tolerations = Some(chosen);
    }
    spec
}

fn runs_the_pods(case: &Case) -> bool {
    let Case { request, facts, .. } = case;
    match facts.purpose() {
        Some(Purpose::Builds) => facts.is_from_controller(request) || facts.is_from_jenkins(request),
        // Kubernetes acts here only for workloads, and those come from the operator.
        Some(Purpose::Controller) => facts.is_from_operator(request) || request.is_from_control_plane(),
        Some(Purpose::Operator) | None => true,
    }
}

fn check_creator(case: &mut Case) {
    let rule =
        if case.facts.purpose() == Some(Purpose::Builds) { Rule::PodCreator } else { Rule::WorkloadCreator };
    let reason = format_args!("{} may not create pods in {}", case.request.user(), case.request.namespace);
    case.found.require(runs_the_pods(case), rule, "metadata.namespace", reason);
}

/// A namespace can be above the ceiling if it was labelled before the ceiling, or before it was Bailey's.
fn check_namespace_level(case: &mut Case) {
    let ceiling = case.facts.ceilings().pod_security;
    if let Some(level) =
        case.facts.territory.as_ref().map(|own| own.pod_security).filter(|level| *level > ceiling)
    {
        let reason = format_args!("the namespace's level is {level}, and ceilings.podSecurity is {ceiling}");
        case.found.add(Rule::NamespacePodSecurity, "metadata.namespace", reason);
    }
}

fn check_wall(case: &mut Case) {
    let is_refused = case.facts.territory.as_ref().is_some_and(|own| own.inherited.refuses_pods);
    let reason = "the pod's network policy is not enforced, as the operator has seen";
    case.found.require(!is_refused, Rule::PodWall, "metadata.namespace", reason);
}

/// Labels count, since Services and network policies select by them.
fn check_updater(case: &mut Case) {
    let request = case.request;
    for (field, pointer) in [("spec", "/spec"), ("metadata.labels", "/metadata/labels")] {
        let is_unchanged = request.object.pointer(pointer) == request.old_object.pointer(pointer);
        let reason = format_args!("{} may not change a pod in {}", request.user(), request.namespace);
        case.found.require(is_unchanged || runs_the_pods(case), Rule::PodUpdate, field, reason);
    }
}

/// A build gets no warm pod that would be admitted otherwise today.
fn check_claim(case: &mut Case) {
    let [old, new] = [&case.request.old_object, &case.request.object].map(|pod| &pod["metadata"]);
    if old["labels"][label::BUILD_UID] == label::UNCLAIMED
        && new["labels"][label::BUILD_UID] != label::UNCLAIMED
    {
        let is_current = old["annotations"][annotation::TERMS] == case.facts.pod_terms();
        let reason = "the rules for pods have changed since this warm pod started";
        case.found.require(is_current, Rule::PodUpdate, "metadata.labels", reason);
    }
}

pub fn refuse_binding(case: &mut Case) {
    let reason = format_args!("{} may not put a pod on a node", case.request.user());
    case.found.add(Rule::PodBinding, "target", reason);
}
