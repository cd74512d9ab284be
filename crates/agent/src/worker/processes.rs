//! Finds and ends the processes that a step started, whatever group or session they have moved to.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgrp};
use tokio::time::{sleep, timeout};

/// The variable by which Jenkins, too, knows a step's processes.
pub const COOKIE: &str = "JENKINS_SERVER_COOKIE";
const FIRST_POLL: Duration = Duration::from_millis(5);
const SLOWEST_POLL: Duration = Duration::from_millis(250);
/// A process that `sudo` has made another user's never dies of our signal.
const KILL_PATIENCE: Duration = Duration::from_secs(2);

/// A process belongs to it if it has one of these marks, or descends from one that does.
#[derive(Clone, Default)]
pub struct Family {
    pub groups: HashSet<Pid>,
    /// How the value of [`COOKIE`] starts.
    pub cookie: String,
    /// What a standard stream links to in `/proc` while it leads to the step's log.
    pub log: Option<PathBuf>,
}

struct Process {
    id: Pid,
    parent: Pid,
    group: Pid,
}

impl Family {
    /// Sends TERM, and KILL to whatever is left after `grace`. What is started to clean up gets no TERM.
    pub async fn end(mut self, grace: Duration) {
        self.look_again().await;
        self.signal(Signal::SIGTERM);
        self.signal(Signal::SIGCONT);
        if timeout(grace, self.until_gone(None)).await.is_err() {
            timeout(KILL_PATIENCE, self.until_gone(Some(Signal::SIGKILL))).await.ok();
        }
    }

    /// Blocks.
    pub fn kill(mut self) {
        self.groups = self.living_groups();
        self.signal(Signal::SIGKILL);
    }

    /// Blocks.
    pub fn is_alive(&self) -> bool {
        !self.living_groups().is_empty()
    }

    async fn until_gone(&mut self, signal: Option<Signal>) {
        let mut poll = FIRST_POLL;
        while !self.groups.is_empty() {
            signal.into_iter().for_each(|signal| self.signal(signal));
            sleep(poll).await;
            poll = SLOWEST_POLL.min(poll * 2);
            self.look_again().await;
        }
    }

    /// By group, which also reaches a child that is being forked just then.
    fn signal(&self, signal: Signal) {
        for &group in &self.groups {
            // It may have ended meanwhile.
            let _ = killpg(group, signal);
        }
    }

    async fn look_again(&mut self) {
        let family = self.clone();
        if let Ok(groups) = tokio::task::spawn_blocking(move || family.living_groups()).await {
            self.groups = groups;
        }
    }

    fn living_groups(&self) -> HashSet<Pid> {
        let Some(processes) = living_processes() else {
            return self.groups.iter().copied().filter(|&group| killpg(group, None).is_ok()).collect();
        };
        let own_group = getpgrp();
        let (mut members, mut children) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        // A group that was made outside this container shows as 0, which to `killpg` means the caller's.
        for process in processes.filter(|it| it.group != own_group && it.group.as_raw() > 1) {
            match self.is_marked(&process) {
                true => members.push(process),
                false => children.entry(process.parent).or_default().push(process),
            }
        }
        let mut groups = HashSet::new();
        while let Some(member) = members.pop() {
            groups.insert(member.group);
            members.extend(children.remove(&member.id).unwrap_or_default());
        }
        groups
    }

    fn is_marked(&self, process: &Process) -> bool {
        let folder = Path::new("/proc").join(process.id.to_string());
        let is_log = |stream| fs::read_link(folder.join(stream)).is_ok_and(|it| Some(it) == self.log);
        let cookie = format!("{COOKIE}={}", self.cookie);
        let has_cookie =
            |all: Vec<u8>| all.split(|&byte| byte == 0).any(|it| it.starts_with(cookie.as_bytes()));
        self.groups.contains(&process.group)
            || ["fd/1", "fd/2"].into_iter().any(is_log)
            || fs::read(folder.join("environ")).is_ok_and(has_cookie)
    }
}

/// Nothing on a system without `/proc`, or with that of another process namespace.
fn living_processes() -> Option<impl Iterator<Item = Process>> {
    fs::read_link("/proc/self").ok().filter(|own| *own == Path::new(&std::process::id().to_string()))?;
    Some(fs::read_dir("/proc").ok()?.flatten().filter_map(|entry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The program's name comes before, in brackets, and may hold anything.
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        fields.next().filter(|state| *state != "Z")?;
        let mut next_id = || fields.next()?.parse().ok().map(Pid::from_raw);
        Some(Process { id: Pid::from_raw(id), parent: next_id()?, group: next_id()? })
    }))
}
