//! The front page: what is under way, and every pipeline with its recent results.

use axum::extract::RawQuery;
use axum::response::Response;
use bailey_core::{JobId, Runs};
use itertools::Itertools;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::Deserialize;

use super::format::{build_url, duration, elapsed};
use super::job_list::{self, Row};
use super::layout::{Page, Visit, empty};
use super::state::State;
use crate::auth::Action;
use crate::desk::Desk;
use crate::error::Result;
use crate::query::Query;

const MAX_UNDER_WAY: usize = 12;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
}

pub async fn page(
    visit: Visit,
    RawQuery(query): RawQuery,
    Query(Search { q }): Query<Search>,
) -> Result<Response> {
    let starter = visit.caller.may(Action::START_BUILDS).await?.then_some(&visit.caller.identity);
    let desk = &visit.desk;
    let refresh = Some(format!("?{}", query.unwrap_or_default()));
    visit.show(|| {
        let mut rows = rows(desk);
        let has_any = !rows.is_empty();
        rows.retain(|row| row.mentions(&q.trim().to_lowercase()));
        let body = html! {
            div.heading {
                h1 { "Pipelines" }
                form.actions role="search" {
                    input type="search" name="q" value=(q) placeholder="Find a pipeline"
                        aria-label="Find a pipeline" aria-keyshortcuts="/";
                }
            }
            div #under-way data-live { (under_way(&desk.builds.runs)) }
            div #pipelines data-live {
                @if !rows.is_empty() {
                    (job_list::table(desk, "Pipeline", &rows, starter))
                } @else if has_any {
                    (empty("No pipeline has that name or description", html! { a href="/" { "Show them all" } }))
                } @else {
                    (empty("No pipelines yet", html! {
                        "A job admin can apply a Pipeline in " code { (desk.cluster.config.namespace) }
                        ", or try a script with " code { "bailey build -f Jenkinsfile" } "."
                    }))
                }
            }
        };
        Ok(Page { title: "Pipelines".into(), refresh, body, ..Page::default() })
    })
}

fn rows(desk: &Desk) -> Vec<Row> {
    let pipelines = desk.jobs.pipelines.all();
    let jobs = pipelines.iter().map(|pipeline| JobId::Pipeline(pipeline.name_any()));
    let one_off = Some(Row::of(&desk.jobs, JobId::OneOff)).filter(|row| !row.recent.is_empty());
    jobs.map(|job| Row::of(&desk.jobs, job)).chain(one_off).collect()
}

fn under_way(runs: &Runs) -> Markup {
    let runs = runs.all();
    let open = runs.iter().map(|run| (&run.id, run.build())).filter(|(_, build)| build.result().is_none());
    let runs = open
        .sorted_by_cached_key(|(id, it)| (State::from(&**it), it.creation_timestamp(), *id))
        .collect_vec();
    html! {
        @if !runs.is_empty() {
            ul.under-way aria-label="Builds under way" {
                @for (id, build) in runs.iter().take(MAX_UNDER_WAY) {
                    @let (state, status) = (State::from(&**build), build.status.clone().unwrap_or_default());
                    li {
                        a class={ "card " (state.class()) } href=(build_url(&id.job, id.number)) {
                            (state)
                            strong.clip { (id) }
                            span.muted { @if let Some(started) = status.start_time { (duration(elapsed(started.0, None))) } }
                            span.muted.clip { (status.message.as_deref().unwrap_or(state.word())) }
                        }
                    }
                }
                @if runs.len() > MAX_UNDER_WAY { li.muted { "and " (runs.len() - MAX_UNDER_WAY) " more" } }
            }
        }
    }
}
