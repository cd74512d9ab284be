//! What is kept of a tool's warnings.

use serde::{Deserialize, Serialize};

use crate::{Gate, Reference};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WarningSummary {
    /// Letters, digits, `-`, `_` and `.`.
    pub id: String,
    pub name: String,
    pub totals: SeverityCounts,
    /// Without a reference build, none is new and none is fixed.
    pub new: SeverityCounts,
    pub fixed: usize,
    pub gates: Vec<Gate>,
    pub reference: Option<Reference<SeverityCounts>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Issues {
    pub current: Vec<Issue>,
    /// Those of the reference build that are gone.
    pub fixed: Vec<Issue>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Issue {
    /// From the step's folder, if it is in there. Empty if the tool names no file.
    pub file: String,
    /// Counts from 1, and is 0 if the tool names none. So does the column.
    pub line: u32,
    pub column: u32,
    pub severity: Severity,
    /// The group of rules, which may be empty.
    pub category: String,
    /// The rule, which may be empty. Jenkins calls it the type.
    pub rule: String,
    pub message: String,
    pub is_new: bool,
}

/// From the worst to the mildest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Severity {
    Error,
    High,
    #[default]
    Normal,
    Low,
}

impl Severity {
    /// From a tool's own word for it, as Jenkins guesses.
    pub(super) fn guess(word: &str) -> Self {
        const HINTS: [(&str, Severity); 4] = [
            ("error severe critical fatal fail", Severity::Error),
            ("info note low suggestion", Severity::Low),
            ("warn medium moderate", Severity::Normal),
            ("high", Severity::High),
        ];
        let word = word.to_ascii_lowercase();
        let hinted = HINTS.iter().find(|(hints, _)| hints.split(' ').any(|hint| word.contains(hint)));
        hinted.map_or(Self::Low, |(_, severity)| *severity)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeverityCounts {
    pub error: usize,
    pub high: usize,
    pub normal: usize,
    pub low: usize,
}

impl SeverityCounts {
    pub fn total(&self) -> usize {
        self.error + self.high + self.normal + self.low
    }

    pub fn of(&self, severity: Severity) -> usize {
        match severity {
            Severity::Error => self.error,
            Severity::High => self.high,
            Severity::Normal => self.normal,
            Severity::Low => self.low,
        }
    }
}

impl<'a> FromIterator<&'a Issue> for SeverityCounts {
    fn from_iter<I: IntoIterator<Item = &'a Issue>>(issues: I) -> Self {
        let mut counts = Self::default();
        for issue in issues {
            *match issue.severity {
                Severity::Error => &mut counts.error,
                Severity::High => &mut counts.high,
                Severity::Normal => &mut counts.normal,
                Severity::Low => &mut counts.low,
            } += 1;
        }
        counts
    }
}
