//! What all the branches of one build share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bailey_record::{Record, WriterId};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::changes::ChangeLogs;
use super::driver::Link;
use super::environment::BuildVariables;
use super::holding::Held;
use super::journal::{self, Entry, INTERPRETER_VERSION, Journal};
use super::meter::Meter;
use super::scheduler::Scheduler;
use super::secrets::Secrets;
use super::status::Status;
use super::suspicion::Suspicion;
use crate::Inputs;
use crate::error::{Error, Result};
use crate::eval::Program;
use crate::host::{Ballast, Host, Share};

/// The name under which the interpreter writes to the log. A replay writes the same bytes, which are skipped.
const LOG_WRITER: WriterId = 0;

/// How a build first started.
pub(super) struct Start {
    pub inputs: Inputs,
    pub time: Timestamp,
    pub interpreter: u32,
}

pub struct Build {
    pub inputs: Arc<Inputs>,
    pub started: Timestamp,
    /// The interpreter's version when the build started. A step keeps to the effects that it had then.
    pub version: u32,
    pub record: Record,
    pub host: Arc<Host>,
    pub status: RefCell<Status>,
    pub variables: BuildVariables,
    pub change_logs: ChangeLogs,
    pub program: Program,
    /// What the steps of plugins leave for each other.
    pub shared: crate::value::Map,
    /// What the host has been asked for and must be given back, however the build ends.
    pub(super) held: RefCell<BTreeSet<Held>>,
    pub(super) secrets: Secrets,
    pub(super) scheduler: RefCell<Scheduler>,
    pub(super) link: Arc<Link>,
    pub(super) may_stay_until: Cell<Instant>,
    /// What is left of the share once this interpreter has gone. Its effects with large arguments hold it.
    pub(super) ballast: Arc<OnceLock<Option<Ballast>>>,
    pub(super) suspicion: Suspicion,
    /// Dropped when the replay is over.
    pub(super) has_caught_up: Cell<Option<oneshot::Sender<()>>>,
    pub(super) meter: Meter,
    journal: RefCell<Journal>,
    /// Where the interpreter's next line goes. It has no place while lines are replayed that another version wrote,
    /// perhaps in other words.
    logged: Cell<Option<u64>>,
    halt: RefCell<Option<Halt>>,
    /// Dropped last, so that another build gets it only when all this is gone.
    pub(super) share: RefCell<Share>,
}

/// Why a build stopped short.
#[derive(Clone)]
pub enum Halt {
    /// It was put aside, and can be resumed.
    Suspended,
    /// It waits, and is replayed at its next event. If it `is_resting`, none of its effects does any work.
    Asleep {
        is_resting: bool,
    },
    /// It is replayed once this many bytes are free.
    ShortOfMemory(usize),
    Failed(String),
}

/// What one interpreter is given. A build has a new one each time that it wakes.
pub(super) struct Means {
    pub record: Record,
    pub host: Arc<Host>,
    pub link: Arc<Link>,
    pub share: Share,
    pub has_caught_up: oneshot::Sender<()>,
}

impl Build {
    pub(super) fn new(start: Start, journal: Journal, means: Means) -> Self {
        let Means { record, host, link, share, has_caught_up } = means;
        Self {
            share: RefCell::new(share),
            may_stay_until: Cell::new(Instant::now()),
            ballast: Arc::default(),
            suspicion: Suspicion::new(record.dir()),
            has_caught_up: Cell::new(Some(has_caught_up)),
            change_logs: ChangeLogs::starting_with(start.inputs.scm.as_ref()),
            inputs: Arc::new(start.inputs),
            started: start.time,
            version: start.interpreter,
            record,
            host,
            status: RefCell::default(),
            variables: BuildVariables::default(),
            program: Program::default(),
            shared: <_>::default(),
            held: RefCell::default(),
            secrets: Secrets::default(),
            scheduler: RefCell::default(),
            link,
            meter: Meter::default(),
            journal: RefCell::new(journal),
            logged: Cell::new((start.interpreter == INTERPRETER_VERSION).then_some(0)),
            halt: RefCell::new(None),
        }
    }

