//! The commit that a run really checked out. Jenkins takes a branch's latest, which may be newer than the Build's.

use serde::Deserialize;

/// The fields of a run's API that [`Action`] reads.
pub const TREE: &str = "actions[remoteUrls,lastBuiltRevision[SHA1,branch[name]]]";

/// The Git plugin's `BuildData`. Any other action reads as an empty one.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Action {
    remote_urls: Vec<String>,
    last_built_revision: Option<Revision>,
}

#[derive(Deserialize)]
struct Revision {
    #[serde(rename = "SHA1")]
    commit: String,
    branch: Vec<Branch>,
}

#[derive(Deserialize)]
struct Branch {
    name: Option<String>,
}

/// The first commit of this branch that the run checked out.
pub fn built<'a>(actions: &'a [Option<Action>], url: &str, branch: &str) -> Option<&'a str> {
    let is_own =
        |name: &str| name.trim_start_matches("refs/remotes/").strip_prefix("origin/") == Some(branch);
    let of_repository =
        actions.iter().flatten().filter(|action| action.remote_urls.iter().any(|it| it == url));
    of_repository
        .filter_map(|action| action.last_built_revision.as_ref())
        .find(|revision| revision.branch.iter().filter_map(|it| it.name.as_deref()).any(is_own))
        .map(|revision| revision.commit.as_str())
        .filter(|commit| hex::decode(commit).is_ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn other_repositories_and_branches_are_passed_over() {
        let checkout = |url, name, commit| json!({"remoteUrls": [url], "lastBuiltRevision": {"SHA1": commit, "branch": [{"name": name}]}});
        let actions: Vec<_> = serde_json::from_value(json!([
            null,
            {"_class": "hudson.model.CauseAction"},
            checkout("library", "origin/main", "aa"),
            checkout("app", "origin/pages", "bb"),
            checkout("app", "refs/remotes/origin/main", "cc"),
        ]))
        .unwrap();
        assert_eq!(built(&actions, "app", "main"), Some("cc"));
        assert_eq!(built(&actions, "app", "next"), None);
    }
}
