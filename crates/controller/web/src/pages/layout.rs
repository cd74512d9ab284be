//! What every page has around it, and the files that it loads.

use std::sync::{Arc, LazyLock};

use axum::extract::{FromRequestParts, Path};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use bailey_core::{blocking, digest};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::auth::Caller;
use crate::cookies;
use crate::desk::Desk;
use crate::error::{Error, Result};

pub const STYLE: &str = concat!(
    include_str!("assets/base.css"),
    include_str!("assets/pages.css"),
    include_str!("assets/stages.css"),
    include_str!("assets/log.css"),
    include_str!("assets/causes.css"),
    include_str!("assets/media.css")
);
const SCRIPT: &str = include_str!("assets/bailey.js");
const LOGO: &str = include_str!("assets/logo.svg");
/// Part of each page, where the stylesheet can colour them.
const ICONS: &str = include_str!("assets/icons.svg");

/// Part of the assets' addresses, so that browsers can keep them.
static VERSION: LazyLock<String> = LazyLock::new(|| digest::short(&[STYLE, SCRIPT, LOGO]));

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// A member who looks at a page.
pub struct Visit {
    pub desk: Arc<Desk>,
    pub caller: Caller,
    can_log_out: bool,
}

#[derive(Default)]
pub struct Page {
    pub title: String,
    /// The pages that lead here from the front page, each with its address.
    pub trail: Vec<(String, String)>,
    /// Where the script gets newer versions of the `data-live` parts, while they can change.
    pub refresh: Option<String>,
    pub body: Markup,
}

impl FromRequestParts<Arc<Desk>> for Visit {
    type Rejection = Error;

    async fn from_request_parts(request: &mut Parts, desk: &Arc<Desk>) -> Result<Self> {
        Ok(Self {
            caller: Caller::from_request_parts(request, desk).await?,
            can_log_out: cookies::can_log_out(&request.headers),
            desk: desk.clone(),
        })
    }
}

impl Visit {
    /// Answers with the page that `make` gives. It may block on the volume.
    pub fn show(&self, make: impl FnOnce() -> Result<Page>) -> Result<Response> {
        let page = blocking(make)?;
        let asset = |file| format!("/static/{file}?v={}", *VERSION);
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    (head(&format!("{} · {}", page.title, self.desk.cluster.config.instance)))
                    link rel="icon" href=(asset("logo.svg"));
                    link rel="stylesheet" href=(asset("bailey.css"));
                    script type="module" src=(asset("bailey.js")) {}
                }
                body data-refresh=[&page.refresh] {
                    a.skip href="#main" { "Skip to content" }
                    (PreEscaped(ICONS))
                    (self.top_bar(&page.trail))
                    p #offline .banner.unstable role="status" hidden { "The controller does not answer. Trying again…" }
                    p #refused .banner.unstable role="status" hidden {
                        "This page no longer updates: you are logged out, or it is gone. "
                        a href="" target="_blank" { "Open it in a new tab" } " to keep what you have typed here."
                    }
                    main #main { (page.body) }
                }
            }
        };
        Ok(([(CONTENT_SECURITY_POLICY, POLICY)], document).into_response())
    }

    fn top_bar(&self, trail: &[(String, String)]) -> Markup {
        html! {
            header.top {
                nav aria-label="Breadcrumb" {
                    a.brand href="/" { (logo()) (self.desk.cluster.config.instance) }
                    @for (name, address) in trail { a href=(address) { (name) } }
                }
                span.user title=(self.caller.identity.groups.join(", ")) { (self.caller.identity.user) }
                @if self.can_log_out {
                    form method="post" action="/logout" { button.quiet { "Log out" } }
                }
            }
        }
    }
}

pub fn head(title: &str) -> Markup {
    html! {
        meta charset="utf-8";
        meta name="viewport" content="width=device-width, initial-scale=1";
        title { (title) " · Bailey" }
    }
}

pub fn logo() -> Markup {
    html! { span.logo aria-hidden="true" { (PreEscaped(LOGO)) } }
}

/// One of the symbols in icons.svg, as decoration.
pub fn icon(name: &str) -> Markup {
    html! { svg.icon aria-hidden="true" { use href={ "#icon-" (name) } {} } }
}

pub fn table(head: Markup, rows: impl IntoIterator<Item = Markup>) -> Markup {
    html! { div.card { table { thead { tr { (head) } } tbody { @for row in rows { (row) } } } } }
}

/// Stands in for a list that has nothing in it.
pub fn empty(title: &str, advice: Markup) -> Markup {
    html! { div.card.empty { h2 { (title) } p { (advice) } } }
}

pub async fn asset(Path(file): Path<String>) -> Result<Response> {
    let (kind, text) = match file.as_str() {
        "bailey.css" => ("text/css; charset=utf-8", STYLE),
        "bailey.js" => ("text/javascript; charset=utf-8", SCRIPT),
        "logo.svg" => ("image/svg+xml", LOGO),
        _ => return Err(Error::no_such_page()),
    };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, "private, max-age=31536000, immutable")], text)
        .into_response())
}
