//! `a[i]`, to read and to write.

use std::ops::Range as Bounds;

use super::cast::is_exact;
use super::member::no_method;
use crate::builtins::{self, Args};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{List, Range, Steps, Text, Value, Width, boxed};

impl Context<'_> {
    pub fn index(&mut self, target: &Value, index: &Value) -> Result<Value> {
        let args = Args::new("getAt", std::slice::from_ref(index));
        if let Some(found) = self.call_category(target, args) {
            return found;
        }
        if let Value::Native(native) = target
            && let Some(found) = native.clone().call(self, args)
        {
            return found;
        }
        match (target, index, as_index(index)) {
            (Value::Null, ..) => Err(no_method(target, args)),
            (Value::Map(map), ..) => self.value_for_key(map, index),
            (Value::List(list), _, Some(at @ 0..)) if list.is_plain() => Ok(list.get(at as usize).into()),
            (Value::List(array), _, Some(at)) if array.is_array() => {
                Ok(array.get(in_array(at, array)?).into())
            }
            (Value::List(set), _, Some(at)) if set.is_set() => {
                Ok(position(at, set.len()).ok().and_then(|at| set.get(at)).into())
            }
            (Value::List(list), _, Some(at)) => {
                list.check_current().and(Ok(list.get(position(at, list.len())?).into()))
            }
            (Value::Range(range), _, Some(at)) => Ok(range.get(position(at, range.size())?).into()),
            (Value::Str(text), _, Some(at)) => {
                let at = position(at, text.length())? as i64;
                self.substring(text, at..at + 1)
            }
            (_, Value::Str(name), _) => self.property(target, name),
            _ if !builtins::allows(target, args) => Err(no_method(target, args)),
            (Value::Str(_), Value::Range(range), _) if range.size() == 0 => Ok("".into()),
            (_, Value::Range(range), _) if range.size() == 0 => Ok(Vec::new().into()),
            (Value::Str(text), Value::Range(range), _) => match bounds(*range, text.length()) {
                (bounds, false) => self.substring(text, bounds),
                (bounds, true) => self
                    .substring(text, bounds)
                    .and_then(|part| self.invoke(&part, Args::new("reverse", &[]))),
            },
            (Value::List(list), Value::Range(range), _) => self.slice(list, *range),
            (Value::Range(_), Value::Range(range), _) => {
                let list = self.items(target)?.into();
                self.slice(&list, *range)
            }
            (Value::List(_) | Value::Range(_) | Value::Str(_), Value::List(_), _) => self.pick(target, index),
            _ => self.absent_method(target, args),
        }
    }

    fn substring(&mut self, text: &Text, bounds: Bounds<i64>) -> Result<Value> {
        let part = text.slice(bounds.start, bounds.end)?;
        self.reserve(part.len()).map(|()| (*part).into())
    }

    fn slice(&mut self, list: &List, range: Range) -> Result<Value> {
        let (bounds, is_reversed) = bounds(range, list.len());
        if list.is_array() && !Value::List(list.clone()).is_instance("Object[]") {
            if bounds.is_empty() {
                // Groovy reads two items here, backwards.
                return Err(Error::unsupported(
                    format!("The empty part {range} of an array"),
                    "Use toList() first",
                ));
            }
            in_array(bounds.end - 1, list)?;
        }
        let mut items = self.items(&list.window(builtins::within(bounds, list.len())?).into())?;
        if is_reversed {
            items.reverse();
        }
        Ok(items.into())
    }

    /// `a[1, 3..4]`
    fn pick(&mut self, target: &Value, indices: &Value) -> Result<Value> {
        let picked = List::default();
        for index in self.items(indices)? {
            let is_many = index.is_collection();
            let index = if is_many { index } else { self.convert_to(&index, "int")? };
            let part = self.nested(|cx| cx.index(target, &index))?;
            let parts = if is_many && part.is_list() { self.items(&part)? } else { vec![part] };
            self.add(&picked, parts)?;
        }
        if target.as_str().is_some() {
            self.invoke(&picked.into(), Args::new("join", &["".into()]))
        } else {
            Ok(picked.into())
        }
    }

    pub fn set_index(&mut self, target: &Value, index: &Value, value: Value) -> Result<()> {
        let values = [index.clone(), value.clone()];
        let args = Args::new("putAt", &values);
        if let Value::Native(native) = target
            && let Some(done) = native.clone().call(self, args)
        {
            return done.map(drop);
        }
        if let Some(values) = target.as_list().filter(|list| list.is_view_of_map() && !list.is_set()) {
            self.detach(values)?;
        }
        match (target, index, as_index(index)) {
            (Value::Null, ..) => Err(no_method(target, args)),
            (Value::Map(map), ..) => self.put(map, index, value).map(drop),
            (Value::List(array), _, Some(at))
                if let Some(element) = array.element().filter(|_| array.is_array()) =>
            {
                self.store_in_array(array, &element, at, value)
            }
            (Value::List(list), _, Some(at)) if list.is_list() => {
                let at = position(at, list.len())?;
                self.grow(list, at + 1)?;
                list.replace(at, value);
                Ok(())
            }
            (Value::List(list), Value::Range(range), _) if list.is_list() && range.of == Steps::Integers => {
                let new = if value.is_collection() { self.items(&value)? } else { vec![value] };
                let (bounds, _) = bounds(*range, list.len());
                list.check_resizable()?;
                self.grow(list, if range.size() == 0 { 0 } else { bounds.end.max(0) as usize })?;
                self.reserve(list.len() * size_of::<Value>())?;
                list.splice(builtins::within(bounds, list.len())?, new);
                Ok(())
            }
            (Value::Range(_), _, Some(_)) => Err(Error::unchangeable("A range cannot be changed")),
            (_, Value::Str(name), _) => self.set_property(target, name, &value),
            _ => self.absent_method(target, args).map(drop),
        }
    }

    /// An array converts only from or to a number, and to a `char`.
    fn store_in_array(&mut self, array: &List, element: &str, at: i64, value: Value) -> Result<()> {
        if element == "byte" && value.is_instance("String") {
            return Err(Error::unsupported("Storing a string in a byte[]", "Cast it with (byte)"));
        }
        let converts = value.is_number()
            || value.as_str().is_some() && element.parse::<Width>().is_ok()
            || boxed(element) != element;
        let value = if converts { self.convert_to(&value, element)? } else { value };
        let at = in_array(at, array)?;
        if !value.fits(element) && is_exact(&value, element) {
            return Err(Error::new("ArrayStoreException", value.class_name()));
        }
        array.replace(at, value);
        Ok(())
    }

    /// Fills a list with nulls up to a length.
    fn grow(&mut self, list: &List, len: usize) -> Result<()> {
        let missing = len.saturating_sub(list.len());
        self.check_memory(missing.saturating_mul(size_of::<Value>()))?;
        self.add(list, vec![Value::Null; missing]).map(drop)
    }
}

