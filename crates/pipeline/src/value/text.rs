//! Strings. Interpolation is done on the spot, so there is no separate `GString`.
//!
//! They are kept as UTF-8, but lengths and positions count UTF-16 units, as Java's do.

use std::fmt;
use std::ops::Deref;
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

    /// The byte at a position, or the end.
    pub fn offset(&self, position: usize) -> Result<usize> {
        if self.bytes_to_seek() == 0 { Ok(position.min(self.len())) } else { offset(self, position) }
    }

    /// `substring(from, to)`
    pub fn slice(&self, from: i64, to: i64) -> Result<&str> {
        if from < 0 || from > to || to > self.length as i64 {
            let message = format!("begin {from}, end {to}, length {}", self.length);
            return Err(Error::new("StringIndexOutOfBoundsException", message));
        }
        Ok(&self[self.offset(from as usize)?..self.offset(to as usize)?])
    }
}

/// `length()`
pub fn length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// The byte at a position, or the end.
pub fn offset(text: &str, position: usize) -> Result<usize> {
    let head = &text.as_bytes()[..position.min(text.len())];
    if head.is_ascii() {
        return Ok(head.len());
    }
    let mut left = position;
    for (at, letter) in text.char_indices() {
        if left == 0 {
            return Ok(at);
        }
        left = left.checked_sub(letter.len_utf16()).ok_or_else(|| halved(letter))?;
    }
    Ok(text.len())
}

/// Each of Java's `char`s.
pub fn letters(text: &str) -> impl Iterator<Item = Result<Text>> {
    text.chars().map(|letter| if letter.len_utf16() == 1 { Ok(letter.into()) } else { Err(halved(letter)) })
}

fn halved(letter: char) -> Error {
    Error::unsupported(
        format!("Cutting '{letter}' into the two halves that Java counts it as"),
        "Take characters with a pattern, as in text.find(/(?s).{0,50}/) or text.findAll(/./)",
    )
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
