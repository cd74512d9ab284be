//! Lists, arrays, sets, and the views of a list or a map.

use std::borrow::Cow;
use std::ops::Range;

use super::heap::{Contents, Shared};
use super::sequence::{Sequence, Window};
use super::table::Table;
use super::{Flavor, Map, Text, Value};
use crate::builtins;
use crate::error::{Error, Result};
use crate::runtime::Context;

/// Anything that holds items in an order, which is all that a step needs to know. Clones share their items.
#[derive(Clone)]
pub struct List {
    source: Source,
    pub flavor: Flavor,
    access: Access,
}

#[derive(Clone)]
enum Source {
    Fixed(Store),
    /// A view of a map, until [`Context::detach`] swaps a copy in.
    View(Shared<Option<Store>>),
}

impl Contents for Option<Store> {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

#[derive(Clone)]
enum Store {
    List(Shared<Sequence>),
    Array(Shared<Sequence>),
    Window(Shared<Window>),
    Table(Shared<Table>, Part),
}

/// What is seen of a hash table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// It is a set's own.
    Members,
    Keys,
    Values,
    Entries,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Open,
    FixedSize,
    Frozen,
}

impl List {
    fn new(store: Store, access: Access) -> Self {
        let source = match store {
            Store::Table(_, part) if part != Part::Members => Source::View(Shared::new(Some(store))),
            _ => Source::Fixed(store),
        };
        Self { source, flavor: Flavor::Plain, access }
    }

