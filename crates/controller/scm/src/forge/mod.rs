//! The APIs of forges: open pull requests, and commit statuses. A new one is a file here, and a line in `dialect`.

mod client;
mod dialect;
mod gitea;
mod github;
mod gitlab;
mod requests;
#[cfg(test)]
mod tests;

pub use client::ForgeClient;
pub use requests::Listing;
