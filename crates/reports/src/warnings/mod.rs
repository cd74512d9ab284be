//! What compilers and linters found.

mod compare;
mod console;
mod filter;
mod gates;
mod model;
mod sarif;
mod tools;
mod xml_formats;

use std::collections::BTreeSet;
use std::io::Read;

use bailey_record::Log;
use encoding_rs::Encoding;
use itertools::Itertools;

pub use self::compare::compare;
pub use self::console::Program;
use self::console::Scanner;
pub use self::filter::{Field, Filter};
pub use self::gates::{Measure, Rule};
pub use self::model::{Issue, Issues, Severity, SeverityCounts, WarningSummary};
pub use self::tools::{TOOLS, Tool};
use crate::input::{decoded, lines};
use crate::{Cleaner, Error, Result};

const MAX_ISSUES: usize = 100_000;
const MAX_KEPT_BYTES: usize = 32 << 20;
const TOO_MANY: Error = Error::TooLarge("100,000 warnings or 32 MiB of their texts");
const LOG_LINES_AT_ONCE: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Format {
    #[strum(to_string = "Checkstyle XML")]
    Checkstyle,
    #[strum(to_string = "PMD XML")]
    Pmd,
    /// A bug's severity follows from its rank, or else from how sure SpotBugs is of it.
    #[strum(to_string = "SpotBugs XML")]
    SpotBugs { by_rank: bool },
    #[strum(to_string = "SARIF 2.1")]
    Sarif,
    /// What a program prints.
    #[strum(to_string = "text")]
    Output(Program),
}

/// Where a reader puts what it finds.
type Sink<'a> = &'a mut dyn FnMut(Issue) -> Result<()>;

/// Gathers the warnings of one report. As in Jenkins, one that comes twice counts once.
pub struct Collector<'a> {
    cleaner: Cleaner<'a>,
    filters: &'a [Filter],
    issues: BTreeSet<Issue>,
    kept_bytes: usize,
}

impl<'a> Collector<'a> {
    pub fn new(cleaner: Cleaner<'a>, filters: &'a [Filter]) -> Self {
        Self { cleaner, filters, issues: BTreeSet::new(), kept_bytes: 0 }
    }

    /// XML names its own encoding.
    pub fn read(
        &mut self,
        format: Format,
        encoding: &'static Encoding,
        name: &str,
        content: impl Read,
    ) -> Result<()> {
        let sink = &mut |issue| self.add(issue);
        let outcome = match format {
            Format::Checkstyle => xml_formats::checkstyle(content, sink),
            Format::Pmd => xml_formats::pmd(content, sink),
            Format::SpotBugs { by_rank } => xml_formats::spotbugs(content, by_rank, sink),
            Format::Sarif => sarif::read(decoded(content, encoding), sink),
            Format::Output(program) => Scanner::new(program).scan(lines(decoded(content, encoding)), sink),
        };
        outcome.map_err(|error| error.in_file(name, format))
    }

    /// Reads all that the build has printed so far.
    pub fn read_log(&mut self, program: Program, log: &Log) -> Result<()> {
        let batches = (1..=log.line_count()).step_by(LOG_LINES_AT_ONCE);
        let lines = batches.map(|first| log.lines(first, LOG_LINES_AT_ONCE));
        let texts = lines
            .flatten_ok()
            .map(|line| Ok(String::from_utf8_lossy(line?.text.trim_ascii_end()).into_owned()));
        Scanner::new(program).scan(texts, &mut |issue| self.add(issue))
    }

    /// The warnings, sorted by file and line.
    pub fn finish(self) -> Vec<Issue> {
        self.issues.into_iter().collect()
    }

    fn add(&mut self, found: Issue) -> Result<()> {
        let issue = Issue {
            file: self.cleaner.path(&found.file),
            category: self.cleaner.text(&found.category),
            rule: self.cleaner.text(&found.rule),
            message: self.cleaner.text(&found.message),
            ..found
        };
        let bytes = issue.file.len() + issue.category.len() + issue.rule.len() + issue.message.len();
        if filter::admit(self.filters, &issue) && self.issues.insert(issue) {
            self.kept_bytes += bytes;
        }
        if self.issues.len() > MAX_ISSUES || self.kept_bytes > MAX_KEPT_BYTES {
            Err(TOO_MANY)
        } else {
            Ok(())
        }
    }
}
