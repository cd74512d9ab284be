//! Calls to a forge's API, and whether one that has failed is worth making again.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::{ForgeKind, git};
use bailey_core::{Failure, Outlook};
use bailey_model::Credential;
use jiff::Timestamp;
use reqwest::header::{ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH};
use reqwest::redirect::Policy;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;

use super::bitbucket::{Cloud, DataCenter};
use super::dialect::Forge;
use super::gitea::Gitea;
use super::github::GitHub;
use super::gitlab::GitLab;
use super::limits::{Allowance, Limit, RateLimits};
use crate::git::is_plain_path;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 8 << 20;
const MAX_REDIRECTS: usize = 10;
pub const NO_TOKEN: &str = "set spec.forge.credentialsId to an API token, which an SSH key is not";

pub struct ForgeClient {
    pub kind: ForgeKind,
    pub api: String,
    /// Whether its token is a GitHub App's.
    pub is_app: bool,
    /// The repository's place in the API.
    pub(super) base: String,
    pub(super) login: Option<Login>,
    allowance: Arc<Allowance>,
    http: reqwest::Client,
    http_for_writes: tokio::sync::OnceCell<reqwest::Client>,
}

pub struct Login {
    user: Option<String>,
    token: String,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Login {
    /// Nothing for a credential that no API takes, such as an SSH key.
    pub fn of(credential: Credential) -> Option<Self> {
        let (user, token) = match credential {
            Credential::UsernamePassword { username, password } => (Some(username.trim().into()), password),
            Credential::Text(token) => (None, token),
            _ => return None,
        };
        Some(Self { user, token: token.trim().into() })
    }
}

impl ForgeClient {
    /// For the repository or the owner at `address`. Without a token, it can only read what is public.
    pub fn of(
        forge: &bailey_api::Forge,
        address: &str,
        credential: Option<Credential>,
        limits: &RateLimits,
    ) -> Result<Self, Failure> {
        let unnamed = || Failure::new(Outlook::Denied, "the address names no repository");
        let (api, path) = api_of(forge, address).zip(git::repository_path(address)).ok_or_else(unnamed)?;
        let login = credential.and_then(Login::of);
        if let (Some(id), None) = (&forge.credentials_id, &login) {
            return Err(Failure::new(Outlook::Denied, format!("credential '{id}' is no token; {NO_TOKEN}")));
        }
        let client = Self::new(forge.kind, api, login, limits)?;
        Ok(Self { base: client.place_of(&path).unwrap_or(client.base), ..client })
    }

    pub(super) fn new(
        kind: ForgeKind,
        api: String,
        login: Option<Login>,
        limits: &RateLimits,
    ) -> Result<Self, Failure> {
        let allowance = limits.of(&api, login.as_ref().map_or("", |login| &login.token));
        Ok(Self {
            kind,
            base: api.clone(),
            api,
            is_app: false,
            login,
            allowance,
            http: http_client(false)?,
            http_for_writes: Default::default(),
        })
    }

    /// For another repository of the same server, such as `team/app`.
    pub fn at(self, path: &str) -> Result<Self, Failure> {
        let base = self.place_of(path).ok_or_else(|| format!("'{path}' is not a repository's name"))?;
        Ok(Self { base, ..self })
    }

    pub(super) fn place_of(&self, path: &str) -> Option<String> {
        let place = dialect(self.kind).repository(path).filter(|_| is_plain_path(path))?;
        Some(format!("{}/{place}", self.api))
    }

    /// `path` is below the repository's place.
    pub(super) async fn get(&self, path: &str) -> Result<Value, Failure> {
        self.parse(&self.send(self.http.get(format!("{}/{path}", self.base))).await?.body)
    }

    /// Keeps what `read` makes of the answer, and has the forge send it again only if it has changed.
    pub(super) async fn get_if_changed<T: Clone + Send + Sync + 'static>(
        &self,
        address: &str,
        read: impl FnOnce(&Value, &HeaderMap) -> Option<T>,
    ) -> Result<T, Failure> {
        let known = self.allowance.recall::<(HeaderValue, T)>(address);
        let request = known
            .iter()
            .fold(self.http.get(address), |request, (etag, _)| request.header(IF_NONE_MATCH, etag));
        let Answer { status, headers, body } = self.send(request).await?;
        if let Some((_, unchanged)) = known.filter(|_| status == StatusCode::NOT_MODIFIED) {
            return Ok(unchanged);
        }
        let found = read(&self.parse(&body)?, &headers).ok_or_else(|| self.strange_answer())?;
        headers.get(ETAG).inspect(|&etag| self.allowance.remember(address, (etag.clone(), found.clone())));
        Ok(found)
    }