    #[inline]
    fn store(&self) -> Cow<'_, Store> {
        match &self.source {
            Source::Fixed(store) => Cow::Borrowed(store),
            Source::View(view) => {
                Cow::Owned(view.borrow().clone().unwrap_or_else(|| Store::List(Shared::default())))
            }
        }
    }

    /// Its items, if it is an `ArrayList` like any other.
    fn as_plain(&self) -> Option<&Shared<Sequence>> {
        match &self.source {
            Source::Fixed(Store::List(items))
                if self.access == Access::Open && self.flavor == Flavor::Plain =>
            {
                Some(items)
            }
            _ => None,
        }
    }

    pub fn is_plain(&self) -> bool {
        self.as_plain().is_some()
    }

    /// An array of a type such as `String` or `int`.
    pub fn array(element: &str, items: Vec<Value>) -> Self {
        let sequence = Sequence::new(items, Some(element.into()));
        Self::new(Store::Array(Shared::new(sequence)), Access::FixedSize)
    }

    /// A `byte[]`.
    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::new(Store::Array(Shared::new(Sequence::of_bytes(bytes))), Access::FixedSize)
    }

    /// Its bytes, if it was made of them.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let Store::Array(sequence) = &*self.store() else { return None };
        sequence.borrow().packed().map(<[u8]>::to_vec)
    }

    /// A live view of a map. With [`Part::Members`] it is a set, which keeps its members in that map.
    pub fn view(map: &Map, part: Part) -> Self {
        Self::new(
            Store::Table(map.table.clone(), part),
            if map.is_frozen { Access::Frozen } else { Access::Open },
        )
    }

    pub fn flavored(self, flavor: Flavor) -> Self {
        Self { flavor, ..self }
    }

    /// The same items, which the Jenkinsfile cannot change through this list.
    pub fn frozen(&self) -> Self {
        Self { access: Access::Frozen, ..self.clone() }
    }

    /// An array's items, seen as a list that cannot grow or shrink.
    pub fn unwrapped(&self) -> Self {
        match &*self.store() {
            Store::Array(sequence) => Self::new(Store::List(sequence.clone()), Access::FixedSize),
            _ => self.clone(),
        }
    }

    /// `subList`, of a range that lies within it.
    pub fn window(&self, range: Range<usize>) -> Self {
        let Some((sequence, start)) = self.sequence() else { return self.to_vec()[range].to_vec().into() };
        let changes_seen = sequence.borrow().changes;
        let outer = if let Store::Window(outer) = &*self.store() { Some(outer.clone()) } else { None };
        let window = Window { sequence, start: start + range.start, len: range.len(), changes_seen, outer };
        Self::new(Store::Window(Shared::new(window)), self.access)
    }

    /// Whether its items can be added, removed and replaced by position.
    pub fn is_list(&self) -> bool {
        matches!(*self.store(), Store::List(_) | Store::Window(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(*self.store(), Store::Array(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(*self.store(), Store::Table(_, part) if part != Part::Values)
    }

    /// Whether it is a map's `keySet()`, `values()` or `entrySet()`.
    pub fn is_view_of_map(&self) -> bool {
        matches!(*self.store(), Store::Table(_, part) if part != Part::Members)
    }

    pub fn is_sorted_set(&self) -> bool {
        self.keyed().is_some_and(|map| map.is_sorted())
    }

    pub fn is_frozen(&self) -> bool {
        self.access == Access::Frozen
    }

    /// The type of an array's items.
    pub fn element(&self) -> Option<Text> {
        self.sequence()?.0.borrow().element.clone()
    }

    /// The simple name of its class, if it is no array.
    pub(super) fn class_name(&self) -> &'static str {
        match (&*self.store(), self.access) {
            (Store::Array(_), _) => "Object[]",
            (Store::Table(_, Part::Values), _) => "LinkedValues",
            (Store::Table(..), Access::Frozen) => "UnmodifiableSet",
            (Store::Table(_, Part::Keys), _) => "LinkedKeySet",
            (Store::Table(_, Part::Entries), _) => "LinkedEntrySet",
            (Store::Table(..), _) if self.is_sorted_set() => "TreeSet",
            (Store::Table(..), _) => "LinkedHashSet",
            (_, Access::Frozen) => "UnmodifiableRandomAccessList",
            (Store::Window(_), _) => "SubList",
            _ if self.flavor == Flavor::Linked => "LinkedList",
            _ => "ArrayList",
        }
    }

    pub fn len(&self) -> usize {
        match &*self.store() {
            Store::List(sequence) | Store::Array(sequence) => sequence.borrow().len(),
            Store::Window(window) => window.borrow().len,
            Store::Table(table, _) => table.borrow().len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn get(&self, index: usize) -> Option<Value> {
        match &*self.store() {
            Store::List(sequence) | Store::Array(sequence) => sequence.borrow().get(index),
            Store::Window(window) => {
                let window = window.borrow();
                (index < window.len).then(|| window.sequence.borrow().get(window.start + index))?
            }
            Store::Table(table, part) => {
                let map = self.map_of(table);
                let (key, value) = map.entry(index)?;
                Some(match part {
                    Part::Members | Part::Keys => key,
                    Part::Values => value,
                    Part::Entries => builtins::entry(&map, key, value),
                })
            }
        }
    }

    /// A copy of the items, safe to hold while the Jenkinsfile's code runs. That of a `byte[]` is far larger than
    /// it, so use [`Context::items`] on what may be one.
    pub fn to_vec(&self) -> Vec<Value> {
        match &*self.store() {
            Store::List(sequence) | Store::Array(sequence) => sequence.borrow().to_vec(),
            _ => (0..).map_while(|index| self.get(index)).collect(),
        }
    }

    /// For a list of the interpreter's own. To the Jenkinsfile's, add with [`Context::add`].
    pub fn push(&self, item: Value) {
        match self.as_plain() {
            Some(items) => items.update(|items| items.push(item)),
            None => self.splice(self.len()..self.len(), vec![item]),
        }
    }

    /// Replaces the items in a range that lies within a list or an array, whoever may change it.
    pub fn splice(&self, range: Range<usize>, new: Vec<Value>) {
        let Some((sequence, start)) = self.sequence().filter(|_| self.check_current().is_ok()) else {
            return;
        };
        let growth = new.len() as isize - range.len() as isize;
        sequence.update(|sequence| sequence.splice(start + range.start..start + range.end, new));
        if let Store::Window(window) = &*self.store() {
            Window::resize(window, growth);
        }
    }

    /// Replaces an item of a list or an array, whoever may change it.
    pub fn replace(&self, index: usize, item: Value) -> Option<Value> {
        let (sequence, start) = self.sequence()?;
        sequence.update(|sequence| sequence.replace(start + index, item))
    }

    /// Keeps the items whose flag is set, whoever may change it.
    pub fn retain(&self, flags: impl IntoIterator<Item = bool>) {
        let mut flags = flags.into_iter();
        let mut keeps = || flags.next().unwrap_or(true);
        match &*self.store() {
            Store::Table(table, _) => table.update(|table| table.retain(keeps)),
            _ => self.splice(0..self.len(), self.to_vec().into_iter().filter(|_| keeps()).collect()),
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.access == other.access
            && match (&*self.store(), &*other.store()) {
                (Store::List(a), Store::List(b)) | (Store::Array(a), Store::Array(b)) => a.is(b),
                (Store::Window(a), Store::Window(b)) => a.is(b),
                (Store::Table(a, first), Store::Table(b, second)) => a.is(b) && first == second,
                _ => false,
            }
    }

    /// How many values share its items. `None` if a copy would be of another kind, or it is sorted.
    pub fn references(&self) -> Option<usize> {
        match &self.source {
            _ if self.access != Access::Open || !matches!(self.flavor, Flavor::Plain | Flavor::Linked) => {
                None
            }
            Source::Fixed(Store::List(sequence)) => Some(sequence.references()),
            Source::Fixed(Store::Table(table, _)) if !table.borrow().is_sorted => Some(table.references()),
            _ => None,
        }
    }

    pub fn check_changeable(&self) -> Result<()> {
        if self.is_frozen() {
            Err(Error::unchangeable("This collection cannot be changed. Change a copy, such as [] + list."))
        } else {
            Ok(())
        }
    }

    pub fn check_resizable(&self) -> Result<()> {
        match self.access {
            Access::FixedSize => {
                Err(Error::unchangeable("This list has a fixed size. Change a copy, such as [] + list."))
            }
            _ => self.check_changeable(),
        }
    }

    /// Fails for a `subList` of a list that has since been resized.
    pub fn check_current(&self) -> Result<()> {
        match &*self.store() {
            Store::Window(window) if window.borrow().is_stale() => Err(Error::concurrent_change()),
            _ => Ok(()),
        }
    }

    /// Where its items are, and where they start there.
    fn sequence(&self) -> Option<(Shared<Sequence>, usize)> {
        match &*self.store() {
            Store::List(sequence) | Store::Array(sequence) => Some((sequence.clone(), 0)),
            Store::Window(window) => Some((window.borrow().sequence.clone(), window.borrow().start)),
            Store::Table(..) => None,
        }
    }

    /// The map whose keys are its items.
    fn keyed(&self) -> Option<Map> {
        match &*self.store() {
            Store::Table(table, Part::Members | Part::Keys) => Some(self.map_of(table)),
            _ => None,
        }
    }

    fn map_of(&self, table: &Shared<Table>) -> Map {
        Map { is_frozen: self.is_frozen(), ..Map::of(table.clone()) }
    }
}

impl Default for List {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl From<Vec<Value>> for List {
    fn from(items: Vec<Value>) -> Self {
        Self::new(Store::List(Shared::new(Sequence::new(items, None))), Access::Open)
    }
}

impl Context<'_> {
    /// A set of `items`, in their order.
    pub fn set_of(&mut self, items: Vec<Value>) -> Result<List> {
        self.set_in(&Map::default(), items)
    }

    /// A set of `items` that is kept in an empty map, which decides their order.
    pub fn set_in(&mut self, map: &Map, items: Vec<Value>) -> Result<List> {
        let set = List::view(map, Part::Members);
        self.add(&set, items).map(|_| set)
    }

    /// The items of a view of a map, in a set or a list of their own.
    pub fn copy_of_view(&mut self, view: &List) -> Result<List> {
        let items = self.items(&view.clone().into())?;
        if view.is_set() { self.set_of(items) } else { Ok(items.into()) }
    }

    /// Before a change that a view of a map cannot pass on. It becomes the copy that Jenkins gives from the start.
    pub fn detach(&mut self, list: &List) -> Result<()> {
        list.check_changeable()?;
        if let Source::View(view) = &list.source
            && list.is_view_of_map()
        {
            let copy = self.copy_of_view(list)?.store().into_owned();
            view.update(|store| store.replace(copy));
        }
        Ok(())
    }

    /// Appends items, though to a set only those that it lacks. Returns whether it grew.
    pub fn add(&mut self, list: &List, items: Vec<Value>) -> Result<bool> {
        self.reserve(size_of_val(&items[..]))?;
        list.check_current()?;
        let before = list.len();
        match &*list.store() {
            _ if items.is_empty() => list.check_changeable()?,
            Store::Table(table, Part::Members) => {
                items
                    .iter()
                    .try_for_each(|item| self.put(&list.map_of(table), item, Value::Null).map(drop))?;
            }
            Store::Table(..) => return self.detach(list).and_then(|()| self.add(list, items)),
            _ => list.check_resizable().map(|()| list.splice(before..before, items))?,
        }
        Ok(list.len() > before)
    }

    pub fn add_one(&mut self, list: &List, item: Value) -> Result<()> {
        if list.is_plain() {
            self.spend(1).map(|()| list.push(item))
        } else {
            self.add(list, vec![item]).map(drop)
        }
    }

    pub fn contains(&mut self, list: &List, item: &Value) -> Result<bool> {
        match list.keyed() {
            Some(map) => Ok(self.lookup(&map, item)?.is_some()),
            None => Ok(self.position(list, item)?.is_some()),
        }
    }

    /// The first place of `wanted`.
    pub fn position(&mut self, list: &List, wanted: &Value) -> Result<Option<usize>> {
        list.check_current()?;
        for (index, item) in (0..).map_while(|index| list.get(index)).enumerate() {
            if self.is_same(wanted, &item)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Removes the first that equals `item`, and returns whether there was one.
    pub fn remove(&mut self, list: &List, item: &Value) -> Result<bool> {
        list.check_changeable()?;
        if let Some(map) = list.keyed() {
            return Ok(self.delete(&map, item)?.is_some());
        }
        let Some(found) = self.position(list, item)?.filter(|found| *found < list.len()) else {
            return Ok(false);
        };
        list.check_resizable()?;
        self.reserve(list.len())?;
        match *list.store() {
            Store::Table(..) => list.retain((0..=found).map(|index| index != found)),
            _ => list.splice(found..found + 1, Vec::new()),
        }
        Ok(true)
    }
}
