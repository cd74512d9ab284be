//! The methods of strings and characters.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::iter::repeat;

use itertools::Itertools;

use super::regex::Pattern;
use std::sync::LazyLock;

use super::{Args, Index, Method, bytes, collection, dispatch, number, ok, string_regex, url};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::text::{length, letters, skip, take};
use crate::value::{Decimal, List, Text, Value, Width, parse_float};

pub fn call(cx: &mut Context, this: &Text, args: Args) -> Option<Result<Value>> {
    // With a closure or nothing in place of a pattern, these loop over the characters.
    let loops = matches!(
        (args.name, args.values),
        ("find" | "findAll", []) | ("find" | "findAll" | "split", [Value::Closure(_)])
    );
    if let quick @ Some(_) = dispatch(POSITIONS, cx, this, args) {
        return quick;
    }
    // Nearly every other method reads the whole string.
    if let Err(error) = cx.spend(1 + this.len() / 512) {
        return Some(Err(error));
    }
    static OTHERS: LazyLock<Index<str>> =
        LazyLock::new(|| Index::of(&[METHODS, string_regex::METHODS, bytes::OF_STRING]));
    (!loops).then(|| OTHERS.call(cx, this, args))?
}

/// These need not read the whole string, so a loop can call them for each position.
pub const POSITIONS: &[Method<Text>] = &[
    ("length", |_, this, _| ok(this.length())),
    ("size", |_, this, _| ok(this.length())),
    ("isEmpty", |_, this, _| ok(this.is_empty())),
    ("substring", substring),
    ("subSequence", substring),
    ("charAt", |_, this, args| {
        Ok(Value::Char((*this.slice(args.int(0)?, args.int(0)?.saturating_add(1))?).into()))
    }),
    ("startsWith", |cx, this, args| {
        let (wanted, from) = (args.text(0)?, args.optional(1, Args::int)?.unwrap_or(0));
        cx.reserve(wanted.len())?;
        let at = this.locate(from.max(0) as usize);
        ok((0..=this.length() as i64).contains(&from)
            && (wanted.is_empty() || at.is_empty() && this[at.end..].starts_with(wanted)))
    }),
    ("endsWith", |cx, this, args| cx.reserve(args.text(0)?.len()).and(ok(this.ends_with(args.text(0)?)))),
    ("take", |cx, this, args| {
        let head = take(this, args.count(0)?);
        cx.reserve(head.len()).and(ok(&*head))
    }),
    ("contains", |cx, this, args| {
        let (wanted, found) = (args.text(0)?, this.find(args.text(0)?));
        cx.spend(found.map_or(this.len(), |at| at + wanted.len()) / 512).and(ok(found.is_some()))
    }),
    ("indexOf", index_of),
    ("lastIndexOf", last_index_of),
];

pub const OF_CHARACTER: &[Method<Value>] = &[
    ("isDigit", super::character::ask),
    ("isLetter", super::character::ask),
    ("isLetterOrDigit", super::character::ask),
    ("charValue", |_, this, _| ok(this)),
    ("isWhitespace", |_, this, _| ok(is_blank(letter(this)))),
    ("isUpperCase", |_, this, _| ok(letter(this).is_uppercase())),
    ("isLowerCase", |_, this, _| ok(letter(this).is_lowercase())),
    ("toUpperCase", |_, this, _| Ok(Value::Char(in_case(letter(this), char::to_uppercase).into()))),
    ("toLowerCase", |_, this, _| Ok(Value::Char(in_case(letter(this), char::to_lowercase).into()))),
    ("next", |_, this, _| Ok(Value::Char(shifted(letter(this), 1)?.into()))),
    ("previous", |_, this, _| Ok(Value::Char(shifted(letter(this), -1)?.into()))),
    ("intdiv", number::intdiv),
];

