//! The commands, one to a file.

mod abort;
mod answer;
mod artifacts;
mod audit;
mod backup;
mod build;
mod builds;
mod completions;
mod crds;
mod credential;
mod doctor;
mod explain;
mod import;
mod job_name;
mod lint;
mod logs;
mod pairs;
mod pipelines;
mod rerun;
mod restore;
mod run;
mod scan;
mod status;
mod submission;
mod token;
mod ui;

use std::process::ExitCode;

use crate::doctor::errand;

#[derive(clap::Subcommand)]
pub enum Command {
    Build(build::Args),
    Logs(logs::Args),
    Explain(explain::Args),
    Restart(rerun::RestartArgs),
    Replay(rerun::ReplayArgs),
    Abort(abort::Args),
    Answer(answer::Args),
    Pipelines(pipelines::Args),
    Scan(scan::Args),
    Builds(builds::Args),
    Artifacts(artifacts::Args),
    Credential(credential::Args),
    Status(status::Args),
    Backup(backup::Args),
    Restore(restore::Args),
    Ui(ui::Args),
    Token(token::Args),
    Lint(lint::Args),
    Import(import::Args),
    Doctor(doctor::Args),
    #[command(hide = true, subcommand)]
    DoctorErrand(errand::Errand),
    Audit(audit::Args),
    Run(run::Args),
    Crds(crds::Args),
    Completions(completions::Args),
}

impl Command {
    pub async fn run(self, all: fn() -> clap::Command) -> anyhow::Result<ExitCode> {
        match self {
            Self::Build(args) => build::run(args).await,
            Self::Logs(args) => logs::run(args).await,
            Self::Explain(args) => explain::run(args).await,
            Self::Restart(args) => rerun::restart(args).await,
            Self::Replay(args) => rerun::replay(args).await,
            Self::Abort(args) => abort::run(args).await,
            Self::Answer(args) => answer::run(args).await,
            Self::Pipelines(args) => pipelines::run(args).await,
            Self::Scan(args) => scan::run(args).await,
            Self::Builds(args) => builds::run(args).await,
            Self::Artifacts(args) => artifacts::run(args).await,
            Self::Credential(args) => credential::run(args).await,
            Self::Status(args) => status::run(args).await,
            Self::Backup(args) => backup::run(args).await,
            Self::Restore(args) => restore::run(args).await,
            Self::Ui(args) => ui::run(args).await,
            Self::Token(args) => token::run(args).await,
            Self::Lint(args) => lint::run(args),
            Self::Import(args) => import::run(args).await,
            Self::Doctor(args) => doctor::run(args).await,
            Self::DoctorErrand(errand) => errand::run(errand).await,
            Self::Audit(args) => audit::run(args).await,
            Self::Run(args) => run::run(args).await,
            Self::Crds(args) => crds::run(args),
            Self::Completions(args) => completions::run(args, all()),
        }
    }
}
