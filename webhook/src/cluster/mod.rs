//! Everything that the webhook reads from the API server to decide a request.

mod access;
mod bell;
mod cache;
mod queues;

use std::sync::Arc;

use anyhow::Context;
use bailey_api::hibernation::SLICE_SERVICE;
use bailey_api::policy::secrets::{RESERVED_ANNOTATION, RESERVED_LEASE};
use bailey_api::sealing::{KEY_ANNOTATION, KEY_LEASE, PublicKey};
use bailey_api::{Instance, InstanceSpec, Parameter, Pipeline, names};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use kube::api::{ListParams, ObjectMeta};
use kube::runtime::watcher;
use kube::{Api, Client};

use self::access::Access;
pub use self::cache::Read;
use self::cache::{Cache, Summarize};
use crate::facts::{Facts, Job, Settings, Territory};
use crate::request::Request;
use crate::rules::{self, Permission};

pub struct Cluster {
    client: Client,
    settings: Arc<Settings>,
    namespaces: Arc<Cache<Namespace>>,
    instances: Arc<Cache<Instance>>,
    pipelines: Arc<Cache<Pipeline>>,
    access: Access,
    queues: queues::Queues,
    bell: Arc<bell::Bell>,
}

impl Cluster {
    pub fn watch(client: Client, settings: Settings) -> Self {
        let config = watcher::Config::default().page_size(50);
        Self {
            settings: Arc::new(settings),
            namespaces: Cache::watch(Api::all(client.clone()), config.clone().labels(names::label::OPERATOR)),
            instances: Cache::watch(Api::all(client.clone()), config.clone()),
            pipelines: Cache::watch(Api::all(client.clone()), config),
            access: Access::new(client.clone()),
            queues: Default::default(),
            bell: bell::Bell::start(client.clone()),
            client,
        }
    }

    /// Only namespaces are ever judged by their absence from a cache. The CRDs may come later.
    pub fn is_ready(&self) -> bool {
        self.namespaces.is_synced()
    }

    /// The controller keeps to the limit by itself, and puts off what it would otherwise lose to a refusal.
    pub async fn has_no_room_for(&self, request: &Request) -> bool {
        !request.is_from_account(&request.namespace, names::CONTROLLER)
            && self.queues.is_full(&self.client, &request.namespace).await
    }

    /// For a request that has been admitted.
    pub async fn wake_for(&self, request: &Request) {
        if let Some(namespace) = request.concerns_controller() {
            self.bell.note_write(&namespace).await;
        }
    }

    pub async fn facts(&self, request: &Request, read: Read) -> anyhow::Result<Facts> {
        let mut facts = Facts { settings: self.settings.clone(), now: Timestamp::now(), ..Facts::default() };
        facts.territory = self.territory(request, read).await?;
        if let Some(territory) = &facts.territory
            && let Some(name) = &territory.instance
        {
            let instance = self.instances.get(Api::all(self.client.clone()), name, read).await?;
            let instance = instance.filter(|instance| territory.belongs_to(instance, &request.namespace));
            facts.instance = instance.map(|instance| territory.with_defaults(instance));
        }
        facts.pipeline = self.pipeline(request, read).await?;
        if rules::needs_current_controller(request) && facts.purpose() == Some(names::Purpose::Controller) {
            facts.key = self.key(&request.namespace).await?;
        }
        if request.plural() == "pods"
            && request.is_create()
            && facts.is_from_jenkins(request)
            && let Some(home) = facts.instance.as_ref().map(|instance| instance.controller_namespace())
        {
            let reserved;
            (reserved, facts.wall_image) = tokio::try_join!(
                self.published(&home, RESERVED_LEASE, RESERVED_ANNOTATION),
                self.published(&home, names::CONTROLLER, names::annotation::WALL_IMAGE),
            )?;
            facts.reserved_secrets =
                reserved.unwrap_or_default().split_whitespace().map(Into::into).collect();
        }
        if request.plural() == "endpointslices" && facts.is_from_operator(request) {
            facts.wakers = self.wakers().await?;
        }
        facts.mentioned = rules::mentioned_namespaces(request)
            .filter_map(|name| Some((name.to_owned(), self.namespaces.peek(None, name)?)))
            .collect();
        Ok(facts)
    }

