//! Notes what a build runs, and keeps that and its failures when it ends.

use std::collections::BTreeMap;

use bailey_record::Revision;

use super::Context;
use super::build::Build;
use crate::BuildResult;

/// Later ones are not kept, and a restart then takes their branches' latest commits.
const MAX_REVISIONS: usize = 1000;
const MAX_LIBRARY_FILES_BYTES: usize = 1 << 20;

impl Context<'_> {
    /// What the build that this one repeats got when it asked for the same.
    pub fn earlier_revision(&self, url: &str, asked: &str) -> Option<Revision> {
        let earlier = &self.build.inputs.rerun.as_ref()?.earlier;
        earlier.revision(&self.mask(url), &self.mask(asked), &self.stage_names()).cloned()
    }

    pub fn note_revision(&mut self, url: &str, asked: &str, branch: &str, commit: &str) {
        let [url, asked, branch] = [url, asked, branch].map(|text| self.mask(text));
        let revision = Revision { url, asked, stages: self.stage_names(), branch, commit: commit.into() };
        let known = &mut self.build.status.borrow_mut().recipe.checkouts;
        if known.len() < MAX_REVISIONS && !known.contains(&revision) {
            known.push(revision);
        }
    }
}

pub(super) fn keep(build: &Build) -> bailey_record::Result<()> {
    let (status, record) = (build.status.borrow(), &build.record);
    let mut recipe = status.recipe.clone();
    recipe.libraries = build.program.library_commits();
    // The stages that a restart has skipped may run in the next one.
    if let Some(earlier) = build.inputs.rerun.as_ref().map(|rerun| &rerun.earlier) {
        recipe.libraries = earlier.libraries.clone().into_iter().chain(recipe.libraries).collect();
        let others = earlier.checkouts.iter().filter(|it| !status.recipe.checkouts.contains(it));
        recipe.checkouts = others.cloned().chain(recipe.checkouts).take(2 * MAX_REVISIONS).collect();
    }
    record.set_recipe(&recipe)?;

    let mut room = MAX_LIBRARY_FILES_BYTES;
    let fits = |(_, text): &(String, String)| room.checked_sub(text.len()).map(|rest| room = rest).is_some();
    let files = BTreeMap::from_iter(build.program.library_code_that_ran().into_iter().filter(fits));
    if !files.is_empty() {
        record.set_library_files(&files)?;
    }
    match status.current() {
        BuildResult::Success => Ok(()),
        result => record.set_failures(&status.blame.failures(build, result)),
    }
}
