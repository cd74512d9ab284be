//! Looks after each Pipeline: reads it when it changes or a trigger asks, and keeps its status.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bailey_api::{LastBuild, Parameter, Pipeline, PipelineStatus, Validate, conditions, parameter, script};
use kube::ResourceExt;
use tokio::sync::{Mutex, Notify};
use tokio_util::task::AbortOnDropHandle;

use crate::jenkins::NO_MULTIBRANCH;
use crate::source::Source;
use crate::status::{Readiness, Reason};
use crate::store::JobId;
use crate::{Controller, native, retry, status, triggers};

const FIRST_RETRY: Duration = Duration::from_secs(5);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// Gives each version of each Pipeline a task of its own, so that a slow repository holds up no other.
pub async fn follow(controller: Arc<Controller>) {
    let mut tasks = HashMap::new();
    let mut changes = controller.pipelines.changes();
    loop {
        changes.next().await;
        let mut earlier = std::mem::take(&mut tasks);
        for pipeline in controller.pipelines.all() {
            let version = (pipeline.uid(), pipeline.metadata.generation);
            let start = || AbortOnDropHandle::new(tokio::spawn(tend(controller.clone(), pipeline)));
            let task = earlier.remove(&version).unwrap_or_else(start);
            tasks.insert(version, task);
        }
    }
}

/// The first look also makes up for hooks that came while the controller was down.
async fn tend(controller: Arc<Controller>, pipeline: Arc<Pipeline>) {
    if let Err(problems) = pipeline.validate() {
        return report_readiness(&controller, &pipeline, (Reason::Invalid, problems.to_string())).await;
    }
    if controller.jenkins.is_some() && pipeline.spec.multibranch.is_some() {
        return report_readiness(&controller, &pipeline, (Reason::Unsupported, NO_MULTIBRANCH.into())).await;
    }
    // Polls follow each look, but beside the next, so that a step's slow repository holds up no push.
    let looked = Notify::new();
    let polls = async {
        loop {
            looked.notified().await;
            Box::pin(triggers::poll_checkouts(&controller, &pipeline)).await;
        }
    };
    tokio::join!(keep_looking(&controller, &pipeline, &looked), polls);
}

async fn keep_looking(controller: &Controller, pipeline: &Pipeline, looked: &Notify) {
    let mut requests = controller.signals.scan_requests(&pipeline.name_any());
    let mut pause = FIRST_RETRY;
    loop {
        requests.mark_unchanged();
        let inspected = Box::pin(inspect(controller, pipeline)).await;
        looked.notify_one();
        match inspected {
            Ok(()) => {
                pause = FIRST_RETRY;
                let _ = requests.changed().await;
            }
            Err(error) => {
                report_readiness(controller, pipeline, (Reason::Unreadable, format!("{error:#}"))).await;
                let _ = tokio::time::timeout(pause, requests.changed()).await;
                pause = LONGEST_RETRY.min(pause * 2);
            }
        }
    }
}

async fn inspect(controller: &Controller, pipeline: &Pipeline) -> anyhow::Result<()> {
    match &pipeline.spec.git {
        Some(git) => triggers::scan(controller, pipeline, git)
            .await
            .with_context(|| format!("cannot read {}", git.url)),
        None => {
            let source = Source::inline(pipeline.spec.script.as_deref());
            learn(controller, &JobId::Pipeline(pipeline.name_any()), &source)?;
            report_runnable(controller, pipeline, &source).await;
            Ok(())
        }
    }
}

/// Notes what a Jenkinsfile plainly declares, so that its parameters and triggers need no first build.
pub fn learn(controller: &Controller, job: &JobId, source: &Source) -> std::io::Result<()> {
    let (parameters, triggers) = (script::parameters(&source.script), native::declared_triggers(source));
    controller.store.update_job(job, |job| {
        let learnt = if triggers.is_some() { &[][..] } else { &job.properties.parameters };
        job.properties.parameters = parameter::combine(parameters, learnt);
        // Jenkins runs a Jenkinsfile's triggers itself.
        if let Some(triggers) = triggers.filter(|_| controller.jenkins.is_none()) {
            job.properties.triggers = triggers;
        }
    })
}

pub async fn report_runnable(controller: &Controller, pipeline: &Pipeline, source: &Source) {
    report_parameters(controller, &pipeline.name_any()).await;
    let checked = match controller.jenkins {
        None => native::check(controller, source).await,
        Some(_) if pipeline.spec.caches.is_empty() => Ok(()),
        Some(_) => Err("spec.caches needs the native engine, so builds run without them".into()),
    };
    let readiness = match checked {
        Ok(()) => (Reason::Runnable, "The Jenkinsfile can run.".into()),
        Err(reason) => (Reason::Unsupported, reason),
    };
    report_readiness(controller, pipeline, readiness).await;
}

pub async fn report_readiness(controller: &Controller, pipeline: &Pipeline, readiness: Readiness) {
    let ready = status::ready(readiness, pipeline.metadata.generation);
    report(controller, &pipeline.name_any(), |status| conditions::set(&mut status.conditions, ready)).await;
}

/// Publishes the parameters of all of a Pipeline's current jobs, which the webhook holds Builds to.
pub async fn report_parameters(controller: &Controller, name: &str) {
    report(controller, name, |status| status.parameters = parameters(controller, name)).await;
}

fn parameters(controller: &Controller, name: &str) -> Vec<Parameter> {
    let jobs = controller.store.jobs_of(name).into_iter().map(|job| controller.store.job(&job));
    let current = jobs.filter(|job| job.id.branch().is_none() || job.head.is_some());
    parameter::union(current.flat_map(|job| job.properties.parameters))
}

pub async fn report_last_build(controller: &Controller, job: &JobId) {
    let JobId::Pipeline(name) = job else { return };
    report(controller, name, |status| {
        let last = controller.store.last_finished(job, i64::MAX);
        status.last_build =
            last.and_then(|build| Some(LastBuild { number: build.number, result: build.result? }));
    })
    .await;
}

/// Changes a Pipeline's status, and writes it if that made a difference.
pub async fn report(controller: &Controller, name: &str, change: impl FnOnce(&mut PipelineStatus)) {
    // One change at a time, each on the cluster's own copy, so that an older one never lands last.
    static TURN: Mutex<()> = Mutex::const_new(());
    let _turn = TURN.lock().await;
    let api = &controller.pipelines.api;
    let Ok(Some(pipeline)) = retry::until_answered(|| api.get_opt(name)).await else { return };
    let before = pipeline.status.unwrap_or_default();
    let mut status = before.clone();
    change(&mut status);
    if status != before
        && let Err(error) =
            status::replace(api, name, pipeline.metadata.uid.as_deref().unwrap_or_default(), &status).await
    {
        tracing::warn!(pipeline = name, %error, "could not write a Pipeline's status");
    }
}
