//! Word that something has changed, however often.

use tokio::sync::watch;

pub struct Changes(watch::Receiver<()>);

impl Changes {
    /// Wakes once straight away, then after every burst of changes.
    pub fn of(mut changed: watch::Receiver<()>) -> Self {
        changed.mark_changed();
        Self(changed)
    }

    pub fn never() -> Self {
        Self(watch::channel(()).1)
    }

    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}
