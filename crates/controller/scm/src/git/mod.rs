//! Reads Jenkinsfiles and libraries from Git, through a bare copy of each repository on the volume.

mod access;
mod history;
mod process;
mod repository;
#[cfg(test)]
mod tests;
mod tree;

pub use access::Remote;
pub use history::{Base, Tip};
pub use repository::{Git, MAX_CALLS, Repository};
