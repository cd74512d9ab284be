//! Files of one JSON value to a line, so that a change costs one short write.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::found;

pub fn append(path: &Path, value: &impl Serialize) -> io::Result<()> {
    // The newline goes first, to end a torn line.
    let mut line = vec![b'\n'];
    serde_json::to_writer(&mut line, value)?;
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options().create(true).append(true).open(path)?.write_all(&line)
}

/// A line that does not parse was torn by a crash, and is passed over.
pub fn read<T: DeserializeOwned>(path: &Path) -> io::Result<impl Iterator<Item = io::Result<T>> + use<T>> {
    let lines = found(File::open(path))?.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
    Ok(lines.filter_map(|line| line.map(|line| serde_json::from_slice(&line).ok()).transpose()))
}
