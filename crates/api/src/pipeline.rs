//! Pipeline: a job.

use kube::{CustomResource, KubeSchema, ResourceExt};
use ring::digest::{SHA256, digest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cache::{CacheVolume, check_caches};
use crate::conditions::Condition;
use crate::parameter::{self, check_declarations};
use crate::validation::is_dns_subdomain;
use crate::{
    Branch, BuildResult, Forge, GitSource, Multibranch, Parameter, Problems, Retention, Starter, Triggers,
    Validate, script, starters,
};

/// It leaves room for a suffix in the names of Builds and folders.
const MAX_NAME_LENGTH: usize = 200;

#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "bailey.ci", version = "v1alpha1", kind = "Pipeline", namespaced, status = "PipelineStatus")]
#[kube(doc = "A job: a Jenkinsfile, given inline or read from Git.", category = "bailey")]
#[kube(printcolumn(
    name = "Ready",
    type_ = "string",
    json_path = ".status.conditions[?(@.type==\"Ready\")].status"
))]
#[kube(printcolumn(name = "Last", type_ = "integer", json_path = ".status.lastBuild.number"))]
#[kube(printcolumn(name = "Result", type_ = "string", json_path = ".status.lastBuild.result"))]
#[kube(printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"))]
#[serde(rename_all = "camelCase")]
pub struct PipelineSpec {
    /// The Jenkinsfile's text. Set this or `git`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// Where to read the Jenkinsfile. Set this or `script`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<GitSource>,
    /// Builds every branch of `git`, in place of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multibranch: Option<Multibranch>,
    /// The service that hosts `git`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forge: Option<Forge>,
    /// Triggers besides the Jenkinsfile's. Of two of a kind, this one counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Triggers>,
    /// Its name as Jenkins would have it, with folders, spaces and capitals: `Payments/Deploy API`. This is
    /// `JOB_NAME`, and what the `build` step and the Jenkins API call it. Defaults to the Pipeline's own name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub full_name: Option<String>,
    /// What the pipeline is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Parameters besides those that the Jenkinsfile declares.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// Who may start its builds, in any way but through its own triggers. Defaults to every member and every Pipeline.
    /// Needs the native engine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starters: Option<Vec<Starter>>,
    /// Starts no new builds.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disabled: bool,
    /// Shows the status badge without a login, as a README needs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub public_badge: bool,
    /// Makes its builds take turns, as the option of this name does in a Jenkinsfile.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disable_concurrent_builds: bool,
    /// Folders that its builds keep between them, for dependencies. Needs the native engine.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caches: Vec<CacheVolume>,
    /// How much history to keep. Overrides the Jenkinsfile's `buildDiscarder` and the Team.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention: Option<Retention>,
    /// The least number that the next build gets, to carry on the numbering of a job from elsewhere.
    /// Branches have `multibranch.nextBuildNumbers`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_build_number: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
pub struct PipelineStatus {
    /// `Ready` says whether the Jenkinsfile could be read and can run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[x_kube(merge_strategy = ListMerge::Map(vec!["type".into()]))]
    pub conditions: Vec<Condition>,
    /// The parameters that the Jenkinsfile declared when it was last read or run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// What a multibranch Pipeline has found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Branch>,
    /// The repository's default branch, if a multibranch Pipeline builds several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_branch: Option<String>,
    /// The latest build that has finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_build: Option<LastBuild>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LastBuild {
    /// Its number.
    pub number: i64,
    /// Its result.
    pub result: BuildResult,
}

/// Holds a full name to Jenkins's rules.
pub fn check_full_name(name: &str) -> Result<(), String> {
    const FORBIDDEN: &str = r"?*\%!@#$^&|<>[]:;";
    let is_fit = |part: &str| {
        !part.is_empty()
            && part.trim() == part
            && !part.ends_with('.')
            && !part.contains(|c: char| c.is_control() || FORBIDDEN.contains(c))
    };
    if name.len() <= MAX_NAME_LENGTH && name.split('/').all(is_fit) {
        return Ok(());
    }
    Err(format!(
        "must be at most {MAX_NAME_LENGTH} bytes, with no part that is empty, ends in a dot or holds any of {FORBIDDEN}"
    ))
}

/// The full name itself if Kubernetes allows it, or else a readable form that no other name shares.
pub(crate) fn object_name(full_name: &str) -> String {
    if is_dns_subdomain(full_name) {
        return full_name.into();
    }
    let lower = full_name.to_lowercase();
    let words = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let readable: String = words.flat_map(|word| word.chars().chain(['-'])).take(50).collect();
    format!("{readable}{}", hex::encode(&digest(&SHA256, full_name.as_bytes()).as_ref()[..4]))
}

impl Pipeline {
    /// The Pipeline for the job that Jenkins calls `full_name`.
    pub fn with_full_name(full_name: &str, spec: PipelineSpec) -> Self {
        let mut pipeline = Self::new(&object_name(full_name), spec);
        pipeline.set_full_name(full_name);
        pipeline
    }

