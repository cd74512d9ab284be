//! Small JSON files that a crash leaves either old or new.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Turns "no such file" into `None`.
pub fn found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Reads a file, which may not exist.
pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    Ok(found(std::fs::read(path))?.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
}

/// Like [`write`], but spares the disk if the file holds this already.
pub fn update(path: &Path, value: &impl Serialize) -> io::Result<()> {
    if std::fs::read(path).ok() == Some(serde_json::to_vec(value)?) { Ok(()) } else { write(path, value) }
}

/// Replaces a file durably, making its folder if need be.
pub fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(value)?)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    tracing::trace!(path = %path.display(), "wrote");
    std::fs::File::open(folder)?.sync_all()
}
