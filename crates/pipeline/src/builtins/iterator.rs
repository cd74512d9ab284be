//! What `iterator()` gives.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Args, Method, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Native, Value, Walk};

pub struct Cursor(RefCell<Walk>);

pub fn new(walk: Walk) -> Value {
    Value::native(Cursor(walk.into()))
}

pub const METHODS: &[Method<Cursor>] = &[
    ("hasNext", |_, this, _| ok(this.is_true())),
    ("next", |_, this, _| {
        let next = this.0.borrow_mut().next();
        next.unwrap_or_else(|| Err(Error::new("NoSuchElementException", "No more items")))
    }),
];

impl Native for Cursor {
    fn class_name(&self) -> &str {
        "Iterator"
    }

    fn is_true(&self) -> bool {
        self.0.borrow().has_next()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(METHODS, cx, &self, args)
    }

    fn items(self: Rc<Self>, cx: &mut Context) -> Option<Result<Vec<Value>>> {
        let walk = &mut *self.0.borrow_mut();
        Some(cx.reserve(2 * walk.rest() * size_of::<Value>()).and_then(|()| walk.collect()))
    }
}
