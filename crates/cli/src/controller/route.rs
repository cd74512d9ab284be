//! The way to a controller: its ingress, or a port-forward through the API server.

use anyhow::{Context, Result, anyhow};
use bailey_api::names;
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client};
use reqwest::Url;
use tokio::net::TcpListener;

use crate::standing::Standing;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster options")]
pub struct RouteFlags {
    /// Reach the controller at this address, instead of its ingress
    #[arg(long, conflicts_with = "port_forward")]
    url: Option<Url>,
    /// Reach the controller through the API server, even if it has an ingress
    #[arg(long)]
    port_forward: bool,
}

impl RouteFlags {
    pub const PORT_FORWARD: Self = Self { url: None, port_forward: true };
}

#[derive(Clone)]
pub enum Route {
    Direct(Url),
    PortForward(Api<Pod>),
}

impl Route {
    pub async fn find(client: &Client, flags: &RouteFlags) -> Result<Self> {
        let url = match &flags.url {
            None if !flags.port_forward => Standing::fetch(client).await?.url()?,
            given => given.clone(),
        };
        Ok(url.map_or_else(|| Self::PortForward(Api::default_namespaced(client.clone())), Self::Direct))
    }

    /// An address that is good for one connection.
    pub async fn open(&self) -> Result<Url> {
        match self {
            Self::Direct(url) => Ok(url.clone()),
            Self::PortForward(pods) => forward(pods).await,
        }
    }

    /// Says what a failed connection means on this route.
    pub fn explain(&self, error: reqwest::Error) -> anyhow::Error {
        match self {
            Self::Direct(url) => anyhow!(error.without_url())
                .context(format!("cannot reach {url}, which --port-forward avoids")),
            Self::PortForward(_) => anyhow!("pod {} closed the connection", names::CONTROLLER_POD),
        }
    }
}

/// Opens the tunnel before it listens, so that the API server's refusal is the error that people see.
async fn forward(pods: &Api<Pod>) -> Result<Url> {
    let mut forwarder = pods
        .portforward(names::CONTROLLER_POD, &[names::HTTP_PORT])
        .await
        .with_context(|| format!("cannot port-forward to pod {}", names::CONTROLLER_POD))?;
    let mut remote = forwarder.take_stream(names::HTTP_PORT).context("the port-forward has no stream")?;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?).parse()?;
    tokio::spawn(async move {
        if let Ok((mut local, _)) = listener.accept().await {
            // The HTTP client notices and reports a broken connection.
            let _ = tokio::io::copy_bidirectional(&mut local, &mut remote).await;
        }
        forwarder.abort();
    });
    Ok(url)
}
