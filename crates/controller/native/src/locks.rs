//! The `lock` step.

use std::sync::Arc;

use async_trait::async_trait;
use bailey_core::{Queue, Run};
use bailey_pipeline::{Console, HostResult, LockRequest};
use bailey_store::{Claim, Locks, in_words};

use crate::idle::idle_until;

pub struct BuildLocks {
    pub locks: Arc<Locks>,
    pub queue: Queue,
    pub run: Arc<Run>,
}

#[async_trait]
impl bailey_pipeline::Locks for BuildLocks {
    async fn lock(&self, step: &str, request: LockRequest, console: Console) -> HostResult<bool> {
        let Self { locks, queue, run } = self;
        let claim = Claim { uid: run.uid.clone(), step: step.into(), build: run.id.to_string() };
        let holder = locks.claim(&request.resource, &claim, request.newest_first);
        let holder = holder.map_err(in_words)?;
        if holder == claim {
            return Ok(true);
        }
        if request.skip_if_locked {
            locks.release_step(&run.uid, step);
            return Ok(false);
        }
        let reason = format!("Waiting for lock '{}', which {} holds", request.resource, holder.build);
        idle_until(queue, run, &reason, &console, locks.held(&request.resource, &claim)).await;
        Ok(true)
    }

    fn unlock(&self, step: &str) {
        self.locks.release_step(&self.run.uid, step);
    }
}
