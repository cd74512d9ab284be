//! A table of jobs with their recent results: a team's pipelines, or one pipeline's branches.

use bailey_api::{Pipeline, conditions};
use maud::{Markup, html};

use super::format::{ago, build_url, duration, elapsed, job_url};
use super::start::start_button;
use super::state::State;
use super::{branches, trends};
use crate::Controller;
use crate::http::actions::{self, Order};
use crate::store::{JobId, Summary};

pub struct Row {
    job: JobId,
    pub name: String,
    description: Option<String>,
    /// Why it does not run, in a word or two.
    flag: Option<&'static str>,
    /// Nothing if it cannot be started.
    order: Option<Order>,
    /// The job whose builds are shown, which for a multibranch Pipeline is one of its branches.
    shown: JobId,
    state: State,
    /// The newest first.
    pub recent: Vec<Summary>,
}

impl Row {
    pub fn of(controller: &Controller, job: JobId) -> Self {
        let pipeline = controller.pipeline_of(&job);
        let whole = pipeline.as_deref().filter(|_| job.branch().is_none());
        let shown = whole.and_then(|it| branches::foremost(controller, it)).unwrap_or_else(|| job.clone());
        let mut recent = controller.store.history(&shown);
        recent.truncate(trends::RECENT);
        // Only a build's run knows whether it waits for input.
        let run = recent.first().and_then(|last| controller.runs.get(&last.uid));
        Self {
            state: run
                .map(|run| State::from(&run.build()))
                .or(recent.first().map(State::from))
                .unwrap_or(State::NotBuilt),
            name: title(&job, pipeline.as_deref()),
            description: pipeline.as_ref().and_then(|pipeline| description(controller, pipeline, &job)),
            flag: whole.and_then(|pipeline| {
                if pipeline.spec.disabled { Some("Disabled") } else { problem(pipeline).map(|_| "Not ready") }
            }),
            order: actions::order(controller, &job).ok(),
            shown,
            recent,
            job,
        }
    }
}

/// Like [`name`], but a Pipeline goes by its full name.
pub fn title(job: &JobId, pipeline: Option<&bailey_api::Pipeline>) -> String {
    pipeline.filter(|_| job.branch().is_none()).map_or_else(|| name(job), |pipeline| pipeline.full_name())
}

pub fn name(job: &JobId) -> String {
    job.branch().or(job.pipeline()).unwrap_or("One-off builds").into()
}

/// A Pipeline's description, or a pull request's title.
pub fn description(controller: &Controller, pipeline: &Pipeline, job: &JobId) -> Option<String> {
    match job.branch() {
        Some(_) => Some(branches::head(controller, job)?.pull_request?.title),
        None => pipeline.spec.description.clone(),
    }
}

/// Why a Pipeline's Jenkinsfile cannot run.
pub fn problem(pipeline: &Pipeline) -> Option<&str> {
    let ready = conditions::find(&pipeline.status.as_ref()?.conditions, conditions::READY)?;
    (ready.status == "False").then_some(&ready.message)
}

pub fn table<'a>(kind: &str, rows: impl IntoIterator<Item = &'a Row>, may_start: bool) -> Markup {
    html! {
        div.card {
            table.jobs {
                thead { tr {
                    th { (kind) }
                    th.wide { "Recent builds" }
                    th.fit { "Last build" }
                    th.wide.number { "Duration" }
                    th.fit { span.unseen { "Actions" } }
                } }
                tbody { @for it in rows { (row(it, may_start)) } }
            }
        }
    }
}

fn row(row: &Row, may_start: bool) -> Markup {
    let last = row.recent.first();
    html! {
        tr {
            td.subject {
                div {
                    (row.state)
                    span.clip {
                        a.name href=(job_url(&row.job)) { (row.name) }
                        @if let Some(flag) = row.flag { " " span.chip { (flag) } }
                    }
                    @if let Some(description) = &row.description { span.muted.clip { (description) } }
                }
            }
            td.wide.fit { (trends::recent(&row.shown, &row.recent)) }
            td.fit {
                @if let Some(last) = last {
                    a href=(build_url(&row.shown, last.number)) {
                        @if row.shown != row.job { span.wide { (name(&row.shown)) " " } }
                        "#" (last.number)
                    }
                    @if let Some(started) = last.started { " " span.muted { (ago(started)) } }
                } @else {
                    span.muted { "Never" }
                }
            }
            td.wide.number.muted {
                @if let Some(Summary { started: Some(started), finished, .. }) = last {
                    (duration(elapsed(*started, *finished)))
                }
            }
            td.fit {
                @if let Some(order) = row.order.as_ref().filter(|_| may_start) {
                    (start_button(&row.job, order, "compact"))
                }
            }
        }
    }
}
