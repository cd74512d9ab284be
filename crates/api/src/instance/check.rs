//! What makes an Instance valid.

use kube::ResourceExt;

use super::{Engine, Instance};
use crate::members::{self, Member};
use crate::validation::{check_annotations, check_labels, is_dns_label};
use crate::{Problems, Validate, names};

/// Leaves room for `-builds` in a namespace's name.
const MAX_NAME_LENGTH: usize = 56;
const MAX_TAG_LENGTH: usize = 128;
/// The operator sets these on namespaces itself.
const RESERVED_PREFIXES: [&str; 3] = ["bailey.ci/", "pod-security.kubernetes.io/", "kubernetes.io/"];

impl Validate for Instance {
    fn check(&self, problems: &mut Problems) {
        let spec = &self.spec;
        self.check_names(problems);
        members::check(problems, self.members());
        self.check_outsiders(problems, self.members());
        self.check_pin(problems);
        crate::hibernation::check(problems, "spec.hibernateAfterSeconds", spec.hibernate_after_seconds);
        problems.require(
            spec.engine == Engine::Native || spec.hibernate_after_seconds.is_none_or(|seconds| seconds == 0),
            "spec.hibernateAfterSeconds",
            "needs the native engine, since Jenkins keeps its own schedules; remove it",
        );
        spec.size.check(problems, "spec.size");
        spec.jenkins.check(problems, "spec.jenkins");
        self.check_engine(problems, spec.jenkins != Default::default());
        spec.quota.check(problems, "spec.quota");
        spec.pod_policy.check(problems, "spec.podPolicy");
        for (account, annotations) in &spec.service_account_annotations {
            let field = format!("spec.serviceAccountAnnotations.{account}");
            let is_listed = spec.pod_policy.service_accounts.contains(account);
            problems.require(is_listed, &field, "is not in spec.podPolicy.serviceAccounts");
            check_annotations(problems, &field, annotations);
        }
        spec.network.check(problems, "spec.network");
        spec.ingress.check(problems, "spec.ingress");
        self.check_namespace_metadata(problems);
    }
}

impl Instance {
    fn check_names(&self, problems: &mut Problems) {
        let name = self.name_any();
        problems.require(
            is_dns_label(&name) && name.len() <= MAX_NAME_LENGTH,
            "metadata.name",
            format_args!(
                "must be at most {MAX_NAME_LENGTH} lower-case letters, digits and '-', \
                 since it names namespaces and a host"
            ),
        );
        problems.dns_label("spec.operator", &self.spec.operator);
        let chosen = &self.spec.namespaces;
        for (field, chosen, namespace) in [
            ("spec.namespaces.controller", &chosen.controller, self.controller_namespace()),
            ("spec.namespaces.builds", &chosen.builds, self.build_namespace()),
        ] {
            if chosen.is_some() {
                problems.dns_label(field, &namespace);
            }
            let is_reserved = namespace.starts_with("kube-")
                || ["default", names::SYSTEM_NAMESPACE, &self.spec.operator].contains(&namespace.as_str());
            problems.require(
                !is_reserved,
                field,
                format_args!("{namespace} is reserved; choose another name"),
            );
        }
        problems.require(
            self.controller_namespace() != self.build_namespace(),
            "spec.namespaces",
            "must be two different namespaces, to keep builds away from the controller",
        );
    }

    fn check_pin(&self, problems: &mut Problems) {
        let (image, version) = (self.spec.image.as_deref(), self.spec.version.as_deref());
        let is_image = |image: &str| !image.is_empty() && !image.contains(char::is_whitespace);
        let is_tag = |tag: &str| {
            (1..=MAX_TAG_LENGTH).contains(&tag.len())
                && !tag.starts_with(['.', '-'])
                && tag.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
        };
        problems.require(image.is_none_or(is_image), "spec.image", "is not an image's name");
        problems.require(
            version.is_none_or(is_tag),
            "spec.version",
            "must be a tag, such as 0.1.0; a whole image name goes in spec.image",
        );
        problems.require(image.and(version).is_none(), "spec.version", "cannot be set with spec.image");
    }

    /// Requires the Jenkins engine if there are settings for it, which would otherwise do nothing.
    pub(crate) fn check_engine(&self, problems: &mut Problems, has_jenkins_settings: bool) {
        let reason = "is only for an Instance with engine: Jenkins; remove it";
        problems.require(
            self.spec.engine == Engine::Jenkins || !has_jenkins_settings,
            "spec.jenkins",
            reason,
        );
    }

