//! What the commands that start a build share: submitting it, and following it to its result.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bailey_api::{Build, BuildResult, BuildSpec, Validate};
use kube::api::PostParams;
use kube::{Api, Client, ResourceExt};

use crate::controller::Controller;
use crate::output::{Output, print_json, without_escapes};

#[derive(clap::Args)]
pub struct FollowFlags {
    /// Print the build's name and do not wait for it
    #[arg(short, long)]
    pub detach: bool,
    #[command(flatten)]
    output: Output,
}

pub fn describe(spec: BuildSpec) -> Result<Build> {
    let mut build = Build::new("", spec);
    build.metadata.name = None;
    build.metadata.generate_name = Some(format!("{}-", build.spec.pipeline.as_deref().unwrap_or("script")));
    build.validate().context("the build is not valid")?;
    Ok(build)
}

pub fn read_script(path: &Path) -> Result<String> {
    let bytes = if path == "-" { io::stdin().lock().bytes().collect() } else { std::fs::read(path) };
    Ok(String::from_utf8_lossy(&bytes.with_context(|| format!("cannot read {}", path.display()))?).into())
}

pub async fn submit(client: &Client, build: &Build) -> Result<Build> {
    let builds = Api::default_namespaced(client.clone());
    builds.create(&PostParams::default(), build).await.context("cannot submit the build")
}

impl FollowFlags {
    pub fn leave(&self, build: &Build) -> Result<ExitCode> {
        self.output.print(build, build.name_any()).map(|()| ExitCode::SUCCESS)
    }

    /// Streams the log, and then says what went wrong, if anything did.
    pub async fn see_through(&self, controller: &mut Controller, build: &Build) -> Result<ExitCode> {
        if self.detach {
            return self.leave(build);
        }
        let name = build.name_any();
        eprintln!("Submitted build {name}. Ctrl-C leaves it running; `bailey abort {name}` stops it.");
        // With JSON on standard output, the log has to make way.
        let log: &mut dyn Write = if self.output.is_json() { &mut io::stderr() } else { &mut io::stdout() };
        controller.copy_log(&name, true, log).await?;
        let build = controller.build(&name).await?;
        if self.output.is_json() {
            print_json(&build)?;
        }
        let result =
            build.result().with_context(|| format!("the log of build {name} ended before the build"))?;
        // A controller of the first release has no explanations.
        if result != BuildResult::Success
            && let Ok(explanation) = controller.explanation(&name).await
        {
            eprint!("{}", without_escapes(&explanation.causes()));
        }
        // The log has the whole message, which may quote the source.
        match build.status.as_ref().and_then(|status| status.message.as_deref()?.lines().next()) {
            Some(message) => eprintln!("Build {name}: {result}: {message}"),
            None => eprintln!("Build {name}: {result}"),
        }
        Ok(if result == BuildResult::Success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
