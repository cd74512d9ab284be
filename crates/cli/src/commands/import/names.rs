//! Full names, which have slashes between folders.

/// Everything is within the empty name.
pub fn is_within(full_name: &str, folder: &str) -> bool {
    folder.is_empty()
        || full_name.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}
