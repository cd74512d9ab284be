//! Packing files into a tar stream, and unpacking one. These block.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use tar::{Archive, Builder, Header};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::files::about;
use super::output::Output;
use crate::glob::{leads_outside, relative};
use crate::{FileSet, Links, Reply};

const CHUNK_BYTES: usize = 256 * 1024;

struct OutputWriter<'a> {
    output: &'a Output,
    stop: &'a CancellationToken,
}

impl Write for OutputWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = Handle::current().block_on(self.stop.run_until_cancelled(self.output.write(bytes)));
        written.map(|()| bytes.len()).ok_or_else(|| io::Error::other("the step was stopped"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn pack(
    dir: &Path,
    files: &FileSet,
    links: Links,
    output: &Output,
    stop: &CancellationToken,
) -> io::Result<Reply> {
    let mut archive = Builder::new(BufWriter::with_capacity(CHUNK_BYTES, OutputWriter { output, stop }));
    archive.follow_symlinks(false);
    let mut packed = 0;
    for entry in files.find(dir, links)? {
        let (path, name) = (entry.path(), relative(&entry, dir));
        let added = match links {
            _ if entry.file_type().is_file() => add_file(&mut archive, path, name),
            Links::Keep if entry.path_is_symlink() => archive.append_path_with_name(path, name),
            Links::Follow if path.is_file() && path.canonicalize()?.starts_with(files.boundary(dir)?) => {
                add_file(&mut archive, path, name)
            }
            Links::Follow if path.is_file() && files.all_or_none => return Err(leads_outside(name)),
            _ => continue,
        };
        added.map_err(about("pack", path))?;
        packed += 1;
    }
    archive.into_inner()?.flush()?;
    Ok(Reply::Packed { files: packed })
}

fn add_file(archive: &mut Builder<impl Write>, path: &Path, name: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let mut header = Header::new_gnu();
    header.set_metadata(&metadata);
    // Exactly the size in the header, even of a log file that is being written or cut.
    archive.append_data(&mut header, name, file.chain(io::repeat(0)).take(metadata.len()))
}

pub fn unpack(archive: &Path, dir: &Path) -> io::Result<Reply> {
    let unpack = || {
        fs::create_dir_all(dir)?;
        for entry in Archive::new(BufReader::new(File::open(archive)?)).entries()? {
            let mut entry = entry?;
            // This refuses to write outside `dir`, whether by `..` or through a link.
            if !entry.path()?.is_relative() || !entry.unpack_in(dir).map_err(with_cause)? {
                return Err(io::Error::other("the archive holds a path that leads outside the folder"));
            }
        }
        Ok(())
    };
    let unpacked = unpack().map_err(about("unpack into", dir));
    fs::remove_file(archive)?;
    unpacked.map(|()| Reply::Done)
}

/// The tar library keeps the real reason one level down.
fn with_cause(error: io::Error) -> io::Error {
    match std::error::Error::source(&error) {
        Some(cause) => io::Error::new(error.kind(), format!("{error}: {cause}")),
        None => error,
    }
}
