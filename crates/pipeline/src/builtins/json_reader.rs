//! Reads JSON as `JsonSlurper` does. Unlike serde's reader, it keeps the digits of a number: `1.10` stays `1.10`.

use std::collections::HashSet;

use serde::de::IgnoredAny;

use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Decimal, List, Map, Text, Value};

const SHARED_KEYS: usize = 1000;

/// Groovy does not look at what follows the first value.
pub fn read(cx: &mut Context, text: &str) -> Result<Value> {
    Reader { text, rest: text, has_doubles: false, keys: HashSet::new() }.value(cx)
}

/// As the steps read it: strictly, and with a fraction as a `Double`.
pub fn read_for_step(cx: &mut Context, step: &str, text: &str) -> Result<Value> {
    cx.reserve(text.len())?;
    serde_json::from_str::<IgnoredAny>(text)
        .map_err(|error| Error::new("JsonException", format!("{step} cannot read this as JSON: {error}")))?;
    Reader { text, rest: text, has_doubles: true, keys: HashSet::new() }.value(cx)
}

struct Reader<'t> {
    text: &'t str,
    rest: &'t str,
    has_doubles: bool,
    /// Objects mostly repeat their keys, and so share them.
    keys: HashSet<Text>,
}

impl Reader<'_> {
    fn expected(&self, what: &str) -> Error {
        let line = self.text[..self.text.len() - self.rest.len()].matches('\n').count() + 1;
        Error::new("JsonException", format!("Expected {what} on line {line} of the JSON"))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start_matches(|letter| letter <= ' ');
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn value(&mut self, cx: &mut Context) -> Result<Value> {
        let words = [("null", Value::Null), ("true", true.into()), ("false", false.into())];
        if let Some((_, value)) = words.into_iter().find(|(word, _)| self.eat(word)) {
            Ok(value)
        } else if self.eat("[") {
            let items = List::default();
            self.members("]", |reader| cx.nested(|cx| reader.value(cx)).map(|item| items.push(item)))?;
            Ok(items.into())
        } else if self.eat("{") {
            let entries = Map::default();
            self.members("}", |reader| {
                let key = reader.key()?;
                reader.eat(":").then_some(()).ok_or_else(|| reader.expected("':'"))?;
                cx.nested(|cx| reader.value(cx)).map(|value| drop(entries.insert(key, value)))
            })?;
            Ok(entries.into())
        } else if self.rest.starts_with('"') {
            self.string().map(Value::from)
        } else {
            self.number()
        }
    }

    fn members(&mut self, closing: &str, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.eat(closing) {
            read(self)?;
            if !self.eat(",") && !self.rest.starts_with(closing) {
                return Err(self.expected(&format!("',' or '{closing}'")));
            }
        }
        Ok(())
    }

    fn key(&mut self) -> Result<Text> {
        let key = Text::from(self.string()?.as_str());
        if self.keys.len() < SHARED_KEYS && !self.keys.contains(&key) {
            self.keys.insert(key.clone());
        }
        Ok(self.keys.get(&key).cloned().unwrap_or(key))
    }

    fn string(&mut self) -> Result<String> {
        let mut is_escaped = false;
        let is_end = |byte: u8| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        };
        let end = self.eat("\"").then(|| self.rest.bytes().position(is_end)).flatten();
        let (written, rest) = self.rest.split_at(end.ok_or_else(|| self.expected("a string"))?);
        // Groovy takes line breaks and tabs as they are.
        let strict = written.replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t");
        let text =
            serde_json::from_str(&format!("\"{strict}\"")).map_err(|_| self.expected("a valid string"))?;
        self.rest = &rest[1..];
        Ok(text)
    }

    fn number(&mut self) -> Result<Value> {
        let end = self.rest.find(|letter: char| !letter.is_ascii_digit() && !"+-.eE".contains(letter));
        let (digits, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if digits.starts_with(['+', '.']) || digits.parse::<f64>().is_err() {
            return Err(self.expected("a value"));
        }
        self.rest = rest;
        match digits.parse() {
            Ok(whole) => Ok(Value::Int(whole)),
            Err(_) if self.has_doubles && digits.contains(['.', 'e', 'E']) => {
                Ok(digits.parse::<f64>().ok().into())
            }
            Err(_) => Decimal::parse(digits).map(Value::Decimal),
        }
    }
}
