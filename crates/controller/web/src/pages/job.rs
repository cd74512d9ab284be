//! A job's page: its trends and its history.

use axum::extract::RawQuery;
use axum::response::{IntoResponse, Redirect, Response};
use bailey_api::Pipeline;
use bailey_api::conditions::READY;
use bailey_core::{JobId, escape};
use bailey_jobs::{Jobs, Subject};
use jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};

use super::buttons::{scan_button, start_button};
use super::format::{ago, commit, job_url, soon, trail};
use super::layout::{Page, Visit};
use super::{branches, heads, history, job_list};
use crate::actions;
use crate::auth::Action;
use crate::error::{Error, Result};
use crate::query::Query;
use crate::target::Target;

pub async fn page(
    visit: Visit,
    target: Target,
    RawQuery(query): RawQuery,
    Query(choice): Query<history::Choice>,
) -> Result<Response> {
    let desk = &visit.desk;
    let job = match (target.job(&desk.jobs), target.full_name()) {
        (Err(_), folder) if desk.jobs.is_folder(&folder) => {
            return Ok(Redirect::to(&format!("/?q={}/", escape(&folder))).into_response());
        }
        (job, _) => job?,
    };
    let starter = visit.caller.may(Action::START_BUILDS).await?.then_some(&visit.caller.identity);
    let pipeline = desk.jobs.pipeline_of(&job);
    let refresh = Some(format!("?{}", query.unwrap_or_default()));
    visit.show(|| {
        let body = html! {
            div #heading data-live {
                div.heading {
                    h1 { (job_list::title(&job, pipeline.as_deref())) }
                    @let order = starter.and_then(|who| actions::order(&desk.jobs, &job).ok().filter(|it| it.is_open_to(who)));
                    @let may_scan = starter.is_some() && pipeline.as_ref().is_some_and(|it| it.spec.git.is_some() && !it.spec.disabled);
                    @if order.is_some() || may_scan {
                        div.actions {
                            @if may_scan { (scan_button(&job)) }
                            @if let Some(order) = order { (start_button(&job, &order, "primary")) }
                        }
                    }
                }
                @match &pipeline {
                    Some(pipeline) => (about(&desk.jobs, pipeline, &job)),
                    None if job == JobId::OneOff => {}
                    None => p.banner.aborted { "This Pipeline has been deleted. Its history stays for 30 days, in case it comes back." },
                }
            }
            div #history data-live {
                @match pipeline.as_ref().filter(|it| it.spec.multibranch.is_some() && job.branch().is_none()) {
                    Some(pipeline) => (branches::tables(desk, pipeline, starter)),
                    None => (history::of(&desk.builds, &job, choice)),
                }
            }
        };
        Ok(Page { title: job.to_string(), trail: trail(&job), refresh, body })
    })
}

pub async fn scan(visit: Visit, target: Target) -> Result<Redirect> {
    let jobs = &visit.desk.jobs;
    let job = target.job(jobs)?;
    let name = job.pipeline().filter(|_| jobs.pipeline_of(&job).is_some());
    let name = name.ok_or_else(|| Error::not_found(format!("{job} has no Pipeline to scan")))?;
    actions::scan(jobs, &visit.caller, Subject::Pipeline(name.into())).await?;
    Ok(Redirect::to(&job_url(&job)))
}

fn about(jobs: &Jobs, pipeline: &Pipeline, job: &JobId) -> Markup {
    let store = &jobs.store;
    html! {
        p.facts {
            @if let Some(request) = heads::pull_request(store, job) { (heads::request(&request)) }
            @else if let Some(description) = job_list::description(store, pipeline, job) { span.prose { (description) } }
            @if let Some(git) = &pipeline.spec.git {
                code { (git.url) }
                @if let Some(branch) = &git.branch { code { (branch) } }
                @if !pipeline.spec.disabled {
                    @if let Some(look) = jobs.signals.latest_look(&pipeline.name_any()) { span { "Scanned " (ago(look.ended)) } }
                    @if let Some(next) = jobs.next_scan(pipeline, Timestamp::now()) { span { "Next scan " (soon(next)) } }
                }
            }
        }
        @if pipeline.spec.disabled { p.banner.aborted { "This pipeline is disabled, and starts no builds." } }
        @if job.branch().is_some() && heads::head(store, job).is_none() {
            p.banner.aborted { "This branch or pull request is no longer built. Its history stays until retention removes it." }
        }
        @if let Some(skipped) = store.job(job).skipped.filter(|it| store.history(job).iter().all(|build| build.commit.as_ref() != Some(&it.commit))) {
            p.banner.aborted { "The latest commit, " (commit(&skipped.commit)) ", was skipped, as " (skipped.reason) "." }
        }
        @if let Some(problem) = job_list::problem(pipeline) { pre.banner.failure { (problem) } }
        @for trouble in pipeline.status.iter().flat_map(|status| &status.conditions).filter(|it| it.type_ != READY) {
            pre.banner.unstable { (trouble.message) }
        }
    }
}