    /// The facts for sealing a Build's values. A cache could miss that a parameter has just become a password.
    pub async fn facts_for_sealing(&self, request: &Request) -> anyhow::Result<Facts> {
        let mut facts = self.facts(request, Read::Cached).await?;
        if facts.purpose() == Some(names::Purpose::Controller) {
            let pipeline = self.pipeline(request, Read::Live);
            (facts.pipeline, facts.key) = tokio::try_join!(pipeline, self.key(&request.namespace))?;
        }
        Ok(facts)
    }

    async fn pipeline(&self, request: &Request, read: Read) -> anyhow::Result<Option<Arc<Job>>> {
        let Some(name) = rules::pipeline_to_run(request) else { return Ok(None) };
        self.pipelines.get(Api::namespaced(self.client.clone(), &request.namespace), name, read).await
    }

    async fn wakers(&self) -> anyhow::Result<Vec<String>> {
        let slices = Api::<EndpointSlice>::namespaced(self.client.clone(), names::SYSTEM_NAMESPACE);
        let own = ListParams::default().labels(&format!("{SLICE_SERVICE}={}", names::WAKER));
        let slices = slices.list(&own).await.context("cannot list the waker's addresses")?;
        Ok(slices.into_iter().flat_map(|slice| slice.endpoints).flat_map(|it| it.addresses).collect())
    }

    async fn key(&self, namespace: &str) -> anyhow::Result<Option<PublicKey>> {
        Ok(self.published(namespace, KEY_LEASE, KEY_ANNOTATION).await?.and_then(|key| key.parse().ok()))
    }

    /// What a controller has written in an annotation of one of its Leases.
    async fn published(
        &self,
        namespace: &str,
        lease: &str,
        annotation: &str,
    ) -> anyhow::Result<Option<String>> {
        let found = Api::<Lease>::namespaced(self.client.clone(), namespace).get_opt(lease).await;
        let found = found.with_context(|| format!("cannot read the controller's Lease {lease}"))?;
        Ok(found.and_then(|lease| lease.metadata.annotations?.remove(annotation)))
    }

    async fn territory(&self, request: &Request, read: Read) -> anyhow::Result<Option<Territory>> {
        if request.plural() == "namespaces" {
            let metadata = serde_json::from_value(request.object["metadata"].clone())?;
            return Ok(Territory::of(&Namespace { metadata, ..Default::default() }));
        }
        if request.namespace.is_empty() {
            return Ok(None);
        }
        let territory = self.namespaces.get(Api::all(self.client.clone()), &request.namespace, read).await?;
        Ok(territory.as_deref().cloned())
    }

    pub async fn permits(&self, request: &Request, permission: Permission) -> anyhow::Result<bool> {
        self.access.permits(request, permission).await
    }
}

impl Summarize for Namespace {
    type Summary = Territory;

    fn summarize(self) -> Option<Territory> {
        Territory::of(&self)
    }
}

impl Summarize for Instance {
    type Summary = Self;

    fn summarize(self) -> Option<Self> {
        let ObjectMeta { name, uid, creation_timestamp, .. } = self.metadata;
        let metadata = ObjectMeta { name, uid, creation_timestamp, ..Default::default() };
        Some(Self { metadata, spec: InstanceSpec { members: Default::default(), ..self.spec }, status: None })
    }
}

impl Summarize for Pipeline {
    type Summary = Job;

    fn summarize(self) -> Option<Job> {
        let without_help = |parameter| Parameter { description: None, default: None, ..parameter };
        let parameters = self.declared_parameters().into_iter().map(without_help).collect();
        Some(Job { parameters, starters: self.spec.starters })
    }
}
