//! Resources that one build at a time may have.

use async_trait::async_trait;

use super::{Console, HostResult};

#[async_trait]
pub trait Locks: Send + Sync {
    /// Waits for a resource that the team's builds share, and holds it until `unlock`, across restarts too.
    /// False if it is taken and the request says not to wait.
    async fn lock(&self, id: &str, request: LockRequest, console: Console) -> HostResult<bool>;

    /// Gives up the lock with this id, whether it is awaited, held or unknown.
    fn unlock(&self, id: &str);
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LockRequest {
    pub resource: String,
    pub skip_if_locked: bool,
    /// Goes to the front of the queue.
    pub newest_first: bool,
}
