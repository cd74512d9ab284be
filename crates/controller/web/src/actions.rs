//! What a caller can do to builds. The controller writes with its own account, so each action first
//! asks RBAC what it would have asked of the caller, and then records the caller's name.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use axum::http::StatusCode;
use bailey_api::names::annotation;
use bailey_api::parameter::check_values;
use bailey_api::sealing::Place;
use bailey_api::{Answer, Build, BuildSpec, Identity, Parameter, Problems, Starter, Validate, starters};
use bailey_cluster::Cache;
use bailey_core::{JobId, Passwords, Values, blocking, digest, texts};
use bailey_jobs::reruns::{self, Plan};
use bailey_jobs::{Builds, Jobs, Subject};
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;

use super::auth::{Action, Caller};
use super::error::{Error, Result};
use crate::desk::Desk;
use crate::found::Found;

/// Less than clients and ingresses wait for an answer.
const SCAN_PATIENCE: Duration = Duration::from_secs(25);

impl Action {
    pub const START_BUILDS: Self = Self { verb: "create", resource: "builds" };
    /// Aborting and answering.
    pub const STEER_BUILDS: Self = Self { verb: "patch", resource: "builds" };
    /// Whoever may do this can run any script anyway.
    pub const CREATE_PIPELINES: Self = Self { verb: "create", resource: "pipelines" };
}

/// What it takes to start a job or a one-off script.
#[derive(Clone)]
pub struct Order {
    spec: BuildSpec,
    pub declared: Vec<Parameter>,
    /// The Build's name, if the order may be placed again and must count once.
    name: Option<String>,
    starters: Option<Vec<Starter>>,
}

impl Order {
    pub fn of_script(script: String, declared: Vec<Parameter>) -> Self {
        Self {
            spec: BuildSpec { script: Some(script), ..Default::default() },
            declared,
            name: None,
            starters: None,
        }
    }

    pub fn is_open_to(&self, who: &Identity) -> bool {
        starters::admit(self.starters.as_deref(), who).is_ok()
    }

    /// All of a caller's orders for the same job and `occasion` give one build.
    pub fn once(self, caller: &Caller, occasion: Option<&str>) -> Self {
        let (user, what) = (&caller.identity.user, json!(self.spec).to_string());
        let name = occasion.map(|occasion| self.prefix() + &digest::short(&[user, &what, occasion]));
        Self { name, ..self }
    }

    /// The build that this order has given already.
    pub async fn placed(&self, builds: &Builds) -> Result<Option<Found>> {
        match self.name.as_ref().filter(|name| builds.store.find_by_name(name).is_some()) {
            Some(name) => Found::by_reference(builds, name).await.map(Some),
            None => Ok(None),
        }
    }

    fn prefix(&self) -> String {
        format!("{}-", self.spec.pipeline.as_deref().unwrap_or("script"))
    }
}

/// How a job is started, or why it cannot be.
pub fn order(jobs: &Jobs, job: &JobId) -> Result<Order> {
    let pipeline = jobs.pipeline_of(job);
    let pipeline = pipeline.ok_or_else(|| Error::not_found(format!("{job} has no Pipeline to start")))?;
    let conflict = |reason: &str| Err(Error::new(StatusCode::CONFLICT, format!("{job} {reason}")));
    match job.branch() {
        _ if pipeline.spec.disabled => conflict("is disabled; a job admin can clear its spec.disabled"),
        None if pipeline.spec.multibranch.is_some() => conflict("has branches; start one of them"),
        Some(branch) if !pipeline.has_branch(branch) => conflict("is gone from the repository"),
        branch => {
            let starters = pipeline.spec.starters.clone();
            let (pipeline, branch) = (Some(pipeline.name_any()), branch.map(String::from));
            let spec = BuildSpec { pipeline, branch, ..Default::default() };
            Ok(Order { spec, declared: jobs.parameters(job), name: None, starters })
        }
    }
}

/// How a build is restarted or replayed, and what that will run, or why it cannot be.
pub fn order_rerun(desk: &Desk, spec: BuildSpec) -> Result<(Order, Plan)> {
    Build::new("", spec.clone()).validate()?;
    let id = reruns::earlier(&spec).ok_or_else(|| Error::bad_request("set spec.restart or spec.replay"))?;
    let pipeline = desk.jobs.pipeline_of(&id.job);
    let plan = blocking(|| reruns::plan(&desk.jobs.store, &desk.passwords, pipeline.as_deref(), &id, &spec));
    let plan = plan.map_err(|reason| Error::new(StatusCode::CONFLICT, reason))?;
    let starters = pipeline.and_then(|pipeline| pipeline.spec.starters.clone());
    Ok((Order { spec, declared: Vec::new(), name: None, starters }, plan))
}

impl Caller {
    /// For a replay or a one-off script.
    pub async fn require_job_admin(&self) -> Result<()> {
        match self.may(Action::CREATE_PIPELINES).await? {
            true => Ok(()),
            false => Err(Error::forbidden(format!(
                "{} may not replay a build or run a script of their own; a job admin may",
                self.identity.user
            ))),
        }
    }
}

