//! Gives each build its host, and runs it.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bailey_api::names::label;
use bailey_api::{Pipeline, conditions};
use bailey_cluster::{Cluster, Credentials, ExecutorCatalog};
use bailey_core::{Checkout, Ending, Engine, Passwords, Queue, Run, Source, Values};
use bailey_jobs::{Builds, Jobs, Repositories};
use bailey_pipeline::{Host, JournalKey, MemoryPool};
use bailey_record::Record;
use bailey_store::{Keys, Locks};
use kube::runtime::watcher;
use parking_lot::Mutex;
use tokio::net::TcpListener;

use crate::agents::Agents;
use crate::blueprints::Blueprints;
use crate::caches::Caches;
use crate::checks::BuildChecks;
use crate::credentials::BuildCredentials;
use crate::downstream::Neighbours;
use crate::examiner::Examiner;
use crate::inputs::inputs;
use crate::job::JobOfBuild;
use crate::linter::Linter;
use crate::locks::BuildLocks;
use crate::milestones;
use crate::nodes::BuildNodes;
use crate::pods::Pods;
use crate::questions::Questions;
use crate::relays::Relays;
use crate::sources::BuildSources;
use crate::warm::Warm;

/// What the engine shares with the rest of the controller. Each part of a build's host gets some of it.
pub struct Surroundings {
    pub cluster: Arc<Cluster>,
    pub jobs: Arc<Jobs>,
    pub builds: Arc<Builds>,
    pub repositories: Arc<Repositories>,
    pub credentials: Arc<Credentials>,
    pub executors: Arc<ExecutorCatalog>,
    pub passwords: Arc<Passwords>,
    pub queue: Queue,
}

pub struct Native {
    shared: Surroundings,
    pods: Arc<Pods>,
    blueprints: Arc<Blueprints>,
    warm: Arc<Warm>,
    caches: Arc<Caches>,
    locks: Arc<Locks>,
    relays: Arc<Relays>,
    linter: Linter,
    memory: Arc<MemoryPool>,
    journal_key: JournalKey,
    /// Where agents dial, until it is served.
    listener: Mutex<Option<TcpListener>>,
}

impl Native {
    /// Of the `memory` that the controller has, the values of builds get three eighths. The rest is for what is on
    /// its way to them, for Git, and for what an allocator wastes.
    pub async fn start(
        shared: Surroundings,
        keys: &Keys,
        listener: TcpListener,
        memory: usize,
    ) -> anyhow::Result<Self> {
        let cluster = shared.cluster.clone();
        let watched =
            cluster.watch(cluster.build_api(), watcher::Config::default().labels(label::BUILD_UID)).await;
        let agents = Arc::new(Agents::new(keys)?);
        let (executors, credentials) = (shared.executors.clone(), shared.credentials.clone());
        let blueprints = Arc::new(Blueprints { agents: agents.clone(), executors, credentials });
        let caches = Arc::new(Caches::new(
            shared.jobs.pipelines.clone(),
            watched.clone(),
            shared.repositories.clone(),
        ));
        let pods = Arc::new(Pods {
            cluster,
            watched,
            agents,
            warnings: Default::default(),
            spares: Default::default(),
        });
        let wishes = shared.jobs.store.root().join("warm.json");
        Ok(Self {
            warm: Warm::new(pods.clone(), blueprints.clone(), caches.clone(), wishes).into(),
            pods,
            blueprints,
            caches,
            locks: Locks::open(shared.jobs.store.root().join("locks.json"))?.into(),
            relays: Relays::new(shared.builds.clone(), shared.repositories.clone()).into(),
            linter: Linter::new(shared.repositories.clone()),
            memory: MemoryPool::new(memory / 8 * 3).into(),
            journal_key: JournalKey::derived_from(&keys.secret_for("journal")),
            listener: Mutex::new(Some(listener)),
            shared,
        })
    }

