//! Names for a job, which is one line of build numbers and history, and for its builds.

use std::fmt;

use bailey_api::Build;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::digest;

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
