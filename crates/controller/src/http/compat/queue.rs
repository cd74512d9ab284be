//! Starting builds, and the queue items by which clients follow them.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::request::Call;
use super::tree::Tree;
use super::{items, runs};
use crate::http::actions;
use crate::http::builds::Found;
use crate::http::error::Error;
use crate::store::RunId;

/// A Build's id in the queue: the first 48 bits of its UID, which any client's numbers hold exactly.
pub fn id_of(uid: &str) -> u64 {
    uid.chars()
        .filter_map(|digit| digit.to_digit(16))
        .take(12)
        .fold(0, |id, digit| id << 4 | u64::from(digit))
}

pub async fn start(call: Call) -> Result<Response, Error> {
    let order = actions::order(&call.controller, &call.job()?)?;
    let values = call.values(&order.declared)?;
    let found = actions::start(&call.controller, &call.caller, order, values).await?;
    let item = format!("{}/queue/item/{}/", call.origin, id_of(&found.build.uid().unwrap_or_default()));
    Ok((StatusCode::CREATED, [(LOCATION, item)]).into_response())
}

pub async fn list(call: Call) -> Result<Json<Value>, Error> {
    let runs = call.controller.runs.watch().borrow().values().cloned().collect_vec();
    let waiting =
        runs.iter().filter(|run| run.status().start_time.is_none() && run.status().result.is_none());
    let found = waiting.filter_map(|run| Found::by_id(&call.controller, run.id.clone()).ok()?);
    let items =
        found.sorted_by_key(|it| it.build.creation_timestamp()).map(|it| describe(&call, &it)).collect_vec();
    Ok(call.answer(json!({"_class": "hudson.model.Queue", "items": items, "discoverableItems": []})))
}

pub async fn item(Path(id): Path<String>, call: Call) -> Result<Json<Value>, Error> {
    Ok(call.answer(describe(&call, &find(&call, &id)?)))
}

pub async fn cancel(call: Call) -> Result<(), Error> {
    let found = find(&call, call.field("id")?)?;
    match found.build.status.as_ref().and_then(|status| status.start_time.as_ref()) {
        None => actions::abort(&call.controller, &call.caller, &found.build).await,
        Some(_) => Ok(()),
    }
}

fn find(call: &Call, id: &str) -> Result<Found, Error> {
    let store = &call.controller.store;
    let run = store.jobs().into_iter().find_map(|job| {
        let number = store.history(&job).iter().find(|build| id.parse() == Ok(id_of(&build.uid)))?.number;
        Some(RunId { job, number })
    });
    let found = run.map(|run| Found::by_id(&call.controller, run)).transpose()?.flatten();
    found.ok_or_else(|| Error::not_found(format!("there is no queue item {id}")))
}

fn describe(call: &Call, found: &Found) -> Value {
    let status = found.build.status.clone().unwrap_or_default();
    let (has_started, has_left) =
        (status.start_time.is_some(), status.start_time.is_some() || status.result.is_some());
    let id = id_of(&found.build.uid().unwrap_or_default());
    let brief = Tree::Depth(-1);
    let item = json!({
        "_class": if has_left { "hudson.model.Queue$LeftItem" } else { "hudson.model.Queue$BuildableItem" },
        "id": id,
        "url": format!("queue/item/{id}/"),
        "task": items::item(call, &call.controller.full_name(&found.id.job), &brief),
        "actions": runs::actions_of(call, found),
        "params": "",
        "why": status.message.filter(|_| !has_left),
        "blocked": false,
        "buildable": !has_left,
        "stuck": false,
        "inQueueSince": found.build.creation_timestamp().map(|time| time.0.as_millisecond()),
    });
    let executable = has_started.then(|| runs::reference(call, found.id.clone(), &brief));
    if has_left {
        items::extend(item, json!({"cancelled": !has_started, "executable": executable}))
    } else {
        item
    }
}
