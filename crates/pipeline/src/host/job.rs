//! What a Jenkinsfile says about its job.

use std::collections::BTreeMap;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{Console, HostResult, Parameter, ParameterKind, RateLimit, Retention, Trigger};

/// What `options`, `parameters`, `triggers` and `properties` say about the job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobProperties {
    pub parameters: Vec<Parameter>,
    pub triggers: Vec<Trigger>,
    /// The limits of `buildDiscarder`.
    pub retention: Retention,
    pub concurrency: Concurrency,
    pub quiet_period: Duration,
    pub rate_limit: Option<RateLimit>,
    /// `overrideIndexTriggers(false)`
    pub skips_indexing: bool,
    pub disables_resume: bool,
    /// The patterns of `copyArtifactPermission`.
    pub copiers: Vec<String>,
    /// How many of its latest builds keep their stashes.
    pub preserved_stashes: usize,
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

/// The job that a build belongs to. A host that keeps no jobs needs none of this.
#[async_trait]
pub trait Job: Send + Sync {
    /// Passes a milestone, aborting older builds that have not.
    /// If a newer build has passed it already, gives that build's number instead.
    async fn milestone(&self, _ordinal: i64) -> HostResult<Option<i64>> {
        Ok(None)
    }

    /// Replaces what the Jenkinsfile says about its job. With `disableConcurrentBuilds` this may wait.
    async fn set_properties(&self, _properties: JobProperties, _console: Console) -> HostResult<()> {
        Ok(())
    }

    /// Runs for as long as the build does nothing but wait. Its next timer runs out at `until`.
    async fn rest(&self, _until: Option<jiff::Timestamp>) -> std::convert::Infallible {
        std::future::pending().await
    }

    /// Hears what parameters are worth, each time that some are declared and again in a replay. It must not wait.
    fn note_parameters(&self, _values: Vec<ParameterValue>) {}
}

/// The names of the values that are secret, each with the credentials that are a part of it.
pub type SecretValues = BTreeMap<String, Vec<String>>;

/// What a parameter is worth in a build.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterValue {
    pub name: String,
    pub kind: ParameterKind,
    pub text: String,
    /// Present if it is secret: the credentials that are a part of it.
    pub credentials: Option<Vec<String>>,
}
