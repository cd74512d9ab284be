//! The APIs of GitHub, GitLab and Gitea: open pull requests, and commit statuses.

mod client;
mod dialect;
mod outbox;
mod requests;
mod statuses;

pub use client::ForgeClient;
pub use outbox::Outbox;
pub use requests::{Listing, PullRequest};
pub use statuses::{deliver_statuses, report};
