//! How a build or a stage is doing, told by shape and word as well as by colour.

use bailey_api::{Build, BuildResult};
use bailey_record::{StageState, TestStatus};
use bailey_store::Summary;
use maud::{Markup, Render, html};

/// Ordered by how much it needs a person's eye.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum State {
    Waiting,
    Running,
    Aborting,
    Queued,
    Failure,
    Unstable,
    Aborted,
    Success,
    NotBuilt,
    Skipped,
}

impl State {
    /// Its class in the stylesheet, and its symbol in icons.svg.
    pub fn class(self) -> &'static str {
        self.into()
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Waiting => "Waiting for input",
            Self::Running => "Running",
            Self::Aborting => "Being aborted",
            Self::Queued => "Queued",
            Self::Failure => "Failed",
            Self::Unstable => "Unstable",
            Self::Aborted => "Aborted",
            Self::Success => "Passed",
            Self::NotBuilt => "Not built",
            Self::Skipped => "Skipped",
        }
    }
}

impl Render for State {
    fn render(&self) -> Markup {
        html! {
            svg class={ "icon state " (self.class()) } role="img" aria-label=(self.word()) {
                use href={ "#icon-" (self.class()) } {}
            }
        }
    }
}

impl From<BuildResult> for State {
    fn from(result: BuildResult) -> Self {
        match result {
            BuildResult::Success => Self::Success,
            BuildResult::Unstable => Self::Unstable,
            BuildResult::Failure => Self::Failure,
            BuildResult::NotBuilt => Self::NotBuilt,
            BuildResult::Aborted => Self::Aborted,
        }
    }
}

impl From<&Build> for State {
    fn from(build: &Build) -> Self {
        match build.result() {
            Some(result) => result.into(),
            None if build.spec.abort => Self::Aborting,
            None if build.is_queued() => Self::Queued,
            None if build.inputs().is_empty() => Self::Running,
            None => Self::Waiting,
        }
    }
}

impl From<&Summary> for State {
    fn from(build: &Summary) -> Self {
        let unfinished = if build.started.is_some() { Self::Running } else { Self::Queued };
        build.result.map_or(unfinished, Self::from)
    }
}

impl From<StageState> for State {
    fn from(state: StageState) -> Self {
        match state {
            StageState::Running => Self::Running,
            StageState::Skipped => Self::Skipped,
            StageState::Finished(result) => result.into(),
        }
    }
}

impl From<TestStatus> for State {
    fn from(status: TestStatus) -> Self {
        match status {
            TestStatus::Passed => Self::Success,
            TestStatus::Failed => Self::Failure,
            TestStatus::Skipped => Self::Skipped,
        }
    }
}
