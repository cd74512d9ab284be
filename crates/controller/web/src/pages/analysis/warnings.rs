//! What compilers and linters found in a build, with the new findings first.

use axum::response::Response;
use bailey_core::JobId;
use bailey_reports::{Issue, Issues, Severity, WarningSummary, issues, warnings};
use itertools::Itertools;
use maud::{Markup, html};

use super::{Choice, MAX_ROWS, chooser, compared_with, gates};
use crate::error::Result;
use crate::form::encode;
use crate::pages::build::{BuildPage, Tab};
use crate::pages::format::count;
use crate::pages::layout::{empty, table};
use crate::pages::state::State;
use crate::pages::trends::{self, Bar};
use crate::query::Query;

pub async fn page(page: BuildPage, Query(choice): Query<Choice>) -> Result<Response> {
    let content = |_| {
        let all = page.read(warnings)?;
        let Some(report) = choice.among(&all, |it| &it.id)? else {
            return Ok(empty("No warnings", html! { "The " code { "recordIssues" } " step records them." }));
        };
        let Issues { mut current, fixed } = page.read(|record| issues(record, &report.id))?;
        current.sort_by_key(|issue| (!issue.is_new, issue.severity));
        let list = |title: &str, issues: &[Issue], skip| {
            let rows = issues.iter().skip(skip).take(MAX_ROWS).map(row);
            html! { @if issues.len() > skip { (table(html! { th { (title) } th.fit { "Severity" } }, rows)) } }
        };
        Ok(html! {
            (chooser(all.iter().map(|it| (&it.id, &it.name)), &report.id))
            section.card.cause aria-label=(report.name) {
                header { h2.prose { (report.name) } (compared_with(&page, report.reference.as_ref())) }
                div.body {
                    dl.figures {
                        div { dt { "All" } dd { strong { (report.totals.total()) } } }
                        @if report.reference.is_some() {
                            div { dt { "New" } dd { strong { (report.new.total()) } } }
                            div { dt { "Fixed" } dd { strong { (report.fixed) } } }
                        }
                    }
                    (gates(&report.gates, ""))
                }
            }
            (list("Warning", &current, choice.skip))
            (list("Fixed warning", &fixed, choice.skip))
            (choice.paging(&report.id, current.len().max(fixed.len())))
        })
    };
    page.show(Tab::WARNINGS, content).await
}

pub fn summary(page: &BuildPage) -> Result<Option<Markup>> {
    let all = page.read(warnings)?;
    let items = html! {
        ul {
            @for report in &all {
                li {
                    a.clip href={ (page.url) "warnings?id=" (encode(&report.id)) } { (report.name) }
                    span {
                        (report.totals.total())
                        @if report.new.total() > 0 { ", " span.state.failure { (report.new.total()) " new" } }
                    }
                }
            }
        }
    };
    Ok((!all.is_empty()).then_some(items))
}

/// `builds` holds each build's number and its reports, the newest first.
pub fn trend(job: &JobId, builds: &[(i64, &[WarningSummary])]) -> Markup {
    let total =
        |reports: &[WarningSummary]| reports.iter().map(|report| report.totals.total()).sum::<usize>();
    let Some((_, latest)) = builds.iter().find(|(_, reports)| !reports.is_empty()) else { return html! {} };
    let bar = |&(number, reports): &(i64, &[WarningSummary])| {
        let new: usize = reports.iter().map(|report| report.new.total()).sum();
        let parts =
            [(State::Unstable, total(reports).saturating_sub(new)), (State::Failure, new)].into_iter();
        Bar {
            number,
            caption: format!("{}, {new} new", count(total(reports), "warning")),
            parts: parts.filter(|(_, size)| *size > 0).map(|(state, size)| (state, size as f64)).collect(),
        }
    };
    let most = builds.iter().map(|(_, reports)| total(reports)).max().unwrap_or_default();
    trends::of_bars(
        job,
        "Warnings",
        &count(total(latest), "warning"),
        &most.to_string(),
        &builds.iter().map(bar).collect_vec(),
    )
}

fn row(issue: &Issue) -> Markup {
    let line = if issue.line > 0 { format!(":{}", issue.line) } else { String::new() };
    let facts = [&format!("{}{line}", issue.file), &issue.category, &issue.rule];
    html! {
        tr {
            td.subject {
                span.prose { (issue.message) } @if issue.is_new { " " span.chip.failure { "New" } }
                p.muted.prose { (facts.iter().filter(|fact| !fact.is_empty()).join(" · ")) }
            }
            td.fit.state.failure[issue.severity <= Severity::High] { (issue.severity) }
        }
    }
}
