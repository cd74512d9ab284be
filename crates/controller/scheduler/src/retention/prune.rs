//! Deletes what is due.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::Retention;
use bailey_cluster::Cluster;
use bailey_core::{Clock, Health, JobId, RunId, blocking};
use bailey_jobs::{Builds, Jobs};
use bailey_record::Record;
use bailey_store::{Store, Summary};
use jiff::{SignedDuration, Timestamp};

use super::fate::{self, Fate, Judge};

/// How long the builds of a Pipeline or a branch that is gone are kept.
const RETIREMENT: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How soon to look again while something is about to be due or has failed.
const SOON: Duration = Duration::from_secs(10);
/// Ages are counted in days, so this is often enough for them.
const EVENTUALLY: Duration = Duration::from_secs(3600);
/// Lets a stream of short builds share one look.
const LEAST_INTERVAL: Duration = Duration::from_secs(2);

/// Looks when a build has come or gone or a setting has changed, and only at memory unless something is due.
pub async fn enforce(cluster: Arc<Cluster>, jobs: Arc<Jobs>, builds: Arc<Builds>, clock: Clock) {
    let (mut teams, mut pipelines) = (cluster.teams.changes(), jobs.pipelines.changes());
    let mut runs = builds.runs.changes();
    // The builds whose artifacts are known to be gone.
    let mut bare = HashSet::new();
    loop {
        let mut is_settled = true;
        let usual = cluster.settings().retention.unwrap_or(Retention::USUAL);
        for job in jobs.store.jobs() {
            is_settled &= prune(&jobs, &builds, &job, usual, clock.now(), &mut bare).await;
        }
        is_settled &= thin_out(&builds, clock.now()).await;
        is_settled &= check_volume(&jobs.store, &cluster.health);
        tokio::time::sleep(LEAST_INTERVAL).await;
        tokio::select! {
            () = teams.next() => {}
            () = pipelines.next() => {}
            () = runs.next() => {}
            () = tokio::time::sleep(if is_settled { EVENTUALLY } else { SOON - LEAST_INTERVAL }) => {}
        }
    }
}

/// Says whether all is done that is due, or soon will be.
async fn prune(
    jobs: &Jobs,
    builds: &Builds,
    job: &JobId,
    usual: Retention,
    now: Timestamp,
    bare: &mut HashSet<String>,
) -> bool {
    let retired = retired_since(jobs, job, now);
    // What a Pipeline asked to keep is not known while it is gone, and it may be about to come back.
    let retention =
        if retired.is_some() { Retention::default() } else { retention_of(jobs, job).unwrap_or(usual) };
    let is_forgotten = retired.is_some_and(|since| now.duration_since(since) > RETIREMENT);
    let mut judge = Judge::new(retention, now);
    let due = jobs.store.select(job, |build| {
        let fate = judge.next(build).map(|fate| if is_forgotten { Fate::Delete } else { fate })?;
        let is_met = matches!(fate, Fate::Keep { object, artifacts }
            if (object || builds.object(&build.name, &build.uid).is_none()) && (artifacts || bare.contains(&build.uid)));
        (!is_met).then(|| (build.clone(), fate))
    });
    let mut is_settled = true;
    for (build, fate) in due {
        if fate == Fate::KeepForNow || builds.runs.get(&build.uid).is_some() {
            is_settled = false;
        } else if let Err(error) = discard(builds, job, &build, fate).await {
            tracing::warn!(build = build.name, %error, "could not delete an old build");
            is_settled = false;
        } else if matches!(fate, Fate::Keep { artifacts: false, .. }) {
            bare.insert(build.uid);
        } else {
            bare.remove(&build.uid);
        }
    }
    is_settled
}

/// Bounds the finished Builds in etcd, however many jobs there are. Their history stays on the volume.
async fn thin_out(builds: &Builds, now: Timestamp) -> bool {
    let in_cluster =
        |build: &Summary| build.result.is_some() && builds.object(&build.name, &build.uid).is_some();
    // Any past a job's own limit are on their way out, though the watch may still show them.
    let of_job = |job| {
        builds
            .store
            .select(&job, |build| in_cluster(build).then(|| build.clone()))
            .into_iter()
            .take(fate::KEPT_IN_ETCD)
    };
    let mut is_settled = true;
    for (build, is_due) in
        fate::past_the_instances_limit(builds.store.jobs().into_iter().flat_map(of_job).collect(), now)
    {
        is_settled &=
            is_due && builds.runs.get(&build.uid).is_none() && builds.delete_object(&build).await.is_ok();
    }
    is_settled
}

/// Saves what the volume did not take before, and says whether that is all.
fn check_volume(store: &Store, health: &Health) -> bool {
    let is_saved = store.save_backlog().is_ok();
    let problem = store.has_backlog().then(|| store.check_writable().err()).flatten();
    health.note("write to the volume", problem.as_ref().map(ToString::to_string));
    is_saved && problem.is_none()
}

async fn discard(builds: &Builds, job: &JobId, build: &Summary, fate: Fate) -> anyhow::Result<()> {
    let (store, id) = (&builds.store, RunId { job: job.clone(), number: build.number });
    // The object goes first: alone, it would look like a build whose record was lost.
    if !matches!(fate, Fate::Keep { object: true, .. }) {
        builds.delete_object(build).await?;
    }
    match fate {
        Fate::Delete => store.remove(&id)?,
        Fate::Keep { artifacts: false, .. } => {
            blocking(|| Record::read(&store.folder(&id))?.delete_artifacts())?
        }
        Fate::Keep { .. } | Fate::KeepForNow => {}
    }
    Ok(())
}

fn retired_since(jobs: &Jobs, job: &JobId, now: Timestamp) -> Option<Timestamp> {
    let state = jobs.store.job(job);
    let has_lost_pipeline = job.pipeline().is_some() && jobs.pipeline_of(job).is_none();
    let is_gone = has_lost_pipeline || (job.branch().is_some() && state.head.is_none());
    let retired = is_gone.then(|| state.retired.unwrap_or(now));
    if retired != state.retired
        && let Err(error) = jobs.store.update_job(job, |state| state.retired = retired)
    {
        tracing::warn!(%job, %error, "could not note whether a job is gone");
    }
    retired
}

fn retention_of(jobs: &Jobs, job: &JobId) -> Option<Retention> {
    let pipeline = jobs.pipeline_of(job);
    (pipeline.and_then(|pipeline| pipeline.spec.retention)).or(jobs.store.job(job).properties.retention)
}
