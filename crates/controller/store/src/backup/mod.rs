//! The controller's half of backup and restore: history. The CLI handles objects and Jenkins's home, as its caller.

mod export;
mod import;
mod passwords;
mod restore;

pub use export::Snapshot;
pub use import::import;
pub use restore::{Refusal, begin, finish, first_number, is_restoring, progress, require_whole};

#[cfg(test)]
mod tests;
