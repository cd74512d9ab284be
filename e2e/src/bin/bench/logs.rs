//! A log of 1 GiB, from a build with a secret to mask and from a bare pod.

use std::process::Stdio;

use bailey_api::names::CONTROLLER_POD;
use bailey_e2e::{Cluster, Command, TestInstance};
use serde_json::json;

use crate::builds::pod_with_volume;
use crate::probes;
use crate::report::{amount, at_most};
use crate::timeline::now;

const MEBIBYTES: u32 = 1024;
/// kubectl would take minutes over the whole, and lose part of it to rotation. So it is held to its rate.
const BARE_MEBIBYTES: u32 = 128;

/// Lines of 100 bytes.
fn flood(mebibytes: u32) -> String {
    format!("yes {} | head -c {mebibytes}M", "0123456789".repeat(10).split_at(99).0)
}

/// Reads all that a command prints. It gives the seconds from the first byte to the last, and the MiB.
async fn drain(command: Command) -> (f64, f64) {
    let read = move || {
        let mut child = command.into_blocking().stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let mut output = child.stdout.take().expect("stdout is piped");
        // Past what a build says before its step runs.
        let head = std::io::copy(&mut std::io::Read::take(&mut output, 4096), &mut std::io::sink())?;
        let began = now();
        let bytes = head + std::io::copy(&mut output, &mut std::io::sink())?;
        assert!(child.wait()?.success(), "the reader failed");
        std::io::Result::Ok((now() - began, bytes as f64 / f64::from(1 << 20)))
    };
    tokio::task::spawn_blocking(read).await.expect("reading ends").expect("the output can be read")
}

async fn from_pod_with_volume(cluster: &Cluster) -> (f64, f64) {
    // The pause lets the reader join before the kubelet rotates the start away.
    let pod = pod_with_volume(cluster, &format!("sleep 5; {}", flood(BARE_MEBIBYTES)));
    let name = &pod["metadata"]["name"];
    cluster.admin.create(&pod).await.succeeded();
    cluster.admin.kubectl(format!("wait pod/{name} --for=condition=Ready")).await.succeeded();
    let read = drain(cluster.admin.kubectl(format!("logs --follow {name}"))).await;
    cluster.admin.kubectl(format!("delete pod {name}")).await.succeeded();
    read
}

async fn from_build(team: &TestInstance, build: &str) -> f64 {
    let (seconds, mebibytes) = drain(team.developer.bailey(format!("logs --follow {build}"))).await;
    assert!(mebibytes >= MEBIBYTES.into(), "only {mebibytes} MiB came");
    seconds
}

pub async fn throughput(cluster: &Cluster) {
    let (seconds, mebibytes) = from_pod_with_volume(cluster).await;
    let bare = seconds * f64::from(MEBIBYTES) / mebibytes;

    let team = probes::team(cluster, "logs", json!({})).await;
    team.add_credential("token", json!({"text": "0123456789-secret"})).await;
    let masked = "withCredentials([string(credentialsId: 'token', variable: 'TOKEN')])";
    team.define("flood", &format!("node {{ {masked} {{ sh '{}' }} }}", flood(MEBIBYTES))).await;
    let peak = async || probes::memory(&team.cluster_admin, CONTROLLER_POD, "VmHWM").await;
    let before = peak().await;

    let alone = from_build(&team, &team.start("flood").await).await;
    let basis = format!("at the rate of `kubectl logs -f`, {}", amount(mebibytes / seconds, "MiB/s"));
    at_most("A masked log of 1 GiB", alone, bare, "s", &basis);

    let build = team.start("flood").await;
    // Nobody reads this one's output, so it stops reading once its pipe is full.
    let _stuck = team.developer.bailey(format!("logs --follow {build}")).spawn();
    at_most(
        "The same, beside a reader that has stopped",
        from_build(&team, &build).await,
        bare,
        "s",
        "the same",
    );
    let flat = f64::from(MEBIBYTES) / 50.0;
    at_most(
        "Growth of the controller's peak memory over both",
        peak().await - before,
        flat,
        "MiB",
        "1% of them",
    );
}
