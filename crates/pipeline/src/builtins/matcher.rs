//! `Pattern` and `Matcher`, and the operators that make them.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::regex::{Found, Pattern};
use super::string_regex::{replace, split};
use super::{Args, Method, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::text::length;
use crate::value::{Native, Text, Value};

/// `Pattern`'s flags, each with its letter.
pub const FLAGS: [(i64, char); 4] = [(2, 'i'), (4, 'x'), (8, 'm'), (32, 's')];

/// `~text`
pub fn pattern(cx: &mut Context, text: &Value) -> Result<Value> {
    let pattern = Pattern::of(cx, text)?;
    pattern.group_count(cx)?;
    Ok(Value::native(pattern))
}

/// `text =~ pattern`
pub fn find(cx: &mut Context, text: &Value, pattern: &Value) -> Result<Value> {
    let pattern = Pattern::of(cx, pattern)?;
    matcher(cx, pattern, text)
}

/// `text ==~ pattern`
pub fn matches(cx: &mut Context, text: &Value, pattern: &Value) -> Result<Value> {
    if text.is_null() || pattern.is_null() {
        return ok(false);
    }
    let text = cx.text(text)?;
    ok(Pattern::of(cx, pattern)?.match_whole(cx, &text)?.is_some())
}

pub const STATICS: &[Method<()>] = &[
    ("compile", |cx, (), args| {
        let flags = args.optional(1, Args::int)?.unwrap_or(0);
        if FLAGS.iter().fold(flags, |rest, (flag, _)| rest & !flag) != 0 {
            return Err(Error::unsupported(
                format!("Pattern.compile with the flags {flags}"),
                "Write them in the pattern, as in (?i)",
            ));
        }
        let set = FLAGS.iter().filter(|(flag, _)| flags & flag != 0);
        let prefix: String = set.flat_map(|(_, letter)| ['(', '?', *letter, ')']).collect();
        pattern(cx, &(prefix + args.text(0)?).into())
    }),
    ("matches", |cx, (), args| matches(cx, args.get(1)?, args.get(0)?)),
    ("quote", |_, (), args| ok(format!(r"\Q{}\E", args.text(0)?.replace(r"\E", r"\E\\E\Q")))),
];

pub const PATTERN: &[Method<Pattern>] = &[
    ("pattern", |_, this, _| ok(this.0.clone())),
    ("matcher", |cx, this, args| matcher(cx, this.clone(), args.get(0)?)),
    ("isCase", |cx, this, args| matches(cx, args.get(0)?, &this.0.clone().into())),
    ("split", |cx, this, args| split(cx, this, args.text(0)?, args.optional(1, Args::int)?.unwrap_or(0))),
];

impl Native for Pattern {
    fn class_name(&self) -> &str {
        "Pattern"
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(PATTERN, cx, &self, args)
    }
}

/// It finds all its matches at once, because truth moves to the next one and is asked for without a meter.
pub struct Matcher {
    pattern: Pattern,
    text: Text,
    all: Shared<Vec<Found>>,
    next: Cell<usize>,
    current: RefCell<Option<Found>>,
    /// The byte and the position that were last asked for, from which the next are counted.
    mark: Cell<(usize, usize)>,
}

impl Contents for Vec<Found> {
    fn bytes(&self) -> usize {
        self.capacity()
            * (size_of::<Found>() + self.first().map_or(0, |found| size_of_val(&found.groups[..])))
    }
}

fn matcher(cx: &mut Context, pattern: Pattern, text: &Value) -> Result<Value> {
    let text = if let Value::Str(text) = text { text.clone() } else { cx.text(text)?.as_str().into() };
    let all = Shared::<Vec<Found>>::default();
    pattern.each(cx, &text, usize::MAX, |_, found| {
        all.update(|all| all.push(found));
        Ok(())
    })?;
    Ok(Value::native(Matcher {
        pattern,
        text,
        all,
        next: Cell::new(0),
        current: RefCell::default(),
        mark: Cell::default(),
    }))
}

pub const MATCHER: &[Method<Rc<Matcher>>] = &[
    ("find", |_, this, _| ok(this.is_true())),
    ("matches", |cx, this, _| {
        this.current.replace(this.pattern.match_whole(cx, &this.text)?);
        ok(this.current().is_ok())
    }),
    ("lookingAt", |_, this, _| ok(this.go_to(0).is_some_and(|found| found.range.start == 0))),
    ("reset", |_, this, _| {
        this.current.take();
        this.next.set(0);
        Ok(Value::Native(this.clone()))
    }),
    ("group", |cx, this, args| ok(this.current()?.group(&this.text, this.group_index(cx, args)?)?)),
    ("start", |cx, this, args| this.position(cx, args, |range| range.start)),
    ("end", |cx, this, args| this.position(cx, args, |range| range.end)),
    ("groupCount", |cx, this, _| ok(this.pattern.group_count(cx)?)),
    ("hasGroup", |cx, this, _| ok(this.pattern.group_count(cx)? > 0)),
    ("size", |_, this, _| Ok(Value::long(this.run_out() as i64))),
    ("getCount", |_, this, _| ok(this.run_out())),
    ("getAt", |cx, this, args| match args.get(0)? {
        index if index.fits("int") => this.nth(cx, args.int(0)?),
        _ => Err(args.unsupported_on("Matcher")),
    }),
    ("pattern", |_, this, _| Ok(Value::native(this.pattern.clone()))),
    ("replaceAll", |cx, this, args| replace(cx, &this.pattern, &this.text, args.get(0)?, usize::MAX)),
    ("replaceFirst", |cx, this, args| replace(cx, &this.pattern, &this.text, args.get(0)?, 1)),
];

impl Matcher {
    fn count(&self) -> usize {
        self.all.borrow().len()
    }

    fn go_to(&self, index: usize) -> Option<Found> {
        let found = self.all.borrow().get(index).cloned();
        self.next.set(index.saturating_add(1));
        self.current.replace(found.clone());
        found
    }

    fn current(&self) -> Result<Found> {
        self.current.borrow().clone().ok_or_else(|| Error::new("IllegalStateException", "No match found"))
    }

    /// Counting the matches goes past the last one.
    fn run_out(&self) -> usize {
        self.go_to(self.count());
        self.count()
    }

    /// The group that the first argument names or numbers, or else the whole match.
    fn group_index(&self, cx: &mut Context, args: Args) -> Result<usize> {
        match args.values.first() {
            Some(Value::Str(name)) => self.pattern.index_of(cx, name),
            _ => Ok(args.optional(0, Args::int)?.map_or(0, |index| index.try_into().unwrap_or(usize::MAX))),
        }
    }

    fn position(&self, cx: &mut Context, args: Args, end: fn(&Range<usize>) -> usize) -> Result<Value> {
        let (found, index) = (self.current()?, self.group_index(cx, args)?);
        found.group(&self.text, index)?;
        let Some(byte) = found.groups[index].as_ref().map(end) else { return ok(-1) };
        if self.text.is_ascii() {
            return ok(byte);
        }
        let (marked, known) = self.mark.get();
        cx.reserve(marked.abs_diff(byte))?;
        let distance = length(&self.text[marked.min(byte)..marked.max(byte)]);
        let position = if byte < marked { known - distance } else { known + distance };
        self.mark.set((byte, position));
        ok(position)
    }

    fn nth(&self, cx: &mut Context, index: i64) -> Result<Value> {
        let count = self.count() as i64;
        let found =
            usize::try_from(if index < 0 { index + count } else { index }).ok().and_then(|at| self.go_to(at));
        let outside = || {
            let message = format!("index is out of range {}..{} (index = {index})", -count, count - 1);
            Error::new("IndexOutOfBoundsException", message)
        };
        found.ok_or_else(outside)?.value(cx, &self.text)
    }
}

impl Native for Matcher {
    fn class_name(&self) -> &str {
        "Matcher"
    }

    fn text(&self) -> String {
        format!("java.util.regex.Matcher[pattern={}]", self.pattern.0)
    }

    /// As in Groovy, this moves to the next match, so that `group` works after `if (matcher)`.
    fn is_true(&self) -> bool {
        self.go_to(self.next.get()).is_some()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(MATCHER, cx, &self, args)
    }

    fn items(self: Rc<Self>, cx: &mut Context) -> Option<Result<Vec<Value>>> {
        Some((0..).map_while(|index| self.go_to(index)).map(|found| found.value(cx, &self.text)).collect())
    }
}
