//! Puts a controller together. This is the one place that knows all its parts, and each duty gets the few it uses.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use bailey_api::ControllerSettings;
use bailey_cluster::{Cache, Cluster, Credentials, ExecutorCatalog};
use bailey_core::{Clock, Engine, Passwords, Queue, Runs, Vigil};
use bailey_jenkins::JenkinsEngine;
use bailey_jobs::{Builds, Jobs, Repositories};
use bailey_native::{Native, Surroundings};
use bailey_scheduler::commit_statuses::{Courier, Outbox};
use bailey_scheduler::hibernation::{Hibernation, Workload};
use bailey_scheduler::metrics::{self, Metrics};
use bailey_scheduler::organizations::Keeper;
use bailey_scheduler::runs::{self, Runner};
use bailey_scheduler::triggers::Lookout;
use bailey_scheduler::{lease, pipelines, retention, sealing, team, triggers, troubles};
use bailey_scm::Git;
use bailey_store::{Keys, Store, seal_history};
use bailey_web::Gate;
use kube::Client;
use tokio::net::TcpListener;
use tokio::task::{JoinHandle, JoinSet};

/// A controller at work.
pub struct Running {
    /// They end only if one fails.
    pub duties: JoinHandle<anyhow::Result<()>>,
    pub pages: Router,
    pub metrics: Router,
    pub runs: Arc<Runs>,
    pub vigil: Vigil,
}

/// Starts with the engine that the settings name. `memory` is the container's limit, and agents dial `agents`.
pub async fn start(
    client: Client,
    config: ControllerSettings,
    volume: &Path,
    memory: usize,
    agents: TcpListener,
) -> anyhow::Result<Running> {
    let engine = async |shared: Surroundings, keys: &Keys| {
        let Some(deployment) = shared.cluster.config.jenkins.clone() else {
            return Ok(Arc::new(Native::start(shared, keys, agents, memory).await?) as Arc<dyn Engine>);
        };
        // Jenkins's pods only knock there, to test their network policy.
        tokio::spawn(bailey_wall::answer(agents));
        let Surroundings { cluster, jobs, builds, executors, passwords, .. } = shared;
        Ok(Arc::new(
            JenkinsEngine::start(deployment, cluster, jobs, builds.runs.clone(), executors, passwords)
                .await?,
        ))
    };
    start_with(client, config, volume, Clock::System, engine).await
}

