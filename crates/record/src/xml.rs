//! The elements and text of an XML document, which must be well-formed.
//!
//! An error never quotes the document: a piece of a secret could not be masked.

use std::io::{BufReader, Read, Take};

use quick_xml::encoding::DecodingReader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesDecl, BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// A tag or a text is read whole.
const MAX_NODE_BYTES: u64 = 64 << 20;
const TOO_LARGE: &str = "one of its texts or tags is over the limit of 64 MiB";
const MALFORMED: &str = "it is not well-formed XML";

pub enum Node {
    Start(Tag),
    Text(String),
    End,
}

pub struct Tag {
    pub name: String,
    attributes: Vec<(String, String)>,
}

impl Tag {
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

pub struct Document<R> {
    reader: Reader<Take<DecodingReader<BufReader<R>>>>,
    version: XmlVersion,
    depth: usize,
    has_begun: bool,
    has_root: bool,
    /// It may then define entities of its own, which are left out.
    has_doctype: bool,
}

impl<R: Read> Document<R> {
    pub fn new(content: R) -> Self {
        let mut reader = Reader::from_reader(DecodingReader::new(BufReader::new(content)).take(0));
        reader.config_mut().expand_empty_elements = true;
        let version = XmlVersion::Implicit1_0;
        Self { reader, version, depth: 0, has_begun: false, has_root: false, has_doctype: false }
    }

    pub fn next_node(&mut self) -> Result<Option<Node>, String> {
        self.read().map_err(|problem| format!("{problem}, near byte {}", self.position()))
    }

    /// How many bytes have been read.
    pub fn position(&self) -> u64 {
        self.reader.buffer_position()
    }

    fn read(&mut self) -> Result<Option<Node>, &'static str> {
        let mut buffer = Vec::new();
        loop {
            buffer.clear();
            let is_first = !std::mem::replace(&mut self.has_begun, true);
            self.reader.get_mut().set_limit(MAX_NODE_BYTES);
            let event = self.reader.read_event_into(&mut buffer);
            if self.reader.get_ref().limit() == 0 {
                return Err(TOO_LARGE);
            }
            let text = match event.map_err(problem)? {
                Event::Decl(declaration) if is_first => {
                    self.declare(&declaration)?;
                    continue;
                }
                Event::DocType(_) => {
                    self.has_doctype = true;
                    continue;
                }
                Event::Comment(_) | Event::PI(_) => continue,
                Event::Start(tag) if self.depth > 0 || !self.has_root => {
                    (self.depth, self.has_root) = (self.depth + 1, true);
                    return self.tag(&tag).map(|tag| Some(Node::Start(tag)));
                }
                Event::End(_) if self.depth > 0 => {
                    self.depth -= 1;
                    return Ok(Some(Node::End));
                }
                Event::Eof if self.depth > 0 => return Err("it ends in the middle of an element"),
                Event::Eof if self.has_root => return Ok(None),
                Event::Eof => return Err("it ends before its first element"),
                Event::Text(text) if text.xml10_content().trim_ascii().is_empty() && self.depth == 0 => {
                    continue;
                }
                _ if self.depth == 0 => return Err("it has something outside its root element"),
                Event::Text(text) => text.xml10_content().into_owned(),
                Event::CData(text) => text.xml10_content().into_owned(),
                Event::GeneralRef(entity) => self.resolve(&entity)?,
                _ => return Err(MALFORMED),
            };
            return self.checked(text).map(|text| Some(Node::Text(text)));
        }
    }

    fn declare(&mut self, declaration: &BytesDecl) -> Result<(), &'static str> {
        self.version = declaration.xml_version().map_err(problem)?;
        if declaration.encoding().is_none()
            || !self.reader.get_ref().get_ref().encoding().is_ascii_compatible()
        {
            return Ok(());
        }
        // The decoder can be changed only up to the first `>`.
        let encoding = declaration.encoder().filter(|_| !declaration.contains('>'));
        self.reader.get_mut().get_mut().set_encoding(encoding.ok_or("its encoding is not known")?);
        Ok(())
    }

    fn tag(&self, tag: &BytesStart) -> Result<Tag, &'static str> {
        let mut attributes = Vec::new();
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.map_err(|_| MALFORMED)?;
            let value = match attribute.normalized_value(self.version) {
                Ok(value) if !attribute.value.contains('<') => value,
                Err(_) if self.has_doctype => attribute.value.clone(),
                _ => return Err(MALFORMED),
            };
            attributes.push((attribute.key.0.to_owned(), self.checked(value.into_owned())?));
        }
        Ok(Tag { name: tag.local_name().into_inner().to_owned(), attributes })
    }

    fn resolve(&self, entity: &BytesRef) -> Result<String, &'static str> {
        if let Some(character) = entity.resolve_char_ref().map_err(problem)? {
            return Ok(character.into());
        }
        let text = resolve_predefined_entity(&entity.xml10_content());
        text.or(self.has_doctype.then_some("")).map(String::from).ok_or(MALFORMED)
    }

    fn checked(&self, text: String) -> Result<String, &'static str> {
        let is_control = |byte: u8| byte < b' ' && !b"\t\n\r".contains(&byte);
        if self.version != XmlVersion::Explicit1_1 && text.bytes().any(is_control) {
            return Err("it holds a control character, such as a terminal's colour code");
        }
        Ok(text)
    }
}

fn problem(error: quick_xml::Error) -> &'static str {
    match error {
        quick_xml::Error::Io(_) | quick_xml::Error::Encoding(_) => "it has a byte that its encoding lacks",
        _ => MALFORMED,
    }
}
