//! A build's artifacts: lists of them, each as a file, and HTML in a frame.

mod download;
mod frame;
mod list;

use axum::extract::{Path, Request};
use axum::response::{IntoResponse, Redirect, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use self::download::file;
pub use self::frame::report_routes;
pub use self::list::{item, outside, report};
use super::build::BuildPage;
use crate::archive;
use crate::error::Result;
use crate::found::Found;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub async fn page(page: BuildPage) -> Result<Response> {
    list::folder(page, "").await
}

pub async fn at(
    page: BuildPage,
    found: Found,
    Path(path): Path<String>,
    request: Request,
) -> Result<Response> {
    let has = |path: &str| page.record.as_ref().is_some_and(|record| record.artifact(path).is_some());
    if archive::folder_in(&path).is_some() {
        file(found, &path, request).await
    } else if path.ends_with('/') {
        list::folder(page, &path).await
    } else if has(&path) && frame::is_wanted_for(&path, &request) {
        frame::page(page, &path, request.uri().query())
    } else if !has(&path) && list::has_folder(&page, &format!("{path}/"))? {
        Ok(Redirect::to(&format!("{}/", url(&page.url, &path))).into_response())
    } else {
        file(found, &path, request).await
    }
}

/// `build` is the build's own address.
fn url(build: &str, path: &str) -> String {
    format!("{build}artifact/{}", utf8_percent_encode(path, ESCAPED))
}
