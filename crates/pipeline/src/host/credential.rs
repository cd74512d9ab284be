//! The secrets that a build may use.

use async_trait::async_trait;

use super::{FoundCredential, HostResult};

#[async_trait]
pub trait Credentials: Send + Sync {
    /// Looks up a credential that this build may use. A resumed build keeps the value that it had.
    async fn credential(&self, id: &str) -> HostResult<FoundCredential>;
}
