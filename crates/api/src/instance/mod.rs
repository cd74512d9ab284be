//! Instance: one team's CI.

mod capacity;
mod check;
mod network;

use std::collections::BTreeMap;

pub use capacity::*;
use kube::{CustomResource, ResourceExt};
pub use network::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conditions::Condition;
use crate::members::{self, Member};
use crate::policy::PodPolicy;
use crate::{jenkins, names};

/// What members are told, wherever they meet a suspended instance.
pub const SUSPENDED: &str = "the instance is suspended, so nothing runs until an operator admin resumes it";

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "bailey.ci", version = "v1alpha1", kind = "Instance", category = "bailey")]
#[kube(status = "InstanceStatus", selectable = ".spec.operator")]
#[kube(doc = "One team's CI: a controller, two namespaces, and the roles and limits around them.")]
#[kube(printcolumn(name = "Engine", type_ = "string", json_path = ".spec.engine"))]
#[kube(printcolumn(
    name = "Ready",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Ready\")].status"
))]
#[kube(printcolumn(
    name = "Status",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Ready\")].message"
))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[kube(printcolumn(name = "Operator", type_ = "string", json_path = ".spec.operator", priority = 1))]
#[kube(printcolumn(name = "Image", type_ = "string", json_path = ".status.image", priority = 1))]
#[kube(printcolumn(
    name = "Update",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"UpToDate\")].reason",
    priority = 1
))]
#[kube(printcolumn(name = "URL", type_ = "string", json_path = ".status.url", priority = 1))]
#[serde(rename_all = "camelCase", default)]
pub struct InstanceSpec {
    /// What runs the Jenkinsfiles: Bailey's own interpreter, or stock Jenkins. Cannot be changed.
    #[schemars(extend("x-kubernetes-validations" = immutable()))]
    pub engine: Engine,
    /// The operator that runs this instance, by the name of its namespace. Cannot be changed.
    #[schemars(extend("x-kubernetes-validations" = immutable()))]
    pub operator: String,
    /// Other names for the instance's namespaces. Cannot be changed.
    #[schemars(extend("x-kubernetes-validations" = immutable()))]
    pub namespaces: NamespaceNames,
    /// Who holds each role.
    #[serde(skip_serializing_if = "is_default")]
    pub members: Members,
    /// Stops the controller, fails the builds that have started, and keeps everything else.
    pub suspended: bool,
    /// Stops a native controller that has been idle for this long, until it is needed. 0 is never. The chart sets the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hibernate_after_seconds: Option<i32>,
    /// Whether deleting the Instance keeps its namespaces, with their history and Secrets, or deletes them.
    pub deletion_policy: DeletionPolicy,
    /// Pins the controller and its agents to a tag of the chart's image. Defaults to the operator's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Pins them to an image from another repository, in place of `version`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The controller's CPU, memory and volume. The chart sets the defaults.
    #[serde(skip_serializing_if = "is_default")]
    pub size: Size,
    /// Jenkins's pod, for `engine: Jenkins`. The chart sets the defaults.
    #[serde(skip_serializing_if = "is_default")]
    pub jenkins: jenkins::Server,
    /// What the team's builds may use. The chart sets the defaults.
    #[serde(skip_serializing_if = "is_default")]
    pub quota: Quota,
    /// What the team's pods may do, within the cluster admin's ceilings.
    #[serde(skip_serializing_if = "is_default")]
    pub pod_policy: PodPolicy,
    /// Annotations for the accounts in `podPolicy.serviceAccounts`, by account, such as a cloud identity.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub service_account_annotations: BTreeMap<String, BTreeMap<String, String>>,
    /// What the controller and builds may connect to.
    #[serde(skip_serializing_if = "is_default")]
    pub network: Network,
    /// How people reach the controller from outside the cluster. The chart sets the defaults.
    #[serde(skip_serializing_if = "is_default")]
    pub ingress: Ingress,
    /// Labels for both namespaces, from those that the cluster admin allows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub namespace_labels: BTreeMap<String, String>,
    /// Annotations for both namespaces, from those that the cluster admin allows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub namespace_annotations: BTreeMap<String, String>,
}

impl Default for InstanceSpec {
    fn default() -> Self {
        Self {
            engine: Engine::Native,
            operator: names::OPERATOR.into(),
            namespaces: NamespaceNames::default(),
            members: Members::default(),
            suspended: false,
            hibernate_after_seconds: None,
            deletion_policy: DeletionPolicy::Retain,
            version: None,
            image: None,
            size: Size::default(),
            jenkins: jenkins::Server::default(),
            quota: Quota::default(),
            pod_policy: PodPolicy::default(),
            service_account_annotations: BTreeMap::new(),
            network: Network::default(),
            ingress: Ingress::default(),
            namespace_labels: BTreeMap::new(),
            namespace_annotations: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum Engine {
    Native,
    Jenkins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum DeletionPolicy {
    Retain,
    Delete,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamespaceNames {
    /// The namespace of the controller, Pipelines and Builds. Defaults to `<name>-ci`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<String>,
    /// The namespace of build pods and their credentials. Defaults to `<name>-builds`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Members {
    /// They manage the Team, Executors, and the controller's Secrets and pod, and are job admins too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub controller_admins: Vec<Member>,
    /// They manage Pipelines, Builds and build credentials.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub job_admins: Vec<Member>,
    /// They see, start and abort builds, and answer inputs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub developers: Vec<Member>,
}

/// What the operator reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InstanceStatus {
    /// The generation that this status describes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// `Ready` sums up. `Reconciling` is there while work goes on, and `Stalled` while someone must act.
    /// `UpToDate` says whether the controller has the chart's latest image and settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The image that the controller runs, or is starting with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    /// The last generation at which the instance was suspended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_suspended_generation: Option<i64>,
    /// The instance's namespaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<NamespaceNames>,
    /// Where people reach the controller, if it has an ingress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Instance {
    pub fn controller_namespace(&self) -> String {
        let chosen = self.spec.namespaces.controller.clone();
        chosen.unwrap_or_else(|| names::controller_namespace(&self.name_any()))
    }

    pub fn build_namespace(&self) -> String {
        let chosen = self.spec.namespaces.builds.clone();
        chosen.unwrap_or_else(|| names::build_namespace(&self.name_any()))
    }

    pub fn last_suspended_generation(&self) -> Option<i64> {
        let noted = self.status.as_ref().and_then(|status| status.last_suspended_generation);
        if self.spec.suspended { self.metadata.generation } else { noted }
    }

    pub fn is_pinned(&self) -> bool {
        self.spec.version.is_some() || self.spec.image.is_some()
    }

    /// The user name of the operator that runs this instance.
    pub fn operator_user(&self) -> String {
        names::service_account_user(&self.spec.operator, names::OPERATOR)
    }

    /// Every member, each with its field.
    pub fn members(&self) -> impl Iterator<Item = (String, &Member)> {
        let Members { controller_admins, job_admins, developers } = &self.spec.members;
        members::with_fields([
            ("controllerAdmins", &controller_admins[..]),
            ("jobAdmins", job_admins),
            ("developers", developers),
        ])
    }

    pub fn conditions(&self) -> &[Condition] {
        self.status.as_ref().map_or(&[], |status| &status.conditions)
    }
}

/// The API server enforces this itself, so it holds while the webhook is away.
fn immutable() -> serde_json::Value {
    serde_json::json!([{"rule": "self == oldSelf", "message": "cannot be changed; create another Instance"}])
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
