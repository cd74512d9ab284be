//! A token's regular expression.

use std::time::{Duration, Instant};

use fancy_regex::{Regex, RegexBuilder};

use crate::builtins::{LineBreaks, translate_regex};
use crate::steps::notify::history::Found;

/// For all the searches of one token, which may be given a log of gigabytes.
const TIME_LIMIT: Duration = Duration::from_secs(30);
const BACKTRACK_LIMIT: usize = 100_000;

pub struct Pattern {
    regex: Regex,
    deadline: Instant,
}

impl Pattern {
    pub fn new(pattern: &str) -> Found<Self> {
        let translated = translate_regex(pattern, LineBreaks::default())
            .map_err(|_| format!("'{pattern}' is not a regular expression that can be used here"))?;
        let regex = RegexBuilder::new(&translated).backtrack_limit(BACKTRACK_LIMIT).build()?;
        Ok(Self { regex, deadline: Instant::now() + TIME_LIMIT })
    }

    /// One that must match all of a text.
    pub fn whole(pattern: &str) -> Found<Self> {
        Self::new(&format!(r"\A(?:{pattern})\z"))
    }

    pub fn is_match(&self, text: &str) -> Found<bool> {
        self.check_time()?;
        Ok(self.regex.is_match(text)?)
    }

    pub fn groups(&self, text: &str) -> Found<Option<Vec<String>>> {
        self.check_time()?;
        let found = self.regex.captures(text)?;
        Ok(found.map(|found| found.iter().map(|group| group.map_or("", |it| it.as_str()).into()).collect()))
    }

    /// As in Java, `$1` in the replacement is a group, and a backslash takes the next character as it is.
    pub fn replace_all(&self, text: &str, replacement: &str) -> Found<String> {
        let (mut replaced, mut rest) = (String::new(), 0);
        for found in self.regex.captures_iter(text) {
            let found = found?;
            let whole = found.get(0).map_or(rest..rest, |whole| whole.range());
            replaced.push_str(&text[rest..whole.start]);
            rest = whole.end;
            let mut characters = replacement.chars().peekable();
            while let Some(character) = characters.next().filter(|_| !super::is_full(&replaced)) {
                match (character, characters.peek().and_then(|digit| digit.to_digit(10))) {
                    ('\\', _) => replaced.extend(characters.next()),
                    ('$', Some(group)) => {
                        characters.next();
                        replaced.extend(found.get(group as usize).map(|group| group.as_str()));
                    }
                    _ => replaced.push(character),
                }
            }
            self.check_time()?;
        }
        Ok(replaced + &text[rest..])
    }

    fn check_time(&self) -> Found<()> {
        if Instant::now() > self.deadline {
            return Err(format!("the search took over {} seconds", TIME_LIMIT.as_secs()).into());
        }
        Ok(())
    }
}
