//! The controller's half of backup and restore: history. The CLI handles objects and Jenkins's home, as its caller.

mod export;
mod import;
mod passwords;
mod restore;

use bailey_api::Engine;
pub use export::Snapshot;
pub use import::import;
pub use restore::{Refusal, begin, finish, first_number, is_restoring, progress, require_whole};

use crate::Controller;

fn engine(controller: &Controller) -> Engine {
    if controller.jenkins.is_some() { Engine::Jenkins } else { Engine::Native }
}

#[cfg(test)]
mod tests;
