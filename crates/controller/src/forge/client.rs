//! Calls to a forge's API, and whether one that has failed is worth making again.

use std::time::Duration;

use bailey_api::{ForgeKind, Pipeline};
use bailey_pipeline::Credential;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;

use super::dialect;
use crate::{Controller, credentials};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 8 << 20;
const MAX_REDIRECTS: usize = 10;
/// GitHub asks for a minute where it names no time, and counts its limits by the hour.
const LEAST_WAIT: Duration = Duration::from_secs(1);
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub outlook: Outlook,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// The server or the network is away.
    Passing,
    /// Any call will fail for this long.
    RateLimited(Duration),
    /// Someone has to mend a token or an address. Forges also say so of what a token may not see.
    Denied,
    NotFound,
    /// The call itself is wrong.
    Final,
}

pub struct ForgeClient {
    pub kind: ForgeKind,
    /// The repository's place in the API.
    base: String,
    login: Option<Credential>,
    http: reqwest::Client,
}

impl ForgeClient {
    pub async fn of(controller: &Controller, pipeline: &Pipeline) -> Result<Option<Self>, Failure> {
        let Some((forge, source)) = pipeline.spec.forge.as_ref().zip(pipeline.spec.git.as_ref()) else {
            return Ok(None);
        };
        let denied = |message| Failure { outlook: Outlook::Denied, message };
        let login = match forge.credentials_id.as_ref().or(source.credentials_id.as_ref()) {
            Some(id) => Some(
                credentials::for_controller(controller, id, pipeline.metadata.name.as_deref())
                    .await
                    .map_err(denied)?,
            ),
            None => None,
        };
        let base = dialect::repository_api(forge, &source.url)
            .ok_or_else(|| denied("the repository's address names no project".into()))?;
        Self::new(forge.kind, base, login).map(Some)
    }

    pub fn new(kind: ForgeKind, base: String, login: Option<Credential>) -> Result<Self, Failure> {
        // The other redirects turn a status into a GET, which succeeds and sets nothing.
        let redirects = Policy::custom(|attempt| {
            let is_status = attempt.url().path().contains("/statuses/");
            let keeps_call = !is_status || matches!(attempt.status().as_u16(), 307 | 308);
            if keeps_call && attempt.previous().len() <= MAX_REDIRECTS {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let http =
            reqwest::Client::builder().timeout(TIMEOUT).user_agent("bailey").redirect(redirects).build()?;
        Ok(Self { kind, base, login, http })
    }

    pub async fn get<T: serde::de::DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        serde_json::from_slice(&self.send(self.request(Method::GET, path)).await?).map_err(|_| Failure {
            outlook: Outlook::Denied,
            message: format!("the answer is not one of {}'s; check spec.forge.apiUrl", self.kind),
        })
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<(), Failure> {
        self.send(self.request(Method::POST, path).json(body)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/{path}", self.base));
        match &self.login {
            // GitLab's API takes only tokens; the others take a token or a password this way.
            Some(Credential::UsernamePassword { username, password }) if self.kind != ForgeKind::GitLab => {
                request.basic_auth(username.trim(), Some(password.trim()))
            }
            Some(Credential::UsernamePassword { password: token, .. } | Credential::Text(token)) => {
                request.bearer_auth(token.trim())
            }
            _ => request,
        }
    }

    /// A refusal's body stays out of the error: the address is a job admin's, and could be any server's.
    async fn send(&self, request: RequestBuilder) -> Result<Vec<u8>, Failure> {
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            if body.len() > MAX_ANSWER_BYTES {
                let message = format!("the answer is over the limit of {} MiB", MAX_ANSWER_BYTES >> 20);
                return Err(Failure { outlook: Outlook::Denied, message });
            }
        }
        let status = response.status();
        if status.is_success() {
            return Ok(body);
        }
        let outlook = outlook(status, response.headers(), &String::from_utf8_lossy(&body), Timestamp::now());
        let advice = match outlook {
            Outlook::Passing | Outlook::Final => "",
            Outlook::RateLimited(_) => "; its rate limit is reached",
            Outlook::Denied | Outlook::NotFound => "; check spec.forge and its token's rights",
        };
        Err(Failure { outlook, message: format!("{} answered {status}{advice}", self.kind) })
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // Without the path, one outage reads the same for every call.
        let server = error.url().map(|url| format!("{}: ", url.origin().ascii_serialization()));
        let message = format!("{}{:#}", server.unwrap_or_default(), anyhow::Error::from(error.without_url()));
        Self { outlook: Outlook::Passing, message }
    }
}

fn outlook(status: StatusCode, headers: &HeaderMap, body: &str, now: Timestamp) -> Outlook {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
    let either = |name: &str| number(&format!("x-{name}")).or_else(|| number(name));
    let is_spent = either("ratelimit-remaining") == Some(0);
    let reset = either("ratelimit-reset").filter(|_| is_spent);
    let wait =
        number("retry-after").or(reset.map(|time| time.saturating_sub(now.as_second().unsigned_abs())));
    let limited =
        Outlook::RateLimited(wait.map_or(USUAL_WAIT, Duration::from_secs).clamp(LEAST_WAIT, LONGEST_WAIT));
    match status.as_u16() {
        429 => limited,
        403 if is_spent || wait.is_some() || body.to_lowercase().contains("rate limit") => limited,
        408 | 409 | 423 | 425 | 500.. => Outlook::Passing,
        404 => Outlook::NotFound,
        400 | 413 | 422 => Outlook::Final,
        _ => Outlook::Denied,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rate_limit_is_told_from_a_denial_and_says_how_long_it_lasts() {
        let limited = |seconds| Outlook::RateLimited(Duration::from_secs(seconds));
        let spent = |left| vec![("x-ratelimit-remaining", left), ("x-ratelimit-reset", "1300")];
        for (status, headers, body, expected) in [
            (403, spent("0"), "", limited(300)),
            (403, spent("4999"), "Resource not accessible", Outlook::Denied),
            (403, spent("4999"), "You have exceeded a secondary rate limit", limited(60)),
            (403, vec![("retry-after", "7")], "", limited(7)),
            (429, vec![("ratelimit-remaining", "0"), ("ratelimit-reset", "900")], "", limited(1)),
            (429, vec![("retry-after", "99999999999")], "", limited(3600)),
            (401, vec![], "", Outlook::Denied),
            (301, vec![], "", Outlook::Denied),
            (502, vec![], "", Outlook::Passing),
            (422, vec![], "", Outlook::Final),
        ] {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            let (status, now) =
                (StatusCode::from_u16(status).unwrap(), Timestamp::from_second(1000).unwrap());
            assert_eq!(outlook(status, &headers.collect(), body, now), expected, "{status} {body}");
        }
    }
}
