//! What one page shows of a build's tests, gathered in one pass and in little memory however many there are.

use std::collections::BTreeMap;

use bailey_record::{TestCase, TestCounts, TestStatus};
use serde::Deserialize;

pub const MAX_FAILURES: usize = 100;
pub const MAX_ROWS: usize = 2000;

#[derive(Deserialize)]
pub struct Choice {
    /// Lists the tests of this class, instead of all classes.
    pub class: Option<String>,
    /// Where the page starts: after the class of this name, or after this many of the chosen class's tests.
    pub after: Option<String>,
    #[serde(default)]
    pub skip: usize,
    /// Which of the tests at an address is meant.
    pub id: Option<String>,
}

#[derive(Default)]
pub struct Tally {
    pub counts: TestCounts,
    pub failures: Vec<TestCase>,
    /// Those that passed only when they were run again.
    pub flaky: Vec<TestCase>,
    /// Each with its seconds.
    pub classes: BTreeMap<String, (TestCounts, f64)>,
    /// Without their texts.
    pub cases: Vec<TestCase>,
    pub has_more: bool,
}

impl Tally {
    /// With `by_test`, it lists the tests and not their classes.
    pub fn with(mut self, case: TestCase, by_test: bool, choice: &Choice) -> Self {
        match by_test {
            true if self.counts.total() < choice.skip => {}
            true if self.cases.len() == MAX_ROWS => self.has_more = true,
            true => {
                let (message, details, output) = <_>::default();
                self.cases.push(TestCase { message, details, output, ..case.clone() });
            }
            false if choice.after.as_ref().is_some_and(|after| case.class_name <= *after) => {}
            false => {
                let (counts, seconds) = self.classes.entry(case.class_name.clone()).or_default();
                counts.add(case.status);
                *seconds += case.seconds;
                if self.classes.len() > MAX_ROWS {
                    self.classes.pop_last();
                    self.has_more = true;
                }
            }
        }
        self.counts.add(case.status);
        if case.status == TestStatus::Failed && self.failures.len() < MAX_FAILURES {
            self.failures.push(case);
        } else if case.status == TestStatus::Passed
            && case.failed_tries > 0
            && self.flaky.len() < MAX_FAILURES
        {
            self.flaky.push(case);
        }
        self
    }
}
