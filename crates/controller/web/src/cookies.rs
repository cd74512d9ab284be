//! What a browser's cookies say of its login.

use axum::http::HeaderMap;
use axum_extra::extract::CookieJar;
use bailey_api::UI_HEADER;

/// With this prefix, no other host of the domain can set the cookie; other teams have such hosts.
pub const SESSION_COOKIE: &str = "__Host-bailey-session";

/// From Log out until the next login. The provider still knows the browser, and would let it straight back in.
pub const LOGGED_OUT_COOKIE: &str = "__Host-bailey-logged-out";

pub fn session(headers: &HeaderMap) -> Option<String> {
    Some(CookieJar::from_headers(headers).get(SESSION_COOKIE)?.value().into())
}

/// Whether the login is one that `/logout` ends, here or in `bailey ui`.
pub fn can_log_out(headers: &HeaderMap) -> bool {
    headers.contains_key(UI_HEADER) || session(headers).is_some()
}

pub fn has_logged_out(headers: &HeaderMap) -> bool {
    CookieJar::from_headers(headers).get(LOGGED_OUT_COOKIE).is_some()
}
