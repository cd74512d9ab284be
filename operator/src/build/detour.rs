//! The EndpointSlices that lead a controller's Service to the waker, for as long as the controller cannot answer.

use bailey_api::hibernation::{SLICE_MANAGER, SLICE_SERVICE};
use bailey_api::names::{CONTROLLER, GROUP, HTTP_PORT};
use itertools::Itertools;
use serde_json::json;

use super::object;
use crate::object::{Key, Kind, Object};
use crate::plan::Plan;

pub fn objects(plan: &Plan) -> Vec<Object> {
    let is_away = |it: &&crate::sleep::Hibernation| it.is_asleep || !it.is_serving;
    let away = plan.hibernation.as_ref().filter(is_away).filter(|_| !plan.instance.spec.suspended);
    let wakers = away.iter().flat_map(|it| &it.wakers);
    let families = wakers.chunk_by(|address| if address.is_ipv4() { "IPv4" } else { "IPv6" });
    let slices = families.into_iter().map(|(family, addresses)| {
        let endpoints =
            addresses.map(|address| json!({"addresses": [address], "conditions": {"ready": true}}));
        let fields = json!({
            "metadata": {"labels": {SLICE_SERVICE: CONTROLLER, SLICE_MANAGER: GROUP}},
            "addressType": family,
            "endpoints": endpoints.collect_vec(),
            "ports": [{"name": "http", "port": HTTP_PORT, "protocol": "TCP"}],
        });
        let name = format!("waker-{}", family.to_lowercase());
        object(plan.instance, Key::new(Kind::Detour, &plan.controller_namespace, &name), fields)
    });
    slices.collect()
}
