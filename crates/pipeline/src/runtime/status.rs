//! What the Jenkinsfile has made of its build so far.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bailey_record::Recipe;

use super::blame::Blame;
use super::stage::RunningStage;
use crate::{Abort, BuildResult, Outcome};

#[derive(Default)]
pub struct Status {
    pub display_name: Option<String>,
    pub description: Option<String>,
    pub last_milestone: Option<i64>,
    pub has_run_pipeline: bool,
    pub input_names: BTreeSet<String>,
    /// The images that the build has made, and the name that each was last pushed as.
    pub images: BTreeMap<String, Option<String>>,
    pub recipe: Recipe,
    /// Why no later stage may be restarted from: the build has got past an `input` that nobody approved.
    pub unapproved: Option<String>,
    pub blame: Blame,
    pub(super) host_ids: u64,
    pub(super) stages_started: u32,
    /// The last stage to start under each name.
    pub(super) latest_stages: BTreeMap<String, Rc<RunningStage>>,
    /// The `parallel` steps of several branches that are under way.
    pub(super) forks: usize,
    /// What the running branch is told that the result is, while it is in a block of `post`.
    pub(super) shown: Option<BuildResult>,
    result: Option<BuildResult>,
    /// What an abort from outside makes of the build.
    abort: Option<BuildResult>,
    reason: Option<String>,
}

impl Status {
    /// `currentBuild.result`, which is null until something sets it. An abort does not.
    pub fn result(&self) -> Option<BuildResult> {
        self.result.max(self.shown)
    }

    /// What the build would end with.
    pub fn current(&self) -> BuildResult {
        self.result().max(self.abort).unwrap_or_default()
    }

    /// A result can only get worse, and so not be set to one that is shown already.
    pub fn worsen(&mut self, result: BuildResult, reason: Option<&str>) {
        if Some(result) > self.shown {
            self.explain(result, reason);
            self.result = self.result.max(Some(result));
        }
    }

    pub(super) fn abort(&mut self, abort: &Abort) {
        self.explain(abort.result, Some(&abort.reason));
        self.abort = Some(abort.result);
    }

    /// The reason that is kept is the first one for the worst result.
    fn explain(&mut self, result: BuildResult, reason: Option<&str>) {
        if result > self.current() || (result == self.current() && self.reason.is_none()) {
            self.reason = reason.filter(|_| result != BuildResult::Success).map(str::to_owned);
        }
    }

    /// Whether the whole build was aborted from outside.
    pub fn is_aborted(&self) -> bool {
        self.abort.is_some()
    }

    pub fn is_forked(&self) -> bool {
        self.forks > 0
    }

    /// `clean` makes a text fit to leave the build.
    pub(super) fn outcome(&self, clean: impl Fn(&str) -> String) -> Outcome {
        Outcome {
            result: self.current(),
            reason: self.reason.as_deref().map(&clean),
            display_name: self.display_name.as_deref().map(&clean),
            description: self.description.as_deref().map(&clean),
        }
    }
}
