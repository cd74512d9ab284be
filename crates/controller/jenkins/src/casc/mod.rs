//! Renders Jenkins's one JCasC file, and the secret files that it refers to.
//!
//! Jenkins keeps the value of a key that is taken out of the file, so every key here is always written.

mod access;
mod cloud;
mod credentials;
mod escape;
mod inputs;
mod render;
#[cfg(test)]
mod tests;

pub use inputs::Ingredients;
pub use render::{Configuration, system_message};
