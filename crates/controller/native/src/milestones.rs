//! `milestone`: no build of a job comes after a newer one.

use std::collections::BTreeMap;
use std::io;

use bailey_core::{JobId, RunId, Runs};
use bailey_store::Store;

/// The last milestone that each build has passed, by number.
type Passed = BTreeMap<i64, i64>;

/// Stops the older builds that have not come this far. If a newer one has, gives its number instead.
pub fn pass(store: &Store, runs: &Runs, id: &RunId, ordinal: i64) -> io::Result<Option<i64>> {
    if id.job == JobId::OneOff {
        return Ok(None);
    }
    let oldest = runs.before(id).iter().map(|run| run.id.number).min().unwrap_or(id.number);
    let passed = store.update_job(&id.job, |job| {
        job.milestones.retain(|number, _| *number >= oldest);
        match job.milestones.range(id.number + 1..).find(|(_, passed)| **passed >= ordinal) {
            Some((newer, _)) => Err(*newer),
            None => {
                job.milestones.insert(id.number, ordinal);
                Ok(job.milestones.clone())
            }
        }
    })?;
    Ok(passed.map(|passed| stop_older(runs, id, &passed, ordinal)).err())
}

/// The end of a build, whatever its result, counts as one more milestone if it has passed any.
pub fn finish(store: &Store, runs: &Runs, id: &RunId) {
    let passed = store.job(&id.job).milestones;
    if let Some(last) = passed.get(&id.number) {
        stop_older(runs, id, &passed, last.saturating_add(1));
    }
}

fn stop_older(runs: &Runs, id: &RunId, passed: &Passed, ordinal: i64) {
    for older in runs.before(id) {
        if passed.get(&older.id.number).is_none_or(|last| *last < ordinal) {
            older.supersede(id.number);
        }
    }
}
