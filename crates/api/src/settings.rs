//! A controller's settings: the fleet's defaults, which the operator passes on, and the Team's overrides.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::firewall::Registry;
use crate::validation::is_variable_name;
use crate::{ExecutorSpec, Library, Oidc, Problems, Retention, jenkins};

/// The variable that holds a controller's [`ControllerSettings`] as JSON.
pub const SETTINGS_VARIABLE: &str = "BAILEY_SETTINGS";
/// The variable that holds the memory limit of a controller's container, in bytes.
pub const MEMORY_VARIABLE: &str = "BAILEY_MEMORY_LIMIT";

const MAX_POOL: usize = 200;

/// What the operator tells a controller.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ControllerSettings {
    pub instance: String,
    pub namespace: String,
    pub build_namespace: String,
    /// The image that holds the agent.
    pub agent_image: String,
    /// Where people reach the controller, if it has an ingress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Serves `agent any` when there is no default executor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_executor: Option<ExecutorSpec>,
    /// Present if the engine is Jenkins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jenkins: Option<jenkins::Deployment>,
    /// Whether the cluster gives pods their user and group ids, and refuses any others.
    #[serde(default)]
    pub cluster_assigns_users: bool,
    /// The mirror, and the pull secrets, which are in the build namespace but are not credentials.
    #[serde(default)]
    pub registry: Registry,
    /// How long it may be idle before it goes to sleep, if it ever does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hibernate_after_seconds: Option<u32>,
    /// The fleet's defaults for what a Team may set.
    #[serde(default)]
    pub defaults: TeamSettings,
}

impl ControllerSettings {
    pub fn engine(&self) -> crate::Engine {
        if self.jenkins.is_some() { crate::Engine::Jenkins } else { crate::Engine::Native }
    }
}

/// The settings that controller admins may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TeamSettings {
    /// How many builds run at once; the rest wait in the queue. Defaults to 20.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_concurrent_builds: Option<i32>,
    /// How long a build may run before it is aborted. Defaults to a day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build_timeout_seconds: Option<i32>,
    /// How long a build waits for a pod: for quota, a node and its images. Defaults to 600.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_start_timeout_seconds: Option<i32>,
    /// How many pods to keep started for the next builds, of the kinds that builds have used. They take quota. Defaults to 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warm_pods: Option<i32>,
    /// How much history to keep of each pipeline. Defaults to 100 builds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
    /// The executor for `agent any`. Defaults to the one named `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_executor: Option<String>,
    /// Environment variables for every build.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// Shared libraries, by name. The key of one that has a `folder` may also be `FOLDER/NAME`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub libraries: BTreeMap<String, Library>,
    /// The SSH host keys of Git servers, as lines of a `known_hosts` file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known_hosts: Vec<String>,
    /// The resources that `lock(label: ...)` chooses from: for each label, their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lock_pools: BTreeMap<String, Vec<String>>,
    /// Plugins and configuration, for `engine: Jenkins`.
    #[serde(default, skip_serializing_if = "jenkins::Setup::is_empty")]
    pub jenkins: jenkins::Setup,
    /// The mail server for `mail` and `emailext`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub smtp: Option<Smtp>,
    /// The Slack workspace for `slackSend`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slack: Option<Slack>,
    /// Login to the web pages through an OpenID Connect provider. It needs an ingress.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oidc: Option<Oidc>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Smtp {
    /// `smtps://host`, `smtp://host:587?tls=required` for STARTTLS, or `smtp://host:25` for no encryption.
    pub url: String,
    /// The sender when a step names none.
    pub from: String,
    /// A Secret in the controller namespace with `username` and `password`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slack {
    /// A Secret in the controller namespace with a bot's `token`.
    pub secret_name: String,
    /// The channel when a step names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    /// The base of Slack's Web API. Defaults to `https://slack.com/api`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl TeamSettings {
    /// These settings, with `defaults` for what they leave out. Maps merge by key.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            max_concurrent_builds: self.max_concurrent_builds.or(defaults.max_concurrent_builds),
            build_timeout_seconds: self.build_timeout_seconds.or(defaults.build_timeout_seconds),
            pod_start_timeout_seconds: self.pod_start_timeout_seconds.or(defaults.pod_start_timeout_seconds),
            warm_pods: self.warm_pods.or(defaults.warm_pods),
            retention: self.retention.or(defaults.retention),
            default_executor: self.default_executor.or(defaults.default_executor),
            env: defaults.env.into_iter().chain(self.env).collect(),
            libraries: defaults.libraries.into_iter().chain(self.libraries).collect(),
            known_hosts: [defaults.known_hosts, self.known_hosts].concat(),
            lock_pools: defaults.lock_pools.into_iter().chain(self.lock_pools).collect(),
            jenkins: self.jenkins.or(defaults.jenkins),
            smtp: self.smtp.or(defaults.smtp),
            slack: self.slack.or(defaults.slack),
            oidc: self.oidc.or(defaults.oidc),
        }
    }

    pub fn check(&self, problems: &mut Problems, field: &str) {
        let at = |name: &str| format!("{field}.{name}");
        problems.within(at("maxConcurrentBuilds"), self.max_concurrent_builds, 1..=1000);
        problems.within(at("buildTimeoutSeconds"), self.build_timeout_seconds, 1..=i32::MAX);
        problems.within(at("podStartTimeoutSeconds"), self.pod_start_timeout_seconds, 1..=i32::MAX);
        problems.within(at("warmPods"), self.warm_pods, 0..=100);
        if let Some(retention) = &self.retention {
            check_retention(retention, problems, &at("retention"));
        }
        for name in self.env.keys() {
            problems.require(
                is_variable_name(name),
                at("env"),
                format_args!("{name:?} is not a variable name"),
            );
        }
        for (name, library) in &self.libraries {
            library.check(problems, &at(&format!("libraries.{name}")));
        }
        for (label, resources) in &self.lock_pools {
            let field = at(&format!("lockPools.{label}"));
            let is_word =
                !label.is_empty() && !label.contains(|c: char| c.is_whitespace() || "&|!()<>\"".contains(c));
            problems.require(is_word, &field, "must be one word, without any of &|!()<>");
            let is_name = |name: &String| !name.is_empty() && name.trim() == name && !name.contains(',');
            problems.require(
                (1..=MAX_POOL).contains(&resources.len()) && resources.iter().all(is_name) && resources.iter().all_unique(),
                field,
                format_args!("must list 1 to {MAX_POOL} different names, with no comma in them and no space around them"),
            );
        }
        if let Some(oidc) = &self.oidc {
            oidc.check(problems, &at("oidc"));
        }
        self.jenkins.check(problems, &at("jenkins"));
        if let Some(smtp) = &self.smtp {
            let url = url::Url::parse(&smtp.url).ok().filter(|url| matches!(url.scheme(), "smtp" | "smtps"));
            problems.require(url.is_some(), at("smtp.url"), "must be an smtp:// or smtps:// URL");
            problems.require(
                url.is_none_or(|url| url.password().is_none()),
                at("smtp.url"),
                "must hold no password, since every member can read it; use secretName",
            );
        }
    }
}

pub(crate) fn check_retention(retention: &Retention, problems: &mut Problems, field: &str) {
    problems.within(format_args!("{field}.builds"), retention.builds, 1..=100_000);
    problems.within(format_args!("{field}.days"), retention.days, 1..=36_500);
    problems.within(format_args!("{field}.artifactBuilds"), retention.artifact_builds, 0..=100_000);
    problems.within(format_args!("{field}.artifactDays"), retention.artifact_days, 0..=36_500);
}
