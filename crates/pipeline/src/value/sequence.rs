//! The items behind lists and arrays, and the windows on them that `subList` gives.

use std::collections::VecDeque;
use std::mem::replace;
use std::ops::Range;

use super::heap::{Contents, Shared};
use super::{Text, Value, Width};

#[derive(Default)]
pub(super) struct Sequence {
    values: VecDeque<Value>,
    /// The items of a `byte[]`, which as values would take 32 times the room.
    packed: Option<Box<[u8]>>,
    /// How often its length changed.
    pub changes: u64,
    /// The type of an array's items.
    pub element: Option<Text>,
}

impl Contents for Sequence {
    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.packed().map_or(0, <[u8]>::len)
    }
}

impl Sequence {
    pub fn new(items: Vec<Value>, element: Option<Text>) -> Self {
        Self { values: items.into(), element, ..Self::default() }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { packed: Some(bytes.into()), element: Some("byte".into()), ..Self::default() }
    }

    pub fn packed(&self) -> Option<&[u8]> {
        self.packed.as_deref()
    }

    pub fn len(&self) -> usize {
        self.packed().map_or(self.values.len(), <[u8]>::len)
    }

    pub fn get(&self, index: usize) -> Option<Value> {
        match self.packed() {
            Some(bytes) => bytes.get(index).map(unpack),
            None => self.values.get(index).cloned(),
        }
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.packed()
            .map_or_else(|| self.values.iter().cloned().collect(), |bytes| bytes.iter().map(unpack).collect())
    }

    pub fn replace(&mut self, index: usize, item: Value) -> Option<Value> {
        match &mut self.packed {
            Some(bytes) => Some(unpack(&replace(bytes.get_mut(index)?, pack(&item)))),
            None => Some(replace(self.values.get_mut(index)?, item)),
        }
    }

    pub fn push(&mut self, item: Value) {
        self.changes += 1;
        self.values.push_back(item);
    }

    /// Quick at either end. An array keeps its length.
    pub fn splice(&mut self, range: Range<usize>, new: Vec<Value>) {
        if let Some(bytes) = &mut self.packed {
            return bytes[range].iter_mut().zip(&new).for_each(|(byte, item)| *byte = pack(item));
        }
        self.changes += u64::from(range.len() != new.len());
        if range.start == self.values.len() {
            return self.values.extend(new);
        }
        self.values.drain(range.clone());
        self.values.rotate_left(range.start);
        new.into_iter().rev().for_each(|value| self.values.push_front(value));
        self.values.rotate_right(range.start);
    }
}

fn pack(item: &Value) -> u8 {
    item.as_int().unwrap_or_default() as u8
}

fn unpack(byte: &u8) -> Value {
    Value::whole(byte.cast_signed().into(), Width::Byte)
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
