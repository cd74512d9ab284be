//! Prometheus metrics. Every label comes from a fixed set.

use std::time::Duration;

use axum::response::Response;
use bailey_api::Instance;
use bailey_api::conditions::{self, READY, STALLED};
use itertools::Itertools;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use strum::IntoEnumIterator;

use crate::outcome::{Progress, Reason};
use crate::report;
use crate::rollout::Tally;

type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Metrics {
    registry: Registry,
    reconciles: Labelled<Counter>,
    duration: Histogram,
    instances: Labelled<Gauge>,
    leader: Gauge,
    pending: Gauge,
    halted: Gauge,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum State {
    Ready,
    Asleep,
    Reconciling,
    Stalled,
    Suspended,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("bailey_operator");
        let (reconciles, instances) = (Labelled::<Counter>::default(), Labelled::<Gauge>::default());
        let duration = Histogram::new([0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0]);
        let [leader, pending, halted] = std::array::from_fn(|_| Gauge::default());
        registry.register("reconciles", "Passes over an instance by outcome", reconciles.clone());
        registry.register("reconcile_duration_seconds", "Time for a pass", duration.clone());
        registry.register("instances", "Instances by state, from the leader only", instances.clone());
        registry.register("leader", "Whether this replica leads", leader.clone());
        registry.register("rollout_pending", "Controllers that are not up to date", pending.clone());
        registry.register("rollout_halted", "Whether a failed update halts the rollout", halted.clone());
        // Or a rate would miss the first of each.
        for outcome in ["settled", "reconciling", "stalled", "error"] {
            reconciles.get_or_create(&[("outcome", outcome)]).inc_by(0);
        }
        Self { registry, reconciles, duration, instances, leader, pending, halted }
    }
}

impl Metrics {
    pub fn count_reconcile(&self, reason: Reason, took: Duration) {
        let outcome = match reason.progress() {
            _ if reason == Reason::Retrying => "error",
            Progress::Settled => "settled",
            Progress::Reconciling => "reconciling",
            Progress::Stalled => "stalled",
        };
        self.reconciles.get_or_create(&[("outcome", outcome)]).inc();
        self.duration.observe(took.as_secs_f64());
    }

    pub fn lead(&self) {
        self.leader.set(1);
    }

    /// Forgets what only the leader knows, so that a sum over the replicas counts it once.
    pub fn stand_by(&self) {
        self.instances.clear();
        for gauge in [&self.leader, &self.pending, &self.halted] {
            gauge.set(0);
        }
    }

    /// An Instance that cannot be read is `None`.
    pub fn survey<'a>(&self, instances: impl Iterator<Item = Option<&'a Instance>>, rollout: &Tally) {
        let counts = instances.map(|instance| instance.map_or(State::Stalled, State::of)).counts();
        for state in State::iter() {
            let count = counts.get(&state).copied().unwrap_or_default();
            self.instances.get_or_create(&[("state", state.into())]).set(count as i64);
        }
        self.pending.set(rollout.pending as i64);
        self.halted.set(rollout.failed.is_some().into());
    }

    pub fn response(&self) -> Response {
        bailey_service::metrics::response(&self.registry)
    }
}

impl State {
    fn of(instance: &Instance) -> Self {
        if report::has_reason(instance, Reason::Asleep) {
            Self::Asleep
        } else if conditions::is_true(instance.conditions(), READY) {
            Self::Ready
        } else if conditions::is_true(instance.conditions(), STALLED) {
            Self::Stalled
        } else if report::has_reason(instance, Reason::Suspended) {
            Self::Suspended
        } else {
            Self::Reconciling
        }
    }
}
