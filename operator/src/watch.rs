//! Keeps the cache current, and reconciles an instance whenever it or one of its objects changes.

use std::collections::BTreeSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::hibernation::{LEASE, SLICE_MANAGER, SLICE_SERVICE};
use bailey_api::names::{GROUP, SYSTEM_NAMESPACE, WAKER, label};
use bailey_api::{Instance, Team};
use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::future::join_all;
use futures::{StreamExt, join};
use kube::api::{DynamicObject, ListParams};
use kube::core::DeserializeGuard;
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::watcher::{self, Event, watcher};
use kube::runtime::{Controller, WatchStreamExt, controller};
use kube::{Api, Client, ResourceExt};
use strum::IntoEnumIterator;
use tokio::sync::oneshot;

use crate::cache::Live;
use crate::health::Health;
use crate::object::{Key, Kind};
use crate::reconcile::{self, Context};
use crate::rollout;

/// An Instance that cannot be read must not stall the watch of all the others.
pub type Watched = DeserializeGuard<Instance>;

const CONCURRENT_RECONCILES: u16 = 16;
/// Lets the events of one reconcile's writes arrive before the next reconcile looks at the cache.
const DEBOUNCE: Duration = Duration::from_millis(25);
/// Small pages keep the first listing from setting the process's peak memory.
const PAGE_SIZE: u32 = 100;
const SURVEY_INTERVAL: Duration = Duration::from_secs(1);

pub async fn run(context: Arc<Context>, health: &Health) {
    health.start();
    let (instances, writer) = reflector::store();
    let (changed, changes) = unbounded();
    let feed = Feed { context: &context, instances: &instances, changed };
    let (watches, listings): (Vec<_>, Vec<_>) = Kind::iter()
        .map(|kind| {
            let (listed, listing) = oneshot::channel();
            (feed.follow(kind, listed), listing)
        })
        .unzip();

    let reconciles = async {
        // With a partial cache, a restart would write objects that need no writing.
        join_all(listings).await;
        rollout::resume(&context);
        health.ready();
        let own = watcher::Config::default().fields(&format!("spec.operator={}", context.name));
        let stream = watcher(Api::<Watched>::all(context.client.clone()), own.page_size(PAGE_SIZE))
            .modify(|instance| instance.managed_fields_mut().clear())
            .default_backoff()
            .reflect(writer)
            .applied_objects();
        let pace = controller::Config::default().concurrency(CONCURRENT_RECONCILES).debounce(DEBOUNCE);
        Controller::for_stream(stream, instances.clone())
            .with_config(pace)
            .reconcile_on(changes)
            .run(reconcile::reconcile, reconcile::retry, context.clone())
            .for_each(async |result| {
                if let Err(controller::Error::QueueError(error)) = result {
                    tracing::warn!(%error, "cannot watch Instances");
                }
            })
            .await;
    };
    join!(join_all(watches), reconciles, feed.survey());
}

