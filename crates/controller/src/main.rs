//! One team's controller: queues its builds, runs them and keeps their history.

mod backup;
mod busy;
mod cache;
mod controller;
mod credentials;
mod digest;
mod executors;
mod forge;
mod git;
mod heads;
mod http;
mod jenkins;
mod metrics;
mod names;
mod native;
mod parameters;
mod pipelines;
mod retention;
mod retry;
mod runs;
mod source;
mod status;
mod store;
mod suspension;
mod team;
mod tokens;
mod triggers;
mod troubles;

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use bailey_api::names::{AGENT_PORT, DATA_DIR, HTTP_PORT, METRICS_PORT};
use bailey_api::{ControllerSettings, SETTINGS_VARIABLE};
use clap::Parser;
use controller::Controller;
use tokio::net::TcpListener;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// What the operator tells this controller, as JSON.
    #[arg(long, env = SETTINGS_VARIABLE, value_parser = |text: &str| serde_json::from_str::<ControllerSettings>(text))]
    settings: ControllerSettings,
    /// The controller's volume.
    #[arg(long, env = "BAILEY_DATA_DIR", default_value = DATA_DIR)]
    data_dir: PathBuf,
}

// A fixed number of threads keeps a controller as small on a large node as on a small one.
#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    bailey_service::init();
    let args = Args::parse();
    let shutdown = bailey_service::shutdown()?;
    tokio::select! {
        result = serve(args) => result,
        // Builds are made to survive a kill, so stopping dead is the one way down that needs to work.
        () = shutdown.cancelled() => std::process::exit(0),
    }
}

async fn serve(args: Args) -> anyhow::Result<()> {
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "starting");
    let controller = Arc::new(Controller::start(args.settings, &args.data_dir).await?);
    let Controller { store, passwords, config, .. } = &*controller;
    parameters::publish_key(controller.api(), &config.instance, passwords.key()).await?;
    if let Err(error) =
        parameters::seal_history(store, passwords, |job| parameters::declared(&controller, job))
    {
        tracing::error!(%error, "could not seal the passwords of earlier builds");
    }
    let listen = |port| TcpListener::bind((Ipv4Addr::UNSPECIFIED, port));
    let (people, agents, scrapers) =
        tokio::try_join!(listen(HTTP_PORT), listen(AGENT_PORT), listen(METRICS_PORT))?;
    let services = kube::Api::namespaced(controller.client.clone(), &controller.config.namespace);
    runs::resume(&controller, suspension::last_stop(services).await?)?;

    let mut duties = tokio::task::JoinSet::new();
    duties.spawn(team::follow(controller.clone()));
    duties.spawn(runs::follow(controller.clone()));
    duties.spawn(pipelines::follow(controller.clone()));
    duties.spawn(triggers::keep_time(controller.clone()));
    duties.spawn(triggers::submit_orders(controller.clone()));
    duties.spawn(forge::deliver_statuses(controller.clone()));
    duties.spawn(troubles::publish(controller.clone()));
    duties.spawn(native::serve_agents(controller.clone(), agents));
    duties.spawn(native::sweep_pods(controller.clone()));
    duties.spawn(native::sweep_caches(controller.clone()));
    duties.spawn(jenkins::manage(controller.clone()));
    duties.spawn(parameters::seal_exposed(controller.clone()));
    duties.spawn(retention::enforce(controller.clone()));
    duties.spawn(tokens::delete_expired(controller.clone()));
    duties.spawn(busy::report(controller.clone()));
    duties.spawn(metrics::serve(controller.clone(), scrapers));
    duties.spawn(http::serve(controller.clone(), people));
    tracing::info!(instance = controller.config.instance, "ready");

    duties.join_next().await.transpose().context("a duty failed")?;
    anyhow::bail!("a duty ended")
}
