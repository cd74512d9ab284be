//! A job: one line of build numbers and history.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use bailey_api::{Build, Parameter, Retention, Triggers};
use bailey_pipeline::RateLimit;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::digest;
use crate::heads::KnownHead;
use crate::triggers::{KnownCheckout, NotedSchedule, Order};
use crate::troubles::Trouble;

/// What the job of one-off scripts is called in paths. No Pipeline's name has a '_'.
pub const ONE_OFF: &str = "_one-off";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Makes any text one segment of a URL's path.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JobId {
    /// The builds of one-off scripts.
    #[default]
    OneOff,
    Pipeline(String),
    /// A branch, tag or pull request of a multibranch Pipeline.
    Branch {
        pipeline: String,
        branch: String,
    },
}

impl JobId {
    pub fn new(pipeline: &str, branch: Option<&str>) -> Self {
        match branch {
            Some(branch) => Self::Branch { pipeline: pipeline.into(), branch: branch.into() },
            None => Self::Pipeline(pipeline.into()),
        }
    }

    pub fn of(build: &Build) -> Self {
        build
            .spec
            .pipeline
            .as_ref()
            .map_or(Self::OneOff, |pipeline| Self::new(pipeline, build.spec.branch.as_deref()))
    }

    /// Reads `PIPELINE` or `PIPELINE/BRANCH`, where Jenkins writes a branch's slashes as `%2F`.
    pub fn parse(name: &str) -> Self {
        let name = name.trim().trim_start_matches(['.', '/']);
        match name.split_once('/') {
            Some((pipeline, branch)) => Self::new(pipeline, Some(&branch.replace("%2F", "/"))),
            None => Self::new(name, None),
        }
    }

    pub fn pipeline(&self) -> Option<&str> {
        match self {
            Self::OneOff => None,
            Self::Pipeline(pipeline) | Self::Branch { pipeline, .. } => Some(pipeline),
        }
    }

    pub fn branch(&self) -> Option<&str> {
        match self {
            Self::Branch { branch, .. } => Some(branch),
            _ => None,
        }
    }

    /// The job's place among the controller's pages, as Jenkins would have it.
    pub fn url_path(&self) -> String {
        let branch = self.branch().map(|branch| format!("job/{}/", escape(branch)));
        format!("job/{}/{}", self.pipeline().unwrap_or(ONE_OFF), branch.unwrap_or_default())
    }

    /// A name for the job that is safe in any path.
    pub fn folder_name(&self) -> String {
        let branch = self.branch().map(|branch| format!("_{}", digest::short(&[branch])));
        format!("{}{}", self.pipeline().unwrap_or(ONE_OFF), branch.unwrap_or_default())
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pipeline().unwrap_or("one-off"))?;
        self.branch().map_or(Ok(()), |branch| write!(f, "/{branch}"))
    }
}

/// One build of a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId {
    pub job: JobId,
    pub number: i64,
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} #{}", self.job, self.number)
    }
}

/// What a job remembers between builds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobState {
    pub id: JobId,
    pub last_number: i64,
    /// What the Jenkinsfile asked for when it last ran.
    pub properties: Properties,
    /// The last milestone that each recent build passed, by number.
    pub milestones: BTreeMap<i64, i64>,
    /// Where the job's branch was when it was last looked at. A retired branch has none.
    pub head: Option<KnownHead>,
    /// Since when its Pipeline or its branch has been gone.
    pub retired: Option<Timestamp>,
    /// The builds whose final commit status is not yet in the outbox.
    pub unreported: BTreeSet<i64>,
    pub schedule: Option<NotedSchedule>,
    /// The minute since 1970 in which its schedule last fired.
    pub last_fired: i64,
    /// Builds that a trigger has decided on and the cluster has not yet accepted.
    pub orders: Vec<Order>,
    /// What its builds' steps have checked out, the latest first.
    pub checkouts: Vec<KnownCheckout>,
    pub troubles: BTreeMap<Trouble, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Properties {
    pub parameters: Vec<Parameter>,
    pub retention: Option<Retention>,
    /// Builds of this job take turns.
    pub exclusive: bool,
    pub triggers: Triggers,
    /// How long a build that no person asked for waits before it joins the queue.
    pub quiet_period: Duration,
    pub rate_limit: Option<RateLimit>,
    /// A new commit that a scan finds starts no build, unless a hook told of it.
    pub skips_indexing: bool,
}
