//! Which pod has which copy.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::names::label;
use bailey_api::{BranchKind, CacheVolume, Pipeline, names};
use bailey_cluster::{Cache, Cluster, retry};
use bailey_core::{Changes, Head, JobId};
use bailey_jobs::Repositories;
use bailey_pipeline::Console;
use dashmap::{DashMap, DashSet};
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kube::ResourceExt;
use kube::api::ListParams;
use tokio::time::{Instant, sleep};

use super::usage::Usage;
use crate::pod::caches::{self, Pool};

/// How long a pod waits for a claim that is being deleted, so that it can start the copy afresh.
const DELETION_PATIENCE: Duration = Duration::from_secs(10);
const DELETION_RECHECK: Duration = Duration::from_millis(200);

/// Keeps a claim from other pods while it lives.
pub struct Loan<'a> {
    starting: &'a DashSet<String>,
    claim: String,
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.starting.remove(&self.claim);
    }
}

/// The caches that a build's pods get.
pub struct Need {
    pipeline: Arc<Pipeline>,
    /// Or why they start empty.
    pub pool: Result<Pool, String>,
}

impl Need {
    /// Whether a pod has a copy that the build could get.
    pub fn is_held_by(&self, pod: &Pod) -> bool {
        let (pipeline, Ok(pool)) = (&self.pipeline, &self.pool) else { return false };
        let mut copies = pipeline.spec.caches.iter().flat_map(|it| caches::claim_names(pipeline, it, *pool));
        copies.any(|claim| caches::is_held_by(pod, &claim))
    }
}

pub struct Caches {
    cluster: Arc<Cluster>,
    pub(super) pipelines: Arc<Cache<Pipeline>>,
    pods: Arc<Cache<Pod>>,
    repositories: Arc<Repositories>,
    /// The claims of pods that are starting. Once a pod is in the watch, its spec says what it holds.
    starting: DashSet<String>,
    /// How full each claim was when it last came back.
    pub(super) returned: DashMap<String, Usage>,
}

impl Caches {
    pub fn new(
        pipelines: Arc<Cache<Pipeline>>,
        pods: Arc<Cache<Pod>>,
        repositories: Arc<Repositories>,
    ) -> Self {
        let (starting, returned) = Default::default();
        Self { cluster: repositories.cluster.clone(), pipelines, pods, repositories, starting, returned }
    }

    /// The Pipeline of this name, if it has caches.
    pub fn of(&self, pipeline: &str) -> Option<Arc<Pipeline>> {
        self.pipelines.get(pipeline).filter(|it| !it.spec.caches.is_empty())
    }

    pub fn is_enabled(&self, pipeline: &str) -> bool {
        self.pipelines.get(pipeline).is_some_and(|it| !it.spec.disabled)
    }

    pub fn pipeline_changes(&self) -> Changes {
        self.pipelines.changes()
    }

    /// Nothing if the job has no caches.
    pub async fn wanted_by(&self, job: &JobId, head: Option<&Head>) -> Option<Need> {
        let pipeline = self.of(job.pipeline()?)?;
        Some(Need { pool: self.pool(&pipeline, job.branch().and(head)).await, pipeline })
    }

