//! A node's pod as data: what is asked for, what is made of that, and what its status means. Nothing here makes a call.

pub mod added;
mod assembly;
pub mod caches;
pub mod detached;
mod entry;
pub mod health;
mod mounts;
mod plan;
pub mod successor;
#[cfg(test)]
mod tests;

pub use assembly::{Owner, name, pod};
pub use entry::{main_containers, sidecars, step_containers};
pub use plan::{Plan, plan};
