//! The methods that loop over any value: a list's items, a map's entries, a matcher's matches.

use std::cmp::Ordering;

use super::map::{Entry, put_entries};
use super::order::{extreme, sorted};
use super::{Args, Method, iterator, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Flavor, List, Map, Value, boxed};

pub const METHODS: &[Method<Value>] = &[
    ("each", |cx, this, args| each(cx, this, args, |_, _, _| Ok(())).map(|()| this.clone())),
    ("forEach", |cx, this, args| each(cx, this, args, |_, _, _| Ok(())).map(Value::from)),
    ("eachWithIndex", each_with_index),
    ("reverseEach", |cx, this, args| {
        cx.items(this)?.iter().rev().try_for_each(|item| apply(cx, this, args, item).map(drop))?;
        ok(this)
    }),
    ("collect", |cx, this, args| collect(cx, this, args, |_, result| Ok(Some(result)))),
    ("collectMany", |cx, this, args| {
        collect(cx, this, args, |cx, result| match result {
            Value::Null => {
                Err(Error::new("NullPointerException", "collectMany needs a collection, not null"))
            }
            Value::Native(_) if Entry::pair_of(&result).is_none() => cx.items(&result),
            _ if result.is_collection() => cx.items(&result),
            _ => {
                Err(Error::new("ClassCastException", format!("collectMany needs a collection, not {result}")))
            }
        })
    }),
    ("findResults", |cx, this, args| {
        collect(cx, this, args, |_, result| Ok((!result.is_null()).then_some(result)))
    }),
    ("collectEntries", collect_entries),
    ("find", |cx, this, args| ok(first(cx, this, args, true)?.map(|(_, item)| item))),
    ("findResult", find_result),
    ("findIndexOf", |cx, this, args| ok(first(cx, this, args, true)?.map_or(-1, |(index, _)| index as i64))),
    ("findLastIndexOf", |cx, this, args| ok(indices(cx, this, args)?.pop().unwrap_or(-1))),
    ("findIndexValues", |cx, this, args| Ok(indices(cx, this, args)?.into_iter().map(Value::long).collect())),
    ("any", |cx, this, args| ok(first(cx, this, args, true)?.is_some())),
    ("every", |cx, this, args| ok(first(cx, this, args, false)?.is_none())),
    ("findAll", |cx, this, args| {
        let (passed, _) = partition(cx, this, args)?;
        if args.values.is_empty() { similar_collection(cx, this, passed) } else { similar(cx, this, passed) }
    }),
    ("split", |cx, this, args| {
        let (passed, failed) = partition(cx, this, args)?;
        ok(vec![similar_collection(cx, this, passed)?, similar_collection(cx, this, failed)?])
    }),
    ("grep", |cx, this, args| {
        let case = args.values.first();
        let kept =
            matching(
                cx,
                this,
                |cx, item| if let Some(case) = case { cx.is_case(case, item) } else { cx.truth(item) },
            )?;
        similar_collection(cx, this, kept)
    }),
    ("count", |cx, this, args| match args.get(0)? {
        Value::Closure(_) => ok(partition(cx, this, args)?.0.len()),
        wanted => ok(matching(cx, this, |cx, item| cx.equals(item, wanted))?.len()),
    }),
    ("groupBy", |cx, this, args| {
        group(
            cx,
            this,
            args,
            |cx, members| if this.as_map().is_some() { similar(cx, this, members) } else { ok(members) },
        )
    }),
    ("countBy", |cx, this, args| group(cx, this, args, |_, members| ok(members.len()))),
    ("inject", inject),
    ("sum", sum),
    ("min", |cx, this, args| extreme(cx, this, args, Ordering::Less)),
    ("max", |cx, this, args| extreme(cx, this, args, Ordering::Greater)),
    ("sort", in_order),
    ("toSorted", in_order),
    ("take", |cx, this, args| part(cx, this, |items| Ok(0..args.count(0)?.min(items)))),
    ("drop", |cx, this, args| part(cx, this, |items| Ok(args.count(0)?.min(items)..items))),
    ("takeWhile", |cx, this, args| {
        leading(cx, this, args).and_then(|end| part(cx, this, |items| Ok(0..end.min(items))))
    }),
    ("dropWhile", |cx, this, args| {
        leading(cx, this, args).and_then(|end| part(cx, this, |items| Ok(end.min(items)..items)))
    }),
    ("iterator", |cx, this, _| cx.walk(this).map(|walk| iterator::new(walk, this))),
];

/// Items in a set or a map if `model` is one, and else in a list.
pub fn similar(cx: &mut Context, model: &Value, items: Vec<Value>) -> Result<Value> {
    match model {
        Value::Map(map) => {
            let made = map.similar();
            put_entries(cx, &made, &items.into()).map(|()| made.into())
        }
        _ => similar_collection(cx, model, items),
    }
}