    /// Keep the loans until the pod has started. A cache that cannot be had only makes the build slower.
    pub async fn add_to(
        &self,
        pod: &mut Pod,
        Need { pipeline, pool }: &Need,
        console: &Console,
    ) -> Vec<Loan<'_>> {
        self.make_writable(pod);
        let mut loans = Vec::new();
        for cache in &pipeline.spec.caches {
            let loan = async { self.borrow(pipeline, cache, pool.clone()?).await };
            let loan = loan.await.inspect_err(|reason| {
                console.say(&format!("Cache {} starts empty, and is not kept: {reason}", cache.name));
            });
            caches::add(pod, cache, loan.as_ref().ok().map(|loan| &*loan.claim));
            loans.extend(loan);
        }
        loans
    }

    /// For a warm pod, which is worth having only with the copies that a build would get first.
    pub async fn add_first_copies(
        &self,
        pod: &mut Pod,
        pipeline: &Pipeline,
        pool: Pool,
    ) -> Option<Vec<Loan<'_>>> {
        self.make_writable(pod);
        let mut loans = Vec::new();
        for cache in &pipeline.spec.caches {
            let loan =
                self.borrow(pipeline, &CacheVolume { copies: Some(1), ..cache.clone() }, pool).await.ok()?;
            caches::add(pod, cache, Some(&loan.claim));
            loans.push(loan);
        }
        Some(loans)
    }

    fn make_writable(&self, pod: &mut Pod) {
        caches::make_writable(pod, (!self.cluster.config.cluster_assigns_users).then_some(names::USER_ID));
    }

    /// In doubt a build gets no pool, since either would let a branch feed the default one.
    async fn pool(&self, pipeline: &Pipeline, branch: Option<&Head>) -> Result<Pool, String> {
        let (head, git) = match (branch, &pipeline.spec.multibranch, &pipeline.spec.git) {
            (None, None, _) => return Ok(Pool::Whole),
            (Some(head), Some(_), Some(git)) => (head, git),
            _ => return Err("the Pipeline's spec.multibranch has changed since this build began".into()),
        };
        if head.pull_request.as_ref().is_some_and(|request| request.fork.is_some()) {
            return Err("this is a fork's pull request".into());
        }
        if head.kind() != BranchKind::Branch {
            return Ok(Pool::Others);
        }
        let default = async { self.repositories.open_for(pipeline, git).await?.default_branch().await };
        let default =
            default.await.map_err(|error| format!("cannot tell which branch is the default: {error:#}"))?;
        Ok(if head.name == default { Pool::DefaultBranch } else { Pool::Others })
    }

    async fn borrow(&self, pipeline: &Pipeline, cache: &CacheVolume, pool: Pool) -> Result<Loan<'_>, String> {
        let claims = self.cluster.build_api::<PersistentVolumeClaim>();
        let is_idle = |loan: &Loan| !self.pods.any(|pod| caches::is_held_by(pod, &loan.claim));
        let deadline = Instant::now() + DELETION_PATIENCE;
        loop {
            let mut is_one_going = false;
            for claim in caches::claim_names(pipeline, cache, pool) {
                let loan =
                    self.starting.insert(claim.clone()).then(|| Loan { starting: &self.starting, claim });
                let Some(loan) = loan.filter(is_idle) else { continue };
                match retry::until_answered(|| claims.get_opt(&loan.claim)).await? {
                    Some(claim) if claim.metadata.deletion_timestamp.is_some() => is_one_going = true,
                    Some(_) => return Ok(loan),
                    None => {
                        let claim =
                            caches::claim(&loan.claim, &self.cluster.config.instance, pipeline, cache);
                        let params = Default::default();
                        let created = retry::until_answered(|| claims.create(&params, &claim)).await;
                        self.returned.remove(&loan.claim);
                        return created.map(|_| loan).map_err(|status| status.message);
                    }
                }
            }
            match is_one_going {
                false => {
                    return Err("other pods have all of its copies; a job admin can raise `copies`".into());
                }
                true if Instant::now() > deadline => return Err("its volume is still being deleted".into()),
                true => sleep(DELETION_RECHECK).await,
            }
        }
    }

    /// Deletes the claims that no Pipeline lists any more. Kubernetes keeps one until its pod has gone.
    pub async fn sweep(&self) {
        let claims = self.cluster.build_api::<PersistentVolumeClaim>();
        let of_caches = ListParams::default().labels(label::CACHE);
        let (mut changes, mut swept_for) = (self.pipelines.changes(), None);
        loop {
            changes.next().await;
            if swept_for.as_ref() == Some(&self.wanted()) {
                continue;
            }
            let found = retry::until_answered(|| claims.list_metadata(&of_caches)).await;
            let wanted = swept_for.insert(self.wanted());
            for name in
                found.iter().flatten().map(ResourceExt::name_any).filter(|name| !wanted.contains(name))
            {
                self.delete(&name).await;
            }
        }
    }

    pub(super) async fn delete(&self, claim: &str) {
        let (claims, params) = (self.cluster.build_api::<PersistentVolumeClaim>(), Default::default());
        self.returned.remove(claim);
        if let Err(error) = retry::until_answered(|| claims.delete_opt(claim, &params)).await {
            tracing::warn!(claim, %error, "could not delete a cache");
        }
    }

    fn wanted(&self) -> BTreeSet<String> {
        let pipelines = self.pipelines.all();
        pipelines
            .iter()
            .flat_map(|it| it.spec.caches.iter().flat_map(|cache| caches::all_claim_names(it, cache)))
            .collect()
    }
}
