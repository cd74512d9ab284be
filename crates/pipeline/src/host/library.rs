//! A shared library, as it was fetched.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Library {
    /// The commit that was read.
    pub commit: String,
    /// Every file under `vars/`, `src/` and `resources/`, by its path from the repository's root.
    pub files: BTreeMap<String, Vec<u8>>,
}
