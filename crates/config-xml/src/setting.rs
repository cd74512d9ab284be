//! A `config.xml` that knows which of its parts were read, so that none is lost without a word.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr;

use crate::Element;
use crate::element::simple;

/// How XStream, which writes these files, describes an element's Java type.
const TYPE_ATTRIBUTES: &[&str] = &["class", "plugin", "serialization", "resolves-to", "defined-in"];

/// What the items of a list are called, by its tag.
const ITEM_NAMES: &[(&str, &str)] = &[
    ("properties", "property"),
    ("traits", "behaviour"),
    ("extensions", "Git extension"),
    ("triggers", "trigger"),
    ("buildStrategies", "build strategy"),
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mark {
    /// The element is known, and each of its children still has to be.
    Entered,
    Whole,
}

/// One reading of a file.
pub struct Reading<'a> {
    root: &'a Element,
    marks: RefCell<HashMap<*const Element, Mark>>,
}

/// An element in a [`Reading`]. Whoever asks for a value undertakes to keep its meaning.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// For a look that undertakes nothing.
    pub element: &'a Element,
    reading: &'a Reading<'a>,
}

impl<'a> Reading<'a> {
    pub fn of(root: &'a Element) -> Self {
        Self { root, marks: RefCell::default() }
    }

    pub fn root(&'a self) -> Setting<'a> {
        Setting { element: self.root, reading: self }.entered()
    }

    /// A sentence for each part that was not read. None quotes a value, which may be a secret.
    pub fn unread(&self) -> Vec<String> {
        let mut found = Vec::new();
        self.find_unread(self.root, "", "setting", &mut found);
        found
    }

    fn find_unread(&self, parent: &Element, path: &str, items: &str, found: &mut Vec<String>) {
        let attributes = parent.attributes.iter().map(|(name, _)| name.as_str());
        for name in attributes.filter(|name| !TYPE_ATTRIBUTES.contains(name) && !name.starts_with("xmlns")) {
            found.push(format!("the attribute {path}@{name} is not supported"));
        }
        for child in &parent.children {
            let tag = simple(&child.name);
            let mark = self.marks.borrow().get(&ptr::from_ref(child)).copied();
            match mark {
                Some(Mark::Whole) => {}
                Some(Mark::Entered) if is_array(child) => self.find_unread(child, path, items, found),
                Some(Mark::Entered) => {
                    let items = ITEM_NAMES.iter().find(|(list, _)| *list == tag).map_or("setting", |it| it.1);
                    // A class says where a setting is, whatever leads to it.
                    let path = if tag == child.name { format!("{path}{tag}/") } else { format!("{tag}/") };
                    self.find_unread(child, &path, items, found);
                }
                None if tag != child.name => {
                    found.push(format!("the {items} {} is not supported", child.title()))
                }
                None if tag == child.kind() => {
                    found.push(format!("the setting {path}{tag} is not supported"))
                }
                None => found.push(format!("the setting {path}{tag}, a {}, is not supported", child.title())),
            }
        }
    }
}

/// Java's lists wrap their items in one.
fn is_array(element: &Element) -> bool {
    element.name == "a"
}

impl<'a> Setting<'a> {
    pub fn kind(self) -> &'a str {
        self.element.kind()
    }

    pub fn at(self, path: &str) -> Self {
        path.split('/').fold(self.entered(), |parent, tag| parent.peek(tag).entered())
    }

    /// A child that counts as unread until something in it is asked for.
    pub fn peek(self, tag: &str) -> Self {
        Self { element: self.element.at(tag), ..self }
    }

    /// The child with this tag, if it is of one of these kinds.
    pub fn of_kind(self, tag: &str, kinds: &[&str]) -> Option<Self> {
        Some(self.entered().peek(tag)).filter(|child| kinds.contains(&child.kind())).map(Self::entered)
    }

    /// The items of a list. Each counts as unread until something in it is asked for.
    pub fn items(self, path: &str) -> Vec<Self> {
        let list = self.at(path);
        let list = if list.element.children.iter().any(is_array) { list.at("a") } else { list };
        list.element.children.iter().map(|element| Self { element, ..self }).collect()
    }

    pub fn value(self, path: &str) -> Option<&'a str> {
        Some(self.text(path).trim()).filter(|text| !text.is_empty())
    }

    /// Text in which spaces count.
    pub fn text(self, path: &str) -> &'a str {
        &self.at(path).element.text
    }

    pub fn is_true(self, path: &str) -> bool {
        self.value(path) == Some("true")
    }

    /// Takes it with all that it holds: it is harmless, or its loss has been told.
    pub fn accept(self) -> &'a Element {
        self.mark(Mark::Whole).element
    }

    /// Accepts children on which no build's start, input or result depends.
    pub fn harmless(self, tags: &[&str]) {
        tags.iter().for_each(|tag| _ = self.entered().peek(tag).accept());
    }

    /// Accepts children that are empty or have the given value, which is what Bailey does anyway.
    pub fn usual(self, values: &[(&str, &str)]) {
        for (tag, usual) in values {
            let child = self.entered().peek(tag);
            let is_plain = child.element.children.is_empty()
                && !child.element.attribute("class").is_some_and(|class| class.contains('.'));
            if is_plain && ["", usual].contains(&child.element.text.trim()) {
                child.entered();
            }
        }
    }

    /// Takes it as known, but none of its children yet.
    pub fn entered(self) -> Self {
        self.mark(Mark::Entered)
    }

    fn mark(self, mark: Mark) -> Self {
        let mut marks = self.reading.marks.borrow_mut();
        let known = marks.entry(ptr::from_ref(self.element)).or_insert(mark);
        if mark > *known {
            *known = mark;
        }
        self
    }
}
