//! A build's course: the queue, abort, time-outs, executors and retention.

use bailey_api::{Build, BuildPhase, BuildResult};
use bailey_e2e::{GATE, TestInstance, jenkinsfile, manifest, until};
use serde_json::json;

#[tokio::test]
async fn a_developer_aborts_a_build_and_its_post_section_runs() {
    let team = TestInstance::ready("abort").await;
    let script = format!(
        "pipeline {{ agent any; stages {{ stage('Wait') {{ steps {{ {GATE} }} }} }}
            post {{ aborted {{ sh 'echo tidied up' }} }} }}"
    );
    team.define("wait", &script).await;
    let mut running = team.job_admin.bailey("build wait").spawn();
    running.wait_for("at the gate\n").await;

    team.developer.bailey("abort wait#1").await.succeeded().printed("Aborting");
    let output = running.finish().await;
    output.failed_with("ABORTED").printed("Aborted by dave").printed("\ntidied up\n");
    team.developer.bailey("abort wait#1").await.succeeded().printed("already finished: ABORTED");
    team.wait_until_no_pod_is_left().await;
}

#[tokio::test]
async fn deleting_a_running_build_removes_its_pod() {
    let team = TestInstance::ready("delete").await;
    team.define("wait", &jenkinsfile("any", GATE)).await;
    let build = team.start("wait").await;
    team.wait_for_log(&build, "at the gate\n").await;
    team.job_admin.kubectl(format!("delete build {build}")).await.succeeded();
    team.wait_until_no_pod_is_left().await;
}

#[tokio::test]
async fn builds_over_the_limit_wait_their_turn() {
    let team = TestInstance::ready("queue").await;
    team.configure(json!({"maxConcurrentBuilds": 1})).await;
    team.define("wait", &jenkinsfile("any", GATE)).await;
    let (first, second, third) =
        (team.start("wait").await, team.start("wait").await, team.start("wait").await);
    team.wait_for_log(&first, "at the gate\n").await;

    let has_reason = |build: &Build| build.status.as_ref().is_some_and(|status| status.message.is_some());
    for name in [&second, &third] {
        let status = team.wait_for_build(name, "queued with a reason", has_reason).await.status.unwrap();
        assert_eq!(status.phase, BuildPhase::Queued);
    }
    assert_eq!(team.build_pods().await.len(), 1);

    team.developer.bailey(format!("abort {second}")).await.succeeded();
    assert_eq!(team.finished(&second).await.result(), Some(BuildResult::Aborted));
    team.open_gate().await;
    team.wait_for_log(&third, "at the gate\n").await;
    assert_eq!(team.finished(&first).await.result(), Some(BuildResult::Success));
    assert!(!team.log(&second).await.contains("at the gate"));
}

#[tokio::test]
async fn a_build_that_takes_too_long_is_aborted() {
    let team = TestInstance::ready("timeout").await;
    team.configure(json!({"buildTimeoutSeconds": 5})).await;
    team.job_admin
        .build(jenkinsfile("any", GATE))
        .await
        .failed_with("ABORTED")
        .printed("Timed out after 5 s");
    team.wait_until_no_pod_is_left().await;
}

#[tokio::test]
async fn an_executor_shadows_the_cluster_executor_of_its_name() {
    let team = TestInstance::ready("shadow").await;
    let script = jenkinsfile("any", "sh 'set +x; command -v git || echo no git here'");
    let executors = |build: Build| build.status.unwrap().executors;

    let shared = team.job_admin.build(&script).words("-o json").await;
    assert_eq!(executors(shared.succeeded().printed("/usr/bin/git").json()), ["ClusterExecutor/default"]);

    let own = manifest("Executor", "default", json!({"image": team.cluster.images.busybox}));
    team.controller_admin.apply(own).await.succeeded();
    let shadowed = team.job_admin.build(&script).words("-o json").await;
    assert_eq!(executors(shadowed.succeeded().printed("\nno git here\n").json()), ["Executor/default"]);

    let unknown = team.job_admin.build(jenkinsfile("{ label 'mainframe' }", "sh 'true'")).await;
    unknown.failed_with("no executor").printed("mainframe");
}

#[tokio::test]
async fn retention_deletes_old_builds_but_not_the_last_good_one_or_the_numbering() {
    let team = TestInstance::ready("retention").await;
    let script = "properties([buildDiscarder(logRotator(numToKeepStr: '2', artifactNumToKeepStr: '1'))])
        node { writeFile file: 'out.txt', text: 'made'; archiveArtifacts 'out.txt' }
        echo \"number $BUILD_NUMBER\"
        if (BUILD_NUMBER != '2') error 'broken'";
    team.define("count", script).await;
    let oldest = team.start("count").await;
    team.finished(&oldest).await;
    for _ in 0..4 {
        team.finished(&team.start("count").await).await;
    }

    let builds = team.developer.api::<Build>();
    until("the oldest Build to go", async || builds.get_opt(&oldest).await.unwrap().is_none()).await;
    until("a log to go", async || team.developer.bailey("logs count#3").await.stderr.contains("Not Found"))
        .await;
    let has_artifact = async |number| {
        team.developer
            .bailey(format!("artifacts count#{number}"))
            .await
            .succeeded()
            .stdout
            .contains("out.txt")
    };
    until("an artifact to go", async || !has_artifact(4).await).await;
    assert!(has_artifact(2).await && has_artifact(5).await);
    assert!(team.log("count#4").await.contains("number 4\n"));
    team.developer.bailey("build count").await.failed_with("number 6\n");
}

#[tokio::test]
#[ignore = "slow: it runs more builds than etcd keeps"]
async fn a_log_outlives_its_build_in_etcd() {
    let team = TestInstance::ready("history").await;
    team.define("count", "echo \"number ${env.BUILD_NUMBER}\"").await;
    let oldest = team.start("count").await;
    team.finished(&oldest).await;
    for _ in 0..25 {
        team.start("count").await;
    }

    let builds = team.developer.api::<Build>();
    until("the oldest Build to leave etcd", async || builds.get_opt(&oldest).await.unwrap().is_none()).await;
    assert!(team.log(&oldest).await.contains("number 1\n"));
}
