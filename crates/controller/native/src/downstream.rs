//! The `build` step: one build starts another, and may wait for it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use backon::{ExponentialBuilder, Retryable};
use bailey_api::names::annotation;
use bailey_api::sealing::Place;
use bailey_api::{Build, BuildResult, Pipeline, Starter, StarterKind, starters};
use bailey_cluster::{Cluster, retry};
use bailey_core::{JobId, Outlook, Passwords, Queue, Run, RunId, Scope, blocking, digest};
use bailey_jobs::{Builds, Jobs, downstream_of};
use bailey_pipeline::{
    BuildRequest, Console, CopyRequest, Downstream, HostResult, KeptBuild, OtherBuilds, Selector,
};
use bailey_record::Record;
use bailey_store::{Order, in_words};
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;

use super::artifacts;
use super::history::{self, describe};
use super::idle::idle_until;

/// A step waits a quarter of an hour for the cluster to take the Build that it starts.
const PATIENCE: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(500))
    .with_max_delay(Duration::from_secs(15))
    .with_max_times(64);

pub struct Neighbours {
    pub cluster: Arc<Cluster>,
    pub jobs: Arc<Jobs>,
    pub builds: Arc<Builds>,
    pub queue: Queue,
    pub passwords: Arc<Passwords>,
    pub run: Arc<Run>,
    pub scope: Scope,
}

#[async_trait]
impl OtherBuilds for Neighbours {
    async fn build(&self, step: &str, request: BuildRequest, console: Console) -> HostResult<Downstream> {
        let name = self.downstream_name(step);
        // After a restart the Build may be there already, though its job no longer is.
        if self.builds.objects.get(&name).is_none() && self.jobs.store.find_by_name(&name).is_none() {
            self.scope.require_trust("start other builds")?;
            let (target, pipeline) = self.target(&request.pipeline)?;
            if pipeline.spec.multibranch.is_some() && target.branch().is_none() {
                return self.scan(&pipeline, &request);
            }
            self.require_starter(&pipeline).map_err(|reason| format!("cannot start {target}: {reason}"))?;
            self.submit(step, &target, &pipeline, &request, &console).await?;
        }
        let (id, mut build) = self.await_downstream(&name, |_| true).await?;
        console.say(&format!("Started {id}"));
        if request.wait || request.wait_for_start {
            let _idle = self.queue.idle(&self.run.id);
            let has_started = |build: &Build| build.start_time().is_some();
            let is_far_enough = |it: &Build| it.result().is_some() || (!request.wait && has_started(it));
            (_, build) = self.await_downstream(&name, is_far_enough).await?;
            if !has_started(&build) && build.result() == Some(BuildResult::Aborted) {
                return Err(format!("{id} was cancelled while it was in the queue"));
            }
        }
        let downstream = describe(&self.cluster, &self.jobs, &id, build);
        Ok(if request.wait { downstream } else { Downstream { outcome: None, ..downstream } })
    }

    async fn abort(&self, step: &str) {
        let name = self.downstream_name(step);
        if self.builds.objects.get(&name).is_some_and(|build| build.result().is_none()) {
            let (params, abort) = (Default::default(), Patch::Merge(json!({"spec": {"abort": true}})));
            if let Err(error) =
                retry::until_answered(|| self.builds.objects.api.patch(&name, &params, &abort)).await
            {
                tracing::warn!(build = name, %error, "could not abort a downstream build");
            }
        }
    }

    async fn find_build(&self, job: &str, selector: Selector) -> HostResult<Option<Downstream>> {
        let found = history::look_up(&self.jobs, &self.run.id.job, job, selector)?;
        Ok(found.map(|(id, build)| describe(&self.cluster, &self.jobs, &id, build)))
    }

    async fn artifact_source(&self, request: CopyRequest) -> HostResult<Option<(String, i64)>> {
        let found = blocking(|| artifacts::find_source(&self.jobs, &self.run, &self.scope, &request))?;
        Ok(found.map(|id| (self.jobs.full_name(&id.job), id.number)))
    }

    async fn open_build(&self, job: &str, selector: Selector) -> HostResult<Option<KeptBuild>> {
        let found = history::look_up(&self.jobs, &self.run.id.job, job, selector)?;
        let Some((id, build)) = found else { return Ok(None) };
        let record = Record::read(&self.jobs.store.folder(&id)).map_err(in_words)?;
        let causes = self.jobs.causes(&id.job, &build);
        Ok(Some(KeptBuild { number: id.number, causes, result: build.result(), record }))
    }
}

impl Neighbours {
    /// The name comes from the step, so that asking again after a restart finds the same Build.
    fn downstream_name(&self, step: &str) -> String {
        format!("downstream-{}", digest::short(&[&self.run.uid, step]))
    }

