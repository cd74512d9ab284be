//! `bailey logs`: print a build's log.

use std::process::ExitCode;

use anyhow::Result;

use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};

/// Print a build's log
#[derive(clap::Args)]
pub struct Args {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    /// Keep printing until the build has finished
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let build = super::job_name::reference(&client, &args.build).await?;
    Controller::session(&client, &args.route, async |controller| {
        controller.copy_log(&build, args.follow, &mut std::io::stdout()).await
    })
    .await?;
    Ok(ExitCode::SUCCESS)
}
