//! What tests of builds do again and again.

use bailey_api::Build;
use bailey_api::names::{CONTROLLER_POD, label};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::{Value, json};

use crate::{TestInstance, eventually, until};

/// A step that prints `at the gate` on a line, and ends when [`TestInstance::open_gate`] is called.
pub const GATE: &str = "sh 'set +x; echo at the gate; until [ -e /tmp/gate ]; do sleep 0.2; done'";

/// A declarative Jenkinsfile of one stage.
pub fn jenkinsfile(agent: &str, steps: &str) -> String {
    format!("pipeline {{\n agent {agent}\n stages {{ stage('Test') {{ steps {{\n{steps}\n}} }} }}\n}}")
}

/// The manifest of one of Bailey's resources.
pub fn manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "bailey.ci/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

impl TestInstance {
    /// Has the controller admin write the Team, and waits until the controller has taken it in.
    pub async fn configure(&self, spec: Value) {
        let team = self.controller_admin.apply(manifest("Team", &self.name, spec)).words("-o json").await;
        let generation = &team.succeeded().json::<Value>()["metadata"]["generation"];
        let seen = format!("--for=jsonpath={{.status.observedGeneration}}={generation} --timeout=2m");
        self.controller_admin.kubectl(format!("wait team/{} {seen}", self.name)).await.succeeded();
    }

    /// Has the job admin create or change a Pipeline.
    pub async fn define(&self, pipeline: &str, script: &str) {
        self.define_with(pipeline, json!({"script": script})).await;
    }

    pub async fn define_with(&self, pipeline: &str, spec: Value) {
        self.job_admin.apply(manifest("Pipeline", pipeline, spec)).await.succeeded();
    }

    /// Has the job admin create a credential with these keys.
    pub async fn add_credential(&self, id: &str, data: Value) {
        let secret =
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": id}, "stringData": data});
        self.job_admin.in_namespace(&self.build_namespace).create(secret).await.succeeded();
    }

    /// Has the developer start a build of a Pipeline, and gives its name.
    pub async fn start(&self, pipeline: &str) -> String {
        self.developer.bailey(format!("build {pipeline} --detach")).await.succeeded().stdout.trim().into()
    }

    /// Waits until a Build, as a developer sees it, `is` what `what` says.
    pub async fn wait_for_build(&self, name: &str, what: &str, is: impl Fn(&Build) -> bool) -> Build {
        let builds = self.developer.api::<Build>();
        let probe = async || builds.get(name).await.ok().filter(&is);
        eventually(&format!("build {name} to be {what}"), probe).await
    }

    pub async fn finished(&self, name: &str) -> Build {
        self.wait_for_build(name, "finished", |build| build.result().is_some()).await
    }

    /// A build's whole log, once it has finished.
    pub async fn log(&self, build: &str) -> String {
        self.developer.bailey(format!("logs {build} --follow")).await.succeeded().stdout.clone()
    }

    /// Waits until a build has printed `text`.
    pub async fn wait_for_log(&self, build: &str, text: &str) {
        let mut logs = self.developer.bailey(format!("logs {build} --follow")).spawn();
        logs.wait_for(text).await;
    }

    pub async fn build_pods(&self) -> Vec<Pod> {
        let pods = self.cluster_admin.in_namespace(&self.build_namespace).api();
        pods.list(&ListParams::default()).await.expect("a cluster admin may list pods").items
    }

    /// Waits until exactly `count` warm pods are ready that are not among `besides`, and gives their names.
    pub async fn warm_pods(&self, count: usize, besides: &[String]) -> Vec<String> {
        eventually(&format!("{count} warm pods"), async || {
            let mut pods = self.build_pods().await;
            pods.retain(|pod| pod.labels()[label::BUILD_UID] == label::UNCLAIMED);
            let is_ready = |pod: &Pod| {
                let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
                conditions.any(|it| it.type_ == "Ready" && it.status == "True")
                    && !besides.contains(&pod.name_any())
            };
            (pods.len() == count && pods.iter().all(is_ready))
                .then(|| pods.iter().map(Pod::name_any).collect())
        })
        .await
    }

    pub async fn wait_until_asleep(&self) {
        self.wait_for_reason("Asleep").await;
        let pods = self.cluster_admin.api::<Pod>();
        until("the controller's pod to go", async || matches!(pods.get_opt(CONTROLLER_POD).await, Ok(None)))
            .await;
    }

    pub async fn wait_until_no_pod_is_left(&self) {
        until("the build pods to go", async || self.build_pods().await.is_empty()).await;
    }

    /// Ends the [`GATE`] step in every build pod.
    pub async fn open_gate(&self) {
        for pod in self.build_pods().await.iter().filter(|pod| pod.metadata.deletion_timestamp.is_none()) {
            let exec =
                format!("exec -n {} {} -c build -- touch /tmp/gate", self.build_namespace, pod.name_any());
            self.controller_admin.kubectl(exec).await.succeeded();
        }
    }
}
