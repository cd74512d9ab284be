//! Counts the memory that a build's values hold, and frees all of it, however it is tangled.
//!
//! Each build has a thread to itself and its values never leave it, so the books are kept per thread.

use std::cell::{Cell, Ref, RefCell};
use std::rc::{Rc, Weak};

/// Values nested more deeply than this are dropped from a queue, to spare the stack.
const MAX_DROP_DEPTH: usize = 32;
/// What a cell costs besides its contents: its counts, its allocations, and its place in the registry.
const CELL_BYTES: usize = 80;

thread_local! {
    static USED: Cell<usize> = const { Cell::new(0) };
    static DROP_DEPTH: Cell<usize> = const { Cell::new(0) };
    static TO_DROP: RefCell<Vec<Box<dyn std::any::Any>>> = const { RefCell::new(Vec::new()) };
    static CELLS: RefCell<Vec<Weak<dyn Clear>>> = const { RefCell::new(Vec::new()) };
}

/// The bytes that this thread's live values hold.
pub fn used() -> usize {
    USED.get()
}

pub fn charge(bytes: usize) {
    USED.set(USED.get() + bytes);
}

pub fn refund(bytes: usize) {
    USED.set(USED.get().saturating_sub(bytes));
}

/// Memory outside any value that counts for as long as this lives.
pub struct Charge(usize);

impl Charge {
    pub fn new(bytes: usize) -> Self {
        charge(bytes);
        Self(bytes)
    }

    pub fn bytes(&self) -> usize {
        self.0
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        refund(self.0);
    }
}

/// Empties every cell, which breaks the cycles that counting references cannot free.
pub fn clear() {
    for cell in CELLS.take().iter().filter_map(Weak::upgrade) {
        cell.clear();
    }
}

/// What a [`Shared`] can hold.
pub trait Contents: Default + 'static {
    /// The bytes that it holds directly. It must be quick, as it is asked after every change.
    fn bytes(&self) -> usize;
}

/// A mutable cell that values share. Whatever holds other values must hold them in one of these.
pub struct Shared<T: Contents>(Rc<Tracked<T>>);

struct Tracked<T: Contents> {
    contents: RefCell<T>,
    charged: Cell<usize>,
}

trait Clear {
    fn clear(&self);
}

impl<T: Contents> Shared<T> {
    pub fn new(contents: T) -> Self {
        let cell = Rc::new(Tracked { contents: RefCell::new(contents), charged: Cell::new(0) });
        cell.measure();
        CELLS.with_borrow_mut(|cells| {
            // Most cells live for one call. Freeing them at once keeps their memory in the cache.
            while cells.pop_if(|last| last.strong_count() == 0).is_some() {}
            if cells.len() == cells.capacity() {
                cells.retain(|cell| cell.strong_count() > 0);
                cells.reserve(cells.len().max(1024));
            }
            cells.push(Rc::downgrade(&cell) as Weak<dyn Clear>);
        });
        Self(cell)
    }

    /// Let go of this before running any of the Jenkinsfile's code, which may change the cell.
    pub fn borrow(&self) -> Ref<'_, T> {
        self.0.contents.borrow()
    }

    /// `change` must not look inside other values, since one of them may be this cell.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.0.contents.borrow_mut());
        self.0.measure();
        result
    }

    pub fn references(&self) -> usize {
        Rc::strong_count(&self.0)
    }

    pub fn is(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: Contents> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Contents> Default for Shared<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Contents> Tracked<T> {
    fn measure(&self) {
        let bytes = CELL_BYTES + size_of::<T>() + self.contents.borrow().bytes();
        refund(self.charged.replace(bytes));
        charge(bytes);
    }
}

impl<T: Contents> Clear for Tracked<T> {
    fn clear(&self) {
        discard(self.contents.take());
    }
}

impl<T: Contents> Drop for Tracked<T> {
    fn drop(&mut self) {
        refund(self.charged.get());
        self.clear();
    }
}

fn discard<T: 'static>(contents: T) {
    let depth = DROP_DEPTH.get();
    if depth >= MAX_DROP_DEPTH {
        return TO_DROP.with_borrow_mut(|queue| queue.push(Box::new(contents)));
    }
    DROP_DEPTH.set(depth + 1);
    drop(contents);
    if depth == 0 {
        while let Some(next) = TO_DROP.with_borrow_mut(Vec::pop) {
            drop(next);
        }
    }
    DROP_DEPTH.set(depth);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{List, Value};

    #[test]
    fn a_list_that_holds_itself_is_freed_when_the_heap_is_cleared() {
        let list = List::from(vec![Value::from("x".repeat(1000))]);
        list.push(list.clone().into());
        drop(list);
        assert!(used() > 1000);
        clear();
        assert_eq!(used(), 0);
    }

    #[test]
    fn a_very_deep_value_is_dropped_without_recursion() {
        let deep = (0..200_000).fold(Value::Null, |inner, _| vec![inner].into());
        drop(deep);
        assert_eq!(used(), 0);
    }
}
