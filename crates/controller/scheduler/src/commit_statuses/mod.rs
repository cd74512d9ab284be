//! Tells forges how the builds of their commits went, through errors and restarts.

mod announce;
mod courier;
mod outbox;

pub use announce::report;
pub use courier::Courier;
pub use outbox::Outbox;
