//! A build that has a number and has not yet been seen off.

use std::sync::Arc;

use bailey_api::{Abort, Build, BuildResult, BuildStatus, conditions};
use bailey_record::Record;
use jiff::Timestamp;
use kube::ResourceExt;
use parking_lot::Mutex;
use tokio::sync::{SetOnce, watch};

use crate::RunId;

pub struct Run {
    pub id: RunId,
    pub uid: String,
    pub name: String,
    /// The cluster's spec and metadata, with the status that the cluster is about to get.
    build: watch::Sender<Arc<Build>>,
    abort: SetOnce<Abort>,
    resting_until: Mutex<Option<Timestamp>>,
    /// Opened when it is first needed, so that a long queue holds no files open.
    pub record: Mutex<Option<Record>>,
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
            build: watch::Sender::new(build.into()),
            abort: SetOnce::new(),
            resting_until: Mutex::default(),
            record: Mutex::default(),
        })
    }

    pub fn build(&self) -> Arc<Build> {
        self.build.borrow().clone()
    }

    pub fn watch(&self) -> watch::Receiver<Arc<Build>> {
        self.build.subscribe()
    }

    pub async fn until(&self, holds: impl Fn(&Build) -> bool) {
        let _ = self.watch().wait_for(|build| holds(build)).await;
    }

    /// Changes the status, which then finds its way to the volume and the cluster.
    pub fn update(&self, change: impl FnOnce(&mut BuildStatus)) {
        self.build.send_if_modified(|build| {
            let mut status = build.status.clone().unwrap_or_default();
            change(&mut status);
            let is_changed = build.status.as_ref() != Some(&status);
            if is_changed {
                Arc::make_mut(build).status = Some(status);
            }
            is_changed
        });
    }

    /// Says in the status what the build waits for, or that it waits no longer.
    pub fn waits_for(&self, what: Option<&str>) {
        self.update(|status| status.message = what.map(|what| conditions::trim(what).into()));
    }

    /// While this is polled, the build needs nothing of the controller before `until`, unless someone acts.
    pub async fn rest(&self, until: Option<Timestamp>) -> std::convert::Infallible {
        struct Rest<'a>(&'a Run);
        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                *self.0.resting_until.lock() = None;
            }
        }
        let _rest = Rest(self);
        *self.resting_until.lock() = Some(until.unwrap_or(Timestamp::MAX));
        std::future::pending().await
    }

    /// Nothing while the build is at work.
    pub fn resting_until(&self) -> Option<Timestamp> {
        self.resting_until.lock().filter(|_| !self.abort.initialized())
    }

    /// Takes in what people have changed: an abort or an answer.
    pub fn observe(&self, seen: &Arc<Build>) {
        self.build.send_if_modified(|build| {
            let is_changed = build.metadata.generation != seen.metadata.generation;
            if is_changed {
                *build = Build { status: build.status.clone(), ..Build::clone(seen) }.into();
            }
            // The watch's copy then serves for both, which counts when thousands wait.
            if !Arc::ptr_eq(build, seen) && (&build.spec, &build.status) == (&seen.spec, &seen.status) {
                *build = seen.clone();
            }
            is_changed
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
