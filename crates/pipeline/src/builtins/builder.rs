//! `StringBuilder`, and `StringBuffer` and `StringWriter`, which work alike.

use std::cell::Cell;
use std::rc::Rc;

use super::{Args, Method, dispatch, ok, string};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::text::{half, length, locate};
use crate::value::{Native, Text, Value};

pub struct Builder {
    class: Text,
    text: Shared<String>,
    /// `length()`, which would otherwise have to read the whole text.
    length: Cell<usize>,
}

impl Contents for String {
    fn bytes(&self) -> usize {
        self.capacity()
    }
}

pub fn new(cx: &mut Context, args: Args) -> Result<Value> {
    let initial =
        args.values.first().filter(|first| !first.is_number()).map(|first| cx.text(first)).transpose()?;
    Ok(Value::native(Builder::new(args.name, initial.unwrap_or_default())))
}

/// What `text << more` starts from.
pub fn string_buffer(text: &str) -> Value {
    Value::native(Builder::new("StringBuffer", text.to_owned()))
}

pub const METHODS: &[Method<Rc<Builder>>] = &[
    ("append", append),
    ("leftShift", append),
    ("write", |cx, this, args| args.text(0).and_then(|_| append(cx, this, args)).map(|_| Value::Null)),
    ("insert", |cx, this, args| {
        let (new, at) = (cx.java_text(args.get(1)?)?, this.position(args.int(0)?)?);
        edit(cx, this, || this.splice(at, at, &new))
    }),
    ("setLength", |cx, this, args| {
        let missing = args.count(0)?.saturating_sub(this.length.get());
        cx.reserve(missing)?;
        this.push(&"\0".repeat(missing));
        this.splice(this.position(args.int(0)?)?, this.length.get(), "");
        ok(())
    }),
    ("deleteCharAt", |cx, this, args| {
        let (from, to) = (this.position(args.int(0)?)?, this.position(args.int(0)?.saturating_add(1))?);
        edit(cx, this, || this.splice(from, to, ""))
    }),
    ("reverse", |cx, this, _| {
        edit(cx, this, || this.text.update(|text| *text = text.chars().rev().collect()))
    }),
    ("length", |_, this, _| ok(this.length.get())),
    ("size", |_, this, _| ok(this.length.get())),
];

fn append(cx: &mut Context, this: &Rc<Builder>, args: Args) -> Result<Value> {
    this.push(&cx.java_text(args.get(0)?)?);
    Ok(Value::Native(this.clone()))
}

fn edit(cx: &mut Context, this: &Rc<Builder>, change: impl FnOnce()) -> Result<Value> {
    let bytes = this.text.borrow().len();
    cx.reserve(bytes)?;
    change();
    Ok(Value::Native(this.clone()))
}

impl Builder {
    fn new(class: &str, text: String) -> Self {
        Self { class: class.into(), length: Cell::new(length(&text)), text: Shared::new(text) }
    }

    /// A position that must lie within the text, or at its end.
    fn position(&self, position: i64) -> Result<usize> {
        let length = self.length.get();
        usize::try_from(position).ok().filter(|at| *at <= length).ok_or_else(|| {
            Error::new("StringIndexOutOfBoundsException", format!("offset {position}, length {length}"))
        })
    }

    fn push(&self, more: &str) {
        self.text.update(|text| text.push_str(more));
        self.length.set(self.length.get() + length(more));
    }

    fn splice(&self, from: usize, to: usize, new: &str) {
        self.text.update(|text| {
            let (start, end) = (locate(text, from), locate(text, to));
            text.replace_range(start.start..end.end, &[half(&start), new, half(&end)].concat());
        });
        self.length.set(self.length.get() - (to - from) + length(new));
    }
}

impl Native for Builder {
    fn class_name(&self) -> &str {
        &self.class
    }

    fn is_instance(&self, class: &str) -> bool {
        class == &*self.class || class == "CharSequence" && &*self.class != "StringWriter"
    }

    fn text(&self) -> String {
        self.text.borrow().clone()
    }

    fn is_true(&self) -> bool {
        !self.text.borrow().is_empty()
    }

    /// What it lacks itself, it does as a string would.
    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(METHODS, cx, &self, args).or_else(|| match args.name {
            "plus" | "minus" | "multiply" | "getAt" => Some(cx.invoke(&self.text().into(), args)),
            name if super::is_method_of_any_value(name) => None,
            _ => string::call(cx, &self.text().as_str().into(), args),
        })
    }
}
