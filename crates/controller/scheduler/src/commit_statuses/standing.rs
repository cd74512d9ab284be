//! What a job has to say of the commit that its branch is at, with or without a build of it.

use bailey_api::BuildResult;
use bailey_core::{JobId, request_number};
use bailey_store::{JobState, Store, Summary};

use super::outbox::Status;

/// Nothing while a build that would decide it has yet to end. `latest` is the job's latest build.
///
/// A commit that is skipped has the result of the code that it leaves as it was, so a failure cannot be covered up.
pub fn standing(job: &JobState, latest: Option<&Summary>) -> Option<Status> {
    let commit = job.head.as_ref()?.head.commit.clone();
    let is_built = latest.is_some_and(|build| build.commit.as_ref() == Some(&commit));
    let skipped = job.skipped.as_ref().filter(|skipped| skipped.commit == commit && !is_built);
    let (number, result) = match (skipped, latest) {
        (Some(skipped), _) if !skipped.follows_builds => (0, BuildResult::Success),
        _ if !job.orders.is_empty() => return None,
        (Some(_), None) => (0, BuildResult::Success),
        (_, latest) => {
            latest.filter(|_| is_built || skipped.is_some()).and_then(|it| Some((it.number, it.result?)))?
        }
    };
    let skipped = skipped.map(|skipped| skipped.reason.clone());
    Some(Status { job: job.id.clone(), number, commit, branch: None, result: Some(result), skipped })
}

/// Pull requests with one head share a check, and their targets differ. So it passes only once all of them have, and
/// one that has left the commit no longer speaks for it.
pub fn with_twins(store: &Store, status: Status) -> Option<Status> {
    let (twins, is_current) =
        (twins(store, &status.job, &status.commit), is_at(store, &status.job, &status.commit));
    if twins.is_empty() || is_current && status.result != Some(BuildResult::Success) {
        return Some(status);
    }
    let worst = worst_of(store, &twins)?;
    Some(if is_current && worst.result == status.result {
        status
    } else {
        Status { branch: status.branch, ..worst }
    })
}

/// The other pull requests at a commit, if `job` is one.
pub fn twins(store: &Store, job: &JobId, commit: &str) -> Vec<JobState> {
    let is_twin = |other: &JobState| {
        let head = other.head.as_ref().filter(|known| known.has_jenkinsfile).map(|known| &known.head);
        other.id != *job && head.is_some_and(|head| head.pull_request.is_some() && head.commit == commit)
    };
    let pipeline = job.pipeline().filter(|_| job.branch().and_then(request_number).is_some());
    pipeline.map(|pipeline| store.jobs_where(pipeline, is_twin)).unwrap_or_default()
}

/// Nothing while one of them has yet to be decided.
pub fn worst_of(store: &Store, jobs: &[JobState]) -> Option<Status> {
    let all: Option<Vec<_>> =
        jobs.iter().map(|job| standing(job, store.latest_of_head(&job.id).as_ref())).collect();
    all?.into_iter().max_by_key(|status| status.result)
}

pub fn is_at(store: &Store, job: &JobId, commit: &str) -> bool {
    store.of_job(job, |job| job.head.as_ref().is_some_and(|known| known.head.commit == commit))
}
