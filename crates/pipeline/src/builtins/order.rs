//! The methods that compare items with each other: `sort`, `min`, `max` and `unique`.

use std::cmp::Ordering;

use super::Args;
use super::iteration::apply;
use super::map::Entry;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::{Bag, Value};

/// Java sorts fewer items than this by insertion. Doing the same gives its order even where a closure is not
/// consistent, as `{ a, b -> a > b ? 1 : -1 }` is not for equal items.
const SHORT_LIST: usize = 32;

type Compare<'a> = &'a dyn Fn(&mut Context, &Value, &Value) -> Result<Ordering>;

/// What a closure of two parameters says. `None` for any other, which gives what to compare.
fn ask(cx: &mut Context, args: Args, a: &Value, b: &Value) -> Result<Option<Ordering>> {
    let Some(compare) = args.block().filter(|block| block.arity() != 1) else { return Ok(None) };
    let answer = cx.call(compare, &[a.clone(), b.clone()])?;
    Ok(Some(cx.convert_to(&answer, "int")?.as_int().unwrap_or_default().cmp(&0)))
}

pub fn extreme(cx: &mut Context, this: &Value, args: Args, wanted: Ordering) -> Result<Value> {
    let is_keyed = args.block().is_none_or(|block| block.arity() == 1);
    let mut best: Option<(Value, Value)> = None;
    for item in cx.walk(this)? {
        let item = item?;
        if item.is_null() && args.block().is_none() {
            continue;
        }
        let key = if is_keyed { apply(cx, this, args, &item)? } else { item.clone() };
        let is_better = match &best {
            Some((_, best)) => {
                ask(cx, args, &key, best)?.map_or_else(|| cx.compare(&key, best), Ok)? == wanted
            }
            None => true,
        };
        if is_better {
            best = Some((item, key));
        }
    }
    Ok(best.map(|(item, _)| item).into())
}

/// Without a closure, a map's entries are sorted by key, or for `toSorted` by value.
pub fn sorted(cx: &mut Context, this: &Value, args: Args) -> Result<Vec<Value>> {
    let key = |cx: &mut Context, item: &Value| match (this, Entry::pair_of(item)) {
        (Value::Map(_), Some((key, value))) if args.values.is_empty() => {
            Ok(if args.name == "sort" { key } else { value })
        }
        _ if args.block().is_none() => Ok(item.clone()),
        _ => apply(cx, this, args, item),
    };
    let items = cx.items(this)?;
    merge_sort(cx, items, &|cx, a, b| match ask(cx, args, a, b)? {
        Some(order) => Ok(order),
        None => {
            let (a, b) = (key(cx, a)?, key(cx, b)?);
            cx.sort_order(&a, &b)
        }
    })
}

/// The standard sort may panic on an inconsistent order, and cannot pass on an exception.
fn merge_sort(cx: &mut Context, mut items: Vec<Value>, compare: Compare) -> Result<Vec<Value>> {
    if items.len() < SHORT_LIST {
        return insertion_sort(cx, items, compare);
    }
    let mut right = merge_sort(cx, items.split_off(items.len() / 2), compare)?.into_iter().peekable();
    let mut left = merge_sort(cx, items, compare)?.into_iter().peekable();
    let mut merged = Vec::new();
    while let (Some(a), Some(b)) = (left.peek(), right.peek()) {
        merged.extend(if compare(cx, b, a)?.is_lt() { right.next() } else { left.next() });
    }
    merged.extend(left.chain(right));
    Ok(merged)
}

/// Takes the leading run as it is, turned round if it descends, and finds each other item's place by halving.
fn insertion_sort(cx: &mut Context, mut items: Vec<Value>, compare: Compare) -> Result<Vec<Value>> {
    let [first, second, ..] = &items[..] else { return Ok(items) };
    let (descends, mut run) = (compare(cx, second, first)?.is_lt(), 2);
    while run < items.len() && compare(cx, &items[run], &items[run - 1])?.is_lt() == descends {
        run += 1;
    }
    if descends {
        items[..run].reverse();
    }
    for next in run..items.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            if compare(cx, &items[next], &items[middle])?.is_lt() { high = middle } else { low = middle + 1 }
        }
        items[low..=next].rotate_right(1);
    }
    Ok(items)
}

/// The first of each group of items that are equal, or that the closure says are.
pub fn unique(cx: &mut Context, this: &Value, args: Args) -> Result<Vec<Value>> {
    let (mut kept, mut seen) = (Vec::new(), Bag::default());
    for item in cx.items(this)? {
        let is_new = match args.block() {
            Some(block) if block.arity() != 1 => !is_like_any(cx, args, &kept, &item)?,
            Some(_) => apply(cx, this, args, &item).and_then(|key| seen.insert(cx, &key))?,
            None => seen.insert(cx, &item)?,
        };
        kept.extend(is_new.then_some(item));
    }
    Ok(kept)
}

fn is_like_any(cx: &mut Context, args: Args, others: &[Value], item: &Value) -> Result<bool> {
    for other in others {
        if ask(cx, args, item, other)? == Some(Ordering::Equal) {
            return Ok(true);
        }
    }
    Ok(false)
}
