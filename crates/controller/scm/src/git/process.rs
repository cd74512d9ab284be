//! Runs one `git`, within limits of time and output.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

use super::access;

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// Dropping it asks git and its helpers to stop. Killed outright, git would leave the repository locked.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(group) = self.0.id() {
            let _ = killpg(Pid::from_raw(group.cast_signed()), Signal::SIGTERM);
        }
    }
}

pub async fn output(git: Command) -> anyhow::Result<Vec<u8>> {
    let output = start_of_output(git, MAX_OUTPUT_BYTES + 1).await?;
    ensure!(output.len() <= MAX_OUTPUT_BYTES, "it is over the limit of {} MiB", MAX_OUTPUT_BYTES >> 20);
    Ok(output)
}

/// Stops `git` once it has printed `limit` bytes.
pub async fn start_of_output(mut git: Command, limit: usize) -> anyhow::Result<Vec<u8>> {
    let spawned = git.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut running = Running(spawned.context("starting git")?);
    let child = &mut running.0;
    let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).context("git has no pipes")?;
    // Git ends when a pipe is closed on it.
    let work = async { tokio::try_join!(read(stdout, limit), read(stderr, MAX_OUTPUT_BYTES), child.wait()) };
    let Ok(finished) = tokio::time::timeout(TIMEOUT, work).await else {
        bail!("git did not finish within {} s; is the server reachable?", TIMEOUT.as_secs());
    };
    let (output, complaint, status) = finished?;
    let is_done = status.success() || output.len() == limit;
    ensure!(is_done, "{}", access::explain(&String::from_utf8_lossy(&complaint)));
    Ok(output)
}

async fn read(pipe: impl AsyncRead + Unpin, limit: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(limit as u64).read_to_end(&mut bytes).await?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_command_that_is_given_up_gets_to_remove_its_lock() {
        let folder = tempfile::tempdir().unwrap();
        let lock = folder.path().join("lock");
        let mut command = Command::new("sh");
        command.current_dir(&folder).args(["-c", "trap 'rm lock' TERM; sleep 600 & touch lock; wait"]);
        let until_lock_exists = async |exists| {
            while lock.exists() != exists {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        tokio::select! {
            ended = output(command) => panic!("{ended:?}"),
            () = until_lock_exists(true) => {}
        }
        assert!(tokio::time::timeout(TIMEOUT, until_lock_exists(false)).await.is_ok());
    }
}
