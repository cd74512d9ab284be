//! An instance's place in the cluster: its two namespaces, its address and its Team.

use std::fmt::Debug;
use std::sync::Arc;

use bailey_api::names::{self, annotation, label};
use bailey_api::{ControllerSettings, Team, TeamSettings};
use bailey_core::{Failure, Health, RunId, Vigil};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Secret, Service};
use kube::api::{Patch, PatchParams};
use kube::runtime::watcher::Config;
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::cache::Cache;
use crate::retry;
use crate::secrets::secret_text;

pub struct Cluster {
    pub config: ControllerSettings,
    pub teams: Arc<Cache<Team>>,
    pub health: Arc<Health>,
    pub vigil: Vigil,
    client: Client,
}

impl Cluster {
    pub async fn join(client: Client, config: ControllerSettings) -> Self {
        let (teams, health) = (Api::namespaced(client.clone(), &config.namespace), Arc::<Health>::default());
        let teams = Cache::start(teams, Config::default(), health.clone());
        teams.listed().await;
        Self { config, teams, health, vigil: Vigil::default(), client }
    }

    /// Returns once the first listing is in.
    pub async fn watch<K>(&self, api: Api<K>, config: Config) -> Arc<Cache<K>>
    where
        K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static,
    {
        let cache = Cache::start(api, config, self.health.clone());
        cache.listed().await;
        cache
    }

    /// One kind of object that has no namespace.
    pub fn shared_api<K: Resource<DynamicType = ()>>(&self) -> Api<K> {
        Api::all(self.client.clone())
    }

    /// The Team's settings over the fleet's defaults.
    pub fn settings(&self) -> TeamSettings {
        let team = self.teams.get(&self.config.instance).map(|team| team.spec.settings.clone());
        team.unwrap_or_default().or(self.config.defaults.clone())
    }

    /// One kind of object in the controller namespace.
    pub fn api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.config.namespace)
    }

    /// One kind of object in the build namespace.
    pub fn build_api<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(&self) -> Api<K> {
        Api::namespaced(self.client.clone(), &self.config.build_namespace)
    }

    /// The value under `key` of a Secret in the controller namespace, which builds never see.
    pub async fn secret(&self, name: &str, key: &str) -> Result<String, Failure> {
        let secrets = self.api::<Secret>();
        let secret = retry::until_answered(|| secrets.get_opt(name)).await?;
        let value = secret.and_then(|secret| secret_text(&secret, key));
        value.map(|value| value.trim_end().into()).ok_or_else(|| {
            format!(
                "Secret {name} in {} needs the key {key}; a controller admin can add it",
                self.config.namespace
            )
            .into()
        })
    }

    /// Where people reach the controller.
    pub fn url(&self) -> String {
        let inside = || format!("http://controller.{}.svc:8080", self.config.namespace);
        format!("{}/", self.config.url.clone().unwrap_or_else(inside).trim_end_matches('/'))
    }

    pub fn build_url(&self, id: &RunId) -> String {
        format!("{}{}{}/", self.url(), id.job.url_path(), id.number)
    }

    /// Tells the operator or the webhook something, through a Lease that no member may write.
    pub async fn publish(&self, lease: &str, annotations: Value, spec: Value) -> Result<(), Failure> {
        let manifest = Patch::Apply(json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": lease, "labels": {label::INSTANCE: self.config.instance}, "annotations": annotations},
            "spec": spec,
        }));
        let (leases, params) = (self.api::<Lease>(), PatchParams::apply(names::CONTROLLER).force());
        retry::until_answered(|| leases.patch(lease, &params, &manifest)).await.map(drop)
    }

    /// A text that the operator changes whenever it stops the instance on purpose.
    pub async fn last_stop(&self) -> kube::Result<Option<String>> {
        let service = self.api::<Service>().get_opt(names::CONTROLLER).await?;
        Ok(service.and_then(|service| service.annotations().get(annotation::LAST_STOP).cloned()))
    }
}
