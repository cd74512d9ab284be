//! Wakes the tasks that act on triggers.

use dashmap::{DashMap, DashSet};
use tokio::sync::{Notify, watch};

#[derive(Default)]
pub struct Signals {
    scans: DashMap<String, watch::Sender<()>>,
    /// The Pipelines that have had a hook since their last scan.
    pub hooked: DashSet<String>,
    pub orders: Notify,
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