fn similar_collection(cx: &mut Context, model: &Value, items: Vec<Value>) -> Result<Value> {
    match model {
        Value::List(list) if list.is_sorted_set() => ok(cx.set_in(&Map::sorted(), items)?),
        Value::List(list) if list.is_set() => ok(cx.set_of(items)?),
        Value::List(list) if list.flavor == Flavor::Linked => ok(List::from(items).flavored(list.flavor)),
        _ => ok(items),
    }
}

/// The same, but an array gives an array, and a string a string.
pub fn alike(cx: &mut Context, model: &Value, items: Vec<Value>) -> Result<Value> {
    match model {
        Value::List(list) if let Some(element) = list.element().filter(|_| list.is_array()) => {
            ok(List::array(&element, items))
        }
        Value::Str(_) => ok(items.iter().filter_map(Value::as_str).collect::<String>()),
        _ => similar(cx, model, items),
    }
}

/// The items in a range, which `bounds` works out from their number.
pub fn part(
    cx: &mut Context,
    this: &Value,
    bounds: impl FnOnce(usize) -> Result<std::ops::Range<usize>>,
) -> Result<Value> {
    let list = if let Value::List(list) = this { list.clone() } else { cx.items(this)?.into() };
    let bounds = bounds(list.len())?;
    cx.reserve(bounds.len() * size_of::<Value>())?;
    alike(cx, this, bounds.filter_map(|index| list.get(index)).collect())
}

fn in_order(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    let items = sorted(cx, this, args)?;
    match this {
        Value::Map(_) if args.values.is_empty() && args.name == "sort" => {
            similar(cx, &Map::sorted().into(), items)
        }
        Value::Map(_) => similar(cx, &Map::default().into(), items),
        _ if this.is_array() => alike(cx, this, items),
        _ => ok(items),
    }
}

/// Calls the closure on an item of `this`; without one, the item is its own result.
pub fn apply(cx: &mut Context, this: &Value, args: Args, item: &Value) -> Result<Value> {
    cx.spend(1)?;
    let Some(block) = args.block() else { return ok(item) };
    match this {
        Value::Map(_)
            if block.arity() == 2
                && takes_pairs(args.name)
                && let Some(pair) = Entry::pair_of(item) =>
        {
            cx.call(block, &<[Value; 2]>::from(pair))
        }
        Value::Str(_) if args.name.ends_with("While") => {
            cx.convert_to(item, "char").and_then(|letter| cx.call(block, &[letter]))
        }
        _ => cx.call(block, std::slice::from_ref(item)),
    }
}

/// Whether a map has a version of its own of this method, which hands over a key and a value.
fn takes_pairs(method: &str) -> bool {
    !method.contains("Index") && method != "split"
}

/// Whether the closure's result for an item is true.
fn passes(cx: &mut Context, this: &Value, args: Args, item: &Value) -> Result<bool> {
    apply(cx, this, args, item).and_then(|result| cx.truth(&result))
}

/// Hands `visit` each item with the closure's result for it.
fn each(
    cx: &mut Context,
    this: &Value,
    args: Args,
    mut visit: impl FnMut(&mut Context, Value, Value) -> Result<()>,
) -> Result<()> {
    for item in cx.walk(this)? {
        let item = item?;
        let result = apply(cx, this, args, &item)?;
        visit(cx, item, result)?;
    }
    Ok(())
}

fn each_with_index(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    let block = args.last_closure()?;
    for (index, item) in cx.walk(this)?.enumerate() {
        let item = item?;
        match Entry::pair_of(&item).filter(|_| this.as_map().is_some()) {
            Some((key, value)) if block.arity() == 3 => cx.call(block, &[key, value, index.into()])?,
            Some(_) if block.arity() == 1 => cx.call(block, &[item])?,
            _ => cx.call(block, &[item, index.into()])?,
        };
    }
    ok(this)
}

fn collect<Kept: IntoIterator<Item = Value>>(
    cx: &mut Context,
    this: &Value,
    args: Args,
    keep: fn(&mut Context, Value) -> Result<Kept>,
) -> Result<Value> {
    let results = if args.values.len() == 2 { args.list(0)?.clone() } else { List::default() };
    each(cx, this, args, |cx, _, result| {
        keep(cx, result)?.into_iter().try_for_each(|item| cx.add_one(&results, item))
    })?;
    ok(results)
}

fn collect_entries(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    let entries = args
        .values
        .first()
        .and_then(Value::as_map)
        .cloned()
        .or_else(|| this.as_map().map(Map::similar))
        .unwrap_or_default();
    each(cx, this, args, |cx, _, result| match &result {
        _ if result.is_instance("List") => {
            let mut pair = cx.items(&result)?.into_iter();
            cx.put(&entries, &pair.next().into(), pair.next().into()).map(drop)
        }
        Value::Map(_) | Value::Native(_) => put_entries(cx, &entries, &result),
        other => Err(Error::argument(format!(
            "collectEntries needs a map or a list of two, not the {} {other}",
            other.class_name()
        ))),
    })?;
    ok(entries)
}

