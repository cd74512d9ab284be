//! Keeps passwords unreadable in the cluster: gives the webhook its key, and seals what got past it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::Build;
use bailey_api::sealing::{KEY_ANNOTATION, KEY_LEASE, PublicKey, Slot, is_sealed};
use bailey_cluster::{Cache, Cluster, retry};
use bailey_core::Failure;
use bailey_jobs::Builds;
use bailey_store::Store;
use kube::api::Patch;
use kube::{Api, ResourceExt};
use serde_json::json;

pub async fn publish_key(cluster: &Cluster, key: PublicKey) -> Result<(), Failure> {
    let published = cluster.publish(KEY_LEASE, json!({KEY_ANNOTATION: key.to_string()}), json!({})).await;
    published.map_err(|failure| failure.context("cannot publish the sealing key"))
}

/// A value is stored readable if it was given before its parameter became a password, or before Bailey sealed any.
pub async fn seal_exposed(builds: Arc<Builds>) {
    tokio::join!(follow_volume(&builds.objects, &builds.store), follow_declarations(&builds.objects));
}

/// During an upgrade, a webhook that does not yet know of sealing may refuse the change.
async fn follow_volume(builds: &Cache<Build>, store: &Store) {
    for pause in (0..).map(|round: u32| Duration::from_secs(1 << round.min(10))) {
        let mut is_done = true;
        for build in builds.filter(|build| build.slots().any(|(_, value)| !is_sealed(value))) {
            is_done &= seal(&builds.api, &build, sealed_on_volume(store, &build)).await;
        }
        if is_done {
            return;
        }
        tokio::time::sleep(pause).await;
    }
}

async fn follow_declarations(builds: &Cache<Build>) {
    let (mut changes, mut tried) = (builds.changes(), HashSet::new());
    loop {
        changes.next().await;
        let exposed = builds.filter(|build| build.exposed().next().is_some());
        let earlier = std::mem::take(&mut tried);
        for build in exposed {
            let version = (build.uid(), build.resource_version());
            if !earlier.contains(&version) {
                seal(&builds.api, &build, build.exposed().collect()).await;
            }
            tried.insert(version);
        }
    }
}

fn sealed_on_volume(store: &Store, seen: &Build) -> Vec<(Slot, String)> {
    let stored = seen.uid().and_then(|uid| store.read(&store.find_by_uid(&uid)?).ok()?);
    let is_readable = |slot: &Slot| seen.value_in(slot).is_some_and(|value| !is_sealed(value));
    let sealed =
        stored.iter().flat_map(Build::slots).filter(|(slot, value)| is_sealed(value) && is_readable(slot));
    sealed.map(|(slot, value)| (slot, value.into())).collect()
}

/// Says whether that worked. The webhook then takes the values out of the Build's annotations too.
async fn seal(api: &Api<Build>, build: &Build, sealed: Vec<(Slot, String)>) -> bool {
    if sealed.is_empty() {
        return true;
    }
    let is_same = json!({"op": "test", "path": "/metadata/uid", "value": build.uid()});
    let changes =
        sealed.iter().map(|(slot, value)| json!({"op": "replace", "path": slot.pointer(), "value": value}));
    let Ok(patch) = serde_json::from_value([is_same].into_iter().chain(changes).collect()) else {
        return false;
    };
    let (name, params, patch) = (build.name_any(), Default::default(), Patch::<()>::Json(patch));
    let patched = retry::until_answered(|| api.patch(&name, &params, &patch)).await;
    patched
        .inspect_err(
            |error| tracing::warn!(build = name, outlook = ?error.outlook, "could not seal a password"),
        )
        .is_ok()
}

#[cfg(test)]
mod tests {
    use bailey_core::{JobId, RunId};

    use super::*;

    #[test]
    fn the_cluster_takes_what_the_volume_has_sealed_of_the_same_build() {
        let build = |uid: &str, password: &str| -> Build {
            let values = json!({"KEY": password, "NOTE": "plain"});
            let spec = json!({"parameters": values, "answers": [{"input": "Go", "proceed": true, "parameters": values}]});
            serde_json::from_value(json!({"metadata": {"uid": uid}, "spec": spec})).unwrap()
        };
        let volume = tempfile::tempdir().unwrap();
        let (store, stored) = (Store::open(volume.path()).unwrap(), build("1", "bailey.ci/sealed:a"));
        store.save(&RunId { job: JobId::OneOff, number: 1 }, &stored).unwrap();

        let mut seen = build("1", "hunter2");
        seen.put_sealed(sealed_on_volume(&store, &seen));
        assert_eq!(seen.spec, stored.spec);
        assert_eq!(sealed_on_volume(&store, &seen), []);
        assert_eq!(sealed_on_volume(&store, &build("2", "hunter2")), []);
    }
}
