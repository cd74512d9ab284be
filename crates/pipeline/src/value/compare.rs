//! Groovy's `==`, `<=>`, `in` and truth.

use std::cmp::Ordering;

use super::number::compare_numbers;
use super::{Bag, Value};
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;

/// The order of two strings, two numbers or two booleans.
pub(super) fn plain_order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b, a.as_str().zip(b.as_str())) {
        (Value::Int(a) | Value::Whole(a, _), Value::Int(b) | Value::Whole(b, _), _) => Some(a.cmp(b)),
        (Value::Bool(a), Value::Bool(b), _) => Some(a.cmp(b)),
        (.., Some((a, b))) => {
            // Java compares UTF-16, where an emoji comes before the characters from U+E000.
            let rank = |byte: u8| if byte == 0xee || byte == 0xef { byte + 0x10 } else { byte };
            let unequal = a.bytes().zip(b.bytes()).find(|(a, b)| a != b);
            Some(unequal.map_or(a.len().cmp(&b.len()), |(a, b)| rank(a).cmp(&rank(b))))
        }
        _ => compare_numbers(&a.as_code_or_number()?, &b.as_code_or_number()?),
    }
}

impl Context<'_> {
    /// Groovy truth, which an object may define with `asBoolean()`.
    pub fn truth(&mut self, value: &Value) -> Result<bool> {
        let own = match value {
            Value::Native(native) if native.is_declared() => {
                native.clone().call(self, Args::new("asBoolean", &[]))
            }
            _ => None,
        };
        Ok(own.transpose()?.as_ref().unwrap_or(value).is_true())
    }

    /// `a == b`
    pub fn equals(&mut self, a: &Value, b: &Value) -> Result<bool> {
        self.spend(1 + a.as_str().map_or(0, |text| text.len() / 4096))?;
        let is_indexed = |value: &Value| value.is_list() || value.is_array();
        match (a, b) {
            _ if a.is(b) => Ok(true),
            (Value::Null, _) | (_, Value::Null) | (Value::Str(_), Value::Str(_)) => Ok(false),
            (Value::List(x), Value::List(y)) if x.is_set() && y.is_set() => {
                let others = Bag::of(self, y.to_vec())?;
                Ok(x.len() == y.len() && self.all(x.to_vec(), |cx, item| others.contains(cx, &item))?)
            }
            (Value::Map(_), Value::Map(_)) => self.are_alike(a, b, Context::equals),
            _ if is_indexed(a) && is_indexed(b) => self.are_alike(a, b, Context::equals),
            (Value::List(_) | Value::Map(_), Value::Native(other)) if let Some(base) = other.base() => {
                self.equals(a, &base)
            }
            (Value::Native(_), _) => {
                let is_kin = a.is_instance(b.class_name()) || b.is_instance(a.class_name());
                match if is_kin { self.own_order(a, b)? } else { None } {
                    Some(order) => Ok(order.is_eq()),
                    None => self.is_same(a, b),
                }
            }
            _ => Ok(plain_order(a, b) == Some(Ordering::Equal)),
        }
    }

    /// `a <=> b`. Null comes before all else.
    pub fn compare(&mut self, a: &Value, b: &Value) -> Result<Ordering> {
        self.try_compare(a, b)?.ok_or_else(|| incomparable("GroovyRuntimeException", a, b))
    }

    /// The order that `sort` uses, which goes by `hashCode()` where there is no other.
    pub fn sort_order(&mut self, a: &Value, b: &Value) -> Result<Ordering> {
        match self.try_compare(a, b)? {
            Some(order) => Ok(order),
            None => match self.hash_code(a)?.cmp(&self.hash_code(b)?) {
                Ordering::Equal if self.hash_of_contents(a)?.is_some() && !self.is_same(a, b)? => {
                    Ok(Ordering::Less)
                }
                order => Ok(order),
            },
        }
    }

    /// Java's `a.compareTo(b)`, which takes neither null nor another class.
    pub fn compare_to(&mut self, a: &Value, b: &Value) -> Result<Ordering> {
        if a.is_null() || b.is_null() {
            return Err(incomparable("NullPointerException", a, b));
        }
        let is_kin = matches!(a, Value::Native(_)) || a.class_name() == b.class_name();
        let order = if is_kin { self.try_compare(a, b)? } else { None };
        order
            .filter(|_| !matches!(a, Value::List(_) | Value::Map(_)))
            .ok_or_else(|| incomparable("ClassCastException", a, b))
    }

    fn try_compare(&mut self, a: &Value, b: &Value) -> Result<Option<Ordering>> {
        self.spend(1 + a.as_str().map_or(0, |text| text.len() / 4096))?;
        match (a, b) {
            (Value::Null, _) | (_, Value::Null) => Ok(Some(b.is_null().cmp(&a.is_null()))),
            (Value::List(x), Value::List(y)) if x.is(y) => Ok(Some(Ordering::Equal)),
            (Value::Native(_), _) => self.own_order(a, b),
            _ => Ok(plain_order(a, b)),
        }
    }

    /// What an object's `compareTo` says, if it is `Comparable`.
    fn own_order(&mut self, a: &Value, b: &Value) -> Result<Option<Ordering>> {
        let order = match a {
            Value::Native(native) if !native.is_declared() || native.is_instance("Comparable") => {
                native.clone().call(self, Args::new("compareTo", std::slice::from_ref(b))).transpose()?
            }
            _ => None,
        };
        Ok(order.and_then(|order| order.as_int()).map(|order| order.cmp(&0)))
    }

    /// Whether `subject` matches `case`, as in `switch`, `in` and `grep`.
    pub fn is_case(&mut self, case: &Value, subject: &Value) -> Result<bool> {
        let args = Args::new("isCase", std::slice::from_ref(subject));
        let answer = match case {
            Value::Str(text) => return Ok(!subject.is_null() && **text == self.java_text(subject)?),
            Value::List(list) => return self.contains(list, subject),
            Value::Range(range) => return Ok(range.contains(subject)),
            Value::Type(class) => return Ok(subject.is_instance(class) || subject.is(case)),
            Value::Map(map) => self.value_for_key(map, subject)?,
            Value::Closure(test) => self.call(test, args.values)?,
            Value::Native(native) if let Some(answer) = native.clone().call(self, args) => answer?,
            Value::Native(native) if !native.is_declared() => return self.equals(case, subject),
            _ if case.is_number() && subject.is_number() => return self.equals(case, subject),
            _ => return self.is_same(case, subject),
        };
        self.truth(&answer)
    }
}

fn incomparable(exception: &str, a: &Value, b: &Value) -> Error {
    let (first, second) = (a.class_name(), b.class_name());
    Error::new(exception, format!("Cannot compare {first} with value '{a}' and {second} with value '{b}'"))
}
