//! Keeps history within bounds: the latest Builds in etcd, and more of them on the volume.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::Retention;
use jiff::{SignedDuration, Timestamp};
use kube::api::{DeleteParams, Preconditions};

use crate::Controller;
use crate::store::{JobId, RunId, Summary};

const KEPT_IN_ETCD: usize = 20;
pub const DEFAULT: Retention = Retention {
    builds: Some(100),
    days: None,
    artifact_builds: None,
    artifact_days: None,
    remove_last_build: false,
};
/// Whoever submitted a Build gets this long to read its result, however many have finished since.
const READING_TIME: SignedDuration = SignedDuration::from_secs(30);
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
    loop {
        let mut is_settled = true;
        for job in controller.store.jobs() {
            is_settled &= prune(&controller, &job).await;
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
async fn prune(controller: &Controller, job: &JobId) -> bool {
    let now = Timestamp::now();
    let retired = retired_since(controller, job, now);
    // What a Pipeline asked to keep is not known while it is gone, and it may be about to come back.
    let retention = if retired.is_some() { Retention::default() } else { retention_of(controller, job) };
    let is_forgotten = retired.is_some_and(|since| now.duration_since(since) > RETIREMENT);
    let mut newer = 0..;
    let due = controller.store.select(job, |build| {
        let newer = build.result.and_then(|_| newer.next())?;
        let fate = if is_forgotten { Fate::Delete } else { fate(build, newer, retention, now) };
        let is_met = fate == Fate::Keep || (fate == Fate::KeepOnVolume && !has_object(controller, build));
        (!is_met).then(|| (build.clone(), fate))
    });
    let mut is_settled = true;
    for (build, fate) in due {
        if fate == Fate::KeepForNow || controller.runs.get(&build.uid).is_some() {
            is_settled = false;
        } else if let Err(error) = discard(controller, job, &build, fate).await {
            tracing::warn!(build = build.name, %error, "could not delete an old build");
            is_settled = false;
        }
    }
    is_settled
}

async fn discard(controller: &Controller, job: &JobId, build: &Summary, fate: Fate) -> anyhow::Result<()> {
    // The object goes first: alone, it would look like a build whose record was lost.
    delete_object(controller, build).await?;
    if fate == Fate::Delete {
        controller.store.remove(&RunId { job: job.clone(), number: build.number })?;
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Keep,
    /// Its time has come, but its result may not have been read yet.
    KeepForNow,
    KeepOnVolume,
    Delete,
}

/// What becomes of a finished build that has `newer` finished builds after it.
fn fate(build: &Summary, newer: usize, retention: Retention, now: Timestamp) -> Fate {
    let age = build.finished.map_or(SignedDuration::ZERO, |finished| now.duration_since(finished));
    let too_many = retention.builds.is_some_and(|builds| newer as i64 >= builds.into());
    let too_old = retention.days.is_some_and(|days| age.as_hours() >= i64::from(days) * 24);
    match newer {
        0 => Fate::Keep,
        _ if !too_many && !too_old && newer < KEPT_IN_ETCD => Fate::Keep,
        _ if age < READING_TIME => Fate::KeepForNow,
        _ if too_many || too_old => Fate::Delete,
        _ => Fate::KeepOnVolume,
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn fate_of(newer: usize, minutes_old: i64, builds: Option<i32>, days: Option<i32>) -> Fate {
        let finished = Timestamp::UNIX_EPOCH;
        let build = Summary {
            number: 1,
            name: "app-1".into(),
            uid: "uid".into(),
            result: Some(bailey_api::BuildResult::Success),
            commit: None,
            started: Some(finished),
            finished: Some(finished),
        };
        fate(
            &build,
            newer,
            Retention { builds, days, ..DEFAULT },
            finished + SignedDuration::from_mins(minutes_old),
        )
    }

    #[test]
    fn builds_leave_etcd_first_and_the_volume_later() {
        let fates = [19, 20, 99, 100].map(|newer| fate_of(newer, 5, Some(100), None));
        assert_eq!(fates, [Fate::Keep, Fate::KeepOnVolume, Fate::KeepOnVolume, Fate::Delete]);
    }

    #[test]
    fn age_deletes_all_but_the_latest() {
        let fates = [(0, 2000), (1, 2000), (1, 1000)].map(|(newer, age)| fate_of(newer, age, None, Some(1)));
        assert_eq!(fates, [Fate::Keep, Fate::Delete, Fate::Keep]);
    }

    #[test]
    fn a_result_can_be_read_before_it_goes() {
        assert_eq!(fate_of(500, 0, Some(1), None), Fate::KeepForNow);
    }
}
