//! Lists who has a right in the instance's namespaces, and finds the bindings that the Instance does not ask for.

use bailey_api::names::{Purpose, role};
use itertools::Itertools;
use k8s_openapi::api::rbac::v1::RoleRef;
use kube::ResourceExt;
use serde::Serialize;

use super::finding::Finding;
use super::roles::{Holder, Holders, Role};
use super::site::Site;

/// Each ClusterRole that the operator binds, where, and to whom.
const GRANTS: [(&str, Purpose, Role); 11] = [
    (role::OPERATOR, Purpose::Controller, Role::Operator),
    (role::OPERATOR, Purpose::Builds, Role::Operator),
    (role::CONTROLLER, Purpose::Controller, Role::Controller),
    (role::CONTROLLER_BUILDS, Purpose::Builds, Role::Controller),
    (role::CONTROLLER_JENKINS, Purpose::Controller, Role::Controller),
    (role::JENKINS_BUILDS, Purpose::Builds, Role::Jenkins),
    (role::CONTROLLER_ADMIN, Purpose::Controller, Role::ControllerAdmin),
    (role::CONTROLLER_ADMIN_BUILDS, Purpose::Builds, Role::ControllerAdmin),
    (role::JOB_ADMIN, Purpose::Controller, Role::JobAdmin),
    (role::JOB_ADMIN_BUILDS, Purpose::Builds, Role::JobAdmin),
    (role::DEVELOPER, Purpose::Controller, Role::Developer),
];

#[derive(Clone, Serialize)]
pub struct Binding {
    /// None for a ClusterRoleBinding.
    pub namespace: Option<String>,
    pub name: String,
    pub role: String,
    pub subjects: Vec<String>,
    pub stray: bool,
}

pub fn list(site: &Site, holders: &Holders, findings: &mut Vec<Finding>) -> Vec<Binding> {
    let mut listed = Vec::new();
    let mut add = |namespace: Option<&String>,
                   name: String,
                   granted: &RoleRef,
                   subjects: &[Holder],
                   strays: Vec<&Holder>| {
        let role = format!("{}/{}", granted.kind, granted.name);
        if !strays.is_empty() {
            let binding = namespace
                .map_or(format!("ClusterRoleBinding {name}"), |at| format!("RoleBinding {at}/{name}"));
            let strays = strays.iter().join(", ");
            findings.push(Finding::breach(format!(
                "{binding} gives {role} to {strays}, which the Instance does not ask for"
            )));
        }
        let subjects = subjects.iter().map(Holder::to_string).collect();
        listed.push(Binding {
            namespace: namespace.cloned(),
            name,
            role,
            subjects,
            stray: !strays.is_empty(),
        });
    };

    for (area, purpose) in [(&site.controller, Purpose::Controller), (&site.builds, Purpose::Builds)] {
        for binding in &area.bindings {
            let subjects =
                binding.subjects.iter().flatten().map(|it| Holder::of(it, &area.name)).collect_vec();
            let owed_to = owed_to(&binding.role_ref, purpose);
            let is_owed =
                |holder| holders.get(holder).zip(owed_to).is_some_and(|(held, role)| held.contains(&role));
            let strays = subjects.iter().filter(|holder| !is_owed(*holder)).collect();
            add(Some(&area.name), binding.name_any(), &binding.role_ref, &subjects, strays);
        }
    }

    let extra_accounts = &site.instance.spec.pod_policy.service_accounts;
    let is_extra = |holder: &Holder| {
        extra_accounts.iter().any(|name| *holder == Holder::account(&site.builds.name, name))
    };
    for binding in &site.cluster_bindings {
        let subjects = binding.subjects.iter().flatten().map(|it| Holder::of(it, "")).collect_vec();
        let opens_every_instance = GRANTS.iter().any(|(name, ..)| *name == binding.role_ref.name);
        let is_inside =
            |holder: &Holder| holder.is_from(&site.controller.name) || holder.is_from(&site.builds.name);
        if opens_every_instance || subjects.iter().any(is_inside) {
            let strays =
                subjects.iter().filter(|it| opens_every_instance || is_inside(it) && !is_extra(it)).collect();
            add(None, binding.name_any(), &binding.role_ref, &subjects, strays);
        }
    }
    listed
}

fn owed_to(granted: &RoleRef, purpose: Purpose) -> Option<Role> {
    let grant = GRANTS.iter().find(|(name, place, _)| granted.name == *name && *place == purpose);
    grant.filter(|_| granted.kind == "ClusterRole").map(|(.., role)| *role)
}
