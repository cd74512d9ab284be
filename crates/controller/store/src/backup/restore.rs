//! A restore's beginning and end. The volume notes which backup it is of, so that only that one can be run again.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use bailey_api::Engine;
use bailey_api::validation::is_dns_subdomain;
use bailey_backup::{Outline, Progress};
use bailey_core::blocking;
use bailey_record::files;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::job::JobState;
use crate::store::Store;
use crate::volume::FORMAT;

/// Far beyond any real number, and far from overflowing.
const MAX_NUMBER: i64 = 1 << 53;
/// How long it may take until every branch is found and every Pipeline is created again.
const CATCHING_UP: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "the backup is of the {backup} engine, and this instance has the {own} engine; create one like the original"
    )]
    OtherEngine { backup: Engine, own: Engine },
    #[error(
        "the backup is from Bailey {0}, whose history this controller cannot read; upgrade the instance first"
    )]
    Newer(String),
    #[error("this instance has history of its own, such as {0}; restore into a new instance")]
    HasHistory(String),
    #[error("the backup is damaged: {0}")]
    Damaged(String),
    #[error("a restore into this instance has not finished; run `bailey restore` again first")]
    Unfinished,
    #[error("no restore is under way")]
    NotBegun,
    #[error(transparent)]
    Volume(#[from] io::Error),
}

#[derive(Serialize, Deserialize)]
struct Note {
    checksum: String,
    progress: Progress,
    #[serde(default)]
    gap: Option<Gap>,
}

/// The numbers that are left out for jobs that the backup does not know.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Gap {
    numbers: u32,
    until: Timestamp,
}

/// The number that a job without builds starts at. Soon after a restore, it may be one that the original instance
/// got and built after the backup.
pub fn first_number(store: &Store, now: Timestamp) -> i64 {
    let gap = files::read::<Note>(&note_file(store)).unwrap_or_default().and_then(|note| note.gap);
    gap.filter(|gap| now < gap.until).map_or(0, |gap| gap.numbers.into()) + 1
}

fn note_file(store: &Store) -> PathBuf {
    store.root().join("restore.json")
}

/// Whether history may be here whose Pipelines are yet to come.
pub fn is_restoring(store: &Store) -> bool {
    matches!(files::read(&note_file(store)), Ok(Some(Note { progress: Progress::Begun, .. })))
}

/// A backup of half a restore would pass for a good one.
pub fn require_whole(store: &Store) -> Result<(), Refusal> {
    if is_restoring(store) { Err(Refusal::Unfinished) } else { Ok(()) }
}

/// How far this backup has been restored here, or why it cannot be.
pub fn progress(store: &Store, own: Engine, outline: &Outline) -> Result<Progress, Refusal> {
    let backup = outline.manifest.engine;
    if backup != own {
        return Err(Refusal::OtherEngine { backup, own });
    }
    progress_in(store, outline)
}

pub(super) fn progress_in(store: &Store, outline: &Outline) -> Result<Progress, Refusal> {
    if outline.manifest.layout > FORMAT {
        return Err(Refusal::Newer(outline.manifest.version.clone()));
    }
    jobs(outline)?;
    if let Some(note) = files::read::<Note>(&note_file(store))?.filter(|it| it.checksum == outline.checksum) {
        return Ok(note.progress);
    }
    match store.jobs().iter().map(|job| store.job(job)).find(|job| job.last_number > 0) {
        Some(job) => Err(Refusal::HasHistory(format!("{} #{}", job.id, job.last_number))),
        None => Ok(Progress::NotBegun),
    }
}

/// Gives each job its numbering and what its triggers had seen, before any Pipeline can act on them.
pub fn begin(store: &Store, outline: &Outline) -> Result<(), Refusal> {
    if progress_in(store, outline)? == Progress::Finished {
        return Ok(());
    }
    let gap = Some(Gap { numbers: outline.skip_numbers, until: Timestamp::now() + CATCHING_UP });
    let note = Note { checksum: outline.checksum.clone(), progress: Progress::Begun, gap };
    files::write(&note_file(store), &note)?;
    for job in jobs(outline)? {
        let is_untouched = store.history(&job.id).is_empty();
        store.update_job(&job.id.clone(), |state| {
            let last_number = state.last_number.max(job.last_number + i64::from(outline.skip_numbers));
            if is_untouched {
                *state = at_rest(job);
            }
            state.last_number = last_number;
        })?;
    }
    Ok(())
}

/// Without what the job was about to do: the original instance may well have done it.
fn at_rest(job: JobState) -> JobState {
    JobState {
        orders: Vec::new(),
        unreported: BTreeSet::new(),
        last_fired: Timestamp::now().as_second() / 60,
        retired: None,
        troubles: Default::default(),
        ..job
    }
}

fn jobs(outline: &Outline) -> Result<Vec<JobState>, Refusal> {
    let parse = |fields: &serde_json::Value| {
        let job = JobState::deserialize(fields).map_err(|error| Refusal::Damaged(error.to_string()))?;
        if !job.id.pipeline().is_none_or(is_dns_subdomain) || !(0..=MAX_NUMBER).contains(&job.last_number) {
            return Err(Refusal::Damaged(format!(
                "{:?} is no job's name and last number",
                job.id.to_string()
            )));
        }
        Ok(job)
    };
    outline.jobs.iter().map(parse).collect()
}

/// Called once the Pipelines exist.
pub fn finish(store: &Store) -> Result<(), Refusal> {
    let note: Note = files::read(&note_file(store))?.ok_or(Refusal::NotBegun)?;
    let note = Note { progress: Progress::Finished, ..note };
    Ok(blocking(|| files::write(&note_file(store), &note))?)
}