/// Each item with its index, from the index that may come before the closure.
fn numbered(
    cx: &mut Context,
    this: &Value,
    args: Args,
) -> Result<impl Iterator<Item = (usize, Result<Value>)> + use<>> {
    let start = if args.values.len() == 2 { args.count(0)? } else { 0 };
    Ok(cx.walk(this)?.enumerate().skip(start))
}

/// The first item that passes the closure's test, or that fails it, with its index.
fn first(cx: &mut Context, this: &Value, args: Args, wanted: bool) -> Result<Option<(usize, Value)>> {
    for (index, item) in numbered(cx, this, args)? {
        let item = item?;
        if passes(cx, this, args, &item)? == wanted {
            return Ok(Some((index, item)));
        }
    }
    Ok(None)
}

/// How many items pass the closure's test before one fails it.
fn leading(cx: &mut Context, this: &Value, args: Args) -> Result<usize> {
    Ok(first(cx, this, args, false)?.map_or(usize::MAX, |(index, _)| index))
}

fn find_result(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    for item in cx.walk(this)? {
        let result = apply(cx, this, args, &item?)?;
        if !result.is_null() {
            return Ok(result);
        }
    }
    ok(args.values.first().filter(|_| args.values.len() == 2))
}

/// The positions of the items that pass the closure's test.
fn indices(cx: &mut Context, this: &Value, args: Args) -> Result<Vec<i64>> {
    let mut indices = Vec::new();
    for (index, item) in numbered(cx, this, args)? {
        indices.extend(passes(cx, this, args, &item?)?.then_some(index as i64));
    }
    Ok(indices)
}

/// Whether each item passes the closure's test.
pub fn verdicts(cx: &mut Context, this: &Value, args: Args) -> Result<Vec<bool>> {
    cx.walk(this)?.map(|item| passes(cx, this, args, &item?)).collect()
}

/// The items that pass the closure's test, and those that fail it.
fn partition(cx: &mut Context, this: &Value, args: Args) -> Result<(Vec<Value>, Vec<Value>)> {
    if args.name == "split" || !args.values.is_empty() {
        args.last_closure()?;
    }
    let (passed, failed) = (List::default(), List::default());
    each(cx, this, args, |cx, item, result| {
        if cx.truth(&result)? { &passed } else { &failed }.push(item);
        Ok(())
    })?;
    Ok((passed.to_vec(), failed.to_vec()))
}

fn matching(
    cx: &mut Context,
    this: &Value,
    mut test: impl FnMut(&mut Context, &Value) -> Result<bool>,
) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for item in cx.walk(this)? {
        let item = item?;
        kept.extend(test(cx, &item)?.then_some(item));
    }
    Ok(kept)
}

fn group(
    cx: &mut Context,
    this: &Value,
    args: Args,
    summary: impl Fn(&mut Context, Vec<Value>) -> Result<Value>,
) -> Result<Value> {
    let groups = Map::default();
    each(cx, this, args, |cx, item, key| {
        match cx.lookup(&groups, &key)? {
            Some(Value::List(members)) => members.push(item),
            _ => drop(cx.put(&groups, &key, vec![item].into())?),
        }
        Ok(())
    })?;
    for (key, members) in groups.entries() {
        let summary = cx.items(&members).and_then(|members| summary(cx, members))?;
        cx.put(&groups, &key, summary)?;
    }
    ok(groups)
}

fn inject(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    let block = args.last_closure()?;
    let mut items = cx.walk(this)?;
    let initial =
        if args.values.len() > 1 { args.values.first().cloned() } else { items.next().transpose()? };
    let empty =
        || Error::new("NoSuchElementException", "inject() on an empty collection needs an initial value");
    items.try_fold(initial.ok_or_else(empty)?, |total, item| {
        let item = item?;
        match Entry::pair_of(&item).filter(|_| this.as_map().is_some()) {
            Some((key, value)) if block.arity() == 3 && args.values.len() == 2 => {
                cx.call(block, &[total, key, value])
            }
            _ => cx.call(block, &[total, item]),
        }
    })
}

fn sum(cx: &mut Context, this: &Value, args: Args) -> Result<Value> {
    let mut total = args.values.first().filter(|initial| initial.as_closure().is_none()).cloned();
    each(cx, this, args, |cx, _, term| {
        total = Some(match total.take() {
            Some(Value::Null) => return Err(Error::new("NullPointerException", "sum() cannot add to null")),
            Some(total) => cx.add_to_total(total, &term)?,
            None => term,
        });
        Ok(())
    })?;
    match this.as_list().and_then(List::element) {
        Some(element) if boxed(&element) != &*element => cx.convert_to(&total.unwrap_or(0.into()), &element),
        _ => ok(total),
    }
}
