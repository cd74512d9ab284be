//! The items behind lists and arrays, and the windows on them that `subList` gives.

use std::collections::VecDeque;
use std::ops::Range;

use super::heap::{Contents, Shared};
use super::{Text, Value};

#[derive(Default)]
pub(super) struct Sequence {
    pub values: VecDeque<Value>,
    /// How often its length changed.
    pub changes: u64,
    /// The type of an array's items.
    pub element: Option<Text>,
}

impl Contents for Sequence {
    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>()
    }
}

impl Sequence {
    /// Quick at either end.
    pub fn splice(&mut self, range: Range<usize>, new: Vec<Value>) {
        self.changes += u64::from(range.len() != new.len());
        self.values.drain(range.clone());
        self.values.rotate_left(range.start);
        new.into_iter().rev().for_each(|value| self.values.push_front(value));
        self.values.rotate_right(range.start);
    }
}

/// A part of a sequence. It is stale once that is resized by other means.
#[derive(Default)]
pub(super) struct Window {
    pub sequence: Shared<Sequence>,
    pub start: usize,
    pub len: usize,
    pub changes_seen: u64,
    /// The window that this one was cut from.
    pub outer: Option<Shared<Window>>,
}

impl Contents for Window {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl Window {
    pub fn is_stale(&self) -> bool {
        self.sequence.borrow().changes != self.changes_seen
    }

    /// Follows a change made through it, as do the windows around it.
    pub fn resize(window: &Shared<Self>, by: isize) {
        let mut next = Some(window.clone());
        while let Some(window) = next {
            next = window.update(|window| {
                window.len = window.len.saturating_add_signed(by);
                window.changes_seen = window.sequence.borrow().changes;
                window.outer.clone()
            });
        }
    }
}
