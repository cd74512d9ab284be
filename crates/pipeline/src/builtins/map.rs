//! The methods of maps and their entries.

use std::rc::Rc;

use super::{Args, Method, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::{List, Map, Native, Part, Value};

pub const METHODS: &[Method<Map>] = &[
    ("size", |_, this, _| ok(this.len())),
    ("isEmpty", |_, this, _| ok(this.is_empty())),
    ("containsKey", contains_key),
    ("has", contains_key),
    ("containsValue", |cx, this, args| ok(cx.contains(&List::view(this, Part::Values), args.get(0)?)?)),
    // Groovy's `get(key, default)` also stores the default.
    ("get", |cx, this, args| match args.values {
        [key, default] if cx.lookup(this, key)?.is_none() => {
            cx.put(this, key, default.clone()).map(|_| default.clone())
        }
        _ => cx.value_for_key(this, args.get(0)?),
    }),
    ("getOrDefault", |cx, this, args| match this.fallback {
        Some(_) => cx.value_for_key(this, args.get(0)?),
        None => ok(cx.lookup(this, args.get(0)?)?.unwrap_or(args.get(1)?.clone())),
    }),
    ("withDefault", |_, this, args| ok(this.with_fallback(args.closure(0)?.clone()))),
    ("firstKey", |_, this, _| key_at(this, 0)),
    ("lastKey", |_, this, _| key_at(this, this.len().saturating_sub(1))),
    ("put", |cx, this, args| ok(cx.put(this, args.get(0)?, args.get(1)?.clone())?)),
    ("putAll", |cx, this, args| {
        put_entries(cx, this, args.present(0)?)?;
        ok(args.get(0)?.is_collection().then(|| this.clone()))
    }),
    ("putIfAbsent", |cx, this, args| match present(cx, this, args)? {
        Some(present) => Ok(present),
        None => ok(cx.put(this, args.get(0)?, args.get(1)?.clone())?),
    }),
    ("computeIfAbsent", |cx, this, args| {
        let value =
            present(cx, this, args)?.map_or_else(|| cx.call(args.closure(1)?, &args.values[..1]), Ok)?;
        if !value.is_null() {
            cx.put(this, args.get(0)?, value.clone())?;
        }
        Ok(value)
    }),
    ("computeIfPresent", |cx, this, args| match present(cx, this, args)? {
        Some(old) => recompute(cx, this, args, [args.get(0)?.clone(), old]),
        None => ok(()),
    }),
    ("compute", |cx, this, args| {
        let old = present(cx, this, args)?;
        recompute(cx, this, args, [args.get(0)?.clone(), old.into()])
    }),
    ("merge", |cx, this, args| match (present(cx, this, args)?, args.present(1)?, args.closure(2)?) {
        (Some(old), new, _) => recompute(cx, this, args, [old, new.clone()]),
        (None, new, _) => cx.put(this, args.get(0)?, new.clone()).map(|_| new.clone()),
    }),
    ("replaceAll", |cx, this, args| {
        let block = this.check_changeable().and_then(|()| args.closure(0))?;
        for (key, old) in this.entries() {
            let new = cx.call(block, &[key.clone(), old])?;
            cx.put(this, &key, new)?;
        }
        ok(())
    }),
    ("replace", |cx, this, args| match args.values {
        [key, old, new] => ok(holds(cx, this, key, Some(old))? && cx.put(this, key, new.clone())?.is_some()),
        _ if holds(cx, this, args.get(0)?, None)? => ok(cx.put(this, args.get(0)?, args.get(1)?.clone())?),
        _ => ok(()),
    }),
    ("remove", |cx, this, args| match args.values {
        [key, value] => ok(holds(cx, this, key, Some(value))? && cx.delete(this, key)?.is_some()),
        _ => ok(cx.delete(this, args.get(0)?)?),
    }),
    ("clear", |cx, this, args| {
        this.check_changeable().and_then(|()| cx.invoke(&List::view(this, Part::Keys).into(), args))
    }),
    ("keySet", |cx, this, _| view(cx, this, Part::Keys)),
    ("values", |cx, this, _| view(cx, this, Part::Values)),
    ("entrySet", |cx, this, _| view(cx, this, Part::Entries)),
    ("subMap", sub_map),
    ("intersect", |cx, this, args| {
        cx.sift_entries(this, &args.get(0)?.as_map().cloned().unwrap_or_default(), true)
    }),
    ("clone", |cx, this, _| {
        let copy = this.similar();
        cx.put_all(&copy, this).map(|()| copy.into())
    }),
    ("asImmutable", |_, this, _| ok(this.frozen())),
    ("asSynchronized", |_, this, _| ok(this.clone())),
    ("toMapString", |cx, this, _| ok(cx.text(&this.clone().into())?)),
];

/// A map that cannot be changed gives a copy, which can be, as in Jenkins.
fn view(cx: &mut Context, map: &Map, part: Part) -> Result<Value> {
    let view = List::view(map, part);
    ok(if map.is_frozen() { cx.copy_of_view(&view)? } else { view })
}

/// Adds a map's entries, one entry, or a collection of them.
pub fn put_entries(cx: &mut Context, map: &Map, entries: &Value) -> Result<()> {
    if let Value::Map(more) = entries {
        return cx.put_all(map, more);
    }
    for entry in cx.items(entries)? {
        let not_an_entry = || Error::new("ClassCastException", format!("{entry} is not an entry of a map"));
        let (key, value) = Entry::pair_of(&entry).ok_or_else(not_an_entry)?;
        cx.put(map, &key, value)?;
    }
    Ok(())
}

/// Gives the key the value that the closure makes of two others, or removes it if that is null.
fn recompute(cx: &mut Context, this: &Map, args: Args, given: [Value; 2]) -> Result<Value> {
    let (key, value) = (args.get(0)?, cx.call(args.last_closure()?, &given)?);
    if value.is_null() { cx.delete(this, key) } else { cx.put(this, key, value.clone()) }.map(|_| value)
}

fn contains_key(cx: &mut Context, this: &Map, args: Args) -> Result<Value> {
    ok(cx.lookup(this, args.get(0)?)?.is_some())
}

/// Before a change: the value of the key that is the first argument, unless that is null.
fn present(cx: &mut Context, this: &Map, args: Args) -> Result<Option<Value>> {
    this.check_changeable()?;
    Ok(cx.lookup(this, args.get(0)?)?.filter(|value| !value.is_null()))
}

/// Before a change: whether it has the key, and if a value is given, with that value.
fn holds(cx: &mut Context, this: &Map, key: &Value, value: Option<&Value>) -> Result<bool> {
    this.check_changeable()?;
    match (cx.lookup(this, key)?, value) {
        (Some(found), Some(value)) => cx.is_same(&found, value),
        (found, _) => Ok(found.is_some()),
    }
}

fn key_at(this: &Map, index: usize) -> Result<Value> {
    this.entry(index)
        .map(|(key, _)| key)
        .ok_or_else(|| Error::new("NoSuchElementException", "The map is empty"))
}

fn sub_map(cx: &mut Context, this: &Map, args: Args) -> Result<Value> {
    if this.is_sorted() && matches!(args.values, [_, _] | [_, Value::Bool(_), _, Value::Bool(_)]) {
        return Err(Error::unsupported("subMap() between two keys", "Use findAll"));
    }
    let picked = Map::default();
    for key in args.spread(cx)? {
        if let Some(value) = cx.lookup(this, &key)? {
            cx.put(&picked, &key, value)?;
        }
    }
    ok(picked)
}

/// A key, its value, and the map that they are in.
pub struct Entry(Shared<Parts>);

#[derive(Default)]
struct Parts {
    key: Value,
    value: Value,
    map: Option<Map>,
}

impl Contents for Parts {
    fn bytes(&self) -> usize {
        0
    }
}

/// One item of a map that is looped over. It yields its key and value to a closure with two parameters.
pub fn entry(map: &Map, key: Value, value: Value) -> Value {
    Value::native(Entry(Shared::new(Parts { key, value, map: Some(map.clone()) })))
}

impl Entry {
    pub fn pair_of(value: &Value) -> Option<(Value, Value)> {
        let entry = value.downcast::<Self>()?;
        Some((entry.key(), entry.last_value()))
    }

    fn key(&self) -> Value {
        self.0.borrow().key.clone()
    }

    /// What it was made with or set to. The map may since have got another.
    fn last_value(&self) -> Value {
        self.0.borrow().value.clone()
    }

    /// Its map, for as long as that has its key.
    fn map(&self, cx: &mut Context) -> Result<Option<(Map, Value)>> {
        let Some(map) = self.0.borrow().map.clone() else { return Ok(None) };
        Ok(cx.lookup(&map, &self.key())?.map(|value| (map, value)))
    }

    fn value(&self, cx: &mut Context) -> Result<Value> {
        Ok(self.map(cx)?.map_or_else(|| self.last_value(), |(_, value)| value))
    }
}

pub const ENTRY: &[Method<Entry>] = &[
    ("getKey", |_, this, _| Ok(this.key())),
    ("getValue", |cx, this, _| this.value(cx)),
    ("setValue", |cx, this, args| {
        let (old, new) = (this.value(cx)?, args.get(0)?);
        if let Some((map, _)) = this.map(cx)? {
            cx.put(&map, &this.key(), new.clone())?;
        }
        this.0.update(|parts| std::mem::replace(&mut parts.value, new.clone()));
        Ok(old)
    }),
    ("equals", |cx, this, args| match (Entry::pair_of(args.get(0)?), this.value(cx)?) {
        (Some((key, value)), own) => ok(cx.is_same(&this.key(), &key)? && cx.is_same(&own, &value)?),
        (None, _) => ok(false),
    }),
    ("hashCode", |cx, this, _| ok(cx.hash_code(&this.key())? ^ cx.hash_code(&this.last_value())?)),
    ("toString", |cx, this, _| {
        let value = this.value(cx)?;
        ok(format!("{}={}", cx.java_text(&this.key())?, cx.java_text(&value)?))
    }),
];

impl Native for Entry {
    fn class_name(&self) -> &str {
        "Entry"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        cx.nested(|cx| dispatch(ENTRY, cx, &self, args).transpose()).transpose()
    }
}
