//! A session with an instance's controller, which outlasts the controller's restarts.

mod relay;
mod route;
mod token;

use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use bailey_api::Build;
use bailey_record::Explanation;
use jiff::Timestamp;
use kube::Client;
use reqwest::{Body, RequestBuilder, Response, StatusCode, Url};
use route::Route;
pub use route::RouteFlags;
use serde::Serialize;
pub use token::Token;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Mutex;

use crate::output::{Interrupted, explain};
use crate::standing::Standing;

/// Short, because a command that is killed cannot delete its token.
const TOKEN_LIFETIME: Duration = Duration::from_mins(15);
const TOKEN_MARGIN: Duration = Duration::from_mins(5);
/// How long the controller may be away before a command gives up.
const PATIENCE: Duration = Duration::from_mins(3);
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
const RING_INTERVAL: Duration = Duration::from_secs(3);
const QUIET_STREAM: Duration = Duration::from_secs(5);
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Controller {
    client: Client,
    route: Route,
    http: reqwest::Client,
    token: Arc<Mutex<Token>>,
}

/// Why a request failed.
enum Failure {
    /// The controller may yet come back.
    Away(anyhow::Error),
    Refused(anyhow::Error),
}

impl Controller {
    /// Logs in, does `work`, and logs out, also when the command is interrupted.
    pub async fn session<T>(
        client: &Client,
        flags: &RouteFlags,
        work: impl AsyncFnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let route = Route::find(client, flags).await?;
        let http = match route {
            Route::Direct(_) => reqwest::Client::builder(),
            // A tunnel's address is never used again, so its connection is not worth keeping.
            Route::PortForward(_) => {
                reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0)
            }
        };
        let http = http.redirect(reqwest::redirect::Policy::none()).build()?;
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        let token = Token::create(client, Timestamp::now() + TOKEN_LIFETIME).await?;
        let mut controller = Self { client: client.clone(), route, http, token: Arc::new(token.into()) };
        let outcome = tokio::select! {
            outcome = work(&mut controller) => outcome,
            _ = interrupt.recv() => Err(Interrupted.into()),
            _ = terminate.recv() => Err(Interrupted.into()),
        };
        controller.discard(&*controller.token.lock().await).await;
        outcome
    }

    /// A build by its name or as `PIPELINE#NUMBER`, also once it has left the cluster.
    pub async fn build(&mut self, build: &str) -> Result<Build> {
        self.get(&["builds", build], &[]).await?.json().await.context("cannot read the controller's answer")
    }

    pub async fn explanation(&mut self, build: &str) -> Result<Explanation> {
        let answer = self.get(&["builds", build, "explanation"], &[]).await?;
        answer.json().await.context("cannot read the controller's answer")
    }

    /// Copies a build's log to `out`, each byte once. With `follow`, it ends when the build does.
    pub async fn copy_log(&mut self, build: &str, follow: bool, out: &mut dyn Write) -> Result<()> {
        let mut offset = 0;
        let mut last_progress = Instant::now();
        loop {
            let query = [("follow", follow.to_string()), ("offset", offset.to_string())];
            let mut response = self.get(&["builds", build, "log"], &query).await?;
            let (opened, start) = (Instant::now(), offset);
            while let Ok(chunk) = response.chunk().await {
                let Some(chunk) = chunk else { return Ok(()) };
                out.write_all(&chunk)?;
                out.flush()?;
                offset += chunk.len();
            }
            // Proxies cut a quiet stream now and then, which is no fault.
            if offset > start || opened.elapsed() > QUIET_STREAM {
                last_progress = Instant::now();
            }
            ensure!(last_progress.elapsed() < PATIENCE, "the log keeps breaking off at byte {offset}");
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    /// Gets a path under `/api/v1`, waiting for a controller that is away.
    pub async fn get(&mut self, path: &[&str], query: &[(&str, String)]) -> Result<Response> {
        self.call(path, |url| self.http.get(url).query(query)).await
    }

    /// Like [`Self::get`], for a request that may arrive twice.
    pub async fn post(&mut self, path: &[&str], body: &impl Serialize) -> Result<Response> {
        self.call(path, |url| self.http.post(url).json(body)).await
    }

    /// Posts a stream, once, however long that takes.
    pub async fn upload(&mut self, path: &[&str], body: Body) -> Result<Response> {
        self.renew_token().await?;
        let sent = self.try_call(path, |url| self.http.post(url).body(body)).await;
        sent.map_err(|(Failure::Away(error) | Failure::Refused(error))| error)
    }

    async fn call(&self, path: &[&str], request: impl Fn(Url) -> RequestBuilder) -> Result<Response> {
        self.renew_token().await?;
        let deadline = Instant::now() + PATIENCE;
        let mut has_told = false;
        loop {
            let attempt = tokio::time::timeout(ANSWER_TIMEOUT, self.try_call(path, &request)).await;
            let error = match attempt.unwrap_or_else(|_| Err(Failure::Away(anyhow!("it does not answer")))) {
                Ok(response) => return Ok(response),
                Err(Failure::Refused(error)) => return Err(error),
                Err(Failure::Away(error)) => error,
            };
            let is_asleep = self.rouse().await?;
            if Instant::now() > deadline {
                return Err(error.context("the controller is away; `bailey status` may say why"));
            }
            if !std::mem::replace(&mut has_told, true) {
                let reason = if is_asleep { "it is waking up".into() } else { explain(&error) };
                eprintln!("Waiting for the controller ({reason})");
            }
            tokio::time::sleep(RETRY_INTERVAL).await;
        }
    }

    async fn try_call(
        &self,
        path: &[&str],
        request: impl FnOnce(Url) -> RequestBuilder,
    ) -> Result<Response, Failure> {
        let mut url = self.route.open().await.map_err(|error| match error.downcast_ref() {
            Some(kube::Error::Api(status)) if status.is_forbidden() => Failure::Refused(error),
            _ => Failure::Away(error),
        })?;
        url.path_segments_mut()
            .map_err(|()| Failure::Refused(anyhow!("the controller's address must start with https://")))?
            .pop_if_empty()
            .extend(["api", "v1"])
            .extend(path);
        let request = request(url).bearer_auth(&self.token.lock().await.secret);
        let response = request.send().await.map_err(|error| Failure::Away(self.route.explain(error)))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let text = response.text().await.unwrap_or_default();
        Err(match status {
            StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT => {
                Failure::Away(anyhow!("{status}"))
            }
            _ => Failure::Refused(anyhow!("{} ({status})", text.trim())),
        })
    }

    /// Wakes a controller that is asleep, and says whether it was. There is no point in waiting for a suspended one.
    async fn rouse(&self) -> Result<bool> {
        let standing = Standing::fetch(&self.client).await.unwrap_or_default();
        ensure!(!standing.is_suspended(), bailey_api::SUSPENDED);
        let token = self.token.lock().await.clone();
        // The webhook wakes it for any new token.
        if standing.is_asleep() && Timestamp::now() + TOKEN_LIFETIME > token.expires_at + RING_INTERVAL {
            self.replace_token(&token.secret).await?;
        }
        Ok(standing.is_asleep())
    }

    async fn renew_token(&self) -> Result<()> {
        let token = self.token.lock().await.clone();
        if Timestamp::now() + TOKEN_MARGIN > token.expires_at {
            self.replace_token(&token.secret).await?;
        }
        Ok(())
    }

    async fn discard(&self, token: &Token) {
        if let Err(error) = Token::revoke(&self.client, &token.secret).await {
            eprintln!("warning: {}; it expires at {}", explain(&error), token.expires_at);
        }
    }
}
