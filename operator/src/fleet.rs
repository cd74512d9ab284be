//! What the chart's values say about all instances.

use bailey_api::firewall::Firewall;
use bailey_api::policy::{Ceilings, PodPolicy, Violations};
use bailey_api::{
    Destination, ExecutorSpec, Ingress, Inherited, Network, Problems, Quota, Size, TeamSettings, jenkins,
};
use ipnet::IpNet;
use serde::Deserialize;

/// The chart's values.yaml describes each field.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fleet {
    pub image: String,
    pub image_pull_policy: String,
    #[serde(default)]
    pub architectures: Vec<String>,
    pub defaults: Defaults,
    pub network: Topology,
    pub ceilings: Ceilings,
    #[serde(flatten)]
    pub firewall: Firewall,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Defaults {
    pub hibernate_after_seconds: Option<i32>,
    pub size: Size,
    pub jenkins: jenkins::Server,
    pub quota: Quota,
    pub pod_policy: PodPolicy,
    pub network: Network,
    pub ingress: Ingress,
    pub executor: Option<ExecutorSpec>,
    pub team: TeamSettings,
}

/// Where things are in this cluster.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Topology {
    pub dns: Vec<Destination>,
    pub api_server: Vec<Destination>,
    /// The address of the Service in front of the API server.
    #[serde(skip)]
    pub api_service: Option<Destination>,
    pub ingress: Vec<Destination>,
    pub monitoring: Vec<Destination>,
    pub private_ranges: Vec<IpNet>,
}

impl Fleet {
    pub fn parse(json: &str) -> anyhow::Result<Self> {
        let fleet: Self = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))?;
        let mut problems = Problems::default();
        fleet.defaults.check(&mut problems);
        fleet.network.check(&mut problems);
        fleet.firewall.check(&mut problems, &fleet.ceilings);
        fleet.check_ceilings(&mut problems);
        problems.into_result()?;
        Ok(fleet)
    }

    /// The webhook would hold pods to the ceilings anyway, but here the one who set the default reads why.
    fn check_ceilings(&self, problems: &mut Problems) {
        // Each Instance has to name its own.
        let ceilings = Ceilings { require_runtime_class: false, ..self.ceilings.clone() };
        let inherited = Inherited { firewall: self.firewall.clone(), ..Default::default() };
        let mut found = Violations::default();
        let policy = inherited.pod_policy(self.defaults.pod_policy.clone());
        policy.check_ceilings(&ceilings, "defaults.podPolicy", &mut found);
        found.0.into_iter().for_each(|violation| problems.add(violation.field, violation.reason));
    }
}

impl Defaults {
    fn check(&self, problems: &mut Problems) {
        bailey_api::hibernation::check(
            problems,
            "defaults.hibernateAfterSeconds",
            self.hibernate_after_seconds,
        );
        self.size.check(problems, "defaults.size");
        self.jenkins.check(problems, "defaults.jenkins");
        self.quota.check(problems, "defaults.quota");
        self.pod_policy.check(problems, "defaults.podPolicy");
        self.network.check(problems, "defaults.network");
        self.ingress.check(problems, "defaults.ingress");
        self.team.check(problems, "defaults.team");
        if let Some(executor) = &self.executor {
            executor.check(problems, "defaults.executor");
        }
    }
}

impl Topology {
    fn check(&self, problems: &mut Problems) {
        for (name, places) in [
            ("dns", &self.dns),
            ("apiServer", &self.api_server),
            ("ingress", &self.ingress),
            ("monitoring", &self.monitoring),
        ] {
            for (index, place) in places.iter().enumerate() {
                place.check(problems, &format!("network.{name}[{index}]"));
            }
        }
    }
}
