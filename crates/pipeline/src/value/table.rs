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

/// Sets the hash of a hole apart from Java's hashes, which have 32 bits.
const HOLE: u64 = 1 << 62;

/// So that each change takes constant time, a removal leaves a hole and a sorted table adds at its end. The next
/// reader that needs to then tidies up.
#[derive(Clone, Default)]
pub(super) struct Table {
    /// `None` is a hole. The last entry is never one.
    entries: IndexMap<Key, Option<Value>, foldhash::fast::RandomState>,
    holes: usize,
    /// How many of the holes come before all entries.
    leading_holes: usize,
    /// It is a `TreeMap` or a `TreeSet`.
    pub is_sorted: bool,
    is_disordered: bool,
    /// Gives each hole a key of its own.
    removals: u64,
}

#[derive(Clone)]
pub(super) struct Key {
    pub value: Value,
    hash: u64,
}

impl Contents for Table {
    fn bytes(&self) -> usize {
        self.entries.capacity() * (size_of::<(Key, Value)>() + 2 * size_of::<usize>())
    }
}

impl Table {
    pub fn sorted() -> Self {
        Self { is_sorted: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.entries.len() - self.holes
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.entries.get(key)?.as_ref()
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.entries.get(&Named(name))?.as_ref()
    }

    /// Whether a copy is what putting its entries one by one would make. Other keys may have changed since.
    pub fn has_only_strings(&self) -> bool {
        !self.is_sorted && self.entries.keys().all(|key| matches!(key.value, Value::Str(_)))
    }

    /// Whether it must be tidied before `at` can find this index.
    pub fn hides(&self, index: usize) -> bool {
        self.is_disordered || index > 0 && self.holes > self.leading_holes
    }

    pub fn at(&self, index: usize) -> Option<(&Key, &Value)> {
        let (key, value) = self.entries.get_index(self.leading_holes.checked_add(index)?)?;
        Some((key, value.as_ref()?))
    }

    /// The keys that have this hash, one of which may equal the value that it is from.
    pub fn keys_with(&self, hash: u64) -> Vec<Key> {
        let probe = Probe { hash, found: RefCell::default() };
        self.entries.get(&probe);
        probe.found.into_inner()
    }

    pub fn insert(&mut self, key: Key, value: Value) -> Option<Value> {
        self.is_disordered |= self.is_sorted
            && !self.entries.contains_key(&key)
            && self.entries.last().is_some_and(|(last, _)| order(last, &key).is_gt());
        self.entries.insert(key, Some(value)).flatten()
    }

    /// Moves the newest entry, where only the Jenkinsfile's code knows the order.
    pub fn move_last_to(&mut self, index: usize) {
        self.is_disordered = false;
        self.tidy();
        let last = self.len() - 1;
        self.entries.move_index(last, index.min(last));
    }

    pub fn remove(&mut self, key: &Key) -> Option<Value> {
        let (index, _, value) = self.entries.get_full_mut(key)?;
        let value = value.take();
        self.removals += 1;
        self.holes += 1;
        drop(self.entries.replace_index(index, Key::with_hash(Value::Null, HOLE | self.removals)));
        while self.entries.get_index(self.leading_holes).is_some_and(|(_, value)| value.is_none()) {
            self.leading_holes += 1;
        }
        if self.holes > self.len() {
            self.tidy();
        }
        while self.entries.last().is_some_and(|(_, value)| value.is_none()) {
            self.entries.pop();
            self.holes -= 1;
        }
        value
    }

    /// Asks about each entry in turn.
    pub fn retain(&mut self, mut keeps: impl FnMut() -> bool) {
        self.tidy();
        self.entries.retain(|_, _| keeps());
    }

    pub fn tidy(&mut self) {
        self.entries.retain(|_, value| value.is_some());
        if self.is_disordered {
            self.entries.sort_by(|a, _, b, _| order(a, b));
        }
        (self.holes, self.leading_holes, self.is_disordered) = (0, 0, false);
    }
}

/// Objects stay as they were put. Going by class first makes the order total, whatever the keys are.
fn order(a: &Key, b: &Key) -> Ordering {
    let [first, second] =
        [a, b].map(|key| (!matches!(key.value, Value::Native(_))).then(|| key.value.class_name()));
    first.cmp(&second).then_with(|| plain_order(&a.value, &b.value).unwrap_or(Ordering::Equal))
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

/// Matches a string, without the cost of making one.
#[derive(Hash)]
struct Named<'a>(&'a str);

impl Equivalent<Key> for Named<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        matches!(&key.value, Value::Str(text) if **text == *self.0)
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
