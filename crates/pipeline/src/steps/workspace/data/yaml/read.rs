//! YAML text to values.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput, Tag, options};

use super::scalar;
use crate::builtins::{self, Args};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Map, Value};

const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

pub struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    place: Marker,
    /// An alias gives the very same list or map, so it takes no memory however large that is.
    anchors: HashMap<usize, Value>,
    pub collection_aliases: i64,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        let options = options! { block_scalar_eof_without_line_feed: true, emit_comments: false };
        let parser = Parser::new_from_str_with_options(text, options);
        Self { parser, place: Marker::default(), anchors: HashMap::new(), collection_aliases: 0 }
    }

    pub fn documents(&mut self, cx: &mut Context) -> Result<Vec<Value>> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                Event::StreamEnd => return Ok(documents),
                event if event.is_node() => documents.push(self.node(cx, event)?),
                _ => cx.check_memory(documents.len() * size_of::<Value>())?,
            }
        }
    }

    fn next(&mut self) -> Result<Event<'a>> {
        let Some(next) = self.parser.next_event() else { return Err(self.problem("it ends too early")) };
        let (event, span) = next.map_err(unreadable)?;
        self.place = span.start;
        Ok(event)
    }

    fn node(&mut self, cx: &mut Context, event: Event<'a>) -> Result<Value> {
        cx.reserve(size_of::<Value>())?;
        let (anchor, tag) = (event.anchor_id(), event.tag().map(tag_name).filter(|name| name != "!"));
        let value = match (event, tag.as_deref()) {
            (Event::Alias(anchor), _) => {
                let value = self.anchors.get(&anchor).ok_or_else(|| self.problem("a value holds itself"))?;
                self.collection_aliases += i64::from(value.as_map().is_some() || value.as_list().is_some());
                value.clone()
            }
            (Event::Scalar(text, ..), Some(tag)) => self.scalar(cx, tag, &text)?,
            (Event::Scalar(text, ScalarStyle::Plain, ..), None) => {
                self.scalar(cx, scalar::tag_of(&text), &text)?
            }
            (Event::Scalar(text, ..), None) => text.as_ref().into(),
            (Event::SequenceStart(..), None | Some("seq")) => self.sequence(cx)?.into(),
            (Event::SequenceStart(..), Some("omap")) => {
                let (pairs, map) = (self.sequence(cx)?, Map::default());
                self.merge(cx, &map, &pairs.into())?;
                map.into()
            }
            (Event::MappingStart(..), None | Some("map")) => self.mapping(cx)?.into(),
            (Event::MappingStart(..), Some("set")) => {
                let keys = self.mapping(cx)?.entries().into_iter().map(|(key, _)| key).collect();
                cx.set_of(keys)?.into()
            }
            (_, tag) => return Err(self.unknown(tag.unwrap_or_default())),
        };
        self.anchors.extend(anchor.map(|anchor| (anchor, value.clone())));
        Ok(value)
    }

    fn scalar(&self, cx: &mut Context, tag: &str, text: &str) -> Result<Value> {
        let value = match tag {
            "str" => Some(text.into()),
            "null" => Some(Value::Null),
            "bool" => scalar::flag(text).map(Value::from),
            "int" => scalar::whole(text),
            "float" => scalar::fraction(text).map(Value::from),
            "timestamp" => scalar::instant(text)
                .and_then(|time| builtins::construct(cx, Args::new("Date", &[time.as_millisecond().into()])))
                .transpose()?,
            _ => return Err(self.unknown(tag)),
        };
        value.ok_or_else(|| {
            self.problem(&format!("'{text:.40}' does not fit its type, {tag}; put it in quotes"))
        })
    }

    fn sequence(&mut self, cx: &mut Context) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items),
                event => items.push(cx.nested(|cx| self.node(cx, event))?),
            }
            cx.check_memory(items.len() * size_of::<Value>())?;
        }
    }

    fn mapping(&mut self, cx: &mut Context) -> Result<Map> {
        let (map, own_keys) = (Map::default(), Map::default());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => return Ok(map),
                Event::Scalar(text, ScalarStyle::Plain, _, None) if text == "<<" => None,
                event => Some(cx.nested(|cx| self.node(cx, event))?),
            };
            let event = self.next()?;
            let value = cx.nested(|cx| self.node(cx, event))?;
            let Some(key) = key else {
                self.merge(cx, &map, &value)?;
                continue;
            };
            // A key that is repeated moves to its last place.
            if cx.put(&own_keys, &key, Value::Null)?.is_some() {
                cx.delete(&map, &key)?;
            }
            cx.put(&map, &key, value)?;
        }
    }

    /// Adds the entries of a map, or of each in a list, whose keys are new.
    fn merge(&self, cx: &mut Context, map: &Map, more: &Value) -> Result<()> {
        for source in more.as_list().map_or_else(|| vec![more.clone()], |list| list.to_vec()) {
            let source = source.as_map().ok_or_else(|| self.problem("only maps can be merged"))?;
            cx.spend(1 + source.len())?;
            for (key, value) in source.entries() {
                if cx.lookup(map, &key)?.is_none() {
                    cx.put(map, &key, value)?;
                }
            }
        }
        Ok(())
    }

    fn unknown(&self, tag: &str) -> Error {
        self.problem(&format!("it knows no tag '{tag}' for such a value"))
    }

    fn problem(&self, problem: &str) -> Error {
        unreadable(format!("{problem}, at line {}", self.place.line()))
    }
}

/// A standard tag by its short name, and any other as it was written.
fn tag_name(tag: &Tag) -> String {
    tag.suffix_in_namespace(STANDARD_TAGS).map_or_else(|| tag.original(), String::from)
}

fn unreadable(reason: impl std::fmt::Display) -> Error {
    Error::failure(format!("readYaml cannot read this as YAML: {reason}"))
}
