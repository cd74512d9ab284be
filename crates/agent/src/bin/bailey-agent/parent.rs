//! Processes that do nothing but start a child, and inherit and collect the orphans among its descendants.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{NAME, NOT_FOUND, Outcome};

/// Waiting for any child would also take the exit statuses of steps, so the agent proper runs as a child.
pub async fn of_agent() -> Outcome {
    hide_secret()?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut parent = Parent::of(Command::new(std::env::current_exe()?).arg("serve"))?;
    tokio::select! {
        _ = terminate.recv() => Ok(ExitCode::SUCCESS),
        status = parent.child_ended() => Ok(status?.into()),
    }
}

/// A daemon that the script starts stays its descendant, and so can be found if the step is stopped.
pub async fn of_script(program: &OsStr, arguments: &[OsString]) -> Outcome {
    let mut terminate = signal(SignalKind::terminate())?;
    // In a group of its own, the script's `kill 0` does not pass for the step being stopped.
    let mut parent = match Parent::of(Command::new(program).args(arguments).process_group(0)) {
        Ok(parent) => parent,
        Err(error) => {
            eprintln!("{NAME}: cannot run {}: {error}", program.display());
            return Ok(NOT_FOUND.into());
        }
    };
    tokio::select! {
        biased;
        _ = terminate.recv() => {}
        status = parent.child_ended() => return Ok(status?.into()),
    }
    let status = parent.child_ended().await?;
    while parent.next_ended().await.is_ok() {}
    Ok(status.into())
}

/// Keeps steps of the same user from reading the agent's secret in /proc.
pub fn hide_secret() -> nix::Result<()> {
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_dumpable(false)?;
    Ok(())
}

struct Parent {
    child: Pid,
    child_changed: Signal,
}

impl Parent {
    fn of(command: &mut Command) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_child_subreaper(true)?;
        let child_changed = signal(SignalKind::child())?;
        Ok(Self { child: Pid::from_raw(command.spawn()?.id().cast_signed()), child_changed })
    }

    /// Gives its status as a shell would.
    async fn child_ended(&mut self) -> nix::Result<u8> {
        loop {
            match self.next_ended().await? {
                WaitStatus::Exited(id, code) if id == self.child => return Ok(code as u8),
                WaitStatus::Signaled(id, signal, _) if id == self.child => return Ok(128 + signal as u8),
                _ => {}
            }
        }
    }

    /// Fails once there is no descendant left.
    async fn next_ended(&mut self) -> nix::Result<WaitStatus> {
        loop {
            match waitpid(None, Some(WaitPidFlag::WNOHANG)) {
                Ok(WaitStatus::StillAlive) => drop(self.child_changed.recv().await),
                // A real-time signal, which has no name, ended an orphan.
                Err(nix::errno::Errno::EINVAL) if nix::sys::signal::kill(self.child, None).is_ok() => {}
                ended => return ended,
            }
        }
    }
}
