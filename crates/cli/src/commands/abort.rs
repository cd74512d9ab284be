//! `bailey abort`: stop a build.

use std::process::ExitCode;

use anyhow::{Context, Result};
use bailey_api::Build;
use kube::api::{Patch, PatchParams};
use kube::{Api, ResourceExt};

use crate::cluster::InstanceFlags;
use crate::output::Output;

/// Stop a build that is queued or running
#[derive(clap::Args)]
pub struct Args {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let build = super::job_name::find_build(&client, &args.build).await?;
    let builds = Api::<Build>::default_namespaced(client);
    let name = build.name_any();
    if let Some(result) = build.result() {
        args.output.print(&build, format_args!("Build {name} has already finished: {result}"))?;
    } else {
        let patch = Patch::Merge(serde_json::json!({"spec": {"abort": true}}));
        let build =
            builds.patch(&name, &PatchParams::default(), &patch).await.context("cannot abort the build")?;
        args.output.print(&build, format_args!("Aborting build {name}"))?;
    }
    Ok(ExitCode::SUCCESS)
}
