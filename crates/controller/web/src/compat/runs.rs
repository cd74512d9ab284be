//! A build: its facts, its log and its tests, and stopping or deleting it.

use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use bailey_api::{Build, Parameter, Selector};
use bailey_core::{RunId, blocking, log_extent, recorded};
use bailey_record::Change;
use bailey_store::Summary;
use futures::{StreamExt, stream};
use itertools::Itertools;
use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::json::{queue_id, value};
use super::request::{Call, redirect};
use super::tree::Tree;
use crate::actions;
use crate::auth::Action;
use crate::error::{Error, Result};
use crate::found::Found;

const RUN_CLASS: &str = "org.jenkinsci.plugins.workflow.job.WorkflowRun";
const TEXT: &str = "text/plain;charset=UTF-8";
/// Some clients ask for more of a log without a pause, so the answer waits this long for some.
const LOG_PATIENCE: Duration = Duration::from_millis(500);

pub async fn describe(call: Call) -> Result<Json<Value>> {
    Ok(call.answer(blocking(|| details(&call, &call.build()?))?))
}

pub async fn number(call: Call) -> Result<String> {
    Ok(call.build()?.id.number.to_string())
}

/// A build as a field of something else: only named, unless `tree` wants more.
pub fn reference(call: &Call, id: RunId, tree: &Tree) -> Value {
    let brief = json!({"_class": RUN_CLASS, "number": id.number, "url": call.build_url(&id)});
    let is_wanted = !tree.is_brief() && !call.asks_too_much();
    let found = is_wanted.then(|| Found::by_id(&call.desk.builds, id).ok()?).flatten();
    let Some(mut build) = found.and_then(|found| details(call, &found).ok()) else { return brief };
    if let Value::Object(fields) = &mut build {
        fields.retain(|name, _| name == "_class" || tree.child(name).is_some());
    }
    call.count(&build);
    build
}

/// When a build started and how long it has run, in milliseconds.
pub fn timing(build: &Build) -> (i64, i64) {
    let start = build.start_time().or(build.creation_timestamp().map(|time| time.0)).unwrap_or_default();
    let end = build.status.as_ref().and_then(|status| status.completion_time.as_ref());
    let end = end.map_or_else(Timestamp::now, |time| time.0);
    (start.as_millisecond(), end.as_millisecond() - start.as_millisecond())
}

fn details(call: &Call, found: &Found) -> Result<Value> {
    let Found { id, build, .. } = found;
    let status = build.status.clone().unwrap_or_default();
    let (artifacts, changes, tests) =
        found.read(|it| Ok((it.artifacts()?, it.changes()?, it.test_counts()?)))?;
    let artifacts = artifacts.iter().map(|artifact| {
        let name = artifact.path.rsplit('/').next();
        json!({"fileName": name, "displayPath": name, "relativePath": artifact.path})
    });
    let change_set = json!({"_class": "hudson.plugins.git.GitChangeSetList", "kind": "git", "items": changes.iter().map(change).collect_vec()});
    let mut actions = actions_of(call, found);
    actions.extend((tests.total() > 0).then(|| {
        json!({"_class": "hudson.tasks.junit.TestResultAction", "urlName": "testReport",
            "totalCount": tests.total(), "failCount": tests.failed, "skipCount": tests.skipped})
    }));
    let neighbours = [Selector::Before(id.number, |_| true), Selector::After(id.number)];
    let [previous, next] = neighbours.map(|selector| call.desk.jobs.store.find(&id.job, selector));
    let link = |it: Summary| reference(call, RunId { number: it.number, ..id.clone() }, &Tree::BRIEF);
    let took = |it: &Summary| Some(it.finished?.as_millisecond() - it.started?.as_millisecond());
    let display_name = status.display_name.unwrap_or_else(|| format!("#{}", id.number));
    let (started, duration) = timing(build);
    Ok(json!({
        "_class": RUN_CLASS,
        "number": id.number,
        "id": id.number.to_string(),
        "url": call.build_url(id),
        "fullDisplayName": format!("{} {display_name}", call.desk.jobs.full_name(&id.job).replace('/', " » ")),
        "displayName": display_name,
        "description": status.description,
        "building": status.result.is_none(),
        "inProgress": status.result.is_none(),
        "result": status.result,
        "timestamp": started,
        "duration": if status.result.is_some() { duration } else { 0 },
        "estimatedDuration": previous.as_ref().and_then(took).unwrap_or(-1),
        "queueId": queue_id(build.metadata.uid.as_deref().unwrap_or_default()),
        "keepLog": false,
        "executor": null,
        "actions": actions,
        "artifacts": artifacts.collect_vec(),
        "changeSets": Vec::from_iter((!changes.is_empty()).then_some(change_set)),
        "culprits": changes.iter().map(|change| &change.author).unique().map(|name| json!({"fullName": name})).collect_vec(),
        "previousBuild": previous.map(link),
        "nextBuild": next.map(link),
    }))
}

