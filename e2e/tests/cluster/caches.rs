//! A Pipeline's caches last from build to build, and nobody else gets them.

use bailey_e2e::{GATE, Gitea, TestInstance, jenkinsfile, manifest, until};
use serde_json::{Value, json};

/// Prints what earlier builds left, and leaves a mark of its own.
const VISIT: &str =
    r#"sh 'set +x; echo "found [$(ls /cache | xargs)]"; touch "/cache/${BRANCH_NAME:-$BUILD_NUMBER}"'"#;

async fn define(team: &TestInstance, name: &str, mut spec: Value) {
    spec["caches"] = json!([{"name": "deps", "path": "/cache", "size": "1Gi", "copies": 1}]);
    team.define_with(name, spec).await;
}

async fn claims(team: &TestInstance) -> Vec<String> {
    let list = format!("get pvc -n {} -o jsonpath={{.items[*].metadata.name}}", team.build_namespace);
    team.controller_admin.kubectl(list).await.succeeded().stdout.split_whitespace().map(Into::into).collect()
}

#[tokio::test]
async fn a_cache_is_one_pipelines_and_one_pods_at_a_time() {
    let team = TestInstance::ready("cache").await;
    let script = format!("node {{ {VISIT}; if (env.BUILD_NUMBER == '2') {{ {GATE} }} }}");
    define(&team, "app", json!({"script": script})).await;
    team.developer.bailey("build app").await.succeeded().printed("found []\n");
    team.wait_until_no_pod_is_left().await;
    let mut second = team.developer.bailey("build app").spawn();
    assert!(second.wait_for("at the gate\n").await.contains("found [1]\n"));

    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    let third = team.start("app").await;
    let log = team.log(&third).await;
    assert!(log.contains("other pods have all of its copies") && log.contains("found []\n"), "{log}");
    team.open_gate().await;
    second.finish().await.succeeded();
    team.wait_until_no_pod_is_left().await;
    team.developer.bailey("build app").await.succeeded().printed("found [1 2]\n");

    let [claim] = &claims(&team).await[..] else { panic!("expected one claim") };
    let volume = format!("{{name: theirs, persistentVolumeClaim: {{claimName: {claim}}}}}");
    let agent = format!("{{ kubernetes {{ yaml 'spec: {{volumes: [{volume}]}}' }} }}");
    team.job_admin.build(jenkinsfile(&agent, "sh 'true'")).await.failed_with("may not name bailey-cache-*");
    define(&team, "other", json!({"script": script})).await;
    team.developer.bailey("build other").await.succeeded().printed("found []\n");

    team.job_admin.kubectl("delete pipeline app").await.succeeded();
    until(
        "only the other's cache to be left",
        async || matches!(&claims(&team).await[..], [left] if left != claim),
    )
    .await;
}

#[tokio::test]
async fn the_default_branch_shares_no_cache_and_a_build_goes_on_without_one() {
    let (gitea, team) = Gitea::with_team("fork-cache").await;
    gitea.create_repository("app", false).await;
    gitea.push("owner", "app", "main", "Start", &[("Jenkinsfile", &format!("node {{ {VISIT} }}"))]).await;
    gitea.api("visitor", "repos/owner/app/forks", Some(json!({}))).await;
    gitea.push("visitor", "app", "mine", "Mine", &[]).await;
    gitea.push("owner", "app", "topic", "Topic", &[]).await;
    let request = json!({"title": "Mine", "head": "visitor:mine", "base": "main"});
    gitea.api("visitor", "repos/owner/app/pulls", Some(request)).await;
    let spec = json!({"git": {"url": gitea.url("app")}, "forge": {"type": "Gitea"}, "multibranch": {"trustForks": true}});
    define(&team, "app", spec).await;
    for job in ["app/main", "app/topic", "app/PR-1"] {
        until(job, async || team.developer.bailey(format!("logs {job}#1 --follow")).await.is_success()).await;
    }
    let found = "wait pipeline/app --for=condition=Ready --timeout=2m";
    team.developer.kubectl(found).await.succeeded();
    team.wait_until_no_pod_is_left().await;
    team.developer
        .bailey("build app/PR-1")
        .await
        .succeeded()
        .printed("a fork's pull request")
        .printed("found []\n");
    team.developer.bailey("build app/main").await.succeeded().printed("found [main]\n");
    team.developer.bailey("build app/topic").await.succeeded().printed("found [topic]\n");

    team.patch(json!({"quota": {"hard": {"persistentvolumeclaims": 2}}})).await;
    let is_lowered = "wait quota/bailey --for=jsonpath={.status.hard.persistentvolumeclaims}=2 --timeout=2m";
    team.cluster_admin.in_namespace(&team.build_namespace).kubectl(is_lowered).await.succeeded();
    define(&team, "second", json!({"script": format!("node {{ {VISIT} }}")})).await;
    team.developer.bailey("build second").await.succeeded().printed("exceeded quota").printed("found []\n");
}

#[tokio::test]
async fn a_full_cache_makes_room() {
    assert!(
        bailey_e2e::node::is_local(),
        "only the local cluster has the StorageClass `limited`; skip this test on others"
    );
    let team = TestInstance::ready("full-cache").await;
    let download = "sh 'head -c ${SIZE}M /dev/zero >/cache/part || { rm /cache/part; exit 1; }; mv /cache/part /cache/$BUILD_NUMBER'";
    let script = format!(
        "node {{ withEnv([\"SIZE=${{[4, 4, 6, 6, 6][currentBuild.number - 1]}}\"]) {{ {VISIT}; {download} }} }}"
    );
    let cache =
        json!({"name": "deps", "path": "/cache", "size": "10Mi", "copies": 1, "storageClassName": "limited"});
    team.job_admin
        .apply(manifest("Pipeline", "app", json!({"script": script, "caches": [cache]})))
        .await
        .succeeded();
    let build = async || {
        team.wait_until_no_pod_is_left().await;
        team.developer.bailey("build app").await
    };
    let evicted = "Cache deps is short of room";

    build().await.succeeded();
    // A third of these would not fit.
    build().await.succeeded().printed("found [1]\n").printed(evicted);
    build().await.succeeded().printed("found []\n");
    // Nothing foretold this one, and it leaves the volume as it found it.
    assert!(!build().await.printed("No space left").printed(evicted).is_success());
    build().await.succeeded().printed("found []\n");
}
