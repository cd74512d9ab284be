//! After a restart, spreads out the replays of the builds that wait for a person. There may be thousands.

use std::time::Duration;

use bailey_api::Build;
use bailey_core::{Queue, Run};
use tokio::sync::Mutex;

use crate::questions::answer_to;

const SPACING: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Backlog(Mutex<()>);

impl Backlog {
    /// A build that is answered or aborted meanwhile goes at once. The others need a replay only for their timers.
    pub async fn await_turn(&self, run: &Run, queue: &Queue) {
        let is_due = |build: &Build| {
            let inputs = build.status.as_ref().map_or(&[][..], |status| &status.inputs);
            inputs.is_empty() || inputs.iter().any(|input| answer_to(build, input).is_some())
        };
        if run.read(is_due) {
            return;
        }
        let (_idle, mut changes) = (queue.idle(&run.id), run.watch());
        let turn = async {
            let _turn = self.0.lock().await;
            tokio::time::sleep(SPACING).await;
        };
        tokio::select! {
            () = turn => {}
            _ = changes.wait_for(is_due) => {}
            _ = run.aborted() => {}
        }
    }
}