fn change(change: &Change) -> Value {
    json!({
        "_class": "hudson.plugins.git.GitChangeSet",
        "commitId": change.commit,
        "id": change.commit,
        "author": {"fullName": change.author},
        "authorEmail": change.email,
        "timestamp": change.time.as_millisecond(),
        "msg": change.message.lines().next(),
        "comment": change.message,
        "affectedPaths": change.paths,
    })
}

/// A build's cause, parameters and commit.
pub fn actions_of(call: &Call, Found { id, build, .. }: &Found) -> Vec<Value> {
    let causes =
        Vec::from_iter(call.desk.jobs.causes(&id.job, build).iter().map(bailey_api::Cause::to_jenkins));
    let values = values_of(build, &call.desk.jobs.parameters(&id.job));
    let commit = build.status.as_ref().and_then(|status| status.commit.as_ref());
    let actions = [
        Some(json!({"_class": "hudson.model.CauseAction", "causes": causes})),
        (!values.is_empty()).then(|| json!({"_class": "hudson.model.ParametersAction", "parameters": values})),
        commit.map(|commit| json!({"_class": "hudson.plugins.git.util.BuildData", "lastBuiltRevision": {"SHA1": commit}})),
    ];
    actions.into_iter().flatten().collect()
}

/// Until a build has recorded its values, the defaults that it is going to get stand in.
fn values_of(build: &Build, declared: &[Parameter]) -> Vec<Value> {
    let known = recorded::of(build, declared);
    let is_to_come = build.result().is_none() && build.status.iter().all(|it| it.parameters.is_empty());
    let defaults = declared.iter().filter(|it| is_to_come && !build.spec.parameters.contains_key(&it.name));
    let defaults = defaults.filter_map(|it| Some(value(&it.name, it.kind, Some(it.default_value()?))));
    known.iter().map(|it| value(&it.name, it.kind, it.plain())).chain(defaults).collect()
}

pub async fn console(call: Call) -> Result<Response> {
    Ok(([(CONTENT_TYPE, TEXT)], Body::from_stream(call.build()?.log_text()?)).into_response())
}

/// The log from byte `start`, with the offset to ask for next.
pub async fn console_from(call: Call) -> Result<Response> {
    let found = call.build()?;
    let start = call.form.get("start").and_then(|start| start.parse().ok()).unwrap_or(0);
    found.await_log_past(start, LOG_PATIENCE).await;
    let record = found.record()?;
    let (size, is_whole) = record.as_ref().map_or((0, false), |record| log_extent(record.log()));
    let text = record.map(|record| record.log().bytes(if start > size { 0 } else { start }..size));
    let more = (!is_whole).then_some([("x-more-data", "true")]);
    let body = Body::from_stream(stream::iter(text).flatten());
    Ok(([(CONTENT_TYPE, TEXT)], [("x-text-size", size)], more, body).into_response())
}

pub async fn stop(call: Call) -> Result<Response> {
    let found = call.build()?;
    actions::abort(&call.desk.builds.objects, &call.caller, &found.build).await?;
    Ok(redirect(call.build_url(&found.id)))
}

pub async fn delete(call: Call) -> Result<Response> {
    call.caller.require(Action { verb: "delete", resource: "builds" }).await?;
    let Found { id, .. } = call.build()?;
    let builds = &call.desk.builds;
    let finished = builds.store.find(&id.job, Selector::Numbered(id.number)).filter(|it| it.result.is_some());
    let finished =
        finished.ok_or_else(|| Error::bad_request(format!("{id} has not finished; stop it first")))?;
    builds.runs.until(|| builds.runs.get(&finished.uid).is_none()).await;
    builds.delete_object(&finished).await?;
    builds.store.remove(&id)?;
    Ok(redirect(call.url(&call.name())))
}
