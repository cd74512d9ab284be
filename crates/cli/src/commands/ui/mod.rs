//! `bailey ui`: the controller's pages, through a proxy on this machine that adds the login.

mod door;
mod forecourt;
mod peer;

use std::io::{ErrorKind, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::{ExitCode, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{ConnectInfo, Request, State};
use axum::response::{IntoResponse, Response};
use bailey_api::AccessToken;
use door::Door;
use futures::future::try_join_all;
use http::StatusCode;
use kube::Client;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

use super::job_name::{self, Jobs};
use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::{Interrupted, explain};

const MAX_FORM_BYTES: usize = 2 << 20;
const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Open an instance's web pages, logged in as you
#[derive(clap::Args)]
pub struct Args {
    /// What to open: a job, a build such as 'app#7', a link, or a path such as /job/app/7/console?line=120
    page: Option<String>,
    /// The port to listen on, on this machine alone; by default one that follows from the instance's name
    #[arg(long)]
    port: Option<u16>,
    /// Only print the link
    #[arg(long)]
    no_browser: bool,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

/// A link's path, query and fragment.
fn page_of(link: &str) -> Result<String> {
    let link = reqwest::Url::parse("http://localhost/")?.join(link)?;
    let query = link.query().map(|query| format!("?{query}")).unwrap_or_default();
    let fragment = link.fragment().map(|fragment| format!("#{fragment}")).unwrap_or_default();
    Ok(format!("{}{query}{fragment}", link.path()))
}

async fn page_named(client: &Client, controller: &mut Controller, name: &str) -> Result<String> {
    if ["/", "job/", "http://", "https://"].iter().any(|start| name.starts_with(start)) {
        return page_of(name);
    }
    let of_job = |pipeline: Option<&str>, branch: Option<&str>| {
        let branch = branch.map(|branch| format!("job/{}/", utf8_percent_encode(branch, NON_ALPHANUMERIC)));
        format!("/job/{}/{}", pipeline.unwrap_or("_one-off"), branch.unwrap_or_default())
    };
    let jobs = Jobs::list(client).await?;
    if jobs.require_present(name).is_ok()
        && let Ok(job) = jobs.named(name)
    {
        return Ok(of_job(Some(&job.pipeline), job.branch.as_deref()));
    }
    let build = controller.build(&job_name::reference(client, name).await?).await?;
    let number = build.number().context("the build has no number yet")?;
    Ok(format!("{}{number}/", of_job(build.spec.pipeline.as_deref(), build.spec.branch.as_deref())))
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let namespace = client.default_namespace();
    let listening = match (args.port, listen(args.port.unwrap_or(usual_port(namespace))).await) {
        (None, Err(error)) => {
            eprintln!(
                "warning: the instance's usual port is not free ({error}), so links from other runs do not lead here"
            );
            listen(0).await
        }
        (_, listening) => listening,
    };
    let (port, listeners) = listening.context("cannot listen; give another --port")?;
    let door = Door::new(namespace, port);
    let served = Controller::session(&client, &args.route, async |controller| {
        controller.get(&["whoami"], &[]).await?;
        let page = match &args.page {
            Some(name) => page_named(&client, controller, name).await?,
            None => String::new(),
        };
        let link = door.link(&page);
        writeln!(std::io::stdout(), "{link}")?;
        eprintln!("This link is your login until Ctrl-C. The addresses that it leads to can be shared.");
        let _launcher = if args.no_browser { None } else { Some(open_browser(&link)?) };
        let proxy = Router::new().fallback(pass).with_state(Arc::new((door, controller.clone(), port)));
        let serve = |it| {
            axum::serve(it, proxy.clone().into_make_service_with_connect_info::<SocketAddr>()).into_future()
        };
        Ok(try_join_all(listeners.into_iter().map(serve)).await?)
    });
    match served.await {
        Err(error) if !error.is::<Interrupted>() => Err(error),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// The same for everyone who opens an instance, so that they can share links. No system hands these out by itself.
fn usual_port(namespace: &str) -> u16 {
    20_000 + namespace.bytes().fold(0, |sum, byte| (sum * 31 + u32::from(byte)) % 10_000) as u16
}

fn new_secret<const BYTES: usize>() -> String {
    hex::encode(rand::random::<[u8; BYTES]>())
}

/// Comparing hashes takes the same time however much of a guess is right.
fn is_same_secret(guess: &str, secret: &str) -> bool {
    AccessToken::name_for(guess) == AccessToken::name_for(secret)
}

/// Takes the port on both loopback addresses. A browser tries either, and must not find a stranger there.
async fn listen(port: u16) -> std::io::Result<(u16, Vec<TcpListener>)> {
    let first = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let port = first.local_addr()?.port();
    match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
        Ok(second) => Ok((port, vec![first, second])),
        Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
        // The machine has no IPv6.
        Err(_) => Ok((port, vec![first])),
    }
}

/// The link travels in a private file, since every user can read a command line.
fn open_browser(link: &str) -> Result<NamedTempFile> {
    let mut launcher = NamedTempFile::with_suffix(".html")?;
    let link = link.replace('&', "&amp;");
    writeln!(launcher, r#"<!DOCTYPE html><meta http-equiv="refresh" content="0; url={link}">"#)?;
    let mut opener = tokio::process::Command::new(OPENER);
    // In a group of its own, a browser that this starts outlives Ctrl-C.
    opener.arg(launcher.path()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
    if let Err(error) = opener.spawn() {
        eprintln!("warning: cannot run {OPENER} ({error}); open the link yourself");
    }
    Ok(launcher)
}

async fn pass(
    State(state): State<Arc<(Door, Controller, u16)>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Request,
) -> Response {
    let (door, controller, port) = &*state;
    if peer::is_another_users(peer, *port).await {
        return (StatusCode::FORBIDDEN, "another user of this machine is running `bailey ui` here\n")
            .into_response();
    }
    if let Some(answer) = door.intercept(&request) {
        return answer;
    }
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, MAX_FORM_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "the form is over the limit of 2 MiB\n").into_response();
    };
    match controller.relay(&Request::from_parts(head, body)).await {
        Ok(response) => {
            (response.status(), response.headers().clone(), Body::from_stream(response.bytes_stream()))
                .into_response()
        }
        Err(error) => match error.chain().find_map(|cause| cause.downcast_ref()) {
            Some(kube::Error::Api(status)) if status.is_forbidden() => {
                let reason = format!("You are no longer a member of this instance: {}\n", explain(&error));
                (StatusCode::FORBIDDEN, reason).into_response()
            }
            _ => (StatusCode::BAD_GATEWAY, explain(&error) + "\n").into_response(),
        },
    }
}
