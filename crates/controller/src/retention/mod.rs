//! Keeps history within bounds: the latest Builds in etcd, and more of them on the volume.

mod fate;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::Retention;
use bailey_record::Record;
use fate::{Fate, Judge};
use jiff::{SignedDuration, Timestamp};
use kube::api::{DeleteParams, Preconditions};

use crate::Controller;
use crate::store::{JobId, RunId, Summary};

pub const DEFAULT: Retention = Retention {
    builds: Some(100),
    days: None,
    artifact_builds: None,
    artifact_days: None,
    remove_last_build: false,
};
/// How long the builds of a Pipeline or a branch that is gone are kept.
const RETIREMENT: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How soon to look again while something is about to be due or has failed.
const SOON: Duration = Duration::from_secs(10);
/// Ages are counted in days, so this is often enough for them.
const EVENTUALLY: Duration = Duration::from_secs(3600);
/// Lets a stream of short builds share one look.
const LEAST_INTERVAL: Duration = Duration::from_secs(2);

/// Looks when a build has come or gone or a setting has changed, and only at memory unless something is due.
pub async fn enforce(controller: Arc<Controller>) {
    let (mut teams, mut pipelines) = (controller.teams.changes(), controller.pipelines.changes());
    let mut runs = controller.runs.watch();
    // The builds whose artifacts are known to be gone.
    let mut bare = HashSet::new();
    loop {
        let mut is_settled = true;
        for job in controller.store.jobs() {
            is_settled &= prune(&controller, &job, &mut bare).await;
        }
        is_settled &= controller.store.save_backlog().is_ok();
        tokio::time::sleep(LEAST_INTERVAL).await;
        tokio::select! {
            () = teams.next() => {}
            () = pipelines.next() => {}
            _ = runs.changed() => {}
            () = tokio::time::sleep(if is_settled { EVENTUALLY } else { SOON - LEAST_INTERVAL }) => {}
        }
    }
}

/// Says whether all is done that is due, or soon will be.
async fn prune(controller: &Controller, job: &JobId, bare: &mut HashSet<String>) -> bool {
    let now = Timestamp::now();
    let retired = retired_since(controller, job, now);
    // What a Pipeline asked to keep is not known while it is gone, and it may be about to come back.
    let retention = if retired.is_some() { Retention::default() } else { retention_of(controller, job) };
    let is_forgotten = retired.is_some_and(|since| now.duration_since(since) > RETIREMENT);
    let mut judge = Judge::new(retention, now);
    let due = controller.store.select(job, |build| {
        let fate = judge.next(build).map(|fate| if is_forgotten { Fate::Delete } else { fate })?;
        let is_met = matches!(fate, Fate::Keep { object, artifacts }
            if (object || !has_object(controller, build)) && (artifacts || bare.contains(&build.uid)));
        (!is_met).then(|| (build.clone(), fate))
    });
    let mut is_settled = true;
    for (build, fate) in due {
        if fate == Fate::KeepForNow || controller.runs.get(&build.uid).is_some() {
            is_settled = false;
        } else if let Err(error) = discard(controller, job, &build, fate).await {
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

async fn discard(controller: &Controller, job: &JobId, build: &Summary, fate: Fate) -> anyhow::Result<()> {
    let (store, id) = (&controller.store, RunId { job: job.clone(), number: build.number });
    // The object goes first: alone, it would look like a build whose record was lost.
    if !matches!(fate, Fate::Keep { object: true, .. }) {
        delete_object(controller, build).await?;
    }
    match fate {
        Fate::Delete => store.remove(&id)?,
        Fate::Keep { artifacts: false, .. } => {
            tokio::task::block_in_place(|| Record::read(&store.folder(&id))?.delete_artifacts())?
        }
        Fate::Keep { .. } | Fate::KeepForNow => {}
    }
    Ok(())
}

fn retired_since(controller: &Controller, job: &JobId, now: Timestamp) -> Option<Timestamp> {
    let state = controller.store.job(job);
    let has_lost_pipeline = job.pipeline().is_some() && controller.pipeline_of(job).is_none();
    let is_gone = has_lost_pipeline || (job.branch().is_some() && state.head.is_none());
    let retired = is_gone.then(|| state.retired.unwrap_or(now));
    if retired != state.retired
        && let Err(error) = controller.store.update_job(job, |state| state.retired = retired)
    {
        tracing::warn!(%job, %error, "could not note whether a job is gone");
    }
    retired
}

fn retention_of(controller: &Controller, job: &JobId) -> Retention {
    let pipeline = controller.pipeline_of(job);
    (pipeline.and_then(|pipeline| pipeline.spec.retention))
        .or(controller.store.job(job).properties.retention)
        .or(controller.settings().retention)
        .unwrap_or(DEFAULT)
}

fn has_object(controller: &Controller, build: &Summary) -> bool {
    controller.builds.get(&build.name).is_some_and(|object| object.metadata.uid.as_ref() == Some(&build.uid))
}

pub async fn delete_object(controller: &Controller, build: &Summary) -> kube::Result<()> {
    if has_object(controller, build) {
        let same_object = Preconditions { uid: Some(build.uid.clone()), resource_version: None };
        controller
            .builds
            .api
            .delete_opt(&build.name, &DeleteParams::default().preconditions(same_object))
            .await?;
    }
    Ok(())
}
