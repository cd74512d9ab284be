//! Wakes the tasks that act on triggers.

use std::collections::BTreeSet;
use std::time::Duration;

use dashmap::{DashMap, DashSet};
use jiff::Timestamp;
use tokio::sync::{Notify, watch};

/// Any more wait for the next whole look.
const MAX_MENTIONED: usize = 1000;

#[derive(Default)]
pub struct Signals {
    scans: DashMap<Subject, watch::Sender<Scans>>,
    /// The Pipelines that have had a hook since their last scan.
    pub hooked: DashSet<String>,
    pub orders: Notify,
    pub troubles: Notify,
}

/// What is looked at, by its name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Pipeline(String),
    Organization(String),
}

#[derive(Default)]
struct Scans {
    /// How many looks have been asked for, and how many of those a finished look has answered.
    asked: u64,
    answered: u64,
    /// An Organization's repositories that hooks have told of.
    mentioned: BTreeSet<String>,
    latest: Option<Look>,
    /// How many looks are under way.
    looking: usize,
}

/// A look that has ended.
#[derive(Clone, Copy)]
pub struct Look {
    pub ended: Timestamp,
    /// When it is tried again, if it failed.
    pub retry: Option<Timestamp>,
}

/// The end that does the looking.
pub struct ScanRequests {
    shared: watch::Sender<Scans>,
    changes: watch::Receiver<Scans>,
    taken: u64,
}

pub struct Looking(watch::Sender<Scans>);

impl Drop for Looking {
    fn drop(&mut self) {
        self.0.send_modify(|scans| scans.looking -= 1);
    }
}

impl Signals {
    /// Asks for a look at a Pipeline's repository. Many requests during one look cause one more.
    pub fn request_scan(&self, pipeline: &str) {
        self.request(&Subject::Pipeline(pipeline.into()));
    }

    pub fn request(&self, subject: &Subject) {
        self.scans.get(subject).inspect(|scans| scans.send_modify(|it| it.asked += 1));
    }

    /// Asks for a look, and waits until its status has what that found.
    pub async fn scan(&self, subject: Subject) {
        let ScanRequests { shared, mut changes, .. } = self.scan_requests(subject);
        shared.send_modify(|scans| scans.asked += 1);
        let own = changes.borrow().asked;
        let _ = changes.wait_for(|scans| scans.answered >= own).await;
    }

    /// The last one since the controller started.
    pub fn latest_look(&self, pipeline: &str) -> Option<Look> {
        self.scans.get(&Subject::Pipeline(pipeline.into()))?.borrow().latest
    }

    /// Whether no look is under way or asked for.
    pub fn is_quiet(&self) -> bool {
        self.scans.iter().filter(|scans| !scans.is_closed()).all(|scans| {
            let scans = scans.borrow();
            scans.looking == 0 && scans.answered >= scans.asked && scans.mentioned.is_empty()
        })
    }

    pub fn pass_on_hook(&self, pipeline: &str) {
        self.hooked.insert(pipeline.into());
        self.request_scan(pipeline);
    }

    pub fn mention(&self, organization: &str, repository: &str) {
        if let Some(scans) = self.scans.get(&Subject::Organization(organization.into())) {
            scans.send_if_modified(|it| {
                it.mentioned.len() < MAX_MENTIONED && it.mentioned.insert(repository.into())
            });
        }
    }

    pub fn scan_requests(&self, subject: Subject) -> ScanRequests {
        self.scans.retain(|_, scans| !scans.is_closed());
        let shared = self.scans.entry(subject).or_default();
        ScanRequests { shared: shared.clone(), changes: shared.subscribe(), taken: 0 }
    }
}

impl ScanRequests {
    /// Does a look, which answers all that were asked for before it.
    pub async fn answer<T>(&mut self, look: impl Future<Output = T>) -> T {
        self.taken = self.changes.borrow().asked;
        let _looking = self.looking();
        let found = look.await;
        let latest = Some(Look { ended: Timestamp::now(), retry: None });
        self.shared.send_modify(|scans| (scans.answered, scans.latest) = (self.taken, latest));
        found
    }

    /// Counts as a look that is under way, for as long as it lives.
    pub fn looking(&self) -> Looking {
        self.shared.send_modify(|scans| scans.looking += 1);
        Looking(self.shared.clone())
    }

    pub fn note_retry(&self, pause: Option<Duration>) {
        let retry = pause.map(|pause| Timestamp::now() + pause);
        self.shared.send_modify(|scans| scans.latest.iter_mut().for_each(|look| look.retry = retry));
    }

    /// Waits until a look is asked for, or gives the repositories that have been mentioned.
    pub async fn next(&mut self) -> Option<BTreeSet<String>> {
        let _ = self.changes.wait_for(|scans| scans.asked > self.taken || !scans.mentioned.is_empty()).await;
        let mut mentioned = None;
        self.shared.send_modify(|scans| {
            mentioned = Some(std::mem::take(&mut scans.mentioned)).filter(|_| scans.asked == self.taken);
        });
        mentioned
    }
}
