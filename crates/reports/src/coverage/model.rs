//! What is kept of a coverage report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Gate, Reference};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoverageSummary {
    /// Letters, digits, `-`, `_` and `.`.
    pub id: String,
    pub name: String,
    pub totals: Totals,
    pub gates: Vec<Gate>,
    pub reference: Option<Reference<Totals>>,
}

impl CoverageSummary {
    /// In percentage points, against the reference build.
    pub fn change(&self, metric: Metric) -> Option<f64> {
        change(&self.totals, &self.reference.as_ref()?.totals, metric)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileCoverage {
    pub path: String,
    /// Its package, or its folder if the format has no packages.
    pub package: String,
    pub totals: Totals,
    /// Absent if there is no reference build, or that lacks the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<Totals>,
    /// The first and the last line of each stretch in which nothing ran.
    pub missed_lines: Vec<(u32, u32)>,
}

impl FileCoverage {
    /// In percentage points, against the reference build.
    pub fn change(&self, metric: Metric) -> Option<f64> {
        change(&self.totals, self.reference.as_ref()?, metric)
    }
}

/// It lacks the metrics of which the report has nothing.
pub type Totals = BTreeMap<Metric, Covered>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Metric {
    Line,
    Branch,
    Instruction,
    Complexity,
    Method,
    Class,
    File,
    Package,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Covered {
    pub covered: u64,
    pub total: u64,
}

impl Covered {
    /// Of nothing, all is covered.
    pub fn percent(self) -> f64 {
        if self.total == 0 { 100.0 } else { self.covered as f64 * 100.0 / self.total as f64 }
    }
}

pub(super) fn change(now: &Totals, before: &Totals, metric: Metric) -> Option<f64> {
    Some(now.get(&metric)?.percent() - before.get(&metric)?.percent())
}
