//! Jobs and their builds: an index in memory, over the files.
//!
//! Numbers and builds that a full volume does not take stay in memory until [`Store::save_backlog`] succeeds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Context;
use bailey_api::{Build, BuildResult, Selector};
use bailey_core::{JobId, Run, RunId, Source, blocking};
use bailey_record::{Record, files};
use jiff::Timestamp;
use kube::ResourceExt;
use parking_lot::Mutex;

use crate::job::JobState;
use crate::kept::Kept;
use crate::volume::{self, FORMAT};

/// Why a write to the volume failed, for a build's user to read.
pub fn in_words<E: Into<bailey_record::Error>>(error: E) -> String {
    error.into().to_string()
}

pub struct Store {
    /// The folders that were made through Jenkins's API. Any other exists only while a Pipeline's full name has it.
    pub folders: Kept<BTreeSet<String>>,
    root: PathBuf,
    index: Mutex<Index>,
    /// Orders changes to `job.json`, without holding up readers of the index.
    job_writer: Mutex<()>,
    /// Held while a build is being deleted.
    remover: Mutex<()>,
    _claim: File,
}

#[derive(Default)]
struct Index {
    jobs: BTreeMap<JobId, History>,
    by_uid: HashMap<String, RunId>,
    unsaved: HashMap<RunId, Build>,
}

#[derive(Default)]
struct History {
    state: JobState,
    /// Whether `state` has a later number than the volume.
    is_ahead: bool,
    builds: BTreeMap<i64, Summary>,
}

/// The little of a build that stays in memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub number: i64,
    pub name: String,
    pub uid: String,
    pub result: Option<BuildResult>,
    pub commit: Option<String>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    /// It is a restart or a replay, so its commit may be an old one.
    pub is_rerun: bool,
    pub is_replay: bool,
}

impl Store {
    pub fn open(root: &Path) -> anyhow::Result<Self> {
        let _claim = volume::claim(root)?;
        let store = Self {
            folders: Kept::open(root.join("folders.json"))?,
            root: root.into(),
            index: Mutex::default(),
            job_writer: Mutex::default(),
            remover: Mutex::default(),
            _claim,
        };
        for name in names_in(&root.join("jobs"))? {
            store.load_job(&root.join("jobs").join(&name)).with_context(|| format!("reading job {name}"))?;
        }
        Ok(store)
    }

