//! `bailey artifacts`: list or download what a build archived.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bailey_record::Artifact;

use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::{Output, table};

/// List a build's artifacts, or download them
#[derive(clap::Args)]
pub struct Args {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    /// Only these files or folders
    paths: Vec<PathBuf>,
    /// Download them into this folder, keeping their paths
    #[arg(short, long, value_name = "FOLDER")]
    download: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let client = args.instance.client().await?;
    let build = super::job_name::reference(&client, &args.build).await?;
    let artifacts = Controller::session(&client, &args.route, async |controller| {
        let mut artifacts: Vec<Artifact> =
            controller.get(&["builds", &build, "artifacts"], &[]).await?.json().await?;
        let is_under = |artifact: &Artifact, path: &PathBuf| Path::new(&artifact.path).starts_with(path);
        for path in &args.paths {
            ensure!(
                artifacts.iter().any(|it| is_under(it, path)),
                "the build has no artifact {}",
                path.display()
            );
        }
        artifacts.retain(|artifact| {
            args.paths.is_empty() || args.paths.iter().any(|path| is_under(artifact, path))
        });
        for (folder, artifact) in
            args.download.iter().flat_map(|folder| artifacts.iter().map(move |it| (folder, it)))
        {
            let saved = download(controller, &build, &artifact.path, folder).await;
            saved.with_context(|| format!("cannot download {:?}", artifact.path))?;
        }
        Ok(artifacts)
    })
    .await?;
    let rows = artifacts.iter().map(|artifact| [artifact.path.clone(), artifact.size.to_string()]);
    args.output.print(&artifacts, table(["PATH", "BYTES"], rows))?;
    Ok(ExitCode::SUCCESS)
}

async fn download(controller: &mut Controller, build: &str, path: &str, folder: &Path) -> Result<()> {
    // A controller is its admins' to change, so its word is not taken for where files go on this machine.
    ensure!(
        Path::new(path).components().all(|part| matches!(part, Component::Normal(_))),
        "it would leave the folder"
    );
    let mut response = controller.get(&["builds", build, "artifacts", path], &[]).await?;
    let target = folder.join(path);
    fs::create_dir_all(target.parent().unwrap_or(folder))?;
    let mut file = File::create(target)?;
    while let Some(chunk) = response.chunk().await? {
        file.write_all(&chunk)?;
    }
    Ok(())
}
