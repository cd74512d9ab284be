//! Where links to folders lead, so that a search neither leaves the workspace nor goes on for ever.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Links to folders that hold more links can be reached in exponentially many ways. Ant stops at five too.
const MAX_VISITS: u8 = 5;

pub enum Lead {
    /// To this folder of the workspace.
    Inside(PathBuf),
    /// To a folder that the search has come through, or through a link that it has seen often enough.
    Back,
    Outside,
}

pub struct Follower {
    boundary: PathBuf,
    /// By each link's device and inode.
    visits: HashMap<(u64, u64), u8>,
}

impl Follower {
    pub fn new(boundary: PathBuf) -> Self {
        Self { boundary, visits: HashMap::new() }
    }

    /// Nothing, unless the link leads to a folder.
    pub fn lead(&mut self, link: &Path) -> Option<Lead> {
        let target = link.canonicalize().ok().filter(|target| target.is_dir())?;
        if !target.starts_with(&self.boundary) {
            return Some(Lead::Outside);
        }
        let metadata = link.symlink_metadata().ok()?;
        let visits = self.visits.entry((metadata.dev(), metadata.ino())).or_default();
        let mut way_here = link.ancestors().skip(1).flat_map(Path::canonicalize);
        if *visits == MAX_VISITS || way_here.any(|folder| folder.starts_with(&target)) {
            return Some(Lead::Back);
        }
        *visits += 1;
        Some(Lead::Inside(target))
    }
}
