//! When a job builds, and what it keeps.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::BuildResult;

/// One entry of a Jenkinsfile's `triggers`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    Cron(String),
    PollScm(String),
    /// With `ignorePostCommitHooks`.
    PollScmWithoutHooks(String),
    /// After a build of one of `pipelines` whose result is `threshold` or better.
    Upstream {
        pipelines: Vec<String>,
        threshold: BuildResult,
    },
    /// `githubPush()` and its like.
    Push,
}

impl Trigger {
    /// From `upstreamProjects`, which has commas between its names, and the name of a result.
    pub fn upstream(projects: &str, threshold: Option<&str>) -> Self {
        let names = projects.split(',').map(str::trim).filter(|name| !name.is_empty());
        Self::Upstream {
            pipelines: names.map(String::from).collect(),
            threshold: threshold.map(BuildResult::from_name).unwrap_or_default(),
        }
    }
}

/// `rateLimitBuilds`
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RateLimit {
    /// The least time between the starts of two builds.
    pub interval: Duration,
    /// A build that a person asks for does not wait.
    pub spares_people: bool,
}

/// How many finished builds keep their logs and artifacts. The latest, the last successful and the last stable
/// build are kept whatever their age.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retention {
    /// Keep at most this many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builds: Option<i32>,
    /// Keep them for at most this many days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<i32>,
    /// Keep the artifacts of at most this many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_builds: Option<i32>,
    /// Keep their artifacts for at most this many days.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact_days: Option<i32>,
    /// Apply these limits to the last successful and the last stable build too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub remove_last_build: bool,
}

impl Retention {
    /// What holds if neither the Pipeline, its Jenkinsfile nor the Team says otherwise.
    pub const USUAL: Self = Self {
        builds: Some(100),
        days: None,
        artifact_builds: None,
        artifact_days: None,
        remove_last_build: false,
    };
}
