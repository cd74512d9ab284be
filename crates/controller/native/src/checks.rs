//! The checks that a Jenkinsfile posts itself. The controller sends them, so the token stays with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use bailey_api::{Forge, ForgeKind, Pipeline, git};
use bailey_core::{Checkout, Failure, Outlook, Run, Scope};
use bailey_jobs::{Jobs, Repositories};
use bailey_pipeline::{Check, Checks, Console, HostResult};
use bailey_scm::{CommitStatus, ForgeClient, is_baileys};
use bailey_store::in_words;

/// They count against the token that the team's own statuses need.
const MAX_POSTS: u16 = 1000;
const PATIENCE: ExponentialBuilder =
    ExponentialBuilder::new().with_min_delay(Duration::from_secs(1)).with_max_times(4);
const GITHUB: &str = "https://github.com/";
const NO_FORGE: &str = "the Pipeline has no spec.forge, which a job admin can set";

pub struct BuildChecks {
    pub jobs: Arc<Jobs>,
    pub repositories: Arc<Repositories>,
    pub run: Arc<Run>,
    pub posted: AtomicU16,
}

#[async_trait]
impl Checks for BuildChecks {
    async fn post_check(&self, check: Check, console: Console) -> HostResult<Option<String>> {
        if is_baileys(&check.name) {
            return Err(format!(
                "The check '{}' has a name that only Bailey may use. Choose one that does not start with bailey/",
                check.name
            ));
        }
        if self.run.build().spec.replay.is_some() {
            console.say(&format!("Not sent from a replay: the check {} is {:?}", check.name, check.state));
            return Ok(None);
        }
        if self
            .posted
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |count| {
                (count < MAX_POSTS).then_some(count + 1)
            })
            .is_err()
        {
            return Err(format!("The build is over its limit of {MAX_POSTS} posts to checks. Post fewer"));
        }
        let id = &self.run.id;
        let source = self.jobs.store.source(id).map_err(in_words)?.ok_or("the build has not started")?;
        let (scope, pipeline) = (source.scope(&id.job), self.jobs.pipeline_of(&id.job));
        let Some((forge, is_own)) = self.forge(pipeline.as_deref(), &check, &scope).await? else {
            return Ok(Some(NO_FORGE.into()));
        };
        let own = source.checkout.as_ref().filter(|own| is_own && is_of_build(own, check.commit.as_deref()));
        let commit = match (own, &check.commit) {
            (Some(own), _) => &own.head.commit,
            (None, Some(other))
                if (7..=64).contains(&other.len()) && other.bytes().all(|it| it.is_ascii_hexdigit()) =>
            {
                scope.require_trust("post to another commit")?;
                other
            }
            (None, _) => {
                return Err("Could not infer exact commit to use. Give the hash of one as sha".into());
            }
        };
        let (cluster, request) =
            (&self.repositories.cluster, own.and_then(|own| own.head.pull_request.as_ref()));
        let status = CommitStatus {
            commit,
            branch: own.map(|own| own.head.name.as_str()),
            request: request.map(|request| request.number),
            context: &check.name,
            state: check.state,
            description: &check.description,
            url: &check.url.clone().unwrap_or_else(|| cluster.build_url(id)),
        };
        let details = check.details.as_ref().filter(|_| forge.is_app);
        if details.is_none()
            && check.details.as_ref().is_some_and(|it| it["output"]["annotations"].get(0).is_some())
        {
            console
                .say("The check goes as a commit status, which has no annotations. Those need a GitHub App.");
        }
        let post = async || match details {
            Some(details) => forge.set_check_run(&status, &self.run.uid, details).await,
            None => forge.set_status(&status).await,
        };
        Ok(post
            .retry(PATIENCE)
            .when(|it: &Failure| it.outlook == Outlook::Passing)
            .await
            .err()
            .map(String::from))
    }
}

impl BuildChecks {
    /// Says too whether it is for the Pipeline's own repository. Any other takes a credential that the build may have.
    async fn forge(
        &self,
        pipeline: Option<&Pipeline>,
        check: &Check,
        scope: &Scope,
    ) -> HostResult<Option<(ForgeClient, bool)>> {
        let (forge, source) =
            pipeline.map(|it| (it.spec.forge.as_ref(), it.spec.git.as_ref())).unwrap_or_default();
        let own_path = source.and_then(|source| git::repository_path(&source.url)).unwrap_or_default();
        let (own_owner, own_name) = own_path.rsplit_once('/').unwrap_or_default();
        let path = format!(
            "{}/{}",
            check.owner.as_deref().unwrap_or(own_owner),
            check.repository.as_deref().unwrap_or(own_name)
        );
        let is_own = source.is_some() && path.eq_ignore_ascii_case(&own_path);
        let own_ids = [
            forge.and_then(|it| it.credentials_id.as_ref()),
            source.and_then(|it| it.credentials_id.as_ref()),
        ];
        let other_id = check
            .credential_id
            .as_ref()
            .filter(|id| !is_own || forge.is_none() || !own_ids.contains(&Some(id)));
        let client = match (other_id, pipeline) {
            (Some(id), _) => {
                let login = self.repositories.for_build(id, scope).await?.value;
                let (forge, address) = match forge.zip(source) {
                    Some((forge, source)) => (forge.clone(), source.url.as_str()),
                    None => (Forge::of_kind(ForgeKind::GitHub), GITHUB),
                };
                self.repositories.forge_at(&forge, address, Some(login), None).await?.at(&path)?
            }
            (None, Some(pipeline)) if is_own && forge.is_some() => {
                self.repositories.forge(pipeline).await?.ok_or(NO_FORGE)?
            }
            (None, _) if check.owner.is_none() && check.repository.is_none() || is_own => return Ok(None),
            (None, _) => {
                return Err(format!(
                    "{path} is not the Pipeline's own repository, so name a credentialsId for it"
                ));
            }
        };
        match check.api_url.as_ref().filter(|api| api.trim_end_matches('/') != client.api) {
            Some(api) => Err(format!(
                "Checks go only to {}, not to {api}. A job admin can set the Pipeline's spec.forge, or use httpRequest",
                client.api
            )),
            None => Ok(Some((client, is_own))),
        }
    }
}

/// `GIT_COMMIT` is a pull request's merge, which no forge has.
fn is_of_build(own: &Checkout, commit: Option<&str>) -> bool {
    commit.is_none_or(|commit| {
        commit == own.head.commit || own.merge.as_ref().is_some_and(|merge| merge.commit == commit)
    })
}
