//! Logging a browser in through the team's OpenID Connect provider, and out again.

mod provider;
mod sessions;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use bailey_api::{Identity, UI_HEADER};
use provider::{Attempt, Provider};
use serde::Deserialize;
use serde_json::json;
pub use sessions::Sessions;

use super::auth::{Action, Caller};
use super::error::Error;
use super::pages;
use crate::Controller;

/// With this prefix, no other host of the domain can set the cookie; other teams have such hosts.
const SESSION_COOKIE: &str = "__Host-bailey-session";
/// Followed by the attempt's state, so that several tabs can log in at once.
const ATTEMPT_COOKIE: &str = "__Host-bailey-login-";
/// From Log out until the next login. The provider still knows the browser, and would let it straight back in.
const LOGGED_OUT_COOKIE: &str = "__Host-bailey-logged-out";
/// As long as browsers allow.
const LOGGED_OUT_LIFETIME: time::Duration = time::Duration::days(400);
const ATTEMPT_LIFETIME: time::Duration = time::Duration::minutes(10);

pub fn routes() -> Router<Arc<Controller>> {
    Router::new()
        .route("/login", get(begin))
        .route("/login/callback", get(complete))
        .route("/logout", post(log_out))
}

/// Who a browser's cookie says that it is.
pub fn identify(controller: &Controller, headers: &HeaderMap) -> Option<Identity> {
    let cookies = CookieJar::from_headers(headers);
    controller.sessions.find(cookies.get(SESSION_COOKIE)?.value(), &controller.settings().oidc?)
}

/// Whether the login is one that `/logout` ends, here or in `bailey ui`.
pub fn can_log_out(headers: &HeaderMap) -> bool {
    headers.contains_key(UI_HEADER) || CookieJar::from_headers(headers).get(SESSION_COOKIE).is_some()
}

pub fn has_logged_out(headers: &HeaderMap) -> bool {
    CookieJar::from_headers(headers).get(LOGGED_OUT_COOKIE).is_some()
}

/// Where a browser without a login is sent to get one, if there is a provider.
pub fn address(controller: &Controller, wanted: &Uri) -> Option<String> {
    controller.settings().oidc.and(controller.config.url.as_ref())?;
    let next = url::form_urlencoded::byte_serialize(wanted.path_and_query()?.as_str().as_bytes());
    Some(format!("/login?next={}", next.collect::<String>()))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Begin {
    next: String,
}

async fn begin(
    State(controller): State<Arc<Controller>>,
    Query(Begin { next }): Query<Begin>,
    cookies: CookieJar,
) -> Result<impl IntoResponse, Error> {
    let must_ask = cookies.get(LOGGED_OUT_COOKIE).is_some();
    let (address, state, attempt) = Provider::discover(&controller).await?.begin(next, must_ask);
    let mut memory = cookie(format!("{ATTEMPT_COOKIE}{state}"), json!(attempt).to_string());
    memory.set_max_age(ATTEMPT_LIFETIME);
    Ok((cookies.add(memory), Redirect::to(address.as_str())))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Callback {
    state: String,
    code: Option<String>,
    error: String,
    error_description: Option<String>,
}

async fn complete(
    State(controller): State<Arc<Controller>>,
    Query(callback): Query<Callback>,
    cookies: CookieJar,
) -> Result<impl IntoResponse, Error> {
    let name = format!("{ATTEMPT_COOKIE}{}", callback.state);
    let attempt = cookies.get(&name).and_then(|memory| serde_json::from_str::<Attempt>(memory.value()).ok());
    let attempt = attempt.ok_or_else(|| {
        Error::bad_request("this login has expired, or began in another browser; start again")
    })?;
    let code = callback.code.ok_or_else(|| {
        let reason = callback.error_description.unwrap_or(callback.error);
        Error::forbidden(format!("the provider refused the login: {reason}"))
    })?;
    let provider = Provider::discover(&controller).await?;
    let caller = Caller { identity: provider.identify(code, &attempt).await? };
    caller.require(&controller, Action::READ_BUILDS).await?;
    tracing::info!(user = caller.identity.user, "logged in");

    let session = controller.sessions.begin(caller.identity, &provider.settings)?;
    let cookies =
        without(cookies, [name, LOGGED_OUT_COOKIE.into()]).add(cookie(SESSION_COOKIE.into(), session));
    Ok((cookies, Redirect::to(local_path(&attempt.next))))
}

async fn log_out(
    State(controller): State<Arc<Controller>>,
    cookies: CookieJar,
) -> Result<impl IntoResponse, Error> {
    if let Some(session) = cookies.get(SESSION_COOKIE) {
        controller.sessions.end(session.value())?;
    }
    // A login that another tab has begun must not go through either.
    let attempts =
        cookies.iter().map(|it| it.name().to_owned()).filter(|name| name.starts_with(ATTEMPT_COOKIE));
    let ended: Vec<_> = attempts.chain([SESSION_COOKIE.into()]).collect();
    let mut mark = cookie(LOGGED_OUT_COOKIE.into(), "true".into());
    mark.set_max_age(LOGGED_OUT_LIFETIME);
    Ok((without(cookies, ended).add(mark), pages::logged_out("/login")))
}

fn without(cookies: CookieJar, names: impl IntoIterator<Item = String>) -> CookieJar {
    names.into_iter().fold(cookies, |cookies, name| cookies.remove(cookie(name, String::new())))
}

fn cookie(name: String, value: String) -> Cookie<'static> {
    Cookie::build((name, value)).path("/").secure(true).http_only(true).same_site(SameSite::Lax).build()
}

/// `next`, unless a browser would take it to another host.
fn local_path(next: &str) -> &str {
    let is_plain = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_never_ends_on_another_host() {
        assert_eq!(local_path("/job/app/1/console?line=2"), "/job/app/1/console?line=2");
        for next in ["", "https://example.com", "//example.com", "/\\example.com", "/\t/example.com"] {
            assert_eq!(local_path(next), "/", "{next:?}");
        }
    }
}
