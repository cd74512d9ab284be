//! One instance, from whatever the caller may read: admins see the Instance, and members what is inside.

use std::fmt::{self, Debug};

use anyhow::{Context, Result, ensure};
use bailey_api::conditions::{self, Condition};
use bailey_api::{Build, BuildStatus, Instance, Pipeline, Team, names};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Namespace, Pod};
use kube::api::ListParams;
use kube::{Api, Client, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::fleet::Summary;
use crate::cluster::if_allowed;
use crate::output::{columns, table};
use crate::standing::Standing;

/// How many finished builds are shown, beside all that are queued or running.
const RECENT_BUILDS: usize = 10;

/// A part that the caller may not read is left out.
#[derive(Serialize)]
pub struct Report {
    name: String,
    namespace: String,
    instance: Option<Summary>,
    url: Option<String>,
    controller: Option<String>,
    /// The operator, Team and Pipelines that are not well, and why.
    problems: Vec<String>,
    builds: Vec<BuildSummary>,
}

#[derive(Serialize)]
struct BuildSummary {
    name: String,
    pipeline: Option<String>,
    #[serde(flatten)]
    status: BuildStatus,
}

impl Report {
    pub async fn fetch(client: Client, name: Option<&str>) -> Result<Self> {
        let namespace = client.default_namespace().to_owned();
        let name = match name {
            Some(name) => name.to_owned(),
            None => instance_of(&client, &namespace).await?,
        };
        let instance = if_allowed(Api::<Instance>::all(client.clone()).get_opt(&name).await)?.flatten();
        let pod = if_allowed(Api::default_namespaced(client.clone()).get_opt(names::CONTROLLER_POD).await)?;
        ensure!(
            instance.is_some() || pod.is_some(),
            "you are not a member of instance {name}, or it has no namespace {namespace}; -n names another"
        );
        let standing = Standing::fetch(&client).await?;
        let url = match instance.as_ref().and_then(|instance| instance.status.as_ref()) {
            Some(status) => status.url.clone(),
            None => standing.url()?.map(String::from),
        };
        let operator = match &instance {
            Some(instance) => super::leader::problem(&client, &instance.spec.operator).await?,
            None => None,
        };
        let (teams, pipelines, builds) =
            tokio::try_join!(list::<Team>(&client), list::<Pipeline>(&client), list::<Build>(&client))?;
        let teams = teams.iter().filter_map(|team| problem(team, &team.status.as_ref()?.conditions));
        let pipelines = pipelines.iter().filter_map(|job| problem(job, &job.status.as_ref()?.conditions));
        let no_pod = match (standing.is_suspended(), standing.is_asleep()) {
            (true, _) => "suspended",
            (_, true) => "asleep; it wakes when it is needed",
            _ => "has no pod",
        };
        Ok(Self {
            name,
            namespace,
            instance: instance.as_ref().map(Summary::of),
            url,
            controller: pod.map(|pod| pod.as_ref().map_or(no_pod.into(), describe)),
            problems: operator.into_iter().chain(teams).chain(pipelines).collect(),
            builds: recent(builds, standing.is_suspended()),
        })
    }
}

async fn instance_of(client: &Client, namespace: &str) -> Result<String> {
    let found = Api::<Namespace>::all(client.clone()).get(namespace).await?;
    let name = found.labels().get(names::label::INSTANCE).cloned();
    name.with_context(|| format!("namespace {namespace} is not an instance's"))
}

async fn list<K>(client: &Client) -> Result<Vec<K>>
where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()> + Clone + Debug + DeserializeOwned,
{
    let list = if_allowed(Api::default_namespaced(client.clone()).list(&ListParams::default()).await)?;
    Ok(list.map(|list| list.items).unwrap_or_default())
}

fn problem<K: Resource<DynamicType = ()>>(object: &K, conditions: &[Condition]) -> Option<String> {
    let ready = conditions::find(conditions, conditions::READY).filter(|ready| ready.status == "False")?;
    Some(format!("{} {} ({}): {}", K::kind(&()), object.name_any(), ready.reason, ready.message))
}

/// The controller's pod in a few words.
fn describe(pod: &Pod) -> String {
    let status = pod.status.clone().unwrap_or_default();
    let Some(container) = status.container_statuses.into_iter().flatten().next() else {
        let reason = status.conditions.into_iter().flatten().find_map(|condition| condition.message);
        return reason.map_or("starting".into(), |reason| format!("waiting: {reason}"));
    };
    let mut text = match container.state.and_then(|state| state.waiting) {
        _ if pod.metadata.deletion_timestamp.is_some() => "stopping".into(),
        Some(waiting) => format!("waiting: {}", waiting.message.or(waiting.reason).unwrap_or_default()),
        None if container.ready => "running".into(),
        None => "starting".into(),
    };
    if let Some(last) = container.last_state.and_then(|state| state.terminated) {
        let reason = last.reason.unwrap_or_default();
        text += &format!("; restarts: {}, the last after {reason}", container.restart_count);
    }
    text
}

/// Unfinished builds and the latest finished ones, newest first.
fn recent(mut builds: Vec<Build>, is_suspended: bool) -> Vec<BuildSummary> {
    builds.sort_by_key(|build| std::cmp::Reverse((build.creation_timestamp(), build.number())));
    let (finished, active): (Vec<_>, Vec<_>) = builds.into_iter().partition(|build| build.result().is_some());
    let active = active.into_iter().map(|build| if is_suspended { as_suspended(build) } else { build });
    let shown = active.chain(finished.into_iter().take(RECENT_BUILDS));
    shown
        .map(|build| BuildSummary {
            name: build.name_any(),
            pipeline: build.spec.pipeline,
            status: build.status.unwrap_or_default(),
        })
        .collect()
}

/// No controller is there to say this in the Build itself.
fn as_suspended(mut build: Build) -> Build {
    let status = build.status.get_or_insert_default();
    let fate = if status.start_time.is_some() { "fails" } else { "starts" };
    status.message = Some(format!("Suspended; it {fate} once the instance is resumed"));
    build
}

impl BuildSummary {
    fn row(&self) -> [String; 5] {
        let BuildStatus { number, phase, result, message, .. } = &self.status;
        [
            self.name.clone(),
            self.pipeline.clone().unwrap_or("-".into()),
            number.map_or("-".into(), |number| number.to_string()),
            result.map_or(phase.to_string(), |result| result.to_string()),
            message.clone().unwrap_or_default(),
        ]
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instance = self.instance.as_ref();
        let facts = [
            ("Instance", Some(self.name.clone())),
            ("Namespace", Some(self.namespace.clone())),
            ("Engine", instance.map(|instance| instance.engine.to_string())),
            ("Operator", instance.map(|instance| instance.operator.clone())),
            ("State", instance.map(|instance| format!("{}: {}", instance.state, instance.message))),
            ("Reason", instance.and_then(|instance| instance.reason.clone())),
            ("Version", instance.and_then(|instance| instance.version.clone())),
            (
                "Update",
                instance.and_then(|it| it.update.as_ref()).map(|it| format!("{}: {}", it.reason, it.message)),
            ),
            ("URL", self.url.clone()),
            ("Controller", self.controller.clone()),
        ];
        let problems = self.problems.iter().map(|problem| ("Problem", Some(problem.clone())));
        let facts = facts.into_iter().chain(problems);
        write!(f, "{}", columns(facts.filter_map(|(name, value)| Some([format!("{name}:"), value?]))))?;
        if !self.builds.is_empty() {
            let rows = self.builds.iter().map(BuildSummary::row);
            write!(f, "\n\n{}", table(["BUILD", "PIPELINE", "NUMBER", "STATE", "MESSAGE"], rows))?;
        }
        Ok(())
    }
}
