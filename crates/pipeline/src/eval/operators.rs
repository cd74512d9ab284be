//! The operators, other than those that decide what is evaluated.

use bailey_syntax::ast::{BinaryOp, UnaryOp};

use super::Closure;
use super::arithmetic::{arithmetic, negated, simple_arithmetic};
use super::expression::SHORT_TEXT;
use super::member::no_method;
use crate::builtins::{self, Args, similar};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Bag, List, Map, Range, Steps, Value, Width};

impl Context<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, value: &Value) -> Result<Value> {
        match (op, value, value.as_whole()) {
            (UnaryOp::Not, ..) => Ok(Value::Bool(!self.truth(value)?)),
            (_, Value::List(_), _) if value.is_instance("ArrayList") => {
                self.items(value)?.iter().map(|item| self.nested(|cx| cx.unary(op, item))).collect()
            }
            (UnaryOp::Negate, ..) => {
                negated(value).map_or_else(|| self.invoke(value, Args::new("negative", &[])), Ok)
            }
            (UnaryOp::Plus, ..) if value.is_number() => Ok(value.clone()),
            (UnaryOp::Plus, ..) => self.invoke(value, Args::new("positive", &[])),
            (UnaryOp::Complement, _, Some((number, width))) => {
                Ok(Value::whole(!number, width.max(Width::Integer)))
            }
            (UnaryOp::Complement, ..) if let Some(number) = value.as_big() => Value::big(!number),
            (UnaryOp::Complement, Value::Str(_), _) => builtins::pattern(self, value),
            (UnaryOp::Complement, ..) => self.invoke(value, Args::new("bitwiseNegate", &[])),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Result<Value> {
        if let (Some(a), Some(b)) = (a.as_whole(), b.as_whole())
            && self.place.categories.is_empty()
            && let Some(result) = simple_arithmetic(op, a, b)
        {
            return Ok(result);
        }
        Ok(Value::Bool(match op {
            BinaryOp::And => self.truth(a)? && self.truth(b)?,
            BinaryOp::Or => self.truth(a)? || self.truth(b)?,
            // Groovy passes the array's items to `equals`, as its arguments.
            BinaryOp::Equal | BinaryOp::NotEqual
                if a.as_map().is_some() && b.is_array() && self.build.version >= 2 =>
            {
                return Err(Error::unsupported("Comparing a map with an array", "Use toList() first"));
            }
            BinaryOp::Equal => self.equals(a, b)?,
            BinaryOp::NotEqual => !self.equals(a, b)?,
            BinaryOp::Less => self.compare(a, b)?.is_lt(),
            BinaryOp::LessOrEqual => self.compare(a, b)?.is_le(),
            BinaryOp::Greater => self.compare(a, b)?.is_gt(),
            BinaryOp::GreaterOrEqual => self.compare(a, b)?.is_ge(),
            BinaryOp::Compare => return Ok(Value::Int(self.compare(a, b)? as i64)),
            BinaryOp::In => self.is_case(b, a)?,
            BinaryOp::Find => return builtins::find(self, a, b),
            BinaryOp::Match => return builtins::matches(self, a, b),
            _ if let Some(outcome) =
                self.call_category(a, Args::new(method_name(op), std::slice::from_ref(b))) =>
            {
                return outcome;
            }
            _ if a.is_number() && b.is_number() => return arithmetic(op, a, b),
            _ => return self.combine(op, a, b),
        }))
    }

    /// `from..to` or `from..<to`
    pub(super) fn range(from: &Value, to: &Value, is_inclusive: bool) -> Result<Value> {
        let code = |value: &Value| value.as_code_or_number()?.as_int();
        let of = match (from, to) {
            (Value::Null, _) | (_, Value::Null) => {
                return Err(Error::argument("A range cannot start or end at null"));
            }
            (Value::Str(_), Value::Str(_)) => Some(Steps::Letters),
            (Value::Char(_), Value::Char(_)) => Some(Steps::Chars),
            (Value::Whole(_, Width::Long), Value::Int(_) | Value::Whole(..))
            | (Value::Int(_), Value::Whole(_, Width::Long)) => Some(Steps::Longs),
            (Value::Int(_), Value::Int(_)) => Some(Steps::Integers),
            (Value::Int(_), Value::Whole(..)) => Some(Steps::Numbers),
            (Value::Int(start), Value::Decimal(_) | Value::Float(_) | Value::Single(_))
                if let Some(end) = to.as_float().filter(|end| end.abs() <= i32::MAX.into()) =>
            {
                return Ok(Value::Range(Range::towards(*start, end, is_inclusive)));
            }
            _ => None,
        };
        let range = || Some(Value::Range(Range { from: code(from)?, to: code(to)?, is_inclusive, of: of? }));
        range().ok_or_else(|| {
            Error::unsupported(
                format!("A range from '{from}' to '{to}'"),
                "Count in whole numbers or single letters",
            )
        })
    }

    /// The arithmetic operators on anything but two numbers.
    fn combine(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Result<Value> {
        use BinaryOp::{Add, BitAnd, BitOr, BitXor, Multiply, ShiftLeft, ShiftRight, Subtract};
        let args = Args::new(method_name(op), std::slice::from_ref(b));
        let code = |value: &Value| value.as_code_or_number().filter(|_| !matches!(value, Value::Str(_)));
        match (op, a, b) {
            (Add, Value::Null, Value::Str(_)) => Ok(format!("null{b}").into()),
            (Add, Value::Str(_), _) => self.concatenated(a, b),
            _ if !builtins::allows(a, args) => Err(no_method(a, args)),
            (_, Value::Native(native), _) => {
                native.clone().call(self, args).unwrap_or_else(|| self.absent_method(a, args))
            }
            (Add, Value::List(_) | Value::Range(_), _) => {
                let mut items = self.items(a)?;
                items.extend(self.operand_items(a, b)?);
                self.same_kind(a, items)
            }
            (Subtract, Value::List(_) | Value::Range(_), _) => self.without(a, b),
            (Multiply, Value::List(_) | Value::Range(_), _) if b.is_number() => {
                let items = self.items(a)?;
                let count = items.len()
                    * self.times(
                        if items.is_empty() || a.is_instance("Set") && b.as_int() < Some(0) {
                            &Value::Int(0)
                        } else {
                            b
                        },
                        size_of_val(&items[..]),
                    )?;
                similar(self, a, items.into_iter().cycle().take(count).collect())
            }
            (ShiftLeft, Value::List(list), _) => self.add_one(list, b.clone()).map(|()| a.clone()),
            (ShiftLeft, Value::Range(_), _) => Err(Error::unchangeable("A range cannot be changed")),
            (Add, Value::Map(map), _) if !b.is_null() => {
                let sum = map.similar();
                self.put_all(&sum, map)?;
                builtins::put_entries(self, &sum, b).map(|()| sum.into())
            }
            (ShiftLeft, Value::Map(map), _) if !b.is_null() => {
                builtins::put_entries(self, map, b).map(|()| a.clone())
            }
            (Subtract, Value::Map(map), Value::Map(unwanted)) => self.sift_entries(map, unwanted, false),
            (ShiftLeft, Value::Str(text), _) => self.combine(op, &builtins::string_buffer(text), b),
            (Add, _, Value::Str(_)) => self.concatenated(a, b),
            (Subtract, Value::Str(_), _) if b.is_instance("Pattern") => {
                self.invoke(a, Args::new("replaceFirst", &[b.clone(), "".into()]))
            }
            (Subtract, Value::Str(text), _) => {
                self.reserve(text.len())?;
                Ok(text.replacen(&self.text(b)?, "", 1).into())
            }
            (Multiply, Value::Str(text), _) if b.is_number() => {
                Ok(text.repeat(self.times(b, text.len())?).into())
            }
            (BitAnd, Value::Bool(_), _) => Ok(Value::Bool(a.is_true() & b.is_true())),
            (BitOr, Value::Bool(_), _) => Ok(Value::Bool(a.is_true() | b.is_true())),
            (BitXor, Value::Bool(_), _) => Ok(Value::Bool(a.is_true() ^ b.is_true())),
            (ShiftRight, Value::Closure(_), Value::Closure(_)) => Ok(Value::Closure(Closure::composed(a, b))),
            (ShiftLeft, Value::Closure(_), Value::Closure(_)) => Ok(Value::Closure(Closure::composed(b, a))),
            (ShiftLeft, Value::Closure(closure), _) => self.call(closure, args.values),
            _ if let Some((a, b)) = code(a).zip(code(b)) => arithmetic(op, &a, &b),
            (_, Value::Null, _) | (_, _, Value::Null) => {
                Err(Error::new("NullPointerException", format!("Cannot execute {a} {op} {b}")))
            }
            _ => Err(no_method(a, args)),
        }
    }

    fn concatenated(&mut self, a: &Value, b: &Value) -> Result<Value> {
        let mut text = String::with_capacity(SHORT_TEXT);
        [a, b].into_iter().try_for_each(|part| self.append_text(&mut text, part))?;
        Ok(text.into())
    }

    /// A collection's items, or anything else as one item. Only another array takes an array apart.
    pub(super) fn operand_items(&mut self, left: &Value, operand: &Value) -> Result<Vec<Value>> {
        let has_items = operand.is_collection() || operand.is_array() && left.is_array();
        if has_items { self.items(operand) } else { Ok(vec![operand.clone()]) }
    }

    fn same_kind(&mut self, model: &Value, items: Vec<Value>) -> Result<Value> {
        if model.is_array() { Ok(List::array("Object", items).into()) } else { similar(self, model, items) }
    }

    fn without(&mut self, collection: &Value, unwanted: &Value) -> Result<Value> {
        let (items, unwanted) = (self.items(collection)?, self.operand_items(collection, unwanted)?);
        let kept = Bag::of(self, unwanted)?.sift(self, items, false)?;
        self.same_kind(collection, kept)
    }

    /// The entries that `other` has too, or those that it has not.
    pub fn sift_entries(&mut self, map: &Map, other: &Map, are_in: bool) -> Result<Value> {
        // A sorted map would refuse to look for a key of another class.
        let (kept, unsorted) = (map.similar(), Map::default());
        self.put_all(&unsorted, other)?;
        for (key, value) in map.entries() {
            if self.lookup(&unsorted, &key)?.map_or(Ok(false), |other| self.equals(&value, &other))? == are_in
            {
                self.put(&kept, &key, value)?;
            }
        }
        Ok(kept.into())
    }

    /// A number of repeats, for which there is room at `bytes` each.
    fn times(&mut self, count: &Value, bytes: usize) -> Result<usize> {
        let count = count.as_int().and_then(|count| usize::try_from(count).ok());
        let count = count.ok_or_else(|| Error::argument("multiply() needs a number that is not negative"))?;
        self.reserve(count.saturating_mul(bytes)).map(|()| count)
    }
}

fn method_name(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "plus",
        BinaryOp::Subtract => "minus",
        BinaryOp::Multiply => "multiply",
        BinaryOp::Divide => "div",
        BinaryOp::Remainder => "mod",
        BinaryOp::Power => "power",
        BinaryOp::ShiftLeft => "leftShift",
        BinaryOp::ShiftRight => "rightShift",
        BinaryOp::BitAnd => "and",
        BinaryOp::BitOr => "or",
        BinaryOp::BitXor => "xor",
        _ => "rightShiftUnsigned",
    }
}
