//! A watched copy of one kind of object, so that the controller never polls the API server.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use crate::retry;

const LONGEST_LAG: Duration = Duration::from_secs(10);

pub struct Cache<K: Resource<DynamicType = ()> + 'static> {
    pub api: Api<K>,
    store: Store<K>,
    changed: watch::Receiver<()>,
}

impl<K> Cache<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
{
    /// Starts watching, and returns once the first listing is in.
    pub async fn start(api: Api<K>, config: watcher::Config) -> anyhow::Result<Self> {
        let (store, writer) = reflector::store();
        let (notify, changed) = watch::channel(());
        let events = watcher(api.clone(), config.page_size(100))
            .default_backoff()
            .modify(|object| object.meta_mut().managed_fields = None)
            .reflect(writer);
        tokio::spawn(events.for_each(move |event| {
            match event {
                Ok(_) => notify.send_replace(()),
                Err(error) => tracing::warn!(kind = %K::kind(&()), %error, "watch failed; retrying"),
            }
            std::future::ready(())
        }));
        store.wait_until_ready().await?;
        Ok(Self { api, store, changed })
    }

    pub fn get(&self, name: &str) -> Option<Arc<K>> {
        let mut key = ObjectRef::new(name);
        key.namespace = self.api.namespace().map(String::from);
        self.store.get(&key)
    }

    /// Like [`Self::get`], but asks the API server before it says no: the object may be brand new.
    pub async fn find(&self, name: &str) -> kube::Result<Option<Arc<K>>> {
        match self.get(name) {
            Some(object) => Ok(Some(object)),
            None => Ok(self.api.get_opt(name).await?.map(Arc::new)),
        }
    }

    /// Waits, for a while, until the cache has an object's latest spec.
    pub async fn catch_up(&self, name: &str) {
        let latest = async {
            let Ok(Some(live)) = retry::until_answered(|| self.api.get_metadata_opt(name)).await else {
                return;
            };
            let is_current =
                |own: Arc<K>| own.uid() == live.uid() && own.meta().generation >= live.metadata.generation;
            let mut changes = self.changes();
            while !self.get(name).is_some_and(is_current) {
                changes.next().await;
            }
        };
        let _ = tokio::time::timeout(LONGEST_LAG, latest).await;
    }

    pub fn any(&self, holds: impl Fn(&K) -> bool) -> bool {
        self.store.find(holds).is_some()
    }

    /// The objects that are `chosen`, in no order.
    pub fn filter(&self, chosen: impl Fn(&K) -> bool) -> Vec<Arc<K>> {
        self.store.state_filter(chosen)
    }

    /// All objects, by name.
    pub fn all(&self) -> Vec<Arc<K>> {
        let mut objects = self.store.state();
        objects.sort_by_cached_key(|object| object.name_any());
        objects
    }

    /// Wakes once straight away, then after every burst of changes.
    pub fn changes(&self) -> Changes {
        let mut changed = self.changed.clone();
        changed.mark_changed();
        Changes(changed)
    }
}

pub struct Changes(watch::Receiver<()>);

impl Changes {
    pub async fn next(&mut self) {
        if self.0.changed().await.is_err() {
            std::future::pending().await
        }
    }
}
