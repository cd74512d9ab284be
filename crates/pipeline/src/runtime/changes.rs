//! The build's changes: those of the Jenkinsfile's repository, and those that steps find in others.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use bailey_record::{Change, Changes};

use super::Context;
use crate::error::Result;
use crate::value::heap;
use crate::{LibraryChanges, Scm};

pub struct ChangeLogs {
    found: RefCell<Vec<Rc<Changes>>>,
    /// The commits that they lead up to.
    heads: RefCell<BTreeSet<String>>,
    warnings: RefCell<BTreeSet<String>>,
}

impl ChangeLogs {
    pub fn starting_with(scm: Option<&Scm>) -> Self {
        let own = scm.map(|scm| Changes { commits: scm.changes.clone(), unlisted: scm.unlisted.clone() });
        Self {
            found: RefCell::new(own.into_iter().map(Rc::new).collect()),
            heads: RefCell::new(scm.iter().map(|scm| scm.commit.clone()).collect()),
            warnings: RefCell::default(),
        }
    }

    pub fn all(&self) -> Vec<Rc<Changes>> {
        self.found.borrow().clone()
    }
}

impl Context<'_> {
    /// Takes in the changes up to `head` that a step has found, unless an earlier one did.
    pub fn add_changes(&mut self, step: u64, head: &str, changes: Changes) -> Result<()> {
        let is_new = self.build.change_logs.heads.borrow_mut().insert(head.into());
        if !is_new || changes == Changes::default() {
            return Ok(());
        }
        if let Some(gap) = &changes.unlisted.gap {
            self.log(&format!("Not all changes are known: {gap}"))?;
        }
        let messages = changes.commits.iter().map(|commit| commit.message.as_str());
        heap::charge(messages.chain(changes.paths()).map(str::len).sum());
        let shown: Vec<_> = changes.commits.iter().map(|commit| self.masked(commit)).collect();
        self.build.change_logs.found.borrow_mut().push(Rc::new(changes));
        self.build.update_record(|record| record.set_changes(step, &shown))
    }

    /// Takes in the changes of `name` or `name@version`, which is loaded.
    pub fn add_library_changes(&mut self, identifier: &str) -> Result<()> {
        let (name, version) = identifier.split_once('@').unwrap_or((identifier, ""));
        let Some(commit) = self.library_commit(name).filter(|_| self.build.version >= 2) else {
            return Ok(());
        };
        let (name, version) = (name.to_owned(), version.to_owned());
        let (step, found) = self.effect("library changes", |effect| async move {
            Ok((effect.id, effect.host.sources.library_changes(&name, &version, &commit).await?))
        })?;
        let Some(LibraryChanges { loaded, changes }) = found else { return Ok(()) };
        self.build.update_record(|record| record.set_checkout(step, &loaded))?;
        self.add_changes(step, &loaded.commit, changes)
    }

    /// Logs a line once, however often a loop asks for the changes.
    pub fn warn_of_changes(&mut self, line: String) -> Result<()> {
        let is_new = self.build.change_logs.warnings.borrow_mut().insert(line.clone());
        if is_new { self.log(&line) } else { Ok(()) }
    }

    fn masked(&self, commit: &Change) -> Change {
        let [author, email, message] =
            [&commit.author, &commit.email, &commit.message].map(|it| self.mask(it));
        let paths = commit.paths.iter().map(|path| self.mask(path)).collect();
        Change { commit: commit.commit.clone(), time: commit.time, author, email, message, paths }
    }
}
