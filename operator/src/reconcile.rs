//! One pass over one instance: validate, build, apply, report.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::Instance;
use kube::runtime::controller::Action;
use kube::{Client, ResourceExt};
use tokio::time::{Instant, timeout};

use crate::admitted::Admitted;
use crate::cache::Cache;
use crate::fleet::Fleet;
use crate::metrics::Metrics;
use crate::outcome::{Outcome, Reason, Step};
use crate::plan::Plan;
use crate::rollout::Ledger;
use crate::walls::Walls;
use crate::watch::Watched;
use crate::{apply, build, diagnose, finalize, namespaces, report, rollout, walls};

/// No instance holds on to one of the shared workers for longer than this.
const DEADLINE: Duration = Duration::from_secs(30);
/// Leaves the time to report that the work did not finish.
const WORK_DEADLINE: Duration = Duration::from_secs(25);

/// What a leader works with during one term.
pub struct Context {
    /// This operator's name and namespace.
    pub name: String,
    pub fleet: Arc<Fleet>,
    pub client: Client,
    pub cache: Cache,
    pub admitted: Admitted,
    pub walls: Walls,
    pub rollout: Ledger,
    pub metrics: Arc<Metrics>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write the Instance: {0}")]
    Write(#[from] kube::Error),
    #[error("the API server did not answer in time")]
    Deadline(#[from] tokio::time::error::Elapsed),
}

impl Error {
    /// Whether the Instance changed or went away meanwhile, which the watch is about to say.
    fn is_lost_race(&self) -> bool {
        matches!(self, Self::Write(kube::Error::Api(status)) if status.is_conflict() || status.is_not_found())
    }
}

pub async fn reconcile(watched: Arc<Watched>, context: Arc<Context>) -> Result<Action, Error> {
    let started = Instant::now();
    let result = match &watched.0 {
        Ok(instance) => {
            timeout(DEADLINE, pass(instance, &context)).await.unwrap_or_else(|late| Err(late.into()))
        }
        Err(unreadable) => {
            tracing::error!(error = %unreadable, "cannot read this Instance; correct its spec");
            Ok((Reason::InvalidSpec, Action::await_change()))
        }
    };
    let reason = match &result {
        Ok((reason, _)) => *reason,
        Err(error) if error.is_lost_race() => Reason::Progressing,
        Err(_) => Reason::Retrying,
    };
    context.metrics.count_reconcile(reason, started.elapsed());
    result.map(|(_, action)| action)
}

pub fn retry(watched: Arc<Watched>, error: &Error, _: Arc<Context>) -> Action {
    if !error.is_lost_race() {
        tracing::warn!(instance = watched.name_any(), %error, "will try again");
    }
    Action::requeue(Duration::from_secs(2))
}

async fn pass(instance: &Instance, context: &Context) -> Result<(Reason, Action), Error> {
    let leave_rollout = || context.rollout.forget(&instance.name_any());
    if instance.metadata.deletion_timestamp.is_some() {
        leave_rollout();
        return match in_time(finalize::clean_up(instance, context)).await {
            Ok(()) => Ok((Reason::Deleting, finalize::release(instance, context).await?)),
            Err(outcome) => {
                Ok((outcome.reason, report::publish(instance, None, None, &outcome, context).await?))
            }
        };
    }
    if !finalize::is_held(instance) {
        return Ok((Reason::Progressing, finalize::hold(instance, context).await?));
    }
    let (url, alarm, outcome) = match Plan::new(instance, &context.fleet, &context.cache) {
        Ok(plan) => {
            let (url, alarm) = (plan.url(), plan.hibernation.as_ref().and_then(|it| it.alarm));
            let outcome = in_time(converge(plan, context)).await.unwrap_or_else(|outcome| outcome);
            (url, alarm, as_waking(instance, outcome))
        }
        Err(problems) => {
            leave_rollout();
            (None, None, Reason::InvalidSpec.because(problems.to_string()))
        }
    };
    Ok((outcome.reason, report::publish(instance, url, alarm, &outcome, context).await?))
}

/// An instance stays Ready while it wakes, unless something is in the way.
fn as_waking(instance: &Instance, outcome: Outcome) -> Outcome {
    let has_slept = [Reason::Asleep, Reason::Waking].into_iter().any(|it| report::has_reason(instance, it));
    match outcome.reason {
        Reason::Progressing if has_slept && !instance.spec.suspended => {
            Reason::Waking.because("The controller is waking.")
        }
        _ => outcome,
    }
}

async fn converge(mut plan: Plan<'_>, context: &Context) -> Step<Outcome> {
    if rollout::needs_pod(&plan, context) {
        plan.hibernation.iter_mut().for_each(|it| it.is_asleep = false);
    }
    let target = walls::target(&plan, context).await;
    plan.pod_addresses.extend(target.iter().flatten().flat_map(|target| &target.addresses));
    plan.refuses_pods = walls::refuses_pods(&plan, context);
    let plan = &plan;
    let objects = build::objects(plan);
    let paced = rollout::pace(plan, &objects, context).await;
    namespaces::claim(plan, context).await?;
    apply::converge(plan, &paced, context).await?;
    // These come last, so that they never hold up a change of members.
    plan.host().map_err(|problem| Reason::InvalidSpec.because(problem))?;
    if plan.is_asleep() {
        return Ok(Reason::Asleep.because("The controller is asleep, and wakes when it is needed."));
    }
    diagnose::workloads(&objects, rollout::is_held(plan, context), context).await?;
    if plan.instance.spec.suspended {
        return suspend(plan, context).await;
    }
    if let Some(target) = target? {
        walls::check(plan, target, context).await?;
    }
    Ok(Reason::Running.because(match &plan.held_members {
        Some(why) => format!("The controller is running, but {why}"),
        None => "The controller is running.".into(),
    }))
}

/// Removes the build pods that the stopped controller left behind, once.
async fn suspend(plan: &Plan<'_>, context: &Context) -> Step<Outcome> {
    if !report::has_reason(plan.instance, Reason::Suspended) {
        apply::delete_pods(&plan.build_namespace, context).await?;
    }
    Ok(Reason::Suspended.because("No pods run while spec.suspended is true."))
}

async fn in_time<T>(work: impl Future<Output = Step<T>>) -> Step<T> {
    let late = |_| Reason::Retrying.because("The API server, or a webhook that it calls, is slow to answer.");
    timeout(WORK_DEADLINE, work).await.map_err(late)?
}
