//! JUnit XML, a format that every test tool writes in its own way, read as Jenkins reads it.

mod suites;
mod xml;

use std::io::Read;

use self::suites::Suites;
use self::xml::Document;
use crate::{TestCase, TestStatus};

const MAX_FILE_BYTES: u64 = 64 << 20;
/// The memory that the cases of one step may take. Past half of it, they are kept without traces and output.
const MAX_KEPT_BYTES: usize = 64 << 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_TEXT_BYTES: usize = 16 * 1024;

/// The cases of the files read so far.
pub struct Reports<'a> {
    pub cases: Vec<TestCase>,
    kept_bytes: usize,
    mask: &'a mut dyn FnMut(&str) -> String,
}

impl<'a> Reports<'a> {
    pub fn new(mask: &'a mut dyn FnMut(&str) -> String) -> Self {
        Self { cases: Vec::new(), kept_bytes: 0, mask }
    }

    /// A report that is empty or cannot be read is one failed test: its tool has probably died.
    pub fn read(&mut self, file: &str, size: u64, content: impl Read) -> Result<(), String> {
        let name = file.rsplit('/').next().unwrap_or(file);
        let failed = |test: &str, message| TestCase {
            suite: name.into(),
            class_name: name.into(),
            name: test.into(),
            status: TestStatus::Failed,
            message,
            ..TestCase::default()
        };
        let before = (self.cases.len(), self.kept_bytes);
        let problem = match size {
            0 => return self.keep(failed("[empty]", format!("Test report file {file} was length 0"))),
            1..=MAX_FILE_BYTES => match self.keep_all(Suites::new(name, Document::new(content)))? {
                Some(problem) => problem,
                None => return Ok(()),
            },
            _ => format!("it is over the limit of {} MiB", MAX_FILE_BYTES >> 20),
        };
        if !file.ends_with(".xml") {
            return Err(format!("{problem}. If it is no JUnit report, the pattern matches too many files"));
        }
        self.cases.truncate(before.0);
        self.kept_bytes = before.1;
        self.keep(failed("[failed-to-read]", format!("Failed to read test report file {file}: {problem}")))
    }

    /// Gives what is wrong with the file, if anything is.
    fn keep_all(&mut self, mut suites: Suites<impl Read>) -> Result<Option<String>, String> {
        loop {
            match suites.next_case() {
                Ok(Some(case)) => self.keep(case)?,
                end => return Ok(end.err()),
            }
        }
    }

    fn keep(&mut self, mut case: TestCase) -> Result<(), String> {
        let long = if self.kept_bytes < MAX_KEPT_BYTES / 2 { MAX_TEXT_BYTES } else { 0 };
        let texts = [
            (&mut case.suite, MAX_NAME_BYTES),
            (&mut case.class_name, MAX_NAME_BYTES),
            (&mut case.name, MAX_NAME_BYTES),
            (&mut case.message, long.max(MAX_NAME_BYTES)),
            (&mut case.details, long),
            (&mut case.output, if case.status == TestStatus::Failed { long } else { 0 }),
        ];
        self.kept_bytes += size_of::<TestCase>();
        for (text, limit) in texts {
            // Masking comes first, since a secret that was cut in two would not be found.
            let masked = if limit == 0 { String::new() } else { (self.mask)(text) };
            *text = masked[..masked.floor_char_boundary(limit)].to_owned();
            self.kept_bytes += text.len();
        }
        if self.kept_bytes > MAX_KEPT_BYTES {
            return Err(format!(
                "the results are over the limit of {} MiB for one step",
                MAX_KEPT_BYTES >> 20
            ));
        }
        self.cases.push(case);
        Ok(())
    }
}
