//! The operators on two numbers.

use bailey_syntax::ast::BinaryOp;
use num_bigint::{BigInt, Sign};

use crate::error::{Error, Result};
use crate::value::{Decimal, Value, Width};

/// The result has the wider of the two classes, where a double is the widest.
pub fn arithmetic(op: BinaryOp, a: &Value, b: &Value) -> Result<Value> {
    let undefined = || {
        let message = format!("Cannot use {op} on a {} and a {}", a.class_name(), b.class_name());
        Error::new("UnsupportedOperationException", message)
    };
    if op == BinaryOp::Power {
        return power(a, b);
    }
    let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::ShiftRightUnsigned);
    if (a.is_big_integer() || b.is_big_integer() && !is_shift)
        && let Some((a, b)) = a.as_big().zip(b.as_big()).filter(|_| op != BinaryOp::Divide)
    {
        return big(op, a, &b).transpose().ok_or_else(undefined)?.and_then(Value::big);
    }
    if let Some((a, b)) = a.as_whole().zip(b.as_whole()).filter(|_| op != BinaryOp::Divide) {
        return whole(op, a, b).transpose().ok_or_else(undefined)?;
    }
    match a.as_decimal().zip(b.as_decimal()) {
        Some((a, b)) => decimal(op, &a, &b).ok_or_else(undefined)?.map(Value::Decimal),
        None => a
            .as_float()
            .zip(b.as_float())
            .and_then(|(a, b)| floating(op, a, b))
            .map(Value::Float)
            .ok_or_else(undefined),
    }
}

/// The operators on whole numbers that loops are made of.
#[inline]
pub fn simple_arithmetic(op: BinaryOp, (a, left): (i64, Width), (b, right): (i64, Width)) -> Option<Value> {
    let whole = |result| {
        Some(left.max(right).max(Width::Integer))
            .filter(|it| *it != Width::BigInteger)
            .map(|width| Value::whole(result, width))
    };
    Some(Value::Bool(match op {
        BinaryOp::Equal => a == b,
        BinaryOp::NotEqual => a != b,
        BinaryOp::Less => a < b,
        BinaryOp::LessOrEqual => a <= b,
        BinaryOp::Greater => a > b,
        BinaryOp::GreaterOrEqual => a >= b,
        BinaryOp::Compare => return Some(Value::Int(a.cmp(&b) as i64)),
        BinaryOp::Add => return whole(a.checked_add(b)?),
        BinaryOp::Subtract => return whole(a.checked_sub(b)?),
        BinaryOp::Multiply => return whole(a.checked_mul(b)?),
        BinaryOp::Remainder => return whole(a.checked_rem(b)?),
        _ => return None,
    }))
}

pub fn negated(number: &Value) -> Option<Value> {
    Some(match number {
        _ if number.is_big_integer() => Value::big(-number.as_big()?).ok()?,
        Value::Decimal(number) => number.negated().into(),
        Value::Float(number) => (-number).into(),
        Value::Single(number) => (-number).into(),
        _ => number.as_whole().map(|(number, width)| Value::whole(number.wrapping_neg(), width))?,
    })
}

fn whole(op: BinaryOp, (a, left): (i64, Width), (b, right): (i64, Width)) -> Result<Option<Value>> {
    let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::ShiftRightUnsigned);
    let width = if is_shift { left } else { left.max(right) }.max(Width::Integer);
    let (wide, bits) = (i128::from(a), b as u32 % if width == Width::Integer { 32 } else { 64 });
    let exact = match op {
        BinaryOp::Add => wide + i128::from(b),
        BinaryOp::Subtract => wide - i128::from(b),
        BinaryOp::Multiply => wide * i128::from(b),
        BinaryOp::Remainder if b == 0 => {
            return Err(Error::new("ArithmeticException", "/ by zero"));
        }
        BinaryOp::Remainder => a.wrapping_rem(b).into(),
        BinaryOp::ShiftLeft if (0..64).contains(&b) => wide << b,
        BinaryOp::ShiftLeft => width.narrow(a << bits).into(),
        BinaryOp::ShiftRight => wide >> bits,
        BinaryOp::ShiftRightUnsigned if width == Width::Integer => ((a as u32 >> bits) as i32).into(),
        BinaryOp::ShiftRightUnsigned if width == Width::Long => (a as u64 >> bits).into(),
        BinaryOp::BitAnd => (a & b).into(),
        BinaryOp::BitOr => (a | b).into(),
        BinaryOp::BitXor => (a ^ b).into(),
        _ => return Ok(None),
    };
    Ok(Some(Value::whole(exact as i64, width)))
}

fn big(op: BinaryOp, a: BigInt, b: &BigInt) -> Result<Option<BigInt>> {
    Ok(Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::Remainder if b.sign() != Sign::Plus => {
            return Err(Error::new("ArithmeticException", "BigInteger: modulus not positive"));
        }
        BinaryOp::Remainder => (a % b + b) % b,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        _ => return Ok(None),
    }))
}

fn decimal(op: BinaryOp, a: &Decimal, b: &Decimal) -> Option<Result<Decimal>> {
    Some(match op {
        BinaryOp::Add => a.plus(b),
        BinaryOp::Subtract => a.plus(&b.negated()),
        BinaryOp::Multiply => a.times(b),
        BinaryOp::Divide => a.divided_by(b),
        _ => return None,
    })
}

fn floating(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Subtract => Some(a - b),
        BinaryOp::Multiply => Some(a * b),
        BinaryOp::Divide => Some(a / b),
        BinaryOp::Remainder => Some(a % b),
        _ => None,
    }
}

/// Exact for an exponent that is an `Integer` and not negative. Else a double, unless that is whole.
fn power(base: &Value, exponent: &Value) -> Result<Value> {
    let times =
        exponent.as_int().filter(|_| exponent.fits("int")).and_then(|times| u32::try_from(times).ok());
    match (base.as_decimal(), times) {
        (Some(exact), Some(times)) if base.is_instance("BigDecimal") => {
            exact.power(times).map(Value::Decimal)
        }
        (Some(exact), Some(times)) => {
            let result = exact.power(times)?;
            let width = base.as_whole().map_or(Width::BigInteger, |(_, width)| width.max(Width::Integer));
            match result.to_whole().filter(|result| width.narrow(*result) == *result) {
                Some(result) => Ok(Value::whole(result, width)),
                None => Value::big(result.truncated()),
            }
        }
        _ => {
            let result = base
                .as_float()
                .zip(exponent.as_float())
                .map_or(f64::NAN, |(base, exponent)| base.powf(exponent));
            if base.is_big_integer() && exponent.as_whole().is_some_and(|(_, width)| width >= Width::Long) {
                return Value::Float(result).narrowed(Width::BigInteger);
            }
            Ok(if result as i64 as f64 == result { Value::Int(result as i64) } else { Value::Float(result) })
        }
    }
}
