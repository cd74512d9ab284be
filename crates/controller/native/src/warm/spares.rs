//! The warm pods that no build has claimed. Each goes to one taker, be that to use it or to delete it.

use std::collections::HashSet;
use std::sync::Arc;

use bailey_api::names::{annotation, label};
use bailey_cluster::retry;
use bailey_core::Run;
use futures::FutureExt;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::Patch;
use parking_lot::Mutex;
use serde_json::json;

use crate::pod::health;
use crate::pods::Pods;

/// The names of those that are taken, while the watch still shows them as unclaimed.
#[derive(Default)]
pub struct Spares(Mutex<HashSet<String>>);

pub fn is_unclaimed(pod: &Pod) -> bool {
    pod.labels().get(label::BUILD_UID).is_some_and(|uid| uid == label::UNCLAIMED)
}

pub(super) fn has(pod: &Pod, annotation: &str, value: &str) -> bool {
    pod.annotations().get(annotation).is_some_and(|own| own == value)
}

impl Pods {
    /// The oldest first.
    pub fn spares(&self) -> Vec<Arc<Pod>> {
        let taken = &mut *self.spares.0.lock();
        taken.retain(|name| self.watched.get(name).is_some_and(|pod| is_unclaimed(&pod)));
        let mut spares = self.watched.filter(|pod| {
            is_unclaimed(pod) && pod.metadata.deletion_timestamp.is_none() && !taken.contains(&pod.name_any())
        });
        spares.sort_by_key(|pod| pod.creation_timestamp());
        spares
    }

    /// Gives a build a pod of this shape and these Secrets, in place of the one called `stands_for`.
    pub async fn claim(&self, shape: &str, secrets: &str, run: &Run, stands_for: &str) -> Option<Arc<Pod>> {
        for pod in self.spares().iter().filter(|pod| has(pod, annotation::SHAPE, shape)) {
            let name = pod.name_any();
            if !has(pod, annotation::SECRETS, secrets) {
                self.discard(pod).await;
            } else if self.is_ready(pod) && self.take(&name) {
                match self.hand_over(&name, run, stands_for).await {
                    Some(claimed) => return Some(claimed),
                    None => self.delete(&name).await,
                }
            }
        }
        None
    }

    /// The warm pod that a build has claimed in place of the one called `stands_for`.
    pub fn claimed(&self, run: &Run, stands_for: &str) -> Option<Arc<Pod>> {
        let is_its = |pod: &Pod| pod.labels().get(label::BUILD_UID) == Some(&run.uid);
        self.watched.filter(|pod| is_its(pod) && has(pod, annotation::STANDS_FOR, stands_for)).pop()
    }

    /// Deletes one that is `in_the_way` of a build's own pod, if there is one.
    pub async fn give_way(&self, in_the_way: impl Fn(&Pod) -> bool) -> bool {
        let spare = self.spares().into_iter().find(|pod| in_the_way(pod));
        if let Some(spare) = &spare {
            self.discard(spare).await;
        }
        spare.is_some()
    }

    pub(super) async fn discard(&self, pod: &Pod) {
        let name = pod.name_any();
        if self.take(&name) {
            self.delete(&name).await;
            self.watched.shows(&name, |pod| pod.is_none()).await;
        }
    }

    fn take(&self, name: &str) -> bool {
        let taken = &mut *self.spares.0.lock();
        self.watched.get(name).is_some_and(|pod| is_unclaimed(&pod)) && taken.insert(name.into())
    }

    fn is_ready(&self, pod: &Pod) -> bool {
        self.agents.of(pod).iter().all(|agent| agent.connected().now_or_never().is_some())
            && health::sidecars_ready(pod)
            && health::obstacle(pod).is_none()
            && health::casualties(pod).next().is_none()
    }

    /// The webhook refuses this if the pod's rules have changed since it started.
    async fn hand_over(&self, name: &str, run: &Run, stands_for: &str) -> Option<Arc<Pod>> {
        let annotations = json!({annotation::BUILD: run.name, annotation::STANDS_FOR: stands_for});
        let patch = json!({"metadata": {"labels": {label::BUILD_UID: run.uid}, "annotations": annotations}});
        let (patch, params) = (Patch::Merge(patch), Default::default());
        let patched = retry::until_answered(|| self.watched.api.patch(name, &params, &patch)).await;
        patched
            .inspect_err(|failure| tracing::info!(pod = name, %failure, "cannot claim a warm pod"))
            .ok()?;
        self.watched.shows(name, |pod| pod.is_none_or(|pod| !is_unclaimed(pod))).await;
        self.watched.get(name).filter(|pod| !is_unclaimed(pod))
    }
}
