//! A branch specifier, such as `*/main`, `release/*`, `v1` or a commit.

#[derive(Debug, Default, PartialEq)]
pub struct Specifier {
    /// Without what says that it is a branch of the remote.
    pub name: String,
    /// Whether something said so. If not, it may be a tag, a commit or any other ref.
    pub is_branch: bool,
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
        match prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)) {
            Some(name) => Self { name: name.into(), is_branch: true },
            None if text.is_empty() => Self { name: "**".into(), is_branch: true },
            None => Self { name: text.into(), is_branch: false },
        }
    }

    /// The server's refs that can give it another commit, given the `branch` that it has led to.
    pub fn server_refs(&self, branch: &str, remote: &str, refspecs: &str) -> Option<String> {
        let sides = refspecs.split_whitespace().map(|refspec| refspec.trim_start_matches('+'));
        let mut sides = sides.map(|refspec| refspec.split_once(':').unwrap_or((refspec, "")));
        let name = &self.name;
        let (local, same_name) = match branch {
            "detached" => return None,
            "FETCH_HEAD" => return sides.next().map(|(source, _)| source.into()),
            _ if branch.starts_with(&format!("{remote}/")) => {
                (format!("refs/remotes/{remote}/{name}"), format!("refs/heads/{name}"))
            }
            _ if name.starts_with("refs/") => (name.clone(), name.clone()),
            _ => <(_, _)>::from([(); 2].map(|()| format!("refs/tags/{}", name.trim_start_matches("tags/")))),
        };
        let mapped = sides.find_map(|(source, destination)| match destination.split_once('*') {
            Some((before, after)) => {
                Some(source.replace('*', local.strip_prefix(before)?.strip_suffix(after)?))
            }
            None => (destination == local).then(|| source.into()),
        });
        Some(mapped.unwrap_or(same_name))
    }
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
            ("abcdef1", "detached", "", None),
        ] {
            let refs = Specifier::parse(text, "origin").server_refs(branch, "origin", refspecs);
            assert_eq!(refs.as_deref(), expected, "{text}");
        }
    }
}
