//! Coverage and warnings, as a build's record keeps them.

pub mod coverage;
mod gate;
mod store;
pub mod warnings;

pub use coverage::{CoverageSummary, Covered, FileCoverage, Metric, Totals};
pub use gate::{Gate, Verdict};
pub use store::{Reference, Summary, coverage, coverage_files, issues, warnings};
pub use warnings::{Issue, Issues, Severity, SeverityCounts, WarningSummary};
