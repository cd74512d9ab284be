//! Runs a script in a process group of its own, and ends all that it started if its step is stopped.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, fs, io};

use nix::sys::signal::{kill, killpg};
use nix::sys::stat::fstat;
use nix::unistd::Pid;
use parking_lot::Mutex;
use tokio::net::unix::pipe::Receiver;
use tokio::process::{Child, Command};
use tokio_util::sync::CancellationToken;

use super::environment::{self, Variables};
use super::files::{about, check_confined};
use super::output::Output;
use super::processes::{COOKIE, Family};
use super::streams::{LogFilter, Pipe, Transcoder, capture, copy_log};
use super::{Options, Shared, memory};
use crate::parent::{ADOPT, STOPPING};
use crate::{Reply, Shell};

const USUAL_SHELL: &str = "/bin/sh";
const BACKGROUND_POLL: Duration = Duration::from_secs(1);

/// What one agent's scripts have started.
pub struct Scripts {
    /// How each of their cookies starts.
    cookie: String,
    count: AtomicU64,
    /// The process groups that may still have members.
    groups: Mutex<HashSet<Pid>>,
}

impl Scripts {
    pub fn new() -> Self {
        static AGENTS: AtomicU64 = AtomicU64::new(0);
        let (process, agent) = (std::process::id(), AGENTS.fetch_add(1, Ordering::Relaxed));
        let time = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let cookie = format!("durable-{time:x}-{process}-{agent}-");
        Self { cookie, count: AtomicU64::new(0), groups: Mutex::default() }
    }

    pub fn family(&self) -> Family {
        Family { groups: self.groups.lock().clone(), cookie: self.cookie.clone(), log: None }
    }

    /// All are of one length, so that none is the start of another.
    fn next_cookie(&self) -> String {
        format!("{}{:016x}", self.cookie, self.count.fetch_add(1, Ordering::Relaxed))
    }

    async fn forget_once_gone(&self, group: Pid) {
        while killpg(group, None).is_ok() {
            tokio::time::sleep(BACKGROUND_POLL).await;
        }
        self.groups.lock().remove(&group);
    }
}

pub async fn run(
    shell: Shell,
    shared: &Arc<Shared>,
    output: &Output,
    stop: CancellationToken,
) -> io::Result<Reply> {
    let Shared { options, scripts, loans, .. } = &**shared;
    if shell.overwrites {
        check_confined(&shell.dir.join(".git"), options)?;
    }
    let filter = LogFilter::new(&shell.secrets, shell.encoding.as_deref())?;
    let file = write_script(&shell)?;
    let cookie = scripts.next_cookie();
    let mut variables = environment::for_script(&shell.env, loans.has_other_users())?;
    variables.extend([("PWD".into(), shell.dir.clone().into()), (COOKIE.into(), cookie.clone().into())]);

    let memory_kills = memory::kills();
    let (mut child, log, captured) = spawn(&shell, &file, variables, options.adopter.as_deref())?;
    let group = Pid::from_raw(child.id().ok_or(io::ErrorKind::NotFound)?.cast_signed());
    scripts.groups.lock().insert(group);
    let log_link = fstat(&log).ok().map(|pipe| format!("pipe:[{}]", pipe.st_ino).into());
    let family = Family { groups: [group].into(), cookie, log: log_link };
    let ended = CancellationToken::new();
    let mut log = Pipe::new(log, &ended);
    let mut captured = captured.map(|pipe| Pipe::new(pipe, &ended));
    let (status, logged, stdout) = tokio::join!(
        async {
            let _ended = ended.clone().drop_guard();
            wait(&mut child, family, &stop, options).await
        },
        copy_log(&mut log, filter, output),
        async { capture(captured.as_mut()).await.inspect_err(|_| stop.cancel()) },
    );
    for pipe in captured.into_iter().chain([log]) {
        tokio::spawn(pipe.drain());
    }
    let shared = shared.clone();
    tokio::spawn(async move { shared.scripts.forget_once_gone(group).await });
    logged?;
    let stdout = match Transcoder::of(shell.encoding.as_deref())? {
        Some(mut transcoder) => transcoder.decode(&stdout?, true).into(),
        None => stdout?.into(),
    };
    Ok(Reply::Exited { status: status?, out_of_memory: memory::kills() > memory_kills, stdout })
}

