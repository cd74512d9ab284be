//! The APIs of GitHub, GitLab and Gitea: open pull requests, and commit statuses.

mod dialect;

use std::time::Duration;

use anyhow::{Context, ensure};
use bailey_api::{Build, ForgeKind, Pipeline, git};
use bailey_pipeline::Credential;
use reqwest::{Method, RequestBuilder};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Controller;
use crate::credentials;
use crate::runs::Run;
use crate::store::JobState;

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_ANSWER_BYTES: usize = 8 << 20;
/// The most that all three give at once.
const PAGE_SIZE: usize = 50;
/// Anyone can open a pull request, so only the first of them are built: the forges list the newest first.
const MAX_PAGES: usize = 5;
const RETRY_PAUSES: [Duration; 3] = [Duration::ZERO, Duration::from_secs(2), Duration::from_secs(15)];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub author: String,
    pub url: String,
    pub branch: String,
    pub target: String,
    /// Where the target repository keeps its commits.
    pub reference: String,
    pub commit: String,
    /// The repository that it comes from, if that is another.
    pub fork: Option<String>,
}

impl PullRequest {
    pub fn target_reference(&self) -> String {
        format!("refs/heads/{}", self.target)
    }
}

pub struct ForgeClient {
    kind: ForgeKind,
    /// The repository's place in the API.
    base: String,
    login: Option<Credential>,
    http: reqwest::Client,
}

impl ForgeClient {
    pub async fn of(controller: &Controller, pipeline: &Pipeline) -> anyhow::Result<Option<Self>> {
        let Some((forge, source)) = pipeline.spec.forge.as_ref().zip(pipeline.spec.git.as_ref()) else {
            return Ok(None);
        };
        let login = match forge.credentials_id.as_ref().or(source.credentials_id.as_ref()) {
            Some(id) => Some(
                credentials::for_controller(controller, id, pipeline.metadata.name.as_deref())
                    .await
                    .map_err(anyhow::Error::msg)?,
            ),
            None => None,
        };
        let base = dialect::repository_api(forge, &source.url)
            .context("the repository's address names no project")?;
        let http = reqwest::Client::builder().timeout(TIMEOUT).user_agent("bailey").build()?;
        Ok(Some(Self { kind: forge.kind, base, login, http }))
    }

    pub async fn pull_requests(&self) -> anyhow::Result<Vec<PullRequest>> {
        let mut requests = Vec::new();
        for page in 1..=MAX_PAGES {
            let path = format!(
                "{}&per_page={PAGE_SIZE}&limit={PAGE_SIZE}&page={page}",
                dialect::open_requests(self.kind)
            );
            let items: Vec<Value> =
                serde_json::from_slice(&self.send(self.request(Method::GET, &path)).await?)?;
            if items.is_empty() {
                break;
            }
            requests.extend(items.iter().filter_map(|item| dialect::pull_request(self.kind, item)));
        }
        requests.retain(|request| hex::decode(&request.commit).is_ok() && git::is_revision(&request.target));
        Ok(requests)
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
    async fn send(&self, request: RequestBuilder) -> anyhow::Result<Vec<u8>> {
        let mut response = request.send().await?;
        let status = response.status();
        ensure!(
            status.is_success(),
            "{} answered {status}; check spec.forge and its token's rights",
            self.kind
        );
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend(chunk);
            ensure!(
                body.len() <= MAX_ANSWER_BYTES,
                "the answer is over the limit of {} MiB",
                MAX_ANSWER_BYTES >> 20
            );
        }
        Ok(body)
    }
}

/// Tells the forge that a build's commit is being built, and then how that went.
pub async fn report(controller: &Controller, run: &Run) {
    let pipeline = controller.pipeline_of(&run.id.job);
    let reports =
        |it: &Pipeline| it.spec.forge.as_ref().is_some_and(|forge| forge.commit_status != Some(false));
    let Some(pipeline) = pipeline.filter(|it| reports(it)) else { return };
    let note = |change: &dyn Fn(&mut JobState) -> bool| {
        if let Err(error) = controller.store.update_job(&run.id.job, change) {
            tracing::warn!(build = %run.id, %error, "could not keep track of a commit status");
        }
    };
    note(&|job| job.unreported.insert(run.id.number));
    post_statuses(controller, &pipeline, run).await;
    note(&|job| job.unreported.remove(&run.id.number));
}

async fn post_statuses(controller: &Controller, pipeline: &Pipeline, run: &Run) {
    let mut changes = run.watch();
    let stages: [fn(&Build) -> bool; 2] =
        [|build| commit_of(build).is_some() || build.result().is_some(), |build| build.result().is_some()];
    for reached in stages {
        let Ok(build) = changes.wait_for(reached).await.map(|build| build.clone()) else { return };
        for pause in RETRY_PAUSES {
            tokio::time::sleep(pause).await;
            let Err(error) = post_status(controller, pipeline, run, &build).await else { break };
            tracing::warn!(build = %run.id, error = format!("{error:#}"), "could not set a commit status");
        }
        if build.result().is_some() {
            return;
        }
    }
}

fn commit_of(build: &Build) -> Option<String> {
    build.status.as_ref()?.commit.clone().or_else(|| build.cause()?.commit().map(Into::into))
}

async fn post_status(
    controller: &Controller,
    pipeline: &Pipeline,
    run: &Run,
    build: &Build,
) -> anyhow::Result<()> {
    let Some((forge, commit)) = ForgeClient::of(controller, pipeline).await?.zip(commit_of(build)) else {
        return Ok(());
    };
    // Branch protection names a check, so it must be the same for every pull request.
    let is_request = run.id.job.branch().is_some_and(|name| name.starts_with("PR-"));
    let context = format!(
        "bailey/{}{}",
        run.id.job.pipeline().unwrap_or_default(),
        if is_request { "/pr" } else { "" }
    );
    let status = serde_json::json!({
        "state": dialect::state(forge.kind, build.result()),
        "context": context,
        "target_url": controller.build_url(&run.id),
        "description": format!("Build #{}: {}", run.id.number, build.result().map_or("running".into(), |it| it.to_string())),
    });
    forge.send(forge.request(Method::POST, &format!("statuses/{commit}")).json(&status)).await.map(drop)
}
