//! Coverage and warnings, each with its quality gates and its change against another build.

pub mod coverage;
pub mod warnings;

use bailey_reports::{Gate, Reference};
use maud::{Markup, html};
use serde::Deserialize;

use super::build::BuildPage;
use super::format::build_url;
use super::state::State;
use crate::error::{Error, Result};
use crate::form::encode;

const MAX_ROWS: usize = 500;

#[derive(Deserialize)]
pub struct Choice {
    /// The report to show in full, if it is not the first.
    id: Option<String>,
    #[serde(default)]
    skip: usize,
}

impl Choice {
    fn among<'a, T>(&self, reports: &'a [T], id: impl Fn(&T) -> &String) -> Result<Option<&'a T>> {
        let Some(wanted) = &self.id else { return Ok(reports.first()) };
        let found = reports.iter().find(|report| id(report) == wanted);
        found.map(Some).ok_or_else(|| Error::not_found(format!("the build has no report {wanted}")))
    }

    fn paging(&self, id: &str, total: usize) -> Markup {
        let next = self.skip.saturating_add(MAX_ROWS);
        html! {
            @if total > next { nav.paging aria-label="Rows" { a.button href={ "?id=" (encode(id)) "&skip=" (next) } { "Next" } } }
        }
    }
}

/// Each report's id and name, if there is more than one.
fn chooser<'a>(reports: impl ExactSizeIterator<Item = (&'a String, &'a String)>, chosen: &str) -> Markup {
    html! {
        @if reports.len() > 1 {
            nav.tabs aria-label="Reports" {
                @for (id, name) in reports { a href={ "?id=" (encode(id)) } aria-current=[(id == chosen).then_some("page")] { (name) } }
            }
        }
    }
}

fn gates(gates: &[Gate], unit: &str) -> Markup {
    let figure = |value: f64| format!("{}{unit}", (value * 100.0).round() / 100.0);
    html! {
        @for gate in gates {
            p.finding {
                (if gate.actual.is_none() { State::Skipped } else { gate.verdict.stage_result().into() })
                span.prose {
                    strong { (gate.name) }
                    @if let Some(actual) = gate.actual { " is " (figure(actual)) } @else { " is not known" }
                    ". Its gate at " (figure(gate.threshold)) " is " (gate.verdict) "."
                }
            }
        }
    }
}

fn compared_with<T>(page: &BuildPage, reference: Option<&Reference<T>>) -> Markup {
    let Some(Reference { job, number, .. }) = reference else {
        return html! { span.muted { "There was no earlier report to compare with." } };
    };
    let jobs = &page.visit.desk.jobs;
    let own = Some(page.id.job.clone()).filter(|own| jobs.full_name(own) == *job);
    html! {
        span.muted {
            "Compared with "
            @match own.or_else(|| jobs.job_named(job)) {
                Some(id) => a href=(build_url(&id, *number)) { (id) " #" (number) },
                None => { (job) " #" (number) }
            }
        }
    }
}
