//! How each of a finished build's tests ended, in a few bytes, so that a test can be followed through many builds.
//!
//! It is made from the results when it is first needed, and is in no backup.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use bytes::{Buf, BufMut};
use ring::digest::{SHA256, digest};
use tempfile::NamedTempFile;

use crate::{Record, Result, Stage, StageId, TestCase, TestStatus, found, stage_path};

const INDEX: &str = "tests.index";
const ENTRY_BYTES: usize = 18;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TestRun {
    /// Stands for the test's class and name.
    pub test: u64,
    /// Stands for the names of the stages that it ran in, such as a cell of a matrix.
    pub place: u32,
    pub status: TestStatus,
    /// Whether it failed at first, and its tool ran it again.
    pub was_rerun: bool,
    pub seconds: f32,
}

/// Tells the runs of one build's tests.
pub struct TestRuns(HashMap<StageId, u32>);

fn hash(parts: &[String]) -> u64 {
    digest(&SHA256, parts.join("\0").as_bytes()).as_ref().get_u64()
}

impl TestCase {
    /// The same in every build.
    pub fn id(&self) -> u64 {
        hash(&[self.class_name.clone(), self.name.clone()])
    }
}

impl TestRuns {
    pub fn new(stages: &[Stage]) -> Self {
        Self(
            stages.iter().map(|stage| (stage.id, hash(&stage_path(stages, Some(stage.id))) as u32)).collect(),
        )
    }

    pub fn of(&self, case: &TestCase) -> TestRun {
        TestRun {
            test: case.id(),
            place: case.stage.and_then(|stage| self.0.get(&stage).copied()).unwrap_or_default(),
            status: case.status,
            was_rerun: case.failed_tries > 0,
            seconds: case.seconds as f32,
        }
    }
}

impl Record {
    /// The runs of the `wanted` tests. The build must have finished.
    pub fn test_runs(&self, wanted: impl Fn(u64) -> bool) -> Result<Vec<TestRun>> {
        let Some(index) = self.test_index()? else { return Ok(Vec::new()) };
        let (mut index, mut runs, mut entry) = (BufReader::new(index), Vec::new(), [0; ENTRY_BYTES]);
        while !index.fill_buf()?.is_empty() {
            index.read_exact(&mut entry)?;
            runs.extend(Some(decode(&entry)).filter(|run| wanted(run.test)));
        }
        Ok(runs)
    }

    /// A build without tests has none.
    pub(crate) fn test_index(&self) -> Result<Option<File>> {
        let path = self.dir.join(INDEX);
        if path.exists() || self.test_counts()?.total() == 0 {
            return Ok(found(File::open(path))?);
        }
        let (file, runs) = (NamedTempFile::new_in(&self.dir)?, TestRuns::new(&self.stages()?));
        let mut out = BufWriter::new(file.as_file());
        self.tests()?.try_for_each(|case| Result::<()>::Ok(out.write_all(&encode(runs.of(&case?)))?))?;
        out.into_inner().map_err(io::IntoInnerError::into_error)?.sync_data()?;
        file.persist(&path).map_err(io::Error::from)?;
        Ok(Some(File::open(path)?))
    }
}

fn encode(run: TestRun) -> [u8; ENTRY_BYTES] {
    let mut entry = [0; ENTRY_BYTES];
    let mut fields = &mut entry[..];
    fields.put_u64_le(run.test);
    fields.put_u32_le(run.place);
    fields.put_u8(match run.status {
        TestStatus::Passed => 0,
        TestStatus::Failed => 1,
        TestStatus::Skipped => 2,
    });
    fields.put_u8(run.was_rerun.into());
    fields.put_f32_le(run.seconds);
    entry
}

fn decode(mut fields: &[u8]) -> TestRun {
    TestRun {
        test: fields.get_u64_le(),
        place: fields.get_u32_le(),
        status: match fields.get_u8() {
            0 => TestStatus::Passed,
            1 => TestStatus::Failed,
            _ => TestStatus::Skipped,
        },
        was_rerun: fields.get_u8() == 1,
        seconds: fields.get_f32_le(),
    }
}
