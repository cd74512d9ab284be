//! The webhook and the operator when they are away or upgraded, and the webhook renewing its certificate.

use std::cell::Cell;
use std::collections::BTreeSet;

use bailey_api::BuildResult;
use bailey_api::names::{OPERATOR, SYSTEM_NAMESPACE, WEBHOOK};
use bailey_e2e::{Actor, Cluster, GATE, Operator, TestInstance, eventually, unique_name, until};
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use super::pods::{build_pod, pod};
use super::release::{Release, wait_for_rollout};
use super::write::{Write, create, patch};

const SECRET: &str = "bailey-webhook-tls";

fn reviewed_write(cluster: &Cluster) -> Write {
    create(&cluster.operator_admin, "Instance", "spec: {}")
}

async fn bundle(admin: &Actor) -> Option<Vec<u8>> {
    let configuration = admin.cluster_api::<ValidatingWebhookConfiguration>().get(WEBHOOK).await.unwrap();
    Some(configuration.webhooks?.remove(0).client_config.ca_bundle?.0)
}

#[tokio::test]
async fn an_outage_closes_baileys_namespaces_and_stops_nothing_else() {
    let release = Release::take().await;
    let team = TestInstance::create(&release.cluster, &unique_name("outage"), json!({})).await;
    team.wait_until_ready().await;
    let (admin, system) = (&team.cluster_admin, team.cluster_admin.in_namespace(SYSTEM_NAMESPACE));
    let build = create(&team.job_admin, "Build", "spec: {script: a}");
    create(admin, "Pipeline", "{metadata: {finalizers: [example.test/hold]}, spec: {script: a}}")
        .stored()
        .await;

    system.kubectl(format!("scale deployment/{WEBHOOK} --replicas 0")).await.succeeded();
    system
        .kubectl(format!("wait --for=delete pods -l app.kubernetes.io/name={WEBHOOK} --timeout 2m"))
        .await
        .succeeded();
    for write in [
        build,
        build_pod(&team),
        reviewed_write(&team.cluster),
        patch(admin, "v1/Namespace", &team.namespace, "metadata: {labels: {bailey.ci/operator: null}}"),
    ] {
        write.failed_with("failed calling webhook").await;
    }

    create(admin, "v1/Namespace", "{}").admitted().await;
    pod(&admin.in_namespace("default")).admitted().await;
    patch(admin, "Pipeline", "case", "metadata: {finalizers: null}").stored().await;
    team.operator_admin.kubectl(format!("delete instance {} --timeout 2m", team.name)).await.succeeded();
    let namespaces = format!("namespace/{} namespace/{}", team.namespace, team.build_namespace);
    admin.kubectl(format!("wait --for=delete {namespaces} --timeout 2m")).await.succeeded();

    // It needs nothing from its earlier life to start again.
    system.kubectl(format!("delete secret {SECRET}")).await.succeeded();
    system.kubectl(format!("scale deployment/{WEBHOOK} --replicas 2")).await.succeeded();
    wait_for_rollout(&team.cluster).await;
    reviewed_write(&team.cluster).admitted().await;
}

#[tokio::test]
#[ignore = "slow: it has the cluster to itself"]
async fn a_running_build_needs_neither_operator_nor_webhook_and_waits_for_its_next_pod() {
    let release = Release::take().await;
    let team = TestInstance::create(&release.cluster, &unique_name("alone"), json!({})).await;
    team.wait_until_ready().await;
    let script = format!("node {{\n{GATE}\nsh 'echo carried on'\n}}\nnode {{ sh 'echo in the next pod' }}");
    let mut build = team.job_admin.build(script).spawn();
    build.wait_for("\nat the gate\n").await;

    let operator = Operator::new(&team.cluster, OPERATOR);
    let system = team.cluster_admin.in_namespace(SYSTEM_NAMESPACE);
    for (admin, deployment) in [(&operator.admin, OPERATOR), (&system, WEBHOOK)] {
        admin.kubectl(format!("scale deployment/{deployment} --replicas 0")).await.succeeded();
        until("its pods to end", async || {
            !admin.kubectl("get pods").await.succeeded().stdout.contains(deployment)
        })
        .await;
    }
    team.open_gate().await;
    assert!(build.wait_for("failed calling webhook").await.contains("\ncarried on\n"));

    system.kubectl(format!("scale deployment/{WEBHOOK} --replicas 2")).await.succeeded();
    build.finish().await.succeeded().printed("\nin the next pod\n");
    wait_for_rollout(&team.cluster).await;
    operator.admin.kubectl(format!("scale deployment/{OPERATOR} --replicas 2")).await.succeeded();
    operator.leader().await;
}

