//! Volumes, and their places in containers.

use k8s_openapi::api::core::v1::{Container, PodSpec, Volume, VolumeMount};

pub fn mount(container: &mut Container, volume: &str, path: &str, read_only: bool) {
    let mounts = container.volume_mounts.get_or_insert_default();
    if mounts.iter().all(|mount| mount.mount_path != path) {
        let read_only = read_only.then_some(true);
        mounts.push(VolumeMount {
            name: volume.into(),
            mount_path: path.into(),
            read_only,
            ..Default::default()
        });
    }
}

pub fn add_scratch_volume(spec: &mut PodSpec, name: &str) {
    let volumes = spec.volumes.get_or_insert_default();
    if volumes.iter().all(|volume| volume.name != name) {
        volumes.push(Volume { name: name.into(), empty_dir: Some(Default::default()), ..Default::default() });
    }
}
