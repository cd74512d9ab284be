//! `bailey build`: submit a build and follow it to its result.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bailey_api::{Build, BuildSpec, Pipeline, script};
use kube::{Api, Client};

use super::job_name::{Job, Jobs};
use super::submission::{self, FollowFlags};
use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};

/// Start a build and stream its log; exit with 0 only on SUCCESS
#[derive(clap::Args)]
pub struct Args {
    /// The Pipeline to run, by its name or full name; add /BRANCH for a multibranch one
    #[arg(required_unless_present = "file", conflicts_with = "file")]
    pipeline: Option<String>,
    /// A Jenkinsfile to run once, or - for standard input (job admins only)
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// A value for a parameter; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = super::pairs::name_and_value)]
    parameters: Vec<(String, String)>,
    #[command(flatten)]
    follow: FollowFlags,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let job = match &args.pipeline {
        Some(name) => Some(Jobs::list(&client).await?.named(name)?),
        None => None,
    };
    let build = describe(&args, job)?;
    if args.follow.detach {
        return args.follow.leave(&submit(&client, &build).await?);
    }
    Controller::session(&client, &args.route, async |controller| {
        args.follow.see_through(controller, &submit(&client, &build).await?).await
    })
    .await
}

fn describe(args: &Args, job: Option<Job>) -> Result<Build> {
    let (pipeline, branch) = job.map(|job| (job.pipeline, job.branch)).unzip();
    let spec = BuildSpec {
        pipeline,
        branch: branch.flatten(),
        script: args.file.as_deref().map(submission::read_script).transpose()?,
        parameters: args.parameters.iter().cloned().collect(),
        ..Default::default()
    };
    submission::describe(spec)
}

async fn submit(client: &Client, build: &Build) -> Result<Build> {
    let declared = match &build.spec.pipeline {
        Some(name) => find_pipeline(client, name).await?.declared_parameters(),
        None => script::parameters(build.spec.script.as_deref().unwrap_or_default()),
    };
    let created = submission::submit(client, build).await?;
    // A job admin may set a parameter that a Jenkinsfile declares only as it runs, but it may be a typo.
    for name in build.spec.parameters.keys().filter(|name| declared.iter().all(|known| known.name != **name))
    {
        eprintln!("warning: no parameter {name} is known to be declared");
    }
    Ok(created)
}

async fn find_pipeline(client: &Client, name: &str) -> Result<Pipeline> {
    let found = Api::default_namespaced(client.clone()).get_opt(name).await;
    found.context("cannot look up the Pipeline")?.with_context(|| {
        let namespace = client.default_namespace();
        format!("there is no Pipeline {name}; `kubectl get pipelines -n {namespace}` lists them, and -f runs a file")
    })
}
