//! HTML reports: folders among the artifacts, each with a name and the pages to start at.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Record, Result, Upload};

const REPORTS: &str = "reports";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HtmlReport {
    pub name: String,
    /// Where its files are among the artifacts.
    pub folder: String,
    /// Paths inside that folder.
    pub pages: Vec<String>,
}

impl Record {
    /// Keeps the upload as the report of `step`, and counts the pages that are really in it.
    pub fn add_report(&self, step: u64, mut report: HtmlReport, upload: Upload) -> Result<usize> {
        self.add_artifacts_in(report.folder.as_ref(), upload)?;
        report.pages.retain(|page| self.artifact(&format!("{}/{page}", report.folder)).is_some());
        self.write_part(REPORTS, step, &report)?;
        Ok(report.pages.len())
    }

    /// Deletes what was archived. The reports stay, as in Jenkins.
    pub fn delete_artifacts(&self) -> Result<()> {
        let reports = self.reports()?;
        let is_in_report =
            |path: &str| reports.iter().any(|report| Path::new(path).starts_with(&report.folder));
        let archived = self.artifacts()?.into_iter().filter(|artifact| !is_in_report(&artifact.path));
        Ok(archived.filter_map(|artifact| self.artifact(&artifact.path)).try_for_each(fs::remove_file)?)
    }

    /// The latest report of each name, sorted by name.
    pub fn reports(&self) -> Result<Vec<HtmlReport>> {
        let mut reports: Vec<HtmlReport> = self.read_parts(REPORTS)?;
        reports.reverse();
        reports.sort_by(|a, b| a.name.cmp(&b.name));
        reports.dedup_by(|a, b| a.name == b.name);
        Ok(reports)
    }
}
