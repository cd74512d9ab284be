//! The native engine: the interpreter runs here, and its steps run in pods.
//!
//! Each of the interpreter's host traits is implemented in one file, and `engine` puts them together.

mod agents;
mod artifacts;
mod blueprints;
mod caches;
mod checks;
mod containers;
mod credentials;
mod downstream;
mod engine;
mod examiner;
mod history;
mod idle;
mod inputs;
mod job;
mod labels;
mod linter;
mod locks;
mod milestones;
mod nodes;
mod notify;
mod parameters;
mod pod;
mod pods;
mod questions;
mod relays;
mod sidecars;
mod sources;
mod startup;
mod warm;
mod warnings;

pub use engine::{Native, Surroundings, acquit};
pub use linter::Linter;
