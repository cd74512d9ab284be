//! What a build's steps have checked out, which later builds compare with and triggers watch.

use serde::{Deserialize, Serialize};

use crate::{Record, Result};

const CHECKOUTS: &str = "checkouts";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckedOut {
    pub url: String,
    /// Such as `origin/main`.
    pub branch: String,
    pub commit: String,
    pub poll: Option<Poll>,
}

/// How to look for a newer commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Poll {
    /// A pattern for the server's refs, such as `refs/heads/release/*`.
    pub refs: String,
    pub credentials_id: Option<String>,
}

impl Record {
    pub fn set_checkout(&self, source: u64, checkout: &CheckedOut) -> Result<()> {
        self.write_part(CHECKOUTS, source, checkout)
    }

    pub fn checkouts(&self) -> Result<Vec<CheckedOut>> {
        self.read_parts(CHECKOUTS)
    }
}
