//! Everything that decides an instance's objects: its valid spec, the defaults, and facts of the cluster.

use std::collections::BTreeMap;
use std::net::IpAddr;

use bailey_api::platform::ASSIGNED_USERS_ANNOTATION;
use bailey_api::{
    Destination, Engine, Ingress, IngressKind, Instance, InstanceSpec, Member, Members, Network, Problems,
    Quota, Size, Team, TeamMembers, Validate, jenkins, names,
};
use itertools::Itertools;
use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::ResourceExt;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cache::Cache;
use crate::fleet::Fleet;
use crate::object::{Key, Kind};
use crate::sleep::Hibernation;

pub struct Plan<'a> {
    pub instance: &'a Instance,
    pub fleet: &'a Fleet,
    pub name: String,
    pub controller_namespace: String,
    pub build_namespace: String,
    image: String,
    /// The Instance's members and its Team's.
    pub members: Members,
    /// Why the Team's members are left out, if they are.
    pub held_members: Option<String>,
    pub size: Size,
    pub quota: Quota,
    pub network: Network,
    pub ingress: Ingress,
    pub api_server: Vec<Destination>,
    /// The controller's Service, if builds are to try the port there that their policy forbids.
    pub service_addresses: Vec<IpAddr>,
    /// The pod behind it, once that is known.
    pub pod_addresses: Vec<IpAddr>,
    /// Whether the webhook is to refuse build pods, since nothing enforces their policy.
    pub refuses_pods: bool,
    /// Whether the cluster gives pods their user and group ids, and refuses any others.
    pub cluster_assigns_users: bool,
    pub hibernation: Option<Hibernation>,
    /// Jenkins's settings, if that is the engine.
    pub jenkins: Option<jenkins::Server>,
    /// The claims that have a volume already, by name.
    pub bound_claims: BTreeMap<&'static str, PersistentVolumeClaimSpec>,
}

impl<'a> Plan<'a> {
    pub fn new(instance: &'a Instance, fleet: &'a Fleet, cache: &Cache) -> Result<Self, Problems> {
        instance.validate()?;
        let (spec, defaults) = (&instance.spec, &fleet.defaults);
        let controller_namespace = instance.controller_namespace();
        let bound_claim = |name| {
            let key = Key::new(Kind::PersistentVolumeClaim, &controller_namespace, name);
            let claim: PersistentVolumeClaimSpec = read(cache, &key, "/spec")?;
            claim.volume_name.is_some().then_some((name, claim))
        };
        let bound_claims = [names::CONTROLLER, names::JENKINS].into_iter().filter_map(bound_claim).collect();
        let team = Key::new(Kind::Team, &controller_namespace, &instance.name_any());
        let team: Option<Team> = read(cache, &team, "");
        let held_members = team.as_ref().and_then(|team| team.why_members_are_held(instance));
        let added = team.filter(|_| held_members.is_none()).map(|team| team.spec.members).unwrap_or_default();
        let service = Key::new(Kind::Service, &controller_namespace, names::CONTROLLER);
        let annotations: Value =
            read(cache, &Key::namespace(&controller_namespace), "/metadata/annotations").unwrap_or_default();
        Ok(Self {
            instance,
            fleet,
            name: instance.name_any(),
            controller_namespace,
            build_namespace: instance.build_namespace(),
            image: image(&instance.spec, &fleet.image),
            members: members(&spec.members, &added, cache),
            held_members,
            size: spec.size.clone().or(defaults.size.clone()),
            quota: spec.quota.clone().or(defaults.quota.clone()),
            network: spec.network.clone().or(defaults.network.clone()),
            ingress: spec.ingress.clone().or(defaults.ingress.clone()),
            api_server: api_server(fleet, cache)
                .into_iter()
                .chain(fleet.network.api_service.clone())
                .collect(),
            service_addresses: read(cache, &service, "/spec/clusterIPs")
                .filter(|_| !fleet.ceilings.allow_unenforced_network_policy)
                .unwrap_or_default(),
            pod_addresses: Vec::new(),
            refuses_pods: false,
            cluster_assigns_users: annotations.get(ASSIGNED_USERS_ANNOTATION).is_some(),
            hibernation: Hibernation::of(
                instance,
                defaults.hibernate_after_seconds,
                cache,
                jiff::Timestamp::now(),
            ),
            jenkins: (spec.engine == Engine::Jenkins)
                .then(|| spec.jenkins.clone().or(defaults.jenkins.clone())),
            bound_claims,
        })
    }

