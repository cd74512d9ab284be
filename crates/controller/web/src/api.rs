//! The routes that the CLI uses.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use bailey_api::{Build, BuildSpec, Identity};
use bailey_cluster::Cache;
use bailey_core::{JobId, RunId, blocking};
use bailey_jobs::Subject;
use bailey_record::{Artifact, Explanation, Log, Record};
use bailey_store::Summary;
use futures::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use jiff::Timestamp;
use kube::Resource;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::auth::Caller;
use super::error::{Error, Result};
use crate::desk::Desk;
use crate::found::Found;
use crate::query::Query;
use crate::{actions, diff};

const MAX_LISTED: usize = 500;

pub fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/whoami", get(whoami))
        .route("/builds", get(builds))
        .route("/builds/{build}", get(build))
        .route("/builds/{build}/artifacts", get(artifacts))
        .route("/builds/{build}/artifacts/{*path}", get(artifact))
        .route("/builds/{build}/log", get(log))
        .route("/builds/{build}/explanation", get(explanation))
        .route("/reruns/check", post(check_rerun))
        .route("/pipelines/{name}/scan", post(scan_pipeline))
        .route("/organizations/{name}/scan", post(scan_organization))
}

async fn scan_pipeline(
    caller: Caller,
    State(desk): State<Arc<Desk>>,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    require_present(&desk.jobs.pipelines, &name).await?;
    scan(&desk, &caller, Subject::Pipeline(name)).await
}

async fn scan_organization(
    caller: Caller,
    State(desk): State<Arc<Desk>>,
    Path(name): Path<String>,
) -> Result<StatusCode> {
    require_present(&desk.organizations, &name).await?;
    scan(&desk, &caller, Subject::Organization(name)).await
}

/// Waits until the cache has the object's latest version.
async fn require_present<K>(objects: &Cache<K>, name: &str) -> Result<()>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync,
{
    objects
        .find(name)
        .await?
        .ok_or_else(|| Error::not_found(format!("there is no {} {name}", K::kind(&()))))?;
    objects.catch_up(name).await;
    Ok(())
}

async fn scan(desk: &Desk, caller: &Caller, subject: Subject) -> Result<StatusCode> {
    let is_done = actions::scan(&desk.jobs, caller, subject).await?;
    Ok(if is_done { StatusCode::OK } else { StatusCode::ACCEPTED })
}

/// Says why a restart or a replay would be refused, or else gives its diff. It starts nothing.
async fn check_rerun(
    caller: Caller,
    State(desk): State<Arc<Desk>>,
    Json(spec): Json<BuildSpec>,
) -> Result<String> {
    // A diff shows a library's code.
    if spec.brings_code() {
        caller.require_job_admin().await?;
    }
    let (_, plan) = actions::order_rerun(&desk, spec.clone())?;
    blocking(|| {
        let edits = spec.replay.iter().map(|replay| diff::planned(&plan, replay)).flatten_ok();
        let named = edits.map_ok(|edit| format!("--- {0}\n+++ {0}\n{1}", edit.file, diff::unified(&edit)));
        Ok(named.collect::<Result<_, _>>()?)
    })
}

async fn explanation(
    State(desk): State<Arc<Desk>>,
    Path(reference): Path<String>,
) -> Result<Json<Explanation>> {
    let found = Found::by_reference(&desk.builds, &reference).await?;
    blocking(|| found.read(Record::explanation)).map(Json)
}

async fn whoami(caller: Caller) -> Json<Identity> {
    Json(caller.identity)
}

#[derive(Deserialize)]
struct ListQuery {
    pipeline: Option<String>,
    limit: Option<usize>,
}

/// The latest builds: first those that wait, then by their start. A Pipeline's name covers its branches.
async fn builds(State(desk): State<Arc<Desk>>, Query(query): Query<ListQuery>) -> Result<Json<Vec<Build>>> {
    let wanted = query.pipeline.as_deref().map(JobId::parse);
    let covers =
        |it: &JobId, job: &JobId| it == job || (it.branch().is_none() && it.pipeline() == job.pipeline());
    let age = |build: &Summary| build.started.or(build.finished).unwrap_or(Timestamp::MAX);
    let store = &desk.jobs.store;
    let jobs = store.jobs().into_iter().filter(|job| wanted.as_ref().is_none_or(|it| covers(it, job)));
    let all = jobs.flat_map(|job| {
        store.select(&job, |build| Some((age(build), RunId { job: job.clone(), number: build.number })))
    });
    let latest = all.k_largest(query.limit.unwrap_or(MAX_LISTED).min(MAX_LISTED));
    let found = latest.filter_map(|(_, id)| Found::by_id(&desk.builds, id).transpose());
    blocking(|| found.map_ok(|found| found.build).try_collect()).map(Json)
}

async fn artifacts(
    State(desk): State<Arc<Desk>>,
    Path(reference): Path<String>,
) -> Result<Json<Vec<Artifact>>> {
    Found::by_reference(&desk.builds, &reference).await?.read(Record::artifacts).map(Json)
}

async fn artifact(
    State(desk): State<Arc<Desk>>,
    Path((reference, path)): Path<(String, String)>,
    request: Request,
) -> Result<Response> {
    let found = Found::by_reference(&desk.builds, &reference).await?;
    super::pages::artifact_file(found, &path, request).await
}

async fn build(State(desk): State<Arc<Desk>>, Path(reference): Path<String>) -> Result<Json<Build>> {
    Ok(Json(Found::by_reference(&desk.builds, &reference).await?.build))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LogQuery {
    follow: bool,
    offset: u64,
}

async fn log(
    caller: Caller,
    State(desk): State<Arc<Desk>>,
    Path(reference): Path<String>,
    Query(LogQuery { follow, offset }): Query<LogQuery>,
) -> Result<impl IntoResponse> {
    let found = Found::by_reference(&desk.builds, &reference).await?;
    // Inside the stream, so that the headers go out while the build is still queued.
    let text = stream::once(async move {
        if follow {
            found.started().await;
        }
        let record = found.record().map_err(io::Error::other)?;
        let bytes = |log: &Log| log.bytes(offset..if follow { u64::MAX } else { log.size() });
        io::Result::Ok(stream::iter(record.map(|record| bytes(record.log()))).flatten())
    });
    let headers = [(CONTENT_TYPE, "text/plain; charset=utf-8"), (CACHE_CONTROL, "no-store")];
    let unbuffered = [("x-accel-buffering", "no")];
    Ok((headers, unbuffered, Body::from_stream(caller.while_member(text.try_flatten()))))
}
