//! The Jenkins engine: stock Jenkins runs the Jenkinsfiles, and the controller mirrors to it and from it.
//!
//! | Module | Keeps in step |
//! |---|---|
//! | [`configure`], [`casc`] | Members, executors, credentials and the Team, with Jenkins's configuration |
//! | [`restart`] | The image, plugins and init scripts, with the pod |
//! | [`jobs`], [`job_xml`] | Pipelines with jobs |
//! | [`start`], [`follow`], [`console`] | Builds with runs |

mod casc;
mod client;
mod configure;
mod console;
mod follow;
mod groovy;
mod job_xml;
mod jobs;
mod mounts;
mod parameters;
mod pod;
mod reserved;
mod restart;
mod revision;
mod start;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bailey_api::jenkins::{Deployment, POD};
use bailey_api::{ControllerSettings, names};
use bailey_record::Record;
use client::Client;
use configure::Report;
use dashmap::DashSet;
pub use jobs::catch_up_numbers;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Pod, Secret};
use k8s_openapi::api::rbac::v1::RoleBinding;
use kube::Api;
use kube::core::PartialObjectMeta;
use kube::runtime::watcher::Config;
use tokio::sync::{Mutex, Notify, watch};

use crate::cache::Cache;
use crate::runs::{Ending, Run};
use crate::status::{Readiness, Reason};
use crate::{Controller, source};

/// Branch jobs need what Jenkins knows only of its own multibranch projects, such as whom to trust.
pub const NO_MULTIBRANCH: &str = "the Jenkins engine mirrors no multibranch Pipeline; make a multibranch project in Jenkins, or with Job DSL";
/// How long an aborted build keeps trying to stop its run.
const ABORT_PATIENCE: Duration = Duration::from_secs(120);

pub struct Jenkins {
    deployment: Deployment,
    client: Client,
    /// Holds the last setup that Jenkins took.
    accepted_file: PathBuf,

    pods: Cache<Pod>,
    stateful_sets: Cache<StatefulSet>,
    bindings: Cache<RoleBinding>,
    credentials: Cache<PartialObjectMeta<Secret>>,

    /// Asks for the configuration to be looked at now.
    reconfigure: Notify,
    report: watch::Sender<Option<Report>>,
    /// Whether Jenkins runs anything, also what was started inside it.
    pub is_busy: watch::Sender<bool>,
    /// Held while a job is rewritten and started, and while Jenkins is stopped.
    writing: Mutex<()>,
    /// The UIDs of the Builds whose runs have begun.
    begun: DashSet<String>,
}

impl Jenkins {
    /// Nothing, unless Jenkins is the engine.
    pub async fn start(
        kubernetes: &kube::Client,
        config: &ControllerSettings,
        data: &Path,
    ) -> anyhow::Result<Option<Self>> {
        let Some(deployment) = config.jenkins.clone() else { return Ok(None) };
        let own = &config.namespace;
        let named = |name| Config::default().fields(&format!("metadata.name={name}"));
        let (pods, stateful_sets, bindings, credentials, token) = tokio::try_join!(
            Cache::start(Api::namespaced(kubernetes.clone(), own), named(POD)),
            Cache::start(Api::namespaced(kubernetes.clone(), own), named(names::JENKINS)),
            Cache::start(Api::namespaced(kubernetes.clone(), own), Config::default()),
            Cache::start(Api::namespaced(kubernetes.clone(), &config.build_namespace), Config::default()),
            mounts::api_token(Api::namespaced(kubernetes.clone(), own)),
        )?;
        Ok(Some(Self {
            deployment,
            client: Client::new(inside_url(own), token)?,
            accepted_file: data.join("jenkins.json"),
            pods,
            stateful_sets,
            bindings,
            credentials,
            reconfigure: Notify::new(),
            report: watch::Sender::new(None),
            is_busy: watch::Sender::new(false),
            writing: Mutex::default(),
            begun: DashSet::new(),
        }))
    }

    /// Why Jenkins does not have this generation of the Team in force, in a word and in a sentence.
    pub fn problem(&self, generation: Option<i64>) -> Option<Readiness> {
        match self.report.borrow().as_ref().filter(|report| report.generation == generation) {
            Some(report) => report.problem.clone(),
            None => Some((Reason::Applying, "Jenkins is being configured.".into())),
        }
    }

    /// Wakes whenever [`Self::problem`] may have changed.
    pub fn changes(&self) -> watch::Receiver<Option<Report>> {
        self.report.subscribe()
    }

    /// Where people reach Jenkins.
    fn url(&self) -> String {
        self.deployment.url.as_ref().map_or_else(|| self.client.base.clone(), |url| format!("{url}/"))
    }
}

fn inside_url(namespace: &str) -> String {
    format!("http://{}.{namespace}.svc:{}/", names::JENKINS, names::HTTP_PORT)
}

/// Looks after Jenkins for as long as the controller runs.
pub async fn manage(controller: Arc<Controller>) {
    let Some(jenkins) = &controller.jenkins else { return std::future::pending().await };
    tokio::join!(
        configure::follow(&controller, jenkins),
        restart::follow(jenkins),
        jobs::follow(&controller, jenkins),
    );
}

/// A Build on its way through Jenkins.
struct Mirror<'a> {
    controller: &'a Controller,
    jenkins: &'a Jenkins,
    run: &'a Run,
    record: &'a Record,
    /// The job's name in Jenkins.
    job: String,
}

/// Has Jenkins run a build, or finds the run that it already has, and follows that to its end.
pub async fn execute(controller: &Controller, jenkins: &Jenkins, run: &Run, record: &Record) -> Ending {
    let mirror = Mirror { controller, jenkins, run, record, job: run.id.job.folder_name() };
    let mirrored = async {
        let pipeline = controller.pipeline_of(&run.id.job);
        if run.id.job.branch().is_some() || pipeline.is_some_and(|it| it.spec.multibranch.is_some()) {
            return Err(Ending::failure(NO_MULTIBRANCH.into()));
        }
        let source = source::pinned(controller, run, record).await?;
        let given = controller.passwords.open_parameters(&run.build()).map_err(Ending::failure)?;
        let masker = parameters::masker(&given).map_err(Ending::failure)?;
        let number = mirror.start(&source, &given).await?;
        jenkins.begun.insert(run.uid.clone());
        mirror.follow(number, source.checkout.as_ref(), masker).await
    };
    let given_up = async {
        let mut abort = run.aborted().await;
        tokio::time::sleep(ABORT_PATIENCE).await;
        abort.reason += ". Jenkins did not confirm it, so look there whether the run has stopped";
        abort
    };
    let ending = tokio::select! {
        ending = mirrored => ending.unwrap_or_else(|ending| ending),
        abort = given_up => abort.into(),
    };
    jenkins.begun.remove(&run.uid);
    ending
}

impl Mirror<'_> {
    /// Waits out a Jenkins that is away, and fails the build on a refusal.
    fn endure(&self, error: client::Error) -> Result<(), Ending> {
        match error {
            client::Error::Away(_) => {
                self.run.waits_for(Some(&format!("Waiting: {error}")));
                Ok(())
            }
            _ => Err(Ending::failure(error.to_string())),
        }
    }
}