fn write_script(shell: &Shell) -> io::Result<tempfile::TempPath> {
    for dir in [&shell.dir, &shell.temp] {
        fs::create_dir_all(dir).map_err(about("create", dir))?;
    }
    let file =
        tempfile::Builder::new().prefix("script-").suffix(".sh").tempfile_in(&shell.temp)?.into_temp_path();
    fs::write(&file, &shell.script).map_err(about("write", &file))?;
    Ok(file)
}

/// Starts the script. Returns the pipe for the log, and the one for standard output if that is captured.
fn spawn(
    shell: &Shell,
    file: &Path,
    variables: Variables,
    adopter: Option<&Path>,
) -> io::Result<(Child, Receiver, Option<Receiver>)> {
    let pipe =
        || io::pipe().and_then(|(reader, writer)| Ok((Receiver::from_owned_fd(reader.into())?, writer)));
    let (log, stderr) = pipe()?;
    let (captured, stdout) = match shell.capture {
        true => pipe().map(|(reader, writer)| (Some(reader), writer))?,
        false => (None, stderr.try_clone()?),
    };
    let (name, argument) = interpreter(shell);
    let program = locate(name, variables.get(OsStr::new("PATH")));
    let mut command = Command::new(adopter.unwrap_or(&program));
    if adopter.is_some() {
        command.arg(ADOPT).arg(&program);
    }
    let child = command
        .args(argument)
        .arg(file)
        .current_dir(&shell.dir)
        .env_clear()
        .envs(variables)
        .stdin(Stdio::null())
        .stdout(stdout)
        .stderr(stderr)
        .process_group(0)
        .spawn()
        .map_err(about("run", &program))?;
    Ok((child, log, captured))
}

/// Reads `#!` as the kernel would, which spares the script's file from having to be executable.
fn interpreter(shell: &Shell) -> (&str, Option<&str>) {
    let sh = shell.program.as_deref().unwrap_or("sh");
    let Some(line) = shell.script.strip_prefix("#!").and_then(|rest| rest.lines().next()) else {
        return (sh, Some("-xe"));
    };
    let (program, argument) = match line.trim().split_once([' ', '\t']) {
        Some((program, argument)) => (program, Some(argument.trim())),
        None => (line.trim(), None),
    };
    // Bailey's own scripts name it, and must run in an image that keeps its shell elsewhere.
    let is_elsewhere = program == USUAL_SHELL && !Path::new(program).exists();
    (if is_elsewhere { sh } else { program }, argument)
}

/// Looks for a bare name on the step's `PATH`, then on the container's, and then in `/bin`.
fn locate(name: &str, step_path: Option<&OsString>) -> PathBuf {
    let paths = [step_path.cloned(), env::var_os("PATH"), Some("/bin".into())];
    let folders = paths.iter().flatten().flat_map(env::split_paths).filter(|folder| folder.is_absolute());
    let found = folders.map(|folder| folder.join(name)).find(|file| file.is_file());
    found.filter(|_| !name.contains('/')).unwrap_or_else(|| name.into())
}

async fn wait(
    child: &mut Child,
    family: Family,
    stop: &CancellationToken,
    options: &Options,
) -> io::Result<i32> {
    let status = match stop.run_until_cancelled(child.wait()).await {
        Some(status) => status?,
        None => {
            if let Some(adopter) = child.id().filter(|_| options.adopter.is_some()) {
                // It may have ended just now.
                let _ = kill(Pid::from_raw(adopter.cast_signed()), STOPPING);
            }
            tokio::join!(child.wait(), family.end(options.grace)).0?
        }
    };
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default()))
}
