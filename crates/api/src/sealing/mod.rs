//! Keeps passwords unreadable in a Build, which every member may read.
//!
//! The controller publishes a public key, the webhook seals values to it, and only the controller opens them.

mod cipher;
mod slot;

use serde::{Deserialize, Serialize};

pub use self::cipher::{PrivateKey, PublicKey};
pub use self::slot::{Place, Slot};

/// The Lease in the controller namespace, and its annotation, that hold the controller's [`PublicKey`].
pub const KEY_LEASE: &str = "sealing-key";
pub const KEY_ANNOTATION: &str = "bailey.ci/public-key";

/// Why a sealed value is not taken from a person or a Jenkinsfile.
pub const PASTED: &str = "is the sealed value of another Build; give the value itself, or use Rebuild";

const PREFIX: &str = "bailey.ci/sealed:";

pub fn is_sealed(value: &str) -> bool {
    value.starts_with(PREFIX)
}

/// A parameter's value in the clear. It has no `Debug`, to keep it out of logs.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub text: String,
    /// It stays masked whatever its parameter turns out to be. A value that is sealed only because nobody knew its
    /// kind is not.
    pub is_secret: bool,
    /// The credentials inside it, which are also masked on their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<String>,
}

impl Given {
    pub fn new(text: impl Into<String>, is_secret: bool) -> Self {
        Self { text: text.into(), is_secret, credentials: Vec::new() }
    }
}