    fn target(&self, name: &str) -> HostResult<(JobId, Arc<Pipeline>)> {
        let job = self.jobs.job_meant(name, &self.run.id.job);
        let found = job.and_then(|job| self.jobs.pipeline_of(&job).map(|pipeline| (job, pipeline)));
        found.ok_or_else(|| {
            format!(
                "No item named {name} found. Give a Pipeline's name or full name, followed by /BRANCH if it is \
                 multibranch"
            )
        })
    }

    /// This job must be among a Pipeline's starters, or else the person who started this build.
    fn require_starter(&self, pipeline: &Pipeline) -> HostResult<()> {
        let Some(listed) = &pipeline.spec.starters else { return Ok(()) };
        let names_job = |it: &Starter| it.kind == StarterKind::Pipeline && self.scope.is_named_by(&it.name);
        if listed.iter().any(names_job)
            || starters::admit(Some(listed), &self.run.build().submitter()).is_ok()
        {
            return Ok(());
        }
        Err(starters::refusal(
            listed,
            &format!("the job {}, like whoever started this build,", self.run.id.job),
        ))
    }

    /// To build a multibranch Pipeline as a whole is to have it look for new branches and commits.
    fn scan(&self, pipeline: &Pipeline, request: &BuildRequest) -> HostResult<Downstream> {
        if request.wait || request.wait_for_start || !request.parameters.is_empty() {
            let name = &request.pipeline;
            return Err(format!(
                "{name} is multibranch. Name a branch, as in {name}/main, or scan it with wait: false and no parameters"
            ));
        }
        self.jobs.signals.request_scan(&pipeline.name_any());
        Ok(Downstream::default())
    }

    async fn submit(
        &self,
        step: &str,
        target: &JobId,
        pipeline: &Pipeline,
        request: &BuildRequest,
        console: &Console,
    ) -> HostResult<()> {
        let run = &self.run;
        let origin = downstream_of(run)?;
        let declared = pipeline.declared_parameters();
        let mut parameters = request.parameters.clone();
        parameters.retain(|name, _| {
            let is_declared = declared.iter().any(|parameter| parameter.name == *name);
            if !is_declared {
                console.say(&format!("Leaving out parameter {name}, which {target} does not declare"));
            }
            is_declared
        });

        let mut build = Order { name: self.downstream_name(step), cause: origin }.build(target);
        let values = super::parameters::values(parameters, &request.secret_parameters);
        let sealed = self.passwords.hide_all(values, |name| Place::of_parameter(&build.spec, name));
        build.spec.parameters = sealed.map_err(|problems| format!("cannot start {target}: {problems}"))?;
        let annotations = [
            (annotation::STEP, Some(step.into())),
            (annotation::SUBMITTED_BY, run.build().submitted_by().map(Into::into)),
            (annotation::SUBMITTER_GROUPS, starters::stamp_of_groups(&run.build().submitter())),
            (annotation::QUIET_PERIOD, request.quiet_period.map(|time| time.as_secs().to_string())),
        ];
        build
            .annotations_mut()
            .extend(annotations.into_iter().filter_map(|(key, it)| Some((key.into(), it?))));
        if self.builds.runs.is_queue_full() {
            let room = async {
                while self.builds.runs.is_queue_full() {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            };
            idle_until(&self.queue, run, "Waiting for room in the queue", console, room).await;
        }
        // Others may fill the queue again, and it drains only into free slots.
        let mut idle = None;
        (|| self.builds.create(&build))
            .retry(PATIENCE)
            .when(|failure| failure.outlook != Outlook::Final)
            .notify(|_, _| idle = Some(self.queue.idle(&run.id)))
            .await
            .map_err(|reason| format!("cannot start {target}: {reason}"))
    }

    /// Waits until the Build has a number and has `come_far_enough`.
    async fn await_downstream(
        &self,
        name: &str,
        come_far_enough: impl Fn(&Build) -> bool,
    ) -> HostResult<(RunId, Build)> {
        let mut changes = self.builds.objects.changes();
        loop {
            changes.next().await;
            let build = match retry::until_answered(|| self.builds.objects.find(name)).await {
                Ok(Some(build)) => Some(Build::clone(&build)),
                // A refusal says nothing of the Build, and the watch will bring it.
                Err(_) => continue,
                Ok(None) => (self.jobs.store.find_by_name(name))
                    .and_then(|id| self.jobs.store.read(&id).ok()?)
                    .filter(|build| build.result().is_some()),
            };
            let build = build.ok_or_else(|| format!("the downstream Build {name} was deleted"))?;
            // Anyone in the team can work out the name, but only the controller can set an origin.
            if build.origin() != downstream_of(&self.run).ok() {
                return Err(format!("someone else has made the Build {name}, which this step was to start"));
            }
            match build.number() {
                Some(number) if come_far_enough(&build) => {
                    return Ok((RunId { job: JobId::of(&build), number }, build));
                }
                None if build.result().is_some() => {
                    return Err(format!("the downstream Build {name} could not start"));
                }
                _ => {}
            }
        }
    }
}
