//! One commit of a repository, read with this machine's `git` and so with its logins.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::process::Command;
use tokio::time::timeout;

use super::read::home::limited;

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
        Ok(String::from_utf8_lossy(&self.git(&["cat-file", "blob", &format!("FETCH_HEAD:{path}")]).await?)
            .into())
    }

    /// The code of the library in a folder of the repository, by its path from there.
    pub async fn library_files(&self, folder: Option<&str>) -> Result<BTreeMap<String, String>> {
        let tree = format!("FETCH_HEAD:{}", folder.unwrap_or_default());
        let present = String::from_utf8(self.git(&["ls-tree", "--name-only", &tree, "vars", "src"]).await?)?;
        let mut files = BTreeMap::new();
        if present.is_empty() {
            return Ok(files);
        }
        let archive = self.git(&[vec!["archive", &tree], present.lines().collect()].concat()).await?;
        for entry in tar::Archive::new(archive.as_slice()).entries()? {
            let entry = entry?;
            let path = entry.path()?.to_string_lossy().into_owned();
            if path.ends_with(".groovy") {
                files.insert(path, limited(entry)?);
            }
        }
        Ok(files)
    }

    async fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.env("GIT_DIR", self.0.path()).env("GIT_TERMINAL_PROMPT", "0").args(arguments);
        let output = timeout(PATIENCE, git.stdin(Stdio::null()).kill_on_drop(true).output()).await;
        let output = output.context("git gave no answer in two minutes")?.context("cannot run git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", complaint.lines().next().unwrap_or("git failed"));
        Ok(output.stdout)
    }
}
