//! Decides when builds run, and what follows from them. Each public function that never returns is one duty.

pub mod commit_statuses;
pub mod hibernation;
pub mod lease;
pub mod metrics;
pub mod organizations;
pub mod pipelines;
pub mod retention;
pub mod runs;
pub mod sealing;
pub mod team;
mod tending;
pub mod triggers;
pub mod troubles;
