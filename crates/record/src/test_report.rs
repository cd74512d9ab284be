//! A build's test results.

use serde::{Deserialize, Serialize};

use crate::junit::Reports;
use crate::{Error, Record, Result, Upload};

const TESTS: &str = "tests";
const TEST_COUNTS: &str = "test-counts";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestReport {
    pub cases: Vec<TestCase>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TestCase {
    pub suite: String,
    pub class_name: String,
    pub name: String,
    pub seconds: f64,
    pub status: TestStatus,
    /// Why it failed or was skipped.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The stack trace of a failure.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub details: String,
    /// What a failed test printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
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
    pub fn total(&self) -> usize {
        self.passed + self.failed + self.skipped
    }
}

impl TestReport {
    pub fn counts(&self) -> TestCounts {
        let count = |status| self.cases.iter().filter(|case| case.status == status).count();
        TestCounts {
            passed: count(TestStatus::Passed),
            failed: count(TestStatus::Failed),
            skipped: count(TestStatus::Skipped),
        }
    }
}

impl Record {
    /// Reads the `wanted` JUnit XML files in the upload as the results of `step`. Every text passes through `mask`.
    pub fn set_tests(
        &self,
        step: u64,
        mut upload: Upload,
        wanted: impl Fn(&str) -> bool,
        mask: &mut dyn FnMut(&str) -> String,
    ) -> Result<TestCounts> {
        let mut reports = Reports::new(mask);
        upload.each_file(|path, size, content| match path.display().to_string() {
            file if wanted(&file) => {
                reports.read(&file, size, content).map_err(|reason| Error::TestReport { file, reason })
            }
            _ => Ok(()),
        })?;
        let report = TestReport { cases: reports.cases };
        self.write_part(TESTS, step, &report.cases)?;
        self.write_part(TEST_COUNTS, step, &report.counts())?;
        Ok(report.counts())
    }

    /// The results of all steps.
    pub fn tests(&self) -> Result<TestReport> {
        Ok(TestReport { cases: self.read_parts::<Vec<TestCase>>(TESTS)?.into_iter().flatten().collect() })
    }

    /// The totals alone, which are cheap enough to read for a whole history.
    pub fn test_counts(&self) -> Result<TestCounts> {
        let add = |sum: TestCounts, part: TestCounts| TestCounts {
            passed: sum.passed + part.passed,
            failed: sum.failed + part.failed,
            skipped: sum.skipped + part.skipped,
        };
        Ok(self.read_parts(TEST_COUNTS)?.into_iter().fold(TestCounts::default(), add))
    }
}