    /// Requires that no member is an account in this instance's own namespaces.
    pub(crate) fn check_outsiders<'a>(
        &self,
        problems: &mut Problems,
        members: impl Iterator<Item = (String, &'a Member)>,
    ) {
        let own = [Some(self.controller_namespace()), Some(self.build_namespace())];
        for (field, member) in members {
            let is_reported = problems.0.iter().any(|problem| problem.field == field);
            problems.require(
                is_reported || !own.contains(&member.namespace),
                field,
                members::INSTANCE_ACCOUNT,
            );
        }
    }

    fn check_namespace_metadata(&self, problems: &mut Problems) {
        let (labels, annotations) = (&self.spec.namespace_labels, &self.spec.namespace_annotations);
        check_labels(problems, "spec.namespaceLabels", labels);
        check_annotations(problems, "spec.namespaceAnnotations", annotations);
        for (field, entries) in [("spec.namespaceLabels", labels), ("spec.namespaceAnnotations", annotations)]
        {
            for key in entries.keys() {
                let is_reserved = RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
                problems.require(!is_reserved, field, format_args!("{key} is set by Bailey or Kubernetes"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Team;

    fn instance(name: &str, spec: &str) -> Instance {
        Instance::new(name, serde_saphyr::from_str(spec).unwrap())
    }

    #[test]
    fn an_empty_spec_is_valid() {
        let instance = instance("payments", "{}");
        assert_eq!(instance.validate(), Ok(()));
        assert_eq!(instance.controller_namespace(), "payments-ci");
        assert_eq!(instance.operator_user(), "system:serviceaccount:bailey-operator:bailey-operator");
    }

    #[test]
    fn each_mistake_is_reported_once_with_its_field() {
        let developer = |member: &str| format!("members: {{developers: [{member}]}}");
        let cases = [
            (developer("{kind: Group, name: 'system:authenticated'}"), "developers[0].name: must not start"),
            (developer("{kind: User, name: a, namespace: b}"), "developers[0].namespace: is only for"),
            (developer("{kind: ServiceAccount, name: a}"), "developers[0].namespace: is required"),
            (developer("{kind: ServiceAccount, name: build, namespace: b-builds}"), "[0]: a build account"),
            (developer("{kind: ServiceAccount, name: build, namespace: a-builds}"), "[0]: a build account"),
            (developer("{kind: ServiceAccount, name: deploy, namespace: a-builds}"), "[0]: a build account"),
            ("version: 'bailey:1'".into(), "spec.version: must be a tag"),
            ("version: ''".into(), "spec.version: must be a tag"),
            ("{version: v1, image: bailey}".into(), "spec.version: cannot be set with spec.image"),
            ("namespaces: {builds: a-ci}".into(), "spec.namespaces: must be two different"),
            ("namespaces: {builds: kube-system}".into(), "spec.namespaces.builds: kube-system is reserved"),
            ("size: {storage: 10GB}".into(), "spec.size.storage: must be an amount"),
            (
                "size: {requests: {cpu: 2}, limits: {cpu: 1}}".into(),
                "spec.size.requests.cpu: must not be more",
            ),
            ("jenkins: {image: a}".into(), "spec.jenkins: is only for an Instance with engine: Jenkins"),
            ("quota: {hard: {pods: many}}".into(), "spec.quota.hard.pods: must be an amount"),
            (
                "network: {egress: [{cidr: 10.0.0.1/8}]}".into(),
                "spec.network.egress[0].cidr: must be a range",
            ),
            ("network: {egress: [{ports: [80]}]}".into(), "spec.network.egress[0]: needs either"),
            ("network: {egress: [{namespace: a, ports: [0]}]}".into(), "ports[0]: must be between 1 and"),
            ("ingress: {className: A B}".into(), "spec.ingress.className: must be lower-case"),
            ("namespaceLabels: {bailey.ci/operator: b}".into(), "bailey.ci/operator is set by Bailey"),
            ("namespaceLabels: {team: a b}".into(), "spec.namespaceLabels.team: must be at most 63"),
        ];
        for (spec, expected) in cases {
            let problems = instance("a", &spec).validate().unwrap_err();
            assert!(problems.0.len() == 1 && problems.to_string().contains(expected), "{spec}: {problems}");
        }
    }

    #[test]
    fn a_name_must_fit_its_namespaces() {
        assert_eq!(instance(&"a".repeat(56), "{}").validate(), Ok(()));
        for name in ["a".repeat(57), "a.b".into()] {
            let problems = instance(&name, "{}").validate().unwrap_err();
            assert!(problems.to_string().starts_with("metadata.name: must be at most 56"), "{problems}");
        }
    }

    #[test]
    fn a_team_is_named_after_its_instance() {
        let mut problems = Problems::default();
        Team::new("other", Default::default()).check_in(&instance("a", "{}"), &mut problems);
        assert_eq!(
            problems.to_string(),
            "metadata.name: must be a: an instance has one Team, named after it"
        );
    }
}