fn as_index(value: &Value) -> Option<i64> {
    // An `Integer` that grew past 32 bits is still meant as an index.
    (matches!(value, Value::Int(_)) || value.fits("int")).then(|| value.as_int())?
}

/// A negative index counts from the end.
fn position(index: i64, len: usize) -> Result<usize> {
    let from_start = if index < 0 { index.saturating_add_unsigned(len as u64) } else { index };
    let message = || format!("Negative array index [{index}] too large for array size {len}");
    usize::try_from(from_start.min(i64::MAX - 1))
        .map_err(|_| Error::new("ArrayIndexOutOfBoundsException", message()))
}

fn in_array(index: i64, array: &List) -> Result<usize> {
    let message = || format!("Index {index} out of bounds for length {}", array.len());
    let at = Some(position(index, array.len())?).filter(|at| *at < array.len());
    at.ok_or_else(|| Error::new("ArrayIndexOutOfBoundsException", message()))
}

/// The positions that a range picks, which may lie outside, and whether it runs backwards.
fn bounds(range: Range, len: usize) -> (Bounds<i64>, bool) {
    let from_start = |index: i64| if index < 0 { index.saturating_add_unsigned(len as u64) } else { index };
    let (from, to) = (from_start(range.from), from_start(range.to));
    match from > to {
        false => (from..to.saturating_add(range.is_inclusive.into()), false),
        true => (to + i64::from(!range.is_inclusive)..from.saturating_add(1), true),
    }
}
