//! Reading a value as a number.

use std::cmp::Ordering;
use std::fmt::{Debug, UpperExp};

use num_bigint::BigInt;

use super::decimal::{MAX_DIGITS, too_long};
use super::{Decimal, Value};
use crate::error::{Error, Result};

/// The class of a whole number, narrowest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::EnumString, strum::IntoStaticStr)]
pub enum Width {
    Byte,
    Short,
    Integer,
    Long,
    BigInteger,
}

impl Width {
    /// What a cast to this class leaves of a number.
    pub fn narrow(self, number: i64) -> i64 {
        match self {
            Self::Byte => (number as i8).into(),
            Self::Short => (number as i16).into(),
            Self::Integer => (number as i32).into(),
            Self::Long | Self::BigInteger => number,
        }
    }

    /// A number of this class from its digits.
    pub fn parse(self, text: &str, radix: u32) -> Result<Value> {
        use std::num::IntErrorKind::{NegOverflow, PosOverflow};
        match (2..=36).contains(&radix).then(|| i64::from_str_radix(text, radix)) {
            Some(Ok(number)) if self.narrow(number) == number => Ok(Value::whole(number, self)),
            Some(Err(error))
                if self == Self::BigInteger && matches!(error.kind(), PosOverflow | NegOverflow) =>
            {
                // Four binary digits make more than a decimal one.
                if text.len() > 4 * MAX_DIGITS {
                    return Err(too_long());
                }
                let number = BigInt::parse_bytes(text.as_bytes(), radix).filter(|_| !text.contains('_'));
                Value::big(number.ok_or_else(|| Error::not_a_number(text))?)
            }
            _ => Err(Error::not_a_number(text)),
        }
    }
}

impl Value {
    pub fn whole(number: i64, width: Width) -> Self {
        if width == Width::Integer { Self::Int(number) } else { Self::Whole(number, width) }
    }

    pub fn long(number: i64) -> Self {
        Self::Whole(number, Width::Long)
    }

    /// A `BigInteger`.
    pub fn big(number: BigInt) -> Result<Self> {
        match i64::try_from(&number) {
            Ok(small) => Ok(Self::Whole(small, Width::BigInteger)),
            Err(_) => Decimal::bounded(number, 0).map(|digits| Self::Decimal(digits.marked(true))),
        }
    }

    /// A whole number of any class and size.
    pub fn as_big(&self) -> Option<BigInt> {
        match self {
            Self::Decimal(number) if number.is_integer => Some(number.truncated()),
            _ => self.as_whole().map(|(number, _)| number.into()),
        }
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Whole(..) | Self::Decimal(_) | Self::Float(_) | Self::Single(_))
    }

    pub fn is_big_integer(&self) -> bool {
        matches!(self, Self::Whole(_, Width::BigInteger) | Self::Decimal(Decimal { is_integer: true, .. }))
    }

    /// A whole number, with its class.
    pub fn as_whole(&self) -> Option<(i64, Width)> {
        match *self {
            Self::Int(number) if i32::try_from(number).is_ok() => Some((number, Width::Integer)),
            Self::Int(number) => Some((number, Width::Long)),
            Self::Whole(number, width) => Some((number, width)),
            _ => None,
        }
    }

    /// Any number, without its fraction.
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Int(number) | Self::Whole(number, _) => Some(*number),
            Self::Decimal(number) => number.to_whole(),
            _ => self.as_float().map(|number| number as i64),
        }
    }

    /// Any number.
    pub fn as_float(&self) -> Option<f64> {
        match self {
            Self::Int(number) | Self::Whole(number, _) => Some(*number as f64),
            Self::Decimal(number) => Some(number.to_float()),
            Self::Float(number) => Some(*number),
            Self::Single(number) => Some((*number).into()),
            _ => None,
        }
    }

    /// An exact number.
    pub fn as_decimal(&self) -> Option<Decimal> {
        match self {
            Self::Int(number) | Self::Whole(number, _) => Some((*number).into()),
            Self::Decimal(number) => Some(number.marked(false)),
            _ => None,
        }
    }

    /// A number as it is. A string of one character stands for that character's code.
    pub fn as_code_or_number(&self) -> Option<Self> {
        match self {
            Self::Str(text) | Self::Char(text) if text.length() == 1 => {
                text.chars().next().map(|letter| Self::Int(letter as i64))
            }
            _ => self.is_number().then(|| self.clone()),
        }
    }

    /// A number, cast to a class of whole numbers.
    pub fn narrowed(&self, width: Width) -> Result<Self> {
        let number = match (self, self.as_int().unwrap_or_default()) {
            (Self::Decimal(number), _) if width == Width::BigInteger => return Self::big(number.truncated()),
            (Self::Decimal(number), _) => {
                u64::try_from(number.truncated() & BigInt::from(u64::MAX)).unwrap_or_default().cast_signed()
            }
            (Self::Float(_) | Self::Single(_), number) if width <= Width::Integer => {
                number.clamp(i32::MIN.into(), i32::MAX.into())
            }
            (Self::Float(_) | Self::Single(_), _) if width == Width::BigInteger => {
                return Self::from(Decimal::parse(&self.to_string())?).narrowed(width);
            }
            (_, number) => number,
        };
        Ok(Self::whole(width.narrow(number), width))
    }
}

pub(super) fn compare_numbers(a: &Value, b: &Value) -> Option<Ordering> {
    if let Some(((a, _), (b, _))) = a.as_whole().zip(b.as_whole()) {
        return Some(a.cmp(&b));
    }
    if let Some((a, b)) = a.as_decimal().zip(b.as_decimal()) {
        return Some(a.compare(&b));
    }
    // Java has one NaN, above all else.
    let plain = |number: f64| if number.is_nan() { f64::NAN.abs() } else { number };
    Some(plain(a.as_float()?).total_cmp(&plain(b.as_float()?)))
}

/// As `Double.parseDouble` reads it, which takes a suffix but not Rust's `inf`.
pub fn parse_float<T: std::str::FromStr>(text: &str) -> Result<T> {
    let text = text.trim_matches(|letter| letter <= ' ');
    let digits = text.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(text);
    let is_name = matches!(text.trim_start_matches(['+', '-']), "NaN" | "Infinity");
    let number = digits.parse().ok().filter(|_| is_name || digits.bytes().any(|byte| byte.is_ascii_digit()));
    number.ok_or_else(|| Error::not_a_number(text))
}

/// As `Double.toString` and `Float.toString` write it.
pub(super) fn float_text<T: Copy + Debug + UpperExp + Into<f64>>(number: T) -> String {
    let wide: f64 = number.into();
    if wide.is_infinite() {
        return if wide > 0.0 { "Infinity" } else { "-Infinity" }.to_owned();
    }
    if wide.is_nan() || wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        return format!("{number:?}");
    }
    let scientific = format!("{number:E}");
    if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") }
}
