//! Processes that do nothing but start a child, and inherit and collect the orphans among its descendants.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, ExitCode};

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use tokio::signal::unix::{Signal, SignalKind, signal};

/// The command under which a program offers [`adopt`].
pub const ADOPT: &str = "adopt";
/// Tells an adopter that its step is being stopped.
pub(crate) const STOPPING: nix::sys::signal::Signal = SIGUSR1;
/// What a shell gives for a command that it cannot find.
pub const NOT_FOUND: u8 = 127;

/// Runs `command` until it ends, or until this process is asked to.
pub async fn supervise(command: &mut Command) -> io::Result<ExitCode> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut parent = Parent::of(command)?;
    tokio::select! {
        _ = terminate.recv() => Ok(ExitCode::SUCCESS),
        status = parent.child_ended() => Ok(status?.into()),
    }
}

/// Runs a script. A daemon that it starts stays a descendant, and so can be found if the step is stopped.
pub async fn adopt(program: &OsStr, arguments: &[OsString]) -> io::Result<ExitCode> {
    let catch = |number| signal(SignalKind::from_raw(number as i32));
    let mut stopping = catch(STOPPING)?;
    // What is sent to the whole process group is the script's to answer.
    for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        drop(catch(number)?);
    }
    let mut parent = match Parent::of(Command::new(program).args(arguments)) {
        Ok(parent) => parent,
        Err(error) => {
            eprintln!("cannot run {}: {error}", program.display());
            return Ok(NOT_FOUND.into());
        }
    };
    tokio::select! {
        biased;
        _ = stopping.recv() => {}
        status = parent.child_ended() => return Ok(status?.into()),
    }
    let status = parent.child_ended().await?;
    while parent.next_ended().await.is_ok() {}
    Ok(status.into())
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
