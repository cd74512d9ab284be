//! The folders that were made through the Jenkins API.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use bailey_core::blocking;
use bailey_record::files;
use parking_lot::Mutex;

/// The folders that were made as such. Any other exists only while a Pipeline's full name has it.
pub struct Folders {
    path: PathBuf,
    names: Mutex<BTreeSet<String>>,
}

impl Folders {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { names: Mutex::new(files::read(&path)?.unwrap_or_default()), path })
    }

    pub fn all(&self) -> BTreeSet<String> {
        self.names.lock().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut BTreeSet<String>)) -> io::Result<()> {
        let mut names = self.names.lock();
        change(&mut names);
        blocking(|| files::write(&self.path, &*names))
    }
}
