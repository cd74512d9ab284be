//! Why a build was started, as Jenkins tells it to Jenkinsfiles and to clients of its API.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    User(String),
    /// The `upstream` trigger.
    Upstream {
        pipeline: String,
        number: i64,
    },
    /// Another build's `build` step.
    BuildStep {
        pipeline: String,
        number: i64,
    },
    Timer,
    /// Polling or a hook found a new commit.
    Scm,
    /// A new branch, tag or pull request was found.
    BranchIndexing,
    /// A branch or pull request of a multibranch Pipeline has a new commit.
    BranchEvent,
    Restart {
        number: i64,
        stage: String,
    },
    Replay {
        number: i64,
    },
}

impl Cause {
    /// The name of Jenkins's class for it.
    pub fn class(&self) -> &'static str {
        match self {
            Self::User(_) => "hudson.model.Cause$UserIdCause",
            Self::Upstream { .. } => "hudson.model.Cause$UpstreamCause",
            Self::BuildStep { .. } => "org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause",
            Self::Timer => "hudson.triggers.TimerTrigger$TimerTriggerCause",
            Self::Scm => "hudson.triggers.SCMTrigger$SCMTriggerCause",
            Self::BranchIndexing => "jenkins.branch.BranchIndexingCause",
            Self::BranchEvent => "jenkins.branch.BranchEventCause",
            Self::Restart { .. } => {
                "org.jenkinsci.plugins.pipeline.modeldefinition.causes.RestartDeclarativePipelineCause"
            }
            Self::Replay { .. } => "org.jenkinsci.plugins.workflow.cps.replay.ReplayCause",
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::User(name) => format!("Started by user {name}"),
            Self::Upstream { pipeline, number } | Self::BuildStep { pipeline, number } => {
                format!("Started by upstream project \"{pipeline}\" build number {number}")
            }
            Self::Timer => "Started by timer".into(),
            Self::Scm => "Started by an SCM change".into(),
            Self::BranchIndexing => "Branch indexing".into(),
            Self::BranchEvent => "Branch event".into(),
            Self::Restart { number, stage } => format!("Restarted from build #{number}, stage {stage}"),
            Self::Replay { number } => format!("Replayed #{number}"),
        }
    }

    /// The fields that Jenkins exports.
    pub fn to_jenkins(&self) -> Value {
        let mut fields = match self {
            Self::User(name) => {
                json!({"shortDescription": self.description(), "userId": name, "userName": name})
            }
            Self::Upstream { pipeline, number } | Self::BuildStep { pipeline, number } => json!({
                "shortDescription": self.description(),
                "upstreamProject": pipeline,
                "upstreamBuild": number,
                "upstreamUrl": format!("job/{}/", in_url(pipeline).replace('/', "/job/")),
            }),
            _ => json!({"shortDescription": self.description()}),
        };
        fields["_class"] = self.class().into();
        fields
    }
}

/// Of the characters that a job's name may have, these mean something else in a URL.
fn in_url(name: &str) -> String {
    name.replace('%', "%25").replace(' ', "%20")
}
