//! Restarts controllers for a change of the chart: a few at a time, each when idle, and none after a failure.
//!
//! A StatefulSet always gets its new template at once, but with a `partition` that keeps the pod on the old
//! one, even through an eviction, until its turn comes. The same write stores the controller's record in an
//! annotation, where the next leader finds it.

mod ledger;
mod stage;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;

use bailey_api::conditions::{self, Condition, UP_TO_DATE};
use bailey_api::names::CONTROLLER;
use bailey_api::{Instance, InstanceSpec};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::{Api, ResourceExt};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

pub use self::ledger::{Ledger, Tally};
use self::stage::{Facts, Record, Revision, Stage};
use crate::cache::Live;
use crate::diagnose;
use crate::object::{Key, Kind, Object};
use crate::outcome::Progress;
use crate::plan::Plan;
use crate::reconcile::Context;

const RECORD: &str = "bailey.ci/rollout";
pub const WAITING_FOR_IDLE: &str = "WaitingForIdle";

/// The chart's `rollout` values.
#[derive(Clone, Copy, clap::Args)]
pub struct Pace {
    /// How many controllers restart at a time.
    #[arg(long = "rollout-batch", env = "BAILEY_ROLLOUT_BATCH", default_value = "5")]
    batch: NonZeroUsize,
    /// How long a controller with running builds may put its restart off.
    #[arg(long = "rollout-deadline-seconds", env = "BAILEY_ROLLOUT_DEADLINE_SECONDS")]
    #[arg(default_value_t = 3600)]
    deadline_seconds: u32,
}

impl Pace {
    fn deadline(self) -> SignedDuration {
        SignedDuration::from_secs(self.deadline_seconds.into())
    }
}

/// Reads where the last leader left off. It must come before the first turn is given.
pub fn resume(context: &Context) {
    for key in context.cache.keys_of(Kind::StatefulSet) {
        context.cache.get(&key).inspect(|live| recall(live, context));
    }
}

/// Moves an instance along the rollout, and gives its objects as they should be applied.
pub async fn pace(plan: &Plan<'_>, objects: &[Object], context: &Context) -> Vec<Object> {
    let key = Key::new(Kind::StatefulSet, &plan.controller_namespace, CONTROLLER);
    let mut objects = objects.to_vec();
    if let Some(set) = objects.iter_mut().find(|object| object.key == key) {
        let record = context.rollout.advance(&plan.name, &observe(plan, set, context).await);
        let partition = u8::from(record.stage.is_held());
        // With no pod, Kubernetes would count the update as done, partition or not.
        if let Some(live) = context.cache.get(&key).filter(|_| record.stage == Stage::Asleep) {
            set.manifest["spec"]["template"] = live.content()["spec"]["template"].take();
        }
        set.manifest["spec"]["updateStrategy"] =
            json!({"type": "RollingUpdate", "rollingUpdate": {"partition": partition}});
        set.manifest["metadata"]["annotations"][RECORD] = json!(record).to_string().into();
    }
    objects
}

/// Whether an instance's controller is being kept on its old template.
pub fn is_held(plan: &Plan, context: &Context) -> bool {
    context.rollout.get(&plan.name).is_some_and(|record| record.stage.is_held())
}

/// Whether a controller has to stay awake, since only its pod keeps it on its old template.
pub fn needs_pod(plan: &Plan, context: &Context) -> bool {
    context
        .rollout
        .get(&plan.name)
        .is_some_and(|record| record.stage.is_held() && record.stage != Stage::Asleep)
}

/// Whether an instance's controller stays as it is until someone acts.
pub fn is_left_behind(plan: &Plan, context: &Context) -> bool {
    plan.instance.is_pinned()
        || context.rollout.get(&plan.name).is_some_and(|record| record.stage == Stage::Halted)
}

