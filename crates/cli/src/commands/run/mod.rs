//! `bailey run`: run a Jenkinsfile on this machine, in a temporary folder.

mod credentials;
mod source;
mod terminal;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use bailey_pipeline::{Abort, BuildResult, Cause, Inputs, LocalHost, LocalSettings, Outcome};
use bailey_record::{Log, Record};
use bailey_syntax::ast::Script;
use futures::TryStreamExt;
use itertools::Itertools;
use tokio::io::AsyncWriteExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::pairs::name_and_value;
use crate::output::Interrupted;

/// Run a Jenkinsfile on this machine; exit with 0 only on SUCCESS
#[derive(clap::Args)]
pub struct Args {
    /// The Jenkinsfile
    #[arg(default_value = "Jenkinsfile")]
    file: PathBuf,
    /// A value for a parameter; may be repeated
    #[arg(short, long = "parameter", value_name = "NAME=VALUE", value_parser = name_and_value)]
    parameters: Vec<(String, String)>,
    /// A variable for the build, such as BRANCH_NAME=main; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", value_parser = name_and_value)]
    env: Vec<(String, String)>,
    /// A YAML file of credentials by id
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// The folder of a shared library or a plugin, which is loaded even if the Jenkinsfile does not name it; may be repeated
    #[arg(long = "library", value_name = "NAME=FOLDER", value_parser = name_and_value)]
    libraries: Vec<(String, String)>,
    /// The home folder of a tool; may be repeated
    #[arg(long = "tool", value_name = "NAME=FOLDER", value_parser = name_and_value)]
    tools: Vec<(String, String)>,
    /// The folder that `checkout scm` copies [default: the Git working tree that holds the Jenkinsfile]
    #[arg(long, value_name = "FOLDER")]
    source: Option<PathBuf>,
    /// Copy the build's artifacts to this folder
    #[arg(long, value_name = "FOLDER")]
    artifacts: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let bytes = fs::read(&args.file).with_context(|| format!("cannot read {}", args.file.display()))?;
    let script = String::from_utf8_lossy(&bytes).into_owned();
    let parsed = bailey_syntax::parse(&args.file.to_string_lossy(), &script)?;
    check_parameters(&args, &parsed)?;
    let implicit_libraries = unnamed_libraries(&args, &parsed)?;
    let home = std::path::absolute(&args.file)?.parent().map(Path::to_owned).unwrap_or_default();
    let source = args.source.clone().or_else(|| source::working_tree(&home));
    let settings = settings(&args, source.as_ref().unwrap_or(&home))?;

