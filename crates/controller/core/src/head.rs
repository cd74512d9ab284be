//! The branches, tags and pull requests of a Pipeline's repository, and where each one points.

use bailey_api::{BranchKind, Pipeline, git};
use serde::{Deserialize, Serialize};

pub const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Head {
    /// `main`, `v1.0` or `PR-7`.
    pub name: String,
    /// What to fetch, such as `refs/heads/main`.
    pub reference: String,
    pub commit: String,
    pub pull_request: Option<PullRequest>,
}

/// A head as a job last saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KnownHead {
    pub head: Head,
    pub has_jenkinsfile: bool,
}

impl Head {
    pub fn at(reference: &str, commit: &str) -> Self {
        let name = reference.strip_prefix(BRANCHES).or(reference.strip_prefix(TAGS)).unwrap_or(reference);
        Self { name: name.into(), reference: reference.into(), commit: commit.into(), pull_request: None }
    }

    pub fn of(request: PullRequest) -> Self {
        let (reference, commit) = (request.reference.clone(), request.commit.clone());
        Self { name: format!("PR-{}", request.number), reference, commit, pull_request: Some(request) }
    }

    pub fn kind(&self) -> BranchKind {
        match &self.pull_request {
            Some(_) => BranchKind::PullRequest,
            None if self.reference.starts_with(TAGS) => BranchKind::Tag,
            None => BranchKind::Branch,
        }
    }

    /// Whether a build of one would do for the other. A pull request's target decides its Jenkinsfile and changes.
    pub fn builds_like(&self, other: &Self) -> bool {
        let has_same_target = match (&self.pull_request, &other.pull_request) {
            (Some(own), Some(other)) => {
                let commits = own.target_commit.as_ref().zip(other.target_commit.as_ref());
                own.target == other.target && commits.is_none_or(|(own, other)| own == other)
            }
            (own, other) => own == other,
        };
        self.commit == other.commit && has_same_target
    }

    /// Whether it is the same commit for the same target, wherever that target has moved.
    pub fn is_same_proposal(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|head| head.pull_request.as_ref().map(|request| &request.target));
        self.commit == other.commit && own == others
    }

    /// What a credential's branch patterns see. A tag cannot pass for a branch.
    pub fn scope_name(&self) -> &str {
        if self.kind() == BranchKind::Tag { &self.reference } else { &self.name }
    }

    /// For a pull request that is not trusted, the ref whose Jenkinsfile runs in place of its own.
    pub fn trusted_stand_in(&self, pipeline: &Pipeline) -> Option<String> {
        let trusts_forks = pipeline.spec.multibranch.as_ref().is_some_and(|it| it.trust_forks);
        self.pull_request
            .as_ref()
            .filter(|it| it.fork.is_some() && !trusts_forks)
            .map(PullRequest::target_reference)
    }
}

/// The 7 of `PR-7`.
pub fn request_number(name: &str) -> Option<u64> {
    name.strip_prefix("PR-")?.parse().ok()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PullRequest {
    pub number: u64,
    pub title: String,
    pub author: String,
    pub url: String,
    pub branch: String,
    pub target: String,
    /// Where the target repository keeps its commits.
    pub reference: String,
    pub commit: String,
    /// The repository that it comes from, if that is another.
    pub fork: Option<String>,
    /// That repository's path on the server, if the target does not keep its commits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fork_path: Option<String>,
    /// Where the target is, if a move of it starts a build.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_commit: Option<String>,
}

impl PullRequest {
    pub fn target_reference(&self) -> String {
        format!("refs/heads/{}", self.target)
    }

    /// The address and the ref to fetch it from, if `url`, which is the target's, does not have it.
    pub fn elsewhere(&self, url: &str) -> Option<(String, String)> {
        let address = format!("{}{}.git", git::server_prefixes(url).first()?, self.fork_path.as_ref()?);
        Some((address, format!("{BRANCHES}{}", self.branch)))
    }
}
