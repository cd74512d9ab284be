//! Where the reports are in a build's folder.
//!
//! | Path | Holds |
//! |---|---|
//! | `coverage/`, `warnings/` | A small summary for each step, which is all that a trend reads |
//! | `coverage-files/STEP/`, `issues/STEP/` | That step's files, or its warnings |

use bailey_record::{Record, Result};
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{CoverageSummary, FileCoverage, Issues, WarningSummary};

/// The build that a report was compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reference<T> {
    /// Its job's full name.
    pub job: String,
    pub number: i64,
    pub totals: T,
}

/// The build's coverage reports, in the order of their steps.
pub fn coverage(record: &Record) -> Result<Vec<CoverageSummary>> {
    CoverageSummary::all(record)
}

/// The files of one of them, sorted by path. There are none if no report has this id.
pub fn coverage_files(record: &Record, id: &str) -> Result<Vec<FileCoverage>> {
    CoverageSummary::details(record, id)
}

/// The build's reports of warnings, in the order of their steps.
pub fn warnings(record: &Record) -> Result<Vec<WarningSummary>> {
    WarningSummary::all(record)
}

/// The warnings of one of them, sorted by file and line. There are none if no report has this id.
pub fn issues(record: &Record, id: &str) -> Result<Issues> {
    WarningSummary::details(record, id)
}

/// A kind of report. Of several with one id, the last counts.
pub trait Summary: Serialize + DeserializeOwned {
    type Details: Default + Serialize + DeserializeOwned;
    const FOLDER: &str;
    const DETAILS_FOLDER: &str;

    fn id(&self) -> &str;

    fn all(record: &Record) -> Result<Vec<Self>> {
        Ok(by_step(record)?.into_iter().map(|(_, summary)| summary).collect())
    }

    fn find(record: &Record, id: &str) -> Result<Option<Self>> {
        Ok(Self::all(record)?.into_iter().find(|summary| summary.id() == id))
    }

    fn details(record: &Record, id: &str) -> Result<Self::Details> {
        let Some((step, _)) = by_step::<Self>(record)?.into_iter().find(|(_, it)| it.id() == id) else {
            return Ok(Self::Details::default());
        };
        Ok(record.read_parts(&format!("{}/{step}", Self::DETAILS_FOLDER))?.pop().unwrap_or_default())
    }

    /// The summary comes last, so that whoever finds it finds the details too.
    fn keep(&self, record: &Record, step: u64, details: &Self::Details) -> Result<()> {
        record.check_volume()?;
        record.write_part(&format!("{}/{step}", Self::DETAILS_FOLDER), step, details)?;
        record.write_part(Self::FOLDER, step, &(step, self))
    }
}

fn by_step<S: Summary>(record: &Record) -> Result<Vec<(u64, S)>> {
    let parts = record.read_parts::<(u64, S)>(S::FOLDER)?;
    let mut latest = parts.into_iter().rev().unique_by(|(_, it)| it.id().to_owned()).collect_vec();
    latest.reverse();
    Ok(latest)
}

impl Summary for CoverageSummary {
    type Details = Vec<FileCoverage>;
    const FOLDER: &str = "coverage";
    const DETAILS_FOLDER: &str = "coverage-files";

    fn id(&self) -> &str {
        &self.id
    }
}

impl Summary for WarningSummary {
    type Details = Issues;
    const FOLDER: &str = "warnings";
    const DETAILS_FOLDER: &str = "issues";

    fn id(&self) -> &str {
        &self.id
    }
}