pub const METHODS: &[Method<str>] = &[
    ("startsWithAny", |cx, this, args| has_any(cx, args, |part| this.starts_with(part))),
    ("endsWithAny", |cx, this, args| has_any(cx, args, |part| this.ends_with(part))),
    ("toCharacter", |_, this, _| Ok(Value::Char((*Text::from(this).slice(0, 1)?).into()))),
    ("isBlank", |_, this, _| ok(this.chars().all(is_blank))),
    ("isAllWhitespace", |_, this, _| ok(this.chars().all(is_blank))),
    ("equalsIgnoreCase", |_, this, args| {
        ok(args.get(0)?.as_str().is_some_and(|other| folded(other) == folded(this)))
    }),
    ("compareTo", |_, this, args| match args.present(0)? {
        Value::Str(other) => ok(difference(this, other)),
        other => Err(Error::new(
            "ClassCastException",
            format!("Cannot compare a String with a {}", other.class_name()),
        )),
    }),
    ("compareToIgnoreCase", |_, this, args| ok(difference(&folded(this), &folded(args.text(0)?)))),
    ("count", count),
    ("trim", |_, this, _| ok(trim(this))),
    ("strip", |_, this, _| ok(this.trim_matches(is_blank))),
    ("stripLeading", |_, this, _| ok(this.trim_start_matches(is_blank))),
    ("stripTrailing", |_, this, _| ok(this.trim_end_matches(is_blank))),
    ("stripIndent", strip_indent),
    ("stripMargin", strip_margin),
    ("normalize", |_, this, _| ok(normalize(this))),
    ("toLowerCase", |_, this, _| ok(this.to_lowercase())),
    ("toUpperCase", |_, this, _| ok(this.to_uppercase())),
    ("capitalize", |_, this, _| ok(change_first(this, char::to_uppercase))),
    ("uncapitalize", |_, this, _| ok(change_first(this, char::to_lowercase))),
    ("reverse", |_, this, _| ok(this.chars().rev().collect::<String>())),
    ("concat", |_, this, args| ok([this, args.text(0)?].concat())),
    ("repeat", |cx, this, args| {
        let times = usize::try_from(args.int(0)?).map_err(|_| Error::argument("count is negative"))?;
        cx.reserve(this.len().saturating_mul(times))?;
        ok(this.repeat(times))
    }),
    ("replace", replace),
    ("tr", translate),
    ("drop", |_, this, args| ok(&*skip(this, args.count(0)?))),
    ("next", |_, this, _| match this.char_indices().next_back() {
        Some((at, last)) => ok(format!("{}{}", &this[..at], shifted(last, 1)?)),
        None => ok("\0"),
    }),
    ("padLeft", |cx, this, args| pad(cx, this, args, |room| room)),
    ("padRight", |cx, this, args| pad(cx, this, args, |_| 0)),
    ("center", |cx, this, args| pad(cx, this, args, |room| room / 2)),
    ("tokenize", tokenize),
    ("readLines", |cx, this, _| ok(pieces(cx, normalize(this).lines())?)),
    ("eachLine", each_line),
    ("splitEachLine", split_each_line),
    ("toList", |cx, this, _| ok(cx.items(&this.into())?)),
    ("toCharArray", characters),
    ("getChars", characters),
    ("toSet", |cx, this, _| collection::to_set(cx, &this.into())),
    ("toBoolean", |_, this, _| ok(["true", "y", "1"].iter().any(|yes| trim(this).eq_ignore_ascii_case(yes)))),
    ("toInteger", |_, this, _| Width::Integer.parse(trim(this), 10)),
    ("toLong", |_, this, _| Width::Long.parse(trim(this), 10)),
    ("toBigInteger", |_, this, _| Width::BigInteger.parse(trim(this), 10)),
    ("toFloat", |_, this, _| ok(parse_float::<f32>(this)?)),
    ("toDouble", |_, this, _| ok(parse_float::<f64>(this)?)),
    ("toBigDecimal", |_, this, _| ok(Decimal::parse(trim(this))?)),
    ("isInteger", |_, this, _| ok(trim(this).parse::<i32>().is_ok())),
    ("isLong", |_, this, _| ok(trim(this).parse::<i64>().is_ok())),
    ("isNumber", is_number),
    ("isBigDecimal", is_number),
    ("isFloat", |_, this, _| ok(parse_float::<f64>(this).is_ok())),
    ("isDouble", |_, this, _| ok(parse_float::<f64>(this).is_ok())),
    ("toURI", |_, this, _| url::parse("URI", this)),
    ("toURL", |_, this, _| url::parse("URL", this)),
];

