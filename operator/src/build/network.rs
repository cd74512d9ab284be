//! The network policies: nothing in or out, except what is opened here.

use std::net::IpAddr;

use bailey_api::Destination;
use bailey_api::names::{self, AGENT_PORT, HTTP_PORT, METRICS_PORT, PROBE_PORT};
use bailey_api::network_rule::{TCP, UDP_AND_TCP, in_namespace, peer, ports, to};
use ipnet::IpNet;
use itertools::Itertools;
use serde_json::{Value, json};

use super::{controller_labels, inherited, jenkins_labels, object};
use crate::object::{Key, Kind, Object};
use crate::plan::Plan;

pub fn objects(plan: &Plan) -> Vec<Object> {
    let [ci, builds] = plan.namespaces();
    let every_pod = json!({});
    let controller = json!({"matchLabels": controller_labels()});
    let jenkins = json!({"matchLabels": jenkins_labels()});
    let jenkins = plan
        .jenkins
        .is_some()
        .then(|| (ci, names::JENKINS, &jenkins, into_jenkins(plan), out_of_servers(plan)));
    [
        (ci, "default-deny", &every_pod, Vec::new(), Vec::new()),
        (builds, "default-deny", &every_pod, Vec::new(), Vec::new()),
        (ci, names::CONTROLLER, &controller, into_controller(plan), out_of_controller(plan)),
        (builds, "builds", &every_pod, Vec::new(), out_of_builds(plan)),
    ]
    .into_iter()
    .chain(jenkins)
    .map(|(namespace, name, pods, ingress, egress)| {
        let spec = json!({
            "podSelector": pods,
            "policyTypes": ["Ingress", "Egress"],
            "ingress": Some(ingress).filter(|rules| !rules.is_empty()),
            "egress": Some(egress).filter(|rules| !rules.is_empty()),
        });
        object(plan.instance, Key::new(Kind::NetworkPolicy, namespace, name), json!({"spec": spec}))
    })
    .collect()
}

/// Builds are let in on both ports, so that only their own policy stands between them and the probe's.
fn into_controller(plan: &Plan) -> Vec<Value> {
    let builds = [AGENT_PORT, PROBE_PORT].map(|port| from(in_namespace(&plan.build_namespace), port));
    let operator = from(in_namespace(&plan.instance.spec.operator), PROBE_PORT);
    let waker = plan.hibernation.as_ref().map(|_| {
        let mut waker = in_namespace(names::SYSTEM_NAMESPACE);
        waker["podSelector"] = json!({"matchLabels": {"app.kubernetes.io/name": names::WAKER}});
        from(waker, HTTP_PORT)
    });
    builds.into_iter().chain([operator]).chain(waker).chain(visitors(plan, METRICS_PORT)).collect()
}

/// Jenkins's agents, and its metrics plugins, use its web port.
fn into_jenkins(plan: &Plan) -> Vec<Value> {
    let callers = [in_namespace(&plan.build_namespace), server(plan, controller_labels())];
    callers.into_iter().map(|peer| from(peer, HTTP_PORT)).chain(visitors(plan, HTTP_PORT)).collect()
}

fn visitors(plan: &Plan, metrics_port: u16) -> impl Iterator<Item = Value> {
    let cluster = &plan.fleet.network;
    let people = cluster.ingress.iter().map(|place| from(peer(place), HTTP_PORT));
    people.chain(cluster.monitoring.iter().map(move |place| from(peer(place), metrics_port)))
}

fn out_of_controller(plan: &Plan) -> Vec<Value> {
    out_of_servers(plan).into_iter().chain(to_jenkins(plan)).collect()
}

fn out_of_servers(plan: &Plan) -> Vec<Value> {
    plan.api_server.iter().map(|server| to(server, TCP)).chain(out_of_both(plan, &[])).collect()
}

fn out_of_builds(plan: &Plan) -> Vec<Value> {
    let controller = to_server(plan, controller_labels(), AGENT_PORT);
    [controller]
        .into_iter()
        .chain(to_jenkins(plan))
        .chain(out_of_both(plan, &[&plan.service_addresses[..], &plan.pod_addresses].concat()))
        .collect()
}

fn to_jenkins(plan: &Plan) -> Option<Value> {
    plan.jenkins.is_some().then(|| to_server(plan, jenkins_labels(), HTTP_PORT))
}

fn to_server(plan: &Plan, labels: Value, port: u16) -> Value {
    json!({"to": [server(plan, labels)], "ports": ports(&[port.into()], TCP)})
}

fn server(plan: &Plan, labels: Value) -> Value {
    let mut peer = in_namespace(&plan.controller_namespace);
    peer["podSelector"] = json!({"matchLabels": labels});
    peer
}

fn from(peer: Value, port: u16) -> Value {
    json!({"from": [peer], "ports": ports(&[port.into()], TCP)})
}

/// The controller reads from Git and sends mail, so it goes where builds go.
fn out_of_both(plan: &Plan, spared: &[IpAddr]) -> impl Iterator<Item = Value> {
    let dns = plan.fleet.network.dns.iter().map(|server| to(server, UDP_AND_TCP));
    let internal = plan.network.egress.iter().map(|destination| to_all_but(destination, spared));
    let proxy = inherited::firewall(plan).proxy.destinations().into_iter().map(|proxy| to(&proxy, TCP));
    dns.chain(internal).chain(proxy).chain((plan.network.internet == Some(true)).then(|| internet(plan)))
}

/// Everywhere but private ranges and the API server, whose address can be a public one.
fn internet(plan: &Plan) -> Value {
    let private = &plan.fleet.network.private_ranges;
    let api_server = plan.api_server.iter().filter_map(|server| server.cidr.as_ref()?.parse().ok());
    let closed = IpNet::aggregate(&private.iter().copied().chain(api_server).collect());
    let (v4, v6): (Vec<IpNet>, Vec<IpNet>) = closed.iter().partition(|range| range.addr().is_ipv4());
    json!({"to": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": v4}}, {"ipBlock": {"cidr": "::/0", "except": v6}}]})
}

/// A wide range may take in the controller, and builds would then find no wall in front of the probe's port.
fn to_all_but(destination: &Destination, spared: &[IpAddr]) -> Value {
    let mut rule = to(destination, TCP);
    let range = destination.cidr.as_ref().and_then(|cidr| cidr.parse::<IpNet>().ok());
    let is_inside = |host: &IpNet| range.is_some_and(|range| range != *host && range.contains(host));
    let inside = spared.iter().map(|&address| IpNet::from(address)).filter(is_inside).collect_vec();
    if !inside.is_empty() && (destination.ports.is_empty() || destination.ports.contains(&PROBE_PORT.into()))
    {
        rule["to"][0]["ipBlock"]["except"] = json!(inside);
    }
    rule
}
