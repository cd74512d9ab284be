//! The Jenkinsfile that a build runs, and where it came from.

use bailey_record::{Changes, Rerun};
use serde::{Deserialize, Serialize};

use crate::head::Head;
use crate::ids::JobId;
use crate::scope::Scope;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub script: String,
    pub file_name: String,
    pub checkout: Option<Checkout>,
    /// Present in a restart or a replay.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<Box<Rerun>>,
}

/// What `checkout scm` checks out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    pub url: String,
    pub credentials_id: Option<String>,
    pub head: Head,
    /// What is built in place of the head, for a pull request that lacks some of its target's commits.
    #[serde(default)]
    pub merge: Option<Merge>,
    /// Whether pods fetch through the controller. Those of builds that the first release started get the credential.
    #[serde(default)]
    pub is_relayed: bool,
    /// The Jenkinsfile's commit: the one that is built, or for an untrusted pull request its target's.
    pub trusted_commit: String,
    pub is_untrusted: bool,
    pub previous_commit: Option<String>,
    pub previous_successful_commit: Option<String>,
    #[serde(default)]
    pub changes: Changes,
}

/// A pull request's merge with its target. No server has it, so its new objects are kept with the build.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Merge {
    pub commit: String,
    /// The target's commit.
    pub target: String,
}

impl Source {
    /// Where it is kept in its build's folder.
    pub const FILE: &str = "source.json";

    pub fn inline(script: Option<&str>) -> Self {
        Self {
            script: script.unwrap_or_default().into(),
            file_name: "Jenkinsfile".into(),
            checkout: None,
            rerun: None,
        }
    }

    /// The commit that a restart or a replay loads a library at, if the earlier build had it.
    pub fn library_commit(&self, name: &str) -> Option<&str> {
        self.rerun.as_ref()?.earlier.libraries.get(name).map(String::as_str)
    }

    /// Which credentials a build of this source may use.
    pub fn scope(&self, job: &JobId) -> Scope {
        Scope {
            pipeline: job.pipeline().map(Into::into),
            branch: self.checkout.as_ref().map(|checkout| checkout.head.scope_name().into()),
            is_untrusted: self.checkout.as_ref().is_some_and(|checkout| checkout.is_untrusted),
            checks_out_with: self
                .checkout
                .as_ref()
                .filter(|it| !it.is_relayed)
                .and_then(|it| it.credentials_id.clone()),
        }
    }
}
