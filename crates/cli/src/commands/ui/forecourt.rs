//! Leads a link from another run of `bailey ui`, be it a colleague's or yesterday's, to the same page of this one.
//!
//! Such a link has the same port, but another secret host name. The proxy must not tell its own to whoever asks.
//! So at login the browser notes it in the storage of an origin with a fixed name, and a link is sent there.

use axum::response::{Html, IntoResponse, Redirect, Response};
use http::StatusCode;
use http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{is_same_secret, new_secret};

const NOTE: &str = "/note/";
const SCRIPT: &str = include_str!("forecourt.js");

pub struct Forecourt {
    /// `NAMESPACE.localhost:PORT`
    authority: String,
    /// The secret first label of the proxy's own host name.
    label: String,
    /// Tells this run's note from an earlier one's.
    run: String,
}

impl Forecourt {
    pub fn new(namespace: &str, port: u16) -> Self {
        Self {
            authority: format!("{namespace}.localhost:{port}"),
            label: new_secret::<8>(),
            run: new_secret::<8>(),
        }
    }

    pub fn inner_authority(&self) -> String {
        format!("{}.{}", self.label, self.authority)
    }

    /// Where a browser that has just logged in takes its note, on its way to `page`.
    pub fn note_address(&self, page: &str) -> String {
        format!("http://{}{NOTE}{}/{page}", self.authority, self.label)
    }

    /// Answers a browser that asks another host than the proxy's own for a page.
    pub fn answer(&self, host: &str, page: &str) -> Response {
        if host != self.authority {
            let is_for_this_instance = host.split_once('.').is_some_and(|(_, rest)| rest == self.authority);
            return match is_for_this_instance {
                true => Redirect::to(&format!("http://{}{page}", self.authority)).into_response(),
                false => {
                    (StatusCode::FORBIDDEN, "This link is for another instance. Give it to `bailey ui`.\n")
                        .into_response()
                }
            };
        }
        let noted = page.strip_prefix(NOTE).and_then(|rest| rest.split_once('/'));
        let noted = noted.filter(|(label, _)| is_same_secret(label, &self.label));
        let onward = noted.map(|(_, page)| format!("http://{}/{page}", self.inner_authority()));
        let headers = [
            (CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
            (CACHE_CONTROL, "no-store"),
            (REFERRER_POLICY, "no-referrer"),
        ];
        (headers, Html(self.page(onward.as_deref()).into_string())).into_response()
    }

    fn page(&self, onward: Option<&str>) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" data-run=(self.run) data-onward=[onward] {
                head {
                    meta charset="utf-8";
                    meta name="color-scheme" content="light dark";
                    title { "Bailey" }
                    @if let Some(onward) = onward { noscript { meta http-equiv="refresh" content={ "0; url=" (onward) }; } }
                    script type="module" { (PreEscaped(SCRIPT)) }
                }
                body {
                    @if onward.is_none() {
                        main {
                            p { "To log in, open the link that " code { "bailey ui" } " printed last. Then open this one again." }
                            noscript { p { "Without JavaScript, give this link to " code { "bailey ui" } " instead." } }
                        }
                    }
                }
            }
        }
    }
}
