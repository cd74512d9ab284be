//! A job's builds, with their trends.

use bailey_api::{Build, BuildResult, Selector};
use bailey_core::{JobId, RunId};
use bailey_jobs::Builds;
use bailey_record::{Stage, TestCounts};
use bailey_reports::{CoverageSummary, WarningSummary};
use bailey_store::Summary;
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use super::format::{ago, build_url, commit, duration, elapsed, job_url};
use super::layout::{empty, table};
use super::state::State;
use super::{analysis, stages, tests, trends};
use crate::found::Found;

const RESULTS: [BuildResult; 4] =
    [BuildResult::Failure, BuildResult::Unstable, BuildResult::Success, BuildResult::Aborted];

#[derive(Clone, Copy, Deserialize)]
pub struct Choice {
    before: Option<i64>,
    result: Option<BuildResult>,
}

/// A build in the history.
struct Entry {
    summary: Summary,
    build: Build,
    stages: Vec<Stage>,
    tests: TestCounts,
    coverage: Vec<CoverageSummary>,
    warnings: Vec<WarningSummary>,
}

pub fn of(all: &Builds, job: &JobId, Choice { before, result }: Choice) -> Markup {
    let mut builds = all.store.history(job);
    if builds.is_empty() {
        return empty("No builds", html! { "Their history and trends will show here." });
    }
    builds.retain(|build| {
        before.is_none_or(|before| build.number < before) && (result.is_none() || build.result == result)
    });
    let has_older = builds.len() > trends::HISTORY;
    builds.truncate(trends::HISTORY);
    let entries = builds.iter().filter_map(|summary| read(all, job, summary)).collect_vec();
    let tests = entries.iter().map(|entry| (entry.summary.number, entry.tests)).collect_vec();
    let coverage = entries.iter().map(|entry| (entry.summary.number, &entry.coverage[..])).collect_vec();
    let warnings = entries.iter().map(|entry| (entry.summary.number, &entry.warnings[..])).collect_vec();
    let head = html! {
        th { "Build" } th.wide { "Stages" } th.wide { "Tests" } th.number { "Duration" } th.number { "Started" }
    };
    let filter = result.map(|result| format!("result={result}&")).unwrap_or_default();
    html! {
        div.trends {
            (trends::durations(job, &builds)) (trends::tests(job, &tests))
            (analysis::coverage::trends(job, &coverage)) (analysis::warnings::trend(job, &warnings))
        }
        (filters(all, job, result))
        @if entries.is_empty() { (empty("No such builds", html! { a href=(job_url(job)) { "Show them all" } })) }
        @else { (table(head, entries.iter().map(|entry| row(job, entry)))) }
        nav.paging aria-label="History" {
            @if before.is_some() { a.button href={ "?" (filter) } { "Newest" } }
            @if let Some(oldest) = builds.last().filter(|_| has_older) { a.button href={ "?" (filter) "before=" (oldest.number) } { "Older" } }
        }
    }
}

fn filters(all: &Builds, job: &JobId, chosen: Option<BuildResult>) -> Markup {
    let latest = |permalink| all.store.find(job, Selector::parse(permalink)?);
    html! {
        nav.tabs aria-label="Builds by result" {
            a href=(job_url(job)) aria-current=[chosen.is_none().then_some("page")] { "All" }
            @for result in RESULTS {
                a href={ "?result=" (result) } aria-current=[(chosen == Some(result)).then_some("page")] { (State::from(result).word()) }
            }
            @for (permalink, caption) in [("lastFailedBuild", "Last failure"), ("lastStableBuild", "Last success")] {
                @if let Some(build) = latest(permalink) { a.aside href=(build_url(job, build.number)) { (caption) " #" (build.number) } }
            }
            a.aside href={ (job_url(job)) "changes" } { "Changes" }
        }
    }
}

/// A build that is damaged, or that retention has just taken, does not spoil the page.
fn read(builds: &Builds, job: &JobId, summary: &Summary) -> Option<Entry> {
    let found = Found::by_id(builds, RunId { job: job.clone(), number: summary.number }).ok()??;
    let record = found.record().ok().flatten();
    let record = record.as_ref();
    Some(Entry {
        stages: record.and_then(|it| it.stages().ok()).unwrap_or_default(),
        tests: record.and_then(|it| it.test_counts().ok()).unwrap_or_default(),
        coverage: record.and_then(|it| bailey_reports::coverage(it).ok()).unwrap_or_default(),
        warnings: record.and_then(|it| bailey_reports::warnings(it).ok()).unwrap_or_default(),
        summary: summary.clone(),
        build: found.build,
    })
}

fn row(job: &JobId, Entry { summary, build, stages, tests, .. }: &Entry) -> Markup {
    let (url, status) = (build_url(job, summary.number), build.status.clone().unwrap_or_default());
    html! {
        tr {
            td.subject {
                div {
                    (State::from(build))
                    span.clip {
                        a.name href=(url) { "#" (summary.number) @if let Some(name) = &status.display_name { " " (name) } }
                        @if let Some(hash) = &status.commit { " " (commit(hash)) }
                        @if let Some(number) = build.spec.repeats() {
                            " " span.chip { (if summary.is_replay { "Replay" } else { "Restart" }) " of #" (number) }
                        }
                    }
                    span.muted.clip { (status.message.or(status.description).unwrap_or_else(|| format!("Started by {}", build.started_by()))) }
                }
            }
            td.wide.fit { (stages::strip(&url, stages)) }
            td.wide.fit {
                @if tests.total() > 0 { a.plain href={ (url) "testReport/" } { (tests::verdict(*tests)) } }
            }
            td.number.muted { @if let Some(started) = summary.started { (duration(elapsed(started, summary.finished))) } }
            td.number.muted { @if let Some(started) = summary.started { (ago(started)) } }
        }
    }
}
