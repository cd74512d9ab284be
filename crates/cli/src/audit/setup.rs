//! Checks that each layer is in place, where no attempt by a role would show it.

use bailey_api::names::{Purpose, WEBHOOK, label};
use bailey_api::policy::PodSecurity;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::ResourceExt;

use super::finding::Finding;
use super::site::{Area, Site};

pub fn check(site: &Site) -> Vec<Finding> {
    let builds_level = site.instance.spec.pod_policy.pod_security(&site.ceilings);
    let mut breaches = check_webhook(site);
    for (area, purpose, level) in [
        (&site.controller, Purpose::Controller, PodSecurity::Restricted),
        (&site.builds, Purpose::Builds, builds_level),
    ] {
        breaches.extend(check_labels(site, area, purpose, level));
        breaches.extend(check_network(area));
    }
    if site.builds.quotas.is_empty() {
        breaches.push(format!("namespace {} has no ResourceQuota", site.builds.name));
    }
    breaches.into_iter().map(Finding::breach).collect()
}

/// The one entry that guards nothing.
const ONLY_WAKES: &str = "deletions.bailey.ci";

fn check_webhook(site: &Site) -> Vec<String> {
    let mutating = site.mutating.iter().flat_map(|it| it.webhooks.iter().flatten());
    let validating = site.validating.iter().flat_map(|it| it.webhooks.iter().flatten());
    let configurations: [(_, Vec<_>); 2] = [
        ("MutatingWebhookConfiguration", mutating.map(|it| (&it.name, &it.failure_policy)).collect()),
        ("ValidatingWebhookConfiguration", validating.map(|it| (&it.name, &it.failure_policy)).collect()),
    ];
    let mut breaches = Vec::new();
    for (kind, entries) in configurations {
        if entries.is_empty() {
            breaches.push(format!("{kind} {WEBHOOK} is missing; `helm upgrade` restores it"));
        }
        let guards = entries.iter().filter(|(name, _)| *name != ONLY_WAKES);
        for (name, _) in guards.filter(|(_, policy)| policy.as_deref() != Some("Fail")) {
            breaches.push(format!("{kind} {WEBHOOK} lets requests pass while {name} is away"));
        }
    }
    breaches
}

fn check_labels(site: &Site, area: &Area, purpose: Purpose, wanted: PodSecurity) -> Vec<String> {
    let (name, labels) = (&area.name, area.namespace.labels());
    let ownership = [
        (label::OPERATOR, site.instance.spec.operator.clone()),
        (label::INSTANCE, site.instance.name_any()),
        (label::PURPOSE, purpose.to_string()),
    ];
    let wrong = ownership.into_iter().filter(|(key, value)| labels.get(*key) != Some(value));
    let mut breaches: Vec<_> =
        wrong.map(|(key, value)| format!("namespace {name} lacks the label {key}={value}")).collect();

    let level = PodSecurity::enforced_by(labels);
    if level > wanted {
        breaches.push(format!(
            "namespace {name} has {} at {level}, which is looser than {wanted}",
            PodSecurity::LABEL
        ));
    }
    if let Some(version) = PodSecurity::pinned_by(labels) {
        breaches.push(format!(
            "namespace {name} has {} at {version} instead of latest",
            PodSecurity::VERSION_LABEL
        ));
    }
    breaches
}

/// Those that open something.
const OPERATORS_POLICIES: [&str; 3] = ["builds", "controller", "jenkins"];

fn check_network(area: &Area) -> Vec<String> {
    let name = &area.name;
    let is_operators = |policy: &NetworkPolicy| {
        policy.labels().contains_key(label::INSTANCE)
            && OPERATORS_POLICIES.contains(&policy.name_any().as_str())
    };
    let strays = area.policies.iter().filter(|it| !is_operators(it) && !opens_nothing(it));
    let strays = strays
        .map(|it| format!("NetworkPolicy {name}/{} opens what the Instance does not ask for", it.name_any()));
    let unguarded = !area.policies.iter().any(denies_by_default);
    strays
        .chain(unguarded.then(|| format!("namespace {name} has no NetworkPolicy that denies by default")))
        .collect()
}

fn opens_nothing(policy: &NetworkPolicy) -> bool {
    policy.spec.as_ref().is_none_or(|spec| spec.ingress.is_none() && spec.egress.is_none())
}

fn denies_by_default(policy: &NetworkPolicy) -> bool {
    let Some(spec) = &policy.spec else { return false };
    let selects_all = spec.pod_selector.clone().unwrap_or_default() == Default::default();
    selects_all && spec.policy_types.iter().flatten().count() == 2 && opens_nothing(policy)
}
