//! What looking after a Pipeline and an Organization have in common.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use bailey_cluster::Cache;
use kube::{Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio_util::task::AbortOnDropHandle;

const FIRST_RETRY: Duration = Duration::from_secs(5);
/// Most faults are mended while someone watches, so the first tries come no further apart than this.
const EAGER_RETRY: Duration = Duration::from_secs(20);
const EAGER_TRIES: u32 = 45;
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// Gives each version of each object a task of its own, for as long as it is the latest.
pub async fn each_version<K, F>(objects: &Cache<K>, tend: impl Fn(Arc<K>) -> F)
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync,
    F: Future<Output = ()> + Send + 'static,
{
    let (mut changes, mut tasks) = (objects.changes(), HashMap::new());
    loop {
        changes.next().await;
        let mut earlier = std::mem::take(&mut tasks);
        for object in objects.all() {
            let version = version_of(&*object);
            let task = earlier
                .remove(&version)
                .unwrap_or_else(|| AbortOnDropHandle::new(tokio::spawn(tend(object))));
            tasks.insert(version, task);
        }
    }
}

pub fn version_of(object: &impl Resource) -> (Option<String>, Option<i64>) {
    (object.uid(), object.meta().generation)
}

/// A pause that grows with each failure in a row.
#[derive(Default)]
pub struct Retry {
    failures: u32,
    pause: Option<Duration>,
}

impl Retry {
    /// Nothing after a success.
    pub fn pause_after(&mut self, has_failed: bool) -> Option<Duration> {
        self.failures = if has_failed { self.failures + 1 } else { 0 };
        let longest = if self.failures <= EAGER_TRIES { EAGER_RETRY } else { LONGEST_RETRY };
        self.pause = has_failed.then(|| self.pause.map_or(FIRST_RETRY, |pause| longest.min(pause * 2)));
        self.pause
    }
}