pub async fn start_with(
    client: Client,
    config: ControllerSettings,
    volume: &Path,
    clock: Clock,
    engine: impl AsyncFnOnce(Surroundings, &Keys) -> anyhow::Result<Arc<dyn Engine>>,
) -> anyhow::Result<Running> {
    let cluster = Arc::new(Cluster::join(client, config).await);
    let root = volume.to_owned();
    // Listing thousands of Builds takes seconds. The duties wait for that, and the pages do not.
    let objects = Cache::start(cluster.api(), Default::default(), cluster.health.clone());
    let organizations = Cache::start(cluster.api(), Default::default(), cluster.health.clone());
    let (store, pipelines, tokens, executors, hibernation) = tokio::join!(
        tokio::task::spawn_blocking(move || Store::open(&root)),
        cluster.watch(cluster.api(), Default::default()),
        cluster.watch(cluster.api(), Default::default()),
        ExecutorCatalog::watch(cluster.clone()),
        Hibernation::watch(cluster.clone(), clock),
    );
    let store = Arc::new(store?.context("opening the volume")?);
    let (runs, queue) = (Arc::<Runs>::default(), Queue::default());
    let keys = Keys::open(volume, &cluster.config.namespace)?;
    let passwords = Arc::new(Passwords::new(keys.secret_for("passwords")));
    let credentials = Arc::new(Credentials {
        cluster: cluster.clone(),
        pipelines: pipelines.clone(),
        organizations: organizations.clone(),
    });
    let jobs = Arc::new(Jobs::new(pipelines, store.clone()));
    let builds = Arc::new(Builds { objects, runs: runs.clone(), store: store.clone() });
    let git = Git::new(volume.join("git"))?;
    let repositories = Arc::new(Repositories::new(git, cluster.clone(), credentials.clone()));
    let outbox = Arc::new(Outbox::open(volume.join("statuses.json"), clock)?);
    let metrics = Arc::new(Metrics::new(volume));
    let shared = Surroundings {
        cluster: cluster.clone(),
        jobs: jobs.clone(),
        builds: builds.clone(),
        repositories: repositories.clone(),
        credentials: credentials.clone(),
        executors: executors.into(),
        passwords: passwords.clone(),
        queue: queue.clone(),
    };
    let engine = engine(shared, &keys).await?;

    sealing::publish_key(&cluster, passwords.key()).await?;
    if let Err(error) = seal_history(&store, &passwords, |job| jobs.parameters(job)) {
        tracing::error!(%error, "could not seal the passwords of earlier builds");
    }
    let runner = Arc::new(Runner {
        cluster: cluster.clone(),
        jobs: jobs.clone(),
        builds: builds.clone(),
        repositories: repositories.clone(),
        engine: engine.clone(),
        passwords: passwords.clone(),
        outbox: outbox.clone(),
        metrics: metrics.clone(),
        queue: queue.clone(),
        clock,
        backlog: Default::default(),
    });
    let last_stop = cluster.last_stop().await?;
    runs::reopen(&builds);

    let gate = Gate::new(cluster.clone(), tokens.clone(), volume);
    let linter = bailey_native::Linter::new(repositories.clone());
    let desk = bailey_web::Desk {
        cluster: cluster.clone(),
        jobs: jobs.clone(),
        builds: builds.clone(),
        organizations: organizations.clone(),
        passwords,
        linter: Box::new(move |pipeline, source| {
            let linter = linter.clone();
            Box::pin(async move { linter.findings(pipeline.as_deref(), &source, Duration::ZERO).await })
        }),
    };
    let pages = bailey_web::routes(desk.into(), gate.into(), credentials, engine.clone());

    let vigil = cluster.vigil.clone();
    let duties = tokio::spawn(async move {
        runs::resume(&runner, last_stop).await?;
        let mut duties = JoinSet::new();
        duties.spawn(team::follow(cluster.clone(), engine.clone(), queue));
        duties.spawn(runs::follow(runner));
        let lookout = Arc::new(Lookout::new(
            jobs.clone(),
            builds.clone(),
            repositories.clone(),
            engine.clone(),
            outbox.clone(),
            hibernation.as_ref().and_then(Hibernation::slept_since),
        ));
        if let Some(hibernation) = hibernation {
            duties.spawn(
                hibernation
                    .wake(Workload { lookout: lookout.clone(), organizations: organizations.clone() })
                    .await,
            );
        }
        duties.spawn(pipelines::follow(lookout));
        duties.spawn(
            Keeper {
                organizations,
                jobs: jobs.clone(),
                repositories: repositories.clone(),
                engine: engine.clone(),
            }
            .run(),
        );
        duties.spawn(triggers::keep_time(jobs.clone(), builds.clone(), clock));
        duties.spawn(triggers::submit_orders(jobs.clone(), builds.clone()));
        duties.spawn(Courier { outbox, jobs: jobs.clone(), repositories }.run());
        duties.spawn(troubles::publish(jobs.clone()));
        duties.spawn(sealing::seal_exposed(builds.clone()));
        duties.spawn(retention::enforce(cluster.clone(), jobs, builds.clone(), clock));
        duties.spawn(lease::report(cluster, builds.runs.clone(), engine.clone()));
        duties.spawn(bailey_web::delete_expired(tokens));
        duties.spawn(async move { engine.tend().await });
        duties.join_next().await.transpose().context("a duty failed")?;
        anyhow::bail!("a duty ended")
    });
    Ok(Running { duties, pages, metrics: metrics::routes(metrics, runs.clone()), runs, vigil })
}
