//! Lends the workspace's files to the user of another container, and takes them back. These block.
//!
//! Root lends a file by giving it away, which leaves its mode alone. Any other owner names the borrower in the
//! file's access control list, or opens the file to all on a volume that has no such lists.

use std::collections::HashMap;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use nix::unistd::geteuid;
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::acl::{self, Acl};
use crate::User;

const ROOT: u32 = 0;
const CAP_DAC_OVERRIDE: u64 = 1 << 1;
/// A new owner would clear these.
const SET_ID: u32 = 0o6000;

pub fn own_user() -> User {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let capabilities = status.lines().find_map(|line| line.strip_prefix("CapEff:"));
    let capabilities = capabilities.and_then(|hex| u64::from_str_radix(hex.trim(), 16).ok());
    User { id: geteuid().as_raw(), is_privileged: capabilities.is_some_and(|it| it & CAP_DAC_OVERRIDE != 0) }
}

#[derive(Default)]
pub struct Loans {
    /// The loans that cannot be read from the files themselves.
    noted: Mutex<HashMap<FileId, Loan>>,
    has_other_users: AtomicBool,
}

/// It follows a file that is moved, and a new file that gets an old one's inode was born later.
type FileId = (u64, Option<SystemTime>);

#[derive(Clone, Copy)]
enum Loan {
    GivenAway,
    Opened { mode: u32 },
}

/// A file or a folder.
struct Entry {
    path: PathBuf,
    metadata: Metadata,
}

impl Loans {
    pub fn has_other_users(&self) -> bool {
        self.has_other_users.load(Ordering::Relaxed)
    }

    /// A file that cannot be lent is left as it is, and only a step that needs it fails.
    pub fn lend(&self, dir: &Path, borrower: u32) {
        let mut noted = self.noted.lock();
        for entry in entries(dir).filter(|entry| entry.metadata.uid() != borrower) {
            if let Ok(Some(loan)) = entry.lend(borrower) {
                noted.entry(entry.id()).or_insert(loan);
            }
        }
    }

    /// Of the files in `only`, those that root has given away stay so, since root can read them as they are.
    pub fn reclaim(&self, dir: &Path, only: Option<&[PathBuf]>) {
        self.has_other_users.store(true, Ordering::Relaxed);
        let (mut noted, own) = (self.noted.lock(), geteuid().as_raw());
        let mut reclaim = |entry: Entry| drop(entry.reclaim(noted.remove(&entry.id())));
        match only {
            Some(files) => {
                let files = files.iter().filter_map(|file| Entry::at(file.clone()));
                files.filter(|file| file.metadata.uid() == own).for_each(reclaim);
            }
            None => {
                entries(dir).for_each(&mut reclaim);
                noted.clear();
            }
        }
    }
}

/// What this user may change the permissions of.
fn entries(dir: &Path) -> impl Iterator<Item = Entry> {
    let own = geteuid().as_raw();
    let all = WalkDir::new(dir).min_depth(1).same_file_system(true).into_iter().flatten();
    all.filter_map(|it| Entry::at(it.into_path())).filter(move |it| own == ROOT || it.metadata.uid() == own)
}

impl Entry {
    fn at(path: PathBuf) -> Option<Self> {
        let metadata = path.symlink_metadata().ok().filter(|it| it.is_file() || it.is_dir())?;
        Some(Self { path, metadata })
    }

    /// Whether it is beside the workspace, where Bailey keeps the files of credentials.
    fn is_temporary(&self) -> bool {
        self.path.iter().any(|name| name.as_encoded_bytes().ends_with(b"@tmp"))
    }

    fn id(&self) -> FileId {
        (self.metadata.ino(), self.metadata.created().ok())
    }

    fn lend(&self, borrower: u32) -> io::Result<Option<Loan>> {
        let (owner, mode) = (self.metadata.uid(), self.metadata.mode() & 0o7777);
        // A file that a script has made private stays so. Any folder is lent, or it could not be deleted.
        if self.metadata.is_file() && mode & 0o077 == 0 && !self.is_temporary() {
            return Ok(None);
        }
        let can_be_given = owner == ROOT && (self.metadata.is_dir() || mode & SET_ID == 0);
        if can_be_given && lchown(&self.path, Some(borrower), None).is_ok() {
            return Ok(Some(Loan::GivenAway));
        }
        let rights = if self.metadata.is_dir() { 0o7 } else { mode >> 6 & 0o7 };
        let open_mode = mode | rights << 3 | rights;
        if open_mode == mode {
            return Ok(None);
        }
        match self.name_borrower(borrower, rights) {
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.set_mode(open_mode).map(|()| Some(Loan::Opened { mode }))
            }
            named => named.map(|()| None),
        }
    }

    /// A list that a script has made is left alone.
    fn name_borrower(&self, borrower: u32, rights: u32) -> io::Result<()> {
        let owner = self.metadata.uid();
        let list = match xattr::get(&self.path, acl::ATTRIBUTE)? {
            Some(bytes) => Acl::decode(&bytes, owner),
            None => Some(Acl { mode: self.metadata.mode(), borrowers: [].into() }),
        };
        let Some(mut list) = list else { return Ok(()) };
        list.borrowers.insert(borrower);
        xattr::set(&self.path, acl::ATTRIBUTE, &list.encode(owner, rights))
    }

    fn reclaim(&self, loan: Option<Loan>) -> io::Result<()> {
        let owner = self.metadata.uid();
        let bytes = xattr::get(&self.path, acl::ATTRIBUTE).ok().flatten();
        if let Some(Acl { mode, .. }) = bytes.and_then(|bytes| Acl::decode(&bytes, owner)) {
            xattr::set(&self.path, acl::ATTRIBUTE, &Acl { mode, borrowers: [].into() }.encode(owner, 0))?;
        }
        match loan {
            Some(Loan::GivenAway) => lchown(&self.path, Some(ROOT), None),
            Some(Loan::Opened { mode }) => self.set_mode(mode),
            None => Ok(()),
        }
    }

    fn set_mode(&self, mode: u32) -> io::Result<()> {
        fs::set_permissions(&self.path, Permissions::from_mode(mode))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_lent_comes_back_as_it_was_and_a_private_file_is_not_lent() {
        let volume = tempfile::tempdir().unwrap();
        let files =
            [("job/source", 0o640), ("job/tool", 0o4755), ("job@tmp/key", 0o600), ("job/private", 0o600)];
        for (name, mode) in files {
            let path = volume.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, "").unwrap();
            fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        }
        let state = || {
            let of = |name| volume.path().join(name).metadata().map(|it| (it.uid(), it.mode())).unwrap();
            files.map(|(name, _)| of(name))
        };
        let (loans, before) = (Loans::default(), state());

        loans.lend(volume.path(), 4001);
        loans.lend(volume.path(), 4002);
        let is_lent = Vec::from_iter(before.iter().zip(state()).map(|(before, now)| *before != now));
        assert_eq!(is_lent, [true, true, true, false]);

        loans.reclaim(volume.path(), None);
        assert_eq!(state(), before);
    }
}
