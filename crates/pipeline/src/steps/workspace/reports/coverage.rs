//! What `recordCoverage`, `jacoco` and `cobertura` all do: read the reports, compare them and keep them.

use bailey_agent::{FileSet, Links};
use bailey_record::{Record, Upload};
use bailey_reports::coverage::{self, Collector, Format, Rule};
use bailey_reports::{Cleaner, CoverageSummary, FileCoverage, Metric, Reference, Summary, each_file};
use itertools::Itertools;

use super::Title;
use super::gates::{self, rounded};
use super::reading::{PassedOver, read_in_turn, source_folders};
use super::reference::{Found, Search};
use crate::error::Result;
use crate::runtime::Context;

pub struct Request {
    pub title: Title,
    pub sources: Vec<(Format, FileSet)>,
    pub rules: Vec<Rule>,
    pub search: Search,
    pub links: Links,
    pub passes_over_unreadable: bool,
    /// Which of JaCoCo's classes count.
    pub classes: FileSet,
}

pub struct Recorded {
    /// Absent if no report had any code.
    pub summary: Option<CoverageSummary>,
    /// The patterns that matched no file.
    pub unmatched: Vec<String>,
}

impl Request {
    pub fn new(cx: &Context, title: Title, sources: Vec<(Format, FileSet)>, rules: Vec<Rule>) -> Self {
        let (search, classes) = (Search::chosen(cx), FileSet::new(""));
        Self { title, sources, rules, search, links: Links::Follow, passes_over_unreadable: false, classes }
    }

    /// Tells the log of the gates, and leaves their consequences to the step.
    pub fn record(self, cx: &mut Context) -> Result<Recorded> {
        let (secrets, folders, search) = (cx.secrets(), source_folders(cx)?, self.search.clone());
        let (summary, unmatched, passed_over) = cx.on_agent("coverage", async move |mut remote| {
            let (mut uploads, mut unmatched) = (Vec::new(), Vec::new());
            for (format, files) in &self.sources {
                let (upload, count) = remote.pack(files.clone(), self.links).await?;
                unmatched.extend((count == 0).then(|| files.includes.clone()));
                uploads.push((*format, upload));
            }
            let found = self.search.clone().find(&remote.effect.host, &self.title.id, |_| true).await?;
            let (record, step) = (remote.effect.record.clone(), remote.effect.id);
            read_in_turn(secrets, move |mask| {
                let (files, passed_over) = self.read(uploads, Cleaner { folders: &folders, mask })?;
                let summary =
                    (!files.is_empty()).then(|| self.keep(&record, step, files, found)).transpose()?;
                Ok::<_, bailey_reports::Error>((summary, unmatched, passed_over))
            })
            .await
        })?;
        passed_over.tell(cx, summary.is_none())?;
        if let Some(summary) = &summary {
            cx.log(&format!("{}: {}", summary.name, in_words(summary)))?;
            search.tell(cx, summary.reference.as_ref())?;
            gates::tell(cx, &summary.gates)?;
        }
        Ok(Recorded { summary, unmatched })
    }

    fn read(
        &self,
        uploads: Vec<(Format, Upload)>,
        cleaner: Cleaner,
    ) -> bailey_reports::Result<(Vec<FileCoverage>, PassedOver)> {
        let (is_wanted, mut passed_over) = (self.classes.matcher()?, PassedOver::default());
        let Cleaner { folders, mask } = cleaner;
        let mut collector = Collector::new(Cleaner { folders, mask }).with_classes(&is_wanted);
        for (format, mut upload) in uploads {
            each_file(&mut upload, |name, content| {
                passed_over.note(self.passes_over_unreadable, collector.read(format, name, content))
            })?;
        }
        Ok((collector.finish(), passed_over))
    }

    fn keep(
        self,
        record: &Record,
        step: u64,
        mut files: Vec<FileCoverage>,
        found: Option<Found<CoverageSummary>>,
    ) -> bailey_record::Result<CoverageSummary> {
        let (Title { id, name }, totals) = (self.title, coverage::totals(&files));
        if let Some(found) = &found {
            coverage::compare(&mut files, bailey_reports::coverage_files(&found.record, &id)?);
        }
        let reference =
            found.map(|it| Reference { job: it.job, number: it.number, totals: it.summary.totals });
        let before = reference.as_ref().map(|reference| &reference.totals);
        let gates = self.rules.iter().map(|rule| rule.judge(&totals, before)).collect();
        let summary = CoverageSummary { id, name, totals, gates, reference };
        summary.keep(record, step, &files)?;
        Ok(summary)
    }
}

/// As in `75% of lines (3 of 4, +2.5), 50% of branches (1 of 2)`.
pub fn in_words(summary: &CoverageSummary) -> String {
    let part = |(metric, things)| {
        let count = summary.totals.get(&metric)?;
        let change =
            summary.change(metric).map(|change| format!(", {:+}", rounded(change))).unwrap_or_default();
        Some(format!(
            "{}% of {things} ({} of {}{change})",
            rounded(count.percent()),
            count.covered,
            count.total
        ))
    };
    [(Metric::Line, "lines"), (Metric::Branch, "branches"), (Metric::Method, "methods")]
        .into_iter()
        .filter_map(part)
        .join(", ")
}
