//! Readings of memory and of requests, taken from the kernel and the API server.

use bailey_api::names;
use bailey_e2e::{Actor, Cluster, Operator, TestInstance, unique_name, until};
use serde_json::{Value, json};

/// An instance, once it is Ready.
pub async fn team(cluster: &Cluster, topic: &str, spec: Value) -> TestInstance {
    let team = TestInstance::create(cluster, &unique_name(topic), spec).await;
    team.wait_until_ready().await;
    team
}

/// Waits until the namespaces of the last topic are gone, since deleting them keeps the node busy.
pub async fn wait_until_quiet(cluster: &Cluster) {
    let phases = "get namespaces -o jsonpath={.items[*].status.phase}";
    while cluster.admin.kubectl(phases).await.stdout.contains("Terminating") {
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    }
}

/// In MiB, from what the kernel says of a container's process: `Pss` for now, with shared pages divided among their
/// users; `Anonymous` for what is its own alone; `VmHWM` for the peak.
pub async fn memory(admin: &Actor, pod: &str, field: &str) -> f64 {
    reading(admin, pod, field).await / 1024.0
}

pub async fn reading(admin: &Actor, pod: &str, field: &str) -> f64 {
    let line =
        admin.kubectl(format!("exec {pod} -- grep -h ^{field}: /proc/1/status /proc/1/smaps_rollup")).await;
    let number = line.succeeded().stdout.split_whitespace().nth(1).and_then(|it| it.parse().ok());
    number.expect("the kernel gives a number")
}

pub async fn operator_memory(cluster: &Cluster, field: &str) -> f64 {
    let leader = Operator::new(cluster, names::OPERATOR).leader().await;
    memory(&cluster.admin.in_namespace(names::OPERATOR), &leader, field).await
}

/// The seconds of CPU that the leading operator has used.
pub async fn operator_cpu(cluster: &Cluster) -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    let leader = Operator::new(cluster, names::OPERATOR).leader().await;
    let admin = cluster.admin.in_namespace(names::OPERATOR);
    let user_and_system = admin.kubectl(format!("exec {leader} -- cut -d ' ' -f 14,15 /proc/1/stat")).await;
    user_and_system.succeeded().stdout.split_whitespace().flat_map(str::parse::<f64>).sum::<f64>()
        / TICKS_PER_SECOND
}

/// The sum of the samples in a metrics page whose line holds all of `parts`.
pub fn total(metrics: &str, parts: &[&str]) -> f64 {
    let lines = metrics.lines().filter(|line| parts.iter().all(|part| line.contains(part)));
    lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}

pub async fn api_server_metrics(admin: &Actor) -> String {
    admin.kubectl("get --raw /metrics").await.succeeded().stdout.clone()
}

pub async fn watches(cluster: &Cluster) -> f64 {
    total(&api_server_metrics(&cluster.admin).await, &["apiserver_longrunning_requests{", "verb=\"WATCH\""])
}

/// Counts an account's requests. The API server keeps a count for each FlowSchema, so this is one.
pub struct Requests {
    admin: Actor,
    name: String,
}

impl Requests {
    pub async fn count(admin: &Actor, namespace: &str, account: &str, rule: Value) -> Self {
        let name = unique_name("bench");
        let mut everything = json!({
            "verbs": ["*"], "apiGroups": ["*"], "resources": ["*"], "namespaces": ["*"], "clusterScope": true,
        });
        json_patch::merge(&mut everything, &rule);
        let schema = json!({
            "apiVersion": "flowcontrol.apiserver.k8s.io/v1",
            "kind": "FlowSchema",
            "metadata": {"name": name},
            "spec": {
                "priorityLevelConfiguration": {"name": "workload-low"},
                "matchingPrecedence": 50,
                "rules": [{
                    "subjects": [{"kind": "ServiceAccount", "serviceAccount": {"namespace": namespace, "name": account}}],
                    "resourceRules": [everything],
                }],
            },
        });
        admin.create(schema).await.succeeded();
        let requests = Self { admin: admin.clone(), name };

        // A count of none means something only if a request would have been counted.
        let account = admin.impersonate(&names::service_account_user(namespace, account), &[]);
        until("the count to work", async || {
            drop(account.kubectl("delete --raw /api/v1/namespaces/default/services/none").await);
            requests.so_far().await > 0.0
        })
        .await;
        requests
    }

    pub async fn so_far(&self) -> f64 {
        let metrics = api_server_metrics(&self.admin).await;
        total(&metrics, &["apiserver_flowcontrol_dispatched_requests_total", &self.name])
    }

    pub async fn stop(self) {
        self.admin.kubectl(format!("delete flowschema {}", self.name)).await.succeeded();
    }
}
