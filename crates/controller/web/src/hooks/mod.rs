//! Hooks from Git servers, at the addresses that Jenkins's plugins use.
//!
//! A hook only asks for a look at the repository. Nothing in it chooses what is built, so one that is
//! replayed or delivered twice changes nothing.

mod payload;
mod proof;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawQuery, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use bailey_api::{
    DEFAULT_HOOK_CREDENTIAL, FORGE_HOOK_PATHS, JOB_HOOK_PREFIX, NOTIFY_COMMIT_PATH, Organization, Pipeline,
    Triggers, git, hook_credential,
};
use bailey_cluster::{Cache, Credentials, token_of};
use bailey_jobs::Jobs;
use bailey_store::JobState;
use kube::ResourceExt;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

use self::proof::Proof;
use super::error::{Error, Result};

/// The most that GitHub and GitLab send.
const MAX_PAYLOAD_MIB: u32 = 25;
/// Anyone can send a hook, and each costs memory and a look at a Secret before it is believed. A turn is a MiB.
static ADMITTED: Semaphore = Semaphore::const_new(100);
const LEAST_TURNS: u32 = 3;
const DEADLINE: Duration = Duration::from_secs(10);
/// How long the list of all secrets serves for hooks that are about no Pipeline.
const SECRETS_LIFETIME: Duration = Duration::from_secs(2);

struct Hooks {
    jobs: Arc<Jobs>,
    organizations: Arc<Cache<Organization>>,
    credentials: Arc<Credentials>,
    all_secrets: Mutex<Option<(Instant, Vec<String>)>>,
}

pub fn routes(
    jobs: Arc<Jobs>,
    organizations: Arc<Cache<Organization>>,
    credentials: Arc<Credentials>,
) -> Router {
    let paths = FORGE_HOOK_PATHS.into_iter().flat_map(|path| [path.into(), format!("{path}/")]);
    paths
        .fold(Router::new(), |routes, path: String| routes.route(&path, post(from_forge)))
        .route(&format!("{JOB_HOOK_PREFIX}{{*job}}"), post(from_forge))
        .route(NOTIFY_COMMIT_PATH, get(notify_commit).post(notify_commit))
        .layer(DefaultBodyLimit::max((MAX_PAYLOAD_MIB as usize) << 20))
        .route_layer(middleware::from_fn(ration))
        .with_state(Hooks { jobs, organizations, credentials, all_secrets: Mutex::default() }.into())
}

async fn ration(request: Request, next: Next) -> Result<Response> {
    let size = axum::body::HttpBody::size_hint(request.body())
        .upper()
        .and_then(|bytes| u32::try_from(bytes >> 20).ok());
    let answer = tokio::time::timeout(DEADLINE, async {
        let _turns =
            ADMITTED.acquire_many(size.unwrap_or(u32::MAX).clamp(LEAST_TURNS, MAX_PAYLOAD_MIB)).await;
        next.run(request).await
    });
    answer
        .await
        .map_err(|_| Error::new(StatusCode::SERVICE_UNAVAILABLE, "the hook took too long; deliver it again"))
}

async fn from_forge(State(hooks): State<Arc<Hooks>>, headers: HeaderMap, body: Bytes) -> Result<String> {
    match Proof::of(&headers, &body) {
        Some(proof) => hooks.answer(payload::repository_in(&body).as_deref(), &proof).await,
        // Bitbucket Data Center does not sign its test of the connection.
        None if headers.get("x-event-key").is_some_and(|event| event == "diagnostics:ping") => {
            Ok("Nothing to do\n".into())
        }
        None => Err(refusal()),
    }
}

async fn notify_commit(
    State(hooks): State<Arc<Hooks>>,
    RawQuery(query): RawQuery,
    body: Bytes,
) -> Result<String> {
    let query = query.unwrap_or_default();
    let fields = [query.as_bytes(), &body].into_iter().flat_map(url::form_urlencoded::parse);
    let fields: HashMap<_, _> = fields.filter(|(name, _)| name == "url" || name == "token").collect();
    let url = fields.get("url").ok_or_else(|| Error::bad_request("url is missing"))?;
    hooks
        .answer(git::repository_path(url).as_deref(), &Proof::Token(fields.get("token").ok_or_else(refusal)?))
        .await
}

impl Hooks {
    async fn answer(&self, repository: Option<&str>, proof: &Proof<'_>) -> Result<String> {
        let answer = self.act_on(repository, proof).await?;
        self.credentials.cluster.vigil.visit().await;
        Ok(answer)
    }

