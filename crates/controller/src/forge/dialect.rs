//! Where the three forges differ. Gitea mostly speaks as GitHub does.

use bailey_api::ForgeKind::{self, GitHub, GitLab, Gitea};
use bailey_api::{BuildResult, Forge, git};
use serde_json::Value;

use super::PullRequest;

const MAX_TITLE_CHARS: usize = 200;

pub fn repository_api(forge: &Forge, address: &str) -> Option<String> {
    let (url, path) = (git::parse_url(address).ok()?, git::repository_path(address)?);
    let host = url.host_str()?;
    let origin =
        if url.scheme() == "ssh" { format!("https://{host}") } else { url.origin().ascii_serialization() };
    let api = forge.api_url.clone().unwrap_or_else(|| match forge.kind {
        GitHub if host == "github.com" => "https://api.github.com".into(),
        GitHub => format!("{origin}/api/v3"),
        GitLab => format!("{origin}/api/v4"),
        Gitea => format!("{origin}/api/v1"),
    });
    let api = api.trim_end_matches('/');
    let mut parts = path.rsplit('/');
    let (name, owner) = parts.next().zip(parts.next())?;
    Some(match forge.kind {
        GitLab => format!("{api}/projects/{}", path.replace('/', "%2F")),
        GitHub | Gitea => format!("{api}/repos/{owner}/{name}"),
    })
}

pub fn open_requests(kind: ForgeKind) -> &'static str {
    match kind {
        GitLab => "merge_requests?state=opened",
        GitHub | Gitea => "pulls?state=open",
    }
}

pub fn one_request(kind: ForgeKind, number: u64) -> String {
    format!("{}/{number}", if kind == GitLab { "merge_requests" } else { "pulls" })
}

pub fn is_closed(item: &Value) -> bool {
    matches!(item["state"].as_str(), Some("closed" | "merged"))
}

pub fn pull_request(kind: ForgeKind, item: &Value) -> Option<PullRequest> {
    // Picks GitLab's or the others' name for a field.
    let field = |others: &str, gitlab: &str| item.pointer(if kind == GitLab { gitlab } else { others });
    let text = |others, gitlab| field(others, gitlab).and_then(Value::as_str).map(String::from);
    let number = field("/number", "/iid")?.as_u64()?;
    let author = text("/user/login", "/author/username").unwrap_or_default();
    // Unless it is shown to come from the repository itself, it counts as a fork's: that may have been deleted.
    let (from, to) =
        (field("/head/repo/id", "/source_project_id"), field("/base/repo/id", "/target_project_id"));
    let is_own = from.is_some_and(Value::is_u64) && from == to;
    // Gitea's AGit flow lets any reader push a request into the repository itself, with no branch behind it.
    let branch = text("/head/ref", "/source_branch")?;
    let is_own = is_own && !branch.starts_with("refs/");
    Some(PullRequest {
        number,
        title: text("/title", "/title")?.chars().filter(|c| !c.is_control()).take(MAX_TITLE_CHARS).collect(),
        url: text("/html_url", "/web_url").unwrap_or_default(),
        branch,
        target: text("/base/ref", "/target_branch")?,
        reference: format!("refs/{}/{number}/head", if kind == GitLab { "merge-requests" } else { "pull" }),
        commit: text("/head/sha", "/sha")?,
        fork: (!is_own)
            .then(|| text("/head/repo/owner/login", "/author/username").unwrap_or_else(|| author.clone())),
        author,
    })
}

pub fn state(kind: ForgeKind, result: Option<BuildResult>) -> &'static str {
    match (result, kind) {
        (None, GitLab) => "running",
        (None, _) => "pending",
        (Some(BuildResult::Success), _) => "success",
        (Some(BuildResult::Failure | BuildResult::Unstable), GitLab) => "failed",
        (Some(BuildResult::Failure | BuildResult::Unstable), _) => "failure",
        (Some(BuildResult::Aborted | BuildResult::NotBuilt), GitLab) => "canceled",
        (Some(BuildResult::Aborted | BuildResult::NotBuilt), _) => "error",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_api_is_found_from_the_repositorys_address() {
        for (kind, address, api) in [
            (GitHub, "git@github.com:team/app.git", "https://api.github.com/repos/team/app"),
            (GitHub, "https://hub.example/team/app", "https://hub.example/api/v3/repos/team/app"),
            (
                GitLab,
                "ssh://git@lab.example:2222/a/b/app.git",
                "https://lab.example/api/v4/projects/a%2Fb%2Fapp",
            ),
            (Gitea, "http://tea.example:3000/team/app.git", "http://tea.example:3000/api/v1/repos/team/app"),
        ] {
            let forge = Forge { kind, api_url: None, credentials_id: None, commit_status: None };
            assert_eq!(repository_api(&forge, address).unwrap(), api);
        }
    }

    #[test]
    fn a_request_is_a_forks_unless_shown_otherwise() {
        let fork_of = |repo: Value, branch: &str| {
            let item = json!({"number": 7, "title": "t", "user": {"login": "author"},
                "head": {"ref": branch, "sha": "ab", "repo": repo}, "base": {"ref": "main", "repo": {"id": 1}}});
            pull_request(Gitea, &item).unwrap().fork
        };
        assert_eq!(fork_of(json!({"id": 1}), "fix"), None);
        assert_eq!(fork_of(json!({"id": 2, "owner": {"login": "owner"}}), "fix").unwrap(), "owner");
        assert_eq!(fork_of(Value::Null, "fix").unwrap(), "author");
        assert_eq!(fork_of(json!({"id": 1}), "refs/pull/7/head").unwrap(), "author");
    }

    #[test]
    fn a_merge_request_is_read() {
        let item = json!({"iid": 3, "title": "t", "author": {"username": "author"}, "sha": "ab",
            "source_branch": "fix", "target_branch": "main", "source_project_id": 2, "target_project_id": 1});
        let request = pull_request(GitLab, &item).unwrap();
        assert_eq!(
            (request.reference.as_str(), request.fork.as_deref()),
            ("refs/merge-requests/3/head", Some("author"))
        );
    }
}
