//! What compilers and linters found.

mod model;

pub use model::{Issue, Issues, Severity, SeverityCounts, WarningSummary};
