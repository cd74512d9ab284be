//! One test: how it ended in each stage or cell that ran it, and how it has done in other builds.

use axum::response::Response;
use bailey_core::JobId;
use bailey_record::{Record, Stage, TestCase, TestStatus};
use itertools::Itertools;
use maud::{Markup, html};

use super::address::{self, Address};
use super::past::{Flakiness, History, Past, Since};
use crate::error::{Error, Result};
use crate::pages::build::{BuildPage, Tab};
use crate::pages::format::{build_url, count};
use crate::pages::state::State;
use crate::pages::{ansi, stages};

const MAX_RUNS: usize = 50;
const SHOWN_BUILDS: usize = 40;

pub async fn show(page: BuildPage, address: &Address) -> Result<Response> {
    let content = |_| {
        let stages = page.read(Record::stages)?;
        let mut cases: Vec<_> = page
            .read(|record| record.tests()?.filter_ok(|case| address.covers(case)).take(MAX_RUNS).collect())?;
        if cases.is_empty() {
            return Err(Error::not_found(format!("{} has no such test", page.id)));
        }
        cases.sort_by_key(|case| State::from(case.status));
        let history = History::of(&page, &stages, &cases.iter().collect_vec())?;
        Ok(html! { @for case in &cases { (card(&page, &stages, case, &history.past(case))) } })
    };
    page.show(Tab::TESTS, content).await
}

fn card(page: &BuildPage, stages: &[Stage], case: &TestCase, past: &Past) -> Markup {
    let (job, path) = (&page.id.job, stages::path(stages, case.stage));
    html! {
        section.card.cause {
            header { h2.finding { (State::from(case.status)) span.prose { (case.name) } } (chips(page, past)) }
            div.body {
                dl {
                    @if !case.class_name.is_empty() { dt { "Class" } dd { (case.class_name) } }
                    @if !path.is_empty() { dt { "Stage" } dd { (path) } }
                    dt { "Took" } dd { (format!("{:.2}s", case.seconds)) }
                    @if let Some(flakiness) = past.flakiness { dt { "Flaky" } dd { (evidence(job, flakiness)) } }
                    dt { "History" }
                    dd {
                        ol.runs {
                            @for (number, run) in past.runs.iter().take(SHOWN_BUILDS) {
                                li {
                                    a href=(address::of(&build_url(job, *number), case)) title=(format!("{:.2}s", run.seconds))
                                        aria-current=[(*number == page.id.number).then_some("page")] {
                                        @if run.was_rerun && run.status == TestStatus::Passed { (State::Unstable) } @else { (State::from(run.status)) }
                                        "#" (number)
                                    }
                                }
                            }
                        }
                    }
                }
                (trace(case))
            }
        }
    }
}

/// What a test said when it failed or was skipped.
pub fn trace(case: &TestCase) -> Markup {
    html! {
        @if case.failed_tries > 0 { p.muted { "It failed " (count(case.failed_tries as usize, "time")) " before its last try." } }
        @if !case.details.contains(&case.message) { (ansi::block(case.message.lines())) }
        (ansi::block(case.details.lines()))
        @if !case.output.is_empty() { h3 { "Output" } (ansi::block(case.output.lines())) }
    }
}

pub fn chips(page: &BuildPage, past: &Past) -> Markup {
    html! {
        @match past.failing_since {
            Some(Since { number, is_exact: true }) if number == page.id.number => span.chip.failure { "New" },
            Some(Since { number, is_exact }) if number != page.id.number => {
                span.chip { "Fails since #" (number) @if !is_exact { " or earlier" } }
            }
            _ => {}
        }
        @if past.flakiness.is_some() { " " span.chip.unstable { "Flaky" } }
    }
}

fn evidence(job: &JobId, flakiness: Flakiness) -> Markup {
    let link = |number| html! { a href=(build_url(job, number)) { "#" (number) } };
    html! {
        @match flakiness {
            Flakiness::Rerun(number) => { "In " (link(number)) " it failed, and passed when it was run again." }
            Flakiness::SameCommit { passed, failed } => {
                "It passed in " (link(passed)) " and failed in " (link(failed)) ", with the same commits and parameters."
            }
        }
    }
}
