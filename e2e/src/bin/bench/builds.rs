//! How long a build takes, beside a bare pod of the same image.

use bailey_api::{Build, BuildResult};
use bailey_e2e::{Actor, Cluster, TestInstance, manifest, unique_name, until};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use crate::probes;
use crate::report::{amount, at_most, median, note};
use crate::timeline::submit;

const ROUNDS: usize = 5;
const BURST: usize = 50;
const STEPS: u32 = 200;
const WITH_VOLUME: &str = "with an `emptyDir`";
/// Prints the time, so that first output is timed alike for a pod and a build.
const CLOCK: &str = "date +at=%s.%N";

/// Seconds from submission.
pub struct Timing {
    pub first_output: f64,
    result: f64,
}

fn clock_readings(log: &str) -> Vec<f64> {
    log.lines().filter_map(|line| line.strip_prefix("at=")?.parse().ok()).collect()
}

/// It has a volume, as every build does and as a pod's token is.
pub fn pod_with_volume(cluster: &Cluster, script: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": unique_name("bare")}, "spec": {
        "restartPolicy": "Never",
        "automountServiceAccountToken": false,
        "terminationGracePeriodSeconds": 0,
        "volumes": [{"name": "work", "emptyDir": {}}],
        "containers": [{
            "name": "step",
            "image": cluster.images.debian,
            "command": ["sh", "-c", script],
            "volumeMounts": [{"name": "work", "mountPath": "/work"}],
        }],
    }})
}

/// It has no volume and no token, so the kubelet starts it soonest.
fn bare_pod(cluster: &Cluster, script: &str) -> Value {
    let mut pod = pod_with_volume(cluster, script);
    pod["spec"]["volumes"].take();
    pod["spec"]["containers"][0]["volumeMounts"].take();
    pod
}

async fn run_pods(admin: &Actor, pods: &[Value]) -> Timing {
    let has_succeeded = |pod: &Pod| pod.status.iter().any(|it| it.phase.as_deref() == Some("Succeeded"));
    let (submitted, ended) = submit(admin, admin.api(), pods, has_succeeded).await;
    let log = admin.kubectl(format!("logs {}", pods[0]["metadata"]["name"])).await;
    admin
        .kubectl("delete -f -")
        .stdin(json!({"apiVersion": "v1", "kind": "List", "items": pods}).to_string())
        .await
        .succeeded();
    Timing { first_output: clock_readings(&log.stdout)[0] - submitted, result: ended - submitted }
}

/// Has a developer submit builds of a Pipeline. It gives the first one's name, and the times of `submit`.
pub async fn run_builds(team: &TestInstance, pipeline: &str, count: usize) -> (String, f64, f64) {
    let batch = unique_name(pipeline);
    let build = |index| manifest("Build", &format!("{batch}-{index}"), json!({"pipeline": pipeline}));
    let builds: Vec<_> = (0..count).map(build).collect();
    let has_ended = |build: &Build| {
        assert!(build.result().is_none_or(|result| result == BuildResult::Success), "{:?}", build.status);
        build.result().is_some()
    };
    let (submitted, ended) = submit(&team.developer, team.developer.api(), &builds, has_ended).await;
    (format!("{batch}-0"), submitted, ended)
}

pub async fn time_build(team: &TestInstance, pipeline: &str) -> Timing {
    let (name, submitted, ended) = run_builds(team, pipeline, 1).await;
    let first_output = clock_readings(&team.log(&name).await)[0] - submitted;
    Timing { first_output, result: ended - submitted }
}

pub fn stages(count: usize) -> String {
    let stages: String =
        (0..count).map(|it| format!("stage('{it}') {{ steps {{ sh '{CLOCK}' }} }}\n")).collect();
    format!("pipeline {{ agent any; stages {{\n{stages} }} }}")
}

/// Kubernetes takes a moment to clear a pod away, and that should not count against the next.
pub async fn rest() {
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
}

pub async fn latency(cluster: &Cluster) {
    let team = probes::team(cluster, "latency", json!({})).await;
    team.define("one", &stages(1)).await;
    team.define("five", &stages(5)).await;
    team.define("steps", &format!("node {{ for (i in 0..{STEPS}) {{ sh '{CLOCK}' }} }}")).await;
    let warm_team = probes::team(cluster, "warm", json!({})).await;
    warm_team.configure(json!({"warmPods": 1})).await;
    warm_team.define("one", &stages(1)).await;
    run_builds(&warm_team, "one", 1).await;

    let [mut bare, mut with_volume, mut warm, mut one, mut five] = <[Vec<_>; 5]>::default();
    let mut step = Vec::new();
    for _ in 0..ROUNDS {
        warm_team.warm_pods(1, &[]).await;
        rest().await;
        warm.push(time_build(&warm_team, "one").await);
        warm_team.warm_pods(1, &[]).await;
        rest().await;
        bare.push(run_pods(&cluster.admin, &[bare_pod(cluster, CLOCK)]).await);
        rest().await;
        with_volume.push(run_pods(&cluster.admin, &[pod_with_volume(cluster, CLOCK)]).await);
        rest().await;
        one.push(time_build(&team, "one").await);
        rest().await;
        five.push(time_build(&team, "five").await);
        let times = clock_readings(&team.log(&run_builds(&team, "steps", 1).await.0).await);
        step.push((times[STEPS as usize] - times[0]) * 1000.0 / f64::from(STEPS));
    }
    let first_output = |timings: &[Timing]| median(timings.iter().map(|it| it.first_output));
    let result = |timings: &[Timing]| median(timings.iter().map(|it| it.result));
    note("A bare pod, submit to first output", first_output(&bare), "s");
    note("The same, with an `emptyDir`", first_output(&with_volume), "s");
    beside("Submit to first output, warm", first_output(&warm), 0.4, first_output(&bare), "bare");
    beside("One step, submit to result, warm", result(&warm), 0.15, result(&bare), "bare");
    beside("Submit to first output, cold", first_output(&one), 1.2, first_output(&with_volume), WITH_VOLUME);
    beside("One step, submit to result, cold", result(&one), 0.7, result(&with_volume), WITH_VOLUME);
    at_most("Five stages, submit to result", result(&five), result(&one) + 0.2, "s", "one step + 0.2 s");
    at_most("Each further `sh` step", median(step), 20.0, "ms", "");
}

pub async fn burst(cluster: &Cluster) {
    let team = probes::team(cluster, "burst", json!({})).await;
    team.configure(json!({"maxConcurrentBuilds": BURST})).await;
    team.define("one", &stages(1)).await;
    let of_pods = async |pod: fn(&Cluster, &str) -> Value| {
        let pods: Vec<_> = (0..BURST).map(|_| pod(cluster, CLOCK)).collect();
        let seconds = run_pods(&cluster.admin, &pods).await.result;
        until("the pods to go", async || cluster.admin.kubectl("get pods -o name").await.stdout.is_empty())
            .await;
        tokio::time::sleep(std::time::Duration::from_secs(10)).await;
        seconds
    };
    rest().await;
    let (bare, with_volume) = (of_pods(bare_pod).await, of_pods(pod_with_volume).await);
    let (_, submitted, ended) = run_builds(&team, "one", BURST).await;
    beside(&format!("{BURST} builds at once, cold"), ended - submitted, 1.25, bare, "bare");
    note(&format!("{BURST} pods with an `emptyDir`"), with_volume, "s");
}

pub fn beside(what: &str, measured: f64, factor: f64, baseline: f64, basis: &str) {
    at_most(what, measured, factor * baseline, "s", &format!("{factor} x {} {basis}", amount(baseline, "s")));
}
