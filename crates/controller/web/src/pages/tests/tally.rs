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
}

#[derive(Default)]
pub struct Tally {
    pub counts: TestCounts,
    pub failures: Vec<TestCase>,
    /// Each with its seconds.
    pub classes: BTreeMap<String, (TestCounts, f64)>,
    /// Without their texts.
    pub cases: Vec<TestCase>,
    pub has_more: bool,
}

impl Tally {
    pub fn with(mut self, case: TestCase, choice: &Choice) -> Self {
        match &choice.class {
            Some(class) if *class != case.class_name => return self,
            Some(_) if self.counts.total() < choice.skip => {}
            Some(_) if self.cases.len() == MAX_ROWS => self.has_more = true,
            Some(_) => {
                let (name, seconds, status) = (case.name.clone(), case.seconds, case.status);
                self.cases.push(TestCase { name, seconds, status, ..TestCase::default() });
            }
            None if choice.after.as_ref().is_some_and(|after| case.class_name <= *after) => {}
            None => {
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
        }
        self
    }
}
