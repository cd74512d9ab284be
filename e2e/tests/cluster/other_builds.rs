//! How a build finds another job, holds its builds back, and sees the earlier builds of its own.

use bailey_api::{Build, BuildResult};
use bailey_e2e::{Gitea, TestInstance, eventually, manifest};
use kube::ResourceExt;
use serde_json::json;

async fn builds_of(team: &TestInstance, pipeline: &str) -> Vec<Build> {
    let all = team.developer.api::<Build>().list(&Default::default()).await.unwrap().items;
    all.into_iter().filter(|build| build.spec.pipeline.as_deref() == Some(pipeline)).collect()
}

/// The name of a build of `pipeline`, once one says `text`.
async fn saying(team: &TestInstance, pipeline: &str, text: &str) -> String {
    let says =
        |build: &Build| build.status.iter().filter_map(|it| it.message.as_ref()).any(|it| it.contains(text));
    let found = async || builds_of(team, pipeline).await.into_iter().find(says);
    eventually(&format!("a build of {pipeline} to say '{text}'"), found).await.name_any()
}

/// The log of the first build of `pipeline`, once it has succeeded.
async fn first_log(team: &TestInstance, pipeline: &str) -> String {
    let found = async || builds_of(team, pipeline).await.pop();
    let name = eventually(&format!("a build of {pipeline}"), found).await.name_any();
    let log = team.log(&name).await;
    assert_eq!(team.finished(&name).await.result(), Some(BuildResult::Success), "{log}");
    log
}

#[tokio::test]
async fn a_branch_finds_another_pipelines_branch_and_no_job_that_is_not_there() {
    let (gitea, team) = Gitea::with_team("job-names").await;
    let service = "currentBuild.description = currentBuild.buildCauses.collect { \"$it._class $it.upstreamProject\" }[0]";
    let caller = r#"for (name in ['svc/main', 'shop/service/main', '../Shop/Service/main', 'svc/gone', 'absent', 'svc']) {
        try { def it = build name; echo "$name: $it.fullProjectName $it.number by $it.description" }
        catch (e) { echo "$name: $e.message" }
    }"#;
    for (name, full_name, script) in [("svc", "Shop/Service", service), ("mono", "Mono", caller)] {
        gitea.create_repository(name, false).await;
        gitea.push("owner", name, "main", "Start", &[("Jenkinsfile", script)]).await;
        let spec = json!({"fullName": full_name, "git": {"url": gitea.url(name)}, "multibranch": {}});
        team.job_admin.apply(manifest("Pipeline", name, spec)).await.succeeded();
        first_log(&team, name).await;
    }

    let log = first_log(&team, "mono").await;
    let by = "by org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause Mono/main";
    for line in [
        &format!("svc/main: Shop/Service/main 2 {by}"),
        "shop/service/main: Shop/Service/main 3",
        "../Shop/Service/main: Shop/Service/main 4",
        "svc/gone: No item named svc/gone found",
        "absent: No item named absent found",
        "svc: svc is multibranch",
    ] {
        assert!(log.contains(line), "no {line:?} in:\n{log}");
    }
    assert_eq!((builds_of(&team, "mono").await.len(), builds_of(&team, "svc").await.len()), (1, 4));
}

#[tokio::test]
async fn a_build_that_is_held_back_lets_others_by_and_a_milestone_stops_one_that_passed_none() {
    let team = TestInstance::ready("held-back").await;
    team.define(
        "teardown",
        "properties([disableConcurrentBuilds()]); echo \"after ${currentBuild.previousBuild}\"",
    )
    .await;
    team.define("later", "build job: 'teardown', wait: false, quietPeriod: 3600").await;
    team.developer.bailey("build later").await.succeeded();
    saying(&team, "teardown", "quiet period").await;
    team.developer.bailey("build teardown").await.succeeded().printed("after null");

    team.define("rare", "properties([rateLimitBuilds([count: 1, durationName: 'day'])])").await;
    team.developer.bailey("build rare").await.succeeded();
    let second = team.start("rare").await;
    saying(&team, "rare", "rate limit").await;
    team.developer.bailey(format!("abort {second}")).await.succeeded();
    assert_eq!(team.finished(&second).await.result(), Some(BuildResult::Aborted));

    let deploy = r#"if (currentBuild.number == 1) { input 'Go?' }
        def older = currentBuild.previousBuild
        echo "before: $older.result"
        milestone 1
        waitUntil { older.result != null }
        echo "after: $older.result""#;
    team.define("deploy", deploy).await;
    team.start("deploy").await;
    saying(&team, "deploy", "Waiting for input").await;
    team.developer
        .bailey("build deploy")
        .await
        .succeeded()
        .printed("before: null")
        .printed("after: NOT_BUILT");
}
