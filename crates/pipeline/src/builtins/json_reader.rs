//! Reads JSON as `JsonSlurper` does. Unlike serde's reader, it keeps the digits of a number: `1.10` stays `1.10`.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Decimal, List, Map, Text, Value};

const SHARED_KEYS: usize = 1000;

/// Groovy does not look at what follows the first value.
pub fn read(cx: &mut Context, text: &str) -> Result<Value> {
    Reader::new(text, Dialect::Groovy).value(cx)
}

pub fn read_lax(cx: &mut Context, text: &str) -> Result<Value> {
    Reader::new(text, Dialect::Lax).value(cx)
}

/// As json-lib reads it for the steps: with a fraction as a `Double`.
pub fn read_for_step(cx: &mut Context, step: &str, text: &str) -> Result<Value> {
    cx.reserve(text.len())?;
    let mut reader = Reader::new(text, Dialect::Step(step));
    let value = reader.value(cx)?;
    if reader.eat("") && reader.rest.is_empty() { Ok(value) } else { Err(reader.expected("nothing more")) }
}

/// All but the first take comments, single quotes and keys without quotes.
#[derive(Clone, Copy, PartialEq)]
enum Dialect<'t> {
    Groovy,
    Lax,
    Step(&'t str),
}

struct Reader<'t> {
    text: &'t str,
    rest: &'t str,
    dialect: Dialect<'t>,
    /// Objects mostly repeat their keys, and so share them.
    keys: HashSet<Text>,
}

impl<'t> Reader<'t> {
    fn new(text: &'t str, dialect: Dialect<'t>) -> Self {
        Self { text, rest: text, dialect, keys: HashSet::new() }
    }

    fn expected(&self, what: &str) -> Error {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let (line, column) =
            (read.split('\n').count(), read.chars().rev().take_while(|it| *it != '\n').count());
        let problem = format!("Expected {what} after line {line} column {column}");
        match self.dialect {
            Dialect::Groovy => Error::new("JsonException", problem),
            // That parser makes something of almost any text.
            Dialect::Lax => Error::unsupported(format!("Guessing at broken JSON ({problem})"), "Mend it"),
            Dialect::Step(step) => {
                Error::new("JSONException", format!("{step} cannot read this as JSON: {problem}"))
            }
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        loop {
            self.rest = self.rest.trim_start_matches(|letter| letter <= ' ');
            let after_comment = match self.rest.as_bytes() {
                _ if self.dialect == Dialect::Groovy => break,
                [b'/', b'*', ..] => self.rest[2..].split_once("*/"),
                [b'/', b'/', ..] | [b'#', ..] => self.rest.split_once(['\n', '\r']),
                _ => break,
            };
            self.rest = after_comment.map_or("", |(_, rest)| rest);
        }
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// json-lib has other ways to write a colon or a comma.
    fn eat_for_step(&mut self, token: &str) -> bool {
        matches!(self.dialect, Dialect::Step(_)) && self.eat(token)
    }

    fn is_at_string(&self) -> bool {
        self.rest.starts_with('"') || self.dialect != Dialect::Groovy && self.rest.starts_with('\'')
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
                let has_colon = reader.eat(":") || reader.eat_for_step("=>") || reader.eat_for_step("=");
                has_colon.then_some(()).ok_or_else(|| reader.expected("':'"))?;
                let value = cx.nested(|cx| reader.value(cx))?;
                // json-lib gathers the values of a key that is given twice.
                let gathers = matches!(reader.dialect, Dialect::Step(_)) && cx.build.version >= 2;
                match gathers.then(|| entries.get(&*key)).flatten() {
                    Some(Value::List(earlier)) => earlier.push(value),
                    Some(earlier) => drop(entries.insert(key, vec![earlier, value])),
                    None => drop(entries.insert(key, value)),
                }
                Ok(())
            })?;
            Ok(entries.into())
        } else if self.is_at_string() {
            self.string().map(Value::from)
        } else {
            self.number()
        }
    }

    fn members(&mut self, closing: &str, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        while !self.eat(closing) {
            read(self)?;
            if !self.eat(",") && !self.eat_for_step(";") && !self.rest.starts_with(closing) {
                return Err(self.expected(&format!("',' or '{closing}'")));
            }
        }
        Ok(())
    }

    fn key(&mut self) -> Result<Text> {
        let bare = self.rest.find(|letter: char| !letter.is_alphanumeric() && !"_-.$".contains(letter));
        let key = match bare.filter(|length| *length > 0 && self.dialect != Dialect::Groovy) {
            Some(length) => {
                let (key, rest) = self.rest.split_at(length);
                self.rest = rest;
                Text::from(key)
            }
            None => Text::from(self.string()?.as_str()),
        };
        if self.keys.len() < SHARED_KEYS && !self.keys.contains(&key) {
            self.keys.insert(key.clone());
        }
        Ok(self.keys.get(&key).cloned().unwrap_or(key))
    }

    fn string(&mut self) -> Result<String> {
        if !self.is_at_string() {
            return Err(self.expected("a string"));
        }
        let mut letters = self.rest.chars();
        let (quote, mut units) = (letters.next(), Vec::<u16>::new());
        loop {
            let letter = match letters.next().ok_or_else(|| self.expected("the end of a string"))? {
                letter if Some(letter) == quote => break,
                // Groovy takes line breaks as they are.
                '\n' | '\r' if matches!(self.dialect, Dialect::Step(_)) => None,
                '\\' => match letters.next() {
                    Some('u') => {
                        let digits: String = letters.by_ref().take(4).collect();
                        units.push(
                            u16::from_str_radix(&digits, 16).map_err(|_| self.expected("a valid string"))?,
                        );
                        continue;
                    }
                    Some('b') => Some('\u{8}'),
                    Some('f') => Some('\u{c}'),
                    Some('n') => Some('\n'),
                    Some('r') => Some('\r'),
                    Some('t') => Some('\t'),
                    other => {
                        other.filter(|other| self.dialect != Dialect::Groovy || "\"\\/".contains(*other))
                    }
                },
                letter => Some(letter),
            };
            units.extend(&*letter.ok_or_else(|| self.expected("a valid string"))?.encode_utf16(&mut [0; 2]));
        }
        self.rest = letters.as_str();
        Ok(String::from_utf16_lossy(&units))
    }

    fn number(&mut self) -> Result<Value> {
        let end = self.rest.find(|letter: char| !letter.is_ascii_digit() && !"+-.eE".contains(letter));
        let (digits, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if digits.starts_with(['+', '.']) || digits.parse::<f64>().is_err() {
            return Err(self.expected("a value"));
        }
        let is_step = matches!(self.dialect, Dialect::Step(_));
        // json-lib would take it for octal.
        if is_step && matches!(digits.trim_start_matches('-').as_bytes(), [b'0', b'0'..=b'9', ..]) {
            return Err(self.expected("a number that does not start with 0"));
        }
        self.rest = rest;
        match digits.parse() {
            Ok(whole) => Ok(Value::Int(whole)),
            Err(_) if is_step && digits.contains(['.', 'e', 'E']) => Ok(digits.parse::<f64>().ok().into()),
            Err(_) if !digits.contains(['.', 'e', 'E']) => Value::big(Decimal::parse(digits)?.truncated()),
            Err(_) => Decimal::parse(digits).map(Value::Decimal),
        }
    }
}
