//! How much of the code a build's tests ran.

use axum::response::Response;
use bailey_core::JobId;
use bailey_reports::{CoverageSummary, FileCoverage, Metric, coverage, coverage_files};
use itertools::Itertools;
use maud::{Markup, html};

use super::{Choice, MAX_ROWS, chooser, compared_with, gates};
use crate::error::Result;
use crate::form::encode;
use crate::pages::build::{BuildPage, Tab};
use crate::pages::layout::{empty, table};
use crate::pages::state::State;
use crate::pages::trends::{self, Bar};
use crate::query::Query;

const MAX_TRENDS: usize = 2;
const MAX_STRETCHES: usize = 20;

pub async fn page(page: BuildPage, Query(choice): Query<Choice>) -> Result<Response> {
    let content = |_| {
        let all = page.read(coverage)?;
        let Some(report) = choice.among(&all, |it| &it.id)? else {
            return Ok(empty("No coverage", html! { "The " code { "recordCoverage" } " step records it." }));
        };
        let mut files = page.read(|record| coverage_files(record, &report.id))?;
        // What has got worse, and then what has the most lines left to cover.
        let missed = |file: &FileCoverage| {
            file.totals.get(&Metric::Line).map_or(0, |it| it.total.saturating_sub(it.covered))
        };
        let loss = |file: &FileCoverage| file.change(Metric::Line).unwrap_or_default().min(0.0);
        files.sort_by(|a, b| loss(a).total_cmp(&loss(b)).then(missed(b).cmp(&missed(a))));
        let head = html! { th { "File" } th.number { "Lines" } th.number { "Change" } th.number.wide { "Branches" } };
        Ok(html! {
            (chooser(all.iter().map(|it| (&it.id, &it.name)), &report.id))
            section.card.cause aria-label=(report.name) {
                header { h2.prose { (report.name) } (compared_with(&page, report.reference.as_ref())) }
                div.body {
                    dl.figures {
                        @for (metric, it) in &report.totals {
                            div {
                                dt { (metric) }
                                dd { strong { (percent(it.percent())) } " " (change(report.change(*metric))) }
                                dd.muted { (it.covered) " of " (it.total) }
                            }
                        }
                    }
                    (gates(&report.gates, "%"))
                }
            }
            @if !files.is_empty() { (table(head, files.iter().skip(choice.skip).take(MAX_ROWS).map(row))) }
            (choice.paging(&report.id, files.len()))
        })
    };
    page.show(Tab::COVERAGE, content).await
}

pub fn summary(page: &BuildPage) -> Result<Option<Markup>> {
    let all = page.read(coverage)?;
    let items = html! {
        ul {
            @for report in &all {
                li {
                    a.clip href={ (page.url) "coverage?id=" (encode(&report.id)) } { (report.name) }
                    span { @if let Some(lines) = of_lines(report) { (percent(lines)) " " (change(report.change(Metric::Line))) } }
                }
            }
        }
    };
    Ok((!all.is_empty()).then_some(items))
}

/// `builds` holds each build's number and its reports, the newest first.
pub fn trends(job: &JobId, builds: &[(i64, &[CoverageSummary])]) -> Markup {
    let trend = |latest: &CoverageSummary| {
        let bar = |&(number, reports): &(i64, &[CoverageSummary])| {
            let lines = reports.iter().find(|report| report.id == latest.id).and_then(of_lines);
            Bar {
                number,
                caption: lines.map_or("no report".into(), percent),
                parts: lines
                    .into_iter()
                    .flat_map(|it| [(State::Success, it), (State::Skipped, 100.0 - it)])
                    .collect(),
            }
        };
        let summary =
            of_lines(latest).map(|lines| format!("{} of lines", percent(lines))).unwrap_or_default();
        trends::of_bars(job, &latest.name, &summary, "100%", &builds.iter().map(bar).collect_vec())
    };
    let latest = builds.iter().map(|(_, reports)| *reports).find(|reports| !reports.is_empty());
    html! { @for report in latest.unwrap_or_default().iter().take(MAX_TRENDS) { (trend(report)) } }
}

fn of_lines(report: &CoverageSummary) -> Option<f64> {
    Some(report.totals.get(&Metric::Line)?.percent())
}

fn percent(value: f64) -> String {
    format!("{value:.1}%")
}

fn change(points: Option<f64>) -> Markup {
    html! {
        @match points {
            Some(points) if points.abs() < 0.05 => span.muted { "±0" },
            Some(points) => span.state.success[points > 0.0].failure[points < 0.0] { (format!("{points:+.1}")) },
            None => {}
        }
    }
}

fn row(file: &FileCoverage) -> Markup {
    let share = |metric| {
        file.totals.get(&metric).filter(|it| it.total > 0).map(|it| percent(it.percent())).unwrap_or_default()
    };
    let stretch = |&(first, last): &(u32, u32)| {
        if first == last { first.to_string() } else { format!("{first}–{last}") }
    };
    html! {
        tr {
            td.subject {
                span.prose { (file.path) }
                @if !file.missed_lines.is_empty() {
                    p.muted {
                        "Not run: " (file.missed_lines.iter().take(MAX_STRETCHES).map(stretch).join(", "))
                        @if file.missed_lines.len() > MAX_STRETCHES { " and more" }
                    }
                }
            }
            td.number { (share(Metric::Line)) }
            td.number { (change(file.change(Metric::Line))) }
            td.number.wide { (share(Metric::Branch)) }
        }
    }
}
