//! The service that hosts a repository, and the branches that a Pipeline finds there.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Problems;

/// The API of the repository's host, for pull requests and commit statuses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forge {
    /// Which service it is.
    #[serde(rename = "type")]
    pub kind: ForgeKind,
    /// The base of its API, such as `https://git.example.com/api/v4`. Defaults to the usual place on the repository's host.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_url: Option<String>,
    /// A GitHub App, or a credential whose text or password is an API token. Defaults to the repository's credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_id: Option<String>,
    /// Whether builds report to their commit. Defaults to true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit_status: Option<bool>,
    /// Builds report as `bailey/NAME`. Defaults to the name of the Pipeline, or of its Organization.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_name: Option<String>,
}

impl Forge {
    pub fn of_kind(kind: ForgeKind) -> Self {
        Self { kind, api_url: None, credentials_id: None, commit_status: None, check_name: None }
    }

    pub(crate) fn check(&self, problems: &mut Problems, address: Option<&str>) {
        let is_web =
            |address: &str| Url::parse(address).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        match &self.api_url {
            Some(api) => {
                problems.require(is_web(api), "spec.forge.apiUrl", "must be an https:// or http:// URL")
            }
            None => problems.require(
                self.kind != ForgeKind::BitbucketDataCenter || address.is_none_or(is_web),
                "spec.forge.apiUrl",
                "is needed with an SSH address, as in https://bitbucket.example.com/rest/api/latest",
            ),
        }
        // With a slash, a branch's check could pass for a pull request's.
        let is_plain = |name: &String| {
            (1..=200).contains(&name.len()) && !name.contains(|c: char| c == '/' || c.is_control())
        };
        problems.require(
            self.check_name.iter().all(is_plain),
            "spec.forge.checkName",
            "must have 1 to 200 characters, and no slash",
        );
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
pub enum ForgeKind {
    GitHub,
    GitLab,
    Gitea,
    BitbucketCloud,
    BitbucketDataCenter,
}

/// Builds each branch, tag and pull request that has a Jenkinsfile, as a job of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Multibranch {
    /// Patterns of the branches to build; `*` stops at a slash and `**` does not. Defaults to all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branches: Option<Vec<String>>,
    /// Patterns of the tags to build. Defaults to none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Whether to build pull requests, which needs `forge`. Defaults to true when that is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_requests: Option<bool>,
    /// Whether a pull request is built as its merge with the target, which is the default, or as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request_strategy: Option<PullRequestStrategy>,
    /// Builds each pull request again when its target has a new commit. Needs the strategy `Merge`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rebuild_when_target_moves: bool,
    /// Builds no branch while it has an open pull request, except the default branch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_branches_with_pull_requests: bool,
    /// Lets a fork's pull request run its own Jenkinsfile, with credentials. Anyone who can open one can then take them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trust_forks: bool,
    /// The least number that the next build of a branch, tag or pull request gets, by its name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub next_build_numbers: BTreeMap<String, i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum PullRequestStrategy {
    Merge,
    Head,
}

impl Multibranch {
    pub fn merges(&self) -> bool {
        self.pull_request_strategy != Some(PullRequestStrategy::Head)
    }

    pub(crate) fn check(&self, problems: &mut Problems, has_forge: bool) {
        let at = |name: &str| format!("spec.multibranch.{name}");
        problems.require(
            self.pull_requests != Some(true) || has_forge,
            at("pullRequests"),
            "needs spec.forge, to list them",
        );
        for (is_set, name) in [
            (self.pull_request_strategy.is_some(), "pullRequestStrategy"),
            (self.rebuild_when_target_moves, "rebuildWhenTargetMoves"),
            (self.skip_branches_with_pull_requests, "skipBranchesWithPullRequests"),
        ] {
            let builds_requests = has_forge && self.pull_requests != Some(false);
            problems.require(
                !is_set || builds_requests,
                at(name),
                "needs spec.forge, with pullRequests left on",
            );
        }
        problems.require(
            self.merges() || !self.rebuild_when_target_moves,
            at("rebuildWhenTargetMoves"),
            "needs the pullRequestStrategy Merge, since the target is no part of a head",
        );
        for (branch, number) in &self.next_build_numbers {
            problems.within(at(&format!("nextBuildNumbers.{branch}")), Some(*number), 1..=i32::MAX);
        }
    }
}

/// A branch, tag or pull request that a multibranch Pipeline builds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Branch {
    /// What to put in a Build's `spec.branch`; `PR-7` for a pull request.
    pub name: String,
    /// What it is.
    #[serde(rename = "type")]
    pub kind: BranchKind,
    /// A pull request's title.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Its latest build that has finished.
    #[serde(rename = "lastBuild", skip_serializing_if = "Option::is_none")]
    pub last_build: Option<crate::LastBuild>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum BranchKind {
    Branch,
    PullRequest,
    Tag,
}
