//! A build's artifacts. A build can write anything, so a browser is told to run none of it.

use axum::body::Body;
use axum::extract::{Path, Request};
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use bailey_record::{Artifact, HtmlReport, Record};
use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tower_http::services::ServeFile;

use super::build::{BuildPage, Tab};
use super::format::size;
use super::layout::{empty, icon, table};
use crate::archive;
use crate::error::{Error, Result};
use crate::found::Found;

/// No script, forms or frames, and nothing from elsewhere. A report keeps its own styles and images,
/// which need the login's cookie and so `allow-same-origin`.
const POLICY: &str = "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src 'self' data:; \
                      media-src 'self'; font-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub async fn page(page: BuildPage) -> Result<Response> {
    let content = || {
        let (files, fingerprints) = (page.read(Record::artifacts)?, page.read(Record::fingerprints)?);
        Ok(html! {
            div #artifacts data-live {
                @if files.is_empty() {
                    (empty("No artifacts", html! { "The " code { "archiveArtifacts" } " step keeps them." }))
                } @else {
                    @let head = html! { th { "File" } th.number { "Size" } th.fit { span.unseen { "Download" } } };
                    (table(head, files.iter().map(|file| row(&page, file))))
                }
                @if !fingerprints.is_empty() {
                    (table(html! { th { "Fingerprinted file" } th.fit { "MD5" } }, fingerprints.iter().map(fingerprint)))
                }
            }
        })
    };
    page.show(Tab::ARTIFACTS, content).await
}

fn row(page: &BuildPage, file: &Artifact) -> Markup {
    let url = url(page, &file.path);
    html! {
        tr {
            td.subject { div { (icon("file")) a.prose href=(url) { (file.path) } } }
            td.number.muted { (size(file.size)) }
            td.fit { a.button.compact href=(url) download aria-label={ "Download " (file.path) } { (icon("download")) } }
        }
    }
}

fn fingerprint((path, digest): (&String, &String)) -> Markup {
    html! { tr { td.subject { div { span.prose { (path) } } } td.fit { code { (digest) } } } }
}

pub fn item(page: &BuildPage, file: &Artifact) -> Markup {
    html! { li { a.clip href=(url(page, &file.path)) title=(file.path) { (file.path) } span.muted { (size(file.size)) } } }
}

/// A link to each page of a report, and one to all its files for a report that needs its script.
pub fn report(page: &BuildPage, report: &HtmlReport) -> Markup {
    let HtmlReport { name, folder, pages } = report;
    let folder = url(page, folder);
    let download = html! {
        a href={ (folder) "/*zip*/report.zip" } download aria-label={ "Download " (name) } { (icon("download")) }
    };
    html! {
        @if pages.is_empty() { li { span.clip { (name) } (download) } }
        @for (index, path) in pages.iter().enumerate() {
            li {
                a.clip href={ (folder) "/" (utf8_percent_encode(path, ESCAPED)) } title=(path) {
                    (name) @if pages.len() > 1 { ": " (path) }
                }
                @if index == 0 { (download) }
            }
        }
    }
}

fn url(page: &BuildPage, path: &str) -> String {
    format!("{}artifact/{}", page.url, utf8_percent_encode(path, ESCAPED))
}

pub async fn file(found: Found, Path(path): Path<String>, request: Request) -> Result<Response> {
    let record = found.record()?;
    if let Some((record, folder)) = record.clone().zip(archive::folder_in(&path)) {
        return Ok(archive::zip(record, folder.into()).await);
    }
    let file = record.and_then(|record| record.artifact(&path));
    let file = file.ok_or_else(|| Error::not_found(format!("{} has no artifact {path}", found.id)))?;
    let mut response = ServeFile::new(file).try_call(request).await?.map(Body::new);
    // As a script of this origin, the pages' own policy would admit it.
    let is_text = |kind: &str| kind == "text/plain" || kind.ends_with("script");
    if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.to_str().is_ok_and(is_text)) {
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    }
    Ok(([(CONTENT_SECURITY_POLICY, POLICY)], response).into_response())
}
