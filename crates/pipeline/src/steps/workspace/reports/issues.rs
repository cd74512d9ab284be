//! One report of `recordIssues`: reading its sources, comparing it and keeping it.

use bailey_record::{Record, Upload};
use bailey_reports::warnings::{self, Collector, Filter, Rule};
use bailey_reports::{Cleaner, Gate, Issue, Issues, Reference, Summary, WarningSummary, each_file};

use super::Title;
use super::issue_tools::Source;
use super::reading::{read_in_turn, source_folders};
use super::reference::{Found, Search};
use crate::error::Result;
use crate::runtime::Context;

/// What all the reports of one step share.
#[derive(Clone)]
pub struct Settings {
    pub filters: Vec<Filter>,
    pub rules: Vec<Rule>,
    pub search: Search,
    /// Whether a build that missed its gates may be the reference.
    pub takes_any_reference: bool,
}

impl Settings {
    /// Gives the patterns that matched no file too.
    pub fn record(
        self,
        cx: &mut Context,
        title: Title,
        sources: Vec<Source>,
    ) -> Result<(WarningSummary, Vec<String>)> {
        let (secrets, folders) = (cx.secrets(), source_folders(cx)?);
        cx.on_agent("recordIssues", async move |mut remote| {
            let (mut uploads, mut unmatched) = (Vec::new(), Vec::new());
            for source in &sources {
                if let Source::Files { files, links, .. } = source {
                    let (upload, count) = remote.pack(files.clone(), *links).await?;
                    unmatched.extend((count == 0).then(|| files.includes.clone()));
                    uploads.push(upload);
                }
            }
            // Otherwise a new warning would miss the gate only once.
            let is_fit =
                |it: &WarningSummary| self.takes_any_reference || !Gate::worst(&it.gates).is_missed();
            let found = self.search.clone().find(&remote.effect.host, &title.id, is_fit).await?;
            let (record, step) = (remote.effect.record.clone(), remote.effect.id);
            read_in_turn(secrets, move |mask| {
                let collector = Collector::new(Cleaner { folders: &folders, mask }, &self.filters);
                let current = read(collector, &record, &sources, uploads)?;
                Ok::<_, bailey_reports::Error>((self.keep(&record, step, title, current, found)?, unmatched))
            })
            .await
        })
    }

    fn keep(
        &self,
        record: &Record,
        step: u64,
        Title { id, name }: Title,
        current: Vec<Issue>,
        found: Option<Found<WarningSummary>>,
    ) -> bailey_record::Result<WarningSummary> {
        let issues = match &found {
            Some(found) => warnings::compare(current, bailey_reports::issues(&found.record, &id)?.current),
            None => Issues { current, fixed: Vec::new() },
        };
        let mut summary = WarningSummary {
            id,
            name,
            totals: issues.current.iter().collect(),
            new: issues.current.iter().filter(|issue| issue.is_new).collect(),
            fixed: issues.fixed.len(),
            gates: Vec::new(),
            reference: found.map(|it| Reference {
                job: it.job,
                number: it.number,
                totals: it.summary.totals,
            }),
        };
        summary.gates = self.rules.iter().map(|rule| rule.judge(&summary)).collect();
        summary.keep(record, step, &issues)?;
        Ok(summary)
    }
}

/// There is an upload for each source that is not the log.
fn read(
    mut collector: Collector,
    record: &Record,
    sources: &[Source],
    mut uploads: Vec<Upload>,
) -> bailey_reports::Result<Vec<Issue>> {
    let mut uploads = uploads.iter_mut();
    for source in sources {
        match source {
            Source::Log(program) => collector.read_log(*program, record.log())?,
            Source::Files { format, encoding, .. } => uploads.next().map_or(Ok(()), |upload| {
                each_file(upload, |name, content| collector.read(*format, encoding, name, content))
            })?,
        }
    }
    Ok(collector.finish())
}