    fn host(&self, run: &Arc<Run>, source: Source) -> Host {
        let Surroundings { cluster, jobs, builds, repositories, credentials, passwords, queue, .. } =
            &self.shared;
        let scope = source.scope(&run.id.job);
        let checkout = source.checkout.map(|it| Box::new(Checkout { changes: Default::default(), ..it }));
        let allowed = Arc::new(BuildCredentials { repositories: repositories.clone(), scope: scope.clone() });
        Host {
            nodes: Arc::new(BuildNodes {
                pods: self.pods.clone(),
                caches: self.caches.clone(),
                blueprints: self.blueprints.clone(),
                warm: self.warm.clone(),
                run: run.clone(),
                scope: scope.clone(),
                head: checkout.as_ref().map(|checkout| checkout.head.clone()),
                linked_hosts: bailey_pipeline::linked_hosts(&source.script),
                claimed: Mutex::default(),
                losses: Mutex::default(),
                replacing: Default::default(),
                examiner: Examiner::new(self.pods.clone(), credentials.clone()).into(),
            }),
            credentials: allowed.clone(),
            sources: Arc::new(BuildSources {
                jobs: jobs.clone(),
                repositories: repositories.clone(),
                run: run.clone(),
                checkout,
                library_commits: source.rerun.map(|rerun| rerun.earlier.libraries).unwrap_or_default(),
            }),
            people: Arc::new(Questions {
                run: run.clone(),
                queue: queue.clone(),
                passwords: passwords.clone(),
                asked: Mutex::default(),
            }),
            builds: Arc::new(Neighbours {
                cluster: cluster.clone(),
                jobs: jobs.clone(),
                builds: builds.clone(),
                queue: queue.clone(),
                passwords: passwords.clone(),
                run: run.clone(),
                scope,
            }),
            locks: Arc::new(BuildLocks {
                cluster: cluster.clone(),
                locks: self.locks.clone(),
                queue: queue.clone(),
                run: run.clone(),
            }),
            job: Arc::new(JobOfBuild {
                jobs: jobs.clone(),
                runs: builds.runs.clone(),
                queue: queue.clone(),
                passwords: passwords.clone(),
                run: run.clone(),
            }),
            checks: Arc::new(BuildChecks {
                jobs: jobs.clone(),
                repositories: repositories.clone(),
                run: run.clone(),
                posted: 0.into(),
            }),
            messages: allowed,
            journal_key: self.journal_key,
            memory: self.memory.clone(),
        }
    }
}

#[async_trait]
impl Engine for Native {
    async fn execute(&self, run: &Arc<Run>, record: &Record, source: Box<Source>, given: Values) -> Ending {
        let Surroundings { cluster, jobs, .. } = &self.shared;
        let build = || {
            let inputs = inputs(cluster, jobs, run, &source, given);
            bailey_pipeline::run(inputs, record.clone(), self.host(run, *source), run.aborted())
        };
        let outcome = build().await;
        let trimmed = |text: Option<String>| text.map(|text| conditions::trim(&text).to_owned());
        run.update(|status| {
            (status.display_name, status.description) =
                (trimmed(outcome.display_name), trimmed(outcome.description))
        });
        Ending { result: outcome.result, reason: outcome.reason, is_logged: true }
    }

    async fn clean_up(&self, run: &Run) {
        self.locks.release(|claim| claim.uid == run.uid);
        self.relays.forget(&run.uid);
        milestones::finish(&self.shared.jobs.store, &self.shared.builds.runs, &run.id);
        self.pods.remove_all_of(&run.uid).await;
    }

    async fn check(&self, pipeline: &Pipeline, source: &Source, head_start: Duration) -> Option<String> {
        self.linter.lint(Some(pipeline), source, head_start).await
    }

    async fn tend(&self) {
        let (runs, listener) = (&self.shared.builds.runs, self.listener.lock().take());
        self.locks.release(|claim| runs.get(&claim.uid).is_none());
        let agents = listener.map(|listener| {
            self.pods.agents.clone().serve(listener, self.pods.watched.clone(), self.relays.clone())
        });
        tokio::select! {
            _ = futures::future::OptionFuture::from(agents) => {}
            () = self.pods.sweep(runs) => {}
            () = self.caches.sweep() => {}
            () = self.warm.keep() => {}
        }
    }

    fn has_pods(&self) -> bool {
        self.pods.watched.any(|_| true)
    }
}

/// Clears all builds of the suspicion that they have crashed a controller that was asked to stop.
pub fn acquit(runs: &bailey_core::Runs) {
    for run in runs.all() {
        run.record.lock().iter().for_each(bailey_pipeline::acquit);
    }
}
