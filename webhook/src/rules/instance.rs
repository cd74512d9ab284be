//! An Instance stays under the ceilings, and neither it nor its Team makes a member of Bailey's accounts.

use bailey_api::members::{INSTANCE_ACCOUNT, Member};
use bailey_api::names::Purpose;
use bailey_api::policy::{Ceilings, PodLimits, Rule, Violations};
use bailey_api::{IngressKind, Instance, InstanceSpec, Team};

use super::{Case, ingress, namespace, resource};
use crate::facts::Facts;
use crate::request::Change;

pub fn check(case: &mut Case, change: &Change<Instance>) {
    resource::check_valid(case, change);
    if !case.found.is_empty() {
        return;
    }
    let facts = case.facts;
    change.check(&mut case.found, |instance, found| {
        namespace::check_name(
            &facts.settings,
            "spec.namespaces.controller",
            &instance.controller_namespace(),
            found,
        );
        namespace::check_name(&facts.settings, "spec.namespaces.builds", &instance.build_namespace(), found);
        check_members(facts, Some(&instance.spec.operator), instance.members(), found);
        check_ceilings(facts.ceilings(), &instance.spec, found);
    });
}

pub fn check_team(case: &mut Case, change: &Change<Team>) {
    resource::check_namespaced(case, change);
    if !case.found.is_empty() {
        return;
    }
    let facts = case.facts;
    change.check(&mut case.found, |team, found| {
        if let Some(instance) = &facts.instance {
            resource::report(Rule::ValidResource, found, |problems| team.check_in(instance, problems));
        }
        check_members(facts, facts.territory.as_ref().map(|here| &here.operator), team.members(), found);
    });
}

fn check_members<'a>(
    facts: &Facts,
    operator: Option<&String>,
    members: impl Iterator<Item = (String, &'a Member)>,
    found: &mut Violations,
) {
    for (field, member) in members {
        let home = member.namespace.as_ref().and_then(|namespace| facts.mentioned.get(namespace));
        if home.is_some_and(|home| home.purpose != Purpose::Operator) {
            found.add(Rule::RoleSubject, field, format_args!("{}: {INSTANCE_ACCOUNT}", member.name));
        } else if home.is_some_and(|home| Some(&home.operator) != operator) {
            // Its binding would be refused, and with it every later change of the role's members.
            found.add(Rule::RoleSubject, field, format_args!("{} belongs to another operator", member.name));
        }
    }
}

/// The same limits hold for what the operator makes of these fields. Here a person reads the refusal.
fn check_ceilings(ceilings: &Ceilings, spec: &InstanceSpec, found: &mut Violations) {
    spec.pod_policy.check_ceilings(ceilings, "spec.podPolicy", found);
    namespace::check_labels(ceilings, "spec.namespaceLabels", spec.namespace_labels.keys(), found);
    namespace::check_annotations(
        ceilings,
        "spec.namespaceAnnotations",
        spec.namespace_annotations.keys(),
        found,
    );
    ingress::check_annotations(ceilings, "spec.ingress.annotations", spec.ingress.annotations.keys(), found);
    found.require(
        spec.ingress.kind.is_none_or(|kind| kind == IngressKind::None) || !ceilings.ingress.domain.is_empty(),
        Rule::IngressHost,
        "spec.ingress.kind",
        "there is no host to serve until ceilings.ingress.domain is set",
    );
    if let Some(class) =
        spec.size.storage_class_name.as_ref().filter(|class| !ceilings.storage_classes.matches(class))
    {
        let reason = format_args!("{class} is not within ceilings.storageClasses");
        found.add(Rule::InstanceCeiling, "spec.size.storageClassName", reason);
    }
    if let Some(image) = &spec.jenkins.image {
        PodLimits::for_servers(ceilings, &[]).check_image("spec.jenkins.image", image, found);
    }
    if let Some(image) = &spec.jenkins.agent_image {
        PodLimits::for_builds(ceilings, &spec.pod_policy).check_image(
            "spec.jenkins.agentImage",
            image,
            found,
        );
    }
    // Build pods get their agent from this image too.
    if let Some(image) = &spec.image {
        PodLimits::for_builds(ceilings, &spec.pod_policy).check_image("spec.image", image, found);
    }
}
