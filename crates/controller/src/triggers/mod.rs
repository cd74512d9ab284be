//! Builds that start by themselves: on a schedule, for a new commit, or after another build.
//!
//! A trigger writes down what it saw and the [`Order`] that follows from it in one step, and an order names
//! its Build. So neither a restart nor a hook that comes twice can lose a build or double one.

mod clock;
mod orders;
mod scan;

use bailey_api::{BuildResult, Cause, Triggers};
pub use clock::keep_time;
use dashmap::DashMap;
pub use orders::{Order, submit, submit_orders};
pub use scan::scan;
use tokio::sync::{Notify, watch};

use crate::Controller;
use crate::runs::Run;
use crate::store::JobId;

/// Ends a cycle of pipelines that start each other.
const MAX_CHAIN: u32 = 20;

/// Wakes the tasks that act on triggers.
#[derive(Default)]
pub struct Signals {
    scans: DashMap<String, watch::Sender<()>>,
    orders: Notify,
}

impl Signals {
    /// Asks for a look at a Pipeline's repository. Many requests during one look cause one more.
    pub fn request_scan(&self, pipeline: &str) {
        self.scans.get(pipeline).inspect(|requests| requests.send_replace(()));
    }

    pub fn scan_requests(&self, pipeline: &str) -> watch::Receiver<()> {
        self.scans.retain(|_, requests| !requests.is_closed());
        self.scans.entry(pipeline.into()).or_default().subscribe()
    }
}

/// The triggers in force for a job: its Pipeline's and its Jenkinsfile's. None while it cannot be built.
pub fn of(controller: &Controller, job: &JobId) -> Option<Triggers> {
    let pipeline = controller.pipelines.get(job.pipeline()?).filter(|pipeline| !pipeline.spec.disabled)?;
    let state = controller.store.job(job);
    let exists = match job.branch() {
        Some(_) => {
            pipeline.spec.multibranch.is_some() && state.head.is_some_and(|known| known.has_jenkinsfile)
        }
        None => pipeline.spec.multibranch.is_none(),
    };
    exists.then(|| pipeline.spec.triggers.clone().unwrap_or_default().or(state.properties.triggers))
}

/// The cause of a build that `run` starts.
pub fn downstream_of(run: &Run) -> Result<Cause, String> {
    let depth = match run.build().cause() {
        Some(Cause::Upstream { depth, .. }) => depth + 1,
        _ => 0,
    };
    if depth >= MAX_CHAIN {
        return Err(format!(
            "a chain of builds may be {MAX_CHAIN} long; do these pipelines start each other?"
        ));
    }
    Ok(Cause::Upstream { pipeline: run.id.job.to_string(), number: run.id.number, depth })
}

/// Orders a build of each job that follows the one that has just ended.
pub fn follow_upstream(controller: &Controller, run: &Run, result: BuildResult) {
    let Ok(cause) = downstream_of(run) else { return };
    for job in controller.store.jobs().into_iter().filter(|job| *job != run.id.job) {
        let Some(upstream) = of(controller, &job).and_then(|triggers| triggers.upstream) else { continue };
        let is_followed = upstream
            .pipelines
            .iter()
            .any(|name| controller.job_meant(name, &job).as_ref() == Some(&run.id.job));
        if is_followed && result <= upstream.threshold.unwrap_or(BuildResult::Success) {
            let placed = orders::place(controller, &job, |_| Some(Order::new(&job, &run.uid, cause.clone())));
            if let Err(error) = placed {
                tracing::error!(%job, %error, "could not order a downstream build");
            }
        }
    }
}
