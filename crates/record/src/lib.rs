//! What a build leaves on disk, in a folder of its own.
//!
//! | Path | Holds |
//! |---|---|
//! | `log`, `log.index` | The console as plain text, and who wrote each chunk of it, when, in which stage |
//! | `stages.jsonl` | When each stage started and how it ended |
//! | `artifacts/` | Archived files |
//! | `stashes/` | One tar file for each stash, until the build finishes or `preserveStashes` lets it go |
//! | `recipe/`, `library-files/`, `edits/` | What the build ran, and what a replay changed |
//! | `failures/`, `timeline/` | Why it did not succeed; when its steps ran, and what happened to its pods |
//! | `merge.pack` | The objects of a pull request's merge that no server has |
//! | `tests/`, `changes/`, `checkouts/`, `reports/`, `fingerprints/`, `notes/`, `questions/` | One JSON file for each step that reported some |
//!
//! A resumed build repeats its last writes, so every write can be made twice to the same effect.
//! Methods that are not async block on the disk.

mod archives;
mod changes;
mod checkouts;
mod durable;
mod explanation;
mod failures;
pub mod files;
mod junit;
mod lines;
mod log;
mod merge;
mod notes;
mod recipe;
mod reports;
mod stages;
mod test_case;
mod test_index;
mod test_report;
mod timeline;
pub mod xml;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use archives::{Artifact, Upload};
pub use bailey_model::BuildResult;
pub use changes::{Change, Changes, Unlisted};
pub use checkouts::{CheckedOut, Poll};
pub use explanation::Explanation;
pub use failures::{Failure, Place};
use files::found;
pub use junit::TestResults;
pub use log::{Line, Log, WriterId};
pub use notes::Question;
use parking_lot::Mutex;
pub use recipe::{Edit, Outset, Recipe, Rerun, Revision};
pub use reports::HtmlReport;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use stages::{Stage, StageId, StageState, ancestry, stage_path};
use tempfile::NamedTempFile;
pub use test_case::{TestCase, TestCounts, TestStatus};
pub use test_index::{TestRun, TestRuns};
pub use timeline::{Death, PodEvent, PodRun, PodStart, StepRun};

const STASHES: &str = "stashes";
/// Files that are still being written.
const INCOMING: &str = "incoming";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the log is over its limit of {} MiB; print less, or archive the output as a file", .0 >> 20)]
    LogTooLarge(u64),
    #[error("the build's artifacts and stashes are over their limit of {} MiB; keep fewer files", .0 >> 20)]
    FilesTooLarge(u64),
    #[error("the build has more than its limit of {0} artifacts; pack them into one file")]
    TooManyArtifacts(usize),
    #[error("the archive holds {0:?}, which is not a plain file inside its folder")]
    UnsafeEntry(PathBuf),
    #[error("cannot read the test report {file}: {reason}")]
    TestReport { file: String, reason: String },
    #[error("the test results are over the limit of {} MiB for one step; report them in several", .0 >> 20)]
    TooManyTests(u64),
    #[error("the build has finished, so its log cannot change")]
    Finished,
    #[error("the volume that holds the builds is full; keep fewer builds or make it larger")]
    DiskFull,
    #[error("cannot use the build's folder: {0}")]
    Io(io::Error),
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull,
            _ => Self::Io(error),
        }
    }
}

/// How much one build may store.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub log_bytes: u64,
    /// Artifacts and stashes together.
    pub file_bytes: u64,
    pub artifacts: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { log_bytes: 2 << 30, file_bytes: 2 << 30, artifacts: 20_000 }
    }
}

/// A build's folder. Clones share it, and see the log grow.
#[derive(Clone)]
pub struct Record {
    dir: Arc<Path>,
    limits: Limits,
    log: Log,
    /// Held while files are counted against the limits and then kept.
    storing: Arc<Mutex<()>>,
    /// The files and folders, apart from the log, that have changed since the last sync.
    unsynced: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Record {
    /// Creates the record, or reopens it for writing and drops what a crash left half written.
    pub fn open(dir: &Path, limits: Limits) -> Result<Self> {
        remove_dir(&dir.join(INCOMING))?;
        fs::create_dir_all(dir)?;
        Ok(Self::new(dir, limits, Log::open(dir, limits.log_bytes)?))
    }

    /// Opens a record that nobody writes to. It changes nothing, and takes as long for any size of log.
    pub fn read(dir: &Path) -> Result<Self> {
        Ok(Self::new(dir, Limits::default(), Log::read(dir)?))
    }

    fn new(dir: &Path, limits: Limits, log: Log) -> Self {
        Self { dir: dir.into(), limits, log, storing: Arc::default(), unsynced: Arc::default() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Closes the log, which lets its followers end, drops what only a running build needs, and syncs the rest.
    pub fn finish(&self) -> Result<()> {
        self.log.close();
        if self.preserved_stashes()?.is_none_or(|builds| builds == 0) {
            Self::discard_stashes(&self.dir)?;
        }
        remove_dir(&self.dir.join(INCOMING))?;
        self.sync()?;
        self.test_index().map(drop)
    }

    /// How many of the job's builds this one's Jenkinsfile wants to keep their stashes.
    pub fn preserved_stashes(&self) -> Result<Option<usize>> {
        Ok(self.recipe()?.and_then(|recipe| recipe.preserved_stashes))
    }

    pub fn discard_stashes(dir: &Path) -> Result<()> {
        remove_dir(&dir.join(STASHES))
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.dir.join(name);
        fs::create_dir_all(&path)?;
        Ok(path)
    }

    fn incoming(&self) -> Result<NamedTempFile> {
        Ok(NamedTempFile::new_in(self.folder(INCOMING)?)?)
    }

    /// Stores what one step reported, in place of what it reported before.
    pub fn write_part(&self, folder: &str, step: u64, part: &impl Serialize) -> Result<()> {
        let file = self.incoming()?;
        let mut writer = BufWriter::new(file.as_file());
        serde_json::to_writer(&mut writer, part).map_err(io::Error::from)?;
        writer.flush()?;
        self.keep_part(folder, step, &file)
    }

    fn keep_part(&self, folder: &str, step: u64, file: &NamedTempFile) -> Result<()> {
        Ok(self.keep(file.path(), self.folder(folder)?.join(format!("{step:020}.json")))?)
    }

    /// What the steps reported, in their order.
    pub fn read_parts<T: DeserializeOwned>(&self, folder: &str) -> Result<Vec<T>> {
        let read = |path| Ok(serde_json::from_reader(BufReader::new(fs::File::open(path)?))?);
        let files = files_in(&self.dir.join(folder))?;
        Ok(files.into_iter().map(|file| read(file.into_path())).collect::<io::Result<_>>()?)
    }
}

/// The files below `dir`, sorted; none if it does not exist.
fn files_in(dir: &Path) -> io::Result<Vec<walkdir::DirEntry>> {
    if !dir.try_exists()? {
        return Ok(Vec::new());
    }
    let entries = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter();
    let mut files = entries.collect::<Result<Vec<_>, _>>()?;
    files.retain(|entry| entry.file_type().is_file());
    Ok(files)
}

fn remove_dir(dir: &Path) -> Result<()> {
    found(fs::remove_dir_all(dir))?;
    Ok(())
}
