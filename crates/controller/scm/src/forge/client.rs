//! Calls to a forge's API, and whether one that has failed is worth making again.

use std::time::Duration;

use bailey_api::{BuildResult, ForgeKind, git};
use bailey_core::{Failure, Outlook};
use bailey_model::Credential;
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::json;

use super::dialect::Forge;
use super::gitea::Gitea;
use super::github::GitHub;
use super::gitlab::GitLab;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 8 << 20;
const MAX_REDIRECTS: usize = 10;
/// GitHub asks for a minute where it names no time, and counts its limits by the hour.
const LEAST_WAIT: Duration = Duration::from_secs(1);
const USUAL_WAIT: Duration = Duration::from_secs(60);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub struct ForgeClient {
    pub kind: ForgeKind,
    /// The repository's place in the API.
    base: String,
    login: Option<Credential>,
    http: reqwest::Client,
}

impl ForgeClient {
    /// For the repository at `address`.
    pub fn of(forge: &bailey_api::Forge, address: &str, login: Option<Credential>) -> Result<Self, Failure> {
        let base = repository_api(forge, address);
        let unnamed = || Failure::new(Outlook::Denied, "the repository's address names no project");
        Self::new(forge.kind, base.ok_or_else(unnamed)?, login)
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
        let http = reqwest::Client::builder()
            .timeout(TIMEOUT)
            .user_agent("bailey")
            .redirect(redirects)
            .build()
            .map_err(unreachable)?;
        Ok(Self { kind, base, login, http })
    }

    pub async fn get<T: serde::de::DeserializeOwned>(&self, path: &str) -> Result<T, Failure> {
        serde_json::from_slice(&self.send(self.request(Method::GET, path)).await?).map_err(|_| Failure {
            outlook: Outlook::Denied,
            message: format!("the answer is not one of {}'s; check spec.forge.apiUrl", self.kind),
        })
    }

    /// Gives a commit the status of the check named `context`. With no result, its build is running.
    pub async fn set_status(
        &self,
        commit: &str,
        context: &str,
        number: i64,
        result: Option<BuildResult>,
        url: &str,
    ) -> Result<(), Failure> {
        let body = json!({
            "state": dialect(self.kind).state(result),
            "context": context,
            "target_url": url,
            "description": format!("Build #{number}: {}", result.map_or("running".into(), |it| it.to_string())),
        });
        self.send(self.request(Method::POST, &format!("statuses/{commit}")).json(&body)).await.map(drop)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}/{path}", self.base));
        match &self.login {
            Some(Credential::UsernamePassword { username, password })
                if dialect(self.kind).takes_passwords() =>
            {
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
        let mut response = request.send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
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

fn unreachable(error: reqwest::Error) -> Failure {
    // Without the path, one outage reads the same for every call.
    let server = error.url().map(|url| format!("{}: ", url.origin().ascii_serialization()));
    let message = format!("{}{:#}", server.unwrap_or_default(), anyhow::Error::from(error.without_url()));
    Failure::new(Outlook::Passing, message)
}

pub fn dialect(kind: ForgeKind) -> &'static dyn Forge {
    match kind {
        ForgeKind::GitHub => &GitHub,
        ForgeKind::GitLab => &GitLab,
        ForgeKind::Gitea => &Gitea,
    }
}

pub fn repository_api(forge: &bailey_api::Forge, address: &str) -> Option<String> {
    let (url, path) = (git::parse_url(address).ok()?, git::repository_path(address)?);
    let host = url.host_str()?;
    let origin =
        if url.scheme() == "ssh" { format!("https://{host}") } else { url.origin().ascii_serialization() };
    let api = forge.api_url.clone().unwrap_or_else(|| dialect(forge.kind).api(&origin, &url));
    Some(format!("{}/{}", api.trim_end_matches('/'), dialect(forge.kind).repository(&path)?))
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
