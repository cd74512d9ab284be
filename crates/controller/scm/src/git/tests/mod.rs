//! A copy of a repository that real `git` serves, checked against what `git` says of the whole of it.

mod history;
mod tree;

use std::process::Command;

use tempfile::TempDir;

use super::access::Access;
use super::{Git, Remote, Repository};

const MAIN: &str = "refs/heads/main";

/// A repository to push to. Its commits are a minute apart.
struct Server {
    folder: TempDir,
    copies: TempDir,
}

/// `commit MESSAGE FILE...` changes the files and commits them.
const PRELUDE: &str = r#"
tick() {
  now=$(( $(cat .git/now 2>/dev/null || echo 1700000000) + 60 )); echo $now > .git/now
  export GIT_AUTHOR_DATE="$now +0000" GIT_COMMITTER_DATE="$now +0000"
}
change() { tick; for file; do mkdir -p "./$(dirname "./$file")"; echo "$now" >> "./$file"; done; git add -A; }
commit() { message=$1; shift; change "$@"; git commit -q --allow-empty -m "$message"; }
"#;

impl Server {
    fn new(script: &str) -> Self {
        let server = Self { folder: TempDir::new().unwrap(), copies: TempDir::new().unwrap() };
        server.sh("git init -qb main; git config uploadpack.allowFilter true; git config core.fsync none");
        server.sh(script);
        server
    }

    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{PRELUDE}{script}")]).current_dir(&self.folder);
        shell.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_EDITOR", "true");
        for role in ["AUTHOR", "COMMITTER"] {
            shell
                .env(format!("GIT_{role}_NAME"), "Test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.test");
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// A controller that has just started, and so has no copy.
    fn controller(&self) -> Git {
        Git::new(self.copies.path().join("git")).unwrap()
    }

    async fn open<'a>(&self, git: &'a Git) -> Repository<'a> {
        let remote = Remote { url: format!("file://{}", self.folder.path().display()), ..Remote::default() };
        git.open_with(&remote, Access::to_files().unwrap()).await.unwrap()
    }
}

#[tokio::test]
async fn a_pattern_finds_the_commits_of_its_refs_alone() {
    let server = Server::new(
        "commit one; git branch release/1; git tag -am Tag v1; commit two; git branch release/2/fix
        git branch old/refs/heads/release/3",
    );
    let git = server.controller();
    let (repository, one) = (server.open(&git).await, server.sh("git rev-parse main~").trim().to_owned());
    for pattern in ["refs/heads/release/*", "refs/tags/v1"] {
        assert_eq!(repository.tips(pattern).await.unwrap(), [one.clone()].into(), "{pattern}");
    }
}
