//! What a build asks of the team's other builds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{BuildResult, Outcome};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BuildRequest {
    pub pipeline: String,
    pub parameters: BTreeMap<String, String>,
    pub wait: bool,
}

/// A build that this one started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Downstream {
    pub number: i64,
    pub url: Option<String>,
    /// Present if it was waited for.
    pub outcome: Option<Outcome>,
}

impl Downstream {
    pub fn result(&self) -> Option<BuildResult> {
        self.outcome.as_ref().map(|outcome| outcome.result)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockRequest {
    pub resource: String,
    pub skip_if_locked: bool,
    /// Goes to the front of the queue.
    pub newest_first: bool,
}
