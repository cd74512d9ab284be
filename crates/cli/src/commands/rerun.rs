//! `bailey restart` and `bailey replay`: run an earlier build again.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use bailey_api::rerun::LIBRARY_FOLDERS;
use bailey_api::{BuildSpec, Replay, Restart};
use itertools::Itertools;

use super::submission::{self, FollowFlags, read_script};
use crate::cluster::InstanceFlags;
use crate::controller::{Controller, RouteFlags};
use crate::output::without_escapes;

/// Run a finished build again from one of its stages, with the same commits and parameters
#[derive(clap::Args)]
pub struct RestartArgs {
    /// The top-level stage to start at
    #[arg(short, long, value_name = "NAME")]
    stage: String,
    #[command(flatten)]
    earlier: Earlier,
}

/// Run a finished build again with an edited Jenkinsfile or library (job admins only)
#[derive(clap::Args)]
pub struct ReplayArgs {
    /// The Jenkinsfile to run in place of the build's own, or - for standard input
    #[arg(short, long)]
    file: Option<PathBuf>,
    /// A file of a library to run in place of its own, such as shared=vars/deploy.groovy; may be repeated
    #[arg(short, long = "library", value_name = "NAME=FILE", value_parser = super::pairs::name_and_value)]
    libraries: Vec<(String, String)>,
    #[command(flatten)]
    earlier: Earlier,
}

#[derive(clap::Args)]
struct Earlier {
    /// A Build's name, or JOB#NUMBER, such as 'Prod/deploy#7'
    build: String,
    #[command(flatten)]
    follow: FollowFlags,
    #[command(flatten)]
    instance: InstanceFlags,
    #[command(flatten)]
    route: RouteFlags,
}

pub async fn restart(RestartArgs { stage, earlier }: RestartArgs) -> Result<ExitCode> {
    earlier.again(|build, job| BuildSpec { restart: Some(Restart { build, stage }), ..job }).await
}

pub async fn replay(ReplayArgs { file, libraries, earlier }: ReplayArgs) -> Result<ExitCode> {
    let script = file.as_deref().map(read_script).transpose()?;
    let read = |(name, file): &(String, String)| {
        anyhow::Ok((format!("{name}/{}", path_in_library(file.as_ref())?), read_script(file.as_ref())?))
    };
    let library_files = libraries.iter().map(read).try_collect()?;
    earlier
        .again(|build, job| BuildSpec { replay: Some(Replay { build, script, library_files }), ..job })
        .await
}

/// From the innermost `vars`, `src` or `resources` above it that is one of a library's own.
fn path_in_library(file: &Path) -> Result<String> {
    ensure!(!file.is_dir(), "{} is a folder; name each file that you have edited", file.display());
    let file = std::path::absolute(file)?;
    let is_top = |folder: &&Path| LIBRARY_FOLDERS.iter().any(|name| folder.ends_with(name));
    let has_code_beside =
        |folder: &&Path| ["vars", "src"].iter().any(|name| folder.with_file_name(name).is_dir());
    let top = file.ancestors().skip(1).filter(is_top).find(has_code_beside).and_then(Path::parent);
    let root =
        top.with_context(|| format!("{} is not in a library's vars, src or resources", file.display()))?;
    Ok(file.strip_prefix(root)?.to_string_lossy().into())
}

impl Earlier {
    /// `spec` is given the earlier build's number, and a spec that names its job.
    async fn again(self, spec: impl FnOnce(i64, BuildSpec) -> BuildSpec) -> Result<ExitCode> {
        let client = self.instance.client().await?;
        let reference = super::job_name::reference(&client, &self.build).await?;
        Controller::session(&client, &self.route, async |controller| {
            let earlier = controller.build(&reference).await?;
            let number = earlier.number().context("the build has not started")?;
            let job = BuildSpec {
                pipeline: earlier.spec.pipeline,
                branch: earlier.spec.branch,
                ..Default::default()
            };
            let build = submission::describe(spec(number, job))?;
            let diff = controller.post(&["reruns", "check"], &build.spec).await?.text().await?;
            eprint!("{}", without_escapes(&diff));
            self.follow.see_through(controller, &submission::submit(&client, &build).await?).await
        })
        .await
    }
}
