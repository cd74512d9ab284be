//! Puts the Team's settings in force, and says so in its status.

use std::sync::Arc;

use bailey_api::{Team, TeamStatus, Validate, conditions};
use bailey_cluster::{Cluster, retry};
use bailey_core::{Engine, Queue, Reason, ready};
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;

const DEFAULT_CONCURRENT_BUILDS: i32 = 20;

pub async fn follow(cluster: Arc<Cluster>, engine: Arc<dyn Engine>, queue: Queue) {
    let (mut teams, mut of_engine) = (cluster.teams.changes(), engine.changes());
    loop {
        tokio::select! {
            () = teams.next() => {}
            () = of_engine.next() => {}
        }
        let limit = cluster.settings().max_concurrent_builds.unwrap_or(DEFAULT_CONCURRENT_BUILDS);
        queue.set_limit(limit.unsigned_abs() as usize);
        if let Some(team) = cluster.teams.get(&cluster.config.instance) {
            report(&cluster, &*engine, &team).await;
        }
    }
}

async fn report(cluster: &Cluster, engine: &dyn Engine, team: &Team) {
    let generation = team.metadata.generation;
    let problem = match team.validate() {
        Ok(()) => engine.problem(generation),
        Err(problems) => Some((Reason::Invalid, problems.to_string())),
    };
    let ready = ready(problem.unwrap_or((Reason::Applied, "The settings are in force.".into())), generation);
    let mut status =
        TeamStatus { observed_generation: generation, ..team.status.clone().unwrap_or_default() };
    conditions::set(&mut status.conditions, ready);
    if team.status.as_ref() == Some(&status) {
        return;
    }
    let (name, params, patch) =
        (team.name_any(), Default::default(), Patch::Merge(json!({"status": status})));
    if let Err(error) = retry::until_answered(|| cluster.teams.api.patch_status(&name, &params, &patch)).await
    {
        tracing::warn!(%error, "could not write the Team's status");
    }
}
