//! How a token is written: `$NAME`, `${NAME}` or `${NAME, text="a", number=1}`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const ARGUMENT: &str = r#",\s*(\w+)\s*=\s*(?:"((?s:[^"\\]|\\.)*)"|([-\w.]+))\s*"#;

#[derive(Clone, Default)]
pub struct Token {
    pub name: String,
    pub arguments: BTreeMap<String, String>,
    /// As in a shell: `:offset:length`, `#prefix` or `%suffix`.
    cut: String,
    /// `${#NAME}`
    wants_length: bool,
}

/// Each token, and where it is. `$$`, which stands for a dollar, is no token.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Option<Token>)> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let (name, cut) = ("[[:word:]]", r": ?-?[0-9]+(?::-?[0-9]+)?|[#%][^,}$]*");
        let braced = format!(
            r"(?<length>#)?(?<name>{name}[[:word:].]*)(?<cut>{cut})?\s*(?<arguments>(?:{ARGUMENT})*)"
        );
        Regex::new(&format!(r"\$(?:\$|(?<bare>{name}+)|\{{{braced}\}})")).expect("the pattern is valid")
    });
    TOKEN.captures_iter(text).map(|found| (found.get_match().range(), Token::of(&found)))
}

impl Token {
    fn of(found: &Captures) -> Option<Self> {
        static ARGUMENTS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(ARGUMENT).expect("the pattern is valid"));
        let part = |name| found.name(name).map(|part| part.as_str());
        let argument = |found: Captures| {
            let value = found.get(2).or(found.get(3)).map_or("", |value| value.as_str());
            (found[1].to_owned(), unescape(value))
        };
        Some(Self {
            name: part("bare").or(part("name"))?.into(),
            arguments: ARGUMENTS.captures_iter(part("arguments").unwrap_or_default()).map(argument).collect(),
            cut: part("cut").unwrap_or_default().into(),
            wants_length: part("length").is_some(),
        })
    }

    /// Whether it is written as a variable would be.
    pub fn is_plain(&self) -> bool {
        self.arguments.is_empty() && self.cut.is_empty() && !self.wants_length
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.arguments.get(name).map(String::as_str)
    }

    pub fn required(&self, name: &str) -> Result<&str, String> {
        self.text(name).ok_or_else(|| format!("Parameter {name} in token {} is required", self.name))
    }

    pub fn flag_or(&self, name: &str, default: bool) -> bool {
        self.text(name).map_or(default, |text| text.eq_ignore_ascii_case("true"))
    }

    /// Nothing for a negative number, which these arguments use to mean no limit.
    pub fn count(&self, name: &str) -> Option<usize> {
        self.text(name)?.parse().ok()
    }

    /// Text for the mail, escaped if `escapeHtml` is set.
    pub fn shown(&self, text: &str) -> String {
        if self.flag_or("escapeHtml", false) { escape_html(text) } else { text.into() }
    }

    /// The part of the token's value that was asked for.
    pub fn transform(&self, value: &str) -> String {
        let value = match self.cut.split_at_checked(1) {
            Some(("#", prefix)) => value.strip_prefix(prefix).unwrap_or(value).into(),
            Some(("%", suffix)) => value.strip_suffix(suffix).unwrap_or(value).into(),
            Some((_, numbers)) => substring(value, numbers),
            None => value.into(),
        };
        if self.wants_length { value.chars().count().to_string() } else { value }
    }
}

/// A negative offset or length counts from the end.
fn substring(text: &str, numbers: &str) -> String {
    let mut numbers = numbers.split(':').map(|number| number.trim().parse::<isize>().unwrap_or(isize::MAX));
    let place = |base: usize, number: isize| {
        if number < 0 { text.chars().count() } else { base }.saturating_add_signed(number)
    };
    let start = place(0, numbers.next().unwrap_or_default());
    text.chars().take(numbers.next().map_or(usize::MAX, |length| place(start, length))).skip(start).collect()
}

pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let next = || {
        characters.next().and_then(|it| if it == '\\' { characters.next().map(escaped) } else { Some(it) })
    };
    std::iter::from_fn(next).collect()
}

/// What a character means after a backslash.
pub fn escaped(character: char) -> char {
    match character {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        other => other,
    }
}
