//! One team's controller: queues its builds, runs them and keeps their history.

use std::path::PathBuf;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use axum::serve::ListenerExt;
use bailey_api::names::{AGENT_PORT, DATA_DIR, HTTP_PORT, METRICS_PORT, PROBE_PORT};
use bailey_api::{ControllerSettings, MEMORY_VARIABLE, SETTINGS_VARIABLE};
use bailey_controller::Running;
use bailey_core::{Phase, Runs, Vigil};
use bailey_service::listen;
use clap::Parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Requests keep coming for a moment after it has fallen asleep, until every proxy sends them to the waker.
const HANDOVER: std::time::Duration = std::time::Duration::from_secs(3);

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// What the operator tells this controller, as JSON.
    #[arg(long, env = SETTINGS_VARIABLE, value_parser = |text: &str| serde_json::from_str::<ControllerSettings>(text))]
    settings: ControllerSettings,
    /// The controller's volume.
    #[arg(long, env = "BAILEY_DATA_DIR", default_value = DATA_DIR)]
    data_dir: PathBuf,
    /// The container's memory limit, in bytes.
    #[arg(long, env = MEMORY_VARIABLE, default_value_t = 1 << 30)]
    memory_limit: usize,
}

fn main() -> anyhow::Result<()> {
    bailey_service::init();
    let args = Args::parse();
    // Each build that has started keeps its log open, and some runtimes allow only 1,024 files until asked.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
    // A fixed number of threads keeps a controller as small on a large node as on a small one.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .max_blocking_threads(32)
        .enable_all()
        .build()?;
    runtime.block_on(async {
        let (shutdown, started) = (bailey_service::shutdown()?, OnceLock::new());
        let mut serving = pin!(serve(args, &started));
        tokio::select! {
            result = &mut serving => return result,
            () = shutdown.cancelled() => {}
        }
        if started.get().is_some_and(|(_, vigil)| vigil.activity().phase == Phase::Asleep) {
            let _ = tokio::time::timeout(HANDOVER, &mut serving).await;
        }
        // Builds are made to survive a kill, so stopping dead is the one way down that needs to work.
        started.get().into_iter().for_each(|(runs, _)| bailey_native::acquit(runs));
        std::process::exit(0)
    })
}

async fn serve(args: Args, started: &OnceLock<(Arc<Runs>, Vigil)>) -> anyhow::Result<()> {
    let Args { settings, data_dir, memory_limit } = args;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), "starting");
    // Before the agents' port, or a port that does not answer yet would be taken for a wall.
    tokio::spawn(bailey_wall::answer(listen(PROBE_PORT).await?));
    let (instance, client) = (settings.instance.clone(), kube::Client::try_default().await?);
    let Running { duties, pages, metrics, runs, vigil } =
        bailey_controller::start(client, settings, &data_dir, memory_limit, listen(AGENT_PORT).await?)
            .await?;
    started.get_or_init(|| (runs, vigil));
    // Log lines are small, and should not wait for more.
    let people = listen(HTTP_PORT).await?.tap_io(|stream| drop(stream.set_nodelay(true)));
    let scrapers = listen(METRICS_PORT).await?;
    tracing::info!(instance, "ready");
    tokio::select! {
        served = axum::serve(people, pages) => served.context("the HTTP server failed"),
        served = axum::serve(scrapers, metrics) => served.context("the metrics server failed"),
        ended = duties => ended?,
    }
}
