//! Values as text.

use std::fmt::{self, Write};

use super::Value;
use super::number::float_text;
use crate::builtins::{Args, full_name, json_text};
use crate::error::Result;
use crate::runtime::Context;

/// How many nested values `Display` shows.
const DISPLAYED_VALUES: usize = 200;

/// Groovy writes a map as `[a:1]`, and Java as `{a=1}`.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Groovy,
    Java,
}

impl Context<'_> {
    /// What it adds to a string.
    pub fn text(&mut self, value: &Value) -> Result<String> {
        let mut text = String::new();
        self.append_text(&mut text, value).map(|()| text)
    }

    /// What a method written in Java makes of it, such as `String.valueOf` or `append`.
    pub fn java_text(&mut self, value: &Value) -> Result<String> {
        let mut text = String::new();
        self.append(&mut text, value, Style::Java).map(|()| text)
    }

    /// Appends `toString()` to `out`, which may not outgrow the build's memory.
    pub fn append_text(&mut self, out: &mut String, value: &Value) -> Result<()> {
        // A range is written as `1..3` only inside another value, or by its own `toString()`.
        let listed = if let Value::Range(_) = value { &self.items(value)?.into() } else { value };
        self.append(out, listed, Style::Groovy)
    }

    fn append(&mut self, out: &mut String, value: &Value, style: Style) -> Result<()> {
        let append_part = |cx: &mut Self, out: &mut String, part: &Value, itself: &str| {
            if part.is(value) { cx.append(out, &itself.into(), style) } else { cx.append(out, part, style) }
        };
        match value {
            Value::Str(text) => {
                self.reserve(text.len())?;
                out.push_str(text);
            }
            _ if style == Style::Java && value.is_json_object() => out.push_str(&json_text(self, value, 0)?),
            Value::List(_) if value.is_instance("char[]") => {
                out.extend(self.items(value)?.iter().filter_map(Value::as_str));
            }
            Value::List(_) => {
                let items = self.items(value)?;
                self.append_each(out, ['[', ']'], items, |cx, out, item| {
                    append_part(cx, out, &item, "(this Collection)")
                })?;
            }
            Value::Map(map) if map.is_empty() && style == Style::Groovy => out.push_str("[:]"),
            Value::Map(map) => {
                let (brackets, between) =
                    if style == Style::Java { (['{', '}'], '=') } else { (['[', ']'], ':') };
                self.append_each(out, brackets, map.entries(), |cx, out, (key, item)| {
                    cx.append(out, &key, style)?;
                    out.push(between);
                    append_part(cx, out, &item, "(this Map)")
                })?;
            }
            // Groovy writes any map or list in its own way, whatever its `toString()` says.
            Value::Native(native)
                if style == Style::Groovy
                    && let Some(base) = native.base() =>
            {
                self.nested(|cx| cx.append(out, &base, style))?;
            }
            Value::Native(native) => match native.clone().call(self, Args::new("toString", &[])) {
                Some(text) => out.push_str(&text?.to_string()),
                None => out.push_str(&native.text()),
            },
            scalar => _ = write!(out, "{scalar}"),
        }
        self.check_memory(out.len())
    }

    fn append_each<T>(
        &mut self,
        out: &mut String,
        [opening, closing]: [char; 2],
        items: Vec<T>,
        append: impl Fn(&mut Self, &mut String, T) -> Result<()>,
    ) -> Result<()> {
        out.push(opening);
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                out.push_str(", ");
            }
            self.nested(|cx| append(cx, out, item))?;
        }
        out.push(closing);
        Ok(())
    }
}

/// For messages: it runs none of the Jenkinsfile's code, and abbreviates a large collection.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => flag.fmt(f),
            Self::Int(number) | Self::Whole(number, _) => number.fmt(f),
            Self::Decimal(number) => number.fmt(f),
            Self::Float(number) => f.write_str(&float_text(*number)),
            Self::Single(number) => f.write_str(&float_text(*number)),
            Self::Str(text) | Self::Char(text) => text.fmt(f),
            Self::List(_) | Self::Map(_) => abbreviate(self, f, &mut { DISPLAYED_VALUES }),
            Self::Range(range) => range.fmt(f),
            Self::Closure(_) => f.write_str("Closure"),
            Self::Type(name) => write!(f, "class {}", full_name(name)),
            Self::Native(native) => f.write_str(&native.text()),
        }
    }
}

fn abbreviate(value: &Value, f: &mut fmt::Formatter<'_>, budget: &mut usize) -> fmt::Result {
    let entry = |index| match value {
        Value::List(list) => Some((None, list.get(index)?)),
        Value::Map(map) => map.entry(index).map(|(key, item)| (Some(key), item)),
        _ => None,
    };
    match value {
        Value::Map(map) if map.is_empty() => return f.write_str("[:]"),
        Value::List(_) | Value::Map(_) => f.write_str("[")?,
        Value::Native(native) => return f.write_str(native.class_name()),
        Value::Str(text) => return write!(f, "{text:.1000}"),
        scalar => return write!(f, "{scalar}"),
    }
    for (index, (key, item)) in (0..).map_while(entry).enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        if *budget == 0 {
            return f.write_str("...]");
        }
        *budget -= 1;
        if let Some(key) = key {
            abbreviate(&key, f, budget)?;
            f.write_str(":")?;
        }
        abbreviate(&item, f, budget)?;
    }
    f.write_str("]")
}
