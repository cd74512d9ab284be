//! An artifact as a file. A build can write anything, so a browser is told to run none of it.

use std::path::Path;

use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use tokio::io::AsyncReadExt;
use tower_http::services::ServeFile;

use crate::archive;
use crate::error::{Error, Result};
use crate::found::Found;

/// No script, forms or frames, and nothing from elsewhere. A page keeps its own styles and images,
/// which need the login's cookie and so `allow-same-origin`.
const POLICY: &str = "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src 'self' data:; \
                      media-src 'self'; font-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'";
/// A browser looks this far for a file's own word on its encoding.
const PRELUDE_BYTES: u64 = 1024;

pub async fn file(found: Found, path: &str, request: Request) -> Result<Response> {
    let record = found.record()?;
    if let Some((record, folder)) = record.clone().zip(archive::folder_in(path)) {
        let has_files =
            || record.artifacts().is_ok_and(|all| all.iter().any(|it| it.path.starts_with(folder)));
        if !folder.is_empty() && !bailey_core::blocking(has_files) {
            return Err(Error::not_found(format!("{} has no artifacts in {folder}", found.id)));
        }
        return Ok(archive::zip(record, folder.into()).await);
    }
    let file = record.and_then(|record| record.artifact(path));
    let file = file.ok_or_else(|| Error::not_found(format!("{} has no artifact {path}", found.id)))?;
    // As a script of this origin, the pages' own policy would admit it.
    Ok(([(CONTENT_SECURITY_POLICY, POLICY)], serve(&file, request, false).await?).into_response())
}

/// Text is UTF-8 unless it says otherwise.
pub(super) async fn serve(file: &Path, request: Request, may_be_script: bool) -> Result<Response> {
    let mut response = ServeFile::new(file).try_call(request).await?.map(Body::new);
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
    let kind = match kind {
        _ if kind.ends_with("script") && !may_be_script => "text/plain",
        "text/html" | "text/css" if names_encoding(file).await? => return Ok(response),
        "text/xml" => return Ok(response),
        _ if kind.starts_with("text/") => kind,
        _ => return Ok(response),
    };
    if let Ok(kind) = HeaderValue::try_from(format!("{kind}; charset=utf-8")) {
        response.headers_mut().insert(CONTENT_TYPE, kind);
    }
    Ok(response)
}

async fn names_encoding(file: &Path) -> std::io::Result<bool> {
    let mut prelude = Vec::new();
    tokio::fs::File::open(file).await?.take(PRELUDE_BYTES).read_to_end(&mut prelude).await?;
    let prelude = String::from_utf8_lossy(&prelude).to_ascii_lowercase();
    Ok(prelude.starts_with("@charset")
        || prelude
            .split("<meta")
            .skip(1)
            .any(|tag| tag.split('>').next().is_some_and(|it| it.contains("charset"))))
}
