//! Organization: a multibranch Pipeline for each repository of an owner.

use kube::{CustomResource, KubeSchema, Resource, ResourceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::conditions::Condition;
use crate::names::label;
use crate::pipeline::object_name;
use crate::{
    CacheVolume, Forge, ForgeKind, GitSource, Multibranch, Pipeline, PipelineSpec, Problems, Retention,
    Starter, Triggers, Validate, git,
};

/// Its name is a label's value on each of its Pipelines.
const MAX_NAME_LENGTH: usize = 63;

#[derive(CustomResource, Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "bailey.ci",
    version = "v1alpha1",
    kind = "Organization",
    namespaced,
    status = "OrganizationStatus"
)]
#[kube(
    doc = "Keeps a multibranch Pipeline for each repository of an organization or a group that has a Jenkinsfile."
)]
#[kube(category = "bailey")]
#[kube(printcolumn(
    name = "Ready",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Ready\")].status"
))]
#[kube(printcolumn(name = "Pipelines", type_ = "integer", json_path = ".status.pipelines"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct OrganizationSpec {
    /// What the addresses of its repositories start with, such as `https://github.com/example` or `git@github.com:example`.
    pub url: String,
    /// The service that hosts it: GitHub, GitLab or Gitea. Each Pipeline gets this too.
    pub forge: Forge,
    /// The credential to read the repositories with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_id: Option<String>,
    /// The Jenkinsfile's path in each repository. Defaults to `Jenkinsfile`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The folder in the full names of its Pipelines. Defaults to its own name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// Which repositories get a Pipeline.
    #[serde(default)]
    pub repositories: RepositoryFilter,
    /// Each Pipeline's `multibranch`.
    #[serde(default)]
    pub multibranch: Multibranch,
    /// Each Pipeline's `triggers`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Triggers>,
    /// Each Pipeline's `starters`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starters: Option<Vec<Starter>>,
    /// Each Pipeline's `caches`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caches: Vec<CacheVolume>,
    /// Each Pipeline's `retention`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
    /// Disables all its Pipelines, and looks for no repositories.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RepositoryFilter {
    /// Patterns of names. In a GitLab subgroup a name is `SUBGROUP/NAME`; `*` stops at a slash and `**` does not. Defaults to all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub include: Option<Vec<String>>,
    /// Patterns of names to leave out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Topics, all of which a repository must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    /// Takes archived repositories too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub archived: bool,
    /// Takes forks of other repositories too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forks: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
pub struct OrganizationStatus {
    /// `Ready` says whether all its repositories could be looked at, and which are left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[x_kube(merge_strategy = ListMerge::Map(vec!["type".into()]))]
    pub conditions: Vec<Condition>,
    /// How many Pipelines it keeps.
    #[serde(default)]
    pub pipelines: i32,
}

impl Organization {
    pub fn url(&self) -> &str {
        self.spec.url.trim_end_matches('/')
    }

    /// The Pipeline for one of its repositories, by the name that its filters see.
    pub fn pipeline(&self, repository: &str) -> Pipeline {
        let OrganizationSpec { forge, credentials_id, path, multibranch, triggers, starters, caches, .. } =
            self.spec.clone();
        let url = format!("{}/{repository}.git", self.url());
        let spec = PipelineSpec {
            git: Some(GitSource { url, branch: None, path, credentials_id }),
            // One rule of branch protection then fits all its repositories.
            forge: Some(Forge {
                check_name: forge.check_name.clone().or_else(|| Some(self.name_any())),
                ..forge
            }),
            multibranch: Some(multibranch),
            triggers,
            starters,
            caches,
            retention: self.spec.retention,
            disabled: self.spec.disabled,
            ..PipelineSpec::default()
        };
        let mut pipeline = Pipeline::with_full_name(&self.full_name_for(repository), spec);
        pipeline.metadata.namespace = self.namespace();
        pipeline.labels_mut().insert(label::ORGANIZATION.into(), self.name_any());
        pipeline.metadata.owner_references = self.controller_owner_ref(&()).map(|owner| vec![owner]);
        pipeline
    }

    pub fn pipeline_name(&self, repository: &str) -> String {
        object_name(&self.full_name_for(repository))
    }

    fn full_name_for(&self, repository: &str) -> String {
        format!("{}/{repository}", self.spec.folder.clone().unwrap_or_else(|| self.name_any()))
    }

