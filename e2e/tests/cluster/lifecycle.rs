//! Suspending and deleting an Instance.

use bailey_api::BuildResult;
use bailey_e2e::{GATE, TestInstance, jenkinsfile, manifest, until};
use serde_json::json;

#[tokio::test]
async fn suspending_fails_the_builds_that_have_started_and_keeps_the_rest() {
    let team = TestInstance::ready("suspend").await;
    team.define("long", &jenkinsfile("any", GATE)).await;
    team.define("deploy", "input 'Ship?'\necho 'shipped'").await;
    team.define("later", "echo 'after the pause'").await;
    let (running, waiting) = (team.start("long").await, team.start("deploy").await);
    team.wait_for_log(&running, "at the gate").await;
    team.wait_for_build(&waiting, "asking", |build| build.status.iter().any(|it| !it.inputs.is_empty()))
        .await;

    team.patch(json!({"suspended": true})).await;
    team.wait_for_reason("Suspended").await;
    team.controller_admin.kubectl("get pods").await.succeeded().printed("No resources found");
    team.wait_until_no_pod_is_left().await;
    team.developer.kubectl("get pipeline long").await.succeeded();
    let refusal = "spec.answers[0]: the instance is suspended";
    team.developer.bailey(format!("answer {waiting}")).await.failed_with(refusal);
    team.developer.bailey("builds").await.failed_with("error: the instance is suspended");
    let status = team.developer.bailey("status").await;
    status.succeeded().printed("Controller:   suspended").printed("Suspended; it fails once");
    let later = team.developer.create(manifest("Build", "later", json!({"pipeline": "later"}))).await;
    later.succeeded().printed("Warning: the instance is suspended");

    team.patch(json!({"suspended": false})).await;
    team.wait_until_ready().await;
    for build in [&running, &waiting] {
        let status = team.finished(build).await.status.unwrap();
        assert_eq!(status.result, Some(BuildResult::Failure));
        assert!(status.message.as_ref().unwrap().contains("was suspended"), "{status:?}");
    }
    assert!(team.log(&running).await.contains("at the gate"));
    assert!(!team.log(&waiting).await.contains("shipped"));
    assert_eq!(team.finished("later").await.result(), Some(BuildResult::Success));
}

#[tokio::test]
async fn a_retained_instance_comes_back_with_its_history_and_without_its_teams_members() {
    let team = TestInstance::ready_with("retain", json!({"deletionPolicy": "Retain"})).await;
    team.configure(json!({"members": {"developers": [{"kind": "User", "name": "guest"}]}})).await;
    let guest = team.cluster.admin.impersonate("guest", &[]).in_namespace(&team.namespace);
    let is_member = async || guest.kubectl("get pipelines").await.is_success();
    until("the Team's member to have access", is_member).await;
    team.define("hello", &jenkinsfile("none", "echo 'from the first life'")).await;
    let first = team.start("hello").await;
    team.finished(&first).await;
    let credentials = team.job_admin.in_namespace(&team.build_namespace);
    credentials.kubectl("create secret generic kept --from-literal text=x").await.succeeded();

    team.operator_admin.kubectl(format!("delete instance {}", team.name)).await.succeeded();
    team.cluster_admin.kubectl("get statefulset controller").await.failed_with("not found");
    team.cluster_admin.kubectl("get pvc/controller networkpolicy/default-deny").await.succeeded();
    credentials.kubectl("get secret kept").await.failed_with("forbidden");
    team.cluster.operator_admin.bailey("status").await.succeeded().printed(&team.namespace);

    let again = TestInstance::create(&team.cluster, &team.name, json!({})).await;
    again.wait_until_ready().await;
    credentials.kubectl("get secret kept").await.succeeded();
    assert!(again.log(&first).await.contains("from the first life"));
    let second = again.finished(&again.start("hello").await).await;
    assert_eq!(second.status.unwrap().number, Some(2));

    guest.kubectl("get pipelines").await.failed_with("forbidden");
    let message = again.wait_for_reason("Running").await;
    let (notice, command) = message.split_once("run: kubectl ").unwrap();
    assert!(notice.contains("the Team's members have no access"), "{notice}");
    again.controller_admin.bailey("status").await.succeeded().printed(command);
    again.controller_admin.kubectl(command).await.succeeded();
    until("the confirmed member to have access", is_member).await;
}

#[tokio::test]
async fn the_policy_counts_as_it_stands_when_the_instance_is_deleted() {
    let team = TestInstance::suspended("delete", json!({"deletionPolicy": "Delete"})).await;
    let namespaces = format!("get namespace {} {} --ignore-not-found", team.namespace, team.build_namespace);
    let delete = format!("delete instance {}", team.name);
    team.patch(json!({"deletionPolicy": "Retain"})).await;
    team.operator_admin.kubectl(&delete).await.succeeded();
    assert_eq!(team.cluster_admin.kubectl(&namespaces).await.stdout.matches("Active").count(), 2);

    let spec = json!({"suspended": true, "deletionPolicy": "Retain"});
    let again = TestInstance::create(&team.cluster, &team.name, spec).await;
    again.wait_for_reason("Suspended").await;
    again.patch(json!({"deletionPolicy": "Delete"})).await;
    again.operator_admin.kubectl(&delete).await.succeeded();
    assert_eq!(again.cluster_admin.kubectl(&namespaces).await.succeeded().stdout, "");
}
