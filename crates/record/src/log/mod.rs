//! The console log: plain text that many writers add to and any number of readers follow.
//!
//! A chunk's text is written first and its index entry second. Only text that has an entry counts,
//! so a crash or a full disk between the two leaves nothing that a reader sees.

mod ending;
mod index;
mod read;

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use bytes::Buf;
use index::{ENTRY_BYTES, Entry, Index};
use jiff::Timestamp;
use parking_lot::Mutex;
pub use read::Line;
use ring::digest::{SHA256, digest};
use tokio::sync::watch;

use crate::{Error, Result, StageId, found};

/// Names one stream of output, such as a step's. The same after a restart.
pub type WriterId = u64;

const TEXT: &str = "log";
const INDEX: &str = "log.index";
const NOTES: WriterId = WriterId::MAX;
/// Writers that are named by a hash start here, far from those of steps and from the fixed ones at the top.
const HASHED_WRITERS: WriterId = 1 << 63;
/// Finding a line reads one chunk, so chunks stay small.
const MAX_CHUNK_BYTES: usize = 256 * 1024;
/// Short messages may go this far past the limit, so that a full log can still say why the build failed.
const RESERVE_BYTES: u64 = 256 * 1024;
const SHORT_MESSAGE_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Log(Arc<Shared>);

struct Shared {
    text: File,
    index: Index,
    limit: u64,
    /// How much each writer has written. Writers hold this lock; readers never do.
    written: Mutex<HashMap<WriterId, u64>>,
    tail: watch::Sender<Tail>,
    /// How many entries are known to be on the disk.
    synced: Mutex<u64>,
}

/// Where the log ends.
#[derive(Clone, Copy)]
struct Tail {
    entries: u64,
    last: Entry,
    mid_line: bool,
    closed: bool,
}

impl Log {
    pub(crate) fn open(dir: &Path, limit: u64) -> io::Result<Self> {
        let open =
            |name| File::options().read(true).write(true).create(true).truncate(false).open(dir.join(name));
        let log = Self::load(open(TEXT)?, Index(open(INDEX)?), limit)?;
        let tail = log.tail();
        log.0.index.0.set_len(tail.entries * ENTRY_BYTES)?;
        log.0.text.set_len(tail.last.end())?;
        for position in 0..tail.entries {
            let entry = log.0.index.get(position)?;
            log.0.written.lock().insert(entry.writer, entry.writer_end);
        }
        // Writers are about to be told that all this is stored.
        log.sync()?;
        Ok(log)
    }

    /// A log that a full volume had no room for reads as an empty one.
    pub(crate) fn read(dir: &Path) -> io::Result<Self> {
        let open = |name| found(File::open(dir.join(name)))?.map_or_else(|| File::open("/dev/null"), Ok);
        let log = Self::load(open(TEXT)?, Index(open(INDEX)?), 0)?;
        log.close();
        Ok(log)
    }

    fn load(text: File, index: Index, limit: u64) -> io::Result<Self> {
        let (entries, last) = index.intact(text.metadata()?.len())?;
        let mut last_byte = [b'\n'];
        if entries > 0 {
            text.read_exact_at(&mut last_byte, last.end() - 1)?;
        }
        let tail = watch::Sender::new(Tail { entries, last, mid_line: last_byte != *b"\n", closed: false });
        Ok(Self(Arc::new(Shared {
            text,
            index,
            limit,
            written: Mutex::default(),
            tail,
            synced: Mutex::default(),
        })))
    }

    /// Adds `bytes`, which start at `offset` of the writer's own output, less any that are there already.
    ///
    /// If another writer left a line open, that line is ended first.
    pub fn append(&self, writer: WriterId, offset: u64, stage: Option<StageId>, bytes: &[u8]) -> Result<()> {
        let mut written = self.0.written.lock();
        self.append_new(written.entry(writer).or_default(), writer, offset, stage, bytes)
    }

