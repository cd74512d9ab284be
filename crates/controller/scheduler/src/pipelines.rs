//! Looks after each Pipeline: reads it when it changes or a trigger asks, and says what was found.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bailey_api::{Branch, Pipeline, Validate, conditions};
use bailey_core::{Engine, JobId, Readiness, Reason, Source, ready};
use bailey_jobs::{Jobs, ScanRequests, Subject};
use jiff::Timestamp;
use kube::ResourceExt;
use tokio::sync::Notify;

use crate::tending::{Retry, each_version, version_of};
use crate::triggers::{self, Found, Lookout, Scanner};

/// How long a build has to fetch its libraries before the check of its Jenkinsfile does.
const HEAD_START: Duration = Duration::from_secs(5);
/// The condition that is there, and false, while branches, tags or pull requests are left out.
const COMPLETE: &str = "Complete";

/// A slow repository holds up no other.
pub async fn follow(lookout: Arc<Lookout>) {
    each_version(&lookout.jobs.pipelines, |pipeline| tend(lookout.clone(), pipeline)).await;
}

/// What was found, if the repository was read.
type Branches = Option<Listed>;

#[derive(Default)]
struct Listed {
    branches: Vec<Branch>,
    /// Why others are not among them.
    left_out: Vec<String>,
    /// Nothing if it was not asked for.
    default_branch: Option<String>,
}

/// The first look also makes up for hooks that came while the controller was down.
async fn tend(lookout: Arc<Lookout>, pipeline: Arc<Pipeline>) {
    let refusal = match pipeline.validate() {
        Err(problems) => Some((Reason::Invalid, problems.to_string())),
        Ok(()) => lookout.engine.objection(&pipeline.spec).map(|reason| (Reason::Unsupported, reason.into())),
    };
    let mut requests = lookout.jobs.signals.scan_requests(Subject::Pipeline(pipeline.name_any()));
    while let Some(refusal) = &refusal {
        requests.answer(report(&lookout.jobs, &pipeline, refusal.clone(), None)).await;
        requests.next().await;
    }
    let now = lookout.outbox.clock.now();
    if lookout.slept_since.is_some_and(|since| is_as_it_was_left(&lookout.jobs, &pipeline, since, now)) {
        requests.next().await;
    }
    // Polls follow each look, but beside the next, so that a step's slow repository holds up no push.
    let looked = Notify::new();
    let polls = async {
        loop {
            looked.notified().await;
            let _polling = lookout.polling.read().await;
            Box::pin(lookout.poll(&pipeline)).await;
        }
    };
    tokio::join!(keep_looking(&lookout, &pipeline, requests, &looked), polls);
}

/// Whether waking is no reason to look. A nightly poll must not come early, nor each wake cost a forge's rate limit.
fn is_as_it_was_left(jobs: &Jobs, pipeline: &Pipeline, since: Timestamp, now: Timestamp) -> bool {
    let ready = pipeline.status.as_ref().and_then(|it| conditions::find(&it.conditions, conditions::READY));
    let was_read = ready.is_some_and(|ready| {
        ready.observed_generation == pipeline.metadata.generation
            && ready.reason != Reason::Unreadable.to_string()
    });
    let [then, now] = [since, now].map(|time| time.as_second().div_euclid(60));
    was_read
        && !jobs.signals.hooked.contains(&pipeline.name_any())
        && jobs.scan_schedules(pipeline).iter().all(|schedule| schedule.last_due(then, now).is_none())
}

async fn keep_looking(lookout: &Lookout, pipeline: &Pipeline, mut requests: ScanRequests, looked: &Notify) {
    let mut retry = Retry::default();
    loop {
        let look = async {
            let (readiness, branches) =
                inspect(lookout, pipeline).await.unwrap_or_else(|error| (unreadable(error), None));
            let has_failed = readiness.0 == Reason::Unreadable;
            looked.notify_one();
            report(&lookout.jobs, pipeline, readiness, branches).await;
            has_failed
        };
        let pause = retry.pause_after(requests.answer(Box::pin(look)).await);
        requests.note_retry(pause);
        match pause {
            Some(pause) => drop(tokio::time::timeout(pause, requests.next()).await),
            None => drop(requests.next().await),
        }
    }
}

async fn inspect(lookout: &Lookout, pipeline: &Pipeline) -> anyhow::Result<(Readiness, Branches)> {
    let engine = &*lookout.engine;
    let Some(git) = &pipeline.spec.git else {
        let source = Source::inline(pipeline.spec.script.as_deref());
        triggers::learn(&lookout.jobs.store, engine, &JobId::Pipeline(pipeline.name_any()), &source)?;
        return Ok((check(engine, pipeline, &source, Duration::ZERO).await, None));
    };
    // What happens meanwhile is found when it is enabled again.
    if pipeline.spec.disabled {
        return Ok(((Reason::Runnable, "It is disabled, so its repository is not read.".into()), None));
    }
    let reading = || format!("cannot read {}", git.url);
    let scanner = Scanner { lookout, pipeline, git };
    Ok(match scanner.scan().await.with_context(reading)? {
        Found::Jenkinsfile(source) => {
            (check(engine, pipeline, &source, Duration::ZERO).await, Some(<_>::default()))
        }
        Found::Branches { branches, left_out, lack, default_branch, outcome } => {
            let count =
                format!("Branches, tags and pull requests with a {}: {}.", git.path(), branches.len());
            let summary = (Reason::Runnable, [&[count], lack.as_slice(), &left_out[..]].concat().join(" "));
            let readiness = outcome.with_context(reading).map_or_else(unreadable, |()| summary);
            (readiness, Some(Listed { branches, left_out, default_branch }))
        }
    })
}

fn unreadable(error: anyhow::Error) -> Readiness {
    (Reason::Unreadable, format!("{error:#}"))
}

async fn check(engine: &dyn Engine, pipeline: &Pipeline, source: &Source, head_start: Duration) -> Readiness {
    match engine.check(pipeline, source, head_start).await {
        None => (Reason::Runnable, "The Jenkinsfile can run.".into()),
        Some(reason) => (Reason::Unsupported, reason),
    }
}

/// Reports on a Jenkinsfile that a build has read, unless its Pipeline has been changed meanwhile.
pub async fn report_on_read(jobs: Arc<Jobs>, engine: Arc<dyn Engine>, pipeline: Pipeline, source: Source) {
    let readiness = check(&*engine, &pipeline, &source, HEAD_START).await;
    if jobs.pipelines.get(&pipeline.name_any()).is_some_and(|now| version_of(&*now) == version_of(&pipeline))
    {
        report(&jobs, &pipeline, readiness, None).await;
    }
}

async fn report(jobs: &Jobs, pipeline: &Pipeline, readiness: Readiness, branches: Branches) {
    let (name, ready) = (pipeline.name_any(), ready(readiness, pipeline.metadata.generation));
    jobs.report(&name, |status| {
        status.parameters = jobs.parameters_in_status(&name);
        conditions::set(&mut status.conditions, ready.clone());
        let Some(Listed { branches, left_out, default_branch }) = &branches else { return };
        status.branches = branches.clone();
        status.default_branch = default_branch.clone().or(status.default_branch.take());
        jobs.add_last_builds(&name, status);
        match &left_out[..] {
            [] => status.conditions.retain(|condition| condition.type_ != COMPLETE),
            _ => conditions::set(
                &mut status.conditions,
                conditions::new(COMPLETE, false, "LeftOut", &left_out.join(" "), None),
            ),
        }
    })
    .await;
}
