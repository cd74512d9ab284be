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
/// Prints the time, so that first output is timed alike for a pod and a build.
const CLOCK: &str = "date +at=%s.%N";

/// Seconds from submission.
struct Timing {
    first_output: f64,
    result: f64,
}

fn clock_readings(log: &str) -> Vec<f64> {
    log.lines().filter_map(|line| line.strip_prefix("at=")?.parse().ok()).collect()
}

/// It has a volume, as every build does and as a pod's token is.
pub fn bare_pod(cluster: &Cluster, script: &str) -> Value {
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

/// The kubelet starts this one sooner, but no build could do without a volume.
fn without_volumes(mut pod: Value) -> Value {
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

async fn time_build(team: &TestInstance, pipeline: &str) -> Timing {
    let (name, submitted, ended) = run_builds(team, pipeline, 1).await;
    let first_output = clock_readings(&team.log(&name).await)[0] - submitted;
    Timing { first_output, result: ended - submitted }
}

fn stages(count: usize) -> String {
    let stages: String =
        (0..count).map(|it| format!("stage('{it}') {{ steps {{ sh '{CLOCK}' }} }}\n")).collect();
    format!("pipeline {{ agent any; stages {{\n{stages} }} }}")
}

/// Kubernetes takes a moment to clear a pod away, and that should not count against the next.
async fn rest() {
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
}

pub async fn latency(cluster: &Cluster) {
    let team = probes::team(cluster, "latency", json!({})).await;
    team.define("one", &stages(1)).await;
    team.define("five", &stages(5)).await;
    team.define("steps", &format!("node {{ for (i in 0..{STEPS}) {{ sh '{CLOCK}' }} }}")).await;
    let ([mut barest, mut bare, mut one, mut five], mut step) = (<[Vec<_>; 4]>::default(), Vec::new());
    for _ in 0..ROUNDS {
        rest().await;
        barest.push(run_pods(&cluster.admin, &[without_volumes(bare_pod(cluster, CLOCK))]).await);
        rest().await;
        bare.push(run_pods(&cluster.admin, &[bare_pod(cluster, CLOCK)]).await);
        rest().await;
        one.push(time_build(&team, "one").await);
        rest().await;
        five.push(time_build(&team, "five").await);
        let times = clock_readings(&team.log(&run_builds(&team, "steps", 1).await.0).await);
        step.push((times[STEPS as usize] - times[0]) * 1000.0 / f64::from(STEPS));
    }
    let first_output = |timings: &[Timing]| median(timings.iter().map(|it| it.first_output));
    let result = |timings: &[Timing]| median(timings.iter().map(|it| it.result));
    beside_bare("Submit to first output", first_output(&one), 1.5, first_output(&bare));
    note("The same, of a pod with no volume at all", first_output(&barest), "s");
    beside_bare("One step, submit to result", result(&one), 0.7, result(&bare));
    at_most("Five stages, submit to result", result(&five), result(&one) + 0.2, "s", "one step + 0.2 s");
    at_most("Each further `sh` step", median(step), 20.0, "ms", "");
}

pub async fn burst(cluster: &Cluster) {
    let team = probes::team(cluster, "burst", json!({})).await;
    team.configure(json!({"maxConcurrentBuilds": BURST})).await;
    team.define("one", &stages(1)).await;
    rest().await;
    let pods: Vec<_> = (0..BURST).map(|_| bare_pod(cluster, CLOCK)).collect();
    let bare = run_pods(&cluster.admin, &pods).await.result;
    until("the bare pods to go", async || cluster.admin.kubectl("get pods -o name").await.stdout.is_empty())
        .await;
    tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    let (_, submitted, ended) = run_builds(&team, "one", BURST).await;
    beside_bare(&format!("{BURST} builds at once"), ended - submitted, 1.5, bare);
}

fn beside_bare(what: &str, measured: f64, factor: f64, bare: f64) {
    at_most(what, measured, factor * bare, "s", &format!("{factor} x {} bare", amount(bare, "s")));
}
