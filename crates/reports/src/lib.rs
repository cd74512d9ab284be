//! The reports of coverage tools, linters, compilers and test tools: their readers, quality gates and comparisons.
//!
//! A report comes from a build, so it is not trusted. Each reader streams it and has limits, and no error quotes
//! it, since a piece of a secret could not be masked. Every function here blocks.

mod cleaner;
pub mod coverage;
mod error;
mod gate;
mod input;
mod store;
pub mod warnings;
mod xml;
pub mod xunit;

pub use cleaner::Cleaner;
pub use coverage::{CoverageSummary, Covered, FileCoverage, Metric, Totals};
pub use error::{Error, Result};
pub use gate::{Gate, Verdict};
pub use input::each_file;
pub use store::{Reference, Summary, coverage, coverage_files, issues, warnings};
pub use warnings::{Issue, Issues, Severity, SeverityCounts, WarningSummary};
