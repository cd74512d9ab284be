//! Whether an instance's controller is asleep, and where its requests go meanwhile.

use std::net::IpAddr;

use bailey_api::hibernation::{LEASE, Note};
use bailey_api::names::{CONTROLLER, SYSTEM_NAMESPACE};
use bailey_api::{Engine, Instance};
use itertools::Itertools;
use jiff::Timestamp;
use k8s_openapi::api::discovery::v1::EndpointSlice;

use crate::cache::Cache;
use crate::diagnose;
use crate::object::{Key, Kind};

/// Of an instance that hibernates.
#[derive(Clone, Debug, Default)]
pub struct Hibernation {
    pub after_seconds: u32,
    pub is_asleep: bool,
    /// When its sleep ends by itself.
    pub alarm: Option<Timestamp>,
    /// Whether a pod of the controller's takes requests.
    pub is_serving: bool,
    pub wakers: Vec<IpAddr>,
}

impl Hibernation {
    /// `default` is the chart's time.
    pub fn of(instance: &Instance, default: Option<i32>, cache: &Cache, now: Timestamp) -> Option<Self> {
        let (spec, namespace) = (&instance.spec, instance.controller_namespace());
        let after =
            spec.hibernate_after_seconds.or(default).filter(|it| *it > 0 && spec.engine == Engine::Native)?;
        let content = |kind, name| cache.get(&Key::new(kind, &namespace, name)).map(|live| live.content());
        let annotations =
            content(Kind::Lease, LEASE).map(|mut lease| lease["metadata"]["annotations"].take());
        let note = Note::of(&annotations.and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default());
        let is_asleep = note.is_asleep(now) && !spec.suspended;
        Some(Self {
            after_seconds: after.unsigned_abs(),
            is_asleep,
            alarm: note.alarm().filter(|_| is_asleep),
            is_serving: content(Kind::StatefulSet, CONTROLLER).is_some_and(|set| diagnose::is_ready(&set)),
            wakers: wakers(cache),
        })
    }
}

fn wakers(cache: &Cache) -> Vec<IpAddr> {
    let slices =
        cache.in_namespace(SYSTEM_NAMESPACE).into_iter().filter(|(key, _)| key.kind == Kind::WakerSlice);
    let slices = slices.filter_map(|(_, live)| serde_json::from_value::<EndpointSlice>(live.content()).ok());
    let ready = slices
        .flat_map(|slice| slice.endpoints)
        .filter(|endpoint| endpoint.conditions.as_ref().is_some_and(|it| it.ready == Some(true)));
    ready.flat_map(|endpoint| endpoint.addresses).filter_map(|it| it.parse().ok()).sorted().dedup().collect()
}