/// A list of strings, counted as it grows: it can be many times larger than the text that it came from.
pub fn pieces<'t>(cx: &mut Context, parts: impl IntoIterator<Item = &'t str>) -> Result<List> {
    let list = List::default();
    for part in parts {
        cx.spend(1)?;
        list.push(part.into());
    }
    Ok(list)
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Java's whitespace, which leaves out the spaces that do not break.
pub fn is_blank(letter: char) -> bool {
    matches!(letter, '\u{1c}'..='\u{1f}')
        || letter.is_whitespace() && !matches!(letter, '\u{85}' | '\u{a0}' | '\u{2007}' | '\u{202f}')
}

fn has_any(cx: &mut Context, args: Args, has: impl Fn(&str) -> bool) -> Result<Value> {
    let parts = args.spread(cx)?;
    for index in 0..parts.len() {
        let part = Args::new(args.name, &parts).text(index)?;
        if cx.reserve(part.len()).map(|()| has(part))? {
            return ok(true);
        }
    }
    ok(false)
}

fn letter(character: &Value) -> char {
    character.as_str().and_then(|text| text.chars().next()).unwrap_or_default()
}

fn shifted(letter: char, by: i32) -> Result<char> {
    let next = (letter as u32).checked_add_signed(by).and_then(char::from_u32);
    next.ok_or_else(|| Error::unsupported(format!("The character beside {letter:?}"), "Count in numbers"))
}

/// A character stays as it is where its other case would be several, as that of `ß` is.
pub fn in_case<I: Iterator<Item = char>>(letter: char, change: fn(char) -> I) -> char {
    change(letter).exactly_one().unwrap_or(letter)
}

fn folded(text: &str) -> String {
    text.chars().map(|letter| in_case(in_case(letter, char::to_uppercase), char::to_lowercase)).collect()
}

fn characters(cx: &mut Context, this: &str, _: Args) -> Result<Value> {
    cx.reserve(this.len() * 2 * size_of::<Value>())?;
    ok(List::array("char", letters(this).map(Value::Char).collect()))
}

fn normalize(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn change_first<I: Iterator<Item = char>>(text: &str, change: fn(char) -> I) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| in_case(first, change)).into_iter().chain(letters).collect()
}

fn difference(a: &str, b: &str) -> i64 {
    let unequal = a.encode_utf16().zip(b.encode_utf16()).find(|(a, b)| a != b);
    unequal.map_or(length(a) as i64 - length(b) as i64, |(a, b)| i64::from(a) - i64::from(b))
}

fn is_number(_: &mut Context, this: &str, _: Args) -> Result<Value> {
    ok(trim(this).ends_with(|last: char| last.is_ascii_digit() || last == '.')
        && trim(this).parse::<f64>().is_ok())
}

/// What to look for: text, or the character with a code.
fn sought(args: Args) -> Result<String> {
    match args.get(0)?.as_int() {
        Some(code) => Ok(u32::try_from(code).ok().and_then(char::from_u32).unwrap_or(char::MAX).into()),
        None => args.text(0).map(String::from),
    }
}

fn index_of(cx: &mut Context, this: &Text, args: Args) -> Result<Value> {
    let start = args.optional(1, Args::count)?.unwrap_or(0).min(this.length());
    let at = this.locate(start);
    let (start, rest) = (start + usize::from(!at.is_empty()), &this[at.end..]);
    let found = rest.find(&sought(args)?);
    cx.reserve(found.unwrap_or(rest.len()))?;
    ok(found.map_or(-1, |at| (start + length(&rest[..at])) as i64))
}

fn last_index_of(cx: &mut Context, this: &Text, args: Args) -> Result<Value> {
    let wanted = sought(args)?;
    let last = match args.optional(1, Args::int)? {
        Some(..0) => return ok(-1),
        last => last.map_or(usize::MAX, |last| last as usize).min(this.length()),
    };
    if wanted.is_empty() {
        return ok(last);
    }
    let at = this.locate(last);
    let found = this[..this.floor_char_boundary(at.start + wanted.len())].rfind(&wanted);
    cx.reserve(at.start - found.unwrap_or(0))?;
    let last = last - usize::from(!at.is_empty());
    ok(found.map_or(-1, |found| (last - length(&this[found..at.start])) as i64))
}

/// Counts overlapping occurrences too.
fn count(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let wanted = args.text(0)?;
    if wanted.is_empty() {
        return ok(length(this) + 1);
    }
    let (mut rest, mut count) = (this, 0);
    while let Some(at) = rest.find(wanted) {
        cx.reserve(wanted.len())?;
        rest = &rest[rest.ceil_char_boundary(at + 1)..];
        count += 1;
    }
    ok(count)
}

fn substring(cx: &mut Context, this: &Text, args: Args) -> Result<Value> {
    let part = this.slice(args.int(0)?, args.optional(1, Args::int)?.unwrap_or(this.length() as i64))?;
    cx.reserve(part.len()).map(|()| (*part).into())
}

fn replace(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let (old, new) = (args.text(0)?, args.text(1)?);
    cx.reserve(this.matches(old).count().saturating_mul(new.len()))?;
    ok(this.replace(old, new))
}

