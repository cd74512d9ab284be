//! Runs a pod where builds run, to see whether the cluster enforces NetworkPolicy at all.

use std::time::Duration;

use anyhow::{Context, Result};
use bailey_api::Engine;
use bailey_api::names::{AGENT_PORT, CONTROLLER, HTTP_PORT, JENKINS};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DeleteParams, LogParams, PostParams};
use kube::runtime::wait::await_condition;
use kube::{Api, Config, ResourceExt};
use serde::Serialize;
use serde_json::json;

use super::finding::{Finding, Verdict};
use super::requests;
use super::roles::Holder;
use super::site::Site;
use crate::output::{Interrupted, explain};

const DEADLINE: Duration = Duration::from_secs(120);
/// Prints a word for each `HOST/PORT`. It waits first, since some networks need a moment to confine a new pod.
const SCRIPT: &str = r#"sleep 3
for target; do
  if timeout 3 bash -c ': <"/dev/tcp/$1"' connect "$target" 2>/dev/null; then echo open; else echo closed; fi
done"#;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Flow {
    pub to: &'static str,
    pub should_connect: bool,
    pub connected: bool,
}

pub async fn run(config: &Config, site: &Site, findings: &mut Vec<Finding>) -> Result<Vec<Flow>> {
    let controller = format!("{CONTROLLER}.{}.svc", site.controller.name);
    // The open flow shows that a closed one was closed by a policy, and not by a broken network.
    let open = match site.instance.spec.engine {
        Engine::Native => ("the controller's agent port", format!("{controller}/{AGENT_PORT}"), true),
        Engine::Jenkins => ("Jenkins", format!("{JENKINS}.{}.svc/{HTTP_PORT}", site.controller.name), true),
    };
    let targets = [
        open,
        ("the controller's HTTP port", format!("{controller}/{HTTP_PORT}"), false),
        ("the API server", "$(KUBERNETES_SERVICE_HOST)/$(KUBERNETES_SERVICE_PORT)".into(), false),
    ];
    let client = Holder::account(&site.controller.name, CONTROLLER).impersonate(config)?;
    let pods = Api::namespaced(client, &site.builds.name);
    let log = match run_pod(&pods, &pod(site, targets.iter().map(|(_, address, _)| address.as_str()))?).await
    {
        Ok(log) if log.lines().count() == targets.len() => log,
        Err(error) if error.is::<Interrupted>() => return Err(error),
        failure => {
            let cause = failure.unwrap_or_else(|error| explain(&error));
            findings
                .push(Finding { verdict: Verdict::Unproven, message: format!("the probe failed: {cause}") });
            return Ok(Vec::new());
        }
    };
    let flows = targets.into_iter().zip(log.lines());
    let flows: Vec<_> = flows
        .map(|((to, _, should_connect), word)| Flow { to, should_connect, connected: word == "open" })
        .collect();
    findings.extend(flows.iter().filter_map(finding));
    Ok(flows)
}

fn pod<'a>(site: &Site, addresses: impl Iterator<Item = &'a str>) -> Result<Pod> {
    let mut pod =
        requests::pod(site, json!({"restartPolicy": "Never", "activeDeadlineSeconds": DEADLINE.as_secs()}));
    let command = ["bash", "-c", SCRIPT, "probe"].into_iter().chain(addresses);
    pod["spec"]["containers"][0]["command"] = command.collect();
    Ok(serde_json::from_value(pod)?)
}

/// Gives the pod's log, and deletes the pod however it ends.
async fn run_pod(pods: &Api<Pod>, pod: &Pod) -> Result<String> {
    let name = pods.create(&PostParams::default(), pod).await.context("cannot create its pod")?.name_any();
    let has_ended = |pod: Option<&Pod>| {
        let phase = |pod: &Pod| pod.status.as_ref()?.phase.clone();
        pod.is_none_or(|pod| matches!(phase(pod).as_deref(), Some("Succeeded" | "Failed")))
    };
    let read = async {
        let ended = tokio::time::timeout(DEADLINE, await_condition(pods.clone(), &name, has_ended));
        ended.await.context("its pod did not finish in time")??;
        Ok(pods.logs(&name, &LogParams::default()).await?)
    };
    let log = tokio::select! {
        log = read => log,
        _ = tokio::signal::ctrl_c() => Err(Interrupted.into()),
    };
    pods.delete(&name, &DeleteParams::default().grace_period(0)).await.context("cannot delete its pod")?;
    log
}

fn finding(flow: &Flow) -> Option<Finding> {
    let to = flow.to;
    match (flow.should_connect, flow.connected) {
        (false, true) => Some(Finding::breach(format!(
            "a build pod reached {to}: the cluster does not enforce NetworkPolicy, or a policy opens it"
        ))),
        (true, false) => Some(Finding {
            verdict: Verdict::Unproven,
            message: format!("a build pod could not reach {to}, so the closed flows prove nothing"),
        }),
        _ => None,
    }
}
