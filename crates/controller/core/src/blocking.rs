//! Work that waits for the disk.

use tokio::runtime::{Handle, RuntimeFlavor};

/// Lets another thread run this one's tasks meanwhile. A runtime with a paused clock has no other.
pub fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
