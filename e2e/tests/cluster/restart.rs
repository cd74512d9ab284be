//! A build outlives its controller: each step runs once, and each line is kept and streamed once.

use bailey_e2e::{GATE, TestInstance, jenkinsfile, until};

use crate::faults::inject::crash_controller;

/// Each step leaves a mark when it starts. The middle one counts aloud until the gate opens.
const STEPS: &str = r#"
    sh 'echo first >>marks'
    echo 'between the steps'
    sh '''set +x
        echo second >>marks
        n=0
        until [ -e /tmp/gate ]; do n=$((n + 1)); echo "line $n"; sleep 0.05; done
        echo "counted to $n"'''
    sh 'set +x; echo third >>marks; echo marks: $(cat marks)'
"#;

async fn kill_controller(team: &TestInstance) {
    crash_controller(team).await;
    let exit_code = "get pod controller-0 -o jsonpath={.status.containerStatuses[0]..terminated.exitCode}";
    until("the controller to be killed", async || {
        team.controller_admin.kubectl(exit_code).await.stdout.contains("137")
    })
    .await;
}

async fn replace_controller(team: &TestInstance) {
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
}

async fn survives(topic: &str, disaster: impl AsyncFnOnce(&TestInstance)) {
    let team = TestInstance::ready(topic).await;
    team.define("count", &jenkinsfile("any", STEPS)).await;
    let mut build = team.developer.bailey("build count").spawn();
    build.wait_for("line 10\n").await;
    disaster(&team).await;
    team.open_gate().await;

    let streamed = build.finish().await;
    streamed.succeeded().printed("\nmarks: first second third\n");
    let log = team.log("count#1").await;
    assert_eq!(streamed.stdout, log);
    assert_eq!(log.matches("between the steps").count(), 1, "{log}");
    let numbers = |prefix| log.lines().filter_map(move |line| line.strip_prefix(prefix)?.parse::<u32>().ok());
    let last = numbers("counted to ").next().unwrap();
    assert!(numbers("line ").eq(1..=last), "{log}");
    team.wait_until_no_pod_is_left().await;
}

#[tokio::test]
async fn a_build_survives_a_controller_killed_mid_step() {
    survives("killed", kill_controller).await;
}

#[tokio::test]
async fn a_build_survives_a_controller_replaced_mid_step() {
    survives("replaced", replace_controller).await;
}

#[tokio::test]
async fn the_queue_and_the_numbering_survive_a_restart() {
    let team = TestInstance::ready("requeue").await;
    team.configure(serde_json::json!({"maxConcurrentBuilds": 1})).await;
    team.define("slow", &jenkinsfile("any", GATE)).await;
    team.define("quick", "echo \"number ${env.BUILD_NUMBER}\"").await;
    let slow = team.start("slow").await;
    team.wait_for_log(&slow, "at the gate\n").await;
    let queued = team.start("quick").await;
    team.wait_for_build(&queued, "numbered", |build| build.number().is_some()).await;

    replace_controller(&team).await;
    team.open_gate().await;
    assert!(team.log(&queued).await.contains("number 1\n"));
    team.developer.bailey("build quick").await.succeeded().printed("number 2\n");
}
