//! `bailey-agent`: the program that runs steps in a build container.

use std::error::Error;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use bailey_agent::Settings;
use nix::sys::signal::{SigSet, Signal};
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use tokio::signal::unix::{SignalKind, signal};

const NAME: &str = "bailey-agent";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["install", dir] => {
            install(dir.as_ref()).map_err(|error| format!("cannot install in {dir}: {error}").into())
        }
        ["run"] => run(),
        _ => Err("usage: bailey-agent install DIR | bailey-agent run".into()),
    };
    result.map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("{NAME}: {error}");
        ExitCode::FAILURE
    })
}

/// Stays until it is stopped: clearing away an ended container would keep the node from starting the others.
fn install(dir: &Path) -> std::io::Result<()> {
    let terminate = SigSet::from(Signal::SIGTERM);
    terminate.thread_block()?;
    // Other containers run the file as soon as it has its name, so it gets that name last.
    let partial = dir.join(format!(".{NAME}.partial"));
    fs::copy(env::current_exe()?, &partial)?;
    fs::rename(partial, dir.join(NAME))?;
    terminate.wait()?;
    Ok(())
}

fn run() -> Result<(), Box<dyn Error>> {
    let settings = Settings::from_env()?;
    // Keeps steps of the same user from reading the secret in /proc.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;
    if settings.shared_workspace {
        umask(Mode::empty());
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let is_init = std::process::id() == 1;
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            result = reap(), if is_init => result,
            Err(error) = bailey_agent::dial(&settings), if !is_init => Err(error),
        }
    });
    runtime.shutdown_background();
    result
}

/// Process 1 inherits every orphan and must collect it. Waiting for any child would also take the
/// exit statuses of steps, so the agent proper runs as a child.
async fn reap() -> Result<(), Box<dyn Error>> {
    let mut child_ended = signal(SignalKind::child())?;
    let agent = Command::new(env::current_exe()?).arg("run").spawn()?.id();
    loop {
        let status = waitpid(None, Some(WaitPidFlag::WNOHANG))?;
        match status {
            WaitStatus::StillAlive => drop(child_ended.recv().await),
            _ if status.pid().is_some_and(|pid| pid.as_raw().cast_unsigned() == agent) => {
                return Err(format!("the agent ended: {status:?}").into());
            }
            _ => {}
        }
    }
}
