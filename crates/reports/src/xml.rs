//! An XML report as a stream of tags, any of which can be read whole as a small tree.

use std::io::Read;
use std::str::FromStr;

use bailey_record::xml::{Document, Node, Tag};
use itertools::Itertools;

use crate::{Error, Result};

const MAX_DEPTH: usize = 128;
const MAX_NAME_BYTES: usize = 4096;
const MAX_TREE_ELEMENTS: usize = 100_000;
const MAX_TREE_BYTES: u64 = 64 << 20;
/// Far more than is kept of a text, so that a secret which begins there is whole when it is masked.
const MAX_TEXT_BYTES: usize = 2 << 20;

pub struct Xml<R> {
    document: Document<R>,
    /// The name and the `name` attribute of each open element, down to the latest tag.
    open: Vec<(String, String)>,
}

pub struct Element {
    pub tag: Tag,
    pub text: String,
    children: Vec<Element>,
}

impl<R: Read> Xml<R> {
    /// Reads the root's tag, which must be one of `roots`.
    pub fn open(content: R, roots: &[&str]) -> Result<Self> {
        let mut xml = Self { document: Document::new(content), open: Vec::new() };
        if xml.next_tag()?.is_some_and(|root| roots.contains(&root.name.as_str())) {
            return Ok(xml);
        }
        let roots = roots.iter().map(|root| format!("<{root}>")).join(" or ");
        Err(Error::malformed(format!("its root element is not {roots}")))
    }

    pub fn next_tag(&mut self) -> Result<Option<Tag>> {
        loop {
            match self.next_node()? {
                Some(Node::Start(tag)) => return Ok(Some(tag)),
                Some(_) => {}
                None => return Ok(None),
            }
        }
    }

    /// The next element that has one of these names.
    pub fn next_element(&mut self, names: &[&str]) -> Result<Option<Element>> {
        while let Some(tag) = self.next_tag()? {
            if names.contains(&tag.name.as_str()) {
                return self.element(tag).map(Some);
            }
        }
        Ok(None)
    }

    /// Reads the rest of the element that the latest tag began.
    pub fn element(&mut self, tag: Tag) -> Result<Element> {
        let new = |tag| Element { tag, text: String::new(), children: Vec::new() };
        let (mut current, mut outer, mut count) = (new(tag), Vec::<Element>::new(), 0);
        let start = self.document.position();
        while let Some(node) = self.next_node()? {
            match node {
                Node::Start(tag) => {
                    outer.push(std::mem::replace(&mut current, new(tag)));
                    count += 1;
                }
                Node::Text(text) => {
                    let room = MAX_TEXT_BYTES.saturating_sub(current.text.len());
                    current.text.push_str(&text[..text.floor_char_boundary(room)]);
                }
                Node::End => {
                    let Some(parent) = outer.pop() else { break };
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
            }
            if count > MAX_TREE_ELEMENTS || self.document.position() - start > MAX_TREE_BYTES {
                return Err(Error::malformed("one test or warning in it is over 64 MiB or 100,000 elements"));
            }
        }
        Ok(current)
    }

    /// The name of the element that is `levels` above the latest tag.
    pub fn above(&self, levels: usize) -> &str {
        self.open.iter().rev().nth(levels).map_or("", |(name, _)| name)
    }

    /// The `name` attributes of the open elements of one kind, from the outermost.
    pub fn names_of(&self, kind: &str) -> impl Iterator<Item = &str> {
        self.open.iter().filter(move |(name, _)| name == kind).map(|(_, label)| label.as_str())
    }

    /// The innermost of those.
    pub fn name_of(&self, kind: &str) -> &str {
        self.names_of(kind).last().unwrap_or_default()
    }

    fn next_node(&mut self) -> Result<Option<Node>> {
        let node = self.document.next_node().map_err(Error::Malformed)?;
        match &node {
            Some(Node::Start(_)) if self.open.len() == MAX_DEPTH => {
                return Err(Error::malformed("it is nested too deeply"));
            }
            Some(Node::Start(tag)) => {
                let short =
                    |text: &str| if text.len() > MAX_NAME_BYTES { String::new() } else { text.into() };
                self.open.push((short(&tag.name), short(tag.text("name"))));
            }
            Some(Node::End) => drop(self.open.pop()),
            _ => {}
        }
        Ok(node)
    }
}

impl Element {
    pub fn children(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.tag.name == name)
    }

    /// The first that is at a path such as `failure/message`.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |parent, name| parent.children.iter().find(|it| it.tag.name == name))
    }

    /// Empty if nothing is at the path.
    pub fn text_at(&self, path: &str) -> &str {
        self.find(path).map_or("", |found| &found.text)
    }
}

pub trait Attributes {
    /// Empty if it is missing.
    fn text(&self, name: &str) -> &str;

    fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.text(name).trim().parse().ok()
    }

    fn required_number<T: FromStr>(&self, name: &str) -> Result<T> {
        self.number(name).ok_or_else(|| Error::malformed(format!("an element lacks a number for '{name}'")))
    }
}

impl Attributes for Tag {
    fn text(&self, name: &str) -> &str {
        self.attribute(name).unwrap_or_default()
    }
}
