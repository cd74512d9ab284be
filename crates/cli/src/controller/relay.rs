//! Passes a browser's requests on to the controller, with the session's token.

use anyhow::Result;
use bytes::Bytes;
use http::header::{
    ACCEPT, CONNECTION, CONTENT_TYPE, IF_MODIFIED_SINCE, IF_RANGE, RANGE, SET_COOKIE, TRANSFER_ENCODING,
};
use http::{HeaderName, Request, StatusCode};
use jiff::Timestamp;
use reqwest::Response;

use super::{Controller, TOKEN_LIFETIME, Token};

/// All that the controller needs to hear from the browser. Its cookies in particular stay here.
static PASSED_ON: [HeaderName; 7] = [
    ACCEPT,
    CONTENT_TYPE,
    IF_MODIFIED_SINCE,
    IF_RANGE,
    RANGE,
    HeaderName::from_static("sec-fetch-dest"),
    HeaderName::from_static("sec-fetch-site"),
];
const HELD_BACK: [HeaderName; 3] = [CONNECTION, SET_COOKIE, TRANSFER_ENCODING];

impl Controller {
    /// A token is renewed when it is refused, which also covers a laptop that slept past its expiry.
    pub async fn relay(&self, request: &Request<Bytes>) -> Result<Response> {
        let mut secret = self.token.lock().await.secret.clone();
        let mut sent = self.send(request, &secret).await;
        // A report's own requests carry no login, and so wake nothing.
        if !sent.as_ref().is_ok_and(|response| !response.status().is_server_error())
            && !is_for_report(request)
            && self.rouse().await?
        {
            self.call(&["whoami"], |url| self.http.get(url)).await?;
            secret = self.token.lock().await.secret.clone();
            sent = self.send(request, &secret).await;
        }
        let mut response = sent?;
        if response.status() == StatusCode::UNAUTHORIZED && !is_for_report(request) {
            response = self.send(request, &self.replace_token(&secret).await?).await?;
        }
        for name in HELD_BACK {
            response.headers_mut().remove(name);
        }
        Ok(response)
    }

    async fn send(&self, request: &Request<Bytes>, secret: &str) -> Result<Response> {
        let mut url = self.route.open().await?;
        url.set_path(request.uri().path());
        url.set_query(request.uri().query());
        let headers = request.headers().iter().filter(|(name, _)| PASSED_ON.contains(name));
        let headers = headers.map(|(name, value)| (name.clone(), value.clone())).collect();
        let sending = self.http.request(request.method().clone(), url).headers(headers);
        let sending = match is_for_report(request) {
            true => sending,
            false => sending.bearer_auth(secret).header(bailey_api::UI_HEADER, "true"),
        };
        sending.body(request.body().clone()).send().await.map_err(|error| self.route.explain(error))
    }

    /// Gives the secret that follows `stale`. Requests that were refused together share one new token.
    pub(super) async fn replace_token(&self, stale: &str) -> Result<String> {
        let mut token = self.token.lock().await;
        if token.secret == stale {
            let fresh = Token::create(&self.client, Timestamp::now() + TOKEN_LIFETIME).await?;
            self.discard(&std::mem::replace(&mut *token, fresh)).await;
        }
        Ok(token.secret.clone())
    }
}

/// Anyone may ask for such a path, and with `..` in it may mean any other.
fn is_for_report(request: &Request<Bytes>) -> bool {
    request.uri().path().starts_with(bailey_api::REPORT_PATH)
}