    /// Whoever knows a secret gets a success even if there is nothing to do: GitLab turns off a hook that keeps failing.
    async fn act_on(&self, repository: Option<&str>, proof: &Proof<'_>) -> Result<String> {
        let answer = match repository {
            Some(path) => {
                self.tell_pipelines(path, proof).await + &self.tell_organizations(path, proof).await
            }
            None => String::new(),
        };
        if !answer.is_empty() {
            return Ok(answer);
        }
        // The hook of an organization or a group also tells of other repositories, and of events that have none.
        match self.all_secrets().await?.iter().any(|secret| proof.holds(secret)) {
            true => {
                Ok("Nothing to do: no pipeline takes hooks for this repository with this secret\n".into())
            }
            false => Err(refusal()),
        }
    }

    async fn tell_pipelines(&self, path: &str, proof: &Proof<'_>) -> String {
        let (jobs, mut answer) = (&self.jobs, String::new());
        for pipeline in jobs.pipelines.all().iter().filter(|pipeline| watches(jobs, pipeline, path)) {
            let name = pipeline.name_any();
            if self.is_proved(&pipeline.spec.triggers, Some(&name), proof).await {
                answer += &match idleness(jobs, pipeline) {
                    Some(reason) => format!("Nothing to do for {name}: {reason}\n"),
                    None => {
                        jobs.signals.pass_on_hook(&name);
                        format!("Scheduled polling of {name}\n")
                    }
                };
            }
        }
        answer
    }

    /// A repository that has no Pipeline may have just got its Jenkinsfile.
    async fn tell_organizations(&self, path: &str, proof: &Proof<'_>) -> String {
        let mut answer = String::new();
        for organization in self.organizations.filter(|it| !it.spec.disabled) {
            let lacks_pipeline =
                |name: &&str| self.jobs.pipelines.get(&organization.pipeline_name(name)).is_none();
            if let Some(repository) = organization.repository_at(path).filter(lacks_pipeline)
                && self.is_proved(&organization.spec.triggers, None, proof).await
            {
                self.jobs.signals.mention(&organization.name_any(), repository);
                answer += &format!(
                    "Scheduled a look at the repository for Organization {}\n",
                    organization.name_any()
                );
            }
        }
        answer
    }

    async fn is_proved(
        &self,
        triggers: &Option<Triggers>,
        pipeline: Option<&str>,
        proof: &Proof<'_>,
    ) -> bool {
        let id = hook_credential(triggers.as_ref());
        let secret = self
            .credentials
            .for_controller(id, pipeline)
            .await
            .map_err(String::from)
            .and_then(|it| token_of(id, it));
        secret
            .inspect_err(|reason| tracing::warn!(pipeline, reason, "cannot check a hook"))
            .is_ok_and(|secret| proof.holds(&secret))
    }

    async fn all_secrets(&self) -> Result<Vec<String>> {
        let mut known = self.all_secrets.lock().await;
        if let Some((_, secrets)) = known.as_ref().filter(|(read, _)| read.elapsed() < SECRETS_LIFETIME) {
            return Ok(secrets.clone());
        }
        let mut ids = BTreeSet::from([DEFAULT_HOOK_CREDENTIAL.to_owned()]);
        ids.extend(
            self.jobs.pipelines.all().iter().map(|it| hook_credential(it.spec.triggers.as_ref()).into()),
        );
        ids.extend(
            self.organizations.all().iter().map(|it| hook_credential(it.spec.triggers.as_ref()).into()),
        );
        let secrets = self.credentials.tokens_of(&ids).await.map_err(|_| refusal())?;
        Ok(known.insert((Instant::now(), secrets)).1.clone())
    }
}

fn watches(jobs: &Jobs, pipeline: &Pipeline, path: &str) -> bool {
    let own = pipeline.spec.git.as_ref().map(|git| &git.url);
    let with_steps = jobs.store.jobs_where(&pipeline.name_any(), |job| !job.checkouts.is_empty());
    let polled = with_steps.iter().flat_map(JobState::polled).map(|(checkout, _)| &checkout.url);
    own.into_iter().chain(polled).any(|url| payload::is_same(url, path))
}

/// Why a Pipeline does not act on hooks, if it does not.
fn idleness(jobs: &Jobs, pipeline: &Pipeline) -> Option<&'static str> {
    if pipeline.spec.disabled {
        return Some("it is disabled");
    }
    (!jobs.takes_hooks(pipeline)).then_some("none of its triggers takes hooks; set spec.triggers.push")
}

/// The same for every cause, so that a stranger learns nothing about the team's pipelines.
fn refusal() -> Error {
    let message = "no pipeline takes hooks for this repository with this secret; \
        check the Pipeline's credential (git-hook unless it names another)";
    Error::new(StatusCode::UNAUTHORIZED, message)
}
