//! The secrets that a build has seen, which nothing that it stores or shows may hold.

use std::sync::Arc;

use bailey_agent::Masker;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::value::heap;

/// What a secret counts for against the build's memory, since it is searched for in several spellings.
const BYTES_PER_SECRET_BYTE: usize = 16;

/// Secrets in the order they were met, which a replay repeats. None is ever forgotten, since the Jenkinsfile may
/// keep one in a variable after its block has ended. A clone, such as a running effect has, learns of later ones.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    values: IndexSet<String>,
    /// Made when it is first needed, since secrets tend to come several at once.
    masker: Option<Masker>,
}

impl Secrets {
    pub fn add(&self, secret: &str) {
        // Output is often trimmed, and a key's last line break then goes missing.
        let (secret, mut known) = (secret.trim(), self.0.lock());
        if !secret.is_empty() && known.values.insert(secret.to_owned()) {
            heap::charge(secret.len() * BYTES_PER_SECRET_BYTE);
            known.masker = None;
        }
    }

    /// A new set, of these and some more.
    pub fn and<'a>(&self, more: impl Iterator<Item = &'a String>) -> Self {
        let values = self.values().into_iter().chain(more.cloned()).collect();
        Self(Arc::new(Mutex::new(Known { values, masker: None })))
    }

    pub fn values(&self) -> Vec<String> {
        self.0.lock().values.iter().cloned().collect()
    }

    /// Hides each secret, however it is spelt. If that cannot be done, it hides everything.
    pub fn mask(&self, text: &str) -> String {
        let Known { values, masker } = &mut *self.0.lock();
        if values.is_empty() {
            return text.to_owned();
        }
        if masker.is_none() {
            *masker = Masker::new(&Vec::from_iter(values.iter().cloned())).ok();
        }
        masker.as_mut().map_or_else(|| "****".to_owned(), |masker| masker.mask(text))
    }
}
