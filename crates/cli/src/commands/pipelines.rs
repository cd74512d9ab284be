//! `bailey pipelines`: list an instance's pipelines.

use std::process::ExitCode;

use anyhow::{Context, Result};
use bailey_api::{LastBuild, Pipeline};
use itertools::Itertools;
use kube::{Api, ResourceExt};

use crate::cluster::InstanceFlags;
use crate::output::{Output, table};

/// List pipelines and their branches, with the last result
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let api = Api::<Pipeline>::default_namespaced(args.instance.client().await?);
    let pipelines = api.list(&Default::default()).await.context("cannot list the pipelines")?.items;
    args.output
        .print(&pipelines, table(["NAME", "LAST", "RESULT", "NOTE"], pipelines.iter().flat_map(rows)))?;
    Ok(ExitCode::SUCCESS)
}

fn rows(pipeline: &Pipeline) -> Vec<[String; 4]> {
    let (name, status) = (pipeline.name_any(), pipeline.status.clone().unwrap_or_default());
    let problem = status.conditions.iter().find(|condition| condition.status != "True");
    let state = match problem {
        _ if pipeline.spec.disabled => Some("disabled"),
        problem => problem.and_then(|problem| problem.message.lines().next()),
    };
    let note = pipeline.spec.full_name.as_deref().into_iter().chain(state).join(": ");
    let told = |last: Option<LastBuild>| {
        last.map(|last| (format!("#{}", last.number), last.result.to_string())).unwrap_or_default()
    };
    let (number, result) = told(status.last_build);
    let branches = status.branches.into_iter().map(|branch| {
        let (number, result) = told(branch.last_build);
        [format!("{name}/{}", branch.name), number, result, branch.title.unwrap_or_default()]
    });
    std::iter::once([name.clone(), number, result, note]).chain(branches).collect()
}
