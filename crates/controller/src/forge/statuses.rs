//! Commit statuses: a build puts its own in the outbox, and each Pipeline's are sent from there one at a time.

use std::collections::HashSet;
use std::sync::Arc;

use bailey_api::{Build, BuildResult, Pipeline};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use jiff::Timestamp;
use serde_json::json;

use super::client::{Failure, ForgeClient, Outlook};
use super::dialect;
use super::outbox::Status;
use crate::Controller;
use crate::runs::Run;
use crate::store::{JobState, RunId};
use crate::troubles::{self, Trouble};

/// Has the forge told that a build's commit is being built, and then how that went.
pub async fn report(controller: &Controller, run: &Run) {
    let id = &run.id;
    let note = |change: &dyn Fn(&mut JobState) -> bool| {
        if let Err(error) = controller.store.update_job(&id.job, change) {
            tracing::warn!(build = %id, %error, "could not keep track of a commit status");
        }
    };
    if controller.pipeline_of(&id.job).is_none_or(|pipeline| !wants_statuses(&pipeline)) {
        return;
    }
    note(&|job| job.unreported.insert(id.number));
    let mut changes = run.watch();
    let mut told = None;
    loop {
        let build = changes.borrow_and_update().clone();
        let status = commit_of(&build).map(|commit| Status {
            job: id.job.clone(),
            number: id.number,
            commit,
            result: build.result(),
        });
        let news = status.clone().filter(|status| told.as_ref() != Some(status));
        // A build that was held back, or one on the Jenkins engine, may check out a newer commit than was announced.
        let passed_over =
            told.filter(|told: &Status| status.as_ref().is_some_and(|status| status.commit != told.commit));
        let passed_over = passed_over.map(|told| Status { result: Some(BuildResult::NotBuilt), ..told });
        let due = passed_over.into_iter().chain(news).filter(|status| !is_built_later(controller, status));
        let saved = due.map(|status| controller.statuses.add(status)).fold(Ok(()), Result::and);
        told = status;
        match saved {
            Err(error) => tracing::warn!(build = %id, %error, "could not save a commit status"),
            Ok(()) if build.result().is_some() => note(&|job| job.unreported.remove(&id.number)),
            Ok(()) => {}
        }
        if build.result().is_some() || changes.changed().await.is_err() {
            return;
        }
    }
}

fn wants_statuses(pipeline: &Pipeline) -> bool {
    pipeline.spec.forge.as_ref().is_some_and(|forge| forge.commit_status != Some(false))
}

fn commit_of(build: &Build) -> Option<String> {
    build.status.as_ref()?.commit.clone().or_else(|| build.cause()?.commit().map(Into::into))
}

/// The job's latest build of a commit speaks for it, whichever ends last.
fn is_built_later(controller: &Controller, status: &Status) -> bool {
    let is_later =
        |number, commit: Option<String>| number > status.number && commit.as_ref() == Some(&status.commit);
    let is_active =
        |run: &Arc<Run>| run.id.job == status.job && is_later(run.id.number, commit_of(&run.build()));
    controller.runs.watch().borrow().values().any(is_active)
        || controller
            .store
            .select(&status.job, |it| Some(is_later(it.number, it.commit.clone())))
            .contains(&true)
}

/// One forge that is away holds up no other.
pub async fn deliver_statuses(controller: Arc<Controller>) {
    let mut additions = controller.statuses.additions();
    let (mut busy, mut lanes) = (HashSet::new(), FuturesUnordered::new());
    loop {
        for pipeline in controller.statuses.pipelines().into_iter().filter(|name| busy.insert(name.clone())) {
            lanes.push(async {
                deliver_all(&controller, &pipeline).await;
                pipeline
            });
        }
        tokio::select! {
            Some(pipeline) = lanes.next() => drop(busy.remove(&pipeline)),
            _ = additions.changed() => {}
        }
    }
}

async fn deliver_all(controller: &Controller, pipeline: &str) {
    let mut additions = controller.statuses.additions();
    while let Some((status, due)) = controller.statuses.next(pipeline) {
        match due.duration_since(Timestamp::now()).try_into() {
            Ok(pause) => drop(tokio::time::timeout(pause, additions.changed()).await),
            Err(_) => deliver(controller, &status).await,
        }
    }
}

async fn deliver(controller: &Controller, status: &Status) {
    let (outbox, job) = (&controller.statuses, &status.job);
    match post(controller, status).await {
        Err(failure) if outbox.put_off(status, failure.outlook) => {
            // It is the same for each status, so that it is written once.
            let delay = format!("a commit status will be sent again: {failure}");
            troubles::note(controller, job, Trouble::StatusDelayed, Some(delay));
            if let Outlook::RateLimited(wait) = failure.outlook {
                tokio::time::sleep(wait).await;
            }
        }
        outcome => {
            if outcome.is_ok() {
                outbox.resume(job.pipeline().unwrap_or_default());
            }
            if let Err(error) = outbox.remove(status) {
                tracing::warn!(%job, %error, "could not tick off a commit status");
            }
            // GitLab refuses to hear twice that a build runs, and the result is yet to come.
            if status.result.is_some() {
                let refusal = outcome
                    .err()
                    .map(|failure| format!("the commit status of #{} was refused: {failure}", status.number));
                troubles::note(controller, job, Trouble::StatusRefused, refusal);
            }
            if !outbox.has_failed_for(job) {
                troubles::note(controller, job, Trouble::StatusDelayed, None);
            }
        }
    }
}

async fn post(controller: &Controller, status: &Status) -> Result<(), Failure> {
    let Status { job, number, commit, result } = status;
    let Some(pipeline) = controller.pipeline_of(job).filter(|it| wants_statuses(it)) else { return Ok(()) };
    let Some(forge) = ForgeClient::of(controller, &pipeline).await? else { return Ok(()) };
    let body = json!({
        "state": dialect::state(forge.kind, *result),
        "context": status.context(),
        "target_url": controller.build_url(&RunId { job: job.clone(), number: *number }),
        "description": format!("Build #{number}: {}", result.map_or("running".into(), |it| it.to_string())),
    });
    forge.post(&format!("statuses/{commit}"), &body).await
}
