//! The last lines that some writers added to a log.

use std::io;

use jiff::Timestamp;

use super::{Log, WriterId};

/// Enough for the lines that anyone shows, unless they are very long.
const MAX_BYTES: u64 = 16 * 1024;

impl Log {
    /// Up to `count` lines that the `wanted` writers added `since` then, and the number of the last one.
    pub fn last_lines_by(
        &self,
        wanted: impl Fn(WriterId) -> bool,
        since: Timestamp,
        count: usize,
    ) -> io::Result<(Vec<String>, Option<u64>)> {
        let (mut chunks, mut room, mut last) = (Vec::new(), MAX_BYTES, None);
        for position in (0..self.tail().entries).rev() {
            let entry = self.0.index.get(position)?;
            if entry.unix_millis < since.as_millisecond() || room == 0 {
                break;
            }
            if wanted(entry.writer) {
                let text = self.text(entry.start.max(entry.end().saturating_sub(room))..entry.end())?;
                last.get_or_insert(entry.newlines + u64::from(!text.ends_with(b"\n")));
                room -= text.len() as u64;
                chunks.push(text);
            }
        }
        let text = Vec::from_iter(chunks.into_iter().rev().flatten());
        let text = String::from_utf8_lossy(&text);
        let lines = Vec::from_iter(text.trim_matches('\n').lines().map(String::from));
        Ok((lines[lines.len().saturating_sub(count)..].to_vec(), last))
    }
}
