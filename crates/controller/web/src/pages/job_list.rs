//! A table of jobs with their recent results: a team's pipelines, or one pipeline's branches.

use std::sync::Arc;

use bailey_api::Identity;
use bailey_api::{Pipeline, conditions};
use bailey_core::JobId;
use bailey_jobs::Jobs;
use bailey_store::{Store, Summary};
use maud::{Markup, html};

use super::buttons::start_button;
use super::format::{ago, build_url, duration, elapsed, job_name, job_url};
use super::state::State;
use super::{heads, trends};
use crate::actions;
use crate::desk::Desk;

pub struct Row {
    job: JobId,
    pipeline: Option<Arc<Pipeline>>,
    pub name: String,
    /// The job whose builds are shown, which for a multibranch Pipeline is one of its branches.
    shown: JobId,
    /// The newest first.
    pub recent: Vec<Summary>,
}

impl Row {
    pub fn of(jobs: &Jobs, job: JobId) -> Self {
        let pipeline = jobs.pipeline_of(&job);
        let whole = pipeline.as_deref().filter(|_| job.branch().is_none());
        let shown = whole.and_then(|it| heads::foremost(&jobs.store, it)).unwrap_or_else(|| job.clone());
        let mut recent = jobs.store.history(&shown);
        recent.truncate(trends::RECENT);
        Self { name: title(&job, pipeline.as_deref()), job, pipeline, shown, recent }
    }

    /// Whether its name, its Pipeline's own or its description has `text`, which is in lower case.
    pub fn mentions(&self, text: &str) -> bool {
        let description = self.pipeline.as_ref().and_then(|pipeline| pipeline.spec.description.as_deref());
        [Some(&*self.name), self.job.pipeline(), description]
            .into_iter()
            .flatten()
            .any(|it| it.to_lowercase().contains(text))
    }
}

/// Like [`job_name`], but a Pipeline goes by its full name.
pub fn title(job: &JobId, pipeline: Option<&Pipeline>) -> String {
    pipeline.filter(|_| job.branch().is_none()).map_or_else(|| job_name(job), |pipeline| pipeline.full_name())
}

/// A Pipeline's description, or a pull request's title.
pub fn description(store: &Store, pipeline: &Pipeline, job: &JobId) -> Option<String> {
    match job.branch() {
        Some(_) => Some(heads::pull_request(store, job)?.title),
        None => pipeline.spec.description.clone(),
    }
}

/// Why a Pipeline's Jenkinsfile cannot run.
pub fn problem(pipeline: &Pipeline) -> Option<&str> {
    let ready = conditions::find(&pipeline.status.as_ref()?.conditions, conditions::READY)?;
    (ready.status == "False").then_some(&ready.message)
}

pub fn table<'a>(
    desk: &Desk,
    kind: &str,
    rows: impl IntoIterator<Item = &'a Row>,
    starter: Option<&Identity>,
) -> Markup {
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
                tbody { @for it in rows { (row(desk, it, starter)) } }
            }
        }
    }
}

fn row(desk: &Desk, row: &Row, starter: Option<&Identity>) -> Markup {
    let (last, pipeline) = (row.recent.first(), row.pipeline.as_deref());
    // Only a build's run knows whether it waits for input.
    let state = last.map_or(State::NotBuilt, |last| {
        desk.builds.runs.get(&last.uid).map_or(last.into(), |run| State::from(&*run.build()))
    });
    html! {
        tr {
            td.subject {
                div {
                    (state)
                    span.named {
                        a.name.clip href=(job_url(&row.job)) { (row.name) }
                        @match pipeline.filter(|_| row.job.branch().is_none()) {
                            Some(it) if it.spec.disabled => { " " span.chip { "Disabled" } }
                            Some(it) if problem(it).is_some() => { " " span.chip.failure { "Not ready" } }
                            _ => {}
                        }
                    }
                    @if let Some(text) = pipeline.and_then(|it| description(&desk.jobs.store, it, &row.job)) {
                        span.muted.clip { (text) }
                    }
                }
            }
            td.wide.fit { (trends::recent(&row.shown, &row.recent)) }
            td.fit {
                @if let Some(last) = last {
                    a href=(build_url(&row.shown, last.number)) {
                        @if row.shown != row.job { span.wide { (job_name(&row.shown)) " " } }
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
                @if let Some(order) = actions::order(&desk.jobs, &row.job).ok().filter(|order| starter.is_some_and(|who| order.is_open_to(who))) {
                    (start_button(&row.job, &order, "compact"))
                }
            }
        }
    }
}
