//! One commit of a repository, read with this machine's `git` and so with its logins.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Commit(TempDir);

impl Commit {
    /// Both arguments have passed validation, so that neither is an option, a local path or a helper.
    pub async fn fetch(url: &str, revision: Option<&str>) -> Result<Self> {
        let commit = Self(TempDir::new()?);
        commit.git(&["init", "--bare"]).await?;
        commit.git(&["remote", "add", "origin", url]).await?;
        commit
            .git(&[
                "fetch",
                "--quiet",
                "--depth=1",
                "--filter=blob:none",
                "origin",
                revision.unwrap_or("HEAD"),
            ])
            .await?;
        Ok(commit)
    }

    pub async fn file(&self, path: &str) -> Result<String> {
        self.git(&["cat-file", "blob", &format!("FETCH_HEAD:{path}")]).await
    }

    pub async fn library_files(&self, folder: Option<&str>) -> Result<Vec<String>> {
        let tree = format!("FETCH_HEAD:{}", folder.unwrap_or_default());
        let paths = self.git(&["ls-tree", "-rz", "--name-only", &tree, "vars", "src"]).await?;
        Ok(paths.split('\0').filter(|path| path.ends_with(".groovy")).map(Into::into).collect())
    }

    async fn git(&self, arguments: &[&str]) -> Result<String> {
        let mut git = Command::new("git");
        git.env("GIT_DIR", self.0.path()).env("GIT_TERMINAL_PROMPT", "0").args(arguments);
        let output = timeout(PATIENCE, git.stdin(Stdio::null()).kill_on_drop(true).output()).await;
        let output = output.context("git gave no answer in two minutes")?.context("cannot run git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.lines().next().unwrap_or("git failed"));
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }
}
