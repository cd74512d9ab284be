//! Whether an instance's queue is full, as its controller says on its Lease.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use bailey_api::{names, queue};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;

/// The controller writes no more often, so a burst of Builds can share one answer.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// The latest answer for each namespace.
#[derive(Default)]
pub struct Queues(Mutex<HashMap<String, (Instant, bool)>>);

impl Queues {
    /// In doubt it is not, since the rate of Builds is limited too.
    pub async fn is_full(&self, client: &Client, namespace: &str) -> bool {
        let known = {
            let mut answers = self.0.lock();
            answers.retain(|_, (asked, _)| asked.elapsed() < TRUSTED_FOR);
            answers.get(namespace).copied()
        };
        if let Some((_, is_full)) = known {
            return is_full;
        }
        let lease = Api::<Lease>::namespaced(client.clone(), namespace).get(names::CONTROLLER).await;
        let is_full =
            lease.is_ok_and(|it| it.annotations().get(queue::FULL_ANNOTATION).is_some_and(|it| it == "true"));
        self.0.lock().insert(namespace.into(), (Instant::now(), is_full));
        is_full
    }
}
