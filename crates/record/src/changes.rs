//! What is new in a repository since the previous build.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Record, Result};

const CHANGES: &str = "changes";
/// As many as Jenkins shows.
const MAX_SHOWN_COMMITS: usize = 1024;
const MAX_SHOWN_PATHS: usize = 3000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub commit: String,
    pub author: String,
    pub email: String,
    pub time: Timestamp,
    pub message: String,
    pub paths: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// Oldest first. As in Jenkins, merges are left out.
    pub commits: Vec<Change>,
    pub unlisted: Unlisted,
}

/// What a list of new commits does not tell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unlisted {
    /// The paths that only a merge changed, or a commit that a force push has dropped.
    pub paths: BTreeSet<String>,
    /// Why anything else may have changed too.
    pub gap: Option<String>,
}

impl Changes {
    /// The options of the `git log` that a listing starts with.
    ///
    /// Nothing in a commit can hold a NUL, and no path is empty, so two in a row are never a commit's own.
    /// A field that may be empty has a letter before it.
    pub const LOG_OPTIONS: [&str; 7] = [
        "--no-merges",
        "--no-renames",
        "--root",
        "--name-only",
        "-z",
        "--encoding=UTF-8",
        "--format=%x00%x00%H%x00%at%x00a%an%x00e%ae%x00m%B",
    ];
    /// What follows the log in a listing, and is followed by more paths, each with a NUL after it.
    pub const MORE_PATHS: &str = "\0\0paths\0";
    /// A listing of this length may have been cut off.
    pub const MAX_LISTING_BYTES: usize = 7 << 20;

    pub fn unknown(reason: impl Into<String>) -> Self {
        Self { commits: Vec::new(), unlisted: Unlisted { paths: BTreeSet::new(), gap: Some(reason.into()) } }
    }

    pub fn parse(listing: &str) -> Self {
        let is_cut = listing.len() >= Self::MAX_LISTING_BYTES;
        let whole_fields = listing.rsplit_once('\0').filter(|_| is_cut).map_or(listing, |(whole, _)| whole);
        let (log, more) = whole_fields.split_once(Self::MORE_PATHS).unwrap_or((whole_fields, ""));
        let mut commits: Vec<_> = log.split("\0\0").filter_map(Change::parse).collect();
        commits.reverse();
        let listed: BTreeSet<_> =
            commits.iter().flat_map(|commit| &commit.paths).map(String::as_str).collect();
        let paths = more.split('\0').filter(|path| !path.is_empty() && !listed.contains(path));
        let limit = Self::MAX_LISTING_BYTES >> 20;
        let gap = is_cut.then(|| format!("their paths and messages are over the limit of {limit} MiB"));
        Self { unlisted: Unlisted { paths: paths.map(String::from).collect(), gap }, commits }
    }

    /// Every path that is known to have changed.
    pub fn paths(&self) -> BTreeSet<&str> {
        let listed = self.commits.iter().flat_map(|commit| &commit.paths);
        listed.chain(&self.unlisted.paths).map(String::as_str).collect()
    }
}

impl Change {
    fn parse(entry: &str) -> Option<Self> {
        let mut fields = entry.trim_start_matches('\0').split('\0');
        let (commit, seconds) = (fields.next()?.into(), fields.next()?.parse().unwrap_or_default());
        let mut text = || Some(fields.next()?.get(1..)?.trim().to_owned());
        let (author, email, message) = (text()?, text()?, text()?);
        let first = fields.next().and_then(|path| path.strip_prefix('\n'));
        let paths =
            first.into_iter().chain(fields).filter(|path| !path.is_empty()).map(String::from).collect();
        let time = Timestamp::from_second(seconds).unwrap_or_default();
        Some(Self { commit, author, email, time, message, paths })
    }
}

impl Record {
    /// Keeps as much as a page can show of the commits that one `source`, such as a checkout step, found.
    pub fn set_changes(&self, source: u64, commits: &[Change]) -> Result<()> {
        let mut shown = commits[commits.len().saturating_sub(MAX_SHOWN_COMMITS)..].to_vec();
        if shown.len() < commits.len() {
            let line = format!(
                "Of {} new commits, the build's pages show the latest {}.",
                commits.len(),
                shown.len()
            );
            self.log.note_once(source, None, &line)?;
        }
        for commit in shown.iter_mut().filter(|commit| commit.paths.len() > MAX_SHOWN_PATHS) {
            let (id, count) = (&commit.commit, commit.paths.len());
            let line =
                format!("Of the {count} files of commit {id}, the build's pages show {MAX_SHOWN_PATHS}.");
            self.log.note_once(source, None, &line)?;
            commit.paths.truncate(MAX_SHOWN_PATHS);
        }
        self.write_part(CHANGES, source, &shown)
    }

    pub fn changes(&self) -> Result<Vec<Change>> {
        Ok(self.read_parts::<Vec<Change>>(CHANGES)?.concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(commit: &str, paths: &str) -> String {
        format!("\0\0{commit}\0{}\0aA\0ea@example.test\0mSubject\n\0\n{paths}", 1)
    }

    #[test]
    fn a_listing_that_is_cut_off_keeps_its_whole_paths_and_has_a_gap() {
        let endless = "x".repeat(Changes::MAX_LISTING_BYTES);
        let changes = Changes::parse(&(entry("new", "a\0") + &entry("old", "b\0") + &endless));
        assert_eq!(changes.paths(), ["a", "b"].into());
        assert!(changes.unlisted.gap.unwrap().contains("over the limit"));
    }

    #[test]
    fn a_page_gets_the_latest_commits_and_the_log_says_so() {
        let folder = tempfile::tempdir().unwrap();
        let record = Record::open(folder.path(), Default::default()).unwrap();
        let listing: String = (1..=1030).rev().map(|number| entry(&number.to_string(), "a\0")).collect();
        record.set_changes(1, &Changes::parse(&listing).commits).unwrap();
        let shown = record.changes().unwrap();
        assert_eq!((&*shown[0].commit, &*shown[1023].commit), ("7", "1030"));
        assert!(std::fs::read_to_string(folder.path().join("log")).unwrap().contains("Of 1030 new commits"));
    }
}
