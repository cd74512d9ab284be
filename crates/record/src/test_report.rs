//! A build's test results. There may be millions, so they are written and read one at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use itertools::Itertools;
use serde::Deserialize;

use crate::junit::TestResults;
use crate::{Error, Record, Result, StageId, TestCase, TestCounts, TestStatus, Upload, files_in};

const TESTS: &str = "tests";
const TEST_COUNTS: &str = "test-counts";

impl Record {
    /// Reads the `wanted` JUnit XML files in the upload as the results of a `step` that is in no stage.
    pub fn set_tests(
        &self,
        step: u64,
        upload: Upload,
        wanted: impl Fn(&str) -> bool,
        mask: &mut dyn FnMut(&str) -> String,
    ) -> Result<TestCounts> {
        self.write_tests(step, None, mask, |results| results.add_junit_files(upload, wanted))
    }

    /// Keeps the cases that `fill` adds as the results of `step`, unless it fails. Every text passes through `mask`.
    pub fn write_tests<E: From<Error>>(
        &self,
        step: u64,
        stage: Option<StageId>,
        mask: &mut dyn FnMut(&str) -> String,
        fill: impl FnOnce(&mut TestResults) -> Result<(), E>,
    ) -> Result<TestCounts, E> {
        let part = self.incoming()?;
        let mut results = TestResults::new(part.as_file(), stage, mask)?;
        fill(&mut results)?;
        let counts = results.finish()?;
        self.check_volume()?;
        self.keep_part(TESTS, step, &part)?;
        self.write_part(TEST_COUNTS, step, &counts)?;
        Ok(counts)
    }

    /// The results of all steps, in their order.
    pub fn tests(&self) -> Result<impl Iterator<Item = Result<TestCase>> + use<>> {
        let parts = files_in(&self.dir.join(TESTS))?.into_iter().map(|part| File::open(part.path()));
        let cases = parts.map_ok(|part| {
            let mut part = BufReader::new(part);
            std::iter::from_fn(move || next_case(&mut part).transpose())
        });
        Ok(cases.flatten_ok().map(|case| Ok(case??)))
    }

    /// Those of them that failed. It reads no further than the last.
    pub fn failed_tests(&self) -> Result<impl Iterator<Item = Result<TestCase>> + use<>> {
        Ok(self.tests()?.filter_ok(|case| case.status == TestStatus::Failed).take(self.test_counts()?.failed))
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

/// The next item of a JSON array that has no white space.
fn next_case(part: &mut BufReader<File>) -> io::Result<Option<TestCase>> {
    if matches!(part.fill_buf()?.first(), Some(b'[' | b',')) {
        part.consume(1);
    }
    if part.fill_buf()?.first() == Some(&b']') {
        return Ok(None);
    }
    // Reading from the buffer is several times as quick, and works unless the case goes past its end.
    let mut buffered = serde_json::Deserializer::from_slice(part.buffer()).into_iter();
    if let Some(Ok(case)) = buffered.next() {
        part.consume(buffered.byte_offset());
        return Ok(Some(case));
    }
    Ok(Some(TestCase::deserialize(&mut serde_json::Deserializer::from_reader(part))?))
}
