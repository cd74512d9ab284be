//! JUnit XML, a format that every test tool writes in its own way, read as Jenkins reads it.

mod suites;

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use self::suites::Suites;
use crate::xml::Document;
use crate::{Error, Result, StageId, TestCase, TestCounts, TestStatus, Upload};

/// The room on the volume that the cases of one step may take.
const MAX_KEPT_BYTES: u64 = 512 << 20;
/// Past this, they are kept without traces and output.
const MAX_DETAILED_BYTES: u64 = 32 << 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_TEXT_BYTES: usize = 16 * 1024;

/// The cases of the files read so far.
pub struct TestResults<'a> {
    /// Gets them as a JSON array.
    out: BufWriter<&'a File>,
    counts: TestCounts,
    kept_bytes: u64,
    stage: Option<StageId>,
    mask: &'a mut dyn FnMut(&str) -> String,
}

impl<'a> TestResults<'a> {
    pub(crate) fn new(
        out: &'a File,
        stage: Option<StageId>,
        mask: &'a mut dyn FnMut(&str) -> String,
    ) -> Result<Self> {
        let mut out = BufWriter::new(out);
        out.write_all(b"[")?;
        Ok(Self { out, counts: TestCounts::default(), kept_bytes: 1, stage, mask })
    }

    pub(crate) fn finish(mut self) -> Result<TestCounts> {
        self.out.write_all(b"]")?;
        self.out.flush()?;
        self.out.get_ref().set_len(self.kept_bytes + 1)?;
        Ok(self.counts)
    }

    pub fn add_junit_files(&mut self, mut upload: Upload, wanted: impl Fn(&str) -> bool) -> Result<()> {
        upload.each_file(|path, header, content| match path.display().to_string() {
            file if wanted(&file) => self.read(&file, header.entry_size()?, content),
            _ => Ok(()),
        })
    }

    /// Adds a report whose root must be JUnit's, and gives what is wrong with it, if anything is.
    pub fn add_strict_junit(&mut self, name: &str, content: impl Read) -> Result<Option<String>> {
        self.keep_all(Suites::new(name, Document::new(content)).strict())
    }

    /// Takes back what `add` has added if it fails.
    pub fn all_or_none<E: From<Error>>(
        &mut self,
        add: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let before = (self.counts, self.kept_bytes);
        add(self).or_else(|error| {
            self.go_back_to(before)?;
            Err(error)
        })
    }

    fn go_back_to(&mut self, before: (TestCounts, u64)) -> Result<()> {
        (self.counts, self.kept_bytes) = before;
        self.out.seek(SeekFrom::Start(self.kept_bytes))?;
        Ok(())
    }

    /// A report that is empty or cannot be read is one failed test: its tool has probably died.
    fn read(&mut self, file: &str, size: u64, content: impl Read) -> Result<()> {
        let name = file.rsplit('/').next().unwrap_or(file);
        let failed = |test: &str, message| TestCase {
            suite: name.into(),
            class_name: name.into(),
            name: test.into(),
            status: TestStatus::Failed,
            message,
            ..TestCase::default()
        };
        let before = (self.counts, self.kept_bytes);
        let problem = match size {
            0 => return self.keep(failed("[empty]", format!("Test report file {file} was length 0"))),
            _ => match self.keep_all(Suites::new(name, Document::new(content)))? {
                Some(problem) => problem,
                None => return Ok(()),
            },
        };
        if !file.ends_with(".xml") {
            let reason = format!("{problem}. If it is no JUnit report, the pattern matches too many files");
            return Err(Error::TestReport { file: file.into(), reason });
        }
        self.go_back_to(before)?;
        self.keep(failed("[failed-to-read]", format!("Failed to read test report file {file}: {problem}")))
    }

    /// Gives what is wrong with the file, if anything is.
    fn keep_all(&mut self, mut suites: Suites<impl Read>) -> Result<Option<String>> {
        loop {
            match suites.next_case() {
                Ok(Some(case)) => self.keep(case)?,
                end => return Ok(end.err()),
            }
        }
    }

    pub fn keep(&mut self, mut case: TestCase) -> Result<()> {
        case.stage = self.stage;
        let long = if self.kept_bytes < MAX_DETAILED_BYTES { MAX_TEXT_BYTES } else { 0 };
        let texts = [
            (&mut case.suite, MAX_NAME_BYTES),
            (&mut case.class_name, MAX_NAME_BYTES),
            (&mut case.name, MAX_NAME_BYTES),
            (&mut case.message, long.max(MAX_NAME_BYTES)),
            (&mut case.details, long),
            (&mut case.output, if case.status == TestStatus::Failed { long } else { 0 }),
        ];
        for (text, limit) in texts {
            // Masking comes first, since a secret that was cut in two would not be found.
            let masked = if limit == 0 || text.is_empty() { String::new() } else { (self.mask)(text) };
            *text = masked[..masked.floor_char_boundary(limit)].to_owned();
        }
        let (comma, json) = (if self.counts.total() == 0 { "" } else { "," }, serde_json::to_vec(&case));
        let json = [comma.as_bytes(), &json.map_err(io::Error::from)?].concat();
        self.kept_bytes += json.len() as u64;
        if self.kept_bytes > MAX_KEPT_BYTES {
            return Err(Error::TooManyTests(MAX_KEPT_BYTES));
        }
        self.counts.add(case.status);
        Ok(self.out.write_all(&json)?)
    }
}
