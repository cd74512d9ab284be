//! A build's way from its arrival to its result.

mod backlog;
mod delay;
mod earlier;
mod ending;
mod intake;
mod life;
mod pin;
mod publish;
mod rerun;
mod resume;

pub use intake::follow;
pub use life::Runner;
pub use resume::{reopen, resume};
pub(crate) use {life::time_limit, publish::is_published};
