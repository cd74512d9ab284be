//! A build's tests, with the failed ones first.

use axum::extract::Query;
use axum::response::Response;
use bailey_record::{Record, TestCase, TestCounts, TestStatus};
use itertools::Itertools;
use maud::{Markup, html};

use super::ansi::Terminal;
use super::build::{BuildPage, Tab};
use super::layout::{empty, table};
use super::state::State;
use super::test_tally::{Choice, MAX_ROWS, Tally};
use crate::error::Result;
use crate::form::encode;

pub async fn page(page: BuildPage, Query(choice): Query<Choice>) -> Result<Response> {
    let content = || {
        let tally = page.read(|record| {
            record.tests()?.fold_ok(Tally::default(), |tally, case| tally.with(case, &choice))
        })?;
        let (TestCounts { passed, failed, skipped }, class) = (tally.counts, &choice.class);
        Ok(html! {
            div #tests data-live {
                @if tally.counts.total() == 0 {
                    (empty("No test results", html! { "The " code { "junit" } " step records them." }))
                } @else {
                    p.tally {
                        span { (State::Failure) strong { (failed) } "failed" }
                        span { (State::Success) strong { (passed) } "passed" }
                        span { (State::Skipped) strong { (skipped) } "skipped" }
                        @if class.is_some() { a href={ (page.url) "testReport/" } { "All classes" } }
                    }
                    (failures(&tally.failures, failed, html! { "Choose a class below for the rest" }))
                    @if let Some(class) = &class { (cases(class, &tally)) } @else { (classes(&tally)) }
                    @if tally.has_more { nav.paging aria-label="Tests" { a.button href=(next_page(&tally, &choice)) { "Next" } } }
                }
            }
        })
    };
    page.show(Tab::TESTS, content).await
}

pub fn first_failures(page: &BuildPage, limit: usize) -> Result<Markup> {
    let first: Vec<_> = page.read(|record| record.failed_tests()?.take(limit).collect())?;
    let all = html! { a href={ (page.url) "testReport/" } { "Show all" } };
    Ok(failures(&first, page.read(Record::test_counts)?.failed, all))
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

/// The `first` of all that have `failed`, and the way to the `rest` if there are more.
fn failures(first: &[TestCase], failed: usize, rest: Markup) -> Markup {
    html! {
        @if failed > 0 {
            section.card.failures {
                header { h2 { (super::format::count(failed, "failed test")) } @if failed > first.len() { (rest) } }
                @for case in first {
                    details {
                        summary {
                            (State::Failure)
                            span.clip { strong { (case.name) } " " span.muted { (case.class_name) } }
                            span.muted.clip { (case.message.lines().next().unwrap_or_default()) }
                        }
                        @if !case.details.contains(&case.message) { (output(&case.message)) }
                        (output(&case.details))
                        @if !case.output.is_empty() { h3 { "Output" } (output(&case.output)) }
                    }
                }
            }
        }
    }
}

fn output(text: &str) -> Markup {
    let mut terminal = Terminal::default();
    html! {
        @if !text.is_empty() { pre { @for line in text.lines() { (terminal.render(line.as_bytes())) "\n" } } }
    }
}

fn next_page(tally: &Tally, choice: &Choice) -> String {
    match &choice.class {
        Some(class) => format!("?class={}&skip={}", encode(class), choice.skip + MAX_ROWS),
        None => format!("?after={}", encode(tally.classes.keys().last().map_or("", String::as_str))),
    }
}

fn classes(tally: &Tally) -> Markup {
    let rows = tally.classes.iter().map(|(name, (counts, time))| {
        let link = encode(name);
        let cells = html! {
            td.number { (counts.failed) }
            td.number.wide { (counts.passed) }
            td.number.wide { (counts.skipped) }
            td.number.muted { (seconds(*time)) }
        };
        let name =
            html! { a.clip href={ "?class=" (link) } { (if name.is_empty() { "No class" } else { name }) } };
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

fn cases(class: &str, tally: &Tally) -> Markup {
    let rows = tally.cases.iter().map(|case| {
        let name = html! { span.clip title=(case.name) { (case.name) } };
        (state(case), name, html! { td.number.muted { (seconds(case.seconds)) } })
    });
    worst_first(html! { th.prose { (class) } th.number { "Time" } }, rows)
}

/// Each row is a state, a name and more cells.
fn worst_first(head: Markup, rows: impl Iterator<Item = (State, Markup, Markup)>) -> Markup {
    let rows = rows.sorted_by_key(|(state, ..)| *state);
    table(
        head,
        rows.map(|(state, name, cells)| html! { tr { td.subject { div { (state) (name) } } (cells) } }),
    )
}

fn state(case: &TestCase) -> State {
    match case.status {
        TestStatus::Passed => State::Success,
        TestStatus::Failed => State::Failure,
        TestStatus::Skipped => State::Skipped,
    }
}

fn seconds(seconds: f64) -> String {
    format!("{seconds:.2}s")
}
