//! What a client asks of the server as a whole: its version, who it is talking to, and the linter.

use axum::Json;
use axum::http::HeaderValue;
use axum::response::Response;
use bailey_core::Source;
use serde_json::{Value, json};

use super::items;
use super::request::Call;
use crate::error::{Error, Result};

/// The release whose API this follows. Clients choose their calls by it.
const JENKINS_VERSION: &str = "2.568.2";
const MAX_ERROR_CHARS: usize = 1000;

pub async fn add_headers(mut response: Response) -> Response {
    let error = response.extensions().get::<Error>().map(|error| {
        let printable = error.message.chars().map(|c| if c.is_ascii_graphic() { c } else { ' ' });
        printable.take(MAX_ERROR_CHARS).collect::<String>()
    });
    let headers = response.headers_mut();
    headers.insert("x-jenkins", HeaderValue::from_static(JENKINS_VERSION));
    if let Some(Ok(error)) = error.map(HeaderValue::try_from) {
        headers.insert("x-error", error);
    }
    response
}

pub async fn root(call: Call) -> Result<Json<Value>> {
    let view = json!({"_class": "hudson.model.AllView", "name": "all", "url": call.url("")});
    call.answer_with(|| {
        json!({
            "_class": "hudson.model.Hudson",
            "description": format!("Bailey instance {}", call.desk.cluster.config.instance),
            "jobs": items::children(&call, "", &call.tree),
            "mode": "NORMAL",
            "nodeName": "",
            "numExecutors": 0,
            "primaryView": view,
            "quietingDown": false,
            "url": call.url(""),
            "useCrumbs": true,
            "useSecurity": true,
            "views": [view],
        })
    })
}

/// Always the caller, since the controller knows of nobody else.
pub async fn user(call: Call) -> Json<Value> {
    let identity = &call.caller.identity;
    call.answer(json!({
        "_class": "hudson.model.User",
        "id": identity.user,
        "name": identity.user,
        "fullName": identity.user,
        "absoluteUrl": format!("{}/me", call.origin),
        "description": null,
        "property": [],
        "authenticated": true,
        "anonymous": false,
        "authorities": identity.groups,
    }))
}

/// Some clients insist on a crumb. None is checked: posts from other sites are told by their origin.
pub async fn crumb(call: Call) -> Json<Value> {
    call.answer(json!({"_class": "hudson.security.csrf.DefaultCrumbIssuer", "crumb": "unused", "crumbRequestField": "Jenkins-Crumb"}))
}

pub async fn plugins(call: Call) -> Json<Value> {
    call.answer(json!({"_class": "hudson.LocalPluginManager", "plugins": []}))
}

pub async fn computers(call: Call) -> Json<Value> {
    call.answer(json!({"_class": "hudson.model.ComputerSet", "computer": []}))
}

pub async fn lint_as_text(call: Call) -> Result<String> {
    Ok(match lint(&call).await? {
        None => "Jenkinsfile successfully validated.\n".into(),
        Some(errors) => format!("Errors encountered validating Jenkinsfile:\n{errors}\n"),
    })
}

pub async fn lint_as_json(call: Call) -> Result<Json<Value>> {
    let data = match lint(&call).await? {
        None => json!({"result": "success"}),
        Some(errors) => json!({"result": "failure", "errors": [{"error": errors}]}),
    };
    Ok(Json(json!({"status": "ok", "data": data})))
}

async fn lint(call: &Call) -> Result<Option<String>> {
    let findings = (call.desk.linter)(None, Source::inline(Some(call.field("jenkinsfile")?))).await;
    Ok(findings.iter().find(|finding| finding.is_error()).map(ToString::to_string))
}
