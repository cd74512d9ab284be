//! Team: what an instance's controller admins may change.

use kube::{CustomResource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conditions::Condition;
use crate::members::{self, Member};
use crate::names::annotation::MEMBERS_CONFIRMED;
use crate::{Engine, Instance, Problems, TeamSettings, Validate};

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "bailey.ci", version = "v1alpha1", kind = "Team", namespaced, category = "bailey")]
#[kube(status = "TeamStatus")]
#[kube(doc = "More members and the controller's settings. Optional, one per instance, and named after it.")]
#[serde(rename_all = "camelCase")]
pub struct TeamSpec {
    /// Members in addition to the Instance's.
    #[serde(default)]
    pub members: TeamMembers,
    #[serde(flatten)]
    pub settings: TeamSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TeamMembers {
    /// They manage Pipelines, Builds and build credentials.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub job_admins: Vec<Member>,
    /// They see, start and abort builds, and answer inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub developers: Vec<Member>,
}

/// What the controller reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TeamStatus {
    /// The generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready` says whether the settings are in force.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl Team {
    /// Every member, each with its field.
    pub fn members(&self) -> impl Iterator<Item = (String, &Member)> {
        let TeamMembers { job_admins, developers } = &self.spec.members;
        members::with_fields([("jobAdmins", &job_admins[..]), ("developers", developers)])
    }

    /// A Team outlives a retained Instance, and the next one of that name may be for other people.
    pub fn why_members_are_held(&self, instance: &Instance) -> Option<String> {
        let is_older = self.creation_timestamp()? < instance.creation_timestamp()?;
        let uid = instance.uid()?;
        let is_confirmed = self.annotations().get(MEMBERS_CONFIRMED) == Some(&uid);
        (is_older && !is_confirmed && self.members().next().is_some()).then(|| {
            let (name, namespace) = (instance.name_any(), instance.controller_namespace());
            format!(
                "the Team's members have no access, since the Team is from an earlier Instance; a controller admin can \
                 check them and then run: kubectl annotate --overwrite -n {namespace} team/{name} {MEMBERS_CONFIRMED}={uid}"
            )
        })
    }

    /// Adds what is wrong with this as the Team of `instance`, beyond what [`Validate`] finds.
    pub fn check_in(&self, instance: &Instance, problems: &mut Problems) {
        let name = instance.name_any();
        problems.require(
            self.name_any() == name,
            "metadata.name",
            format_args!("must be {name}: an instance has one Team, named after it"),
        );
        instance.check_engine(problems, !self.spec.settings.jenkins.is_empty());
        for (key, library) in &self.spec.settings.libraries {
            problems.require(
                library.folder.is_none() || instance.spec.engine == Engine::Native,
                format_args!("spec.libraries.{key}.folder"),
                "needs the native engine, since Pipelines have no folders inside Jenkins",
            );
        }
        problems.require(
            self.spec.settings.lock_pools.is_empty() || instance.spec.engine == Engine::Native,
            "spec.lockPools",
            "needs the native engine; declare Jenkins's lockable resources in spec.jenkins",
        );
        problems.require(
            self.spec.settings.warm_pods.is_none_or(|count| count == 0)
                || instance.spec.engine == Engine::Native,
            "spec.warmPods",
            "needs the native engine, since Jenkins starts its own pods",
        );
        instance.check_outsiders(problems, self.members());
    }
}

impl Validate for Team {
    fn check(&self, problems: &mut Problems) {
        members::check(problems, self.members());
        self.spec.settings.check(problems, "spec");
    }
}
