//! Why a build did not succeed.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Record, Result, StageId};

const FAILURES: &str = "failures";

/// One thing that went wrong. All its texts are masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Failure {
    pub message: String,
    /// The step that failed. An error in Groovy has none.
    pub step: Option<String>,
    pub label: Option<String>,
    pub stage: Option<StageId>,
    /// Where it was thrown, and then the line of each file that led there.
    pub places: Vec<Place>,
    /// The end of the step's output.
    pub output: Vec<String>,
    /// The line of the log with which that ends.
    pub log_line: Option<u64>,
    /// The Jenkinsfile caught it, so it may or may not be the cause.
    pub is_caught: bool,
}

/// A line of a Jenkinsfile or a library.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
    pub text: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl Record {
    pub fn set_failures(&self, failures: &[Failure]) -> Result<()> {
        self.write_part(FAILURES, 0, &failures)
    }

    /// The one that decided the result is first.
    pub fn failures(&self) -> Result<Vec<Failure>> {
        Ok(self.read_parts::<Vec<Failure>>(FAILURES)?.concat())
    }
}
