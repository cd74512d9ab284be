//! What all of the controller's duties share.

use std::path::Path;

use anyhow::Context;
use bailey_api::names::label;
use bailey_api::{
    AccessToken, Build, ClusterExecutor, ControllerSettings, Executor, Pipeline, Team, TeamSettings,
};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::runtime::watcher::Config;
use kube::{Api, Client, Resource};

use crate::cache::Cache;
use crate::forge::Outbox;
use crate::git::Git;
use crate::http::{Folders, Grants, Sessions};
use crate::jenkins::Jenkins;
use crate::metrics::Metrics;
use crate::native::{Agents, Loans, Locks, Warnings};
use crate::parameters::Passwords;
use crate::retry;
use crate::runs::{Queue, Runs};
use crate::store::{JobId, RunId, Store};
use crate::triggers::Signals;

pub struct Controller {
    pub config: ControllerSettings,
    pub client: Client,

    pub teams: Cache<Team>,
    pub pipelines: Cache<Pipeline>,
    pub builds: Cache<Build>,
    pub executors: Cache<Executor>,
    pub cluster_executors: Cache<ClusterExecutor>,
    pub tokens: Cache<AccessToken>,
    /// The pods of native builds.
    pub pods: Cache<Pod>,

    pub store: Store,
    pub git: Git,
    pub runs: Runs,
    pub queue: Queue,
    pub locks: Locks,
    pub loans: Loans,
    pub warnings: Warnings,
    pub agents: Agents,
    pub passwords: Passwords,
    pub folders: Folders,
    pub grants: Grants,
    pub sessions: Sessions,
    pub signals: Signals,
    pub statuses: Outbox,
    pub metrics: Metrics,
    /// Present if it is the engine.
    pub jenkins: Option<Jenkins>,
}

impl Controller {
    pub async fn start(config: ControllerSettings, data: &Path) -> anyhow::Result<Self> {
        let client = Client::try_default().await?;
        let own = &config.namespace;
        let (teams, pipelines, builds, executors, cluster_executors, tokens, pods) = tokio::try_join!(
            Cache::start(Api::namespaced(client.clone(), own), Config::default()),
            Cache::start(Api::namespaced(client.clone(), own), Config::default()),
            Cache::start(Api::namespaced(client.clone(), own), Config::default()),
            Cache::start(Api::namespaced(client.clone(), own), Config::default()),
            Cache::start(Api::all(client.clone()), Config::default()),
            Cache::start(Api::namespaced(client.clone(), own), Config::default()),
            Cache::start(
                Api::namespaced(client.clone(), &config.build_namespace),
                Config::default().labels(label::BUILD_UID),
            ),
        )?;
        let store = Store::open(data).with_context(|| format!("opening {}", data.display()))?;
        let agents = Agents::open(&data.join("identity.json"), own)?;
        Ok(Self {
            git: Git::new(data.join("git"))?,
            runs: Runs::default(),
            queue: Queue::default(),
            locks: Locks::open(data.join("locks.json"))?,
            loans: Loans::default(),
            warnings: Warnings::default(),
            passwords: Passwords::new(agents.secret_for("passwords")),
            agents,
            folders: Folders::open(data.join("folders.json"))?,
            grants: Grants::default(),
            sessions: Sessions::open(data.join("sessions.json")),
            signals: Signals::default(),
            statuses: Outbox::open(data.join("statuses.json"))?,
            metrics: Metrics::new(data),
            jenkins: Jenkins::start(&client, &config, data).await?,
            config,
            client,
            teams,
            pipelines,
            builds,
            executors,
            cluster_executors,
            tokens,
            pods,
            store,
        })
    }

    /// The Team's settings over the fleet's defaults.
    pub fn settings(&self) -> TeamSettings {
        let team = self.teams.get(&self.config.instance).map(|team| team.spec.settings.clone());
        team.unwrap_or_default().or(self.config.defaults.clone())
    }

    /// Whether a job's builds take turns.
    pub fn is_exclusive(&self, job: &JobId) -> bool {
        self.store.job(job).properties.exclusive
            || self.pipeline_of(job).is_some_and(|it| it.spec.disable_concurrent_builds)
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
    pub async fn secret(&self, name: &str, key: &str) -> Result<String, String> {
        let secrets = self.api::<Secret>();
        let secret =
            retry::until_answered(|| secrets.get_opt(name)).await.map_err(|status| status.message)?;
        let value = secret.and_then(|secret| crate::credentials::text(&secret, key));
        value.map(|value| value.trim_end().into()).ok_or_else(|| {
            format!(
                "Secret {name} in {} needs the key {key}; a controller admin can add it",
                self.config.namespace
            )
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
}
