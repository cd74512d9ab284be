//! Java's regular expressions, run on a meter.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{Regex, RegexBuilder};
use indexmap::IndexMap;

use super::regex_syntax::{LineBreaks, translate};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Text, Value};

const MAX_PATTERN_BYTES: usize = 10_000;
const MAX_COMPILED_BYTES: usize = 512 << 10;
const CACHED_PATTERNS: usize = 32;
/// What compiling costs, in operations, besides one for each byte of the pattern.
const COMPILE_COST: usize = 100;
/// The engine does not say how much a search backtracked. So it gets each of these allowances in turn, and the
/// build pays for each that it asks for.
const BACKTRACK_ALLOWANCES: [usize; 5] = [200, 2_000, 20_000, 200_000, 2_000_000];
/// Each backtrack may read the rest of the text again. That is charged for from this allowance on, so that a long
/// text with many easy matches costs no more than its length.
const COSTLY_ALLOWANCE: usize = 20_000;

/// A translated pattern, and its allowance.
type CacheKey = (Rc<str>, usize);

thread_local! {
    static CACHE: RefCell<IndexMap<CacheKey, Rc<Regex>>> = RefCell::default();
}

/// A pattern as the Jenkinsfile wrote it.
#[derive(Clone)]
pub struct Pattern(pub Text);

/// One match: the bytes that each group covers.
#[derive(Clone)]
pub struct Found {
    pub range: Range<usize>,
    pub groups: Vec<Option<Range<usize>>>,
}

impl Found {
    pub fn group<'t>(&self, text: &'t str, index: usize) -> Result<Option<&'t str>> {
        let missing = || Error::new("IndexOutOfBoundsException", format!("No group {index}"));
        Ok(self.groups.get(index).ok_or_else(missing)?.clone().map(|range| &text[range]))
    }

    /// As Groovy hands a match to a closure: its text, or with groups, a list of it and them.
    pub fn value(&self, cx: &mut Context, text: &str) -> Result<Value> {
        cx.reserve(self.groups.iter().flatten().map(Range::len).sum())?;
        let groups = self.groups.iter().map(|range| range.clone().map(|range| &text[range]));
        Ok(if self.groups.len() == 1 { text[self.range.clone()].into() } else { groups.collect() })
    }

    /// Where to look for the next match.
    pub fn resume(&self, text: &str) -> usize {
        let skipped = text[self.range.end..].chars().next().map_or(1, char::len_utf8);
        self.range.end + if self.range.is_empty() { skipped } else { 0 }
    }
}

impl Pattern {
    /// A pattern, or any value's text as one.
    pub fn of(cx: &mut Context, value: &Value) -> Result<Self> {
        Ok(Self(cx.text(value)?.as_str().into()))
    }

    /// The number of groups, without the whole match. It fails if the pattern is malformed.
    pub fn group_count(&self, cx: &mut Context) -> Result<usize> {
        Ok(self.compiled(cx)?.captures_len() - 1)
    }

    /// The number of a named group.
    pub fn index_of(&self, cx: &mut Context, name: &str) -> Result<usize> {
        let index = self.compiled(cx)?.capture_names().position(|group| group == Some(name));
        index.ok_or_else(|| Error::argument(format!("No group with name <{name}>")))
    }

    pub fn find(&self, cx: &mut Context, text: &str) -> Result<Option<Found>> {
        let translated = self.translated(cx, LineBreaks::of(text))?;
        self.search(cx, &translated, text, 0)
    }

    pub fn match_whole(&self, cx: &mut Context, text: &str) -> Result<Option<Found>> {
        let translated = self.translated(cx, LineBreaks::of(text))?;
        self.search(cx, &format!(r"\A(?:{translated})\z").into(), text, 0)
    }

    /// Visits the matches in order, up to `limit` of them.
    pub fn each(
        &self,
        cx: &mut Context,
        text: &str,
        limit: usize,
        mut visit: impl FnMut(&mut Context, Found) -> Result<()>,
    ) -> Result<()> {
        let (translated, mut from) = (self.translated(cx, LineBreaks::of(text))?, 0);
        for _ in 0..limit {
            let Some(found) = self.search(cx, &translated, text, from)? else { break };
            from = found.resume(text);
            visit(cx, found)?;
        }
        Ok(())
    }

    fn search(
        &self,
        cx: &mut Context,
        translated: &Rc<str>,
        text: &str,
        from: usize,
    ) -> Result<Option<Found>> {
        let Some(rest) = text.len().checked_sub(from) else { return Ok(None) };
        for allowance in BACKTRACK_ALLOWANCES {
            let rereading = if allowance < COSTLY_ALLOWANCE { 0 } else { rest / 65_536 };
            cx.spend(allowance / 100 * (1 + rereading) + self.0.len() / 64)?;
            let regex = self.compile(cx, translated.clone(), allowance)?;
            let Ok(captures) = regex.captures_from_pos(text, from) else { continue };
            let groups: Vec<_> =
                captures.iter().flat_map(|all| all.iter()).map(|it| Some(it?.range())).collect();
            let range = groups.first().cloned().flatten();
            cx.spend(range.as_ref().map_or(rest, |range| range.end.saturating_sub(from)) / 128)?;
            return Ok(range.map(|range| Found { range, groups }));
        }
        let fix = "Simplify the pattern, or give it less text";
        Err(cx.exceeded("backtracking in a regular expression", fix))
    }

    fn compiled(&self, cx: &mut Context) -> Result<Rc<Regex>> {
        let translated = self.translated(cx, LineBreaks::default())?;
        self.compile(cx, translated, BACKTRACK_ALLOWANCES[0])
    }

    fn translated(&self, cx: &mut Context, breaks: LineBreaks) -> Result<Rc<str>> {
        if self.0.len() > MAX_PATTERN_BYTES {
            return Err(
                cx.exceeded(&format!("{MAX_PATTERN_BYTES} bytes in a regular expression"), "Shorten it")
            );
        }
        translate(&self.0, breaks).map(Rc::from)
    }

    fn compile(&self, cx: &mut Context, translated: Rc<str>, allowance: usize) -> Result<Rc<Regex>> {
        let key = (translated, allowance);
        if let Some(regex) = CACHE.with_borrow(|cache| cache.get(&key).cloned()) {
            return Ok(regex);
        }
        cx.spend(COMPILE_COST + self.0.len())?;
        let regex = RegexBuilder::new(&key.0)
            .crlf(true)
            .seek(true)
            .backtrack_limit(allowance)
            .delegate_size_limit(MAX_COMPILED_BYTES)
            .delegate_dfa_size_limit(MAX_COMPILED_BYTES)
            .build()
            .map(Rc::new)
            .map_err(|error| {
                Error::unsupported(format!("The pattern /{}/ ({error})", self.0), "Simplify it")
            })?;
        CACHE.with_borrow_mut(|cache| {
            if cache.len() == CACHED_PATTERNS {
                cache.shift_remove_index(0);
            }
            cache.insert(key, regex.clone());
        });
        Ok(regex)
    }
}
