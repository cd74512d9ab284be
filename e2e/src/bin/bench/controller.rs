//! What Bailey costs while nothing runs.

use std::time::Duration;

use bailey_api::names::{self, CONTROLLER, CONTROLLER_POD, HTTP_PORT};
use bailey_e2e::{Cluster, TestInstance, jenkinsfile, manifest};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, ResourceExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::builds::run_builds;
use crate::probes::{self, Requests};
use crate::report::{at_most, median, note};
use crate::timeline::{all_become, now};

const HISTORY: usize = 5000;
/// Each batch has ended before the next comes, as a history grows over time.
const BATCH: usize = 100;

pub async fn memory(team: &TestInstance) -> f64 {
    probes::memory(&team.cluster_admin, CONTROLLER_POD, "Pss").await
}

pub async fn idle(cluster: &Cluster) {
    let team = probes::team(cluster, "idle", json!({})).await;
    team.define("hello", &jenkinsfile("any", "sh 'echo hello'")).await;
    run_builds(&team, "hello", 1).await;
    let requests = Requests::count(&cluster.admin, &team.namespace, CONTROLLER, json!({})).await;
    tokio::time::sleep(Duration::from_secs(3)).await;
    let before = requests.so_far().await;
    tokio::time::sleep(Duration::from_secs(60)).await;
    let asked = requests.so_far().await - before;
    requests.stop().await;

    let system = cluster.admin.in_namespace(names::SYSTEM_NAMESPACE);
    let webhook = probes::memory(&system, "deployment/bailey-webhook", "Pss").await;
    let shared = webhook + probes::operator_memory(cluster, "Pss").await;
    at_most("Operator and one webhook, idle", shared, 40.0, "MiB", "");
    at_most("A controller alone on its node, idle after a build", memory(&team).await, 15.0, "MiB", "");
    let own = probes::memory(&team.cluster_admin, CONTROLLER_POD, "Anonymous").await;
    at_most("Of which private", own, 4.0, "MiB", "");
    at_most("Its requests to the API server in a minute", asked, 0.0, "", "");
}

pub async fn long_history(cluster: &Cluster) {
    let team = probes::team(cluster, "history", json!({})).await;
    let spec = json!({"script": "stage('Greet') { echo 'hello' }", "retention": {"builds": HISTORY}});
    team.job_admin.apply(manifest("Pipeline", "hello", spec)).await.succeeded();
    for _ in 0..HISTORY / BATCH {
        run_builds(&team, "hello", BATCH).await;
    }

    let is_pruned = async || team.developer.kubectl("get builds -o name").await.stdout.lines().count() <= 20;
    bailey_e2e::until("old Builds to leave etcd", is_pruned).await;
    at_most(&format!("A controller that has run {HISTORY} builds"), memory(&team).await, 60.0, "MiB", "");

    let mut restarts = Vec::new();
    for _ in 0..5 {
        restarts.push(restart(&team, "/job/hello/").await);
    }
    assert!(team.log("hello#1").await.contains("hello"), "the history is not whole");
    let time = |pick: fn(&Restart) -> f64| median(restarts.iter().map(pick));
    at_most("From its pod's deletion to serving again", time(|it| it.serving), 2.0, "s", "");
    note("Of which its own start, with reading the history", time(|it| it.serving - it.starting), "s");
    at_most("The same, until the kubelet's probe has it Ready", time(|it| it.ready), 2.0, "s", "");
    note("Its memory after that", memory(&team).await, "MiB");
}

/// In seconds from the pod's deletion.
pub struct Restart {
    pub starting: f64,
    /// It has answered with the page.
    pub serving: f64,
    ready: f64,
}

pub async fn restart(team: &TestInstance, page: &str) -> Restart {
    let token = team.developer.bailey("token").await.succeeded().stdout.trim().to_owned();
    let pods = team.cluster_admin.api::<Pod>();
    let old = pods.get(CONTROLLER_POD).await.expect("the controller runs").uid();
    let is_ready = |pod: &Pod| {
        let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
        pod.uid() != old && conditions.any(|it| it.type_ == "Ready" && it.status == "True")
    };
    tokio::time::sleep(Duration::from_secs(3)).await;
    let deleted = now();
    pods.delete(CONTROLLER_POD, &Default::default()).await.expect("an admin may delete it");
    let served = async {
        while pods.get_opt(CONTROLLER_POD).await.expect("it answers").is_none_or(|pod| pod.uid() == old)
            || !serves(&pods, page, &token).await.unwrap_or_default()
        {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        now()
    };
    let (served, ready) =
        tokio::join!(served, all_become(pods.clone(), [CONTROLLER_POD.into()].into(), is_ready));

    let log = team.cluster_admin.kubectl(format!("logs {CONTROLLER_POD}")).await.stdout;
    let mut lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let line = lines.find(|line| line["message"] == "starting").expect("the controller says so");
    let started: jiff::Timestamp = serde_json::from_value(line["timestamp"].clone()).expect("it is a time");
    let starting = started.as_duration().as_secs_f64() - deleted;
    Restart { starting, serving: served - deleted, ready: ready - deleted }
}

/// kubectl would wait until the kubelet has reported the pod as running.
async fn serves(pods: &Api<Pod>, page: &str, token: &str) -> Option<bool> {
    let mut forward = pods.portforward(CONTROLLER_POD, &[HTTP_PORT]).await.ok()?;
    let mut stream = forward.take_stream(HTTP_PORT)?;
    let request = format!("GET {page} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n");
    stream.write_all(request.as_bytes()).await.ok()?;
    let mut status = [0; 12];
    tokio::time::timeout(Duration::from_secs(1), stream.read_exact(&mut status)).await.ok()?.ok()?;
    Some(status == *b"HTTP/1.1 200")
}
