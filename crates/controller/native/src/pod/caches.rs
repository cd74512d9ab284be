//! The claims that hold a Pipeline's caches, and their place in a pod.

use bailey_api::names::{annotation, label};
use bailey_api::{CacheVolume, Pipeline};
use bailey_core::digest;
use k8s_openapi::api::core::v1::{
    PersistentVolumeClaim, PersistentVolumeClaimSpec, PersistentVolumeClaimVolumeSource, Pod, Volume,
    VolumeResourceRequirements,
};
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::json;

use super::entry::INSTALLER;
use super::mounts::mount;

const PREFIX: &str = "bailey-cache-";

/// The builds that share some copies of a cache. Whatever one of them leaves there, the others may run.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Pool {
    /// All builds of a Pipeline that is not multibranch.
    Whole,
    DefaultBranch,
    /// The other branches, the tags and the pull requests.
    Others,
}

/// The names of a cache's copies. They hold the Pipeline's UID, so a later one of its name inherits nothing.
pub fn claim_names(
    pipeline: &Pipeline,
    cache: &CacheVolume,
    pool: Pool,
) -> impl Iterator<Item = String> + use<> {
    let class = cache.storage_class_name.as_deref().unwrap_or_default();
    let id = digest::short(&[&pipeline.uid().unwrap_or_default(), &cache.name, &cache.size().0.0, class]);
    let pool = match pool {
        Pool::Whole => "",
        Pool::DefaultBranch => "-default",
        Pool::Others => "-others",
    };
    let name = format!("{PREFIX}{}-{id}{pool}", cache.name);
    (0..cache.copies()).map(move |copy| format!("{name}-{copy}"))
}

/// The names of all of a cache's copies, in every pool.
pub fn all_claim_names(pipeline: &Pipeline, cache: &CacheVolume) -> impl Iterator<Item = String> {
    let is_multibranch = pipeline.spec.multibranch.is_some();
    let pools: &[_] = if is_multibranch { &[Pool::DefaultBranch, Pool::Others] } else { &[Pool::Whole] };
    pools.iter().flat_map(|pool| claim_names(pipeline, cache, *pool))
}

pub fn claim(name: &str, instance: &str, pipeline: &Pipeline, cache: &CacheVolume) -> PersistentVolumeClaim {
    let requests = Some([("storage".into(), cache.size().0)].into());
    PersistentVolumeClaim {
        metadata: ObjectMeta {
            name: Some(name.into()),
            labels: Some(
                [(label::INSTANCE.into(), instance.into()), (label::CACHE.into(), cache.name.clone())].into(),
            ),
            annotations: Some([(annotation::PIPELINE.into(), pipeline.name_any())].into()),
            ..Default::default()
        },
        spec: Some(PersistentVolumeClaimSpec {
            access_modes: Some(vec!["ReadWriteOnce".into()]),
            storage_class_name: cache.storage_class_name.clone(),
            resources: Some(VolumeResourceRequirements { requests, limits: None }),
            ..Default::default()
        }),
        status: None,
    }
}

/// Gives every container the cache: a copy if there is a `claim`, and else an empty folder.
pub fn add(pod: &mut Pod, cache: &CacheVolume, claim: Option<&str>) {
    let spec = pod.spec.get_or_insert_default();
    let name = format!("{PREFIX}{}", digest::short(&[&cache.name]));
    let containers = spec.containers.iter_mut().chain(spec.init_containers.iter_mut().flatten());
    containers.filter(|it| it.name != INSTALLER).for_each(|it| mount(it, &name, &cache.path, false));
    let source =
        |claim: &str| PersistentVolumeClaimVolumeSource { claim_name: claim.into(), read_only: None };
    spec.volumes.get_or_insert_default().push(Volume {
        name,
        persistent_volume_claim: claim.map(source),
        empty_dir: claim.is_none().then(Default::default),
        ..Default::default()
    });
}

/// A new volume belongs to root, unless the pod has a group for its volumes. Without `group`, the cluster gives it one.
pub fn make_writable(pod: &mut Pod, group: Option<i64>) {
    let security = pod.spec.get_or_insert_default().security_context.get_or_insert_default();
    security.fs_group = security.fs_group.or(group);
    // Later pods skip the walk over a large cache.
    security.fs_group_change_policy.get_or_insert_with(|| "OnRootMismatch".into());
}

pub fn is_held_by(pod: &Pod, claim: &str) -> bool {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref()).any(|it| it.claim_name == claim)
}

/// Refuses a template that would mount or clone a cache, which may be another Pipeline's.
pub fn refuse_in_template(pod: &Pod) -> Result<(), String> {
    let volumes = json!(pod.spec.as_ref().map(|spec| &spec.volumes)).to_string();
    if volumes.contains(&format!("\"{PREFIX}")) {
        return Err(format!(
            "a pod template may not name {PREFIX}* volumes; list a cache in the Pipeline's spec.caches"
        ));
    }
    Ok(())
}