    pub fn set_full_name(&mut self, full_name: &str) {
        self.spec.full_name = (full_name != self.name_any()).then(|| full_name.into());
    }

    pub fn full_name(&self) -> String {
        self.spec.full_name.clone().unwrap_or_else(|| self.name_any())
    }

    /// Whether a multibranch Pipeline has found a branch, tag or pull request of this name.
    pub fn has_branch(&self, name: &str) -> bool {
        self.status.iter().flat_map(|status| &status.branches).any(|branch| branch.name == name)
    }

    /// Every parameter that is known to be declared: by the spec, an inline script or the last run.
    pub fn declared_parameters(&self) -> Vec<Parameter> {
        let inline = self.spec.script.as_deref().map(script::parameters).unwrap_or_default();
        let learnt = self.status.as_ref().map_or(&[][..], |status| &status.parameters);
        parameter::with_spec(parameter::combine(inline, learnt), &self.spec.parameters)
    }
}

impl Validate for Pipeline {
    fn check(&self, problems: &mut Problems) {
        let spec = &self.spec;
        match (&spec.script, &spec.git) {
            (Some(text), None) => script::check(problems, "spec.script", text),
            (None, Some(git)) => git.check(problems, "spec.git"),
            _ => problems.add("spec", "needs exactly one of script and git"),
        }
        let reason = format_args!("must be at most {MAX_NAME_LENGTH} characters");
        problems.require(self.name_any().len() <= MAX_NAME_LENGTH, "metadata.name", reason);
        if let Some(Err(reason)) = spec.full_name.as_deref().map(check_full_name) {
            problems.add("spec.fullName", reason);
        }
        spec.check_what_needs_git(problems);
        if let Some(triggers) = &spec.triggers {
            triggers.check(problems, "spec.triggers");
        }
        starters::check(problems, "spec.starters", spec.starters.as_deref().unwrap_or_default());
        check_declarations(problems, "spec.parameters", &spec.parameters);
        check_caches(problems, "spec.caches", &spec.caches);
        problems.within("spec.nextBuildNumber", spec.next_build_number, 1..=i32::MAX);
        if let Some(retention) = &spec.retention {
            crate::settings::check_retention(retention, problems, "spec.retention");
        }
    }
}

impl PipelineSpec {
    /// The least number that the next build may get, of the Pipeline itself or of one of its branches.
    pub fn least_build_number(&self, branch: Option<&str>) -> i64 {
        let asked = match branch {
            Some(branch) => {
                self.multibranch.as_ref().and_then(|it| it.next_build_numbers.get(branch).copied())
            }
            None => self.next_build_number,
        };
        asked.map_or(1, i64::from)
    }

    fn check_what_needs_git(&self, problems: &mut Problems) {
        let triggers = self.triggers.clone().unwrap_or_default();
        for (is_set, field) in [
            (self.multibranch.is_some(), "spec.multibranch"),
            (self.forge.is_some(), "spec.forge"),
            (!triggers.paths.is_empty(), "spec.triggers.paths"),
            (!triggers.ignore_paths.is_empty(), "spec.triggers.ignorePaths"),
        ] {
            problems.require(
                !is_set || self.git.is_some(),
                field,
                "needs spec.git, the repository to look at",
            );
        }
        if let Some(multibranch) = &self.multibranch {
            let has_branch = self.git.as_ref().is_some_and(|git| git.branch.is_some());
            problems.require(
                !has_branch,
                "spec.git.branch",
                "cannot go with multibranch; use multibranch.branches",
            );
            multibranch.check(problems, self.forge.is_some());
        }
        if let Some(forge) = &self.forge {
            forge.check(problems, self.git.as_ref().map(|git| &*git.url));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_full_name_has_an_object_name_of_its_own() {
        assert_eq!(object_name("my-app"), "my-app");
        assert!(object_name("Team A/My App").starts_with("team-a-my-app-"));
        assert_ne!(object_name("My App"), object_name("my app"));
        assert!(
            ["ü", "A", &"Long name ".repeat(20)].into_iter().all(|name| is_dns_subdomain(&object_name(name)))
        );
    }

    #[test]
    fn a_script_can_follow_the_commits_that_it_checks_out() {
        let spec = "{script: 'echo 1', triggers: {pollSCM: '@daily', push: true}}";
        Pipeline::new("a", serde_saphyr::from_str(spec).unwrap()).validate().unwrap();
    }

    #[test]
    fn each_branch_carries_on_its_own_numbers() {
        let spec =
            "{git: {url: 'https://git.example/a'}, multibranch: {nextBuildNumbers: {fix/it: 7, zero: 0}}}";
        let pipeline = Pipeline::new("a", serde_saphyr::from_str(spec).unwrap());
        let numbers =
            [Some("fix/it"), Some("new"), None].map(|branch| pipeline.spec.least_build_number(branch));
        assert_eq!(numbers, [7, 1, 1]);
        let problems = pipeline.validate().unwrap_err().to_string();
        assert!(
            problems.starts_with("spec.multibranch.nextBuildNumbers.zero: must be between 1"),
            "{problems}"
        );
    }
}