    /// Adds a line that belongs to no step. Unlike with `append`, saying it twice adds it twice.
    pub fn note(&self, stage: Option<StageId>, line: &str) -> Result<()> {
        let mut written = self.0.written.lock();
        let written = written.entry(NOTES).or_default();
        self.append_new(written, NOTES, *written, stage, format!("{line}\n").as_bytes())
    }

    /// Adds a line unless `speaker` has said the same before, as a step does that is resumed.
    pub fn note_once(&self, speaker: u64, stage: Option<StageId>, line: &str) -> Result<()> {
        let hash = digest(&SHA256, format!("{speaker} {line}").as_bytes()).as_ref().get_u64();
        self.append(HASHED_WRITERS | hash >> 2, 0, stage, format!("{line}\n").as_bytes())
    }

    /// The offset at which `writer` resumes.
    pub fn acknowledged(&self, writer: WriterId) -> u64 {
        self.0.written.lock().get(&writer).copied().unwrap_or_default()
    }

    /// The length of the text in bytes.
    pub fn size(&self) -> u64 {
        self.tail().last.end()
    }

    /// Whether the build has finished, so that the text is complete.
    pub fn is_closed(&self) -> bool {
        self.tail().closed
    }

    pub(crate) fn close(&self) {
        let _no_writer = self.0.written.lock();
        self.0.tail.send_modify(|tail| tail.closed = true);
    }

    pub(crate) fn sync(&self) -> io::Result<()> {
        let mut synced = self.0.synced.lock();
        let entries = self.tail().entries;
        if entries > *synced {
            self.0.text.sync_data()?;
            self.0.index.0.sync_data()?;
            *synced = entries;
        }
        Ok(())
    }

    fn tail(&self) -> Tail {
        *self.0.tail.borrow()
    }

    fn append_new(
        &self,
        written: &mut u64,
        writer: WriterId,
        offset: u64,
        stage: Option<StageId>,
        bytes: &[u8],
    ) -> Result<()> {
        let known = written.saturating_sub(offset).min(bytes.len() as u64);
        let mut writer_end = offset.saturating_add(known);
        for chunk in bytes[known as usize..].chunks(MAX_CHUNK_BYTES) {
            writer_end = writer_end.saturating_add(chunk.len() as u64);
            self.write_chunk(writer, writer_end, stage, chunk)?;
            *written = writer_end;
        }
        Ok(())
    }

    fn write_chunk(
        &self,
        writer: WriterId,
        writer_end: u64,
        stage: Option<StageId>,
        chunk: &[u8],
    ) -> Result<()> {
        let Shared { text, index, limit, .. } = &*self.0;
        let tail = self.tail();
        if tail.closed {
            return Err(Error::Finished);
        }
        let start = tail.last.end();
        let reserve = if chunk.len() <= SHORT_MESSAGE_BYTES { RESERVE_BYTES } else { 0 };
        if start + tail.entries * ENTRY_BYTES + chunk.len() as u64 > limit.saturating_add(reserve) {
            return Err(Error::LogTooLarge(*limit));
        }

        let line_break: &[u8] = if tail.mid_line && tail.last.writer != writer { b"\n" } else { b"" };
        text.write_all_at(line_break, start)?;
        text.write_all_at(chunk, start + line_break.len() as u64)?;
        let newlines = line_break.len() + memchr::memchr_iter(b'\n', chunk).count();
        let last = Entry {
            writer,
            writer_end,
            start,
            len: (line_break.len() + chunk.len()) as u32,
            newlines: tail.last.newlines + newlines as u64,
            unix_millis: Timestamp::now().as_millisecond(),
            stage,
        };
        index.put(tail.entries, &last)?;
        let mid_line = !chunk.ends_with(b"\n");
        self.0.tail.send_replace(Tail { entries: tail.entries + 1, last, mid_line, closed: false });
        Ok(())
    }
}
