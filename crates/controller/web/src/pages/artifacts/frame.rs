//! An HTML artifact with its scripts running. It is in a frame whose origin is no one's, so it has neither the
//! login's cookie nor a way to read the pages or the API. A pass in its address lets it fetch its own files.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY,
};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use bailey_api::REPORT_PATH;
use bailey_jobs::Builds;
use bailey_record::Record;
use maud::html;
use percent_encoding::utf8_percent_encode;

use super::{ESCAPED, download, url};
use crate::auth::Gate;
use crate::error::{Error, Result};
use crate::found::Found;
use crate::pages::build::BuildPage;
use crate::pages::format::build_url;
use crate::pages::layout::{Page, icon};

/// Without `allow-same-origin`. A window that it opens is an ordinary one, as if any other site had opened it.
const POLICY: &str = "sandbox allow-scripts allow-downloads allow-modals allow-popups allow-popups-to-escape-sandbox \
                      allow-top-navigation-by-user-activation; \
                      default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'none'";
const INDEX: &str = "index.html";

pub fn report_routes(builds: Arc<Builds>, gate: Arc<Gate>) -> Router {
    Router::new().route(&format!("{REPORT_PATH}{{*path}}"), get(file)).with_state((builds, gate))
}

fn header<'a>(request: &'a Request, name: &str) -> &'a str {
    request.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn is_html(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, end)| ["html", "htm", "xhtml"].contains(&&*end.to_ascii_lowercase()))
}

/// Whether a browser is opening this file as a page of its own.
pub fn is_wanted_for(path: &str, request: &Request) -> bool {
    is_html(path)
        && header(request, "sec-fetch-dest") == "document"
        && request.uri().query() != Some("download")
}

pub fn page(page: BuildPage, path: &str, query: Option<&str>) -> Result<Response> {
    page.visit.show(|| {
        let report = page.read(Record::reports)?.into_iter().find(|it| path.starts_with(&format!("{}/", it.folder)));
        let (title, folder) = report.map_or((path.into(), String::new()), |it| (it.name, format!("{}/", it.folder)));
        let pass = page.visit.caller.pass_to(page.id.clone(), folder.clone());
        let query = query.map(|query| format!("?{query}")).unwrap_or_default();
        let body = html! {
            div.heading {
                h1 { (title) }
                div.actions { a.button href={ (url(&page.url, &folder)) "*zip*/report.zip" } download { (icon("download")) "Download" } }
            }
            iframe #report title=(title) src={ (REPORT_PATH) (pass) "/" (utf8_percent_encode(&path[folder.len()..], ESCAPED)) (query) } {}
        };
        Ok(Page { title, trail: page.trail(), refresh: None, body })
    })
}

async fn file(
    State((builds, gate)): State<(Arc<Builds>, Arc<Gate>)>,
    Path(path): Path<String>,
    request: Request,
) -> Result<Response> {
    let (secret, inside) = path.split_once('/').unwrap_or((&path, ""));
    let pass = gate.passes.find(secret);
    let pass =
        pass.ok_or_else(|| Error::not_found("this view of the report has ended; load its page again"))?;
    gate.member(pass.owner).await?;
    let is_folder = inside.is_empty() || inside.ends_with('/');
    let path = format!("{}{inside}{}", pass.folder, if is_folder { INDEX } else { "" });
    // A pass is never left in the address bar, from where it would be shared.
    if header(&request, "sec-fetch-dest") == "document" {
        let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
        let own = url(&build_url(&pass.build.job, pass.build.number), &path);
        return Ok(Redirect::to(&format!("{own}{query}")).into_response());
    }
    let record = Found::by_id(&builds, pass.build)?.map(|found| found.record()).transpose()?.flatten();
    let file =
        match record.map(|record| (record.artifact(&path), record.artifact(&format!("{path}/{INDEX}")))) {
            Some((Some(file), _)) => file,
            Some((None, Some(_))) => {
                return Ok(Redirect::to(&format!("{}/", request.uri().path())).into_response());
            }
            _ => return Err(Error::not_found(format!("the report has no file {inside}"))),
        };
    // The controller's own pages must not be able to load it as a script.
    let may_be_script = header(&request, "sec-fetch-site") != "same-origin";
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        (REFERRER_POLICY, "no-referrer"),
        (CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, download::serve(&file, request, may_be_script).await?).into_response())
}
