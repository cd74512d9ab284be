//! Membership by `==`, in constant time, as `unique`, `minus` and `intersect` need it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use super::{List, Value};
use crate::builtins::Args;
use crate::error::Result;
use crate::runtime::Context;

/// Unlike a set, it takes `1`, `1L` and `1.0` for one value.
#[derive(Default)]
pub struct Bag(HashMap<u64, List>);

impl Bag {
    pub fn of(cx: &mut Context, items: Vec<Value>) -> Result<Self> {
        let mut bag = Self::default();
        items.iter().try_for_each(|item| bag.insert(cx, item).map(drop))?;
        Ok(bag)
    }

    pub fn contains(&self, cx: &mut Context, value: &Value) -> Result<bool> {
        self.0.get(&hash(cx, value)?).map_or(Ok(false), |alike| holds(cx, alike, value))
    }

    /// The items that it holds, or those that it does not.
    pub fn sift(&self, cx: &mut Context, items: Vec<Value>, are_in: bool) -> Result<Vec<Value>> {
        let kept = |item| self.contains(cx, &item).map(|is_in| (is_in == are_in).then_some(item)).transpose();
        items.into_iter().filter_map(kept).collect()
    }

    /// Returns whether the value is new.
    pub fn insert(&mut self, cx: &mut Context, value: &Value) -> Result<bool> {
        match self.0.entry(hash(cx, value)?) {
            Entry::Occupied(alike) if holds(cx, alike.get(), value)? => return Ok(false),
            Entry::Occupied(alike) => alike.get().push(value.clone()),
            Entry::Vacant(place) => _ = place.insert(vec![value.clone()].into()),
        }
        Ok(true)
    }
}

fn holds(cx: &mut Context, items: &List, value: &Value) -> Result<bool> {
    Ok(!cx.all(items.to_vec(), |cx, item| Ok(!cx.equals(value, &item)?))?)
}

/// The same for any two values that are `==`.
fn hash(cx: &mut Context, value: &Value) -> Result<u64> {
    fn of(part: impl Hash) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(part)
    }
    cx.spend(1 + value.as_str().map_or(0, |text| text.len() / 4096))?;
    if let Some(number) = value.as_code_or_number().and_then(|number| number.as_float()) {
        return Ok(of(if number.is_nan() { 0 } else { number.to_bits() }));
    }
    match value {
        Value::Str(text) => Ok(of(&**text)),
        Value::Map(map) => map.entries().iter().try_fold(0_u64, |sum, (key, item)| {
            Ok(sum.wrapping_add(of(cx.nested(|cx| Ok((hash(cx, key)?, hash(cx, item)?)))?)))
        }),
        Value::List(_) | Value::Range(_) => {
            let is_ordered = !value.is_instance("Set");
            cx.items(value)?.iter().enumerate().try_fold(0_u64, |sum, (index, item)| {
                Ok(sum.wrapping_add(of((is_ordered.then_some(index), cx.nested(|cx| hash(cx, item))?))))
            })
        }
        // Its `equals` or `compareTo` may go by less than its `hashCode` does, if it has one at all.
        Value::Native(native) if native.is_declared() => {
            Ok(if native.defines("equals") || native.defines("compareTo") {
                0
            } else {
                std::rc::Rc::as_ptr(native).addr() as u64
            })
        }
        Value::Native(native) => match native.clone().call(cx, Args::new("hashCode", &[])) {
            Some(code) => Ok(of(code?.as_int())),
            None => Ok(0),
        },
        other => Ok(of(other.plain_hash_code())),
    }
}
