//! What a Jenkinsfile says of its job, and what follows for the job's other builds.

use std::sync::Arc;

use async_trait::async_trait;
use bailey_api::{Parameter, Problems, Retention, Triggers};
use bailey_core::{Passwords, Queue, Run, Runs};
use bailey_jobs::{Jobs, MAX_PARAMETER_BYTES};
use bailey_pipeline::{Concurrency, Console, HostResult, Job, JobProperties, ParameterValue};
use bailey_store::{Properties, in_words};
use serde_json::json;

use crate::idle::idle_until;
use crate::{milestones, parameters};

pub struct JobOfBuild {
    pub jobs: Arc<Jobs>,
    pub runs: Arc<Runs>,
    pub queue: Queue,
    pub passwords: Arc<Passwords>,
    pub run: Arc<Run>,
}

#[async_trait]
impl Job for JobOfBuild {
    async fn milestone(&self, ordinal: i64) -> HostResult<Option<i64>> {
        milestones::pass(&self.jobs.store, &self.runs, &self.run.id, ordinal).map_err(in_words)
    }

    async fn set_properties(&self, declared: JobProperties, console: Console) -> HostResult<()> {
        let Self { jobs, runs, queue, run, .. } = self;
        let Some(pipeline) = run.id.job.pipeline() else { return Ok(()) };
        let triggers = Triggers::merge(declared.triggers);
        let mut problems = Problems::default();
        triggers.check(&mut problems, "triggers");
        problems.into_result().map_err(|problems| problems.to_string())?;
        let properties = Properties {
            parameters: declared.parameters.into_iter().map(Parameter::published).collect(),
            retention: Some(declared.retention).filter(|retention| *retention != Retention::default()),
            exclusive: declared.concurrency == Concurrency::Queue,
            triggers,
            quiet_period: declared.quiet_period,
            rate_limit: declared.rate_limit,
            skips_indexing: declared.skips_indexing,
            copiers: declared.copiers,
        };
        if json!(properties.parameters).to_string().len() > MAX_PARAMETER_BYTES {
            let limit = MAX_PARAMETER_BYTES / 1024;
            return Err(format!(
                "the job's parameters are over the limit of {limit} KiB; offer fewer choices, or take a string"
            ));
        }
        // An old or an edited Jenkinsfile does not speak for the job.
        if run.build().spec.repeats().is_none() {
            jobs.store.update_job(&run.id.job, |job| job.properties = properties).map_err(in_words)?;
            jobs.report_parameters(pipeline).await;
        }

        // The queue learns of this only now, so builds that it has let in already sort themselves out here.
        let older = runs.before(&run.id);
        if declared.concurrency == Concurrency::AbortPrevious {
            older.iter().for_each(|older| older.supersede(run.id.number));
        }
        let takes_turns = declared.concurrency != Concurrency::Allow;
        for older in older.iter().filter(|older| takes_turns && queue.has_let_in(&older.id)) {
            if older.build().result().is_none() {
                let finished = older.until(|build| build.result().is_some());
                idle_until(queue, run, &format!("Waiting for {} to finish", older.id), &console, finished)
                    .await;
            }
        }
        Ok(())
    }

    async fn rest(&self, until: Option<jiff::Timestamp>) -> std::convert::Infallible {
        self.run.rest(until).await
    }

    fn note_parameters(&self, values: Vec<ParameterValue>) {
        parameters::note(&self.passwords, &self.run, values);
    }
}
