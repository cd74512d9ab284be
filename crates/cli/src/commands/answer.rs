//! `bailey answer`: answer an input that a build waits for.

use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use bailey_api::{Answer, Build};
use itertools::Itertools;
use kube::{Api, ResourceExt};

use crate::cluster::InstanceFlags;
use crate::output::Output;

/// Let a build that waits for input go on, or reject it
#[derive(clap::Args)]
pub struct Args {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    /// The input's id, if the build waits for several
    input: Option<String>,
    /// A value that the input asks for; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = super::pairs::name_and_value)]
    parameters: Vec<(String, String)>,
    /// Say no, which aborts the build unless its Jenkinsfile catches that
    #[arg(long, conflicts_with = "parameters")]
    reject: bool,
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
    let pending = build.status.clone().map(|status| status.inputs).unwrap_or_default();
    let meant =
        pending.iter().filter(|input| args.input.as_ref().is_none_or(|id| input.id.eq_ignore_ascii_case(id)));
    let input = match meant.exactly_one() {
        Ok(input) => input,
        Err(_) if pending.is_empty() => bail!("build {name} is not waiting for input"),
        Err(_) => bail!(
            "name one of the build's inputs: {}",
            pending.iter().map(|it| format!("{:?} for {:?}", it.id, it.message)).join(", ")
        ),
    };
    let answer = Answer {
        input: input.id.clone(),
        proceed: !args.reject,
        parameters: args.parameters.into_iter().collect(),
        by: None,
    };
    let patch = build.patch_to_answer(&answer)?;
    let build = builds.patch(&name, &Default::default(), &patch).await.context("cannot answer")?;
    let verdict = if args.reject { "Rejected" } else { "Approved" };
    args.output.print(&build, format_args!("{verdict} {:?} of build {name}", input.message))?;
    Ok(ExitCode::SUCCESS)
}