    /// Ends the build. The first reason stands.
    pub(super) fn halt(&self, halt: Halt) -> Error {
        self.halt.borrow_mut().get_or_insert(halt);
        self.meter.alert();
        Error::Halted
    }

    /// Fails the build in a way that the Jenkinsfile cannot catch.
    pub fn fail(&self, reason: String) -> Error {
        self.halt(Halt::Failed(reason))
    }

    pub(super) fn is_halted(&self) -> bool {
        self.halt.borrow().is_some()
    }

    pub(super) fn halted(&self) -> Option<Halt> {
        self.halt.borrow().clone()
    }

    pub(super) fn mismatch(&self, recorded: &str, replayed: &str) -> Error {
        self.fail(format!(
            "The build cannot be resumed: its journal has {recorded} where the Jenkinsfile now has {replayed}. \
             Start it again."
        ))
    }

    pub(super) fn journal<T>(&self, access: impl FnOnce(&mut Journal) -> io::Result<T>) -> Result<T> {
        let outcome = access(&mut self.journal.borrow_mut());
        outcome.map_err(|error| self.fail(journal::failure(error)))
    }

    /// The journal's next old entry.
    pub(super) fn replay(&self) -> Result<Option<Entry>> {
        loop {
            match self.journal(Journal::replay)? {
                Some(Entry::Handover { interpreter, logged }) => {
                    self.logged.set((interpreter == INTERPRETER_VERSION).then_some(logged));
                }
                entry => return Ok(entry),
            }
        }
    }

    pub(super) fn append(&self, entry: &Entry) -> Result<()> {
        if self.logged.get().is_none() {
            let logged = self.record.log().acknowledged(LOG_WRITER);
            self.journal(|journal| {
                journal.append(&Entry::Handover { interpreter: INTERPRETER_VERSION, logged })?;
                journal.sync()
            })?;
            self.logged.set(Some(logged));
        }
        self.journal(|journal| journal.append(entry))
    }

    /// The text that a file of the built-in plugin has in this build, so that an upgrade changes no step under way.
    pub fn pin_code(&self, path: &str, current: &str) -> Result<String> {
        // The first version had some of the plugin's classes in the interpreter, so its journals have no such entry.
        if self.version < 2 {
            return Ok(current.into());
        }
        match self.replay()? {
            Some(Entry::Code { path: old, text }) if old == path => Ok(text),
            Some(_) => Err(self.mismatch("something else", path)),
            None => {
                self.append(&Entry::Code { path: path.into(), text: current.into() }).map(|()| current.into())
            }
        }
    }

    /// Whether the build has been here before, in an earlier life of the controller.
    pub fn is_resuming(&self) -> bool {
        self.is_replaying() && self.link.is_inherited(self.meter.effects.get() + 1)
    }

    /// Gives way to other builds unless it can have `bytes` of memory now.
    pub(super) fn make_room(&self, bytes: usize) -> Result<usize> {
        let share = &mut *self.share.borrow_mut();
        if share.grow_to(bytes) { Ok(share.bytes()) } else { Err(self.halt(Halt::ShortOfMemory(bytes))) }
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.journal.borrow_mut().is_replaying()
    }

    /// Changes the record, unless this is a replay and it was changed the first time round.
    pub fn update_record(&self, update: impl FnOnce(&Record) -> bailey_record::Result<()>) -> Result<()> {
        if !self.is_halted() && self.is_replaying() {
            return Ok(());
        }
        self.write_record(update)
    }

    fn write_record(&self, update: impl FnOnce(&Record) -> bailey_record::Result<()>) -> Result<()> {
        if self.is_halted() {
            return Err(Error::Halted);
        }
        update(&self.record).map_err(|error| self.fail(format!("The build cannot go on: {error}.")))
    }

    /// `text` is masked already.
    pub(super) fn log(&self, stage: Option<u32>, text: &str) -> Result<()> {
        let Some(offset) = self.logged.get() else { return Ok(()) };
        let line = format!("{text}\n");
        self.logged.set(Some(offset + line.len() as u64));
        // Also in a replay, which so restores the lines that a loss of power took.
        self.write_record(|record| record.log().append(LOG_WRITER, offset, stage, line.as_bytes()))
    }
}
