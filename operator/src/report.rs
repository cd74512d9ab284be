//! Turns an outcome into conditions, an event and the time of the next pass.

use std::time::Duration;

use bailey_api::conditions::{self, Condition, READY, RECONCILING, STALLED, UP_TO_DATE};
use bailey_api::{Instance, InstanceStatus, NamespaceNames};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::ObjectReference;
use kube::api::{Patch, PatchParams};
use kube::runtime::controller::Action;
use kube::runtime::events::{Event, EventType, Recorder};
use kube::{Api, Resource, ResourceExt};
use serde_json::json;

use crate::object::MANAGER;
use crate::outcome::{Outcome, Progress, Reason};
use crate::reconcile::Context;
use crate::rollout;

/// Watches bring every change. This only catches a member's namespace that has since become an instance's.
const RESYNC: Duration = Duration::from_secs(300);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(30);
/// No watch says when a controller falls idle, or why one does not wake.
const IDLE_CHECK: Duration = Duration::from_secs(5);
const MAX_NOTE_BYTES: usize = 1024;

pub fn has_reason(instance: &Instance, reason: Reason) -> bool {
    conditions::find(instance.conditions(), READY).is_some_and(|ready| ready.reason == reason.to_string())
}

pub async fn publish(
    instance: &Instance,
    url: Option<String>,
    alarm: Option<Timestamp>,
    outcome: &Outcome,
    context: &Context,
) -> kube::Result<Action> {
    let (image, up_to_date) = rollout::status(instance, &context.rollout).unzip();
    let status = InstanceStatus {
        observed_generation: instance.metadata.generation,
        conditions: conditions_for(instance, outcome, up_to_date),
        namespaces: Some(NamespaceNames {
            controller: Some(instance.controller_namespace()),
            builds: Some(instance.build_namespace()),
        }),
        last_suspended_generation: instance.last_suspended_generation(),
        url,
        image,
    };
    if instance.status.as_ref() != Some(&status) {
        let mut patch =
            json!({"metadata": {"resourceVersion": instance.resource_version()}, "status": status});
        // A merge patch removes a field only if it is null.
        patch["status"]["url"] = json!(status.url);
        patch["status"]["image"] = json!(status.image);
        let parameters = PatchParams { field_manager: Some(MANAGER.into()), ..Default::default() };
        let instances = Api::<Instance>::all(context.client.clone());
        instances.patch_status(&instance.name_any(), &parameters, &Patch::Merge(patch)).await?;
        if !has_reason(instance, outcome.reason) {
            announce(instance, outcome, context).await;
        }
    }
    let now = Timestamp::now();
    let until_alarm = alarm.map(|alarm| alarm.duration_since(now).try_into().unwrap_or_default());
    Ok(Action::requeue(next_pass(&status.conditions, now).min(until_alarm.unwrap_or(RESYNC))))
}

fn conditions_for(instance: &Instance, outcome: &Outcome, up_to_date: Option<Condition>) -> Vec<Condition> {
    let generation = instance.metadata.generation;
    let unsettled = match outcome.reason.progress() {
        Progress::Settled => None,
        Progress::Reconciling => Some(RECONCILING),
        Progress::Stalled => Some(STALLED),
    };
    let mut list = instance.conditions().to_vec();
    // A new spec starts the wait afresh.
    list.retain(|old| {
        old.type_ == READY
            || old.type_ == UP_TO_DATE && up_to_date.is_some()
            || Some(&*old.type_) == unsettled && old.observed_generation == generation
    });
    let ready = (READY, outcome.reason.is_ready());
    for (kind, holds) in [ready].into_iter().chain(unsettled.map(|kind| (kind, true))) {
        let reason = outcome.reason.to_string();
        conditions::set(&mut list, conditions::new(kind, holds, &reason, &outcome.message, generation));
    }
    if let Some(condition) = up_to_date {
        conditions::set(&mut list, condition);
    }
    list
}

/// The longer an instance has been unsettled, the less often it is looked at.
fn next_pass(conditions: &[Condition], now: Timestamp) -> Duration {
    let pause = |condition: &Condition| match condition.type_.as_str() {
        RECONCILING | STALLED => {
            let waited = now.duration_since(condition.last_transition_time.0).unsigned_abs();
            (waited / 4).clamp(FIRST_RETRY, LAST_RETRY)
        }
        READY if condition.reason == Reason::Waking.to_string() => IDLE_CHECK,
        UP_TO_DATE if condition.reason == rollout::WAITING_FOR_IDLE => IDLE_CHECK,
        UP_TO_DATE if condition.status == "False" => LAST_RETRY,
        _ => RESYNC,
    };
    conditions.iter().map(pause).min().unwrap_or(RESYNC)
}

async fn announce(instance: &Instance, outcome: &Outcome, context: &Context) {
    let Outcome { reason, message } = outcome;
    tracing::info!(%reason, "{message}");
    let type_ = match reason {
        Reason::Progressing | Reason::Asleep | Reason::Waking => return,
        Reason::Running | Reason::Suspended | Reason::WaitingForBuilds | Reason::Deleting => {
            EventType::Normal
        }
        _ => EventType::Warning,
    };
    let note = Some(message[..message.floor_char_boundary(MAX_NOTE_BYTES)].into());
    let event =
        Event { type_, reason: reason.to_string(), note, action: "Reconcile".into(), secondary: None };
    // Events about a cluster-scoped object would go to `default`, where the operator may not write.
    let regarding = ObjectReference { namespace: Some(context.name.clone()), ..instance.object_ref(&()) };
    // A shared recorder would fold this into an earlier event of the same reason, and lose the message.
    let recorder = Recorder::new(context.client.clone(), MANAGER.into());
    if let Err(error) = recorder.publish(&event, &regarding).await {
        tracing::warn!(%error, "cannot record an event");
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    fn after(reasons: &[Reason]) -> Vec<Condition> {
        let mut instance = Instance::new("a", Default::default());
        for reason in reasons {
            let conditions = conditions_for(&instance, &reason.because("why"), None);
            instance.status = Some(InstanceStatus { conditions, ..Default::default() });
        }
        instance.conditions().to_vec()
    }

    #[test]
    fn reconciling_and_stalled_appear_only_while_true_and_never_together() {
        let summary = |reasons: &[Reason]| {
            after(reasons).iter().map(|found| format!("{}={}", found.type_, found.status)).collect::<Vec<_>>()
        };
        assert_eq!(summary(&[Reason::Progressing]), ["Ready=False", "Reconciling=True"]);
        assert_eq!(summary(&[Reason::Progressing, Reason::NameTaken]), ["Ready=False", "Stalled=True"]);
        assert_eq!(summary(&[Reason::NameTaken, Reason::Running]), ["Ready=True"]);
        assert_eq!(summary(&[Reason::Progressing, Reason::Suspended]), ["Ready=False"]);
    }

    #[test]
    fn retries_slow_down_with_time() {
        let stalled = after(&[Reason::NameTaken]);
        let since = stalled[1].last_transition_time.0;
        assert_eq!(next_pass(&stalled, since), FIRST_RETRY);
        assert_eq!(next_pass(&stalled, since + 20.seconds()), Duration::from_secs(5));
        assert_eq!(next_pass(&stalled, since + 1.hour()), LAST_RETRY);
        assert_eq!(next_pass(&after(&[Reason::Running]), since), RESYNC);
    }
}
