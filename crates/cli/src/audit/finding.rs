//! Something that an audit has found to be wrong.

use serde::Serialize;

#[derive(Serialize)]
pub struct Finding {
    pub verdict: Verdict,
    pub message: String,
}

impl Finding {
    pub fn breach(message: String) -> Self {
        Self { verdict: Verdict::Breach, message }
    }
}

/// Ordered from the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Holds,
    /// The attempt failed, or a role lacks a right that the table gives it.
    Unproven,
    Breach,
}
