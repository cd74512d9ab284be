//! Builds that a trigger has decided on. They wait on the volume until the cluster has taken them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bailey_api::names::annotation;
use bailey_api::{Build, BuildSpec, Cause};
use kube::ResourceExt;
use kube::core::Status;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use crate::store::{JobId, JobState};
use crate::troubles::{self, Trouble};
use crate::{Controller, digest};

const CALL_TIMEOUT: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// How long a step waits for the cluster to take the Build that it starts.
const STEP_PATIENCE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// The Build's name.
    pub name: String,
    pub cause: Cause,
}

impl Order {
    /// The same job and `occasion` give the same name.
    pub fn new(job: &JobId, occasion: &str, cause: Cause) -> Self {
        let suffix = digest::short(&[&job.to_string(), occasion]);
        Self { name: format!("{}-{suffix}", job.pipeline().unwrap_or_default()), cause }
    }

    pub fn build(&self, job: &JobId) -> Build {
        let spec = BuildSpec {
            pipeline: job.pipeline().map(Into::into),
            branch: job.branch().map(Into::into),
            ..Default::default()
        };
        let mut build = Build::new(&self.name, spec);
        build.annotations_mut().insert(annotation::CAUSE.into(), serde_json::json!(self.cause).to_string());
        build
    }
}

/// Lets `decide` note what it saw and order a build, both or neither.
pub fn place(
    controller: &Controller,
    job: &JobId,
    decide: impl FnOnce(&mut JobState) -> Option<Order>,
) -> io::Result<()> {
    let is_placed = controller.store.update_job(job, |state| {
        let order = decide(state).filter(|order| !state.orders.contains(order));
        order.map(|order| state.orders.push(order)).is_some()
    })?;
    if is_placed {
        controller.signals.orders.notify_one();
    }
    Ok(())
}

pub async fn submit_orders(controller: Arc<Controller>) {
    let mut pause = FIRST_PAUSE;
    loop {
        let mut is_done = true;
        for job in controller.store.jobs() {
            is_done &= submit_orders_of(&controller, &job).await;
        }
        if is_done {
            pause = FIRST_PAUSE;
            controller.signals.orders.notified().await;
        } else {
            let _ = tokio::time::timeout(pause, controller.signals.orders.notified()).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Keeps to their order, and says whether none is left.
async fn submit_orders_of(controller: &Controller, job: &JobId) -> bool {
    for order in controller.store.job(job).orders {
        let build = order.build(job);
        let say =
            |fate: &str, reason: &str| Some(format!("a build for {} {fate}: {reason}", build.started_by()));
        match create(controller, &build).await {
            Ok(()) => {}
            Err(Refusal::Final(reason)) => {
                troubles::note(controller, job, Trouble::BuildRefused, say("was refused", &reason))
            }
            Err(Refusal::Passing(reason)) => {
                troubles::note(controller, job, Trouble::BuildDelayed, say("waits for the cluster", &reason));
                return false;
            }
        }
        if let Err(error) = controller.store.update_job(job, |state| state.orders.retain(|it| *it != order)) {
            tracing::error!(%job, %error, "could not tick off an order");
        }
    }
    troubles::note(controller, job, Trouble::BuildDelayed, None);
    true
}

/// Creates a Build for a step, which waits while the cluster's refusal may pass.
pub async fn submit(controller: &Controller, build: &Build) -> Result<(), String> {
    let (deadline, mut pause) = (Instant::now() + STEP_PATIENCE, FIRST_PAUSE);
    loop {
        match create(controller, build).await {
            Ok(()) => return Ok(()),
            Err(Refusal::Passing(_)) if Instant::now() < deadline => tokio::time::sleep(pause).await,
            Err(Refusal::Passing(reason) | Refusal::Final(reason)) => return Err(reason),
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

/// Creates a Build, unless one of its name exists or is in history.
async fn create(controller: &Controller, build: &Build) -> Result<(), Refusal> {
    if controller.store.find_by_name(&build.name_any()).is_some() {
        return Ok(());
    }
    match tokio::time::timeout(CALL_TIMEOUT, controller.builds.api.create(&Default::default(), build)).await {
        Ok(Ok(_)) => Ok(()),
        Ok(Err(kube::Error::Api(status))) if status.is_already_exists() => Ok(()),
        Ok(Err(kube::Error::Api(status))) => Err(Refusal::of(*status)),
        Ok(Err(error)) => Err(Refusal::Passing(error.to_string())),
        Err(_) => Err(Refusal::Passing("the API server did not answer".into())),
    }
}

#[derive(Debug)]
enum Refusal {
    /// A right, a quota, a server or a webhook is wanting.
    Passing(String),
    /// The Build itself is not wanted.
    Final(String),
}

impl Refusal {
    fn of(Status { code, message, .. }: Status) -> Self {
        let is_verdict =
            code == 403 && message.starts_with("admission webhook") && message.contains("denied the request");
        if is_verdict || matches!(code, 400 | 413 | 422) {
            Self::Final(message)
        } else {
            Self::Passing(message)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_verdict_on_the_build_itself_is_final() {
        let denied = r#"admission webhook "check.bailey.ci" denied the request: a reason"#;
        for (code, message, is_final) in [
            (403, r#"builds.bailey.ci is forbidden: User "controller" cannot create resource"#, false),
            (403, r#"builds.bailey.ci "a" is forbidden: exceeded quota: objects"#, false),
            (401, "Unauthorized", false),
            (404, "the server could not find the requested resource", false),
            (429, denied, false),
            (500, denied, false),
            (500, "Internal error occurred: failed calling webhook", false),
            (403, denied, true),
            (422, r#"Build.bailey.ci "a" is invalid"#, true),
        ] {
            let refusal = Refusal::of(Status::failure(message, "").with_code(code));
            assert_eq!(matches!(refusal, Refusal::Final(_)), is_final, "{code} {message}");
        }
    }
}
