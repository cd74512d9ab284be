//! A quality gate, once it has been judged.

use bailey_record::BuildResult;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// What it measures, such as "Line coverage" or "New warnings".
    pub name: String,
    /// Coverage misses the gate below this, in percent. Warnings miss it from this count on.
    pub threshold: f64,
    /// Absent if there was nothing to measure.
    pub actual: Option<f64>,
    pub verdict: Verdict,
}

impl Gate {
    /// The worst verdict among the gates.
    pub fn worst(gates: &[Self]) -> Verdict {
        gates.iter().map(|gate| gate.verdict).max().unwrap_or(Verdict::Inactive)
    }
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    #[strum(to_string = "not judged")]
    Inactive,
    #[strum(to_string = "passed")]
    Passed,
    /// Makes the stage unstable, but not the build.
    #[strum(to_string = "missed, so the stage is unstable")]
    Note,
    #[strum(to_string = "missed, so the build is unstable")]
    Unstable,
    /// Fails the stage, but not the build.
    #[strum(to_string = "missed, so the stage fails")]
    Error,
    #[strum(to_string = "missed, so the build fails")]
    Failure,
}

impl Verdict {
    /// For a gate that has this verdict when it is missed.
    pub(crate) fn given(self, is_missed: Option<bool>) -> Self {
        is_missed.map_or(Self::Inactive, |is_missed| if is_missed { self } else { Self::Passed })
    }

    pub fn is_missed(self) -> bool {
        self > Self::Passed
    }

    pub fn stage_result(self) -> BuildResult {
        match self {
            Self::Inactive | Self::Passed => BuildResult::Success,
            Self::Note | Self::Unstable => BuildResult::Unstable,
            Self::Error | Self::Failure => BuildResult::Failure,
        }
    }

    pub fn build_result(self) -> BuildResult {
        if matches!(self, Self::Note | Self::Error) { BuildResult::Success } else { self.stage_result() }
    }
}
