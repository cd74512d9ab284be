//! One replica leads at a time.

use bailey_api::names::{self, OPERATOR};
use bailey_e2e::{Cluster, Operator, Running, eventually, until};
use k8s_openapi::api::core::v1::Pod;
use reqwest::StatusCode;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use url::Url;

use super::relay::Relay;

const LEADING: &str = r#""message":"leading""#;

#[tokio::test]
async fn when_the_leader_is_evicted_another_replica_carries_on() {
    let cluster = Cluster::shared().await;
    let operator = Operator::new(&cluster, "bailey-failover");
    operator.install(&cluster.images.bailey).await.succeeded();
    let team = operator.instance("failover", json!({"suspended": true})).await;
    operator.wait_for_metric(r#"bailey_operator_instances{state="suspended"} 1"#).await;

    // On a slow node the lead can change hands at any time, so either replica may have done the work.
    let replicas = operator.wait_for_pods().await;
    let both = eventually("one replica to report as the leader, and one as a standby", async || {
        let both = [operator.metrics(&replicas[0]).await, operator.metrics(&replicas[1]).await];
        let reports = |leader: u8, has_states: bool| {
            let line = format!("\nbailey_operator_leader {leader}\n");
            both.iter().any(|metrics| metrics.contains(&line) && metrics.contains("state=") == has_states)
        };
        (reports(1, true) && reports(0, false)).then(|| both.concat())
    })
    .await;
    for counter in [
        r#"bailey_operator_reconciles_total{outcome="reconciling"} "#,
        "bailey_operator_reconcile_duration_seconds_count ",
    ] {
        assert!(
            both.lines().filter_map(|line| line.strip_prefix(counter)).any(|count| count != "0"),
            "{both}"
        );
    }
    let (admin, service) =
        (cluster.admin.in_namespace(&operator.name), format!("services/{OPERATOR}:metrics"));
    until("the Service to answer", async || admin.scrape(&service).await.is_success()).await;

    let one_at_a_time = "--for=jsonpath={.status.disruptionsAllowed}=1 --timeout=2m";
    operator.admin.kubectl(format!("wait pdb/{OPERATOR} {one_at_a_time}")).await.succeeded();
    let pods = admin.api::<Pod>();
    let first = operator.leader().await;
    // The budget refuses for as long as the other replica is not ready.
    until("the eviction", async || pods.evict(&first, &Default::default()).await.is_ok()).await;
    assert_ne!(operator.leader().await, first);
    team.patch(json!({"quota": {"hard": {"pods": 3}}})).await;
    team.wait_for_reason("Suspended").await;
    operator.uninstall().await;
}

#[tokio::test]
async fn a_leader_that_is_cut_off_stops_before_another_starts() {
    let cluster = Cluster::shared().await;
    let operator = Operator::new(&cluster, "bailey-cut-off");
    let mut first = Replica::start(&cluster, &operator, "first").await;
    first.process.wait_for(LEADING).await;
    let second = Replica::start(&cluster, &operator, "second").await;
    second.wait_until_readiness_is(StatusCode::OK).await;
    let team = operator.instance("cut-off", json!({"suspended": true})).await;
    team.wait_for_reason("Suspended").await;

    first.relay.cut();
    until("the second replica to lead", async || second.leads().await).await;
    assert!(!first.leads().await);
    first.wait_until_readiness_is(StatusCode::SERVICE_UNAVAILABLE).await;

    first.relay.mend();
    first.wait_until_readiness_is(StatusCode::OK).await;
    team.patch(json!({"quota": {"hard": {"pods": 3}}})).await;
    team.wait_for_reason("Suspended").await;
    until("the second replica alone to lead", async || second.leads().await && !first.leads().await).await;

    second.process.interrupt();
    second.process.finish().await.succeeded().printed("gave up the Lease").printed("ResourceQuota");
    operator.delete_instances().await;
    first.process.interrupt();
    let log = first.process.finish().await.succeeded().stdout.clone();
    let (_, since_the_cut) = log.split_once("No longer leading").unwrap();
    let (as_standby, _) = since_the_cut.split_once(LEADING).unwrap();
    assert!(!as_standby.contains(&team.name), "{log}");
}

/// An operator that runs on this machine with its own account, and reaches the cluster through a relay.
struct Replica {
    process: Running,
    relay: Relay,
    address: String,
    _kubeconfig: NamedTempFile,
}

impl Replica {
    async fn start(cluster: &Cluster, operator: &Operator, identity: &str) -> Self {
        let view = cluster.admin.kubectl("config view --minify --flatten -o json").await;
        let mut config: Value = view.succeeded().json();
        let target = &mut config["clusters"][0]["cluster"];
        let server = Url::parse(target["server"].as_str().unwrap()).unwrap();
        let relay = Relay::to(server.socket_addrs(|| None).unwrap()[0]).await;
        target["server"] = format!("https://{}", relay.address).into();
        if target["tls-server-name"].is_null() {
            target["tls-server-name"] = json!(server.host_str());
        }
        config["users"][0]["user"]["as"] = names::service_account_user(&operator.name, OPERATOR).into();
        let kubeconfig = NamedTempFile::new().unwrap();
        std::fs::write(&kubeconfig, config.to_string()).unwrap();

        let fleet = r#"'jsonpath={.spec.template.spec.containers[0].env[?(@.name=="BAILEY_FLEET")].value}'"#;
        let fleet = cluster.operator_admin.kubectl(format!("get deployment {OPERATOR} -o {fleet}")).await;
        let mut process = cluster
            .admin
            .tool(OPERATOR)
            .words(&format!("--name {} --identity {identity} --listen 127.0.0.1:0", operator.name))
            .env("BAILEY_FLEET", &fleet.succeeded().stdout)
            .env("KUBECONFIG", kubeconfig.path())
            .env("RUST_LOG", "info")
            .spawn();
        let log = process.wait_for("}\n").await;
        let listening: Value = serde_json::from_str(log.lines().next().unwrap()).unwrap();
        let address = listening["address"].as_str().unwrap_or_else(|| panic!("{log}")).into();
        Self { process, relay, address, _kubeconfig: kubeconfig }
    }

    async fn get(&self, path: &str) -> reqwest::Response {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        client.get(format!("http://{}{path}", self.address)).send().await.unwrap()
    }

    async fn leads(&self) -> bool {
        self.get("/metrics").await.text().await.unwrap().contains("\nbailey_operator_leader 1\n")
    }

    async fn wait_until_readiness_is(&self, status: StatusCode) {
        until(&format!("/readyz to say {status}"), async || self.get("/readyz").await.status() == status)
            .await;
    }
}
