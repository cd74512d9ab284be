//! The waker: while a controller is asleep, its Service leads here.
//!
//! All teams' logins pass through it. So it stores nothing, logs nothing of a request, and may write only the bells.

mod directory;
mod host;
mod relay;
mod waiting_room;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum::routing::get;
use bailey_api::names::{HTTP_PORT, METRICS_PORT};
use bailey_service::listen;
use clap::Parser;

use crate::directory::Directory;
use crate::waiting_room::WaitingRoom;

/// Requests keep coming after the signal to stop, until the operators have taken this pod out of every Service.
const LINGER: Duration = Duration::from_secs(8);

#[derive(Parser)]
#[command(version, about)]
struct Flags {
    /// The domain under which each instance has its host.
    #[arg(long, env = "BAILEY_DOMAIN", default_value = "")]
    domain: String,
}

#[tokio::main(worker_threads = 2)]
async fn main() -> anyhow::Result<()> {
    bailey_service::init();
    let (Flags { domain }, shutdown) = (Flags::parse(), bailey_service::shutdown()?);
    let client = kube::Client::try_default().await.context("cannot find the API server")?;
    let room = Arc::new(WaitingRoom::new(Directory::watch(client, domain).await?));
    let requests = Router::new().fallback(waiting_room::receive).with_state(room.clone());
    let requests = axum::serve(listen(HTTP_PORT).await?, requests).with_graceful_shutdown(async move {
        shutdown.cancelled().await;
        tokio::time::sleep(LINGER).await;
        room.close().await;
    });
    // On a port of its own, since every path of the other is a controller's.
    let health = axum::serve(listen(METRICS_PORT).await?, Router::new().route("/healthz", get("ok")));
    tracing::info!("ready");
    tokio::select! {
        served = requests => served.context("cannot take requests"),
        served = health => served.context("cannot answer health checks"),
    }
}
