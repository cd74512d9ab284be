//! The names, labels and ports that Bailey's parts agree on.

pub mod credential;

pub use bailey_wall::{AGENT_PORT, PROBE_PORT};

pub const GROUP: &str = "bailey.ci";

/// The namespace of the webhook.
pub const SYSTEM_NAMESPACE: &str = "bailey-system";
/// The Deployment, Service and both configurations of the webhook.
pub const WEBHOOK: &str = "bailey-webhook";
/// The Deployment and Service that hold requests for controllers that are asleep.
pub const WAKER: &str = "bailey-waker";
/// The service account of every operator, and the default operator's name and namespace.
pub const OPERATOR: &str = "bailey-operator";

/// The StatefulSet, Service and service account of an instance's controller.
pub const CONTROLLER: &str = "controller";
pub const CONTROLLER_POD: &str = "controller-0";
/// The service account of build pods, which has no rights and no token.
pub const BUILD_ACCOUNT: &str = "build";
/// The StatefulSet, Service and service account of stock Jenkins.
pub const JENKINS: &str = "jenkins";

pub const HTTP_PORT: u16 = 8080;
/// A port of its own, which no ingress publishes.
pub const METRICS_PORT: u16 = 9090;
/// Where the controller's volume is mounted.
pub const DATA_DIR: &str = "/var/lib/bailey";
/// The user and group of Bailey's image.
pub const USER_ID: i64 = 65532;

/// What one of Bailey's namespaces is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Purpose {
    Controller,
    Builds,
    Operator,
}

/// The chart's ClusterRoles that the operator binds in an instance's namespaces, each under its own name.
pub mod role {
    pub const OPERATOR: &str = "bailey-operator-namespace";
    pub const CONTROLLER: &str = "bailey-controller";
    pub const CONTROLLER_BUILDS: &str = "bailey-controller-builds";
    pub const CONTROLLER_JENKINS: &str = "bailey-controller-jenkins";
    pub const JENKINS_BUILDS: &str = "bailey-jenkins-builds";
    pub const CONTROLLER_ADMIN: &str = "bailey-controller-admin";
    pub const CONTROLLER_ADMIN_BUILDS: &str = "bailey-controller-admin-builds";
    pub const JOB_ADMIN: &str = "bailey-job-admin";
    pub const JOB_ADMIN_BUILDS: &str = "bailey-job-admin-builds";
    pub const DEVELOPER: &str = "bailey-developer";
}

pub mod label {
    /// On everything that belongs to an instance: its name.
    pub const INSTANCE: &str = "bailey.ci/instance";
    /// On a namespace: the operator that it belongs to.
    pub const OPERATOR: &str = "bailey.ci/operator";
    /// On a namespace: its [`Purpose`](super::Purpose).
    pub const PURPOSE: &str = "bailey.ci/purpose";
    /// On a namespace: the engine of its instance.
    pub const ENGINE: &str = "bailey.ci/engine";
    /// On a build pod: the UID of its Build, or [`UNCLAIMED`].
    pub const BUILD_UID: &str = "bailey.ci/build-uid";
    /// What a warm pod has for its [`BUILD_UID`] until a build claims it.
    pub const UNCLAIMED: &str = "warm";
    /// On a Pipeline: the Organization that keeps it.
    pub const ORGANIZATION: &str = "bailey.ci/organization";
    /// On the claim of a Pipeline's cache: the cache's name.
    pub const CACHE: &str = "bailey.ci/cache";
}

pub mod annotation {
    /// On a Build: who submitted it. Stamped by the webhook.
    pub const SUBMITTED_BY: &str = "bailey.ci/submitted-by";
    /// On a Build: the groups of whoever submitted it, as JSON. Stamped by the webhook.
    pub const SUBMITTER_GROUPS: &str = "bailey.ci/submitter-groups";
    /// On a Build: who aborted it. Stamped by the webhook.
    pub const ABORTED_BY: &str = "bailey.ci/aborted-by";
    /// On a Build: the JSON of a [`Origin`](crate::Origin). Only the controller may set it.
    pub const CAUSE: &str = "bailey.ci/cause";
    /// On a Build that a `build` step started: that step's id.
    pub const STEP: &str = "bailey.ci/step";
    /// On such a Build: the seconds of the step's `quietPeriod`.
    pub const QUIET_PERIOD: &str = "bailey.ci/quiet-period";
    /// On the controller's Service: where people reach it, if it has an ingress.
    pub const URL: &str = "bailey.ci/url";
    /// On the controller's Service: the instance's build namespace.
    pub const BUILD_NAMESPACE: &str = "bailey.ci/build-namespace";
    /// On the controller's Service, while its instance is suspended.
    pub const SUSPENDED: &str = "bailey.ci/suspended";
    /// On the controller's Service, while the controller is asleep.
    pub const ASLEEP: &str = "bailey.ci/asleep";
    /// On the controller's Service: a text that changes whenever the instance is suspended or made again.
    pub const LAST_STOP: &str = "bailey.ci/last-stop";
    /// On the controller's Service: something that the instance's members should know.
    pub const NOTICE: &str = "bailey.ci/notice";
    /// On a Team that is older than its Instance: that Instance's UID, to let the Team's members in.
    pub const MEMBERS_CONFIRMED: &str = "bailey.ci/members-confirmed";
    /// The image with which a whole pod waits for its network policy. It is on a native pod that runs more than
    /// agents, and for Jenkins's pods on the controller's Lease.
    pub const WALL_IMAGE: &str = "bailey.ci/wall-image";
    /// On a build pod: the JSON of the tolerations that it asks for, as opposed to those that the cluster adds.
    pub const TOLERATIONS: &str = "bailey.ci/tolerations";
    /// On a build pod: the name of its Build.
    pub const BUILD: &str = "bailey.ci/build";
    /// On a warm pod: a digest of all that a build must ask for to get it.
    pub const SHAPE: &str = "bailey.ci/shape";
    /// On a warm pod: a digest of the names and versions of its Secrets.
    pub const SECRETS: &str = "bailey.ci/secrets";
    /// On a warm pod: a digest of the rules that it was admitted under. Stamped by the webhook.
    pub const TERMS: &str = "bailey.ci/terms";
    /// On a warm pod that is claimed: the name of the pod that the build would have started in its place.
    pub const STANDS_FOR: &str = "bailey.ci/stands-for";
    /// On the claim of a Pipeline's cache: the Pipeline's name.
    pub const PIPELINE: &str = "bailey.ci/pipeline";
    /// On a Secret: its credential id, when that is not a valid Secret name.
    pub const CREDENTIAL_ID: &str = "bailey.ci/credential-id";
    /// On a Secret: comma-separated patterns of the pipelines that may use it.
    pub const PIPELINES: &str = "bailey.ci/pipelines";
    /// On a Secret: comma-separated patterns of the branches that may use it.
    pub const BRANCHES: &str = "bailey.ci/branches";
    /// On a Secret that posts commit statuses: comma-separated patterns of the `PIPELINE` or `PIPELINE/BRANCH` that may bind it.
    pub const GRANTED_TO: &str = "bailey.ci/granted-to";
}

/// An instance's controller namespace, unless `spec.namespaces` names another.
pub fn controller_namespace(instance: &str) -> String {
    format!("{instance}-ci")
}

/// An instance's build namespace, unless `spec.namespaces` names another.
pub fn build_namespace(instance: &str) -> String {
    format!("{instance}-builds")
}

/// The user name under which the API server knows a service account.
pub fn service_account_user(namespace: &str, name: &str) -> String {
    format!("system:serviceaccount:{namespace}:{name}")
}
