//! Keeps a Pipeline's status.

use std::sync::Arc;

use bailey_api::{LastBuild, Parameter, PipelineStatus, parameter};
use bailey_cluster::{replace_status, retry};
use bailey_core::JobId;
use serde_json::json;

use crate::jobs::Jobs;

/// How much the parameters of a job may take, since its Pipeline's status holds them.
pub const MAX_PARAMETER_BYTES: usize = 256 * 1024;

impl Jobs {
    /// Changes a Pipeline's status, and writes it if that made a difference.
    pub async fn report(&self, name: &str, change: impl Fn(&mut PipelineStatus)) {
        self.reporting.retain(|_, turns| Arc::strong_count(turns) > 1);
        let (api, turns) = (&self.pipelines.api, self.reporting.entry(name.into()).or_default().clone());
        // One try at a time, each on the cluster's own copy, so that an older change never lands last.
        let attempt = || async {
            let _turn = turns.lock().await;
            let Some(pipeline) = api.get_opt(name).await? else { return Ok(()) };
            let before = pipeline.status.unwrap_or_default();
            let mut status = before.clone();
            change(&mut status);
            if status == before {
                return Ok(());
            }
            replace_status(api, name, pipeline.metadata.uid.as_deref().unwrap_or_default(), &status).await
        };
        if let Err(error) = retry::until_answered(attempt).await {
            tracing::warn!(pipeline = name, %error, "could not write a Pipeline's status");
        }
    }

    pub async fn report_last_build(&self, job: &JobId) {
        let Some(name) = job.pipeline() else { return };
        self.report(name, |status| self.add_last_builds(name, status)).await;
    }

    /// Fills in the latest result of a Pipeline, and of each branch that its status lists.
    pub fn add_last_builds(&self, name: &str, status: &mut PipelineStatus) {
        let last = |branch: Option<&str>| {
            let build = self.store.last_finished(&JobId::new(name, branch), i64::MAX)?;
            Some(LastBuild { number: build.number, result: build.result? })
        };
        status.last_build = last(None).or(status.last_build.take());
        status.branches.iter_mut().for_each(|branch| branch.last_build = last(Some(&branch.name)));
    }

    pub async fn report_parameters(&self, name: &str) {
        self.report(name, |status| status.parameters = self.parameters_in_status(name)).await;
    }

    /// The parameters of all of a Pipeline's current jobs, which the webhook holds Builds to.
    pub fn parameters_in_status(&self, name: &str) -> Vec<Parameter> {
        let current = self.store.jobs_where(name, |job| job.id.branch().is_none() || job.head.is_some());
        let all = parameter::union(current.into_iter().flat_map(|job| job.properties.parameters));
        if json!(all).to_string().len() <= 2 * MAX_PARAMETER_BYTES {
            return all;
        }
        // Many branches may each have others. Each build still checks its own choices.
        all.into_iter()
            .map(|it| Parameter { name: it.name, kind: it.kind, computed: true, ..Default::default() })
            .collect()
    }
}