pub async fn wait_for_definitions(client: &Client, health: &Health) {
    let (instances, teams) = (Api::<Instance>::all(client.clone()), Api::<Team>::all(client.clone()));
    let one = ListParams::default().limit(1);
    while let Err(error) = tokio::try_join!(instances.list_metadata(&one), teams.list_metadata(&one)) {
        health.wait(match error {
            kube::Error::Api(status) if status.code == 404 => {
                "Bailey's CRDs are not installed. Waiting for a cluster admin to run \
                 `bailey crds | kubectl apply -f -`, or to install the chart with install.crds=true."
                    .into()
            }
            kube::Error::Api(status) if status.is_forbidden() => {
                "This operator may not read Instances. Waiting for a cluster admin to list it in the \
                 chart's `operators`, with install.cluster=true."
                    .into()
            }
            error => format!("Waiting for the API server: {error}"),
        });
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// Carries changes from the watches to the cache, and to the instances that they bear on.
struct Feed<'a> {
    context: &'a Context,
    instances: &'a Store<Watched>,
    changed: UnboundedSender<ObjectRef<Watched>>,
}

impl Feed<'_> {
    /// Watches one kind for ever. Drops `listed` once the cache holds all that exists.
    async fn follow(&self, kind: Kind, listed: oneshot::Sender<()>) {
        let mut listed = Some(listed);
        let mut unseen = BTreeSet::new();
        let mut events = pin!(self.watch(kind).default_backoff());
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => unseen = self.context.cache.keys_of(kind).into_iter().collect(),
                Ok(Event::InitApply(object) | Event::Apply(object)) => {
                    let (key, live) = Live::new(kind, object);
                    unseen.remove(&key);
                    self.set(key, Some(live));
                }
                Ok(Event::Delete(object)) => self.set(Live::new(kind, object).0, None),
                Ok(Event::InitDone) => {
                    std::mem::take(&mut unseen).into_iter().for_each(|key| self.set(key, None));
                    drop(listed.take());
                }
                // Many clusters have no Gateway API. The watch starts if it arrives.
                Err(watcher::Error::InitialListFailed(kube::Error::Api(status)))
                    if kind == Kind::HttpRoute && status.code == 404 =>
                {
                    drop(listed.take());
                }
                Err(error) => tracing::warn!(%kind, %error, "cannot watch"),
            }
        }
    }

    /// Looks at the fleet as a whole for ever: for the rollout's next turns, and for the metrics.
    async fn survey(&self) {
        let Context { rollout, metrics, .. } = self.context;
        // Until then, every instance would seem to be gone.
        self.instances.wait_until_ready().await.ok();
        loop {
            let is_readable =
                |name: &str| self.instances.get(&ObjectRef::new(name)).is_some_and(|it| it.0.is_ok());
            rollout.retain(is_readable);
            rollout.due().iter().for_each(|name| self.wake(name));
            metrics.survey(self.instances.state().iter().map(|it| it.0.as_ref().ok()), &rollout.tally());
            tokio::time::sleep(SURVEY_INTERVAL).await;
        }
    }

    fn watch(
        &self,
        kind: Kind,
    ) -> impl futures::Stream<Item = watcher::Result<Event<DynamicObject>>> + use<> {
        let all = watcher::Config::default().page_size(PAGE_SIZE);
        let own = format!("{}={}", label::OPERATOR, self.context.name);
        let config = match kind {
            // Other people's namespaces too, to know which names are taken.
            Kind::Namespace | Kind::Team => all,
            Kind::EndpointSlice => all.fields("metadata.namespace=default,metadata.name=kubernetes"),
            Kind::WakerSlice => all
                .fields(&format!("metadata.namespace={SYSTEM_NAMESPACE}"))
                .labels(&format!("{SLICE_SERVICE}={WAKER}")),
            Kind::Lease => all.fields(&format!("metadata.name={LEASE}")),
            // Kubernetes gives a Service's labels to its own slices too.
            Kind::Detour => all.labels(&format!("{own},{SLICE_MANAGER}={GROUP}")),
            _ => all.labels(&own),
        };
        watcher(Api::all_with(self.context.client.clone(), &kind.resource()), config)
    }

    fn set(&self, key: Key, live: Option<Live>) {
        let kind = key.kind;
        if live.is_none() {
            self.context.admitted.forget(&key);
            self.context.walls.forget(&key);
        }
        let states = self.context.cache.set(key, live);
        let affected: BTreeSet<String> =
            if matches!(kind, Kind::EndpointSlice | Kind::WakerSlice) && !states.is_empty() {
                self.instances.state().iter().map(|instance| instance.name_any()).collect()
            } else {
                states.iter().filter_map(|state| state.instance.clone()).collect()
            };
        affected.iter().for_each(|name| self.wake(name));
    }

    /// An instance that is not in the store yet gets its reconcile when it arrives.
    fn wake(&self, name: &str) {
        let instance = ObjectRef::new(name);
        if self.instances.get(&instance).is_some() {
            self.changed.unbounded_send(instance).ok();
        }
    }
}
