//! Strings. Interpolation is done on the spot, so there is no separate `GString`.
//!
//! They are kept as UTF-8, but lengths and positions count UTF-16 units, as Java's do. UTF-8 cannot hold half
//! of an emoji, so U+FFFD stands for it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::iter::repeat_n;
use std::ops::{Deref, Range};
use std::rc::Rc;

use super::heap;
use crate::error::{Error, Result};

const OVERHEAD_BYTES: usize = 32;
/// A text of this size that is not ASCII gets an index, when a position is first looked for in it.
const INDEXED_BYTES: usize = 1024;
const UNITS_PER_MARK: usize = 128;

thread_local! {
    /// By the text's address. They are kept apart, so that no other value is larger for them.
    static INDEXES: RefCell<BTreeMap<usize, Vec<Mark>>> = RefCell::default();
}

/// A string that counts towards the build's memory. It never changes while it is shared.
#[derive(Clone)]
pub struct Text {
    text: Store,
    length: usize,
}

#[derive(Clone)]
enum Store {
    Exact(Rc<str>),
    /// It has been appended to, and has room for more.
    Roomy(Rc<String>),
}

impl Text {
    pub fn references(&self) -> usize {
        match &self.text {
            Store::Exact(text) => Rc::strong_count(text),
            Store::Roomy(text) => Rc::strong_count(text),
        }
    }

    /// Whether the two share their bytes.
    pub fn is(&self, other: &Self) -> bool {
        std::ptr::eq::<str>(&**self, &**other)
    }

    fn capacity(&self) -> usize {
        match &self.text {
            Store::Exact(text) => text.len(),
            Store::Roomy(text) => text.capacity(),
        }
    }

    /// The bytes that [`Self::append`] allocates, unless `more` fits. The spare quarter keeps a loop linear.
    pub fn room_to_append(&self, more: &str) -> Option<usize> {
        let needed = self.len() + more.len();
        (needed > self.capacity()).then_some(needed + needed / 4)
    }

    /// In place, if it is not shared and has the room.
    pub fn append(&mut self, more: &str) {
        let (room, length) = (self.room_to_append(more), self.length + length(more));
        if let (Store::Roomy(text), None) = (&mut self.text, room)
            && let Some(text) = Rc::get_mut(text)
        {
            text.push_str(more);
            self.length = length;
        } else if !more.is_empty() {
            let mut text = String::with_capacity(room.unwrap_or(self.capacity()));
            text.extend([&**self, more]);
            heap::charge(OVERHEAD_BYTES + text.capacity());
            *self = Self { text: Store::Roomy(text.into()), length };
        }
    }

    /// `length()`
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn is_ascii(&self) -> bool {
        self.length == self.len()
    }

    /// As [`locate`], but in constant time.
    pub fn locate(&self, position: usize) -> Range<usize> {
        if self.is_ascii() {
            return position.min(self.len())..position.min(self.len());
        }
        if self.len() < INDEXED_BYTES {
            return locate(self, position);
        }
        let near = INDEXES.with_borrow_mut(|indexes| {
            let marks = indexes.entry(self.as_ptr().addr()).or_default();
            mark_to_end(marks, self);
            marks[(position / UNITS_PER_MARK).min(marks.len() - 1)]
        });
        near.moved_to(self, position).cut(self, position)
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
    Mark::default().moved_to(text, position).cut(text, position)
}

/// The start of a character, from which to count.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub position: usize,
    pub byte: usize,
}

impl Mark {
    /// The character that `position` lies in, or the end. It takes as long as that is far away.
    pub fn moved_to(mut self, text: &str, position: usize) -> Self {
        while self.position > position
            && let Some(letter) = text[..self.byte].chars().next_back()
        {
            self = Self { position: self.position - letter.len_utf16(), byte: self.byte - letter.len_utf8() };
        }
        while let Some(letter) = text[self.byte..].chars().next()
            && self.position + letter.len_utf16() <= position
        {
            self = Self { position: self.position + letter.len_utf16(), byte: self.byte + letter.len_utf8() };
        }
        self
    }

    /// As [`locate`], for the position that it was moved to.
    pub fn cut(self, text: &str, position: usize) -> Range<usize> {
        let halved = text[self.byte..].chars().next().filter(|_| self.position < position);
        self.byte..self.byte + halved.map_or(0, char::len_utf8)
    }
}

/// Adds the marks that are missing, which after an append are only the last.
fn mark_to_end(marks: &mut Vec<Mark>, text: &Text) {
    for position in (marks.len() * UNITS_PER_MARK..=text.length).step_by(UNITS_PER_MARK) {
        marks.push(marks.last().copied().unwrap_or_default().moved_to(text, position));
    }
}

/// What a cut at a [located](locate) position leaves on each side of it.
pub fn half(cut: &Range<usize>) -> &'static str {
    if cut.is_empty() { "" } else { "\u{fffd}" }
}

pub fn between(text: &str, start: Range<usize>, end: Range<usize>) -> Cow<'_, str> {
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
        Self { text: Store::Exact(text.into()), length: length(text) }
    }
}

impl From<char> for Text {
    fn from(letter: char) -> Self {
        Self::from(&*letter.encode_utf8(&mut [0; 4]))
    }
}

impl Drop for Text {
    fn drop(&mut self) {
        if self.references() == 1 {
            heap::refund(OVERHEAD_BYTES + self.capacity());
            if self.len() >= INDEXED_BYTES && !self.is_ascii() {
                INDEXES.try_with(|indexes| indexes.borrow_mut().remove(&self.as_ptr().addr())).ok();
            }
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        match &self.text {
            Store::Exact(text) => text,
            Store::Roomy(text) => text,
        }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || **self == **other
    }
}

impl Eq for Text {}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// `a == b` for names, which are too short to be worth a call of `memcmp`.
#[inline]
pub fn is_same_name(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}
