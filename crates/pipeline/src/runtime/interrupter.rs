//! Tells a running effect to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

/// How long an interrupted effect has to wind down, if it asked for the chance: as long as a script has, and
/// time for its end to be reported.
const GRACE: Duration = bailey_agent::GRACE.saturating_add(Duration::from_secs(15));

#[derive(Clone, Default)]
pub struct Interrupter {
    asked: CancellationToken,
    forced: CancellationToken,
    wants_grace: Arc<AtomicBool>,
}

impl Interrupter {
    pub fn interrupt(&self, is_abrupt: bool) {
        if is_abrupt {
            self.forced.cancel();
        }
        self.asked.cancel();
    }

    /// Waits for an interruption, and asks for time to wind down after it.
    pub async fn asked(&self) {
        self.wants_grace.store(true, Ordering::Relaxed);
        self.asked.cancelled().await;
    }

    pub async fn time_is_up(&self) {
        self.asked.cancelled().await;
        if self.wants_grace.load(Ordering::Relaxed) {
            tokio::time::timeout(GRACE, self.forced.cancelled()).await.ok();
        }
    }
}
