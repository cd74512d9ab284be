//! Label expressions, such as `linux && !(arm || gpu)`.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

/// This also bounds how deep an expression can nest.
const MAX_TOKENS: usize = 200;

/// Loosest first.
const OPERATORS: [(&str, Combine); 4] =
    [("<->", |a, b| a == b), ("->", |a, b| !a || b), ("||", |a, b| a || b), ("&&", |a, b| a && b)];
type Combine = fn(bool, bool) -> bool;

#[expect(clippy::expect_used, reason = "the pattern is fixed")]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<->|->|&&|\|\||"[^"]*"|[^\s&|!()<>"]*[^\s&|!()<>"-]|\S"#).expect("valid pattern")
});

/// Whether an executor with `labels` satisfies `expression`.
pub fn matches(expression: &str, labels: &[String]) -> Result<bool, String> {
    let tokens: Vec<_> =
        TOKEN.find_iter(expression).map(|token| token.as_str()).take(MAX_TOKENS + 1).collect();
    if tokens.len() > MAX_TOKENS {
        return Err(format!("the label expression has more than the limit of {MAX_TOKENS} parts"));
    }
    let mut reader = Reader { tokens: tokens.into_iter().peekable(), labels };
    let verdict = reader.binary(&OPERATORS).filter(|_| reader.tokens.next().is_none());
    verdict.ok_or_else(|| format!("'{expression}' is not a label expression; join labels with &&, || and !"))
}

struct Reader<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
    labels: &'a [String],
}

impl Reader<'_> {
    fn binary(&mut self, operators: &[(&str, Combine)]) -> Option<bool> {
        let Some(((operator, combine), tighter)) = operators.split_first() else { return self.term() };
        let mut value = self.binary(tighter)?;
        while self.tokens.next_if_eq(operator).is_some() {
            value = combine(value, self.binary(tighter)?);
        }
        Some(value)
    }

    fn term(&mut self) -> Option<bool> {
        match self.tokens.next()? {
            "!" => self.term().map(|value| !value),
            "(" => self.binary(&OPERATORS).filter(|_| self.tokens.next() == Some(")")),
            token if token.starts_with([')', '&', '|', '<', '>', '-']) => None,
            label => Some(self.labels.iter().any(|own| own.eq_ignore_ascii_case(label.trim_matches('"')))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_linux(expression: &str) -> Result<bool, String> {
        matches(expression, &["linux".into(), "jdk-17".into()])
    }

    #[test]
    fn operators_bind_as_in_jenkins() {
        for expression in
            ["linux", "Linux&&jdk-17", "arm && gpu || linux", "!(arm || gpu)", "arm->gpu", "\"linux\""]
        {
            assert_eq!(on_linux(expression), Ok(true), "{expression}");
        }
        for expression in ["arm", "!linux", "arm && (gpu || linux)", "linux <-> arm", "jdk"] {
            assert_eq!(on_linux(expression), Ok(false), "{expression}");
        }
    }

    #[test]
    fn a_malformed_expression_is_explained() {
        for expression in ["linux docker", "linux &&", "(linux", "linux & arm"] {
            assert!(on_linux(expression).unwrap_err().contains("is not a label expression"), "{expression}");
        }
        assert!(on_linux(&"(".repeat(100_000)).unwrap_err().contains("limit of 200"));
    }
}
