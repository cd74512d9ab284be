//! Pages that only say one thing. They load nothing, since whoever sees them may have no login.

use std::sync::{Arc, LazyLock};

use axum::extract::{OriginalUri, Request, State};
use axum::http::header::{ACCEPT, CONTENT_SECURITY_POLICY};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use bailey_cluster::Cluster;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use ring::digest::{SHA256, digest};

use super::layout::{STYLE, head, logo};
use crate::cookies;
use crate::error::Error;
use crate::form::encode;
use crate::target::Target;

const SCRIPT: &str = include_str!("assets/notice.js");

static POLICY: LazyLock<String> = LazyLock::new(|| {
    let [style, script] =
        [STYLE, SCRIPT].map(|text| BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes())));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; \
         base-uri 'none'; frame-ancestors 'none'"
    )
});

/// Gives a browser a page, or the way to a login, where other clients get an [`Error`]'s sentence.
pub async fn explain_errors(
    State(cluster): State<Arc<Cluster>>,
    OriginalUri(address): OriginalUri,
    request: Request,
    next: Next,
) -> Response {
    let (wants_page, can_log_out) = (wants_page(request.headers()), cookies::can_log_out(request.headers()));
    let can_be_repeated = request.method() == Method::GET;
    let has_logged_out = cookies::has_logged_out(request.headers());
    let response = next.run(request).await;
    let Some(Error { status, message }) = response.extensions().get().filter(|_| wants_page) else {
        return response;
    };
    let page = match (*status, login_address(&cluster, &address)) {
        (StatusCode::UNAUTHORIZED, Some(login)) if can_be_repeated && !has_logged_out => on_to_login(&login),
        (StatusCode::UNAUTHORIZED, Some(login)) if can_be_repeated => logged_out(&login),
        (StatusCode::UNAUTHORIZED, Some(_)) => logged_out("/login"),
        (StatusCode::UNAUTHORIZED, None) => notice(
            "Log in",
            html! {
                p { "This opens the pages with your Kubernetes identity:" }
                pre {
                    "bailey ui -i " (cluster.config.instance)
                    // Anyone can make the link, and this goes into a shell.
                    @if can_be_repeated && address.path() != "/" {
                        " '" span #wanted { (wanted(&address).replace('\'', "%27").replace('\\', "%5C")) } "'"
                    }
                }
            },
        ),
        _ => notice(
            status.canonical_reason().unwrap_or("Error"),
            html! {
                p.prose { (message) }
                div.buttons {
                    @if let Some((name, back)) = way_back(&address) { a.button.primary href=(back) { "Back to the " (name) } }
                    a.button href="/" { "Go to the pipelines" }
                    @if can_log_out && *status == StatusCode::FORBIDDEN {
                        form method="post" action="/logout" { button { "Log out" } }
                    }
                }
            },
        ),
    };
    (*status, page).into_response()
}

pub fn wants_page(headers: &HeaderMap) -> bool {
    headers
        .get(ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .is_some_and(|accepted| accepted.contains("text/html"))
}

/// The build or the job that an address is below.
fn way_back(address: &Uri) -> Option<(&'static str, &str)> {
    let (target, rest) = Target::parse(address.path())?;
    let own = address
        .path()
        .strip_suffix(rest)
        .filter(|own| *own != address.path() || address.query().is_some())?;
    Some((if target.build.is_some() { "build" } else { "job" }, own))
}

pub fn logged_out(login: &str) -> Response {
    notice("You are logged out", html! { a #login .button.primary href=(login) { "Log in" } })
}

/// Not a redirect, since only a script can see the address's fragment, which the provider's forms would lose.
fn on_to_login(login: &str) -> Response {
    let body = html! {
        a #login .button.primary href=(login) data-follow { "Log in" }
        noscript { meta http-equiv="refresh" content={ "0; url=" (login) }; }
    };
    notice("Logging in", body)
}

fn notice(title: &str, body: Markup) -> Response {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head { (head(title)) style { (PreEscaped(STYLE)) } }
            body {
                main.card.notice { (logo()) h1 { (title) } (body) }
                script type="module" { (PreEscaped(SCRIPT)) }
            }
        }
    };
    ([(CONTENT_SECURITY_POLICY, POLICY.as_str())], document).into_response()
}

/// Where a browser without a login is sent to get one, if there is a provider.
fn login_address(cluster: &Cluster, address: &Uri) -> Option<String> {
    cluster.settings().oidc.and(cluster.config.url.as_ref())?;
    Some(format!("/login?next={}", encode(wanted(address))))
}

fn wanted(address: &Uri) -> &str {
    address.path_and_query().map_or("/", |it| it.as_str())
}
