//! Finds the build that crashes the process, from a mark in its folder that is there only while its code runs.
//!
//! The mark is not synced. It has to outlast the process, and not the machine.

use std::cell::Cell;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use bailey_record::Record;

const FILE: &str = "turn";
/// Once may be bad luck. After that the build runs apart from other suspects, so twice is not.
pub const GUILTY: u8 = 2;

/// How many times in a row the process has died while this build's code ran.
pub fn strikes(folder: &Path) -> u8 {
    fs::read(folder.join(FILE)).ok().and_then(|mark| mark.first().copied()).unwrap_or_default()
}

/// Takes the mark away. A process that was asked to stop calls it last, since no build is to blame for that.
pub fn acquit(record: &Record) {
    fs::remove_file(record.dir().join(FILE)).ok();
}

pub struct Suspicion {
    /// A build goes on without one on a full volume.
    file: Option<File>,
    strikes: Cell<u8>,
}

impl Suspicion {
    /// Begins a turn.
    pub fn new(folder: &Path) -> Self {
        let file = File::options().write(true).create(true).truncate(false).open(folder.join(FILE)).ok();
        let suspicion = Self { file, strikes: strikes(folder).into() };
        suspicion.begin_turn();
        suspicion
    }

    pub fn begin_turn(&self) {
        self.mark(self.strikes.get().saturating_add(1));
    }

    pub fn end_turn(&self) {
        self.strikes.set(0);
        self.mark(0);
    }

    fn mark(&self, strikes: u8) {
        self.file.iter().for_each(|file| drop(file.write_at(&[strikes], 0)));
    }
}

impl Drop for Suspicion {
    fn drop(&mut self) {
        self.mark(self.strikes.get());
    }
}
