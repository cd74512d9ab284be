//! What an instance takes from the chart, as its pods and its members get to know it.

use bailey_api::effective::{Effective, Source};
use bailey_api::firewall::{Firewall, Proxy};
use bailey_api::names::{CONTROLLER, JENKINS};
use bailey_api::policy::PodPolicy;
use bailey_api::{Inherited, TeamSettings};
use serde_json::{Value, json};

use crate::plan::Plan;

pub fn firewall(plan: &Plan) -> Firewall {
    let mut firewall = plan.fleet.firewall.clone();
    // The proxy would be a way to the internet for an Instance that has closed it.
    if firewall.proxy.url.is_empty() || plan.instance.spec.network.internet == Some(false) {
        firewall.proxy = Proxy::default();
    } else {
        // By name too, since not every client takes `.svc` as a domain.
        let engine = if plan.jenkins.is_some() { JENKINS } else { CONTROLLER };
        firewall.proxy.no_proxy.push(format!("{engine}.{}.svc", plan.controller_namespace));
    }
    firewall
}

/// The image that the rollout has given the controller, so that a halted upgrade spares builds and Jenkins too.
pub fn released_image<'a>(plan: &'a Plan) -> &'a str {
    plan.instance.status.as_ref().and_then(|status| status.image.as_deref()).unwrap_or(plan.image())
}

pub fn by_builds(plan: &Plan) -> Inherited {
    let firewall = firewall(plan);
    let image = if firewall.ca_bundle.is_empty() { "" } else { released_image(plan) };
    Inherited {
        pod_policy: plan.fleet.defaults.pod_policy.clone(),
        firewall,
        image: image.into(),
        architectures: plan.fleet.architectures.clone(),
        awaits_walls: !plan.fleet.ceilings.allow_unenforced_network_policy,
        // A suspended instance has no pods, and is spared the write.
        controller_addresses: if plan.instance.spec.suspended {
            Vec::new()
        } else {
            plan.service_addresses.clone()
        },
        refuses_pods: plan.refuses_pods,
    }
}

pub fn pod_policy(plan: &Plan) -> PodPolicy {
    by_builds(plan).pod_policy(plan.instance.spec.pod_policy.clone())
}

pub fn team_defaults(plan: &Plan) -> TeamSettings {
    let mut defaults = plan.fleet.defaults.team.clone();
    if plan.jenkins.is_none() {
        // Or a new version of a plugin would restart every native controller.
        defaults.jenkins = Default::default();
    }
    defaults
}

pub fn effective(plan: &Plan) -> Effective {
    let (spec, defaults) = (&plan.instance.spec, &plan.fleet.defaults);
    let in_force = |own: &PodPolicy| {
        let policy = by_builds(plan).pod_policy(own.clone());
        PodPolicy { pod_security: Some(policy.pod_security(&plan.fleet.ceilings)), ..policy }
    };
    let policies = [in_force(&spec.pod_policy), spec.pod_policy.clone(), in_force(&PodPolicy::default())];
    // Each as merged, as the Instance has it, and as the chart has it.
    let sections = [
        (
            "hibernateAfterSeconds",
            json!([
                plan.hibernation.as_ref().map(|it| it.after_seconds),
                spec.hibernate_after_seconds,
                defaults.hibernate_after_seconds
            ]),
        ),
        ("size", json!([plan.size, spec.size, defaults.size])),
        ("quota", json!([plan.quota, spec.quota, defaults.quota])),
        ("podPolicy", json!(policies)),
        ("network", json!([plan.network, spec.network, defaults.network])),
        ("ingress", json!([plan.ingress, spec.ingress, defaults.ingress])),
        ("jenkins", json!([plan.jenkins, spec.jenkins, defaults.jenkins])),
    ];
    let overridable = sections.iter().flat_map(|(name, layers)| {
        let [merged, own, chart] = [0, 1, 2].map(|layer| json!({*name: layers[layer]}));
        Source::Instance.explain(&merged, &own, &chart)
    });
    let fixed = Source::Chart.explain(&fixed(plan), &Value::Null, &Value::Null);
    Effective { settings: overridable.chain(fixed).collect(), team_defaults: team_defaults(plan) }
}

/// What only the chart sets.
fn fixed(plan: &Plan) -> Value {
    let firewall = firewall(plan);
    let Firewall { proxy, registry, .. } = &firewall;
    let certificates = firewall.certificates().map_or(0, |all| all.len());
    json!({
        "executor": plan.fleet.defaults.executor,
        "proxy": (!proxy.url.is_empty()).then(|| json!({"url": proxy.url, "noProxy": Vec::from_iter(proxy.exceptions())})),
        "caBundle": (certificates > 0).then(|| json!({"certificates": certificates})),
        "registry": {
            "prefix": (!registry.prefix.is_empty()).then_some(&registry.prefix),
            "pullSecrets": registry.pull_secrets,
        },
    })
}
