//! How a reconcile ends.

use kube::core::Status;

use crate::object::Key;

/// The `reason` of an Instance's conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
pub enum Reason {
    Running,
    Asleep,
    Waking,
    Suspended,

    Progressing,
    WaitingForBuilds,
    Retrying,
    Deleting,

    InvalidSpec,
    NameTaken,
    NamespaceNotPrepared,
    NoGatewayApi,
    Refused,
    NoStorageClass,
    VolumeNotProvisioned,
    PodRefused,
    Unschedulable,
    ImageNotPulled,
    ControllerCrashing,
    PolicyNotEnforced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The cluster is as the spec asks.
    Settled,
    /// It will get there by itself.
    Reconciling,
    /// Someone has to act.
    Stalled,
}

impl Reason {
    pub fn progress(self) -> Progress {
        match self {
            Self::Running | Self::Asleep | Self::Waking | Self::Suspended => Progress::Settled,
            Self::Progressing | Self::WaitingForBuilds | Self::Retrying | Self::Deleting => {
                Progress::Reconciling
            }
            _ => Progress::Stalled,
        }
    }

    /// Whether the instance takes builds.
    pub fn is_ready(self) -> bool {
        matches!(self, Self::Running | Self::Asleep | Self::Waking)
    }

    pub fn because(self, message: impl Into<String>) -> Outcome {
        Outcome { reason: self, message: message.into() }
    }
}

/// The state of an instance, in a word and in a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub reason: Reason,
    pub message: String,
}

impl Outcome {
    /// The outcome of a request to `verb` an object that ended in `error`.
    pub fn failed(verb: &str, key: &Key, error: &kube::Error) -> Self {
        let (reason, cause) = match error {
            // The cache was a moment behind, and the watch is about to bring another pass.
            kube::Error::Api(status) if status.is_conflict() => (Reason::Progressing, status.message.clone()),
            // A new binding takes a moment to reach every API server.
            kube::Error::Api(status) if lacks_right(status) => (Reason::Retrying, status.message.clone()),
            kube::Error::Api(status) if matches!(status.code, 400 | 403 | 422) => {
                (Reason::Refused, status.message.clone())
            }
            kube::Error::Api(status) => (Reason::Retrying, status.message.clone()),
            error => (Reason::Retrying, error.to_string()),
        };
        reason.because(format!("Cannot {verb} {key}: {cause}"))
    }
}

/// Whether RBAC refused a request. Admission answers with the same code, so only the words tell.
pub fn lacks_right(status: &Status) -> bool {
    status.is_forbidden() && status.message.contains("\" cannot ")
}

/// A step of a reconcile, which either lets it go on or ends it with an outcome.
pub type Step<T = ()> = Result<T, Outcome>;

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_manual_explains_every_reason() {
        let manual = include_str!("../../docs/troubleshooting.md");
        assert_eq!(Reason::iter().find(|reason| !manual.contains(&format!("`{reason}`"))), None);
    }
}