    /// For a text that never changes.
    pub(super) async fn get_once(
        &self,
        address: &str,
        read: impl FnOnce(&Value) -> Option<String>,
    ) -> Result<String, Failure> {
        if let Some(known) = self.allowance.recall(address) {
            return Ok(known);
        }
        let answer = self.parse(&self.send(self.http.get(address)).await?.body)?;
        let found = read(&answer).ok_or_else(|| self.strange_answer())?;
        self.allowance.remember(address, found.clone());
        Ok(found)
    }

    /// Gives the answer, which is null if it is no JSON.
    pub(super) async fn write(&self, method: Method, address: &str, body: &Value) -> Result<Value, Failure> {
        if let Some(interval) = dialect(self.kind).write_interval() {
            self.allowance.wait_to_write(interval).await;
        }
        let http = self.http_for_writes.get_or_try_init(async || http_client(true)).await?;
        let answer = self.send(http.request(method, address).json(body)).await?;
        Ok(serde_json::from_slice(&answer.body).unwrap_or_default())
    }

    fn parse(&self, body: &[u8]) -> Result<Value, Failure> {
        serde_json::from_slice(body).map_err(|_| self.strange_answer())
    }

    pub(super) fn strange_answer(&self) -> Failure {
        Failure::new(
            Outlook::Denied,
            format!("the answer is not one of {}'s; check spec.forge.apiUrl", self.kind),
        )
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login {
            Some(Login { user: Some(user), token })
                if !self.is_app && dialect(self.kind).takes_password_of(user) =>
            {
                request.basic_auth(user, Some(token))
            }
            Some(Login { token, .. }) => request.bearer_auth(token),
            None => request,
        }
    }

    /// A refusal's body stays out of the error: the address is a job admin's, and could be any server's.
    async fn send(&self, request: RequestBuilder) -> Result<Answer, Failure> {
        let _turn = match dialect(self.kind).write_interval() {
            Some(_) => Some(self.allowance.turn.lock().await),
            None => None,
        };
        self.allowance.check().map_err(|wait| self.limited(wait))?;
        let mut response = self.with_login(request).send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend(chunk);
            if body.len() > MAX_ANSWER_BYTES {
                let message = format!("the answer is over the limit of {} MiB", MAX_ANSWER_BYTES >> 20);
                return Err(Failure { outlook: Outlook::Denied, message });
            }
        }
        let status = response.status();
        let wait = self.allowance.note(Limit::of(status, response.headers(), &body, Timestamp::now()));
        if status.is_success() || status == StatusCode::NOT_MODIFIED {
            return Ok(Answer { status, headers: response.headers().clone(), body });
        }
        if let Some(wait) = wait {
            return Err(self.limited(wait));
        }
        let (outlook, answer) = (outlook(status), format!("{} answered {status}", self.kind));
        let message = match outlook {
            Outlook::Denied | Outlook::NotFound if self.login.is_none() => format!("{answer}; {NO_TOKEN}"),
            Outlook::Denied | Outlook::NotFound => {
                format!("{answer}; check the URL, spec.forge and its token's rights")
            }
            _ => answer,
        };
        Err(Failure { outlook, message })
    }

    fn limited(&self, wait: Duration) -> Failure {
        let message = match self.login {
            Some(_) => format!("{}'s rate limit is reached", self.kind),
            None => format!("{}'s rate limit for calls without a login is reached; {NO_TOKEN}", self.kind),
        };
        Failure::new(Outlook::RateLimited(wait), message)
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
        ForgeKind::BitbucketCloud => &Cloud,
        ForgeKind::BitbucketDataCenter => &DataCenter,
    }
}

fn api_of(forge: &bailey_api::Forge, address: &str) -> Option<String> {
    let url = git::parse_url(address).ok()?;
    let host = url.host_str()?;
    let origin =
        if url.scheme() == "ssh" { format!("https://{host}") } else { url.origin().ascii_serialization() };
    let api = forge.api_url.clone().unwrap_or_else(|| dialect(forge.kind).api(&origin, &url));
    Some(api.trim_end_matches('/').into())
}

/// Other redirects than 307 and 308 turn a write into a GET, which succeeds and sets nothing.
fn http_client(is_for_writes: bool) -> Result<reqwest::Client, Failure> {
    let redirects = Policy::custom(move |attempt| {
        let keeps_call = !is_for_writes || matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_call && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    reqwest::Client::builder()
        .timeout(TIMEOUT)
        .user_agent("bailey")
        .redirect(redirects)
        .build()
        .map_err(unreachable)
}

fn outlook(status: StatusCode) -> Outlook {
    match status.as_u16() {
        408 | 409 | 423 | 425 | 500.. => Outlook::Passing,
        404 => Outlook::NotFound,
        400 | 413 | 422 => Outlook::Final,
        _ => Outlook::Denied,
    }
}
