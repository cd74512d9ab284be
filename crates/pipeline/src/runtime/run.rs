//! Starts or resumes a build, and sees it to its end.

use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::{fs, thread};

use bailey_record::{Record, StageState};
use jiff::Timestamp;
use tempfile::NamedTempFile;
use tokio::sync::oneshot;

use super::Place;
use super::build::{Build, Halt, Start};
use super::driver::{self, Link};
use super::journal::{self, Entry, INTERPRETER_VERSION, Journal, RESUMABLE};
use super::scheduler::BUILD_GUARD;
use crate::host::Host;
use crate::value::heap;
use crate::{Abort, BuildResult, Inputs, Outcome, jenkinsfile};

const JOURNAL: &str = "journal.jsonl";
const OUTCOME: &str = "outcome.json";
const NO_EFFECT: u64 = 0;
/// The outcome goes into a Kubernetes status, which has little room.
const MAX_OUTCOME_CHARS: usize = 1000;

/// Runs a build in `record`, carrying on from its journal if there is one.
///
/// Dropping the future puts the build aside: its steps keep running, and a later call rejoins them. Once the
/// build has ended, every call gives the same outcome. The caller finishes the record.
pub async fn run(
    inputs: Inputs,
    record: Record,
    host: Arc<dyn Host>,
    abort: impl Future<Output = Abort>,
) -> Outcome {
    let (link, driver) = driver::connect();
    let (sender, outcome) = oneshot::channel();
    let grace = inputs.limits.abort_grace;
    let interpreter = thread::Builder::new().name("interpreter".into()).spawn(move || {
        let outcome = interpret(inputs, &record, host, link);
        heap::clear();
        sender.send(outcome.unwrap_or_else(|error| failed(&record, journal::failure(error)))).ok();
    });
    if let Err(error) = interpreter {
        return Outcome::failure(format!("The build's interpreter could not start: {error}."));
    }
    let outcome = tokio::select! {
        outcome = outcome => outcome,
        never = driver.run(abort, grace) => match never {},
    };
    outcome.unwrap_or_else(|_| Outcome::failure("The build failed because of a bug in Bailey.".into()))
}

fn failed(record: &Record, reason: String) -> Outcome {
    log_failure(record, &reason);
    Outcome::failure(reason)
}

fn log_failure(record: &Record, reason: &str) {
    record.log().note_once(NO_EFFECT, None, &format!("ERROR: {reason}")).ok();
}

fn interpret(inputs: Inputs, record: &Record, host: Arc<dyn Host>, link: Link) -> io::Result<Outcome> {
    let (journal_path, outcome_path) = (record.dir().join(JOURNAL), record.dir().join(OUTCOME));
    let mut journal = Journal::open(&journal_path)?;
    let outcome = if outcome_path.try_exists()? {
        serde_json::from_slice(&fs::read(&outcome_path)?)?
    } else {
        let fresh = Start { inputs, time: Timestamp::now(), interpreter: INTERPRETER_VERSION };
        let (start, pinned) = match pin(&mut journal, &fresh) {
            Ok(earlier) => (earlier.unwrap_or(fresh), Ok(())),
            Err(error) => (fresh, Err(error)),
        };
        let build = Rc::new(Build::new(start, record.clone(), host, journal, link));
        let can_start = build.journal(|_| pinned).is_ok();
        if can_start && build.spawn(None, BUILD_GUARD, Place::default(), jenkinsfile::run).is_ok() {
            build.schedule();
        }
        // Nobody waits for the outcome of a build that was put aside.
        let Some(outcome) = conclude(&build) else { return Ok(Outcome::default()) };
        if let Err(error) = keep(&outcome, record, &outcome_path) {
            // A full volume does not change how the build went, and the journal still leads there.
            tracing::warn!(%error, "cannot keep a build's outcome");
            return Ok(outcome);
        }
        outcome
    };
    fs::remove_file(journal_path)?;
    Ok(outcome)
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

/// Tidies up after a build that was halted. `None` if it was only put aside.
fn conclude(build: &Build) -> Option<Outcome> {
    match build.halted() {
        Some(Halt::Suspended) => return None,
        Some(Halt::Failed(reason)) => {
            let reason = build.secrets.mask(&reason);
            log_failure(&build.record, &reason);
            build.status.borrow_mut().worsen(BuildResult::Failure, Some(&reason));
            let state = StageState::Finished(build.status.borrow().current());
            for stage in
                build.record.stages().iter().flatten().filter(|stage| stage.state == StageState::Running)
            {
                build.record.end_stage(stage.id, state).ok();
            }
            let held = build.held.take().into_iter().map(|held| held.give_back(build.host.clone()));
            build.link.block_on(futures::future::join_all(held))?;
        }
        None => {}
    }
    let clean = |text: &str| build.secrets.mask(text).chars().take(MAX_OUTCOME_CHARS).collect();
    Some(build.status.borrow().outcome(clean))
}

fn keep(outcome: &Outcome, record: &Record, path: &Path) -> io::Result<()> {
    record.sync().map_err(io::Error::other)?;
    let folder = record.dir();
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(outcome)?)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    fs::File::open(folder)?.sync_all()
}
