//! Pods that are started before their builds, and what they must not carry from one to the next.

use bailey_e2e::{GATE, TestInstance, jenkinsfile, manifest};
use serde_json::json;

/// Runs a Pipeline, and gives its pod's name and its log.
async fn run(team: &TestInstance, pipeline: &str) -> (String, String) {
    let log = team.developer.bailey(format!("build {pipeline}")).await.succeeded().stdout.clone();
    let pod = log.lines().find_map(|line| line.strip_prefix("Running on ")?.split(' ').next()).unwrap();
    (pod.into(), log)
}

#[tokio::test]
async fn each_kind_of_agent_gets_a_pod_that_was_started_for_it_and_serves_once() {
    let team = TestInstance::ready("warm").await;
    team.configure(json!({"warmPods": 3})).await;
    let busybox = &team.cluster.images.busybox;
    let agents = [
        ("plain", "any".to_owned()),
        ("image", format!("{{ docker '{busybox}' }}")),
        ("pod", "{ kubernetes { yaml 'spec: {hostname: chosen}' } }".into()),
    ];
    for (name, agent) in &agents {
        team.define(name, &jenkinsfile(agent, "sh 'test ! -e /tmp/mark; touch /tmp/mark'")).await;
        assert!(run(&team, name).await.0.starts_with(name));
    }
    let mut warm = team.warm_pods(3, &[]).await;
    for (name, _) in &agents {
        let (pod, log) = run(&team, name).await;
        assert!(warm.contains(&pod), "{log}");
        warm = team.warm_pods(3, &[pod]).await;
    }

    // A restart keeps both the pods and a claim.
    team.define("plain", &jenkinsfile("any", &format!("{GATE}; sh 'echo done'"))).await;
    let mut build = team.developer.bailey("build plain").spawn();
    let log = build.wait_for("at the gate\n").await;
    let claimed = warm.into_iter().find(|pod| log.contains(pod)).unwrap();
    let warm = team.warm_pods(3, &[]).await;
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    let open = format!("exec -n {} {claimed} -c build -- touch /tmp/gate", team.build_namespace);
    team.controller_admin.kubectl(open).await.succeeded();
    build.finish().await.succeeded();
    assert_eq!(team.warm_pods(3, &[]).await, warm);

    let executor =
        json!({"image": team.cluster.images.debian, "podTemplate": {"spec": {"subdomain": "new"}}});
    team.controller_admin.apply(manifest("Executor", "default", executor)).await.succeeded();
    team.warm_pods(3, &warm).await;
    team.configure(json!({"warmPods": 0})).await;
    team.wait_until_no_pod_is_left().await;
}

#[tokio::test]
async fn a_warm_pod_keeps_to_the_limits_that_hold_when_it_is_claimed() {
    let team = TestInstance::ready("warm-limits").await;
    let in_builds = team.job_admin.in_namespace(&team.build_namespace);
    team.configure(json!({"warmPods": 2})).await;
    team.add_credential("deploy", json!({"text": "first-secret"})).await;
    in_builds.kubectl("annotate secret deploy bailey.ci/pipelines=release").await.succeeded();
    let yaml = "spec: {containers: [{name: jnlp, envFrom: [{secretRef: {name: deploy}}]}]}";
    let script = jenkinsfile(&format!("{{ kubernetes {{ yaml '{yaml}' }} }}"), "sh 'echo ${#text} $text'");
    team.define("release", &script).await;
    team.define("other", &script).await;
    run(&team, "release").await;
    let warm = team.warm_pods(2, &[]).await;
    team.developer.bailey("build other").await.failed_with("is limited by bailey.ci/pipelines");
    let (pod, log) = run(&team, "release").await;
    assert!(warm.contains(&pod) && log.contains("\n12 ****\n"), "{log}");

    let warm = team.warm_pods(2, &[]).await;
    in_builds
        .kubectl(r#"patch secret deploy -p '{"stringData": {"text": "the-second-secret"}}'"#)
        .await
        .succeeded();
    let (pod, log) = run(&team, "release").await;
    assert!(!warm.contains(&pod) && log.contains("\n17 ****\n"), "{log}");

    team.warm_pods(2, &warm).await;
    team.patch(json!({"podPolicy": {"registries": ["registry.example.test"]}})).await;
    team.wait_until_ready().await;
    team.developer.bailey("build release").await.failed_with("[pod-registry]");
}

#[tokio::test]
async fn warm_pods_give_way_for_quota_and_caches_and_learn_nothing_secret() {
    let team = TestInstance::ready_with("warm-room", json!({"quota": {"hard": {"pods": 2}}})).await;
    team.configure(json!({"warmPods": 2})).await;
    team.define("plain", "node { sh 'true' }").await;
    run(&team, "plain").await;
    team.warm_pods(2, &[]).await;
    team.add_credential("token", json!({"text": "not-for-later"})).await;
    let with_secret = "withCredentials([string(credentialsId: 'token', variable: 'T')]) {
        podTemplate(envVars: [envVar(key: 'T', value: env.T)]) { node(POD_LABEL) { sh 'true' } } }";
    team.define("secret", with_secret).await;
    run(&team, "secret").await;
    team.warm_pods(2, &[]).await;
    assert!(!json!(team.build_pods().await).to_string().contains("not-for-later"));

    let cached = async |label: &str| {
        let script =
            format!("node('{label}') {{ sh 'echo found $(ls /cache); touch /cache/$BUILD_NUMBER' }}");
        let caches = json!([{"name": "deps", "path": "/cache", "size": "1Gi", "copies": 1}]);
        let spec = json!({"script": script, "caches": caches});
        team.job_admin.apply(manifest("Pipeline", "cached", spec)).await.succeeded();
        let ran = run(&team, "cached").await;
        let holds_cache = async || json!(team.build_pods().await).to_string().contains("bailey-cache-deps");
        bailey_e2e::until("a warm pod with the cache", holds_cache).await;
        team.warm_pods(2, &[]).await;
        ran
    };
    cached("default").await;
    let (pod, log) = cached("default").await;
    assert!(pod.starts_with("warm-") && log.contains("\nfound 1\n"), "{log}");
    let (pod, log) = cached("busybox").await;
    assert!(pod.starts_with("cached-") && log.contains("\nfound 1 2\n"), "{log}");
}
