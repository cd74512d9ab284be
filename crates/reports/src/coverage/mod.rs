//! How much of the code the tests ran.

mod model;

pub use model::{CoverageSummary, Covered, FileCoverage, Metric, Totals};
