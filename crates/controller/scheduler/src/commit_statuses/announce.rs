//! A build puts its commit's statuses in the outbox.

use std::sync::Arc;

use bailey_api::{Build, BuildResult, Pipeline};
use bailey_core::{Run, Runs};
use bailey_jobs::Jobs;
use bailey_store::{JobState, Store};

use super::outbox::{Outbox, Status};

/// Has the forge told that a build's commit is being built, and then how that went.
pub async fn report(outbox: &Outbox, jobs: &Jobs, runs: &Runs, run: &Run) {
    let id = &run.id;
    let note = |change: &dyn Fn(&mut JobState) -> bool| {
        if let Err(error) = jobs.store.update_job(&id.job, change) {
            tracing::warn!(build = %id, %error, "could not keep track of a commit status");
        }
    };
    if jobs.pipeline_of(&id.job).is_none_or(|pipeline| !wants_statuses(&pipeline)) {
        return;
    }
    note(&|job| job.unreported.insert(id.number));
    let mut changes = run.watch();
    let mut told = None;
    loop {
        changes.mark_unchanged();
        let (commit, result) = run.read(|build| (commit_of(build), build.result()));
        let status = commit.map(|commit| Status { job: id.job.clone(), number: id.number, commit, result });
        let news = status.clone().filter(|status| told.as_ref() != Some(status));
        // A build that was held back, or one on the Jenkins engine, may check out a newer commit than was announced.
        let passed_over =
            told.filter(|told: &Status| status.as_ref().is_some_and(|status| status.commit != told.commit));
        let passed_over = passed_over.map(|told| Status { result: Some(BuildResult::NotBuilt), ..told });
        let due =
            passed_over.into_iter().chain(news).filter(|status| !is_built_later(&jobs.store, runs, status));
        let saved = due.map(|status| outbox.add(status)).fold(Ok(()), Result::and);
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

pub fn wants_statuses(pipeline: &Pipeline) -> bool {
    pipeline.spec.forge.as_ref().is_some_and(|forge| forge.commit_status != Some(false))
}

fn commit_of(build: &Build) -> Option<String> {
    build.status.as_ref()?.commit.clone().or_else(|| build.origin()?.commit().map(Into::into))
}

/// The job's latest build of a commit speaks for it, whichever ends last.
fn is_built_later(store: &Store, runs: &Runs, status: &Status) -> bool {
    let is_later =
        |number, commit: Option<String>| number > status.number && commit.as_ref() == Some(&status.commit);
    let is_active = |run: &Arc<Run>| is_later(run.id.number, run.read(commit_of));
    runs.of_job(&status.job).iter().any(is_active)
        || store.select(&status.job, |it| Some(is_later(it.number, it.commit.clone()))).contains(&true)
}
