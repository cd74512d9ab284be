//! What scans and polls of repositories share, and how many of them run at once.

use std::sync::Arc;

use bailey_core::Engine;
use bailey_jobs::{Builds, Jobs, Repositories};
use bailey_scm::MAX_CALLS;
use tokio::sync::Semaphore;

use crate::commit_statuses::Outbox;

pub struct Lookout {
    pub jobs: Arc<Jobs>,
    pub builds: Arc<Builds>,
    pub repositories: Arc<Repositories>,
    pub engine: Arc<dyn Engine>,
    pub outbox: Arc<Outbox>,
    /// If the controller has just woken: when it had fallen asleep.
    pub slept_since: Option<jiff::Timestamp>,
    /// Each poll of the repositories that steps check out shares it.
    pub polling: tokio::sync::RwLock<()>,
    /// Half of Git's calls are left to builds, however many repositories are slow to answer.
    pub(super) scans: Semaphore,
    /// One of those turns is left to Pipelines' own repositories.
    pub(super) polls: Semaphore,
}

impl Lookout {
    pub fn new(
        jobs: Arc<Jobs>,
        builds: Arc<Builds>,
        repositories: Arc<Repositories>,
        engine: Arc<dyn Engine>,
        outbox: Arc<Outbox>,
        slept_since: Option<jiff::Timestamp>,
    ) -> Self {
        let (scans, polls) = (Semaphore::new(MAX_CALLS / 2), Semaphore::new(MAX_CALLS / 2 - 1));
        Self { jobs, builds, repositories, engine, outbox, slept_since, polling: ().into(), scans, polls }
    }
}
