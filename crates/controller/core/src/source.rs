//! The Jenkinsfile that a build runs, and where it came from.

use bailey_record::Changes;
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
}

/// What `checkout scm` checks out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    pub url: String,
    pub credentials_id: Option<String>,
    pub head: Head,
    /// The Jenkinsfile's commit: the head's own, or for an untrusted pull request its target's.
    pub trusted_commit: String,
    pub is_untrusted: bool,
    pub previous_commit: Option<String>,
    pub previous_successful_commit: Option<String>,
    #[serde(default)]
    pub changes: Changes,
}

impl Source {
    /// Where it is kept in its build's folder.
    pub const FILE: &str = "source.json";

    pub fn inline(script: Option<&str>) -> Self {
        Self { script: script.unwrap_or_default().into(), file_name: "Jenkinsfile".into(), checkout: None }
    }

    /// Which credentials a build of this source may use.
    pub fn scope(&self, job: &JobId) -> Scope {
        Scope {
            pipeline: job.pipeline().map(Into::into),
            branch: self.checkout.as_ref().map(|checkout| checkout.head.scope_name().into()),
            is_untrusted: self.checkout.as_ref().is_some_and(|checkout| checkout.is_untrusted),
        }
    }
}
