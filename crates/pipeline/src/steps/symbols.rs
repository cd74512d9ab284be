//! Symbols: calls such as `logRotator(...)` that do nothing but describe something to a step.

use super::workspace::reports;
use super::{Arguments, Param};
use crate::error::{Error, Result};
use crate::eval::PluginStep;
use crate::plugin::{Role, built_in};
use crate::runtime::Context;
use crate::value::{Map, Value};

/// The key under which a description holds its symbol's name.
pub const SYMBOL: &str = "$symbol";

/// Each symbol, with the name of the argument that may be given without one.
pub const SYMBOLS: &[(&str, &str)] = &[
    // Parameters; `string` and `file` also bind credentials.
    ("string", "name"),
    ("text", "name"),
    ("booleanParam", "name"),
    ("choice", "name"),
    ("password", "name"),
    ("stringParam", "name"),
    ("textParam", "name"),
    ("choiceParam", "name"),
    // Credentials.
    ("file", "credentialsId"),
    ("usernamePassword", "credentialsId"),
    ("usernameColonPassword", "credentialsId"),
    ("sshUserPrivateKey", "credentialsId"),
    ("aws", "credentialsId"),
    // Checkouts.
    ("scmGit", "userRemoteConfigs"),
    ("cloneOption", "shallow"),
    ("submodule", "recursiveSubmodules"),
    ("localBranch", "localBranch"),
    ("sparseCheckout", "sparseCheckoutPaths"),
    ("cleanBeforeCheckout", "deleteUntrackedNestedRepositories"),
    ("cleanAfterCheckout", "deleteUntrackedNestedRepositories"),
    ("lfs", "value"),
    ("pruneStaleBranch", "value"),
    ("checkoutOption", "timeout"),
    // A library's retriever.
    ("modernSCM", "scm"),
    ("legacySCM", "scm"),
    ("gitSource", "remote"),
    ("github", "repositoryUrl"),
    ("gitBranchDiscovery", "value"),
    ("gitTagDiscovery", "value"),
    ("gitHubBranchDiscovery", "strategyId"),
    ("gitHubTagDiscovery", "value"),
    // Recipients of `emailext`.
    ("brokenBuildSuspects", "value"),
    ("brokenTestsSuspects", "value"),
    ("buildUser", "value"),
    ("culprits", "value"),
    ("developers", "value"),
    ("requestor", "value"),
    ("upstreamDevelopers", "value"),
    // Job properties and triggers.
    ("buildDiscarder", "strategy"),
    ("logRotator", "numToKeepStr"),
    ("disableConcurrentBuilds", "abortPrevious"),
    ("disableResume", "value"),
    ("durabilityHint", "hint"),
    ("githubProjectProperty", "projectUrlStr"),
    ("parameters", "parameterDefinitions"),
    ("pipelineTriggers", "triggers"),
    ("preserveStashes", "buildCount"),
    ("cron", "spec"),
    ("pollSCM", "scmpoll_spec"),
    ("upstream", "upstreamProjects"),
    ("githubPush", "value"),
    ("bitbucketPush", "value"),
    ("copyArtifactPermission", "projectNames"),
    ("gitLabConnection", "gitLabConnection"),
    ("overrideIndexTriggers", "enableTriggers"),
    ("rateLimitBuilds", "throttle"),
    // Selectors of `copyArtifacts`; `upstream` is one too.
    ("buildParameter", "parameterName"),
    ("lastCompleted", "value"),
    ("lastSuccessful", "stable"),
    ("lastWithArtifacts", "value"),
    ("permalink", "id"),
    ("specific", "buildNumber"),
    // Pod templates.
    ("containerTemplate", "name"),
    ("envVar", "key"),
    ("containerEnvVar", "key"),
    ("podEnvVar", "key"),
    ("secretEnvVar", "key"),
    ("containerLivenessProbe", "execArgs"),
    ("portMapping", "name"),
    ("podAnnotation", "key"),
    ("emptyDirVolume", "mountPath"),
    ("secretVolume", "mountPath"),
    ("configMapVolume", "mountPath"),
    ("hostPathVolume", "mountPath"),
    ("persistentVolumeClaim", "mountPath"),
    ("emptyDirWorkspaceVolume", "memory"),
    ("persistentVolumeClaimWorkspaceVolume", "claimName"),
    ("hostPathWorkspaceVolume", "hostPath"),
    ("nfsWorkspaceVolume", "serverAddress"),
    ("dynamicPVC", "value"),
    ("genericEphemeralVolume", "value"),
    ("merge", "value"),
    ("override", "value"),
    ("never", "value"),
    ("always", "value"),
    ("onFailure", "value"),
    // Options of `withMaven`.
    ("artifactsPublisher", "disabled"),
    ("concordionPublisher", "disabled"),
    ("coveragePublisher", "disabled"),
    ("dependenciesFingerprintPublisher", "disabled"),
    ("findbugsPublisher", "disabled"),
    ("invokerPublisher", "disabled"),
    ("jacocoPublisher", "disabled"),
    ("jgivenPublisher", "disabled"),
    ("junitPublisher", "disabled"),
    ("mavenLinkerPublisher", "disabled"),
    ("openTasksPublisher", "disabled"),
    ("pipelineGraphPublisher", "disabled"),
    ("spotbugsPublisher", "disabled"),
    // Conditions of `retry`.
    ("agent", "value"),
    ("kubernetesAgent", "handleNonKubernetes"),
    ("nonresumable", "value"),
];

