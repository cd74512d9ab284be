//! Maps.

use std::cell::Ref;
use std::cmp::Ordering;
use std::rc::Rc;

use super::heap::Shared;
use super::table::{Key, Table};
use super::{Closure, Flavor, Value};
use crate::error::{Error, Result};
use crate::runtime::Context;

/// A map, in the order of insertion unless it is sorted. Clones share their entries.
///
/// Its own methods suit keys that are strings or numbers, and change even a frozen map. For the Jenkinsfile's
/// keys there are [`Context::lookup`], [`Context::put`] and [`Context::delete`].
#[derive(Clone, Default)]
pub struct Map {
    pub(super) table: Shared<Table>,
    pub flavor: Flavor,
    /// Makes the value of a key that is read and absent, after `withDefault`.
    pub fallback: Option<Rc<Closure>>,
    pub(super) is_frozen: bool,
}

impl Map {
    pub(super) fn of(table: Shared<Table>) -> Self {
        Self { table, flavor: Flavor::Plain, fallback: None, is_frozen: false }
    }

    /// An empty map that keeps its keys in order.
    pub fn sorted() -> Self {
        Self::of(Shared::new(Table::sorted()))
    }

    /// An empty map that orders its keys as this one does.
    pub fn similar(&self) -> Self {
        if self.is_sorted() { Self::sorted() } else { Self::default() }
    }

    /// The same entries, which the Jenkinsfile cannot change through this map.
    pub fn frozen(&self) -> Self {
        Self { is_frozen: true, ..self.clone() }
    }

    /// The same entries, seen with a closure that makes the missing ones.
    pub fn with_fallback(&self, fallback: Rc<Closure>) -> Self {
        Self { fallback: Some(fallback), ..self.clone() }
    }

    pub fn is_sorted(&self) -> bool {
        self.table.borrow().is_sorted
    }

    /// Whether it is a `LinkedHashMap` like any other.
    pub fn is_plain(&self) -> bool {
        !self.is_frozen && !self.is_sorted() && self.fallback.is_none() && self.flavor == Flavor::Plain
    }

    pub fn is_frozen(&self) -> bool {
        self.is_frozen
    }

    pub fn check_changeable(&self) -> Result<()> {
        if self.is_frozen {
            Err(Error::unchangeable("This map cannot be changed. Change a copy, such as [:] + map."))
        } else {
            Ok(())
        }
    }

    pub fn len(&self) -> usize {
        self.table.borrow().len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, key: impl Sought) -> Option<Value> {
        key.find_in(self)
    }

    pub fn contains(&self, key: impl Sought) -> bool {
        self.get(key).is_some()
    }

    pub fn insert(&self, key: impl Into<Value>, value: impl Into<Value>) -> Option<Value> {
        let (key, value) = (Key::new(key.into()), value.into());
        self.table.update(|table| table.insert(key, value))
    }

    pub fn remove(&self, key: impl Into<Value>) -> Option<Value> {
        let key = Key::new(key.into());
        self.table.update(|table| table.remove(&key))
    }

    /// A copy of the entries, safe to hold while the Jenkinsfile's code runs.
    pub fn entries(&self) -> Vec<(Value, Value)> {
        let mut entries = Vec::with_capacity(self.len());
        entries.extend((0..).map_while(|index| self.entry(index)));
        entries
    }

    pub fn entry(&self, index: usize) -> Option<(Value, Value)> {
        self.ready_for(index).at(index).map(|(key, value)| (key.value.clone(), value.clone()))
    }

    pub fn is(&self, other: &Self) -> bool {
        self.table.is(&other.table) && self.is_frozen == other.is_frozen
    }

    /// How many values share its entries. `None` if a copy would be of another kind, or it is sorted.
    pub fn references(&self) -> Option<usize> {
        self.is_plain().then(|| self.table.references())
    }

    fn ready_for(&self, index: usize) -> Ref<'_, Table> {
        if self.table.borrow().hides(index) {
            self.table.update(Table::tidy);
        }
        self.table.borrow()
    }
}

/// A key to look for.
pub trait Sought {
    fn find_in(self, map: &Map) -> Option<Value>;
}

impl Sought for &str {
    fn find_in(self, map: &Map) -> Option<Value> {
        map.table.borrow().named(self).cloned()
    }
}

