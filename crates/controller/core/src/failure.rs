//! What has gone wrong with a call to the outside, and whether another try can help.

use std::time::Duration;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub outlook: Outlook,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// The server or the network is away.
    Passing,
    /// Any call will fail for this long.
    RateLimited(Duration),
    /// Someone has to mend a right, a quota, a token or an address.
    Denied,
    NotFound,
    /// The call itself is wrong, and is never made again.
    Final,
}

impl Failure {
    pub fn new(outlook: Outlook, message: impl Into<String>) -> Self {
        Self { outlook, message: message.into() }
    }

    /// Says first what was being done.
    pub fn context(self, doing: impl std::fmt::Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }
}

/// A check that needs no call gives a sentence, and its verdict is final.
impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::new(Outlook::Final, message)
    }
}

/// A step fails with the sentence alone.
impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        failure.message
    }
}
