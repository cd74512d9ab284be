//! Shared libraries, and which of them a job gets.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Problems, check_full_name, git};

/// A shared library in Git.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Library {
    /// The repository.
    pub url: String,
    /// The folder of the repository that holds `vars`, `src` and `resources`. Defaults to its top.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// The branch, tag or commit when the Jenkinsfile names none. Defaults to the default branch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_version: Option<String>,
    /// Whether a Jenkinsfile may name a version. Defaults to true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_version_override: Option<bool>,
    /// The credential to read the repository with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials_id: Option<String>,
    /// Loads the library into every build, without `@Library`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub implicit: bool,
    /// Gives it only to the jobs whose full names are in this folder. Of two with one name, the nearest counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

/// The libraries of the job with this full name, by the names that its Jenkinsfile uses.
pub fn of_job<'a>(all: &'a BTreeMap<String, Library>, full_name: &str) -> BTreeMap<&'a str, &'a Library> {
    let inside = |path: &'a str, folder| path.strip_prefix(folder)?.strip_prefix('/');
    let is_in = |folder| format!("{full_name}/").starts_with(&format!("{folder}/"));
    let own = all.iter().filter(|(_, library)| library.folder.as_deref().is_none_or(is_in));
    own.sorted_by_key(|(_, library)| library.folder.as_ref().map(String::len))
        .map(|(key, it)| (it.folder.as_deref().and_then(|folder| inside(key, folder)).unwrap_or(key), it))
        .collect()
}

impl Library {
    /// What to fetch for a Jenkinsfile that asks for this version. Like Jenkins, a library that allows no other
    /// version refuses its default one by name too.
    pub fn version<'a>(&'a self, asked: Option<&'a str>) -> Result<&'a str, String> {
        match asked {
            Some(asked) if self.allow_version_override == Some(false) => Err(format!(
                "it allows no version override; leave out @{asked}, or have a controller admin set allowVersionOverride"
            )),
            _ => Ok(asked.or(self.default_version.as_deref()).unwrap_or("HEAD")),
        }
    }

    pub(crate) fn check(&self, problems: &mut Problems, field: &str) {
        git::check_url(problems, &format!("{field}.url"), &self.url);
        problems.require(
            self.default_version.as_deref().is_none_or(git::is_revision),
            format_args!("{field}.defaultVersion"),
            "is not a branch, tag or commit",
        );
        problems.require(
            self.path.as_deref().is_none_or(git::is_inner_path),
            format_args!("{field}.path"),
            "must be a folder inside the repository, such as ci/library",
        );
        if let Some(Err(reason)) = self.folder.as_deref().map(check_full_name) {
            problems.add(format_args!("{field}.folder"), reason);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gets_the_nearest_library_of_each_name() {
        let all = "{tools: {url: top}, Prod/tools: {url: prod, folder: Prod}, Prod/EU/tools: {url: eu, folder: Prod/EU}, \
            keys: {url: keys, folder: Prod}, example.com/lib: {url: lib}}";
        let all = serde_saphyr::from_str(all).unwrap();
        let of = |job| of_job(&all, job).into_iter().map(|(name, it)| format!("{name}={}", it.url)).join(" ");
        assert_eq!(of("Production/deploy"), "example.com/lib=lib tools=top");
        assert_eq!(of("Prod/deploy"), "example.com/lib=lib keys=keys tools=prod");
        assert_eq!(of("Prod/EU/api/main"), "example.com/lib=lib keys=keys tools=eu");
    }

    #[test]
    fn a_library_may_forbid_versions() {
        let open = Library { default_version: Some("main".into()), ..Default::default() };
        assert_eq!([open.version(None), open.version(Some("v2"))], [Ok("main"), Ok("v2")]);
        let fixed = Library { allow_version_override: Some(false), ..open };
        assert_eq!(fixed.version(None), Ok("main"));
        assert!(fixed.version(Some("main")).unwrap_err().contains("allows no version override"));
    }
}
