//! Lends each pod a copy of its Pipeline's caches. No two pods have the same one, so none can corrupt it, and none
//! waits for a volume that another node holds.

mod eviction;
mod loans;
mod usage;

pub use loans::{Caches, Need};
