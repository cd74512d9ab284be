//! Whether a block is writing to the log, for `timeout(activity: true)`.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

use super::Context;

/// Those who listen to one place in the Jenkinsfile: one for each enclosing block that asked.
#[derive(Clone, Default)]
pub struct Listeners(Vec<Arc<Activity>>);

/// The output of one block.
#[derive(Default)]
pub struct Activity(watch::Sender<()>);

impl Activity {
    /// Waits until the block has written nothing for `time`.
    pub async fn silence(&self, time: Duration) {
        let mut output = self.0.subscribe();
        while tokio::time::timeout(time, output.changed()).await.is_ok() {}
    }
}

impl Context<'_> {
    /// Runs `body`, all of whose output counts as `activity`.
    pub fn heard_by<T>(&mut self, activity: Arc<Activity>, body: impl FnOnce(&mut Self) -> T) -> T {
        self.within(|place| place.listeners.0.push(activity), body)
    }
}

impl Listeners {
    /// Says that something was written to the log.
    pub fn tell(&self) {
        self.0.iter().for_each(|activity| activity.0.send_replace(()));
    }
}