impl Sought for &Value {
    fn find_in(self, map: &Map) -> Option<Value> {
        match self {
            Value::Str(text) => map.get(&**text),
            other => map.table.borrow().get(&Key::new(other.clone())).cloned(),
        }
    }
}

impl<K: Into<Value>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let map = Self::default();
        entries.into_iter().for_each(|(key, value)| drop(map.insert(key, value)));
        map
    }
}

/// Where a value is, or would be, among a map's keys.
struct Spot {
    key: Key,
    /// The place of a new key that only its `compareTo` can put in order.
    index: Option<usize>,
}

impl Context<'_> {
    pub fn lookup(&mut self, map: &Map, key: &Value) -> Result<Option<Value>> {
        if let Value::Str(text) = key
            && !map.is_sorted()
        {
            return self.spend(1 + text.len() / 4096).map(|()| map.get(&**text));
        }
        let Spot { key, .. } = self.spot_for(map, key)?;
        Ok(map.table.borrow().get(&key).cloned())
    }

    /// A key's value. A map with a default gains the key if it lacks it.
    pub fn value_for_key(&mut self, map: &Map, key: &Value) -> Result<Value> {
        match (self.lookup(map, key)?, &map.fallback) {
            (None, Some(fallback)) => {
                let made = self.call(fallback, &std::slice::from_ref(key)[..fallback.arity().min(1)])?;
                self.put(map, key, made.clone()).map(|_| made)
            }
            (found, _) => Ok(found.into()),
        }
    }

    /// Gives the value that the key had. In a map from `readJSON`, null removes the key.
    pub fn put(&mut self, map: &Map, key: &Value, value: Value) -> Result<Option<Value>> {
        if map.flavor == Flavor::Json && value.is_null() {
            return self.delete(map, key);
        }
        map.check_changeable()?;
        let Spot { key, index } = self.spot_for(map, key)?;
        Ok(map.table.update(|table| {
            let old = table.insert(key, value);
            index.into_iter().for_each(|index| table.move_last_to(index));
            old
        }))
    }

    pub fn put_all(&mut self, map: &Map, more: &Map) -> Result<()> {
        map.check_changeable()?;
        self.reserve(more.len() * size_of::<(Value, Value)>())?;
        if map.is_empty() && map.is_plain() && more.table.borrow().has_only_strings() {
            let copy = more.table.borrow().clone();
            map.table.update(|table| *table = copy);
            return Ok(());
        }
        more.entries().into_iter().try_for_each(|(key, value)| self.put(map, &key, value).map(drop))
    }

    /// Gives the value that the key had.
    pub fn delete(&mut self, map: &Map, key: &Value) -> Result<Option<Value>> {
        map.check_changeable()?;
        let Spot { key, .. } = self.spot_for(map, key)?;
        Ok(map.table.update(|table| table.remove(&key)))
    }

    fn spot_for(&mut self, map: &Map, value: &Value) -> Result<Spot> {
        self.spend(1 + value.as_str().map_or(0, |text| text.len() / 4096))?;
        if map.is_sorted() {
            return self.sorted_spot_for(map, value);
        }
        let Some(hash) = self.hash_of_contents(value)? else {
            return Ok(Spot { key: Key::new(value.clone()), index: None });
        };
        let candidates = map.table.borrow().keys_with(hash as u64);
        for key in candidates {
            if self.is_same(value, &key.value)? {
                return Ok(Spot { key, index: None });
            }
        }
        Ok(Spot { key: Key::with_hash(value.clone(), hash as u64), index: None })
    }

    fn sorted_spot_for(&mut self, map: &Map, value: &Value) -> Result<Spot> {
        let known = map.table.borrow().at(0).map_or_else(|| value.clone(), |(key, _)| key.value.clone());
        self.compare_to(value, &known)?;
        if !matches!(value, Value::Native(_) | Value::Decimal(_)) {
            return Ok(Spot { key: Key::new(value.clone()), index: None });
        }
        self.reserve(map.len())?;
        let (mut low, mut high) = (0, map.len());
        while low < high {
            let middle = low.midpoint(high);
            let Some(key) = map.ready_for(middle).at(middle).map(|(key, _)| key.clone()) else { break };
            match self.compare_to(value, &key.value)? {
                Ordering::Equal => return Ok(Spot { key, index: None }),
                Ordering::Less => high = middle,
                Ordering::Greater => low = middle + 1,
            }
        }
        Ok(Spot { key: Key::new(value.clone()), index: Some(low) })
    }
}
