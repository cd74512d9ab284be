//! The quality gates of coverage.

use super::model::change;
use super::{Metric, Totals};
use crate::{Gate, Verdict};

/// A gate as a Jenkinsfile sets it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub metric: Metric,
    pub measure: Measure,
    /// The least that passes.
    pub threshold: f64,
    pub if_missed: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Percent,
    /// To two decimals, as the Cobertura plugin has it.
    RoundedPercent,
    /// In percentage points, against the reference build.
    Change,
}

/// Keeps 70.1 - 70.2 from being less than -0.1.
const TOLERANCE: f64 = 1e-9;

impl Rule {
    pub fn judge(&self, totals: &Totals, reference: Option<&Totals>) -> Gate {
        let percent = totals.get(&self.metric).map(|count| count.percent());
        let (actual, suffix) = match self.measure {
            Measure::Percent => (percent, ""),
            Measure::RoundedPercent => (percent.map(|percent| (percent * 100.0).round() / 100.0), ""),
            Measure::Change => (reference.and_then(|before| change(totals, before, self.metric)), " change"),
        };
        let verdict = self.if_missed.given(actual.map(|actual| actual + TOLERANCE < self.threshold));
        Gate { name: format!("{} coverage{suffix}", self.metric), threshold: self.threshold, actual, verdict }
    }
}
