//! Artifacts and stashes. Both arrive as tar files from an agent, which is not trusted.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use ring::digest::{SHA256, digest};
use tar::Header;
use tempfile::NamedTempFile;

use crate::{Error, INCOMING, Record, Result, STASHES, files_in, found};

const ARTIFACTS: &str = "artifacts";
const MAX_PATH_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Artifact {
    pub path: String,
    pub size: u64,
}

/// A tar file on its way in. It is deleted unless it is kept as a stash.
pub struct Upload {
    file: NamedTempFile,
    size: u64,
    limit: u64,
}

impl Upload {
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.size += bytes.len() as u64;
        if self.size > self.limit {
            return Err(Error::FilesTooLarge(self.limit));
        }
        Ok(self.file.write_all(bytes)?)
    }

    /// Visits each file with its path and its header. Links, and paths that lead elsewhere, are refused.
    pub fn each_file(
        &mut self,
        mut visit: impl FnMut(&Path, &Header, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        self.file.rewind()?;
        let mut archive = tar::Archive::new(BufReader::new(&mut self.file));
        let mut long_name = None;
        // Raw, because the library would read a name of any length into memory.
        for entry in archive.entries()?.raw(true) {
            let mut entry = entry?;
            let kind = entry.header().entry_type();
            if kind.is_gnu_longname() && entry.size() <= MAX_PATH_BYTES {
                let mut name = Vec::new();
                entry.read_to_end(&mut name)?;
                long_name = Some(String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned());
                continue;
            }
            let name =
                long_name.take().unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into());
            let path = PathBuf::from(name);
            if !kind.is_file() || !stays_inside(&path) {
                return Err(Error::UnsafeEntry(path));
            }
            visit(&path, &entry.header().clone(), &mut entry)?;
        }
        Ok(())
    }
}

fn stays_inside(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

impl Record {
    pub fn upload(&self) -> Result<Upload> {
        Ok(Upload { file: self.incoming()?, size: 0, limit: self.limits.file_bytes })
    }

    /// Adds the files to the artifacts, in place of any with the same paths. A refusal adds none.
    pub fn add_artifacts(&self, upload: Upload) -> Result<()> {
        self.add_artifacts_in("".as_ref(), upload)
    }

    pub(crate) fn add_artifacts_in(&self, inside: &Path, mut upload: Upload) -> Result<()> {
        let _storing = self.storing.lock();
        let mut sizes: HashMap<PathBuf, u64> =
            self.artifacts()?.into_iter().map(|artifact| (artifact.path.into(), artifact.size)).collect();
        upload.each_file(|path, header, _| {
            sizes.insert(inside.join(path), header.entry_size()?);
            if sizes.len() > self.limits.artifacts {
                return Err(Error::TooManyArtifacts(self.limits.artifacts));
            }
            Ok(())
        })?;
        self.check_room(sizes.into_values().fold(self.size_of(STASHES)?, u64::saturating_add))?;

        let folder = self.folder(ARTIFACTS)?.join(inside);
        upload.each_file(|path, header, content| {
            let target = folder.join(path);
            fs::create_dir_all(target.parent().unwrap_or(&folder))?;
            let mut file = self.incoming()?;
            io::copy(content, &mut file)?;
            // A later build may copy it, and run it.
            if header.mode().is_ok_and(|mode| mode & 0o100 != 0) {
                file.as_file().set_permissions(Permissions::from_mode(0o700))?;
            }
            Ok(self.keep(file.path(), target)?)
        })
    }

    /// The artifacts, sorted by path.
    pub fn artifacts(&self) -> Result<Vec<Artifact>> {
        let folder = self.dir.join(ARTIFACTS);
        let describe = |file: walkdir::DirEntry| {
            let path = file.path().strip_prefix(&folder).map_err(io::Error::other)?;
            Ok(Artifact { path: path.to_string_lossy().into(), size: file.metadata()?.len() })
        };
        Ok(files_in(&folder)?.into_iter().map(describe).collect::<io::Result<_>>()?)
    }

    /// Where an artifact is on disk, if there is one. `path` may come straight from a request.
    pub fn artifact(&self, path: &str) -> Option<PathBuf> {
        let file = self.dir.join(ARTIFACTS).join(path);
        (stays_inside(path.as_ref()) && file.is_file()).then_some(file)
    }

    /// A tar file of some of `source`'s artifacts, each given as its path and the name that it gets.
    pub fn pack_artifacts_of(&self, source: &Record, files: &[(String, String)]) -> Result<File> {
        let mut tar = tar::Builder::new(io::BufWriter::new(self.incoming()?.into_file()));
        for (path, name) in files {
            let file = File::open(
                source
                    .artifact(path)
                    .ok_or_else(|| io::Error::other(format!("{path} has just been deleted")))?,
            )?;
            let (mut header, about) = (Header::new_gnu(), file.metadata()?);
            header.set_metadata(&about);
            header.set_mode(if about.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 });
            tar.append_data(&mut header, name, file)?;
        }
        let mut file = tar.into_inner()?.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(file.rewind().map(|()| file)?)
    }

    /// Keeps the upload as the stash `name`, in place of an earlier one. It is never unpacked here.
    pub fn set_stash(&self, name: &str, upload: Upload) -> Result<()> {
        let _storing = self.storing.lock();
        let target = self.folder(STASHES)?.join(stash_file(name));
        let replaced = found(target.metadata())?.map_or(0, |file| file.len());
        self.check_room(self.size_of(ARTIFACTS)? + self.size_of(STASHES)? - replaced + upload.size)?;
        Ok(self.keep(upload.file.path(), target)?)
    }

    /// The tar file of a stash, if there is one.
    pub fn stash(&self, name: &str) -> Result<Option<File>> {
        Ok(found(File::open(self.dir.join(STASHES).join(stash_file(name))))?)
    }

    /// Shares the stashes of another build of the volume. A stash is only ever replaced, so neither can change the other's.
    pub fn take_stashes_of(&self, earlier: &Record) -> Result<()> {
        for stash in files_in(&earlier.dir.join(STASHES))? {
            let shared = self.folder(INCOMING)?.join(stash.file_name());
            fs::hard_link(stash.path(), &shared)?;
            self.keep(&shared, self.folder(STASHES)?.join(stash.file_name()))?;
        }
        self.sync()
    }

    fn size_of(&self, folder: &str) -> io::Result<u64> {
        files_in(&self.dir.join(folder))?.iter().map(|file| Ok(file.metadata()?.len())).sum()
    }

    fn check_room(&self, total: u64) -> Result<()> {
        let limit = self.limits.file_bytes;
        if total > limit { Err(Error::FilesTooLarge(limit)) } else { Ok(()) }
    }
}

/// Any text can name a stash, so the file is named by its hash.
fn stash_file(name: &str) -> String {
    format!("{}.tar", hex::encode(digest(&SHA256, name.as_bytes())))
}
