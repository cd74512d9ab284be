//! `bailey build`: submit a build and follow it to its result.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use bailey_api::{Build, BuildResult, BuildSpec, Pipeline, Validate, script};
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};

use super::job_name::{Job, Jobs};
use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::{Output, print_json};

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
    /// Print the build's name and do not wait for it
    #[arg(short, long)]
    detach: bool,
    #[command(flatten)]
    output: Output,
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
    if args.detach {
        let build = submit(&client, &build).await?;
        args.output.print(&build, build.name_any())?;
        return Ok(ExitCode::SUCCESS);
    }

    // With JSON on standard output, the log has to make way.
    let log: &mut dyn Write = if args.output.is_json() { &mut io::stderr() } else { &mut io::stdout() };
    let build = Controller::session(&client, &args.route, async |controller| {
        let name = submit(&client, &build).await?.name_any();
        eprintln!("Submitted build {name}. Ctrl-C leaves it running; `bailey abort {name}` stops it.");
        controller.copy_log(&name, true, log).await?;
        controller.build(&name).await
    })
    .await?;
    if args.output.is_json() {
        print_json(&build)?;
    }
    conclude(&build)
}

fn describe(args: &Args, job: Option<Job>) -> Result<Build> {
    let (pipeline, branch) = job.map(|job| (job.pipeline, job.branch)).unzip();
    let spec = BuildSpec {
        pipeline: pipeline.clone(),
        branch: branch.flatten(),
        script: args.file.as_deref().map(read_script).transpose()?,
        parameters: args.parameters.iter().cloned().collect(),
        ..Default::default()
    };
    let mut build = Build::new("", spec);
    build.metadata.name = None;
    build.metadata.generate_name = Some(format!("{}-", pipeline.as_deref().unwrap_or("script")));
    build.validate().context("the build is not valid")?;
    Ok(build)
}

fn read_script(path: &Path) -> Result<String> {
    let bytes = if path == "-" { io::stdin().lock().bytes().collect() } else { std::fs::read(path) };
    Ok(String::from_utf8_lossy(&bytes.with_context(|| format!("cannot read {}", path.display()))?).into())
}

async fn submit(client: &Client, build: &Build) -> Result<Build> {
    let declared = match &build.spec.pipeline {
        Some(name) => find_pipeline(client, name).await?.declared_parameters(),
        None => script::parameters(build.spec.script.as_deref().unwrap_or_default()),
    };
    let builds = Api::default_namespaced(client.clone());
    let created = builds.create(&PostParams::default(), build).await.context("cannot submit the build")?;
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

fn conclude(build: &Build) -> Result<ExitCode> {
    let name = build.name_any();
    let result = build.result().with_context(|| format!("the log of build {name} ended before the build"))?;
    // The log has the whole message, which may quote the source.
    match build.status.as_ref().and_then(|status| status.message.as_deref()?.lines().next()) {
        Some(message) => eprintln!("Build {name}: {result}: {message}"),
        None => eprintln!("Build {name}: {result}"),
    }
    Ok(if result == BuildResult::Success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
