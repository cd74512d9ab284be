//! Pods that are started before a build asks for them.
//!
//! A pod's shape is all that it has, less its name and its build's. The pods themselves are the only record of which
//! are warm and who has claimed them, so a restart loses nothing.

mod demand;
mod keeper;
mod shape;
mod spares;

pub use demand::Wish;
pub use keeper::Warm;
pub use spares::{Spares, is_unclaimed};
