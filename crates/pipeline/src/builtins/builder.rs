//! `StringBuilder`, and `StringBuffer` and `StringWriter`, which work alike.

use std::rc::Rc;

use super::string;
use super::{Args, Method, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::text::{length, offset};
use crate::value::{Native, Text, Value};

pub struct Builder {
    class: Text,
    text: Shared<String>,
}

impl Contents for String {
    fn bytes(&self) -> usize {
        self.capacity()
    }
}

pub fn new(cx: &mut Context, args: Args) -> Result<Value> {
    let initial =
        args.values.first().filter(|first| !first.is_number()).map(|first| cx.text(first)).transpose()?;
    Ok(Value::native(Builder { class: args.name.into(), text: Shared::new(initial.unwrap_or_default()) }))
}

/// What `text << more` starts from.
pub fn string_buffer(text: &str) -> Value {
    Value::native(Builder { class: "StringBuffer".into(), text: Shared::new(text.to_owned()) })
}

pub const METHODS: &[Method<Rc<Builder>>] = &[
    ("append", append),
    ("leftShift", append),
    ("write", |cx, this, args| args.text(0).and_then(|_| append(cx, this, args)).map(|_| Value::Null)),
    ("insert", |cx, this, args| {
        let (new, at) = (cx.java_text(args.get(1)?)?, this.offset(args.int(0)?)?);
        edit(cx, this, |text| text.insert_str(at, &new))
    }),
    ("setLength", |cx, this, args| {
        let missing = args.count(0)?.saturating_sub(length(&this.text.borrow()));
        cx.reserve(missing)?;
        this.text.update(|text| text.push_str(&"\0".repeat(missing)));
        let end = this.offset(args.int(0)?)?;
        this.text.update(|text| text.truncate(end));
        ok(())
    }),
    ("deleteCharAt", |cx, this, args| {
        let bounds = this.offset(args.int(0)?)?..this.offset(args.int(0)?.saturating_add(1))?;
        edit(cx, this, |text| text.replace_range(bounds, ""))
    }),
    ("reverse", |cx, this, _| edit(cx, this, |text| *text = text.chars().rev().collect())),
    ("length", |_, this, _| ok(length(&this.text.borrow()))),
    ("size", |_, this, _| ok(length(&this.text.borrow()))),
];

fn append(cx: &mut Context, this: &Rc<Builder>, args: Args) -> Result<Value> {
    let more = cx.java_text(args.get(0)?)?;
    this.text.update(|text| text.push_str(&more));
    Ok(Value::Native(this.clone()))
}

fn edit(cx: &mut Context, this: &Rc<Builder>, change: impl FnOnce(&mut String)) -> Result<Value> {
    let bytes = this.text.borrow().len();
    cx.reserve(bytes)?;
    this.text.update(change);
    Ok(Value::Native(this.clone()))
}

impl Builder {
    /// The byte at a position that must lie within the text, or at its end.
    fn offset(&self, position: i64) -> Result<usize> {
        let text = self.text.borrow();
        let outside = || {
            Error::new(
                "StringIndexOutOfBoundsException",
                format!("offset {position}, length {}", length(&text)),
            )
        };
        offset(&text, usize::try_from(position).ok().filter(|at| *at <= length(&text)).ok_or_else(outside)?)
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