    pub fn keeps(&self, pipeline: &Pipeline) -> bool {
        pipeline.labels().get(label::ORGANIZATION) == self.metadata.name.as_ref()
    }

    /// The name of a Pipeline's repository, unless that is at another address.
    pub fn repository_of<'a>(&self, pipeline: &'a Pipeline) -> Option<&'a str> {
        let below = pipeline.spec.git.as_ref()?.url.strip_prefix(self.url())?.strip_prefix('/')?;
        Some(below.strip_suffix(".git").unwrap_or(below))
    }

    /// The name of a repository, from its path on the server, if it is one of this owner's.
    pub fn repository_at<'a>(&self, path: &'a str) -> Option<&'a str> {
        let own = git::repository_path(self.url())?;
        let (owner, rest) = path.split_at_checked(own.len())?;
        rest.strip_prefix('/').filter(|_| owner.eq_ignore_ascii_case(&own))
    }
}

impl Validate for Organization {
    fn check(&self, problems: &mut Problems) {
        let spec = &self.spec;
        let reason = format_args!("must be at most {MAX_NAME_LENGTH} characters");
        problems.require(self.name_any().len() <= MAX_NAME_LENGTH, "metadata.name", reason);
        let names_owner = git::repository_path(self.url()).is_none_or(|path| !path.is_empty());
        problems.require(names_owner, "spec.url", "must end in the name of an organization or a group");
        problems.require(
            matches!(spec.forge.kind, ForgeKind::GitHub | ForgeKind::GitLab | ForgeKind::Gitea),
            "spec.forge.type",
            "must be GitHub, GitLab or Gitea; give each repository on Bitbucket a Pipeline of its own",
        );
        problems.require(
            spec.multibranch.next_build_numbers.is_empty(),
            "spec.multibranch.nextBuildNumbers",
            "is for one repository; set it in that one's Pipeline",
        );
        problems.patterns("spec.repositories.include", spec.repositories.include.iter().flatten());
        problems.patterns("spec.repositories.exclude", &spec.repositories.exclude);
        let mut included = spec.repositories.include.iter().flatten();
        problems.require(
            spec.forge.kind == ForgeKind::GitLab
                || !included.any(|it| it.trim_start_matches("**/").contains('/')),
            "spec.repositories.include",
            "can match nothing with a slash; name a repository without its owner",
        );
        for problem in self.pipeline("repository").validate().err().into_iter().flat_map(|found| found.0) {
            let field = problem.field.replace("spec.git.", "spec.").replace("spec.fullName", "spec.folder");
            problems.add(field, problem.reason);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn organization(spec: &str) -> Organization {
        Organization::new("shop", serde_saphyr::from_str(spec).unwrap())
    }

    #[test]
    fn a_repository_is_below_the_address_however_that_is_written() {
        for (url, expected) in [
            ("https://git.example/Shop/", "https://git.example/Shop/sub/api.git"),
            ("git@git.example:Shop", "git@git.example:Shop/sub/api.git"),
        ] {
            let shop = organization(&format!("{{url: '{url}', forge: {{type: GitLab}}}}"));
            shop.validate().unwrap();
            let pipeline = shop.pipeline(shop.repository_at("shop/sub/api").unwrap());
            assert_eq!(
                (&*pipeline.full_name(), &*pipeline.spec.git.unwrap().url),
                ("shop/sub/api", expected)
            );
            assert_eq!(shop.repository_at("shopping/api"), None);
        }
    }

    #[test]
    fn a_problem_names_the_organizations_own_field() {
        for (spec, problem) in [
            ("url: 'https://git.example'", "spec.url: must end in the name"),
            (
                "url: 'https://git.example/a', repositories: {include: [a/b]}",
                "spec.repositories.include: can match",
            ),
            ("url: /shop", "spec.url: must be an https://"),
            ("url: 'https://git.example/a', path: ../x", "spec.path: must be a path inside"),
            ("url: 'https://git.example/a', folder: 'a?'", "spec.folder: must be at most"),
            ("url: 'https://git.example/a', repositories: {exclude: ['[']}", "spec.repositories.exclude: "),
        ] {
            let problems =
                organization(&format!("{{{spec}, forge: {{type: Gitea}}}}")).validate().unwrap_err();
            assert!(problems.to_string().starts_with(problem), "{problems}");
        }
    }
}
