//! The hash table behind maps and sets.
//!
//! It runs none of the Jenkinsfile's code. To it, two keys are one only if they are the same plain value or the
//! same object; the map first finds the key that an equal list or object was stored under.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexMap};

use super::Value;
use super::compare::plain_order;
use super::heap::Contents;

#[derive(Default)]
pub(super) struct Table {
    entries: IndexMap<Key, Entry>,
    /// It is a `TreeMap` or a `TreeSet`.
    pub is_sorted: bool,
    /// Changes leave the order to the next reader, so that each takes constant time.
    pub is_disordered: bool,
    /// How often a key came or went.
    pub changes: u64,
}

struct Entry {
    value: Value,
    arrival: u64,
}

#[derive(Clone)]
pub(super) struct Key {
    pub value: Value,
    hash: u64,
}

impl Contents for Table {
    fn bytes(&self) -> usize {
        self.entries.capacity() * (size_of::<(Key, Entry)>() + 2 * size_of::<usize>())
    }
}

impl Table {
    pub fn sorted() -> Self {
        Self { is_sorted: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.entries.get(key).map(|entry| &entry.value)
    }

    /// Indices follow the order only after `put_in_order`.
    pub fn at(&self, index: usize) -> Option<(&Key, &Value)> {
        self.entries.get_index(index).map(|(key, entry)| (key, &entry.value))
    }

    /// The keys that have this hash, one of which may equal the value that it is from.
    pub fn keys_with(&self, hash: u64) -> Vec<Key> {
        let probe = Probe { hash, found: RefCell::default() };
        self.entries.get(&probe);
        probe.found.into_inner()
    }

    pub fn insert(&mut self, key: Key, value: Value) -> Option<Value> {
        if let Some(entry) = self.entries.get_mut(&key) {
            return Some(std::mem::replace(&mut entry.value, value));
        }
        self.changes += 1;
        self.is_disordered |= self.is_sorted;
        self.entries.insert(key, Entry { value, arrival: self.changes });
        None
    }

    /// Moves the newest entry, where only the Jenkinsfile's code knows the order.
    pub fn move_last_to(&mut self, index: usize) {
        let last = self.len() - 1;
        self.entries.move_index(last, index.min(last));
        self.entries.values_mut().zip(0..).for_each(|(entry, arrival)| entry.arrival = arrival);
        self.is_disordered = false;
    }

    pub fn remove(&mut self, key: &Key) -> Option<Value> {
        let (index, _, entry) = self.entries.swap_remove_full(key)?;
        self.changes += 1;
        self.is_disordered |= index < self.len();
        Some(entry.value)
    }

    /// Asks about each entry in turn.
    pub fn retain(&mut self, mut keeps: impl FnMut() -> bool) {
        let before = self.len();
        self.entries.retain(|_, _| keeps());
        self.changes += u64::from(self.len() != before);
    }

    pub fn put_in_order(&mut self) {
        let by_key = |a: &Key, b: &Key| self.is_sorted.then(|| plain_order(&a.value, &b.value)).flatten();
        self.entries.sort_by(|a, first, b, second| {
            by_key(a, b).unwrap_or(Ordering::Equal).then(first.arrival.cmp(&second.arrival))
        });
        self.is_disordered = false;
    }
}

impl Key {
    /// For a value that equals only itself.
    pub fn new(value: Value) -> Self {
        let hash = match &value {
            Value::Closure(closure) => std::rc::Rc::as_ptr(closure).addr() as u64,
            Value::Native(native) => std::rc::Rc::as_ptr(native).addr() as u64,
            Value::Str(_) => 0,
            other => other.plain_hash_code().unwrap_or_default() as u64,
        };
        Self { value, hash }
    }

    pub fn with_hash(value: Value, hash: u64) -> Self {
        Self { value, hash }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && self.value.is(&other.value)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Strings that share Java's hash are easily made.
        match self.value.as_str() {
            Some(text) => text.hash(state),
            None => self.hash.hash(state),
        }
    }
}

/// Matches no key, and notes those that it is shown.
struct Probe {
    hash: u64,
    found: RefCell<Vec<Key>>,
}

impl Hash for Probe {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash.hash(state);
    }
}

impl Equivalent<Key> for Probe {
    fn equivalent(&self, key: &Key) -> bool {
        self.found.borrow_mut().extend((key.hash == self.hash).then(|| key.clone()));
        false
    }
}
