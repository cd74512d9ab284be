//! What starts a pipeline's builds besides a person.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schedule::Schedule;
use crate::{BuildResult, Problems, git};

/// The credential that hooks are checked against, unless a Pipeline names another.
pub const DEFAULT_HOOK_CREDENTIAL: &str = "git-hook";
/// Where forges post their hooks, with or without a slash at the end. Jenkins's plugins have the same addresses.
pub const FORGE_HOOK_PATHS: [&str; 6] = [
    "/github-webhook",
    "/gitea-webhook/post",
    "/gitlab-webhook/post",
    "/bitbucket-hook",
    "/bitbucket-scmsource-hook/notify",
    "/bitbucket-server-webhook/trigger",
];
/// A job's name follows it.
pub const JOB_HOOK_PREFIX: &str = "/project/";
/// The one hook that may be a GET.
pub const NOTIFY_COMMIT_PATH: &str = "/git/notifyCommit";

pub fn hook_credential(triggers: Option<&Triggers>) -> &str {
    triggers.and_then(|it| it.hook_credentials_id.as_deref()).unwrap_or(DEFAULT_HOOK_CREDENTIAL)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Triggers {
    /// Builds on a schedule in Jenkins's syntax, with `H` and `TZ=`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    /// Looks for new commits on a schedule. If empty, only when a hook asks.
    #[serde(rename = "pollSCM", skip_serializing_if = "Option::is_none")]
    pub poll_scm: Option<String>,
    /// Makes `pollSCM` keep to its schedule, whatever hooks come.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignore_post_commit_hooks: bool,
    /// Looks for new commits when a hook from the Git server asks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub push: bool,
    /// Patterns of files. A new commit is built only if one of them has changed; `*` stops at a slash and `**` does not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Patterns of files whose changes start no build.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_paths: Vec<String>,
    /// The secret text credential that hooks must prove. Defaults to `git-hook`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook_credentials_id: Option<String>,
    /// Builds after other pipelines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream: Option<Upstream>,
    /// A Jenkinsfile's further `upstream` triggers, each with a threshold of its own. No resource has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub more_upstream: Vec<Upstream>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Upstream {
    /// The pipelines to follow; a branch is `PIPELINE/BRANCH`.
    pub pipelines: Vec<String>,
    /// The worst result that still starts a build. Defaults to SUCCESS.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub threshold: Option<BuildResult>,
}

impl Triggers {
    /// These triggers, with `others` for the kinds that they leave out.
    pub fn or(self, others: Self) -> Self {
        Self {
            ignore_post_commit_hooks: self.ignore_post_commit_hooks
                || self.poll_scm.is_none() && others.ignore_post_commit_hooks,
            more_upstream: if self.upstream.is_some() { self.more_upstream } else { others.more_upstream },
            cron: self.cron.or(others.cron),
            poll_scm: self.poll_scm.or(others.poll_scm),
            push: self.push || others.push,
            hook_credentials_id: self.hook_credentials_id.or(others.hook_credentials_id),
            upstream: self.upstream.or(others.upstream),
            ..self
        }
    }

    pub fn follows_commits(&self) -> bool {
        self.push || self.poll_scm.is_some()
    }

    pub fn takes_hooks(&self) -> bool {
        self.push || self.poll_scm.is_some() && !self.ignore_post_commit_hooks
    }

    /// The names of the jobs whose build, with this result, starts one.
    pub fn followed_after(&self, result: BuildResult) -> impl Iterator<Item = &str> {
        let all = self.upstream.iter().chain(&self.more_upstream);
        let met = all.filter(move |upstream| result <= upstream.threshold.unwrap_or(BuildResult::Success));
        met.flat_map(|upstream| &upstream.pipelines).map(String::as_str)
    }

    pub fn check(&self, problems: &mut Problems, field: &str) {
        for (name, patterns) in [("paths", &self.paths), ("ignorePaths", &self.ignore_paths)] {
            problems.patterns(format_args!("{field}.{name}"), patterns);
            if let Some(odd) = patterns
                .iter()
                .find(|it| it.starts_with('!') || !git::is_inner_path(it.trim_end_matches('/')))
            {
                let fix = "write it from the repository's top, as in services/api/**, and leave files out with ignorePaths";
                problems
                    .add(format_args!("{field}.{name}"), format_args!("{odd:?} can match no file; {fix}"));
            }
        }
        for (name, schedule) in [("cron", &self.cron), ("pollSCM", &self.poll_scm)] {
            if let Some(Err(reason)) = schedule.as_deref().map(|text| Schedule::parse(text, "")) {
                problems.add(format_args!("{field}.{name}"), reason);
            }
        }
    }
}
