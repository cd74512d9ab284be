//! The operator: turns each Instance into namespaces, accounts, policies and a controller.
//!
//! Watches fill a [`cache`] with a digest of every object that the operator made. A [`reconcile`] builds
//! the objects that an Instance calls for, and writes only those that differ from the cache. Only the
//! replica that wins the [`election`] does either.

mod admitted;
mod apply;
mod build;
mod cache;
mod diagnose;
mod drift;
mod election;
mod finalize;
mod fleet;
mod health;
mod metrics;
mod namespaces;
mod object;
mod outcome;
mod plan;
mod reconcile;
mod report;
mod rollout;
mod sleep;
mod surroundings;
mod walls;
mod watch;

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context as _;
use bailey_api::names;
use clap::Parser;
use kube::Client;
use tokio::net::TcpListener;

use crate::admitted::Admitted;
use crate::cache::Cache;
use crate::election::Candidate;
use crate::fleet::Fleet;
use crate::health::Health;
use crate::metrics::Metrics;
use crate::reconcile::Context;
use crate::rollout::{Ledger, Pace};
use crate::surroundings::Surroundings;
use crate::walls::Walls;

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    /// The operator's name and namespace. It runs the Instances whose spec.operator is this name.
    #[arg(long, env = "BAILEY_OPERATOR", default_value = names::OPERATOR)]
    name: String,
    /// What tells this replica from the others: its pod's name.
    #[arg(long, env = "BAILEY_POD")]
    identity: String,
    /// The chart's image, defaults, network and ceilings, as JSON.
    #[arg(long, env = "BAILEY_FLEET", hide_env_values = true)]
    fleet: String,
    #[command(flatten)]
    pace: Pace,
    #[command(flatten)]
    surroundings: Surroundings,
    /// Where to answer health checks and serve metrics. Defaults to port 8080 of every address.
    #[arg(long, env = "BAILEY_LISTEN")]
    listen: Option<SocketAddr>,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    bailey_service::init();
    let Arguments { name, identity, fleet, pace, surroundings, listen } = Arguments::parse();
    let mut fleet = Fleet::parse(&fleet).context("the chart's values are wrong")?;
    surroundings.complete(&mut fleet.network, &std::fs::read("/etc/resolv.conf").unwrap_or_default());
    let fleet = Arc::new(fleet);
    let shutdown = bailey_service::shutdown()?;
    let client = Client::try_default().await.context("cannot find the cluster")?;
    let listener = match listen {
        Some(address) => TcpListener::bind(address).await,
        None => bailey_service::listen(names::HTTP_PORT).await,
    };
    let listener = listener.context("cannot listen for health checks")?;
    tracing::info!(address = %listener.local_addr()?, "listening");

    let (health, metrics) = (Health::default(), Arc::new(Metrics::default()));
    let mut candidate = Candidate::new(client.clone(), &name, identity);
    let fresh_context = || Context {
        name: name.clone(),
        fleet: fleet.clone(),
        client: client.clone(),
        cache: Cache::default(),
        admitted: Admitted::default(),
        walls: Walls::default(),
        rollout: Ledger::new(pace),
        metrics: metrics.clone(),
    };
    // Every step of a reconcile can be repeated, so there is nothing to finish before leaving.
    tokio::select! {
        served = health.clone().serve(listener, metrics.clone()) => served.context("cannot answer health checks")?,
        result = take_turns(&mut candidate, fresh_context, &health) => result?,
        () = shutdown.cancelled() => {}
    }
    if let Err(error) = candidate.resign().await {
        tracing::warn!(%error, "cannot give up the Lease");
    }
    Ok(())
}

/// Stands by and leads in turn. Each term starts from a fresh listing, never from what an earlier one knew.
async fn take_turns(
    candidate: &mut Candidate,
    fresh_context: impl Fn() -> Context,
    health: &Health,
) -> anyhow::Result<()> {
    loop {
        let context = Arc::new(fresh_context());
        watch::wait_for_definitions(&context.client, health).await;
        let end = candidate.win(health).await;
        tracing::info!("leading");
        context.metrics.lead();
        // Dropping the watches also cancels the reconciles that are under way.
        tokio::select! {
            biased;
            () = candidate.hold(end) => {}
            () = watch::run(context.clone(), health) => anyhow::bail!("the watches ended"),
        }
        context.metrics.stand_by();
        health.wait("No longer leading: the Lease could not be renewed.".into());
    }
}
