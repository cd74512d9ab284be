//! One interpreter, from a build's first line until the build ends or sleeps.

use std::io;
use std::rc::Rc;

use bailey_record::{Record, StageState, files};
use jiff::Timestamp;

use super::build::{Build, Halt, Means, Start};
use super::journal::{self, Entry, INTERPRETER_VERSION, Journal, RESUMABLE};
use super::scheduler::BUILD_GUARD;
use super::{Place, suspicion};
use crate::value::heap;
use crate::{BuildResult, Inputs, Outcome, jenkinsfile};

const JOURNAL: &str = "journal.jsonl";
const OUTCOME: &str = "outcome.json";
const NO_EFFECT: u64 = 0;
/// The outcome goes into a Kubernetes status, which has little room.
const MAX_OUTCOME_CHARS: usize = 1000;

/// Gives the outcome, or why there is none yet. It needs a thread to itself.
pub fn live(inputs: Inputs, means: Means) -> Result<Outcome, Halt> {
    let record = means.record.clone();
    let end = interpret(inputs, means);
    end.unwrap_or_else(|error| Ok(noted(&record, Outcome::failure(journal::failure(error)))))
}

/// Ends a build without running any more of it. Whatever it holds stays for the caller to free.
pub fn cut_short(record: &Record, outcome: Outcome) -> Outcome {
    end_stages(record, outcome.result);
    let outcome = noted(record, outcome);
    if let Err(error) = keep(&outcome, record).and_then(|()| remove_journal(record)) {
        tracing::warn!(%error, "cannot keep a build's outcome");
    }
    outcome
}

fn noted(record: &Record, outcome: Outcome) -> Outcome {
    outcome.reason.iter().for_each(|reason| log_failure(record, reason));
    outcome
}

fn log_failure(record: &Record, reason: &str) {
    record.log().note_once(NO_EFFECT, None, &format!("ERROR: {reason}")).ok();
}

fn interpret(inputs: Inputs, means: Means) -> io::Result<Result<Outcome, Halt>> {
    let record = means.record.clone();
    let mut journal = Journal::open(&record.dir().join(JOURNAL))?;
    if let Some(outcome) = files::read(&record.dir().join(OUTCOME))? {
        return remove_journal(&record).map(|()| Ok(outcome));
    }
    let fresh = Start { inputs, time: Timestamp::now(), interpreter: INTERPRETER_VERSION };
    let (start, pinned) = match pin(&mut journal, &fresh) {
        Ok(earlier) => (earlier.unwrap_or(fresh), Ok(())),
        Err(error) => (fresh, Err(error)),
    };
    let build = Rc::new(Build::new(start, journal, means));
    let can_start = build.journal(|_| pinned).is_ok();
    if can_start && build.spawn(None, BUILD_GUARD, Place::default(), jenkinsfile::run).is_ok() {
        build.schedule();
    }
    let end = conclude(&build);
    // Before the build, whose share of memory another may then take.
    heap::clear();
    if let Ok(outcome) = &end {
        match keep(outcome, &record) {
            Ok(()) => remove_journal(&record)?,
            // A full volume does not change how the build went, and the journal still leads there.
            Err(error) => tracing::warn!(%error, "cannot keep a build's outcome"),
        }
    }
    Ok(end)
}

/// Gives the build's earlier start, or else writes down this one.
fn pin(journal: &mut Journal, fresh: &Start) -> io::Result<Option<Start>> {
    match journal.replay()? {
        Some(Entry::Pin { interpreter, inputs, time }) if RESUMABLE.contains(&interpreter) => {
            let Inputs { parameters, secret_parameters, .. } = fresh.inputs.clone();
            let inputs = Inputs { parameters, secret_parameters, ..*inputs };
            Ok(Some(Start { inputs, time, interpreter }))
        }
        Some(_) => Err(io::Error::other("another version of Bailey wrote it, so start the build again")),
        None => {
            let Start { interpreter, time, .. } = *fresh;
            journal.append(&Entry::Pin { interpreter, inputs: Box::new(fresh.inputs.clone()), time })?;
            Ok(None)
        }
    }
}

/// Tidies up after a build that has failed short of its end.
fn conclude(build: &Build) -> Result<Outcome, Halt> {
    match build.halted() {
        Some(Halt::Failed(reason)) => {
            let reason = build.secrets.mask(&reason);
            log_failure(&build.record, &reason);
            build.status.borrow_mut().worsen(BuildResult::Failure, Some(&reason));
            end_stages(&build.record, build.status.borrow().current());
            let held = build.held.take().into_iter().map(|held| held.give_back(build.host.clone()));
            build.link.block_on(futures::future::join_all(held)).ok_or(Halt::Suspended)?;
        }
        Some(for_now) => {
            build.leave_ballast();
            return Err(for_now);
        }
        None => {}
    }
    super::kept_variables::keep(build);
    if let Err(error) = super::recipe::keep(build) {
        tracing::warn!(%error, "cannot keep what a build ran");
    }
    let clean = |text: &str| build.secrets.mask(text).chars().take(MAX_OUTCOME_CHARS).collect();
    Ok(build.status.borrow().outcome(clean))
}

fn end_stages(record: &Record, result: BuildResult) {
    for stage in record.stages().iter().flatten().filter(|stage| stage.state == StageState::Running) {
        record.end_stage(stage.id, StageState::Finished(result)).ok();
    }
}

fn keep(outcome: &Outcome, record: &Record) -> io::Result<()> {
    record.sync().map_err(io::Error::other)?;
    files::write(&record.dir().join(OUTCOME), outcome)
}

fn remove_journal(record: &Record) -> io::Result<()> {
    suspicion::acquit(record);
    files::found(std::fs::remove_file(record.dir().join(JOURNAL))).map(drop)
}
