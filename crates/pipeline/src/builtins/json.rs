//! `JsonOutput`, `JsonSlurper` and `JsonBuilder`.

use std::rc::Rc;

use super::date::Moment;
use super::date_pattern::{self, Dialect};
use super::map::Entry;
use super::{Args, Method, dispatch, json_reader, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{List, Native, Value};

const INDENT: usize = 4;

pub const OUTPUT: &[Method<()>] = &[
    ("toJson", |cx, (), args| write(cx, args.get(0)?, 0)),
    ("prettyPrint", |cx, (), args| {
        json_reader::read(cx, args.text(0)?).and_then(|value| write(cx, &value, INDENT))
    }),
];

/// As `JsonOutput` writes it.
fn write(cx: &mut Context, value: &Value, indent: usize) -> Result<Value> {
    let mut writer = Writer { out: String::new(), indent, is_groovys: true };
    writer.value(cx, value, 0).map(|()| writer.out.into())
}

/// As what `readJSON` gave writes itself, on one line if `indent` is zero.
pub fn text(cx: &mut Context, value: &Value, indent: usize) -> Result<String> {
    let mut writer = Writer { out: String::new(), indent, is_groovys: false };
    writer.value(cx, value, 0).map(|()| writer.out)
}

struct Writer {
    out: String,
    indent: usize,
    /// Groovy escapes all but ASCII, and gives an empty list or map a line of its own.
    is_groovys: bool,
}

impl Writer {
    fn value(&mut self, cx: &mut Context, value: &Value, depth: usize) -> Result<()> {
        cx.check_memory(self.out.len())?;
        match value {
            Value::Float(_) | Value::Single(_) if !value.as_float().is_some_and(f64::is_finite) => {
                return Err(Error::new(
                    "JsonException",
                    format!("Number {value} can't be serialized as JSON"),
                ));
            }
            _ if value.is_number()
                || matches!(value, Value::Null | Value::Bool(_))
                || value.is_instance("JSONNull") =>
            {
                self.out.push_str(&value.to_string())
            }
            Value::List(_) | Value::Range(_) => {
                let items = cx.items(value)?.into_iter().map(|item| (None, item)).collect();
                self.members(cx, ['[', ']'], items, depth)?;
            }
            Value::Map(map) => self.members(
                cx,
                ['{', '}'],
                map.entries().into_iter().map(|(key, item)| (Some(key), item)).collect(),
                depth,
            )?,
            Value::Closure(_) => return Err(Error::unsupported("Making JSON of a closure", "Use a map")),
            Value::Native(native) if let Some(fields) = native.fields() => {
                let property = |(name, _): (Value, Value)| {
                    cx.property(value, &name.to_string()).map(|item| (Some(name), item))
                };
                let properties = fields.entries().into_iter().map(property).collect::<Result<_>>()?;
                self.members(cx, ['{', '}'], properties, depth)?;
            }
            _ if let Some((key, item)) = Entry::pair_of(value) => {
                self.members(
                    cx,
                    ['{', '}'],
                    vec![(Some("key".into()), key), (Some("value".into()), item)],
                    depth,
                )?;
            }
            _ if let Some(moment) = value.downcast::<Moment>() => match value.class_name() {
                "Date" => {
                    self.string(&date_pattern::format("yyyy-MM-dd'T'HH:mm:ssZ", &moment.time, Dialect::Text)?)
                }
                class => {
                    return Err(Error::unsupported(
                        format!("Making JSON of a {class}"),
                        "Use its toString()",
                    ));
                }
            },
            _ if value.is_instance("Calendar") => {
                let date = cx.property(value, "time")?;
                self.value(cx, &date, depth)?;
            }
            _ => self.string(&cx.text(value)?),
        }
        Ok(())
    }

    fn members(
        &mut self,
        cx: &mut Context,
        [opening, closing]: [char; 2],
        members: Vec<(Option<Value>, Value)>,
        depth: usize,
    ) -> Result<()> {
        let has_lines = self.is_groovys || !members.is_empty();
        self.out.push(opening);
        self.new_line(cx, has_lines, depth + 1)?;
        for (index, (key, item)) in members.into_iter().enumerate() {
            if index > 0 {
                self.out.push(',');
                self.new_line(cx, true, depth + 1)?;
            }
            match key {
                Some(Value::Null) => {
                    return Err(Error::argument("Maps with null keys can't be converted to JSON"));
                }
                Some(key) => {
                    self.string(&cx.java_text(&key)?);
                    self.out.push_str(if self.indent == 0 { ":" } else { ": " });
                }
                None => {}
            }
            cx.nested(|cx| self.value(cx, &item, depth + 1))?;
        }
        self.new_line(cx, has_lines, depth).map(|()| self.out.push(closing))
    }

    fn new_line(&mut self, cx: &mut Context, is_wanted: bool, depth: usize) -> Result<()> {
        if is_wanted && self.indent > 0 {
            cx.check_memory(self.indent.saturating_mul(depth).saturating_add(self.out.len()))?;
            self.out.extend(["\n", &" ".repeat(self.indent * depth)]);
        }
        Ok(())
    }

    fn string(&mut self, text: &str) {
        for letter in serde_json::Value::from(text).to_string().chars() {
            if letter > '~' && self.is_groovys {
                self.out.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
            } else {
                self.out.push(letter);
            }
        }
    }
}

#[derive(PartialEq, Eq)]
pub enum Slurper {
    Plain,
    /// It takes only a list or a map.
    Classic,
}

pub const SLURPER: &[Method<Slurper>] = &[("parseText", |cx, this, args| {
    if !args.get(0)?.is_true() {
        return Err(Error::argument("Text must not be null or empty"));
    }
    cx.reserve(args.text(0)?.len())?;
    match json_reader::read(cx, args.text(0)?)? {
        value if *this == Slurper::Plain || matches!(value, Value::List(_) | Value::Map(_)) => Ok(value),
        _ => Err(Error::new("JsonException", "A JSON payload should start with '{' or '['")),
    }
})];

impl Native for Slurper {
    fn class_name(&self) -> &str {
        "JsonSlurper"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(SLURPER, cx, &self, args)
    }
}

/// It holds the one value that it was made with.
pub struct Builder(List);

pub fn new_builder(_: &mut Context, args: Args) -> Result<Value> {
    Ok(Value::native(Builder(vec![args.values.first().into()].into())))
}

pub const BUILDER: &[Method<Builder>] = &[
    ("toString", |cx, this, _| write(cx, &this.0.get(0).into(), 0)),
    ("toPrettyString", |cx, this, _| write(cx, &this.0.get(0).into(), INDENT)),
    ("getContent", |_, this, _| ok(this.0.get(0))),
];

impl Native for Builder {
    fn class_name(&self) -> &str {
        "JsonBuilder"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        cx.nested(|cx| dispatch(BUILDER, cx, &self, args).transpose()).transpose()
    }
}
