//! `bailey status`: the fleet at a glance, or one instance explained.

mod fleet;
mod instance;
mod leader;
mod settings;

use std::process::ExitCode;

use anyhow::Result;

use crate::cluster::InstanceFlags;
use crate::output::Output;

/// Explain one instance, or show the fleet and what was retained
#[derive(clap::Args)]
pub struct Args {
    /// The instance to explain; the same as -i
    name: Option<String>,
    /// Show the fleet, even if BAILEY_INSTANCE is set
    #[arg(short = 'A', long, conflicts_with_all = ["name", "namespace"])]
    all: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
}

#[derive(serde::Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    instance: &'a instance::Report,
    #[serde(flatten)]
    settings: &'a settings::Report,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let Args { name, all, output, instance: mut flags } = args;
    flags.instance = name.or(flags.instance);
    if all || (flags.instance().is_none() && flags.namespace.is_none()) {
        let report = fleet::Report::fetch(flags.cluster.client().await?).await?;
        output.print(&report, &report)?;
    } else {
        let client = flags.client().await?;
        let (instance, settings) = tokio::try_join!(
            instance::Report::fetch(client.clone(), flags.instance()),
            settings::Report::fetch(client)
        )?;
        output.print(
            &Explained { instance: &instance, settings: &settings },
            format!("{instance}{settings}"),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}
