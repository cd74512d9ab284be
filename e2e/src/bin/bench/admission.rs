//! How fast the webhook answers: at a steady rate, and for one team while another floods its queue.

use std::time::Duration;

use bailey_api::names::{self, CONTROLLER_POD};
use bailey_api::{Build, BuildSpec};
use bailey_e2e::{Cluster, TestInstance, until};
use futures::{StreamExt, future, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::ResourceExt;
use kube::api::{ObjectMeta, PostParams};
use serde_json::json;

use crate::probes::{self, total};
use crate::report::{amount, at_most, median, note};
use crate::timeline::now;

/// The webhook reviews each create twice: to stamp it, and to validate it.
const CREATES_PER_SECOND: u32 = 100;
const SECONDS: u32 = 20;
const FLOOD: usize = 1000;
/// Each sends its next request as soon as it has an answer.
const FLOODERS: usize = 4;

/// Has a developer submit a build, and gives the milliseconds that it took.
async fn submit(team: &TestInstance, dry_run: bool) -> f64 {
    let mut build = Build::new("", BuildSpec { pipeline: Some("wait".into()), ..Default::default() });
    (build.metadata.name, build.metadata.generate_name) = (None, Some("wait-".into()));
    let (builds, began) = (team.developer.api(), now());
    builds.create(&PostParams { dry_run, ..Default::default() }, &build).await.expect("it is admitted");
    (now() - began) * 1000.0
}

/// Dry runs on a fixed schedule, so that a slow answer does not lower the rate.
async fn steadily(team: &TestInstance, per_second: u32, seconds: u32) -> Vec<f64> {
    let began = tokio::time::Instant::now();
    let submissions = (0..per_second * seconds).map(async |index| {
        tokio::time::sleep_until(began + Duration::from_secs(index.into()) / per_second).await;
        submit(team, true).await
    });
    future::join_all(submissions).await
}

/// A histogram of review times, as a count of all and of those within 5 ms.
#[derive(Clone, Copy)]
struct Reviews {
    all: f64,
    quick: f64,
}

impl Reviews {
    fn in_metrics(metrics: &str, histogram: &str, filter: &str) -> Self {
        let bucket = |limit| total(metrics, &[&format!("{histogram}_bucket"), filter, limit]);
        Self { all: bucket("le=\"+Inf\""), quick: bucket("le=\"0.005\"") }
    }

    /// As the webhooks time them, and as the API server does.
    async fn so_far(cluster: &Cluster) -> [Self; 2] {
        let system = cluster.admin.in_namespace(names::SYSTEM_NAMESPACE);
        let mut own = String::new();
        for pod in system.api::<Pod>().list(&Default::default()).await.expect("an admin may list pods") {
            own += &system.scrape(&format!("pods/{}:8080", pod.name_any())).await.succeeded().stdout;
        }
        let outer = probes::api_server_metrics(&cluster.admin).await;
        [
            Self::in_metrics(&own, "bailey_webhook_review_duration_seconds", ""),
            Self::in_metrics(&outer, "apiserver_admission_webhook_admission_duration_seconds", ".bailey.ci"),
        ]
    }

    fn percent_slow_since(self, earlier: Self) -> f64 {
        100.0 * (1.0 - (self.quick - earlier.quick) / (self.all - earlier.all))
    }
}

pub async fn under_load(cluster: &Cluster) {
    let calm = probes::team(cluster, "calm", json!({})).await;
    let noisy = probes::team(cluster, "noisy", json!({})).await;
    for team in [&calm, &noisy] {
        team.define("wait", "sleep 3600").await;
    }
    // Its pods would start on the one node, and take the CPU that the API server has too.
    noisy.configure(json!({"maxConcurrentBuilds": 1})).await;
    noisy.start("wait").await;
    steadily(&calm, 20, 3).await;

    let before = Reviews::so_far(cluster).await;
    let began = now();
    steadily(&calm, CREATES_PER_SECOND, SECONDS).await;
    let seconds = now() - began;
    let after = Reviews::so_far(cluster).await;
    let rate = amount((after[0].all - before[0].all) / seconds, "");
    let slow = |side: usize| after[side].percent_slow_since(before[side]);
    at_most(&format!("Reviews over 5 ms, at {rate} a second"), slow(0), 1.0, "%", "");
    at_most("The same, timed by the API server with TLS and the network", slow(1), 1.0, "%", "");

    beside_a_flood(cluster, &calm, &noisy).await;
}

/// The median of one team's submissions, for as long as a flood of `request` lasts.
async fn during<F: Future<Output = ()>>(calm: &TestInstance, request: impl FnMut(usize) -> F) -> f64 {
    let (flood, mut times) = (stream::iter(0..FLOOD).for_each_concurrent(FLOODERS, request), Vec::new());
    let submissions = async {
        loop {
            tokio::time::sleep(Duration::from_millis(50)).await;
            times.push(submit(calm, true).await);
        }
    };
    tokio::select! {
        () = flood => {}
        () = submissions => {}
    }
    median(times)
}

async fn beside_a_flood(cluster: &Cluster, calm: &TestInstance, noisy: &TestInstance) {
    let alone = median(steadily(calm, 20, 5).await);
    let before = Reviews::so_far(cluster).await;
    let flooded = during(calm, async |_| _ = submit(noisy, false).await).await;
    let after = Reviews::so_far(cluster).await;
    until("the flood to be queued", async || {
        let queued = noisy.developer.api::<Build>().list(&Default::default()).await;
        queued.is_ok_and(|builds| builds.iter().all(|build| build.number().is_some()))
    })
    .await;
    let behind = median(steadily(calm, 20, 5).await);

    // What any flood does to an API server that shares two cores with it.
    let maps = cluster.admin.api::<ConfigMap>();
    let bare = during(calm, async |index| {
        let metadata = ObjectMeta { name: Some(format!("{}-{index}", noisy.name)), ..Default::default() };
        let map = ConfigMap { metadata, ..Default::default() };
        maps.create(&Default::default(), &map).await.expect("an admin may create it");
    })
    .await;

    let (target, basis) = (alone * 1.2, format!("{} alone, + 20%", amount(alone, "ms")));
    at_most(&format!("A submission, while another team has {FLOOD} queued"), behind, target, "ms", &basis);
    at_most("The same, while those are being submitted", flooded, target, "ms", "the same");
    note("The same, in a flood of ConfigMaps that Bailey never sees", bare, "ms");
    at_most("Reviews over 5 ms in the flood of Builds", after[0].percent_slow_since(before[0]), 1.0, "%", "");
    note(
        "The flooded controller's memory",
        probes::memory(&noisy.cluster_admin, CONTROLLER_POD, "Pss").await,
        "MiB",
    );
}
