//! The quality gates of warnings.

use super::{Severity, SeverityCounts, WarningSummary};
use crate::{Gate, Verdict};

/// A gate as a Jenkinsfile sets it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rule {
    pub measure: Measure,
    /// Counts only the warnings of this severity.
    pub severity: Option<Severity>,
    /// The least that misses it. As in Jenkins, 0 turns the gate off.
    pub threshold: f64,
    pub if_missed: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Measure {
    #[strum(to_string = "All")]
    Total,
    New,
    /// How many more there are than in the reference build.
    #[strum(to_string = "Change in")]
    Delta,
}

impl Rule {
    pub fn judge(&self, summary: &WarningSummary) -> Gate {
        let count = |counts: &SeverityCounts| self.severity.map_or(counts.total(), |it| counts.of(it)) as f64;
        let reference = summary.reference.as_ref();
        let actual = match self.measure {
            Measure::Total => Some(count(&summary.totals)),
            Measure::New => reference.map(|_| count(&summary.new)),
            Measure::Delta => reference.map(|before| count(&summary.totals) - count(&before.totals)),
        };
        let what = match self.severity {
            None => "warnings".into(),
            Some(Severity::Error) => "errors".into(),
            Some(severity) => format!("warnings of {severity} severity").to_lowercase(),
        };
        let is_missed = actual.filter(|_| self.threshold > 0.0).map(|actual| actual >= self.threshold);
        let verdict = self.if_missed.given(is_missed);
        Gate { name: format!("{} {what}", self.measure), threshold: self.threshold, actual, verdict }
    }
}
