//! A build's tests, with the failed ones first.

use axum::response::Response;
use bailey_record::{Record, Stage, TestCase, TestCounts, TestStatus};
use itertools::Itertools;
use maud::{Markup, html};

use super::address::{self, Address};
use super::case::{chips, trace};
use super::past::History;
use super::tally::{Choice, MAX_ROWS, Tally};
use crate::error::{Error, Result};
use crate::form::encode;
use crate::pages::build::{BuildPage, Tab};
use crate::pages::format::count;
use crate::pages::layout::{empty, table};
use crate::pages::stages;
use crate::pages::state::State;

pub async fn show(page: BuildPage, address: &Address, choice: &Choice) -> Result<Response> {
    let content = |_| {
        let (stages, by_test) = (page.read(Record::stages)?, choice.class.is_some() || address.is_of_class());
        let is_chosen = |case: &TestCase| {
            address.covers(case) && choice.class.as_ref().is_none_or(|it| *it == case.class_name)
        };
        let tally = page.read(|record| {
            record
                .tests()?
                .filter_ok(is_chosen)
                .fold_ok(Tally::default(), |tally, case| tally.with(case, by_test, choice))
        })?;
        let TestCounts { passed, failed, skipped } = tally.counts;
        if tally.counts.total() == 0 && !address.is_of_all() {
            return Err(Error::not_found(format!("{} has no such tests", page.id)));
        }
        let history = History::of(&page, &stages, &tally.failures.iter().chain(&tally.flaky).collect_vec())?;
        let list = List { page: &page, stages: &stages, history };
        Ok(html! {
            div #tests data-live {
                @if tally.counts.total() == 0 {
                    (empty("No test results", html! { "The " code { "junit" } " and " code { "xunit" } " steps record them." }))
                } @else {
                    p.tally {
                        span { (State::Failure) strong { (failed) } "failed" }
                        span { (State::Success) strong { (passed) } "passed" }
                        span { (State::Skipped) strong { (skipped) } "skipped" }
                        @if by_test || !address.is_of_all() { a href={ (page.url) "testReport/" } { "All classes" } }
                    }
                    (list.card("failed test", &tally.failures, failed, html! { "Choose a class below for the rest" }))
                    (list.card("flaky test", &tally.flaky, tally.flaky.len(), html! {}))
                    @if by_test { (cases(&page.url, &stages, &tally)) } @else { (classes(&page.url, &tally)) }
                    @if tally.has_more { nav.paging aria-label="Tests" { a.button href=(next_page(&tally, by_test, choice)) { "Next" } } }
                }
            }
        })
    };
    page.show(Tab::TESTS, content).await
}

pub fn first_failures(page: &BuildPage, stages: &[Stage], limit: usize) -> Result<Markup> {
    let first: Vec<_> = page.read(|record| record.failed_tests()?.take(limit).collect())?;
    if first.is_empty() {
        return Ok(html! {});
    }
    let list = List { page, stages, history: History::of(page, stages, &first.iter().collect_vec())? };
    let all = html! { a href={ (page.url) "testReport/" } { "Show all" } };
    Ok(list.card("failed test", &first, page.read(Record::test_counts)?.failed, all))
}

pub fn verdict(counts: TestCounts) -> Markup {
    html! {
        @if counts.failed > 0 {
            span.state.failure { (counts.failed) " failed" }
        } @else {
            span.muted { (counts.passed) " passed" }
        }
    }
}

struct List<'a> {
    page: &'a BuildPage,
    stages: &'a [Stage],
    history: History,
}

impl List<'_> {
    /// The `first` of a `total`, and the way to the `rest` if there are more.
    fn card(&self, noun: &str, first: &[TestCase], total: usize, rest: Markup) -> Markup {
        html! {
            @if total > 0 {
                section.card.failures {
                    header { h2 { (count(total, noun)) } @if total > first.len() { (rest) } }
                    @for case in first { (self.item(case)) }
                }
            }
        }
    }

    fn item(&self, case: &TestCase) -> Markup {
        let branch = stages::branch_of(self.stages, case.stage);
        html! {
            details data-key=(format!("{:x}-{}", case.id(), case.stage.unwrap_or_default())) {
                summary {
                    (if case.status == TestStatus::Failed { State::Failure } else { State::Unstable })
                    span.named {
                        span.clip { strong { (case.name) } " " span.muted { (case.class_name) } }
                        @if !branch.is_empty() { span.chip.clip { (branch) } }
                        (chips(self.page, &self.history.past(case)))
                    }
                    span.muted.clip { (case.message.lines().next().unwrap_or_default()) }
                }
                (trace(case))
                p { a href=(address::of(&self.page.url, case)) { "This test's page and history" } }
            }
        }
    }
}

fn next_page(tally: &Tally, by_test: bool, choice: &Choice) -> String {
    let class = choice.class.as_ref().map(|class| format!("class={}&", encode(class))).unwrap_or_default();
    match by_test {
        true => format!("?{class}skip={}", choice.skip.saturating_add(MAX_ROWS)),
        false => format!("?after={}", encode(tally.classes.keys().last().map_or("", String::as_str))),
    }
}

fn classes(url: &str, tally: &Tally) -> Markup {
    let rows = tally.classes.iter().map(|(name, (counts, time))| {
        let link = encode(name);
        let cells = html! {
            td.number { (counts.failed) }
            td.number.wide { (counts.passed) }
            td.number.wide { (counts.skipped) }
            td.number.muted { (seconds(*time)) }
        };
        let name =
            html! { a.clip href={ (url) "testReport/?class=" (link) } { (if name.is_empty() { "No class" } else { name }) } };
        let worst = match counts {
            TestCounts { failed: 1.., .. } => State::Failure,
            TestCounts { passed: 1.., .. } => State::Success,
            _ => State::Skipped,
        };
        (worst, name, cells)
    });
    let head = html! {
        th { "Class" } th.number { "Failed" } th.number.wide { "Passed" } th.number.wide { "Skipped" } th.number { "Time" }
    };
    worst_first(head, rows)
}

fn cases(url: &str, stages: &[Stage], tally: &Tally) -> Markup {
    let rows = tally.cases.iter().map(|case| {
        let branch = stages::branch_of(stages, case.stage);
        let name = html! {
            span.named {
                a.clip href=(address::of(url, case)) title=(case.name) { (if case.name.is_empty() { "No name" } else { &case.name }) }
                @if !branch.is_empty() { span.chip.clip { (branch) } }
            }
        };
        (case.status.into(), name, html! { td.number.muted { (seconds(case.seconds)) } })
    });
    let class = tally.cases.first().map(|case| case.class_name.as_str()).filter(|class| !class.is_empty());
    worst_first(html! { th.prose { (class.unwrap_or("Test")) } th.number { "Time" } }, rows)
}

/// Each row is a state, a name and more cells.
fn worst_first(head: Markup, rows: impl Iterator<Item = (State, Markup, Markup)>) -> Markup {
    let rows = rows.sorted_by_key(|(state, ..)| *state);
    table(
        head,
        rows.map(|(state, name, cells)| html! { tr { td.subject { div { (state) (name) } } (cells) } }),
    )
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.2}s")
}
