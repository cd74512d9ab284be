//! The patterns of `when`.

use bailey_syntax::ast::{BinaryOp, Expr};
use bailey_syntax::declarative::Pattern;

use crate::error::{Error, Result};
use crate::eval::Scope;
use crate::runtime::Context;
use crate::value::Value;

#[derive(Clone, Copy, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Comparator {
    Equals,
    Glob,
    Regexp,
}

impl Comparator {
    pub fn read(cx: &mut Context, expr: Option<&Expr>, scope: &Scope) -> Result<Option<Self>> {
        let name = expr.map(|expr| text_or_empty(cx, expr, scope)).transpose()?;
        let Some(name) = name.filter(|name| !name.is_empty()) else { return Ok(None) };
        let comparator = name
            .parse()
            .map_err(|_| Error::argument(format!("{name} is no comparator; use EQUALS, GLOB or REGEXP")));
        comparator.map(Some)
    }
}

/// To a condition, null is the empty text.
pub fn text_or_empty(cx: &mut Context, expr: &Expr, scope: &Scope) -> Result<String> {
    let value = cx.eval(expr, scope)?;
    if value.is_null() { Ok(String::new()) } else { cx.text(&value) }
}

pub struct Matcher {
    pub pattern: String,
    pub comparator: Comparator,
    /// Only a glob can.
    pub ignores_case: bool,
}

impl Matcher {
    pub fn new(pattern: String, comparator: Comparator) -> Self {
        Self { pattern, comparator, ignores_case: true }
    }

    pub fn of(cx: &mut Context, pattern: &Pattern, scope: &Scope) -> Result<Self> {
        let comparator =
            Comparator::read(cx, pattern.comparator.as_ref(), scope)?.unwrap_or(Comparator::Glob);
        Ok(Self::new(text_or_empty(cx, &pattern.pattern, scope)?, comparator))
    }

    pub fn matches(&self, cx: &mut Context, text: &str) -> Result<bool> {
        match self.comparator {
            Comparator::Equals => Ok(self.pattern == text),
            Comparator::Regexp => {
                Ok(cx.binary(BinaryOp::Match, &text.into(), &Value::from(&self.pattern))?.is_true())
            }
            Comparator::Glob => {
                cx.spend(1 + self.pattern.len().saturating_mul(text.len()) / COMPARISONS_PER_OPERATION)?;
                Ok(match self.ignores_case {
                    true => matches_path(&self.pattern.to_lowercase(), &text.to_lowercase()),
                    false => matches_path(&self.pattern, text),
                })
            }
        }
    }
}

/// A glob compares at worst each of its characters with each of the text's.
const COMPARISONS_PER_OPERATION: usize = 1000;

/// Ant's rules: `**` on its own is any number of folders, and in a name only `*` and `?` are special.
fn matches_path(pattern: &str, path: &str) -> bool {
    fn names(path: &str) -> Vec<&str> {
        let root = path.starts_with('/').then_some("/");
        root.into_iter().chain(path.split('/').filter(|name| !name.is_empty())).collect()
    }
    wildcards(&names(pattern), &names(path), &"**", |pattern, name| {
        let [pattern, name] = [pattern, name].map(|text| text.chars().collect::<Vec<_>>());
        wildcards(&pattern, &name, &'*', |wanted, found| *wanted == '?' || wanted == found)
    })
}

/// Whether `items` fit `pattern`, in which `star` stands for any run of them.
fn wildcards<T: PartialEq>(pattern: &[T], items: &[T], star: &T, fits: impl Fn(&T, &T) -> bool) -> bool {
    let (mut wanted, mut at) = (0, 0);
    // Where to go on if the latest star has to take one more item.
    let mut retry = None;
    while let Some(item) = items.get(at) {
        match (pattern.get(wanted), retry) {
            (Some(part), _) if part == star => (wanted, retry) = (wanted + 1, Some((wanted + 1, at + 1))),
            (Some(part), _) if fits(part, item) => (wanted, at) = (wanted + 1, at + 1),
            (_, Some((after_star, next))) => {
                (wanted, at, retry) = (after_star, next, Some((after_star, next + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[wanted..].iter().all(|part| part == star)
}

#[cfg(test)]
mod tests {
    use super::matches_path;

    /// The answers follow the source of Ant's `SelectorUtils.matchPath`.
    #[test]
    fn a_glob_follows_ants_rules() {
        for (pattern, path, expected) in [
            ("release/**", "release", true),
            ("release/**", "release/1/2", true),
            ("release/*", "release/1/2", false),
            ("release**", "release/1", false),
            ("release**", "release-1", true),
            ("**/**/a/**/b", "a/b", true),
            ("**/a/b", "a/a/c/a/b", true),
            ("docs/", "docs/a", false),
            ("docs//a/", "docs/a", true),
            ("/docs/*", "docs/a", false),
            ("?", "é", true),
            ("*a*b", "xaxbxa", false),
            ("{a,b}[0]", "{a,b}[0]", true),
            ("*", "", false),
            ("**", "", true),
        ] {
            assert_eq!(matches_path(pattern, path), expected, "{pattern} on {path}");
        }
    }
}
