//! How a build ends: its result goes to the volume first, so that a restart can only repeat the same one.

use bailey_api::Build;
use bailey_core::{Clock, Ending, Run, RunId, blocking};
use bailey_record::Record;
use bailey_store::Store;

/// Whoever sees the result finds the log's last line, and whoever sees the log close finds the result.
pub fn conclude(store: &Store, run: &Run, record: Option<&Record>, ending: &Ending, clock: Clock) {
    tracing::info!(build = %run.id, result = %ending.result, "finished");
    let mut build = Build::clone(&run.build());
    ending.mark(&mut build, clock.stamp());
    save(store, &run.id, &build);
    let announce = || run.update(|status| *status = build.status.unwrap_or_default());
    match record {
        Some(record) => {
            close(&run.id, record, ending, announce);
            if let Err(error) = blocking(|| super::rerun::prune_stashes(store, &run.id, record)) {
                tracing::warn!(build = %run.id, %error, "could not delete old stashes");
            }
        }
        None => announce(),
    }
}

/// Saves a finished build. One that the volume does not take is saved when it has room again.
pub fn save(store: &Store, id: &RunId, build: &Build) {
    if let Err(error) = store.save(id, build) {
        tracing::error!(build = %id, %error, "could not save a result");
    }
}

/// Ends the log of a finished build, unless an earlier controller got that far.
pub fn complete_record(store: &Store, id: &RunId, build: &Build) {
    let Some(result) = build.result() else { return };
    let reason = build.status.as_ref().and_then(|status| status.message.clone());
    match blocking(|| Record::open(&store.folder(id), Default::default())) {
        Ok(record) => {
            close(id, &record, &Ending { result, reason, is_logged: record.log().size() > 0 }, || ())
        }
        Err(error) => tracing::warn!(build = %id, %error, "could not end a log"),
    }
}

fn close(id: &RunId, record: &Record, ending: &Ending, announce: impl FnOnce()) {
    let written = ending.write_last_lines(record.log());
    announce();
    if let Err(error) = blocking(|| record.finish()).and(written) {
        tracing::warn!(build = %id, %error, "could not end a log");
    }
}