/// What the steps understand as `$class`, besides parameters, their values, recipients and the ignored job properties.
const CLASSES: &[&str] = &[
    "AmazonWebServicesCredentialsBinding",
    "AnsiColorBuildWrapper",
    "ArtifactArchiver",
    "BranchDiscoveryTrait",
    "BranchSpec",
    "BuildDiscarderProperty",
    "CheckoutOption",
    "CleanBeforeCheckout",
    "CleanCheckout",
    "CloneOption",
    "CopyArtifact",
    "CopyArtifactPermissionProperty",
    "DisableConcurrentBuildsJobProperty",
    "DynamicPVCWorkspaceVolume",
    "EmptyDirWorkspaceVolume",
    "FileBinding",
    "Fingerprinter",
    "GenericEphemeralWorkspaceVolume",
    "GitHubPushTrigger",
    "GitHubSCMSource",
    "GitLFSPull",
    "GitSCM",
    "GitSCMSource",
    "HostPathWorkspaceVolume",
    "JUnitResultArchiver",
    "LastBuildWithArtifactSelector",
    "LastCompletedBuildSelector",
    "LocalBranch",
    "LogRotator",
    "NfsWorkspaceVolume",
    "ParameterizedBuildSelector",
    "ParametersDefinitionProperty",
    "PermalinkBuildSelector",
    "PersistentVolumeClaimWorkspaceVolume",
    "PipelineTriggersJobProperty",
    "PreBuildMerge",
    "PruneStaleBranch",
    "RelativeTargetDirectory",
    "SCMRetriever",
    "SCMSourceRetriever",
    "SCMTrigger",
    "SSHUserPrivateKeyBinding",
    "SparseCheckoutPath",
    "SparseCheckoutPaths",
    "SpecificBuildSelector",
    "StatusBuildSelector",
    "StringBinding",
    "SubmoduleOption",
    "TagDiscoveryTrait",
    "TimerTrigger",
    "TimestamperBuildWrapper",
    "TriggeredBuildSelector",
    "UserIdentity",
    "UserMergeOptions",
    "UserRemoteConfig",
    "UsernamePasswordBinding",
    "UsernamePasswordMultiBinding",
    "VaultConfiguration",
    "VaultSecret",
    "VaultSecretValue",
    "WipeWorkspace",
    "WsCleanup",
];

pub fn is_described_class(name: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name);
    CLASSES.contains(&name)
        || reports::is_class(name)
        || super::job::IGNORED_PROPERTIES.contains(&name)
        || bailey_model::ParameterKind::named(name).is_some()
        || built_in::declaration_of_class(name).is_some()
        || name.ends_with("ParameterValue")
        || name.ends_with("RecipientProvider")
}

pub fn is_symbol(name: &str) -> bool {
    unnamed_argument(name).is_some()
}

fn unnamed_argument(symbol: &str) -> Option<&'static str> {
    let listed = SYMBOLS.iter().find(|(known, _)| *known == symbol).map(|(_, first)| *first);
    listed.or_else(|| Some(reports::symbol(symbol)?.first()?.name))
}

/// Calls a symbol: gives its arguments as a map, with its name under [`SYMBOL`].
pub fn describe(name: &str, values: &[Value]) -> Option<Value> {
    let first = unnamed_argument(name)?;
    let description: Map = [(SYMBOL, name)].into_iter().collect();
    for value in values {
        match value {
            Value::Map(named) if !named.contains(SYMBOL) && !named.contains("$class") => {
                named.entries().into_iter().for_each(|(key, value)| drop(description.insert(key, value)));
            }
            _ => drop(description.insert(first, value)),
        }
    }
    Some(description.into())
}

/// What a symbol gave, or the older form of it: a map with `$class`.
pub struct Description {
    /// The symbol's name or the class's.
    pub name: String,
    values: Vec<Value>,
}

impl Description {
    /// A symbol's name, and the arguments that it was called with.
    pub fn new(name: &str, values: Vec<Value>) -> Self {
        Self { name: name.to_owned(), values }
    }

    /// `what` says what was expected, such as "a trigger".
    pub fn of(value: &Value, what: &str) -> Result<Self> {
        let fields: Map = value.as_map().map(Map::entries).unwrap_or_default().into_iter().collect();
        match fields.remove(SYMBOL).or_else(|| fields.remove("$class")) {
            Some(name) => {
                Ok(Self::new(name.to_string().rsplit('.').next().unwrap_or_default(), vec![fields.into()]))
            }
            None => Err(Error::argument(format!("Expected {what}, and got {value}"))),
        }
    }

    pub fn arguments(&self, cx: &mut Context, params: &[Param]) -> Result<Arguments<'static>> {
        Arguments::bind(cx, &self.name, params, &self.values)
    }

    /// The plugin's step or binding that it names. Otherwise it is not supported as `what`.
    pub fn plugin_step(&self, cx: &mut Context, role: Role, what: &str) -> Result<PluginStep> {
        let step = cx.described_plugin_step(&self.name)?;
        step.filter(|step| step.declaration.role == role).ok_or_else(|| self.unsupported(what))
    }

    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// The error for a name that the step does not know.
    pub fn unsupported(&self, what: &str) -> Error {
        Error::argument(format!(
            "{} is not supported as {what}; remove it, or use `engine: Jenkins`",
            self.name
        ))
    }
}
