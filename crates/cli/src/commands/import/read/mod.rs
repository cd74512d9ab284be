//! What a Jenkins has, whether read from its home or over HTTP.

pub mod home;
pub mod server;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use bailey_config_xml::{Element, Kind};
use percent_encoding::percent_decode_str;

use super::credentials::Credentials;
use super::names::is_within;

/// The most that is read of one file or answer.
pub const MAX_BYTES: usize = 16 << 20;
const MAX_FOLDER_DEPTH: usize = 20;

#[derive(Default)]
pub struct Jenkins {
    pub items: Vec<Item>,
    /// The `config.xml` of the whole.
    pub config: Element,
    /// The files that list global libraries.
    pub libraries: Vec<Element>,
    /// In the order of [`OTHER_FILES`](super::global::OTHER_FILES).
    pub other_files: Vec<Element>,
    /// The `config.xml` of each permanent agent.
    pub agents: Vec<Element>,
    /// Those of the global store.
    pub credentials: Credentials,
    /// Versions, by id.
    pub plugins: BTreeMap<String, String>,
    /// What could not be read, though any job may depend on it.
    pub gaps: Vec<String>,
    /// Why it is not known who may use which job.
    pub unknown_access: Option<String>,
    /// What else could not be read.
    pub notes: Vec<String>,
}

/// A job or a folder.
pub struct Item {
    pub full_name: String,
    pub config: Result<Element>,
    pub next_build_number: Option<i32>,
    /// The next build numbers of a multibranch project's branches.
    pub branches: BTreeMap<String, i32>,
}

impl Item {
    pub fn is_folder(&self) -> bool {
        self.config.as_ref().is_ok_and(|config| match Kind::of(config) {
            Kind::Folder | Kind::Organization => true,
            // Plugins have their own kinds of folder.
            kind => kind == Kind::Other && config.has("folderViews") && !config.has("sources"),
        })
    }
}

/// The folders and jobs that were asked for. None stands for all.
pub struct Selection(Vec<String>);

impl Selection {
    pub fn new(names: &[String]) -> Self {
        Self(names.iter().map(|name| name.trim_matches('/').into()).collect())
    }

    pub fn is_everything(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether an item is asked for, or is a folder on the way to one.
    fn reaches(&self, item: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|name| is_within(item, name) || is_within(name, item))
    }

    /// Whether all that is asked for is in this item, so that its settings suit the whole instance.
    pub fn is_all_in(&self, item: &str) -> bool {
        !self.0.is_empty() && self.0.iter().all(|name| is_within(name, item))
    }

    pub fn require_found(&self, items: &[Item]) -> Result<()> {
        for name in &self.0 {
            let is_found = items.iter().any(|item| is_within(&item.full_name, name));
            ensure!(is_found, "there is no folder or job '{name}'; give its full name, such as Payments/API");
        }
        Ok(())
    }
}

/// Jenkins escapes the slashes in the names of branches and repositories.
fn decode(name: &str) -> String {
    percent_decode_str(name).decode_utf8_lossy().into()
}

fn require_shallow(folder: &str) -> Result<()> {
    let depth = folder.split('/').count();
    ensure!(depth <= MAX_FOLDER_DEPTH, "folders nest deeper than the limit of {MAX_FOLDER_DEPTH}");
    Ok(())
}