    let temp =
        tempfile::Builder::new().prefix("bailey-").tempdir().context("cannot make a temporary folder")?;
    let root = temp.path().canonicalize()?;
    let scm = source.as_ref().map(|folder| source::snapshot(folder, &root.join("source.git"))).transpose()?;
    if scm.is_none() {
        eprintln!("The workspace starts empty, as the Jenkinsfile is not in Git. --source FOLDER fills it.");
    }
    let inputs = Inputs {
        script,
        file_name: args.file.display().to_string(),
        parameters: args.parameters.iter().cloned().collect(),
        env: variables(&args, source.as_ref().unwrap_or(&home)),
        scm,
        implicit_libraries,
        causes: vec![Cause::User(terminal::user())],
        ..Inputs::default()
    };
    let record = Record::open(&root.join("record"), <_>::default())?;
    let host = LocalHost::new(root.join("nodes"), record.log().clone(), settings);
    let outcome = build(inputs, &record, host).await?;
    report(&record, args.artifacts.as_deref())?;
    eprint!("{}", crate::output::without_escapes(&record.explanation()?.causes()));
    // The log has the whole reason, which may quote the source.
    match outcome.reason.as_deref().and_then(|reason| reason.lines().next()) {
        Some(reason) => eprintln!("{}: {reason}", outcome.result),
        None => eprintln!("{}", outcome.result),
    }
    Ok(if outcome.result == BuildResult::Success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A build ignores what it does not declare, which would hide a typing mistake.
fn check_parameters(args: &Args, script: &Script) -> Result<()> {
    let declared = bailey_syntax::declared(script);
    let names = declared.parameters.iter().map(|parameter| &parameter.name).collect_vec();
    match args.parameters.iter().find(|(name, _)| declared.is_certain && !names.contains(&name)) {
        Some((name, _)) if names.is_empty() => {
            bail!("the Jenkinsfile declares no parameters; --env sets {name} as a variable")
        }
        Some((name, _)) => {
            bail!("the Jenkinsfile has no parameter {name}; it has {}", names.iter().join(", "))
        }
        None => Ok(()),
    }
}

/// The given libraries that the Jenkinsfile does not load itself. They stand for those that a team loads implicitly.
fn unnamed_libraries(args: &Args, script: &Script) -> Result<Vec<String>> {
    for (_, folder) in &args.libraries {
        let is_library =
            ["vars", "src", "resources"].iter().any(|part| Path::new(folder).join(part).is_dir());
        ensure!(is_library, "{folder} is not a shared library: it has no vars/, src/ or resources/");
    }
    let named = bailey_pipeline::libraries_named(script);
    let is_named = |name: &str| named.iter().any(|identifier| identifier.split('@').next() == Some(name));
    Ok(args.libraries.iter().map(|(name, _)| name.clone()).filter(|name| !is_named(name)).collect())
}

fn settings(args: &Args, source: &Path) -> Result<LocalSettings> {
    let tool = |(name, home): &(String, String)| {
        Ok((name.clone(), std::path::absolute(home)?.display().to_string()))
    };
    Ok(LocalSettings {
        libraries: args.libraries.iter().map(|(name, folder)| (name.clone(), folder.into())).collect(),
        tools: args.tools.iter().map(tool).collect::<Result<_>>()?,
        source: source.into(),
        person: Some(Box::new(terminal::Terminal::default())),
        ..args.credentials.as_deref().map(credentials::read).transpose()?.unwrap_or_default()
    })
}

fn variables(args: &Args, folder: &Path) -> BTreeMap<String, String> {
    let job = folder.canonicalize().ok().and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    let job = job.unwrap_or_else(|| "local".into());
    let usual = [
        ("BUILD_NUMBER", "1".into()),
        ("BUILD_ID", "1".into()),
        ("BUILD_TAG", format!("jenkins-{job}-1")),
        ("JOB_NAME", job.clone()),
        ("JOB_BASE_NAME", job),
        ("CI", "true".into()),
        // Inherited from a Git hook, these would lead the build's Git to the person's own repository.
        ("GIT_DIR", String::new()),
        ("GIT_INDEX_FILE", String::new()),
        ("GIT_WORK_TREE", String::new()),
    ];
    usual.into_iter().map(|(name, value)| (name.into(), value)).chain(args.env.iter().cloned()).collect()
}

/// Runs the build and prints its log. A first signal aborts it, and a second stops it where it is.
async fn build(inputs: Inputs, record: &Record, host: LocalHost) -> Result<Outcome> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    let mut signalled = async || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, _ = hangup.recv() => {} };

    let abort = CancellationToken::new();
    let printer = tokio::spawn(print(record.log().clone(), abort.clone()));
    let aborted = abort.clone().cancelled_owned();
    let reason = async move {
        aborted.await;
        Abort { result: BuildResult::Aborted, reason: format!("Aborted by {}", terminal::user()) }
    };
    let mut running = pin!(bailey_pipeline::run(inputs, record.clone(), Arc::new(host), reason));
    let outcome = loop {
        tokio::select! {
            outcome = &mut running => break outcome,
            () = signalled() => {
                if abort.is_cancelled() {
                    bail!(Interrupted);
                }
                abort.cancel();
                eprintln!("\nAborting. The post sections still run, unless you press Ctrl-C again.");
            }
        }
    };
    record.finish()?;
    printer.await??;
    Ok(outcome)
}

/// Copies the log to standard output. If nobody reads that any more, the build is aborted.
async fn print(log: Log, abort: CancellationToken) -> io::Result<()> {
    let (mut chunks, mut stdout) = (pin!(log.follow(0)), tokio::io::stdout());
    let abort_on_error = abort.drop_guard();
    while let Some(chunk) = chunks.try_next().await? {
        stdout.write_all(&chunk).await?;
        stdout.flush().await?;
    }
    abort_on_error.disarm();
    Ok(())
}

/// Hands over what the build's pages would show.
fn report(record: &Record, artifacts_folder: Option<&Path>) -> Result<()> {
    for case in record.failed_tests()? {
        let case = case?;
        eprintln!(
            "Failed test {}.{}: {}",
            case.class_name,
            case.name,
            case.message.lines().next().unwrap_or_default()
        );
    }
    let artifacts = record.artifacts()?;
    let Some(folder) = artifacts_folder else {
        if !artifacts.is_empty() {
            eprintln!("The build archived {} file(s). --artifacts FOLDER keeps them.", artifacts.len());
        }
        return Ok(());
    };
    for artifact in artifacts {
        let (kept, target) =
            (record.artifact(&artifact.path).context("an artifact has gone")?, folder.join(&artifact.path));
        let copied =
            fs::create_dir_all(target.parent().unwrap_or(folder)).and_then(|()| fs::copy(kept, &target));
        copied.with_context(|| format!("cannot write {}", target.display()))?;
    }
    Ok(())
}
