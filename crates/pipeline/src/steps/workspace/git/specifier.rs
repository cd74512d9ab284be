//! A branch specifier, such as `*/main`, `release/*`, `v1` or a commit.

use regex::Regex;

#[derive(Debug, Default, PartialEq)]
pub struct Specifier {
    /// Without what says that it is a branch of the remote.
    pub name: String,
    /// Whether something said so. If not, it may be a tag, a commit or any other ref.
    pub is_branch: bool,
    /// If it has a wildcard, a regular expression for names such as `origin/main` and `refs/tags/v1`.
    pub pattern: String,
}

impl Specifier {
    pub fn parse(text: &str, remote: &str) -> Self {
        let prefixes = [
            "refs/heads/",
            &format!("refs/remotes/{remote}/"),
            &format!("remotes/{remote}/"),
            &format!("{remote}/"),
            "*/",
            "**/",
        ];
        let text = if text.is_empty() { "**" } else { text };
        let branch = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix));
        let name = branch.unwrap_or(text);
        let pattern = [&format!("{remote}/{name}"), text].map(expression).join("|");
        Self {
            name: name.into(),
            is_branch: branch.is_some(),
            pattern: if text.contains('*') { pattern } else { String::new() },
        }
    }

    /// Its name, unless it was the wildcard in front of that which led to `branch`.
    fn name_for<'a>(&'a self, branch: &'a str, remote: &str) -> &'a str {
        let found = branch.strip_prefix(&format!("{remote}/")).unwrap_or(branch);
        let own = Regex::new(&format!("^(refs/(tags/)?)?{}$", expression(&self.name)));
        if self.pattern.is_empty() || own.is_ok_and(|own| own.is_match(found)) { &self.name } else { found }
    }

    /// The server's refs that can give it another commit, given the `branch` that it has led to.
    pub fn server_refs(&self, branch: &str, remote: &str, refspecs: &str) -> Option<String> {
        let sides = refspecs.split_whitespace().map(|refspec| refspec.trim_start_matches('+'));
        let mut sides = sides.map(|refspec| refspec.split_once(':').unwrap_or((refspec, "")));
        let name = self.name_for(branch, remote);
        let (local, same_name) = match branch {
            "detached" => return None,
            "FETCH_HEAD" => return sides.next().map(|(source, _)| source.into()),
            _ if branch.starts_with(&format!("{remote}/")) => {
                (format!("refs/remotes/{remote}/{name}"), format!("refs/heads/{name}"))
            }
            _ if name.starts_with("refs/") => (name.into(), name.into()),
            _ => <(_, _)>::from([(); 2].map(|()| format!("refs/tags/{}", name.trim_start_matches("tags/")))),
        };
        let mapped = sides.find_map(|(source, destination)| match destination.split_once('*') {
            Some((before, after)) => {
                Some(source.replace('*', local.strip_prefix(before)?.strip_suffix(after)?))
            }
            None => {
                let is_local_branch = destination.trim_start_matches("refs/heads/") == branch;
                (destination == local || is_local_branch).then(|| source.into())
            }
        });
        Some(mapped.unwrap_or(same_name))
    }
}

/// In the syntax that `grep -E` shares with [`Regex`]. Only `**` matches a slash.
fn expression(wildcards: &str) -> String {
    let translate = |letter: char| match letter {
        '*' => "[^/]*".into(),
        _ if r"\.[(){+?|^$".contains(letter) => format!(r"\{letter}"),
        _ => String::from(letter),
    };
    let parts = wildcards.split("**").map(|part| part.chars().map(translate).collect());
    parts.collect::<Vec<String>>().join(".*")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_poll_looks_at_the_refs_that_the_server_has() {
        let requests = "+refs/pull/*/head:refs/remotes/origin/pr/*";
        for (text, branch, refspecs, expected) in [
            ("*/main", "origin/main", requests, Some("refs/heads/main")),
            ("release/*", "origin/release/2", "", Some("refs/heads/release/*")),
            ("", "origin/main", "", Some("refs/heads/**")),
            ("origin/pr/*", "origin/pr/5", requests, Some("refs/pull/*/head")),
            ("v1", "v1", "", Some("refs/tags/v1")),
            ("refs/tags/v*", "refs/tags/v1", "", Some("refs/tags/v*")),
            ("FETCH_HEAD", "FETCH_HEAD", "refs/changes/1", Some("refs/changes/1")),
            ("*/tags/*", "refs/tags/v1", "", Some("refs/tags/*")),
            ("**/v1", "refs/tags/v1", "", Some("refs/tags/v1")),
            ("**/x", "origin/feature/x", "", Some("refs/heads/feature/x")),
            ("pr7", "pr7", "+refs/pull/7/head:pr7", Some("refs/pull/7/head")),
            ("abcdef1", "detached", "", None),
        ] {
            let refs = Specifier::parse(text, "origin").server_refs(branch, "origin", refspecs);
            assert_eq!(refs.as_deref(), expected, "{text}");
        }
    }
}
