//! Status badges, at the addresses of Jenkins's embeddable-build-status plugin.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bailey_api::{BuildResult, Selector};
use bailey_core::JobId;
use bailey_jobs::Jobs;
use maud::{Markup, html};
use serde::Deserialize;

use super::auth::Gate;
use super::error::{Error, Result};
use super::query::Query;
use super::target::Target;

const GREY: &str = "#6e7781";
const MAX_SUBJECT_CHARS: usize = 60;

pub fn routes(jobs: Arc<Jobs>, gate: Arc<Gate>) -> Router {
    let places = ["/JOB/badge", "/BUILD/badge", "/buildStatus"].into_iter();
    let paths = places.flat_map(|place| ["icon", "icon.svg", "text"].map(|form| format!("{place}/{form}")));
    paths.fold(Router::new(), |routes, path| routes.route(&path, get(badge))).with_state((jobs, gate))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    job: String,
    build: String,
    subject: Option<String>,
}

async fn badge(
    State((jobs, gate)): State<(Arc<Jobs>, Arc<Gate>)>,
    headers: HeaderMap,
    target: Result<Target>,
    uri: Uri,
    Query(options): Query<Options>,
) -> Result<Response> {
    let names = options.job.splitn(2, '/').map(String::from).collect();
    let target = target.unwrap_or(Target { names, build: None });
    let job = target.job(&jobs);
    let pipeline = job.as_ref().ok().and_then(JobId::pipeline).and_then(|it| jobs.pipelines.get(it));
    // Asked first, so that a stranger cannot tell a private pipeline from a missing one.
    if !pipeline.as_ref().is_some_and(|pipeline| pipeline.spec.public_badge) {
        gate.caller(&headers).await?;
    }
    let selector = target.build.or(Selector::parse(&options.build));
    if selector.is_none() && !options.build.is_empty() {
        return Err(Error::bad_request("build must be a number, or a permalink such as lastSuccessfulBuild"));
    }
    let job = job?;
    let whole = pipeline.as_deref().filter(|_| job.branch().is_none());
    let job = whole.and_then(|it| crate::pages::foremost_branch(&jobs.store, it)).unwrap_or(job);
    let (word, colour) = match jobs.store.find(&job, selector.unwrap_or(Selector::LAST)) {
        _ if selector.is_none() && pipeline.is_some_and(|it| it.spec.disabled) => ("disabled", GREY),
        None => ("not run", GREY),
        Some(build) => appearance(build.result),
    };
    if uri.path().ends_with("text") {
        return Ok(word.into_response());
    }
    let subject: String =
        options.subject.as_deref().unwrap_or("build").chars().take(MAX_SUBJECT_CHARS).collect();
    Ok(([(CONTENT_TYPE, "image/svg+xml")], image(&subject, word, colour).into_string()).into_response())
}

fn appearance(result: Option<BuildResult>) -> (&'static str, &'static str) {
    match result {
        None => ("running", "#0969da"),
        Some(BuildResult::Success) => ("passing", "#1a7f37"),
        Some(BuildResult::Unstable) => ("unstable", "#9a6700"),
        Some(BuildResult::Failure) => ("failing", "#cf222e"),
        Some(BuildResult::Aborted) => ("aborted", GREY),
        Some(BuildResult::NotBuilt) => ("not run", GREY),
    }
}

fn image(subject: &str, word: &str, colour: &str) -> Markup {
    const PADDING: usize = 6;
    let [left, right] = [subject, word].map(|text| text.chars().count() * 13 / 2 + 2 * PADDING);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="20" role="img" {
            title { (subject) ": " (word) }
            clipPath #round { rect width=(left + right) height="20" rx="3" {} }
            g clip-path="url(#round)" {
                rect width=(left) height="20" fill="#444d56" {}
                rect x=(left) width=(right) height="20" fill=(colour) {}
            }
            g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle" {
                text x=(left / 2) y="14" { (subject) }
                text x=(left + right / 2) y="14" { (word) }
            }
        }
    }
}
