//! Reading a log: as a stream of bytes, or as lines with their numbers, times and stages.

use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytes::Bytes;
use futures::{Stream, stream};
use jiff::Timestamp;

use super::Log;
use crate::StageId;

const READ_BYTES: u64 = 256 * 1024;
const MAX_LINE_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// Counts from 1.
    pub number: u64,
    /// Where the line starts in the log's text.
    pub offset: u64,
    /// When its first byte was stored.
    pub time: Timestamp,
    pub stage: Option<StageId>,
    /// The first 16 KiB, without the newline.
    pub text: Vec<u8>,
    pub truncated: bool,
}

impl Line {
    fn extend(&mut self, piece: &[u8]) {
        let room = MAX_LINE_BYTES - self.text.len();
        self.truncated |= piece.len() > room;
        self.text.extend_from_slice(&piece[..piece.len().min(room)]);
    }
}

impl Log {
    /// The text from `offset` until the build has finished.
    pub fn follow(&self, offset: u64) -> impl Stream<Item = io::Result<Bytes>> + Send + use<> {
        self.bytes(offset..u64::MAX)
    }

    /// A range of the text, waiting for whatever part of it the build may still write.
    pub fn bytes(&self, range: Range<u64>) -> impl Stream<Item = io::Result<Bytes>> + Send + use<> {
        stream::try_unfold((self.clone(), range), |(log, range)| async move {
            if range.is_empty() || !log.grown_past(range.start).await {
                return Ok(None);
            }
            let end = range.end.min(log.size()).min(range.start + READ_BYTES);
            let reader = log.clone();
            let bytes = tokio::task::spawn_blocking(move || reader.text(range.start..end)).await??;
            Ok(Some((bytes.into(), (log, end..range.end))))
        })
    }

    /// What the `wanted` stages wrote in the first part of a range, and where the rest of the range starts.
    pub fn text_of(
        &self,
        range: Range<u64>,
        wanted: impl Fn(Option<StageId>) -> bool,
    ) -> io::Result<(Vec<u8>, u64)> {
        let (index, entries) = (&self.0.index, self.tail().entries);
        let (end, mut text) = (range.end.min(range.start + READ_BYTES), Vec::new());
        for position in index.search(entries, |entry| entry.end() > range.start)?..entries {
            let entry = index.get(position)?;
            if entry.start >= end {
                break;
            }
            if wanted(entry.stage) {
                text.extend(self.text(entry.start.max(range.start)..entry.end().min(end))?);
            }
        }
        Ok((text, end))
    }

    /// Waits until the text is longer than `size`. False if the build finished first.
    pub async fn grown_past(&self, size: u64) -> bool {
        let mut tail = self.0.tail.subscribe();
        let tail = tail.wait_for(|tail| tail.last.end() > size || tail.closed).await;
        tail.is_ok_and(|tail| tail.last.end() > size)
    }

    /// The number of lines, counting a last one that has no newline yet.
    pub fn line_count(&self) -> u64 {
        let tail = self.tail();
        tail.last.newlines + u64::from(tail.mid_line)
    }

    /// Up to `count` lines from number `first`. Only the chunks that hold them are read.
    pub fn lines(&self, first: u64, count: usize) -> io::Result<Vec<Line>> {
        self.lines_of(first, count, |_| true)
    }

    /// Like [`Self::lines`], of the `wanted` stages alone.
    pub fn lines_of(
        &self,
        mut first: u64,
        count: usize,
        wanted: impl Fn(Option<StageId>) -> bool,
    ) -> io::Result<Vec<Line>> {
        let (index, entries) = (&self.0.index, self.tail().entries);
        let from = index.search(entries, |entry| entry.newlines + 1 >= first)?;
        let mut number = if from == 0 { 1 } else { index.get(from - 1)?.newlines + 1 };
        let mut lines: Vec<Line> = Vec::new();
        let mut has_skipped = false;
        for position in from..entries {
            let entry = index.get(position)?;
            if !wanted(entry.stage) {
                (number, has_skipped) = (entry.newlines + 1, true);
                continue;
            }
            // A chunk may begin by ending the line that another stage left open.
            if std::mem::take(&mut has_skipped) && self.text(entry.start - 1..entry.start)? != b"\n" {
                first = first.max(number + 1);
            }
            let inside_one_line = entry.newlines + 1 == number;
            if inside_one_line && lines.last().is_some_and(|line| line.number == number && line.truncated) {
                continue;
            }
            let time = Timestamp::from_millisecond(entry.unix_millis).map_err(io::Error::other)?;
            let mut offset = entry.start;
            for piece in self.text(entry.start..entry.end())?.split_inclusive(|&byte| byte == b'\n') {
                if number >= first && lines.last().is_none_or(|line| line.number != number) {
                    if lines.len() == count {
                        return Ok(lines);
                    }
                    let stage = entry.stage;
                    lines.push(Line { number, offset, time, stage, text: Vec::new(), truncated: false });
                }
                let whole = piece.strip_suffix(b"\n");
                if let Some(line) = lines.last_mut().filter(|line| line.number == number) {
                    line.extend(whole.unwrap_or(piece));
                }
                number += u64::from(whole.is_some());
                offset += piece.len() as u64;
            }
        }
        Ok(lines)
    }

    /// Where to start reading to get the last `count` lines of the `wanted` stages that come before
    /// line `before`. It reads no text, and so can be a few lines off where the stages take turns.
    pub fn rewind(
        &self,
        before: u64,
        mut count: u64,
        wanted: impl Fn(Option<StageId>) -> bool,
    ) -> io::Result<u64> {
        let (index, entries) = (&self.0.index, self.tail().entries);
        let last = index.search(entries, |entry| entry.newlines + 1 >= before)?;
        let mut end = before.min(self.line_count() + 1);
        for position in (1..entries.min(last + 1)).rev() {
            let start = index.get(position - 1)?.newlines + 1;
            if wanted(index.get(position)?.stage) {
                if end - start >= count {
                    break;
                }
                count -= end - start;
            }
            end = start;
        }
        Ok(end.saturating_sub(count).max(1))
    }

    pub(super) fn text(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut buffer = vec![0; (range.end - range.start) as usize];
        self.0.text.read_exact_at(&mut buffer, range.start)?;
        Ok(buffer)
    }
}
