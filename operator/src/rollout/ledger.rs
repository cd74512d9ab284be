//! The records of all controllers, from which the leader hands out turns.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use super::Pace;
use super::stage::{Facts, Record, Stage};

/// It is ahead of the cache, so a turn counts from the moment that it is given.
pub struct Ledger {
    pace: Pace,
    records: Mutex<Records>,
}

#[derive(Default)]
struct Records {
    by_instance: BTreeMap<String, Record>,
    /// Every reconcile needs a tally, which must not take longer in a larger fleet.
    by_stage: BTreeMap<Stage, BTreeSet<String>>,
}

/// How far a rollout has come.
#[derive(Debug, Default)]
pub struct Tally {
    /// All that are not up to date.
    pub pending: usize,
    /// Those that a failure would spare.
    pub waiting: usize,
    pub restarting: usize,
    /// An instance whose update failed, which halts the rollout.
    pub failed: Option<String>,
}

impl Ledger {
    pub fn new(pace: Pace) -> Self {
        Self { pace, records: Mutex::default() }
    }

    pub fn get(&self, instance: &str) -> Option<Record> {
        self.records.lock().by_instance.get(instance).cloned()
    }

    /// Takes in a stored record, unless a later one is known.
    pub fn recall(&self, instance: &str, record: Record) {
        let mut records = self.records.lock();
        if !records.by_instance.contains_key(instance) {
            records.add(instance, record);
        }
    }

    /// An instance that no longer takes part must not keep a turn, or a place in the queue.
    pub fn forget(&self, instance: &str) {
        self.records.lock().remove(instance);
    }

    pub fn retain(&self, takes_part: impl Fn(&str) -> bool) {
        let mut records = self.records.lock();
        let gone: Vec<String> =
            records.by_instance.keys().filter(|name| !takes_part(name)).cloned().collect();
        for instance in gone {
            records.remove(&instance);
        }
    }

    pub fn advance(&self, instance: &str, facts: &Facts) -> Record {
        let mut records = self.records.lock();
        let old = records.remove(instance);
        let new = Record::next(old.as_ref(), facts, &records.tally(), self.pace);
        if old.is_some_and(|old| old.stage != new.stage) {
            tracing::info!(stage = ?new.stage, image = facts.wanted.image, "rollout");
        }
        records.add(instance, new.clone());
        new
    }

    pub fn tally(&self) -> Tally {
        self.records.lock().tally()
    }

    /// The instances whose stage the progress of the others has outdated.
    pub fn due(&self) -> Vec<String> {
        let records = self.records.lock();
        let tally = records.tally();
        let mut turns = tally.restarting..self.pace.batch.get();
        let due = records.by_instance.iter().filter(|(_, record)| match record.stage {
            Stage::WaitingForIdle => tally.failed.is_some(),
            Stage::WaitingForTurn => tally.failed.is_some() || turns.next().is_some(),
            Stage::Halted => tally.failed.is_none(),
            Stage::Watched => tally.waiting == 0,
            _ => false,
        });
        due.map(|(instance, _)| instance.clone()).collect()
    }
}

impl Records {
    /// The instance must have no record.
    fn add(&mut self, instance: &str, record: Record) {
        self.by_stage.entry(record.stage).or_default().insert(instance.into());
        self.by_instance.insert(instance.into(), record);
    }

    fn remove(&mut self, instance: &str) -> Option<Record> {
        let record = self.by_instance.remove(instance)?;
        self.by_stage.entry(record.stage).or_default().remove(instance);
        Some(record)
    }

    fn tally(&self) -> Tally {
        let count = |is: fn(Stage) -> bool| -> usize {
            self.by_stage.iter().filter(|(stage, _)| is(**stage)).map(|(_, instances)| instances.len()).sum()
        };
        Tally {
            pending: count(|stage| !matches!(stage, Stage::Current | Stage::Watched | Stage::Asleep)),
            waiting: count(|stage| stage.is_held() && !matches!(stage, Stage::Announced | Stage::Asleep)),
            restarting: count(|stage| stage == Stage::Restarting),
            failed: self.by_stage.get(&Stage::Failed).and_then(|instances| instances.first().cloned()),
        }
    }
}
