//! Many instances: running ones on the one node, and suspended ones for the operator alone.

use std::ops::Range;
use std::time::Duration;

use bailey_api::{Instance, conditions, names};
use bailey_e2e::{Cluster, Operator, jenkinsfile, manifest, unique_name, until};
use k8s_openapi::api::rbac::v1::RoleBinding;
use kube::ResourceExt;
use serde_json::json;

use crate::probes::{self, Requests};
use crate::report::{amount, at_most, median, note};
use crate::timeline::{all_become, now, submit};

const RUNNING: usize = 100;
const FEW: usize = 100;
const MANY: usize = 1000;
const LABEL: &str = "bench";

/// Instances named `{prefix}-{index}`. It gives the seconds until all have settled.
async fn create(cluster: &Cluster, prefix: &str, indexes: Range<usize>, suspended: bool) -> f64 {
    let members = json!({"developers": [{"kind": "Group", "name": "developers"}]});
    let spec = json!({"suspended": suspended, "deletionPolicy": "Delete", "members": members});
    let mut instances: Vec<_> =
        indexes.map(|it| manifest("Instance", &format!("{prefix}-{it}"), spec.clone())).collect();
    instances.iter_mut().for_each(|it| it["metadata"]["labels"] = json!({LABEL: prefix}));
    let reason = if suspended { "Suspended" } else { "Running" };
    let has_settled = |it: &Instance| {
        conditions::find(it.conditions(), conditions::READY).is_some_and(|ready| ready.reason == reason)
    };
    let admin = &cluster.operator_admin;
    let (submitted, ended) = submit(admin, admin.cluster_api(), &instances, has_settled).await;
    ended - submitted
}

pub async fn running(cluster: &Cluster) {
    let (prefix, mut times) = (unique_name("running"), Vec::new());
    for index in 0..5 {
        times.push(create(cluster, &prefix, index..index + 1, false).await);
        tokio::time::sleep(Duration::from_secs(2)).await;
    }
    at_most("A new Instance, until it is Ready", median(times), 5.0, "s", "");

    let watches = probes::watches(cluster).await;
    let seconds = create(cluster, &prefix, 5..RUNNING, false).await;
    note(&format!("{} more at once, until {RUNNING} controllers are Ready", RUNNING - 5), seconds, "s");
    let each = (probes::watches(cluster).await - watches) / (RUNNING - 5) as f64;
    note("Watches on the API server, for each", each.round(), "");
    let (last, began) = (cluster.admin.in_namespace(&format!("{prefix}-{}-ci", RUNNING - 1)), now());
    last.build(jenkinsfile("any", "sh 'true'")).await.succeeded();
    note("`bailey build` of one step, beside them", now() - began, "s");
    let shared = probes::memory(&last, names::CONTROLLER_POD, "Pss").await;
    at_most("That controller's memory, with its code shared among them", shared, 15.0, "MiB", "");
    cluster
        .operator_admin
        .kubectl(format!("delete instances -l {LABEL}={prefix} --wait=false"))
        .await
        .succeeded();
}

/// It leaves its instances, as Kubernetes takes far longer to delete their namespaces than `make down` does.
pub async fn suspended(cluster: &Cluster) {
    let prefix = unique_name("suspended");
    // A new process has no memory left over from other topics.
    restart(cluster, 0).await;
    let operator_use =
        async || (probes::operator_cpu(cluster).await, probes::operator_memory(cluster, "Pss").await);
    let (no_cpu, no_memory) = operator_use().await;
    let few_time = create(cluster, &prefix, 0..FEW, true).await;
    let (few_cpu, few_memory) = operator_use().await;
    let many_time = few_time + create(cluster, &prefix, FEW..MANY, true).await;
    let (many_cpu, many_memory) = operator_use().await;
    linear(&format!("Creating {MANY} suspended Instances"), few_time, many_time, "s");
    linear("The operator's CPU time for that", few_cpu - no_cpu, many_cpu - no_cpu, "s");
    linear("Growth of its memory with them", few_memory - no_memory, many_memory - no_memory, "MiB");

    // The election's Lease is in a group of its own, and is left out.
    let groups = ["", "apps", "bailey.ci", "events.k8s.io", "networking.k8s.io", "rbac.authorization.k8s.io"];
    let rule =
        json!({"verbs": ["create", "update", "patch", "delete", "deletecollection"], "apiGroups": groups});
    let writes = Requests::count(&cluster.admin, names::OPERATOR, names::OPERATOR, rule).await;
    let before = writes.so_far().await;
    tokio::time::sleep(Duration::from_secs(30)).await;
    let settled_peak = probes::operator_memory(cluster, "VmHWM").await;
    note("A restart of the operator, until it has been through all", restart(cluster, MANY).await, "s");
    tokio::time::sleep(Duration::from_secs(30)).await;
    at_most("Its writes once settled, and after that restart", writes.so_far().await - before, 0.0, "", "");
    writes.stop().await;
    let peak = settled_peak.max(probes::operator_memory(cluster, "VmHWM").await);
    at_most("Its peak memory, before or after", peak, 150.0, "MiB", "");

    let mut repairs = Vec::new();
    for index in (0..MANY).step_by(MANY / 5) {
        repairs.push(repair(cluster, &format!("{prefix}-{index}-ci")).await);
    }
    at_most("Repair of a deleted RoleBinding", median(repairs), 1.0, "s", "");
}

fn linear(what: &str, few: f64, many: f64, unit: &str) {
    let factor = (MANY / FEW) as f64;
    at_most(what, many, few * factor, unit, &format!("{factor} x {} for {FEW}", amount(few, unit)));
}

async fn restart(cluster: &Cluster, instances: usize) -> f64 {
    let (operator, began) = (Operator::new(cluster, names::OPERATOR), now());
    cluster.admin.in_namespace(&operator.name).kubectl("delete pods --all").await.succeeded();
    until("the operator to go through all instances", async || {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let metrics = operator.metrics(&operator.leader().await).await;
        probes::total(&metrics, &["bailey_operator_reconciles_total{"]) >= instances as f64
    })
    .await;
    now() - began
}

async fn repair(cluster: &Cluster, namespace: &str) -> f64 {
    let (bindings, name) =
        (cluster.admin.in_namespace(namespace).api::<RoleBinding>(), names::role::DEVELOPER);
    let old = bindings.get(name).await.expect("the binding exists").uid();
    let deleted = now();
    bindings.delete(name, &Default::default()).await.expect("an admin may delete it");
    all_become(bindings, [name.into()].into(), |binding| binding.uid() != old).await - deleted
}