/// The image of an instance's controller, and its condition `UpToDate`.
pub fn status(instance: &Instance, ledger: &Ledger) -> Option<(String, Condition)> {
    let Record { released, stage, .. } = ledger.get(&instance.name_any())?;
    let image = released.image;
    let (reason, message) = match stage {
        Stage::Current | Stage::Watched if instance.is_pinned() => {
            ("Pinned", format!("The controller is pinned to {image}."))
        }
        Stage::Current | Stage::Watched => {
            ("Current", "The controller has the chart's image and settings.".into())
        }
        Stage::Asleep => {
            ("Asleep", "The controller gets the chart's image and settings when it wakes.".into())
        }
        Stage::WaitingForIdle => (
            WAITING_FOR_IDLE,
            "The controller restarts once no build is running, or after rollout.deadlineSeconds.".into(),
        ),
        Stage::Announced | Stage::WaitingForTurn => {
            ("WaitingForTurn", "The controller restarts when its turn comes.".into())
        }
        Stage::Halted => {
            let failed = ledger.tally().failed.unwrap_or_else(|| "another".into());
            ("RolloutHalted", format!("The rollout has halted, because instance {failed} failed to update."))
        }
        Stage::Restarting => ("Restarting", format!("The controller is restarting with {image}.")),
        Stage::Failed => (
            "UpdateFailed",
            format!(
                "The controller is not ready since its update to {image}, which halts the rollout. \
                 Correct the chart's values, roll them back, or pin this instance with spec.version."
            ),
        ),
    };
    let holds = matches!(stage, Stage::Current | Stage::Watched | Stage::Asleep);
    Some((image, conditions::new(UP_TO_DATE, holds, reason, &message, instance.metadata.generation)))
}

async fn observe(plan: &Plan<'_>, set: &Object, context: &Context) -> Facts {
    let live = context.cache.get(&set.key).filter(|live| live.instance.as_ref() == Some(&plan.name));
    live.as_ref().inspect(|live| recall(live, context));
    let stage = context.rollout.get(&plan.name).map_or(Stage::Current, |record| record.stage);
    let content = live.as_ref().map(|live| live.content()).unwrap_or_default();
    let is_applied = live.as_ref().is_some_and(|live| context.admitted.is_settled(set, live));
    Facts {
        wanted: revision(plan, set),
        is_pinned: plan.instance.is_pinned(),
        should_run: live.is_some() && !plan.instance.spec.suspended,
        is_asleep: plan.is_asleep(),
        is_applied,
        is_ready: diagnose::is_ready(&content),
        is_updated: is_applied && diagnose::is_rolled_out(&content),
        is_failing: stage.is_on_trial() && is_failing(set, context).await,
        is_busy: needs_pod(plan, context) && is_busy(&plan.controller_namespace, context).await,
        now: Timestamp::now(),
    }
}

fn recall(set: &Live, context: &Context) {
    let content = set.content();
    let record = content["metadata"]["annotations"][RECORD].as_str().map(serde_json::from_str);
    if let (Some(instance), Some(Ok(record))) = (&set.instance, record) {
        context.rollout.recall(instance, record);
    }
}

fn revision(plan: &Plan, set: &Object) -> Revision {
    let hash = |value: &Value| hex::encode(&digest(&SHA256, value.to_string().as_bytes()).as_ref()[..8]);
    Revision {
        image: plan.image().into(),
        template: hash(&set.manifest["spec"]["template"]),
        spec: hash(&own_say(&plan.instance.spec)),
    }
}

/// What an Instance says about its controller's pod. Every version must give the same text for the same spec.
fn own_say(spec: &InstanceSpec) -> Value {
    let mut say = json!([
        spec.version,
        spec.image,
        spec.size,
        spec.ingress,
        spec.jenkins,
        spec.pod_policy,
        spec.network.internet
    ]);
    if let Some(seconds) = spec.hibernate_after_seconds {
        say = json!([say, seconds]);
    }
    say
}

async fn is_failing(set: &Object, context: &Context) -> bool {
    let verdict = diagnose::workload(set, false, context).await;
    verdict.is_err_and(|outcome| outcome.reason.progress() == Progress::Stalled)
}

/// In doubt it is.
async fn is_busy(namespace: &str, context: &Context) -> bool {
    let lease = Api::<Lease>::namespaced(context.client.clone(), namespace).get_opt(CONTROLLER).await;
    let lease = lease.inspect_err(|error| tracing::warn!(%error, "cannot tell whether builds are running"));
    lease.map_or(true, |lease| {
        lease.and_then(|lease| lease.spec?.holder_identity).is_some_and(|holder| !holder.is_empty())
    })
}
