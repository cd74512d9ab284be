//! One test's result, and the count of many.

use serde::{Deserialize, Serialize};

use crate::StageId;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestCase {
    pub suite: String,
    pub class_name: String,
    pub name: String,
    pub seconds: f64,
    pub status: TestStatus,
    /// Why it failed or was skipped. For a test that passed in a later try, why the first failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The stack trace of a failure.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub details: String,
    /// What a failed test printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// How many tries failed before the one that counts, in a tool that runs a failed test again.
    #[serde(skip_serializing_if = "is_zero")]
    pub failed_tries: u32,
    /// Where it was reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<StageId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TestStatus {
    #[default]
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl TestCounts {
    pub fn add(&mut self, status: TestStatus) {
        *match status {
            TestStatus::Passed => &mut self.passed,
            TestStatus::Failed => &mut self.failed,
            TestStatus::Skipped => &mut self.skipped,
        } += 1;
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.skipped
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