    fn load_job(&self, folder: &Path) -> io::Result<()> {
        let Some(state) = files::read::<JobState>(&folder.join("job.json"))? else { return Ok(()) };
        let job = state.id.clone();
        self.index.lock().jobs.entry(job.clone()).or_default().state = state;
        for number in names_in(&folder.join("builds"))?.iter().filter_map(|name| name.parse().ok()) {
            let id = RunId { job: job.clone(), number };
            match self.read(&id) {
                Ok(Some(build)) => self.remember(&id, &build),
                Ok(None) => self.remove(&id)?,
                Err(error) => tracing::error!(build = %id, %error, "skipping a damaged build"),
            }
        }
        Ok(())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn job_folder(&self, job: &JobId) -> PathBuf {
        self.root().join("jobs").join(job.folder_name())
    }

    pub fn folder(&self, id: &RunId) -> PathBuf {
        self.job_folder(&id.job).join("builds").join(id.number.to_string())
    }

    pub fn jobs(&self) -> Vec<JobId> {
        self.index.lock().jobs.keys().cloned().collect()
    }

    /// The jobs of one Pipeline: its own, and one for each branch that it has or had.
    pub fn jobs_of(&self, pipeline: &str) -> Vec<JobId> {
        self.index.lock().jobs.keys().filter(|job| job.pipeline() == Some(pipeline)).cloned().collect()
    }

    /// What those of a Pipeline's jobs remember that are `chosen`. It must not use the store.
    pub fn jobs_where(&self, pipeline: &str, chosen: impl Fn(&JobState) -> bool) -> Vec<JobState> {
        let index = self.index.lock();
        let own = index.jobs.iter().filter(|(job, _)| job.pipeline() == Some(pipeline));
        own.map(|(_, history)| &history.state).filter(|state| chosen(state)).cloned().collect()
    }

    pub fn job(&self, job: &JobId) -> JobState {
        self.of_job(job, JobState::clone)
    }

    /// One fact of what a job remembers, without copying the rest. It must not use the store.
    pub fn of_job<T>(&self, job: &JobId, read: impl FnOnce(&JobState) -> T) -> T {
        match self.index.lock().jobs.get(job) {
            Some(history) => read(&history.state),
            None => read(&JobState::default()),
        }
    }

    /// Changes what a job remembers, and writes it if that made a difference.
    pub fn update_job<T>(&self, job: &JobId, change: impl FnOnce(&mut JobState) -> T) -> io::Result<T> {
        blocking(|| {
            let _writer = self.job_writer.lock();
            let before = self.job(job);
            let mut state = JobState { id: job.clone(), ..before.clone() };
            let answer = change(&mut state);
            if state != before {
                self.write_job(state)?;
            }
            Ok(answer)
        })
    }

    fn write_job(&self, state: JobState) -> io::Result<()> {
        files::write(&self.job_folder(&state.id).join("job.json"), &state)?;
        let mut index = self.index.lock();
        let history = index.jobs.entry(state.id.clone()).or_default();
        (history.state, history.is_ahead) = (state, false);
        Ok(())
    }

    /// Takes a job's next number, which is at least `least`. It reaches the volume before its build does.
    pub fn take_number(&self, job: &JobId, least: i64) -> i64 {
        self.raise_number(job, |last| least.max(last + 1))
    }

    /// Makes sure that a number which is in use is not given again.
    pub fn skip_number(&self, id: &RunId) {
        self.raise_number(&id.job, |last| last.max(id.number));
    }

    fn raise_number(&self, job: &JobId, raise: impl FnOnce(i64) -> i64) -> i64 {
        let _writer = blocking(|| self.job_writer.lock());
        let mut index = self.index.lock();
        let History { state, is_ahead, .. } = index.jobs.entry(job.clone()).or_default();
        let number = raise(state.last_number);
        *is_ahead |= number != state.last_number;
        (state.id, state.last_number) = (job.clone(), number);
        number
    }

    fn save_number(&self, job: &JobId) -> io::Result<()> {
        if self.index.lock().jobs.get(job).is_some_and(|history| history.is_ahead) {
            let _writer = self.job_writer.lock();
            self.write_job(self.job(job))?;
        }
        Ok(())
    }

    /// A job's builds, newest first.
    pub fn history(&self, job: &JobId) -> Vec<Summary> {
        self.select(job, |build| Some(build.clone()))
    }

    /// What `pick` makes of a job's builds, newest first. It must not use the store.
    pub fn select<T>(&self, job: &JobId, pick: impl FnMut(&Summary) -> Option<T>) -> Vec<T> {
        let index = self.index.lock();
        let builds = index.jobs.get(job).into_iter().flat_map(|history| history.builds.values().rev());
        builds.filter_map(pick).collect()
    }

    pub fn find(&self, job: &JobId, selector: Selector) -> Option<Summary> {
        let index = self.index.lock();
        let builds = &index.jobs.get(job)?.builds;
        builds.get(&selector.among(builds.values().rev().map(|it| (it.number, it.result)))?).cloned()
    }

    /// The newest finished build of a job with a number below `before`.
    pub fn last_finished(&self, job: &JobId, before: i64) -> Option<Summary> {
        self.find(job, Selector::Before(before, |result| result.is_some()))
    }

    /// The build that speaks for the latest commit that was built: that commit's last, apart from replays.
    pub fn latest_of_head(&self, job: &JobId) -> Option<Summary> {
        let index = self.index.lock();
        let mut builds = index.jobs.get(job)?.builds.values().rev().filter(|build| !build.is_replay);
        let original = builds.clone().find(|build| !build.is_rerun)?;
        builds
            .find(|build| build.commit == original.commit && (build.commit.is_some() || !build.is_rerun))
            .cloned()
    }

    pub fn contains(&self, id: &RunId) -> bool {
        self.index.lock().jobs.get(&id.job).is_some_and(|history| history.builds.contains_key(&id.number))
    }

    /// Like [`Self::contains`], but waits for a deletion that is under way.
    pub fn is_intact(&self, id: &RunId) -> bool {
        let _remover = self.remover.lock();
        self.contains(id)
    }

    pub fn find_by_uid(&self, uid: &str) -> Option<RunId> {
        self.index.lock().by_uid.get(uid).cloned()
    }

    pub fn has_finished(&self, uid: &str) -> bool {
        let index = self.index.lock();
        let summary = index.by_uid.get(uid).and_then(|id| index.jobs.get(&id.job)?.builds.get(&id.number));
        summary.is_some_and(|summary| summary.result.is_some())
    }

    /// The newest build that had this name.
    pub fn find_by_name(&self, name: &str) -> Option<RunId> {
        let index = self.index.lock();
        let named = index.jobs.iter().filter_map(|(job, history)| {
            Some((job, history.builds.values().rev().find(|summary| summary.name == name)?))
        });
        let (job, summary) = named.max_by_key(|(_, summary)| summary.finished.unwrap_or(Timestamp::MAX))?;
        Some(RunId { job: job.clone(), number: summary.number })
    }

    pub fn read(&self, id: &RunId) -> io::Result<Option<Build>> {
        let unsaved = self.index.lock().unsaved.get(id).cloned();
        unsaved.map_or_else(|| files::read(&self.build_file(id)), |build| Ok(Some(build)))
    }

    /// What a build runs, once that is settled.
    pub fn source(&self, id: &RunId) -> io::Result<Option<Source>> {
        blocking(|| files::read(&self.folder(id).join(Source::FILE)))
    }

    /// A run's record, for writing and for following. All who ask share one.
    pub fn open_record(&self, run: &Run) -> bailey_record::Result<Record> {
        blocking(|| match &mut *run.record.lock() {
            Some(open) => Ok(open.clone()),
            unopened => Ok(unopened.insert(Record::open(&self.folder(&run.id), Default::default())?).clone()),
        })
    }

    /// Writes a build, if it has changed. Memory takes it even if the volume does not, so that it cannot run again.
    pub fn save(&self, id: &RunId, build: &Build) -> io::Result<()> {
        self.index.lock().unsaved.insert(id.clone(), build.clone());
        self.remember(id, build);
        blocking(|| {
            self.save_number(&id.job)?;
            files::update(&self.build_file(id), build)
        })?;
        self.index.lock().unsaved.remove(id);
        Ok(())
    }

    /// Fails if the volume takes no file, unless it is only full, which builds report and people can mend.
    pub fn check_writable(&self) -> io::Result<()> {
        match blocking(|| files::write(&self.root.join("format.json"), &FORMAT)).map_err(Into::into) {
            Err(bailey_record::Error::Io(error)) => Err(error),
            _ => Ok(()),
        }
    }

    /// Whether some build is only in memory.
    pub fn has_backlog(&self) -> bool {
        !self.index.lock().unsaved.is_empty()
    }

    /// Writes the finished builds that the volume had no room for. The others are saved at their next change.
    pub fn save_backlog(&self) -> io::Result<()> {
        let backlog: Vec<_> = self.index.lock().unsaved.keys().cloned().collect();
        for id in backlog {
            let build = self.index.lock().unsaved.get(&id).cloned();
            build.filter(|build| build.result().is_some()).map_or(Ok(()), |build| self.save(&id, &build))?;
        }
        Ok(())
    }

    /// Deletes a build with its log and artifacts.
    pub fn remove(&self, id: &RunId) -> io::Result<()> {
        let _remover = blocking(|| self.remover.lock());
        blocking(|| files::found(std::fs::remove_dir_all(self.folder(id))))?;
        let mut index = self.index.lock();
        let removed = index.jobs.get_mut(&id.job).and_then(|history| history.builds.remove(&id.number));
        removed.map(|summary| index.by_uid.remove(&summary.uid));
        index.unsaved.remove(id);
        Ok(())
    }

    fn build_file(&self, id: &RunId) -> PathBuf {
        self.folder(id).join("build.json")
    }

    /// Lists a build in its job's history, without writing it.
    pub fn remember(&self, id: &RunId, build: &Build) {
        let status = build.status.as_ref();
        let summary = Summary {
            number: id.number,
            name: build.name_any(),
            uid: build.uid().unwrap_or_default(),
            result: build.result(),
            commit: status.and_then(|status| status.commit.clone()),
            started: build.start_time(),
            finished: status.and_then(|status| Some(status.completion_time.as_ref()?.0)),
            is_rerun: build.spec.repeats().is_some(),
            is_replay: build.spec.replay.is_some(),
        };
        let mut index = self.index.lock();
        index.by_uid.insert(summary.uid.clone(), id.clone());
        index.jobs.entry(id.job.clone()).or_default().builds.insert(id.number, summary);
    }
}

/// The names in a folder, which may not exist.
fn names_in(parent: &Path) -> io::Result<Vec<String>> {
    let entries = files::found(parent.read_dir())?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

#[cfg(test)]
mod tests;
