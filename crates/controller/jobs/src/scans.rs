//! When a Pipeline's repository is looked at, or one of its jobs is built, without being asked for.

use std::time::Duration;

use bailey_api::Pipeline;
use bailey_api::schedule::Schedule;
use bailey_core::JobId;
use jiff::Timestamp;
use kube::ResourceExt;

use crate::Jobs;

/// A Pipeline that relies on hooks is looked at this often unless it says otherwise, in case one was lost.
const DEFAULT_SCAN: &str = "H/15 * * * *";
pub const DEFAULT_SCAN_INTERVAL: Duration = Duration::from_mins(15);

impl Jobs {
    pub fn takes_hooks(&self, pipeline: &Pipeline) -> bool {
        pipeline.spec.multibranch.is_some()
            || self.triggers(&JobId::Pipeline(pipeline.name_any())).is_some_and(|it| it.takes_hooks())
    }

    pub fn scan_schedules(&self, pipeline: &Pipeline) -> Vec<Schedule> {
        let parse = |(text, name): (Option<String>, String)| {
            Schedule::parse(text.as_deref().unwrap_or(DEFAULT_SCAN), &name).ok()
        };
        self.scans(pipeline).filter_map(parse).collect()
    }

    /// The earlier of its next scheduled look and its next try after a failure.
    pub fn next_scan(&self, pipeline: &Pipeline, now: Timestamp) -> Option<Timestamp> {
        let schedules = self.scan_schedules(pipeline);
        let retry = self.signals.latest_look(&pipeline.name_any()).and_then(|look| look.retry);
        schedules.iter().filter_map(|schedule| next_due(schedule, now)).chain(retry).min()
    }

    /// When a controller that stops now has to be back for a Pipeline.
    ///
    /// Looks that are only a precaution keep no time of their own, or a few Pipelines would leave no time for sleep.
    pub fn next_duty(&self, pipeline: &Pipeline, now: Timestamp) -> Option<Timestamp> {
        let name = pipeline.name_any();
        let has_failed = self.signals.latest_look(&name).is_some_and(|look| look.retry.is_some());
        let builds = self.store.jobs_of(&name).into_iter();
        let builds = builds.filter_map(|job| Some((Some(self.triggers(&job)?.cron?), self.full_name(&job))));
        let due = |(text, name): (Option<String>, String)| {
            let scheduled = text.as_ref().and_then(|text| next_due(&Schedule::parse(text, &name).ok()?, now));
            scheduled.into_iter().chain((text.is_none() || has_failed).then(|| now + DEFAULT_SCAN_INTERVAL))
        };
        self.scans(pipeline).chain(builds).filter(|_| !pipeline.spec.disabled).flat_map(due).min()
    }

    /// Each schedule's text, unless it is the default, with the name that decides its `H`.
    fn scans(&self, pipeline: &Pipeline) -> impl Iterator<Item = (Option<String>, String)> {
        let own = pipeline.spec.triggers.as_ref().and_then(|triggers| triggers.poll_scm.clone());
        let whole = pipeline.spec.multibranch.as_ref().map(|_| (own.clone(), pipeline.full_name()));
        let of_jobs = self.store.jobs_of(&pipeline.name_any()).into_iter().filter_map(move |job| {
            let (triggers, is_scanned) = (self.triggers(&job)?, job.branch().is_some());
            let is_due_a_look = match &triggers.poll_scm {
                Some(_) => !is_scanned || own.is_none(),
                None => triggers.push && !is_scanned,
            };
            is_due_a_look.then(|| (triggers.poll_scm, self.full_name(&job)))
        });
        whole.into_iter().chain(of_jobs)
    }
}

fn next_due(schedule: &Schedule, now: Timestamp) -> Option<Timestamp> {
    Timestamp::from_second(schedule.next_due(now.as_second().div_euclid(60))? * 60).ok()
}
