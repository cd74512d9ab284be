//! Wakes a sleeping controller when someone writes one of its instance's resources.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::hibernation::{self, LEASE, Note};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::Patch;
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};
use parking_lot::Mutex;

use super::cache::{Cache, Summarize};

const RECHECK: Duration = Duration::from_millis(500);
/// Enough for a watch that has fallen behind, or an API server that is away.
const MEMORY: SignedDuration = SignedDuration::from_mins(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Bell {
    client: Client,
    sleepers: Arc<Cache<Lease>>,
    /// The latest write in each controller namespace, since a controller may be falling asleep just then.
    admitted: Mutex<HashMap<String, Timestamp>>,
}

impl Bell {
    pub fn start(client: Client) -> Arc<Self> {
        let own = watcher::Config::default().fields(&format!("metadata.name={LEASE}"));
        let sleepers = Cache::watch(Api::all(client.clone()), own);
        let bell = Arc::new(Self { client, sleepers, admitted: Mutex::default() });
        tokio::spawn(bell.clone().keep_ringing());
        bell
    }

    pub async fn note_write(&self, namespace: &str) {
        let now = Timestamp::now();
        self.admitted.lock().insert(namespace.into(), now);
        self.ring_if_missed(namespace, now).await;
    }

    async fn keep_ringing(self: Arc<Self>) {
        loop {
            tokio::time::sleep(RECHECK).await;
            self.admitted.lock().retain(|_, time| Timestamp::now().duration_since(*time) < MEMORY);
            let recent = self.admitted.lock().clone();
            for (namespace, admitted) in recent {
                self.ring_if_missed(&namespace, admitted).await;
            }
        }
    }

    async fn ring_if_missed(&self, namespace: &str, admitted: Timestamp) {
        if !self.sleepers.peek(Some(namespace), LEASE).is_some_and(|sleep| sleep.may_have_missed(admitted)) {
            return;
        }
        let (leases, params) = (Api::<Lease>::namespaced(self.client.clone(), namespace), Default::default());
        let patch = Patch::Merge(hibernation::Bell::Called.patch());
        let rung = async {
            anyhow::Ok(tokio::time::timeout(CALL_TIMEOUT, leases.patch(LEASE, &params, &patch)).await??)
        };
        if let Err(error) = rung.await {
            tracing::warn!(namespace, %error, "could not wake a controller; trying again");
        }
    }
}

impl Summarize for Lease {
    type Summary = hibernation::Sleep;

    fn summarize(self) -> Option<Self::Summary> {
        Some(Note::of(self.annotations())).filter(|note| !note.called)?.sleep
    }
}
