//! When a Pipeline's repository is looked at without being asked for.

use bailey_api::Pipeline;
use bailey_api::schedule::Schedule;
use jiff::Timestamp;
use kube::ResourceExt;

use crate::Jobs;

/// A Pipeline that relies on hooks is looked at this often unless it says otherwise, in case one was lost.
const DEFAULT_SCAN: &str = "H/15 * * * *";
/// How far ahead the next look is searched for.
const HORIZON_MINUTES: i64 = 366 * 24 * 60;

impl Jobs {
    pub fn scan_schedules(&self, pipeline: &Pipeline) -> Vec<Schedule> {
        let own = pipeline.spec.triggers.as_ref().and_then(|triggers| triggers.poll_scm.as_deref());
        let whole = pipeline
            .spec
            .multibranch
            .as_ref()
            .map(|_| (own.unwrap_or(DEFAULT_SCAN).into(), pipeline.full_name()));
        let of_jobs = self.store.jobs_of(&pipeline.name_any()).into_iter().filter_map(|job| {
            let (triggers, is_scanned) = (self.triggers(&job)?, job.branch().is_some());
            let schedule = match triggers.poll_scm {
                Some(_) if is_scanned && own.is_some() => None,
                None if triggers.push && !is_scanned => Some(DEFAULT_SCAN.into()),
                schedule => schedule,
            };
            Some((schedule?, self.full_name(&job)))
        });
        whole
            .into_iter()
            .chain(of_jobs)
            .filter_map(|(text, name)| Schedule::parse(&text, &name).ok())
            .collect()
    }

    /// The earlier of its next scheduled look and its next try after a failure.
    pub fn next_scan(&self, pipeline: &Pipeline, now: Timestamp) -> Option<Timestamp> {
        let (schedules, minute) = (self.scan_schedules(pipeline), now.as_second().div_euclid(60));
        let is_due_by = |last: i64| schedules.iter().any(|it| it.last_due(minute, last).is_some());
        let (mut early, mut late) = (minute, minute + HORIZON_MINUTES);
        let scheduled = is_due_by(late).then(|| {
            while late - early > 1 {
                let middle = early.midpoint(late);
                *(if is_due_by(middle) { &mut late } else { &mut early }) = middle;
            }
            Timestamp::from_second(late * 60).ok()
        });
        let retry = self.signals.latest_look(&pipeline.name_any()).and_then(|look| look.retry);
        scheduled.flatten().into_iter().chain(retry).min()
    }
}
