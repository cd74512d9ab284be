//! What a Jenkinsfile learns of the team's other builds, and of what started its own.

use bailey_api::names::annotation;
use bailey_api::{self as api, Build};
use bailey_pipeline::{Cause, Downstream, HostResult, KeptBuild, Outcome, Sought};
use bailey_record::Record;
use kube::ResourceExt;

use super::convert;
use crate::Controller;
use crate::store::{JobId, RunId, in_words};

/// A build of the job with this full name, as `asker` sees it.
pub fn find(
    controller: &Controller,
    asker: &JobId,
    name: &str,
    sought: Sought,
) -> HostResult<Option<Downstream>> {
    Ok(look_up(controller, asker, name, sought)?.map(|(id, build)| describe(controller, &id, build)))
}

/// The same build, with its record.
pub fn open(
    controller: &Controller,
    asker: &JobId,
    name: &str,
    sought: Sought,
) -> HostResult<Option<KeptBuild>> {
    let Some((id, build)) = look_up(controller, asker, name, sought)? else { return Ok(None) };
    Ok(Some(KeptBuild {
        number: id.number,
        causes: vec![cause(controller, &id.job, &build)],
        result: build.status.and_then(|status| status.result).map(convert::engine_result),
        record: Record::read(&controller.store.folder(&id)).map_err(in_words)?,
    }))
}

fn look_up(
    controller: &Controller,
    asker: &JobId,
    name: &str,
    sought: Sought,
) -> HostResult<Option<(RunId, Build)>> {
    let is_own = controller.full_name(asker) == name;
    let job = if is_own { Some(asker.clone()) } else { controller.job_named(name) };
    let Some(job) = job.filter(|job| *job != JobId::OneOff) else { return Ok(None) };
    // To Jenkins, what waits in the queue is no build yet.
    let builds = controller.store.select(&job, |build| {
        let has_left_queue = build.started.is_some() || build.result.is_some();
        has_left_queue.then(|| (build.number, build.result.map(convert::engine_result)))
    });
    let Some(number) = sought.among(builds.into_iter()) else { return Ok(None) };
    let id = RunId { job, number };
    Ok(controller.store.read(&id).map_err(in_words)?.map(|build| (id, build)))
}

pub fn describe(controller: &Controller, id: &RunId, build: Build) -> Downstream {
    let status = build.status.unwrap_or_default();
    Downstream {
        job: Some(controller.full_name(&id.job)),
        number: id.number,
        url: Some(controller.build_url(id)),
        started: status.start_time.map(|time| time.0),
        finished: status.completion_time.map(|time| time.0),
        outcome: status.result.map(|result| Outcome {
            result: convert::engine_result(result),
            reason: status.message,
            display_name: status.display_name,
            description: status.description,
        }),
    }
}

pub fn cause(controller: &Controller, job: &JobId, build: &Build) -> Cause {
    let polls = || controller.store.job(job).properties.triggers.poll_scm.is_some();
    match build.cause() {
        Some(api::Cause::Upstream { pipeline, number, .. }) => {
            let pipeline = controller.full_name(&JobId::parse(&pipeline));
            match build.annotations().contains_key(annotation::STEP) {
                true => Cause::BuildStep { pipeline, number },
                false => Cause::Upstream { pipeline, number },
            }
        }
        Some(api::Cause::Timer) => Cause::Timer,
        Some(api::Cause::Commit { .. }) if job.branch().is_some() && !polls() => Cause::BranchEvent,
        Some(api::Cause::Commit { .. }) => Cause::Scm,
        Some(api::Cause::Discovery { .. }) => Cause::BranchIndexing,
        None => Cause::User(build.submitted_by().unwrap_or_default().into()),
    }
}