fn translate(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let (from, to) = (expand_ranges(cx, args.text(0)?)?, expand_ranges(cx, args.text(1)?)?);
    let Some(last) = to.last() else {
        let nothing =
            || Error::new("StringIndexOutOfBoundsException", "tr() needs characters to translate to");
        return if this.contains(&from[..]) { Err(nothing()) } else { ok(this) };
    };
    let table: HashMap<_, _> = from.iter().zip(to.iter().chain(repeat(last))).collect();
    ok(this.chars().map(|c| table.get(&c).map_or(c, |new| **new)).collect::<String>())
}

/// `a-c` is `abc`.
fn expand_ranges(cx: &mut Context, set: &str) -> Result<Vec<char>> {
    if set.chars().any(|letter| letter.len_utf16() > 1) {
        return Err(Error::unsupported("An emoji in an argument of tr()", "Use replace()"));
    }
    let mut expanded = Vec::new();
    let mut rest = set.chars().peekable();
    while let Some(next) = rest.next() {
        match (expanded.last().copied(), next, rest.peek().copied()) {
            (Some(first), '-', Some(last)) => {
                expanded.extend((first..=last).skip(1).chain((last..first).rev()));
                rest.next();
            }
            _ => expanded.push(next),
        }
        cx.reserve(expanded.len() * size_of::<Value>())?;
    }
    Ok(expanded)
}

/// `left` says how much of the room goes before the text.
fn pad(cx: &mut Context, this: &str, args: Args, left: fn(usize) -> usize) -> Result<Value> {
    let room = args.count(0)?.saturating_sub(length(this));
    let padding = args.optional(1, Args::text)?.unwrap_or(" ");
    cx.reserve(room.saturating_mul(size_of::<char>()))?;
    if room > 0 && padding.is_empty() {
        return Err(Error::new("ArithmeticException", "/ by zero"));
    }
    let long_enough = padding.repeat(room.div_ceil(length(padding).max(1)));
    let fill = |count| take(&long_enough, count);
    ok(format!("{}{this}{}", fill(left(room)), fill(room - left(room))))
}

fn tokenize(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let separators = args.optional(0, Args::text)?.unwrap_or(" \t\n\r\u{c}");
    let separators: HashSet<char> = separators.chars().collect();
    ok(pieces(cx, this.split(|c| separators.contains(&c)).filter(|token| !token.is_empty()))?)
}

fn each_line(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let block = args.last_closure()?;
    let first = args.get(0)?.as_int().unwrap_or(0);
    let mut last = Value::Null;
    for (line, number) in normalize(this).lines().zip(0..) {
        let values = [line.into(), first.wrapping_add(number).into()];
        // A value that lingered here would make `+=` copy it.
        drop(last);
        last = cx.call(block, &values[..block.arity().clamp(1, 2)])?;
    }
    Ok(last)
}

fn split_each_line(cx: &mut Context, this: &str, args: Args) -> Result<Value> {
    let (pattern, block) = (Pattern::of(cx, args.present(0)?)?, args.last_closure()?);
    normalize(this).lines().try_fold(Value::Null, |last, line| {
        drop(last);
        let pieces = string_regex::split(cx, &pattern, line, 0)?;
        cx.call(block, &[pieces.as_list().map(List::unwrapped).into()])
    })
}

/// Changes each line. Line breaks become `\n`.
fn map_lines(text: &str, change: impl Fn(&str) -> Cow<'_, str>) -> Result<Value> {
    let lines = normalize(text).lines().map(change).join("\n");
    ok(lines + if text.ends_with('\n') { "\n" } else { "" })
}

/// Without an argument this is Java's method, which has hidden Groovy's since Java 15. It also strips the end of
/// each line, and counts the last line's indent even if that is blank.
fn strip_indent(_: &mut Context, this: &str, args: Args) -> Result<Value> {
    match args.optional(0, Args::count)? {
        Some(0) => ok(this),
        Some(indent) => {
            map_lines(this, |line| if line.chars().all(is_blank) { "".into() } else { skip(line, indent) })
        }
        None => {
            let text = normalize(this);
            let indents =
                text.split('\n').filter_map(|line| line.chars().position(|letter| !is_blank(letter)));
            let last = text
                .rsplit('\n')
                .next()
                .unwrap_or_default()
                .chars()
                .take_while(|letter| is_blank(*letter))
                .count();
            let indent = indents.fold(last, usize::min);
            map_lines(&text, |line| skip(line.trim_end_matches(is_blank), indent))
        }
    }
}

fn strip_margin(_: &mut Context, this: &str, args: Args) -> Result<Value> {
    let margin = args.optional(0, Args::text)?.and_then(|margin| margin.chars().next()).unwrap_or('|');
    map_lines(this, |line| {
        line.trim_start_matches(|letter| letter <= ' ').strip_prefix(margin).unwrap_or(line).into()
    })
}
