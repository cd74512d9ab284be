//! What a Jenkinsfile says about its job.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Parameter;
use crate::BuildResult;

/// What `options`, `parameters`, `triggers` and `properties` say about the job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobProperties {
    pub parameters: Vec<Parameter>,
    pub triggers: Vec<Trigger>,
    pub discarder: Discarder,
    pub concurrency: Concurrency,
    pub quiet_period: Duration,
    pub rate_limit: Option<RateLimit>,
    /// `overrideIndexTriggers(false)`
    pub skips_indexing: bool,
    pub disables_resume: bool,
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

/// The limits of `buildDiscarder`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Discarder {
    pub builds: Option<i32>,
    pub days: Option<i32>,
    pub artifact_builds: Option<i32>,
    pub artifact_days: Option<i32>,
    pub remove_last_build: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Concurrency {
    #[default]
    Allow,
    /// `disableConcurrentBuilds()`
    Queue,
    /// `disableConcurrentBuilds(abortPrevious: true)`
    AbortPrevious,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
