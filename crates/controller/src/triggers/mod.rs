//! Builds that start by themselves: on a schedule, for a new commit, or after another build.
//!
//! A trigger writes down what it saw and the [`Order`] that follows from it in one step, and an order names
//! its Build. So neither a restart nor a hook that comes twice can lose a build or double one.

mod checkouts;
mod clock;
mod orders;
mod scan;
mod upstream;

use bailey_api::{Build, BuildPhase, Cause, Triggers};
pub use checkouts::{KnownCheckout, poll_checkouts, polled_urls, remember_checkouts};
pub use clock::{NotedSchedule, keep_time};
use dashmap::{DashMap, DashSet};
pub use orders::{Order, submit, submit_orders};
pub use scan::scan;
use tokio::sync::{Notify, watch};
pub use upstream::{downstream_of, follow_upstream};

use crate::Controller;
use crate::store::JobId;

/// Wakes the tasks that act on triggers.
#[derive(Default)]
pub struct Signals {
    scans: DashMap<String, watch::Sender<()>>,
    /// The Pipelines that have had a hook since their last scan.
    hooked: DashSet<String>,
    orders: Notify,
    pub troubles: Notify,
}

impl Signals {
    /// Asks for a look at a Pipeline's repository. Many requests during one look cause one more.
    pub fn request_scan(&self, pipeline: &str) {
        self.scans.get(pipeline).inspect(|requests| requests.send_replace(()));
    }

    pub fn pass_on_hook(&self, pipeline: &str) {
        self.hooked.insert(pipeline.into());
        self.request_scan(pipeline);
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

/// The causes of a job's triggered builds that have yet to start.
fn waiting_causes(controller: &Controller, job: &JobId) -> Vec<Cause> {
    let runs = controller.runs.watch();
    let own: Vec<_> =
        runs.borrow().values().filter(|run| run.id.job == *job).map(|run| run.build()).collect();
    let is_queued =
        |build: &&Build| build.status.as_ref().is_none_or(|status| status.phase == BuildPhase::Queued);
    let ordered = controller.store.job(job).orders.into_iter().map(|order| order.cause);
    own.iter().filter(is_queued).filter_map(Build::cause).chain(ordered).collect()
}
