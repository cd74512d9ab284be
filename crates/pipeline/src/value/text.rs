//! Strings. Interpolation is done on the spot, so there is no separate `GString`.
//!
//! They are kept as UTF-8, but lengths and positions count UTF-16 units, as Java's do. UTF-8 cannot hold half
//! of an emoji, so U+FFFD stands for it.

use std::borrow::Cow;
use std::fmt;
use std::iter::repeat_n;
use std::ops::{Deref, Range};
use std::rc::Rc;

use super::heap;
use crate::error::{Error, Result};

const OVERHEAD_BYTES: usize = 32;

/// An immutable string that counts towards the build's memory.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Text {
    text: Rc<str>,
    length: usize,
}

impl Text {
    /// `length()`
    pub fn length(&self) -> usize {
        self.length
    }

    /// The bytes that finding a position may have to read.
    pub fn bytes_to_seek(&self) -> usize {
        if self.length == self.len() { 0 } else { self.len() }
    }

    /// As [`locate`], and at once if it is ASCII.
    pub fn locate(&self, position: usize) -> Range<usize> {
        let at = position.min(self.len());
        if self.bytes_to_seek() == 0 { at..at } else { locate(self, position) }
    }

    /// `substring(from, to)`
    pub fn slice(&self, from: i64, to: i64) -> Result<Cow<'_, str>> {
        if from < 0 || from > to || to > self.length as i64 {
            let message = format!("begin {from}, end {to}, length {}", self.length);
            return Err(Error::new("StringIndexOutOfBoundsException", message));
        }
        Ok(between(self, self.locate(from as usize), self.locate(to as usize)))
    }
}

/// `length()`
pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// The bytes of the emoji that a position cuts in half. Any other gives an empty range, at most at the end.
pub fn locate(text: &str, position: usize) -> Range<usize> {
    let head = &text.as_bytes()[..position.min(text.len())];
    if head.is_ascii() {
        return head.len()..head.len();
    }
    let mut left = position;
    for (at, letter) in text.char_indices() {
        match left.checked_sub(letter.len_utf16()) {
            Some(rest) => left = rest,
            None => return at..at + left * letter.len_utf8(),
        }
    }
    text.len()..text.len()
}

/// What a cut at a [located](locate) position leaves on each side of it.
pub fn half(cut: &Range<usize>) -> &'static str {
    if cut.is_empty() { "" } else { "\u{fffd}" }
}

fn between(text: &str, start: Range<usize>, end: Range<usize>) -> Cow<'_, str> {
    match text.get(start.end..end.start) {
        None => "".into(),
        Some(whole) if start.is_empty() && end.is_empty() => whole.into(),
        Some(whole) => [half(&start), whole, half(&end)].concat().into(),
    }
}

/// `take(count)`
pub fn take(text: &str, count: usize) -> Cow<'_, str> {
    between(text, 0..0, locate(text, count))
}

/// `drop(count)`
pub fn skip(text: &str, count: usize) -> Cow<'_, str> {
    between(text, locate(text, count), text.len()..text.len())
}

/// Each of Java's `char`s.
pub fn letters(text: &str) -> impl Iterator<Item = Text> {
    text.chars().flat_map(|letter| {
        let units = letter.len_utf16();
        repeat_n(Text::from(if units == 1 { letter } else { char::REPLACEMENT_CHARACTER }), units)
    })
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        heap::charge(OVERHEAD_BYTES + text.len());
        Self { text: text.into(), length: length(text) }
    }
}

impl From<char> for Text {
    fn from(letter: char) -> Self {
        Self::from(&*letter.encode_utf8(&mut [0; 4]))
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if Rc::strong_count(&self.text) == 1 {
            heap::refund(OVERHEAD_BYTES + self.text.len());
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}
