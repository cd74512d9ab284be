//! A build that has a number and has not yet been seen off.

use std::sync::Arc;

use bailey_api::{Build, BuildPhase, BuildResult, BuildStatus, conditions};
use bailey_record::Record;
use kube::ResourceExt;
use tokio::sync::{SetOnce, watch};

use crate::ids::RunId;

pub struct Run {
    pub id: RunId,
    pub uid: String,
    pub name: String,
    /// The cluster's spec and metadata, with the status that the cluster is about to get.
    build: watch::Sender<Build>,
    abort: SetOnce<Abort>,
    /// Opened when the build leaves the queue, so that a long queue holds no files open.
    pub record: SetOnce<Result<Record, String>>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason}")]
pub struct Abort {
    pub result: BuildResult,
    pub reason: String,
}

/// Whether a build ended for this reason because a newer one took its place.
pub fn is_supersession(reason: &str) -> bool {
    reason.starts_with("Superseded by ")
}

impl Run {
    pub fn new(id: RunId, build: Build) -> Arc<Self> {
        Arc::new(Self {
            id,
            uid: build.uid().unwrap_or_default(),
            name: build.name_any(),
            build: watch::Sender::new(build),
            abort: SetOnce::new(),
            record: SetOnce::new(),
        })
    }

    pub fn build(&self) -> Build {
        self.build.borrow().clone()
    }

    pub fn status(&self) -> BuildStatus {
        self.build.borrow().status.clone().unwrap_or_default()
    }

    /// A look at the Build, without copying it.
    pub fn read<T>(&self, read: impl FnOnce(&Build) -> T) -> T {
        read(&self.build.borrow())
    }

    pub fn is_queued(&self) -> bool {
        self.read(|build| build.status.as_ref().is_none_or(|status| status.phase == BuildPhase::Queued))
    }

    pub fn watch(&self) -> watch::Receiver<Build> {
        self.build.subscribe()
    }

    /// Changes the status, which then finds its way to the volume and the cluster.
    pub fn update(&self, change: impl FnOnce(&mut BuildStatus)) {
        self.build.send_if_modified(|build| {
            let status = build.status.get_or_insert_default();
            let before = status.clone();
            change(status);
            *status != before
        });
    }

    /// Says in the status what the build waits for, or that it waits no longer.
    pub fn waits_for(&self, what: Option<&str>) {
        self.update(|status| status.message = what.map(|what| conditions::trim(what).into()));
    }

    /// Takes in what people have changed: an abort or an answer.
    pub fn observe(&self, seen: &Build) {
        self.build.send_if_modified(|build| {
            let changed = build.metadata.generation != seen.metadata.generation;
            if changed {
                (build.metadata, build.spec) = (seen.metadata.clone(), seen.spec.clone());
            }
            changed
        });
        if seen.spec.abort && !self.abort.initialized() {
            self.abort(format!("Aborted by {}", seen.aborted_by().unwrap_or("request")));
        }
    }

    pub fn abort(&self, reason: impl Into<String>) {
        self.stop(Abort { result: BuildResult::Aborted, reason: reason.into() });
    }

    pub fn fail(&self, reason: impl Into<String>) {
        self.stop(Abort { result: BuildResult::Failure, reason: reason.into() });
    }

    /// Stops the build because a newer one makes it pointless.
    pub fn supersede(&self, by: i64) {
        self.stop(Abort { result: BuildResult::NotBuilt, reason: format!("Superseded by #{by}") });
    }

    fn stop(&self, abort: Abort) {
        // The first reason stands.
        let _ = self.abort.set(abort);
    }

    pub async fn aborted(&self) -> Abort {
        self.abort.wait().await.clone()
    }
}
