//! Keeps as many pods warm as the Team asks for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::names::{annotation, label};
use bailey_cluster::retry;
use bailey_core::{Changes, Phase, Scope};
use bailey_pipeline::NodeRequest;
use bailey_store::Kept;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;
use tokio::sync::{Notify, RwLock, RwLockReadGuard};
use tokio::time::sleep;

use super::demand::{Demand, Wanted, Wish};
use super::shape::shape;
use super::spares::has;
use crate::blueprints::Blueprints;
use crate::caches::Caches;
use crate::pod::health::{self, Obstacle};
use crate::pods::Pods;

/// After this a pod is replaced, so that a tag that has moved is pulled again.
const LIFETIME: SignedDuration = SignedDuration::from_mins(15);
/// Leaves the node to a build that has just claimed a pod, and lets a burst of changes share one look.
const PAUSE: Duration = Duration::from_secs(1);
const RECHECK: Duration = Duration::from_secs(30);

pub struct Warm {
    pods: Arc<Pods>,
    blueprints: Arc<Blueprints>,
    caches: Arc<Caches>,
    demand: Kept<Demand>,
    /// Shared by the builds whose own pods are starting.
    cold_starts: RwLock<()>,
    used: Notify,
}

impl Warm {
    /// Only time is lost with a `file` that cannot be read.
    pub fn new(pods: Arc<Pods>, blueprints: Arc<Blueprints>, caches: Arc<Caches>, file: PathBuf) -> Self {
        let demand = Kept::open(file.clone()).unwrap_or_else(|_| Kept::empty(file));
        Self { pods, blueprints, caches, demand, cold_starts: RwLock::default(), used: Notify::new() }
    }

    pub fn shape_of(&self, wish: &Wish) -> Option<String> {
        // Its containers would go on running, with its Secrets.
        if wish.pipeline.as_ref().is_some_and(|name| !self.caches.is_enabled(name)) {
            return None;
        }
        let plan = self.blueprints.plan(&wish.request, &wish.hosts).ok()?;
        let login = if let NodeRequest::Image(image) = &wish.request { &image.credential_id } else { &None };
        let caches = match wish.pool {
            Some(pool) => Some((self.caches.of(wish.pipeline.as_deref()?)?, pool)),
            None => None,
        };
        let caches = caches.as_ref().map(|(pipeline, pool)| (pipeline.uid(), &pipeline.spec.caches, pool));
        shape(&self.blueprints.pod("", &plan, "", ""), &json!([login, caches]))
    }

    /// While this is held, no warm pod starts and takes the quota or the cache that a build waits for.
    pub async fn stand_back(&self) -> RwLockReadGuard<'_, ()> {
        self.cold_starts.read().await
    }

    pub fn note_use(&self, wish: Wish, shape: &str) {
        self.demand.lock().note_use(wish, shape, Timestamp::now());
        self.used.notify_one();
    }

    pub async fn keep(&self) {
        let (cluster, [own, shared]) = (&self.pods.cluster, self.blueprints.executors.changes());
        let mut watches = [
            self.pods.watched.changes(),
            cluster.teams.changes(),
            self.caches.pipeline_changes(),
            own,
            shared,
        ];
        let mut phases = cluster.vigil.watch();
        loop {
            sleep(PAUSE).await;
            let is_awake = cluster.vigil.activity().phase == Phase::Awake;
            let count = cluster.settings().warm_pods.filter(|_| is_awake).unwrap_or_default();
            self.tend(count.unsigned_abs() as usize).await;
            let changes = watches.iter_mut().map(|watch| Box::pin(Changes::next(watch)));
            tokio::select! {
                _ = futures::future::select_all(changes) => {}
                _ = phases.changed() => {}
                () = self.used.notified() => {}
                () = sleep(RECHECK), if count > 0 => {}
            }
        }
    }

    async fn tend(&self, count: usize) {
        let (spares, now) = (self.pods.spares(), Timestamp::now());
        let revise = |demand: &mut Demand| {
            demand.revise(now, |wish| self.shape_of(wish));
            let broken = spares.iter().filter(|pod| is_broken(pod));
            broken
                .filter_map(|pod| pod.annotations().get(annotation::SHAPE))
                .for_each(|it| demand.forget(it));
        };
        if count > 0
            && let Err(error) = self.demand.change(revise)
        {
            tracing::warn!(%error, "could not note which pods to keep warm");
        }
        let mut lacking = self.demand.lock().share_out(count);
        for pod in spares.iter().rev() {
            let is_fresh = pod.creation_timestamp().is_some_and(|time| now.duration_since(time.0) < LIFETIME);
            let place = lacking.iter().position(|wanted| has(pod, annotation::SHAPE, &wanted.shape));
            match place.filter(|_| is_fresh && health::death(pod).is_none()) {
                Some(place) => drop(lacking.remove(place)),
                None => self.pods.discard(pod).await,
            }
        }
        for wanted in lacking {
            if self.cold_starts.try_write().is_err() {
                return;
            }
            if let Err(reason) = self.start(&wanted).await {
                tracing::warn!(reason, "cannot keep a pod warm");
                self.demand.lock().forget(&wanted.shape);
            }
        }
    }

    /// It is no failure if there is no room for the pod at present.
    async fn start(&self, Wanted { wish, shape, .. }: &Wanted) -> Result<(), String> {
        let Self { pods, blueprints, caches, .. } = self;
        let scope =
            Scope { pipeline: wish.pipeline.clone(), branch: wish.branch.clone(), ..Scope::default() };
        // An executor may have changed while the pods before this one were started.
        if self.shape_of(wish).as_ref() != Some(shape) {
            return Ok(());
        }
        let mut plan = blueprints.plan(&wish.request, &wish.hosts)?;
        let cached = wish.pipeline.as_deref().and_then(|name| caches.of(name)).zip(wish.pool);
        blueprints.add_login(&mut plan, &wish.request, &scope).await?;
        let name = format!("warm-{}", hex::encode(rand::random::<[u8; 8]>()));
        let mut pod = blueprints.pod(&name, &plan, "", label::UNCLAIMED);
        let secrets = blueprints.admit(&pod, &scope).await?;
        pod.annotations_mut()
            .extend([(annotation::SHAPE.into(), shape.clone()), (annotation::SECRETS.into(), secrets)]);
        let _loans = match &cached {
            Some((pipeline, pool)) => match caches.add_first_copies(&mut pod, pipeline, *pool).await {
                None => return Ok(()),
                loans => loans,
            },
            None => None,
        };
        match retry::once(pods.watched.api.create(&Default::default(), &pod)).await {
            Ok(_) => drop(pods.watched.shows(&name, |pod| pod.is_some()).await),
            Err(failure) if failure.outlook == bailey_core::Outlook::Final => return Err(failure.message),
            Err(failure) => tracing::debug!(%failure, "no room for a warm pod"),
        }
        Ok(())
    }
}

/// Whether another pod of its shape would fare no better.
fn is_broken(pod: &Pod) -> bool {
    let cannot_start = matches!(health::obstacle(pod), Some(Obstacle::Stubborn(_) | Obstacle::Final(_)));
    pod.metadata.deletion_timestamp.is_none() && (cannot_start || health::casualties(pod).next().is_some())
}
