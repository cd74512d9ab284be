//! A secret that a build may use.

/// It has neither `Debug` nor `Serialize`, so that it cannot end up in a log or the journal.
#[derive(Clone, PartialEq)]
pub enum Credential {
    Text(String),
    UsernamePassword { username: String, password: String },
    File { name: String, content: Vec<u8> },
    SshKey { username: String, private_key: String, passphrase: Option<String> },
}
