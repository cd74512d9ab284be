//! `bailey builds`: list builds, also those that have left the cluster.

use std::process::ExitCode;

use anyhow::Result;
use bailey_api::Build;
use kube::ResourceExt;

use super::job_name::Jobs;
use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::{Output, table};

/// List the latest builds, newest first
#[derive(clap::Args)]
pub struct Args {
    /// Only those of this job: a Pipeline's name or full name, with /BRANCH for one of its branches
    job: Option<String>,
    /// How many to list, up to 500
    #[arg(short, long, default_value_t = 20)]
    limit: usize,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let jobs = Jobs::list(&client).await?;
    let mut query = vec![("limit", args.limit.to_string())];
    if let Some(name) = &args.job {
        query.push(("pipeline", jobs.named_or_deleted(name)?.to_string()));
    }
    let builds: Vec<Build> = Controller::session(&client, &args.route, async |controller| {
        Ok(controller.get(&["builds"], &query).await?.json().await?)
    })
    .await?;
    if let Some(name) = args.job.as_ref().filter(|_| builds.is_empty()) {
        jobs.require_present(name)?;
    }
    let rows = builds.iter().map(|build| row(build, &jobs));
    args.output.print(&builds, table(["BUILD", "STATE", "STARTED", "TOOK", "BY"], rows))?;
    Ok(ExitCode::SUCCESS)
}

fn row(build: &Build, jobs: &Jobs) -> [String; 5] {
    let status = build.status.clone().unwrap_or_default();
    let branch = build.spec.branch.as_ref().map(|branch| format!("/{branch}")).unwrap_or_default();
    let numbered = build.spec.pipeline.as_ref().map(|pipeline| jobs.full_name(pipeline)).zip(status.number);
    let (start, end) = (status.start_time.map(|time| time.0), status.completion_time.map(|time| time.0));
    [
        numbered.map_or(build.name_any(), |(pipeline, number)| format!("{pipeline}{branch}#{number}")),
        status.result.map_or(status.phase.to_string(), |result| result.to_string()),
        start.map(|start| start.to_string()).unwrap_or_default(),
        start.zip(end).map(|(start, end)| format!("{:#}", end.duration_since(start))).unwrap_or_default(),
        build.started_by(),
    ]
}
