//! Has the cluster take the builds that triggers have ordered.

use std::sync::Arc;
use std::time::Duration;

use bailey_core::{Failure, JobId, Outlook};
use bailey_jobs::{Builds, Jobs};
use bailey_store::Trouble;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub async fn submit_orders(jobs: Arc<Jobs>, builds: Arc<Builds>) {
    let mut pause = FIRST_PAUSE;
    loop {
        let mut is_done = true;
        for job in jobs.store.jobs() {
            is_done &= submit_orders_of(&jobs, &builds, &job).await;
        }
        if is_done {
            pause = FIRST_PAUSE;
            jobs.signals.orders.notified().await;
        } else {
            let _ = tokio::time::timeout(pause, jobs.signals.orders.notified()).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Keeps to their order, and says whether none is left.
async fn submit_orders_of(jobs: &Jobs, builds: &Builds, job: &JobId) -> bool {
    for order in jobs.store.of_job(job, |job| job.orders.clone()) {
        let build = order.build(job);
        let say =
            |fate: &str, reason: &str| Some(format!("a build for {} {fate}: {reason}", build.started_by()));
        match builds.create(&build).await {
            Ok(()) => {}
            Err(Failure { outlook: Outlook::Final, message: reason }) => {
                jobs.note_trouble(job, Trouble::BuildRefused, say("was refused", &reason))
            }
            Err(Failure { message: reason, .. }) => {
                jobs.note_trouble(job, Trouble::BuildDelayed, say("waits for the cluster", &reason));
                return false;
            }
        }
        if let Err(error) = jobs.store.update_job(job, |state| state.orders.retain(|it| *it != order)) {
            tracing::error!(%job, %error, "could not tick off an order");
        }
    }
    jobs.note_trouble(job, Trouble::BuildDelayed, None);
    true
}