    pub fn namespaces(&self) -> [&str; 2] {
        [&self.controller_namespace, &self.build_namespace]
    }

    pub fn is_asleep(&self) -> bool {
        self.hibernation.as_ref().is_some_and(|it| it.is_asleep)
    }

    /// Whether its servers are to have no pods.
    pub fn is_stopped(&self) -> bool {
        self.instance.spec.suspended || self.is_asleep()
    }

    pub fn image(&self) -> &str {
        &self.image
    }

    /// The controller's host name, if it has a way in from outside the cluster.
    pub fn host(&self) -> Result<Option<String>, &'static str> {
        let domain = &self.fleet.ceilings.ingress.domain;
        match self.ingress.kind.unwrap_or(IngressKind::None) {
            IngressKind::None => Ok(None),
            _ if domain.is_empty() => Err("spec.ingress.kind: needs the chart's ceilings.ingress.domain"),
            IngressKind::HttpRoute if self.ingress.gateway.is_none() => {
                Err("spec.ingress.gateway: is required for an HTTPRoute, here or in the chart's defaults")
            }
            _ => Ok(Some(format!("{}.{domain}", self.name))),
        }
    }

    pub fn jenkins_host(&self) -> Option<String> {
        self.jenkins.as_ref().and(Some(format!("{}.{}", names::JENKINS, self.host().ok()??)))
    }

    pub fn url(&self) -> Option<String> {
        Some(format!("https://{}", self.host().ok()??))
    }
}

fn image(spec: &InstanceSpec, latest: &str) -> String {
    let Some(version) = &spec.version else { return spec.image.as_deref().unwrap_or(latest).into() };
    let tagged = latest.split_once('@').map_or(latest, |(tagged, _digest)| tagged);
    let repository = tagged.rsplit_once(':').map_or(tagged, |(repository, _tag)| repository);
    format!("{repository}:{version}")
}

fn read<T: DeserializeOwned>(cache: &Cache, key: &Key, pointer: &str) -> Option<T> {
    serde_json::from_value(cache.get(key)?.content().pointer_mut(pointer).map(Value::take)?).ok()
}

/// Leaves out whom the webhook would refuse today, even if it did not when they were added.
fn members(own: &Members, team: &TeamMembers, cache: &Cache) -> Members {
    let is_in_an_instance = |member: &Member| {
        let namespace = member.namespace.as_ref().and_then(|name| cache.get(&Key::namespace(name)));
        namespace.is_some_and(|namespace| namespace.instance.is_some())
    };
    let admit = |own: &[Member], more: &[Member]| {
        let all = own.iter().chain(more).filter(|member| member.is_valid() && !is_in_an_instance(member));
        all.cloned().sorted().dedup().collect()
    };
    Members {
        controller_admins: admit(&own.controller_admins, &[]),
        job_admins: admit(&own.job_admins, &team.job_admins),
        developers: admit(&own.developers, &team.developers),
    }
}

/// Most network plugins see the addresses behind the Service `kubernetes`, and some see the Service's own.
fn api_server(fleet: &Fleet, cache: &Cache) -> Vec<Destination> {
    if !fleet.network.api_server.is_empty() {
        return fleet.network.api_server.clone();
    }
    let slice = Key::new(Kind::EndpointSlice, "default", "kubernetes");
    let Some(slice) = read::<EndpointSlice>(cache, &slice, "") else { return Vec::new() };
    let ports: Vec<i32> = slice.ports.iter().flatten().filter_map(|port| port.port).collect();
    let length = if slice.address_type == "IPv6" { 128 } else { 32 };
    let addresses = slice.endpoints.iter().flat_map(|endpoint| &endpoint.addresses).sorted();
    addresses
        .map(|address| Destination {
            cidr: Some(format!("{address}/{length}")),
            ports: ports.clone(),
            ..Default::default()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_replaces_the_charts_tag_and_digest() {
        let pinned = InstanceSpec { version: Some("1".into()), ..Default::default() };
        for latest in ["example.com:5000/bailey:2", "example.com:5000/bailey:2@sha256:00"] {
            assert_eq!(image(&pinned, latest), "example.com:5000/bailey:1");
            assert_eq!(image(&InstanceSpec::default(), latest), latest);
        }
    }
}
