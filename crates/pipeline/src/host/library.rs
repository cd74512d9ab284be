//! A shared library, as it was fetched.

use std::collections::BTreeMap;

use bailey_record::{Changes, CheckedOut};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Library {
    /// The commit that was read.
    pub commit: String,
    /// Every file under `vars/`, `src/` and `resources/`, by its path from the repository's root.
    pub files: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LibraryChanges {
    /// What the job's next build is to compare with.
    pub loaded: CheckedOut,
    pub changes: Changes,
}