/// Starts a build, and returns once it has a number. Every value must be declared.
pub async fn start(desk: &Desk, caller: &Caller, order: Order, values: Values) -> Result<Found> {
    caller.require(Action::START_BUILDS).await?;
    starters::admit(order.starters.as_deref(), &caller.identity).map_err(Error::forbidden)?;
    if order.spec.brings_code() {
        caller.require_job_admin().await?;
    }
    if desk.builds.runs.is_queue_full() {
        return Err(Error::new(StatusCode::TOO_MANY_REQUESTS, bailey_api::queue::refusal()));
    }
    let place = |name: &str| Place::of_parameter(&order.spec, name);
    let parameters = check_and_seal(&desk.passwords, values, &order.declared, place)?;
    let mut build = Build::new("", BuildSpec { parameters, ..order.spec.clone() });
    build.metadata.name = order.name.clone();
    build.metadata.generate_name = order.name.is_none().then(|| order.prefix());
    build.set_submitter(&caller.identity);
    let name = match (desk.builds.objects.api.create(&Default::default(), &build).await, order.name) {
        (Err(kube::Error::Api(status)), Some(name)) if status.is_already_exists() => name,
        (created, _) => created.map_err(Error::refused)?.name_any(),
    };
    Found::by_reference(&desk.builds, &name).await
}

/// Has a repository or an owner looked at now, and says whether that ended in time for an answer.
pub async fn scan(jobs: &Jobs, caller: &Caller, subject: Subject) -> Result<bool> {
    caller.require(Action::START_BUILDS).await?;
    Ok(tokio::time::timeout(SCAN_PATIENCE, jobs.signals.scan(subject)).await.is_ok())
}

/// Stops a build. Doing so again, or after it has finished, changes nothing.
pub async fn abort(builds: &Cache<Build>, caller: &Caller, build: &Build) -> Result<()> {
    caller.require(Action::STEER_BUILDS).await?;
    let Some(build) = still_going(builds, build).await? else { return Ok(()) };
    let stamp = json!({annotation::ABORTED_BY: caller.identity.user});
    let change = json!({"metadata": {"annotations": stamp}, "spec": {"abort": true}});
    update(builds, &build, Patch::Merge(change)).await
}

/// What a caller says to one of a build's inputs.
#[derive(Clone)]
pub struct Reply {
    pub input: String,
    pub proceed: bool,
    pub values: Values,
}

impl Reply {
    /// Whether the build has just this answer, from this caller.
    pub async fn stands(self, desk: &Desk, caller: &Caller, build: &Build) -> Result<bool> {
        let Some(latest) = desk.builds.objects.api.get_opt(&build.name_any()).await? else {
            return Ok(false);
        };
        let comparable = |values: Values| {
            let texts = texts(values).into_iter().filter(|(_, text)| !text.is_empty());
            texts.map(|(name, text)| (name, text.replace('\r', ""))).collect::<Vec<_>>()
        };
        Ok(latest.spec.answers.iter().find(|it| it.input == self.input).is_some_and(|answer| {
            answer.proceed == self.proceed
                && answer.by.as_ref() == Some(&caller.identity)
                && desk.passwords.open_answer(&latest, answer).map(comparable) == Ok(comparable(self.values))
        }))
    }
}

/// Answers in the caller's name.
pub async fn answer(desk: &Desk, caller: &Caller, build: &Build, answer: Reply) -> Result<()> {
    caller.require(Action::STEER_BUILDS).await?;
    let too_late = || {
        let reason = format!("the build is not waiting for input {}; was it answered already?", answer.input);
        Error::new(StatusCode::CONFLICT, reason)
    };
    // A caller can see an input here a moment before the cluster has it, and the webhook goes by the cluster.
    let asks = |build: &Build| build.inputs().iter().any(|input| input.id == answer.input);
    desk.builds.objects.shows(&build.name_any(), |seen| !asks(build) || seen.is_some_and(asks)).await;
    let build = still_going(&desk.builds.objects, build).await?.ok_or_else(too_late)?;
    let input = build.inputs().iter().find(|input| input.id == answer.input).ok_or_else(too_late)?;
    if !input.may_be_answered_by(&caller.identity) {
        return Err(Error::forbidden(format!("only {} may answer this input", input.submitters.join(", "))));
    }
    let uid = build.uid().unwrap_or_default();
    let place = |name: &str| Place::of_answer(&uid, &input.id, name);
    let answer = Answer {
        parameters: check_and_seal(&desk.passwords, answer.values, &input.parameters, place)?,
        input: answer.input,
        proceed: answer.proceed,
        by: Some(caller.identity.clone()),
    };
    update(&desk.builds.objects, &build, build.patch_to_answer(&answer).map_err(std::io::Error::from)?).await
}

/// The Build as the cluster has it now, unless it is gone, finished or being aborted.
async fn still_going(builds: &Cache<Build>, build: &Build) -> Result<Option<Build>> {
    let latest = builds.api.get_opt(&build.name_any()).await?;
    Ok(latest.filter(|latest| latest.uid() == build.uid() && latest.result().is_none() && !latest.spec.abort))
}

async fn update(builds: &Cache<Build>, build: &Build, patch: Patch<serde_json::Value>) -> Result<()> {
    let (name, params) = (build.name_any(), Default::default());
    builds.api.patch(&name, &params, &patch).await.map_err(Error::refused)?;
    Ok(())
}

/// Sealed here, a password is not even in the request that the cluster's audit log may keep.
fn check_and_seal(
    passwords: &Passwords,
    mut values: Values,
    declared: &[Parameter],
    place: impl Fn(&str) -> Place,
) -> Result<BTreeMap<String, String>, Problems> {
    let mut problems = Problems::default();
    check_values(&mut problems, "parameters", &texts(values.clone()), declared);
    problems.into_result()?;
    let secret: HashSet<_> = declared.iter().filter(|it| it.is_password()).map(|it| &it.name).collect();
    values.iter_mut().for_each(|(name, given)| given.is_secret |= secret.contains(name));
    passwords.hide_all(values, place)
}
