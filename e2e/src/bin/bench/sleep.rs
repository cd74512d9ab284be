//! What a sleeping team costs, how long it takes to wake, and a fleet that mostly sleeps.

use std::time::Duration;

use bailey_api::{Instance, conditions, names};
use bailey_e2e::{Cluster, TestInstance, manifest, unique_name};
use futures::future::join_all;
use serde_json::json;

use crate::builds::{beside, rest, run_builds, stages, time_build};
use crate::controller::restart;
use crate::probes::{self, Requests};
use crate::report::{at_most, median, note};
use crate::timeline::submit;

const ROUNDS: usize = 5;
const SLEEPING: usize = 1000;
const BUILDING: usize = 20;
/// Each has to run once before it sleeps, and a node takes only so many pods.
const AT_ONCE: usize = 50;

async fn first_output(team: &TestInstance) -> f64 {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        rest().await;
        times.push(time_build(team, "one").await.first_output);
    }
    median(times)
}

async fn team_with_pipeline(cluster: &Cluster, topic: &str) -> TestInstance {
    let team = probes::team(cluster, topic, json!({})).await;
    team.define("one", &stages(1)).await;
    team
}

pub async fn one_team(cluster: &Cluster) {
    let watches = probes::watches(cluster).await;
    let team = team_with_pipeline(cluster, "waking").await;
    let (cold, mut restarts) = (first_output(&team).await, Vec::new());
    for _ in 0..ROUNDS {
        restarts.push(restart(&team, "/job/one/").await.serving);
    }

    team.patch(json!({"hibernateAfterSeconds": 5})).await;
    let mut wakes = Vec::new();
    for _ in 0..ROUNDS {
        team.wait_until_asleep().await;
        rest().await;
        wakes.push(time_build(&team, "one").await.first_output);
    }
    let basis = "for a restart and a cold build";
    beside("Waking, from a Build to its first output", median(wakes), 1.5, median(restarts) + cold, basis);

    team.wait_until_asleep().await;
    // All that anyone of Bailey's asks about this team's namespaces.
    let about_it =
        json!({"namespaces": [team.namespace, team.build_namespace, "default"], "clusterScope": false});
    let accounts = [
        (&*team.namespace, names::CONTROLLER),
        (names::OPERATOR, names::OPERATOR),
        (names::SYSTEM_NAMESPACE, names::WEBHOOK),
        (names::SYSTEM_NAMESPACE, names::WAKER),
    ];
    let count = |(namespace, name)| Requests::count(&cluster.admin, namespace, name, about_it.clone());
    let counts = join_all(accounts.map(count)).await;
    let so_far = async || join_all(counts.iter().map(Requests::so_far)).await.into_iter().sum::<f64>();
    let before = so_far().await;
    tokio::time::sleep(Duration::from_secs(60)).await;
    at_most("A sleeping team's requests in a minute", so_far().await - before, 0.0, "", "");
    join_all(counts.into_iter().map(Requests::stop)).await;
    at_most("Its watches", probes::watches(cluster).await - watches, 0.0, "", "");
    let pods = team.cluster_admin.kubectl("get pods -o name").await.stdout.lines().count()
        + team.build_pods().await.len();
    at_most("Its pods", pods as f64, 0.0, "", "");
}

/// It leaves its instances, as Kubernetes takes far longer to delete their namespaces than `make down` does.
pub async fn fleet(cluster: &Cluster) {
    let team = team_with_pipeline(cluster, "lone").await;
    let alone = first_output(&team).await;

    let (prefix, admin) = (unique_name("asleep"), &cluster.operator_admin);
    let instance =
        |index| manifest("Instance", &format!("{prefix}-{index}"), json!({"hibernateAfterSeconds": 5}));
    let is_asleep = |it: &Instance| {
        conditions::find(it.conditions(), conditions::READY).is_some_and(|it| it.reason == "Asleep")
    };
    for some in Vec::from_iter((BUILDING..SLEEPING).map(instance)).chunks(AT_ONCE) {
        submit(admin, admin.cluster_api(), some, is_asleep).await;
    }

    // Their builds mostly wait, so that this measures Bailey and not a node with no core to spare.
    let others = join_all((1..BUILDING).map(|_| probes::team(cluster, "building", json!({})))).await;
    for other in &others {
        other.define("long", "node { for (i in 1..60) { sh 'sleep 2; date' } }").await;
    }
    let building = join_all(others.iter().map(|other| run_builds(other, "long", 1)));
    let measured = async {
        tokio::time::sleep(Duration::from_secs(45)).await;
        let system = cluster.admin.in_namespace(names::SYSTEM_NAMESPACE);
        let crowded = first_output(&team).await;
        let memory = async |name| probes::memory(&system, &format!("deployment/{name}"), "Pss").await;
        (
            crowded,
            probes::operator_memory(cluster, "Pss").await + memory(names::WEBHOOK).await,
            memory(names::WAKER).await,
        )
    };
    let (_, (crowded, memory, waker)) = tokio::join!(building, measured);
    let what = format!(
        "Operator and one webhook, with {SLEEPING} teams of which {BUILDING} build and the rest sleep"
    );
    at_most(&what, memory, 150.0, "MiB", "");
    note("One waker beside them", waker, "MiB");
    beside("Submit to first output among them", crowded, 1.2, alone, "alone");
}
