//! How many looks at repositories run at once.

use bailey_scm::MAX_CALLS;
use tokio::sync::Semaphore;

pub struct Turns {
    /// Half of Git's calls are left to builds, however many repositories are slow to answer.
    pub(super) scans: Semaphore,
    /// One of those turns is left to Pipelines' own repositories.
    pub(super) polls: Semaphore,
}

impl Default for Turns {
    fn default() -> Self {
        Self { scans: Semaphore::new(MAX_CALLS / 2), polls: Semaphore::new(MAX_CALLS / 2 - 1) }
    }
}
