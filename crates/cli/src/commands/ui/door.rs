//! Lets one person's browser into the proxy, and neither other sites nor the machine's other users.
//!
//! The printed link sets a cookie. Cookies go to every port of a host, so on plain `localhost` any user's
//! server could collect it; the proxy therefore has a host name that cannot be guessed. That name also
//! defeats DNS rebinding, and keeps the controller's pages away from the cookies of other local servers.

use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use bailey_api::REPORT_PATH;
use http::header::{HOST, ORIGIN};
use http::{Method, Request, StatusCode};
use parking_lot::Mutex;

use super::forecourt::Forecourt;
use super::{is_same_secret, new_secret};

const COOKIE: &str = "bailey-ui";
const ENTRANCE: &str = "/enter/";
const EXIT: &str = "/logout";
const LOGGED_OUT: &str = "You are logged out. To log in, open the link that `bailey ui` printed last.\n";

pub struct Door {
    authority: String,
    key: Mutex<String>,
    forecourt: Forecourt,
}

impl Door {
    pub fn new(namespace: &str, port: u16) -> Self {
        let forecourt = Forecourt::new(namespace, port);
        Self { authority: forecourt.inner_authority(), key: Mutex::new(new_secret::<16>()), forecourt }
    }

    /// It leads to `page`, which is empty or starts with a slash. The browser keeps its fragment by itself.
    pub fn link(&self, page: &str) -> String {
        format!("http://{}{ENTRANCE}{}{page}", self.authority, self.key.lock())
    }

    /// The answer to a request that must not reach the controller.
    pub fn intercept<B>(&self, request: &Request<B>) -> Option<Response> {
        let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
        let refuse = |reason: &'static str| Some((StatusCode::FORBIDDEN, reason).into_response());
        let follows_link = request.method().is_safe() && header("sec-fetch-dest") == Some("document");
        let (host, asked) = (
            header(HOST.as_str()).unwrap_or_default(),
            request.uri().path_and_query().map_or("/", |it| it.as_str()),
        );
        let entered = asked.strip_prefix(ENTRANCE).map(|rest| rest.split_once('/').unwrap_or((rest, "")));
        if host != self.authority {
            let page = entered.map_or(asked.into(), |(_, page)| format!("/{page}"));
            return if follows_link { Some(self.forecourt.answer(host, &page)) } else { refuse(LOGGED_OUT) };
        }
        if let Some((_, page)) = entered.filter(|(key, _)| self.fits(key)) {
            let cookie = Cookie::build((COOKIE, self.key.lock().clone()))
                .path("/")
                .http_only(true)
                .same_site(SameSite::Lax);
            let page = if follows_link {
                self.forecourt.note_address(page)
            } else {
                format!("http://{}/{page}", self.authority)
            };
            return Some((CookieJar::new().add(cookie), Redirect::to(&page)).into_response());
        }
        // A report's own requests have no cookie. They are passed on without the login.
        if request.method().is_safe() && asked.starts_with(REPORT_PATH) {
            return None;
        }

        let cookies = CookieJar::from_headers(request.headers());
        if !cookies.get(COOKIE).is_some_and(|cookie| self.fits(cookie.value())) {
            return refuse(LOGGED_OUT);
        }
        let is_own = header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"))
            && header(ORIGIN.as_str())
                .is_none_or(|origin| origin.strip_prefix("http://") == Some(&self.authority));
        if !is_own && !follows_link {
            return refuse("this request came from another site\n");
        }
        (request.method() == Method::POST && request.uri().path() == EXIT).then(|| self.log_out())
    }

    /// A new key shuts out every tab, and the link in the browser's history.
    fn log_out(&self) -> Response {
        *self.key.lock() = new_secret::<16>();
        eprintln!("You have logged out. To log in again, open {}", self.link(""));
        LOGGED_OUT.into_response()
    }

    fn fits(&self, key: &str) -> bool {
        is_same_secret(key, &self.key.lock())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const REFUSED: Option<StatusCode> = Some(StatusCode::FORBIDDEN);

    fn knock(door: &Door, method: &str, changes: &[(&'static str, &str)]) -> Option<StatusCode> {
        let mut request = Request::builder().method(method).body(()).unwrap();
        let cookie = format!("{COOKIE}={}", door.key.lock());
        for (name, value) in [("host", &*door.authority), ("cookie", &cookie)].iter().chain(changes) {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        door.intercept(&request).map(|response| response.status())
    }

    #[test]
    fn it_takes_both_the_host_name_and_the_key() {
        let door = Door::new("payments-ci", 1234);
        assert_eq!(knock(&door, "GET", &[]), None);
        assert_eq!(knock(&door, "GET", &[("host", "localhost:1234")]), REFUSED);
        assert_eq!(knock(&door, "GET", &[("cookie", "bailey-ui=guess")]), REFUSED);
    }

    #[test]
    fn the_link_leads_to_its_page_and_never_to_another_host() {
        let door = Door::new("payments-ci", 1234);
        for (page, path) in [("", "/"), ("/job/a/1/?line=2", "/job/a/1/?line=2"), ("//other", "//other")] {
            let request = Request::get(door.link(page)).header("host", &door.authority).body(()).unwrap();
            let answer = door.intercept(&request).unwrap();
            assert_eq!(answer.headers()["location"], format!("http://{}{path}", door.authority));
        }
    }

    #[tokio::test]
    async fn a_link_of_another_run_goes_to_the_forecourt_and_learns_nothing_there() {
        let (door, other) = (Door::new("payments-ci", 1234), Door::new("payments-ci", 1234));
        let open = |host: &str, page: &str| {
            let request = Request::get(page).header("host", host).header("sec-fetch-dest", "document");
            door.intercept(&request.body(()).unwrap()).unwrap()
        };
        let sent_on = open(&other.authority, "/job/a/1/?line=2");
        assert_eq!(sent_on.headers()["location"], "http://payments-ci.localhost:1234/job/a/1/?line=2");
        for page in ["/job/a/1/", "/note/guess/job/a/1/"] {
            let answer = open("payments-ci.localhost:1234", page).into_body();
            let text = axum::body::to_bytes(answer, usize::MAX).await.unwrap();
            assert!(!String::from_utf8_lossy(&text).contains(&door.authority));
        }
        assert_eq!(Some(open("x.search-ci.localhost:1234", "/").status()), REFUSED);
    }

    #[test]
    fn another_site_may_link_to_a_page_and_no_more() {
        let door = Door::new("payments-ci", 1234);
        let link = [("sec-fetch-site", "cross-site"), ("sec-fetch-dest", "document")];
        assert_eq!(knock(&door, "GET", &link), None);
        assert_eq!(knock(&door, "POST", &link), REFUSED);
        assert_eq!(
            knock(&door, "GET", &[("sec-fetch-site", "same-site"), ("sec-fetch-dest", "image")]),
            REFUSED
        );
        assert_eq!(knock(&door, "POST", &[("origin", "http://localhost:8000")]), REFUSED);
    }
}
