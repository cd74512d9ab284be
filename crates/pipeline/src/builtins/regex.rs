//! Java's regular expressions, run on a meter.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use fancy_regex::{Regex, RegexBuilder};
use indexmap::IndexMap;

use super::regex_syntax::{LineBreaks, translate};
use crate::error::{Error, Result};
use crate::runtime::{Context, time_on_core};
use crate::value::heap::Charge;
use crate::value::{Text, Value};

const MAX_PATTERN_BYTES: usize = 10_000;
/// The engine compiles each stretch between two lookarounds or references alone, and does not say how large that
/// came out. So a pattern gets each of these sizes for a stretch in turn, and counts as what it is given.
const STRETCH_BYTES: [usize; 3] = [16 << 10, 256 << 10, 4 << 20];
const SEARCH_CACHE_BYTES: usize = 512 << 10;
/// For all the patterns that a build keeps compiled.
const CACHED_BYTES: usize = 32 << 20;
const KEPT_TRANSLATIONS: usize = 16;
/// What compiling costs, in operations, besides one for each byte of the pattern.
const COMPILE_COST: usize = 100;
/// The engine does not say how much a search backtracked. So it gets each of these allowances in turn, and the
/// build pays for each that it asks for.
const BACKTRACK_ALLOWANCES: [usize; 7] = [200, 2_000, 20_000, 200_000, 2_000_000, 20_000_000, 200_000_000];
/// Moving on to the next start is a backtrack too, so a long text gets more.
const BACKTRACKS_ANYWAY: usize = 2_000_000;
const BACKTRACKS_PER_BYTE: usize = 100;

/// A translated pattern, and its allowance.
type CacheKey = (Rc<str>, usize);

struct Translation {
    pattern: Box<str>,
    breaks: LineBreaks,
    translated: Rc<str>,
}

thread_local! {
    static CACHE: RefCell<IndexMap<CacheKey, (Rc<Regex>, Charge), foldhash::fast::RandomState>> = RefCell::default();
    /// The latest translations, since a loop asks for the same few again and again.
    static TRANSLATIONS: RefCell<VecDeque<Translation>> = RefCell::default();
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
        Ok(Self(if let Value::Str(text) = value { text.clone() } else { cx.text(value)?.as_str().into() }))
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
        self.search(cx, &[r"\A(?:", &translated, r")\z"].concat().into(), text, 0)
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
        let most = BACKTRACKS_ANYWAY.max(rest * BACKTRACKS_PER_BYTE);
        let mut began = None;
        for allowance in BACKTRACK_ALLOWANCES.into_iter().filter(|allowance| *allowance <= most) {
            // Nothing can stop a search, and each backtrack may read the rest of the text again.
            if began.is_some_and(|began| {
                time_on_core().saturating_sub(began) * 10 > cx.build.inputs.limits.computing
            }) {
                break;
            }
            cx.spend(allowance / 100 + self.0.len() / 64)?;
            let regex = self.compile(cx, translated.clone(), allowance)?;
            began = (allowance > BACKTRACK_ALLOWANCES[0]).then(time_on_core);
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
        TRANSLATIONS.with_borrow_mut(|latest| {
            if let Some(known) = latest.iter().find(|it| *it.pattern == *self.0 && it.breaks == breaks) {
                return Ok(known.translated.clone());
            }
            let translated = Rc::<str>::from(translate(&self.0, breaks)?);
            if translated.len() <= MAX_PATTERN_BYTES {
                latest.truncate(KEPT_TRANSLATIONS - 1);
                latest.push_front(Translation {
                    pattern: (*self.0).into(),
                    breaks,
                    translated: translated.clone(),
                });
            }
            Ok(translated)
        })
    }

    fn compile(&self, cx: &mut Context, translated: Rc<str>, allowance: usize) -> Result<Rc<Regex>> {
        let key = (translated, allowance);
        if let Some(regex) = CACHE.with_borrow(|cache| Some(cache.get(&key)?.0.clone())) {
            return Ok(regex);
        }
        let marks =
            ["(?=", "(?!", "(?<=", "(?<!", "(?>", r"\k", r"\b"].map(|mark| key.0.matches(mark).count());
        let (stretches, mut reason) = (1 + marks.iter().sum::<usize>(), String::new());
        for bytes in STRETCH_BYTES {
            cx.spend(COMPILE_COST + self.0.len())?;
            cx.check_memory(stretches * bytes)?;
            let mut builder = RegexBuilder::new(&key.0);
            builder.crlf(true).seek(true).backtrack_limit(allowance);
            match builder.delegate_size_limit(bytes).delegate_dfa_size_limit(SEARCH_CACHE_BYTES).build() {
                Ok(regex) => return Ok(keep(key, regex.into(), Charge::new(stretches * bytes))),
                Err(error) => reason = error.to_string(),
            }
        }
        Err(Error::unsupported(format!("The pattern /{}/ ({reason})", self.0), "Simplify it"))
    }
}

fn keep(key: CacheKey, regex: Rc<Regex>, charge: Charge) -> Rc<Regex> {
    CACHE.with_borrow_mut(|cache| {
        // By chance, so that a loop over a few patterns too many still finds most of them.
        let mut bytes = charge.bytes() + cache.values().map(|(_, charge)| charge.bytes()).sum::<usize>();
        while bytes > CACHED_BYTES
            && let Some((_, (_, freed))) = cache.swap_remove_index(rand::random_range(0..cache.len().max(1)))
        {
            bytes -= freed.bytes();
        }
        cache.insert(key, (regex.clone(), charge));
    });
    regex
}
