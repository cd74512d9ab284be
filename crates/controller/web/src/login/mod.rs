//! Logging a browser in through the team's OpenID Connect provider, and out again.

mod flow;
mod provider;

pub use flow::routes;
