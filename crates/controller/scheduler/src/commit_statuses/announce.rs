//! A build puts its commit's statuses in the outbox.

use std::sync::Arc;

use bailey_api::{Build, BuildResult, ForgeKind, Pipeline};
use bailey_core::{JobId, Run, RunId, Runs};
use bailey_jobs::Jobs;
use bailey_store::{JobState, Store};

use super::outbox::{Outbox, Status};
use super::standing::{is_at, standing, twins, with_twins, worst_of};

/// Has the forge told that a build's commit is being built, and then how that went.
pub async fn report(outbox: &Outbox, jobs: &Jobs, runs: &Runs, run: &Run) {
    let id = &run.id;
    let note = |change: &dyn Fn(&mut JobState) -> bool| {
        if let Err(error) = jobs.store.update_job(&id.job, change) {
            tracing::warn!(build = %id, %error, "could not keep track of a commit status");
        }
    };
    let Some(pipeline) = jobs.pipeline_of(&id.job).filter(|pipeline| wants_statuses(pipeline)) else {
        return;
    };
    if run.build().spec.replay.is_some() {
        return;
    }
    let needs_branch = needs_branch(&pipeline);
    note(&|job| job.unreported.insert(id.number));
    let mut changes = run.watch();
    let mut told: Option<Status> = None;
    loop {
        let build = changes.borrow_and_update().clone();
        let (commit, result) = (commit_of(&build), build.result());
        drop(build);
        let status = commit.map(|commit| {
            // A result must go where the build was announced.
            let branch = match told.as_ref().filter(|told| told.commit == commit) {
                Some(told) => told.branch.clone(),
                None => needs_branch.then(|| branch_of(&jobs.store, id)).flatten(),
            };
            Status { job: id.job.clone(), number: id.number, commit, branch, result, skipped: None }
        });
        let news = status.clone().filter(|status| told.as_ref() != Some(status));
        // A build that was held back may check out a newer commit than was announced.
        let passed_over =
            told.filter(|told| status.as_ref().is_some_and(|status| status.commit != told.commit));
        let passed_over = passed_over.map(|told| Status { result: Some(BuildResult::NotBuilt), ..told });
        let due =
            passed_over.into_iter().chain(news).filter(|status| !is_built_later(&jobs.store, runs, status));
        let due = due.filter_map(|status| with_twins(&jobs.store, status));
        let saved = due.map(|status| outbox.add(status)).fold(Ok(()), Result::and);
        if result.is_some() {
            report_skipped(outbox, jobs, &id.job);
        }
        told = status;
        match saved {
            Err(error) => tracing::warn!(build = %id, %error, "could not save a commit status"),
            Ok(()) if result.is_some() => note(&|job| job.unreported.remove(&id.number)),
            Ok(()) => {}
        }
        if result.is_some() || changes.changed().await.is_err() {
            return;
        }
    }
}

/// Has the forge told of a job's latest commit, if that gets no build, so that a required check does not wait for one.
pub fn report_skipped(outbox: &Outbox, jobs: &Jobs, job: &JobId) {
    let Some(told) = jobs.store.of_job(job, |job| job.skipped.as_ref().map(|skipped| skipped.told)) else {
        return;
    };
    let Some(pipeline) = jobs.pipeline_of(job).filter(|pipeline| wants_statuses(pipeline)) else { return };
    let state = jobs.store.job(job);
    let status = standing(&state, jobs.store.latest_of_head(job).as_ref());
    let Some(status) = status.filter(|status| status.skipped.is_some() && Some(status.number) != told) else {
        return;
    };
    let (commit, number) = (status.commit.clone(), status.number);
    let branch = state.head.filter(|_| needs_branch(&pipeline)).map(|known| known.head.name);
    let saved =
        with_twins(&jobs.store, Status { branch, ..status }).map_or(Ok(()), |status| outbox.add(status));
    let note = |job: &mut JobState| {
        job.skipped.iter_mut().filter(|it| it.commit == commit).for_each(|it| it.told = Some(number))
    };
    if let Err(error) = saved.and_then(|()| jobs.store.update_job(job, note)) {
        tracing::warn!(%job, %error, "could not save a commit status");
    }
}

/// If a pull request has left a commit, has the check there speak of those that remain.
pub fn report_departure(outbox: &Outbox, jobs: &Jobs, job: &JobId, commit: &str) {
    if !is_at(&jobs.store, job, commit)
        && let Some(status) = worst_of(&jobs.store, &twins(&jobs.store, job, commit))
        && let Err(error) = outbox.add(status)
    {
        tracing::warn!(%job, %error, "could not save a commit status");
    }
}

/// GitLab keeps a commit's statuses apart by branch.
fn needs_branch(pipeline: &Pipeline) -> bool {
    pipeline.spec.forge.as_ref().is_some_and(|forge| forge.kind == ForgeKind::GitLab)
}

pub fn wants_statuses(pipeline: &Pipeline) -> bool {
    pipeline.spec.forge.as_ref().is_some_and(|forge| forge.commit_status != Some(false))
}

fn commit_of(build: &Build) -> Option<String> {
    build.status.as_ref()?.commit.clone().or_else(|| build.origin()?.commit().map(Into::into))
}

/// A build that has yet to read its Jenkinsfile goes by the head that its trigger saw.
fn branch_of(store: &Store, id: &RunId) -> Option<String> {
    id.job.branch().map(Into::into).or_else(|| {
        let head = store.source(id).ok()?.and_then(|source| source.checkout).map(|checkout| checkout.head);
        Some(head.or_else(|| Some(store.job(&id.job).head?.head))?.name)
    })
}

/// The job's latest build of a commit speaks for it, whichever ends last.
fn is_built_later(store: &Store, runs: &Runs, status: &Status) -> bool {
    let is_later =
        |number, commit: Option<String>| number > status.number && commit.as_ref() == Some(&status.commit);
    let is_active = |run: &Arc<Run>| {
        run.build().spec.replay.is_none() && is_later(run.id.number, commit_of(&run.build()))
    };
    runs.of_job(&status.job).iter().any(is_active)
        || store
            .select(&status.job, |it| Some(!it.is_replay && is_later(it.number, it.commit.clone())))
            .contains(&true)
}
