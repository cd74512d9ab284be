//! What Kubernetes warns of about build pods. Some trouble, such as a volume that does not mount, shows only there.

use std::collections::HashMap;
use std::time::Duration;

use bailey_cluster::{Cache, Cluster};
use itertools::Itertools;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::ListParams;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

/// The API server reads all of a namespace's events to find any, so the pods that start together share a listing.
const SHARED_FOR: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Warnings(Mutex<Listing>);

#[derive(Default)]
struct Listing {
    asked: Option<Instant>,
    latest_by_pod: HashMap<String, String>,
}

async fn list(cluster: &Cluster, pods: &Cache<Pod>) -> kube::Result<HashMap<String, String>> {
    let warnings = ListParams::default().fields("involvedObject.kind=Pod,type=Warning");
    let events = cluster.build_api::<Event>().list(&warnings).await?.into_iter();
    Ok(events
        .sorted_by_key(|event| event.last_timestamp.clone())
        .filter_map(|event| event.involved_object.name.zip(event.message))
        .filter(|(pod, _)| pods.get(pod).is_some())
        .collect())
}

impl Warnings {
    pub async fn latest(&self, cluster: &Cluster, pods: &Cache<Pod>, pod: &str) -> Option<String> {
        let mut listing = self.0.lock().await;
        if listing.asked.is_none_or(|asked| asked.elapsed() > SHARED_FOR) {
            // Without an answer, the last one stands.
            if let Ok(Ok(latest)) = timeout(PATIENCE, list(cluster, pods)).await {
                listing.latest_by_pod = latest;
            }
            listing.asked = Some(Instant::now());
        }
        listing.latest_by_pod.get(pod).cloned()
    }
}
