//! Tells the operator when the controller may be stopped, and calls that off if anything comes up.

mod idleness;
mod workload;

use std::sync::Arc;
use std::time::Duration;

use bailey_api::hibernation::{Bell, LEASE, Note, Sleep};
use bailey_api::names::label;
use bailey_cluster::{Cache, Cluster, retry};
use bailey_core::{Clock, Phase};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use kube::api::Patch;
use kube::runtime::watcher;
use serde_json::json;
use tokio::time::timeout;

use self::idleness::Idleness;
pub use self::workload::Workload;

const TICK: Duration = Duration::from_secs(1);

pub struct Hibernation {
    cluster: Arc<Cluster>,
    leases: Arc<Cache<Lease>>,
    after_seconds: u32,
    clock: Clock,
}

impl Hibernation {
    /// Nothing for a controller that never sleeps.
    pub async fn watch(cluster: Arc<Cluster>, clock: Clock) -> Option<Self> {
        let after_seconds = cluster.config.hibernate_after_seconds?;
        let own = watcher::Config::default().fields(&format!("metadata.name={LEASE}"));
        let hibernation =
            Self { leases: cluster.watch(cluster.api(), own).await, cluster, after_seconds, clock };
        // Or a wake for a schedule would start the warm pods.
        hibernation.show(&Idleness::on_waking(&hibernation.note(), after_seconds, clock.now()));
        Some(hibernation)
    }

    /// When the controller fell asleep, if it has just woken.
    pub fn slept_since(&self) -> Option<Timestamp> {
        self.note().sleep.map(|sleep| sleep.since)
    }

    /// Await it before the repositories are first looked at. It gives the duty that follows.
    pub async fn wake(self, workload: Workload) -> impl Future<Output = ()> {
        let mut note = self.note();
        if note.missed {
            workload.make_up_for_hook().await;
        }
        async move {
            let (mut bell, mut visits) = (None, 0);
            loop {
                if note.sleep.is_some() {
                    self.say_awake(bell).await;
                }
                visits = self.await_sleep(&workload, note, visits).await;
                bell = self.await_disturbance(&workload, visits).await;
                note = self.note();
                if note.missed {
                    workload.make_up_for_hook().await;
                }
                // Whatever stirred it before the operator could stop it is a use.
                note.called |= note.is_asleep(self.clock.now());
            }
        }
    }

    /// Takes the count of visits at the last sleep, and gives that at the next.
    async fn await_sleep(&self, workload: &Workload, mut note: Note, mut last_visit: u64) -> u64 {
        let (vigil, runs) = (&self.cluster.vigil, &workload.lookout.builds.runs);
        let mut idleness = Idleness::on_waking(&note, self.after_seconds, self.clock.now());
        let (mut visits, mut of_runs) = (vigil.watch(), runs.changes());
        of_runs.next().await;
        // The builds that wait are replayed at each start, which is no use.
        let mut has_settled = false;
        loop {
            let (now, activity, lease) = (self.clock.now(), vigil.activity(), self.leases.get(LEASE));
            let is_building = workload.is_building();
            let is_visited = activity.visitors > 0 || activity.visits > last_visit;
            if is_visited || (is_building && has_settled) {
                idleness.note_use(now);
            }
            (last_visit, has_settled) = (activity.visits, has_settled || !is_building);
            if !note.missed && self.note().missed {
                note.missed = true;
                workload.make_up_for_hook().await;
            }
            self.show(&idleness);

            if idleness.has_lasted(now)
                && !is_building
                && !workload.has_chores()
                && let Some(sleep) = idleness.sleep(now, || workload.next_duty(now))
                && vigil.fall_asleep(activity)
            {
                if self.say_asleep(lease.as_deref(), sleep).await {
                    return activity.visits;
                }
                // The write may have been made all the same.
                self.say_awake(None).await;
            }
            tokio::select! {
                () = of_runs.next() => idleness.note_use(self.clock.now()),
                _ = timeout(TICK, visits.changed()) => {}
            }
        }
    }

    /// Usually the controller is stopped first. Gives the bell that its successor is to find, should that be under way.
    async fn await_disturbance(&self, workload: &Workload, last_visit: u64) -> Option<Bell> {
        let mut visits = self.cluster.vigil.watch();
        loop {
            if self.cluster.vigil.activity().visits > last_visit {
                return Some(Bell::Missed);
            }
            if workload.is_building() || workload.has_chores() || !self.note().is_asleep(self.clock.now()) {
                return None;
            }
            let _ = timeout(TICK, visits.changed()).await;
        }
    }

    fn note(&self) -> Note {
        self.leases.get(LEASE).map(|lease| Note::of(lease.annotations())).unwrap_or_default()
    }

    fn show(&self, idleness: &Idleness) {
        self.cluster.vigil.enter(if idleness.has_lasted(self.clock.now()) {
            Phase::Drowsy
        } else {
            Phase::Awake
        });
    }

    /// It fails if a bell has rung since `seen`.
    async fn say_asleep(&self, seen: Option<&Lease>, sleep: Sleep) -> bool {
        let api = &self.leases.api;
        let written = retry::once(async {
            let version = match seen {
                Some(lease) => lease.resource_version(),
                None => {
                    let mut lease = Lease::default();
                    lease.metadata.name = Some(LEASE.into());
                    lease.labels_mut().insert(label::INSTANCE.into(), self.cluster.config.instance.clone());
                    api.create(&Default::default(), &lease).await?.resource_version()
                }
            };
            let patch = json!({"metadata": {"resourceVersion": version, "annotations": sleep.beginning()}});
            api.patch(LEASE, &Default::default(), &Patch::Merge(patch)).await
        });
        if let Err(failure) = written.await {
            tracing::warn!(%failure, "could not fall asleep");
            return false;
        }
        tracing::info!(until = sleep.until.map(tracing::field::display), "falling asleep");
        let is_shown = |lease: &Lease| Note::of(lease.annotations()).sleep == Some(sleep);
        self.leases.shows(LEASE, |lease| lease.is_some_and(is_shown)).await
    }

    async fn say_awake(&self, bell: Option<Bell>) {
        let (patch, params) = (Patch::Merge(Sleep::ending(bell)), Default::default());
        if let Err(failure) = retry::until_answered(|| self.leases.api.patch(LEASE, &params, &patch)).await {
            tracing::warn!(%failure, "could not say that the controller is awake");
        }
    }
}
