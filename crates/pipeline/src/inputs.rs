//! What a build starts from.

use std::collections::BTreeMap;
use std::time::Duration;

use bailey_record::{Change, Rerun, Unlisted};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::host::{Parameter, SecretValues};
use crate::{BuildResult, Cause};

/// All that a build is given. The journal pins it, so a resumed build ignores what it is given the second time,
/// except for `parameters`: those may be passwords and are never written down.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inputs {
    /// The Jenkinsfile's text.
    pub script: String,
    /// What to call the Jenkinsfile in messages.
    pub file_name: String,
    /// The values that the submitter gave. Only those that are declared reach the build.
    #[serde(skip)]
    pub parameters: BTreeMap<String, String>,
    /// Those of them that are masked, whatever they are declared as.
    #[serde(skip)]
    pub secret_parameters: SecretValues,
    /// The parameters that are declared outside the Jenkinsfile.
    #[serde(deserialize_with = "parameters_of_any_version")]
    pub declared_parameters: Vec<Parameter>,
    /// `BUILD_NUMBER`, `JOB_NAME`, `BUILD_URL`, `BRANCH_NAME` and the like, and the team's own variables.
    pub env: BTreeMap<String, String>,
    /// Where the Jenkinsfile came from, for `checkout scm`.
    pub scm: Option<Scm>,
    /// What the steps of earlier builds have checked out.
    #[serde(default)]
    pub earlier_checkouts: Vec<EarlierCheckout>,
    /// The latest build of the same pipeline that has finished.
    pub previous_build: Option<PreviousBuild>,
    pub causes: Vec<Cause>,
    /// Present in a restart or a replay.
    #[serde(default)]
    pub rerun: Option<Box<Rerun>>,
    /// The libraries to load without `@Library`.
    pub implicit_libraries: Vec<String>,
    /// The SSH host keys of Git servers, as lines of a `known_hosts` file.
    pub known_hosts: Vec<String>,
    pub limits: Limits,
}

/// The journals of version 1 call a parameter's type its `kind`.
fn parameters_of_any_version<'de, D: Deserializer<'de>>(stored: D) -> Result<Vec<Parameter>, D::Error> {
    let read = |mut fields: Map<String, Value>| {
        let kind = fields.remove("kind");
        fields.extend(kind.map(|kind| ("type".into(), kind)));
        Parameter::deserialize(fields).map_err(serde::de::Error::custom)
    };
    Vec::deserialize(stored)?.into_iter().map(read).collect()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scm {
    pub url: String,
    pub branch: String,
    pub commit: String,
    pub credentials_id: Option<String>,
    /// How the addresses start that are fetched through the controller, which has that credential.
    #[serde(default)]
    pub relayed: Vec<String>,
    /// If the commit is a pull request's merge, what it merges. The build's record has its other objects.
    #[serde(default)]
    pub merged: Vec<String>,
    /// The address and the ref of a pull request that only its fork has.
    #[serde(default)]
    pub fork: Option<(String, String)>,
    /// The commit of the previous build, for `GIT_PREVIOUS_COMMIT` and the list of changes.
    pub previous_commit: Option<String>,
    /// The commits since then, for `when { changeset }`, `when { changelog }` and `currentBuild.changeSets`.
    pub changes: Vec<Change>,
    #[serde(default)]
    pub unlisted: Unlisted,
    /// For `GIT_PREVIOUS_SUCCESSFUL_COMMIT`.
    pub previous_successful_commit: Option<String>,
}

/// Where a branch was in the latest build that checked it out, and in the latest that succeeded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EarlierCheckout {
    pub url: String,
    /// Such as `origin/main`.
    pub branch: String,
    pub commit: String,
    pub successful_commit: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviousBuild {
    pub number: i64,
    pub result: BuildResult,
}

/// Past any of these the build fails at once, and no `catch`, `finally` or `post` runs.
/// The limits on its log and files belong to its record.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    /// Statements, calls and loop turns in the whole build.
    pub operations: u64,
    /// The time that the interpreter spends on them. Waiting for steps does not count.
    pub computing: Duration,
    /// Steps that reach outside the interpreter, in the whole build.
    pub effects: u64,
    /// The bytes of all values that are alive at one time, and of the calls that are under way.
    pub memory_bytes: usize,
    /// Parallel branches that run at one time.
    pub branches: usize,
    /// How long an aborted build may take over its `post` and `finally` blocks.
    pub abort_grace: Duration,
    /// How long a block may go on after its `timeout`, before it is interrupted once more.
    pub timeout_grace: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            operations: 200_000_000,
            computing: Duration::from_secs(120),
            effects: 100_000,
            memory_bytes: 256 << 20,
            branches: 256,
            abort_grace: Duration::from_secs(120),
            timeout_grace: Duration::from_secs(60),
        }
    }
}
