//! The pods of all native builds.

use std::sync::Arc;

use bailey_api::names::label;
use bailey_cluster::{Cache, Cluster, retry};
use bailey_core::Runs;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::{DeleteParams, ListParams};

use crate::agents::Agents;
use crate::warm::{Spares, is_unclaimed};
use crate::warnings::Warnings;

const DEFAULT_START_SECONDS: i32 = 600;

pub struct Pods {
    pub cluster: Arc<Cluster>,
    pub watched: Arc<Cache<Pod>>,
    pub agents: Arc<Agents>,
    pub warnings: Warnings,
    pub spares: Spares,
}

impl Pods {
    /// How long a pod or a container may take to start.
    pub fn start_seconds(&self) -> u32 {
        self.cluster.settings().pod_start_timeout_seconds.unwrap_or(DEFAULT_START_SECONDS).unsigned_abs()
    }

    /// Removes whatever pods a build has left, so that none outlasts its result.
    pub async fn remove_all_of(&self, uid: &str) {
        let own = ListParams::default().labels(&format!("{}={uid}", label::BUILD_UID));
        for pod in retry::until_answered(|| self.watched.api.list_metadata(&own)).await.iter().flatten() {
            self.delete(&pod.name_any()).await;
        }
    }

    /// A Build cannot own pods in another namespace, so this removes those whose build is over.
    pub async fn sweep(&self, runs: &Runs) {
        let (mut pods, mut of_runs) = (self.watched.changes(), runs.changes());
        loop {
            tokio::select! {
                () = pods.next() => {}
                // A pod whose creation was slow may appear while its build is ending, and never change again.
                () = of_runs.next() => {}
            }
            for pod in
                self.watched.filter(|pod| pod.metadata.deletion_timestamp.is_none() && !is_unclaimed(pod))
            {
                if pod.labels().get(label::BUILD_UID).is_some_and(|uid| runs.get(uid).is_none()) {
                    self.delete(&pod.name_any()).await;
                }
            }
        }
    }

    /// With no grace, since its steps have ended and the next build may be waiting for its quota.
    pub async fn delete(&self, name: &str) {
        let at_once = DeleteParams::default().grace_period(0);
        if let Err(error) = retry::until_answered(|| self.watched.api.delete_opt(name, &at_once)).await {
            tracing::warn!(pod = name, %error, "could not delete a pod");
        }
    }
}
