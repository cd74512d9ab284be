//! Gives a restart or a replay all that it needs of the earlier build, which retention may take while it runs.

use std::collections::BTreeMap;

use anyhow::Context;
use bailey_api::sealing::Place;
use bailey_api::{BuildSpec, Pipeline};
use bailey_core::{Passwords, RunId, Source, Values};
use bailey_jobs::reruns::{self, Plan};
use bailey_record::{Record, WriterId, files};
use bailey_store::Store;

/// The earlier build's parameters, with passwords sealed. No backup has it.
const VALUES: &str = "values.json";
/// A fixed writer, so that a controller's restart cannot repeat the line.
const CAUSE_LINE: WriterId = WriterId::MAX - 4;
/// The record keeps edits in the order of their sources, and libraries count from 1.
const JENKINSFILE: u64 = 0;
/// No Jenkinsfile may ask for more.
const MAX_PRESERVED: usize = 50;

pub fn prepare(
    store: &Store,
    passwords: &Passwords,
    pipeline: Option<&Pipeline>,
    (earlier, spec): (&RunId, &BuildSpec),
    record: &Record,
) -> anyhow::Result<Source> {
    let Plan { source, values, record: earlier, edit } =
        reruns::plan(store, passwords, pipeline, earlier, spec).map_err(anyhow::Error::msg)?;
    let hidden =
        |(name, given): (String, _)| (name.clone(), passwords.hide(&Place::of_parameter(spec, &name), given));
    files::write(&record.dir().join(VALUES), &BTreeMap::from_iter(values.into_iter().map(hidden)))?;
    if source.checkout.as_ref().is_some_and(|checkout| checkout.merge.is_some()) {
        record.set_merge(
            &earlier.merge().context("the earlier build's merge was not kept; start a new build")?,
        )?;
    }
    if spec.restart.is_some() {
        record.take_stashes_of(&earlier)?;
    }
    edit.into_iter().try_for_each(|edit| record.set_edits(JENKINSFILE, &[edit]))?;
    let cause = spec.rerun_cause().map(|cause| cause.description()).unwrap_or_default();
    record.log().append(CAUSE_LINE, 0, None, format!("{cause}\n").as_bytes())?;
    Ok(source)
}

pub fn values(passwords: &Passwords, spec: &BuildSpec, record: &Record) -> Result<Values, String> {
    let kept = files::read(&record.dir().join(VALUES)).map_err(bailey_store::in_words)?;
    passwords.open_all(&kept.unwrap_or_default(), |name| Place::of_parameter(spec, name))
}

/// Deletes the stashes that are past the limit which a job's latest Jenkinsfile has set.
pub fn prune_stashes(store: &Store, id: &RunId, record: &Record) -> bailey_record::Result<()> {
    let Some(kept) = record.preserved_stashes()? else { return Ok(()) };
    let finished = store.select(&id.job, |build| build.result.map(|_| build.number));
    let numbers = finished.into_iter().skip(kept).take(MAX_PRESERVED + 1);
    let mut folders = numbers.map(|number| store.folder(&RunId { number, ..id.clone() }));
    folders.try_for_each(|folder| Record::discard_stashes(&folder))
}