#[tokio::test]
async fn upgrading_the_whole_release_during_builds_loses_none() {
    let release = Release::take().await;
    let team = TestInstance::create(&release.cluster, &unique_name("upgrade"), json!({})).await;
    team.wait_until_ready().await;
    team.define("long", &format!("node {{ {GATE} }}")).await;
    team.define("short", "node { sh 'echo once' }").await;
    let long = team.start("long").await;
    team.wait_for_log(&long, "at the gate\n").await;

    let (image, is_done) = (format!("{}-next", team.cluster.images.bailey), Cell::new(false));
    let upgrade = async {
        let values = json!({"image": {"tag": image.rsplit(':').next()}, "rollout": {"deadlineSeconds": 0}});
        release.upgrade(&values.to_string()).await;
        let has_image = format!("--for=jsonpath={{.status.image}}={image} --timeout=2m");
        team.operator_admin.kubectl(format!("wait instance/{} {has_image}", team.name)).await.succeeded();
        team.wait_for_condition("UpToDate").await;
        is_done.set(true);
    };
    let load = async {
        let mut builds = Vec::new();
        while !is_done.get() {
            builds.push(team.finished(&team.start("short").await).await);
        }
        builds
    };
    let ((), builds) = tokio::join!(upgrade, load);
    for (build, number) in builds.iter().zip(1..) {
        assert_eq!((build.number(), build.result()), (Some(number), Some(BuildResult::Success)), "{build:?}");
        assert_eq!(team.log(&format!("short#{number}")).await.matches("\nonce\n").count(), 1);
    }
    until("the short builds' pods to go", async || team.build_pods().await.len() == 1).await;
    team.open_gate().await;
    assert_eq!(team.finished(&long).await.result(), Some(BuildResult::Success));
    assert_eq!(team.log(&long).await.matches("\nat the gate\n").count(), 1);
    drop(team);
    release.restore().await;
}

#[tokio::test]
async fn the_webhook_reports_when_its_certificate_expires() {
    let cluster = Cluster::shared().await;
    let admin = cluster.admin.in_namespace(SYSTEM_NAMESPACE);
    let expiry: i64 = eventually("the metric", async || {
        let metrics = admin.scrape(&format!("services/{WEBHOOK}:http")).await.stdout;
        let name = "bailey_webhook_certificate_expiry_timestamp_seconds ";
        metrics.lines().find_map(|line| line.strip_prefix(name)?.parse().ok())
    })
    .await;
    let left = expiry - jiff::Timestamp::now().as_second();
    assert!((1..=90 * 24 * 3600).contains(&left), "{left}");
}

#[tokio::test]
#[ignore = "slow: it has the cluster to itself"]
async fn no_request_fails_while_pods_roll_and_certificates_are_renewed() {
    let release = Release::take().await;
    let system = release.cluster.admin.in_namespace(SYSTEM_NAMESPACE);
    let (is_done, answered) = (Cell::new(false), Cell::new(0));
    let load = async || {
        while !is_done.get() {
            reviewed_write(&release.cluster).admitted().await;
            answered.set(answered.get() + 1);
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    let renew = async {
        release.upgrade("webhook: {certificateSeconds: 30}").await;
        // After this many, whatever was trusted at the start has gone and the first short ones have expired.
        let mut served = BTreeSet::new();
        until("four renewals", async || {
            served.insert(
                system.api::<Secret>().get(SECRET).await.unwrap().data.unwrap().remove("tls.crt").unwrap().0,
            );
            served.len() > 4
        })
        .await;
        release.restore().await;
        is_done.set(true);
    };
    tokio::join!(load(), load(), load(), renew);
    println!("{} requests, none failed", answered.get());
    assert!(answered.get() > 100);
}

#[tokio::test]
#[ignore = "slow: it has the cluster to itself"]
async fn a_lost_ca_bundle_is_restored() {
    let cluster = Cluster::exclusive().await;
    let remove = r#"[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]"#;
    let line = format!("patch validatingwebhookconfiguration {WEBHOOK} --type json -p '{remove}'");
    cluster.admin.kubectl(line).await.succeeded();
    until("the bundle to be back", async || bundle(&cluster.admin).await.is_some()).await;
    until("requests to pass", async || reviewed_write(&cluster).send(true).await.is_ok()).await;
}
