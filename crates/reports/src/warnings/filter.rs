//! Which warnings count.

use regex::{Regex, RegexBuilder};

use super::Issue;

const MAX_COMPILED_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    File,
    Category,
    Rule,
    Message,
}

#[derive(Clone, Debug)]
pub struct Filter {
    includes: bool,
    field: Field,
    pattern: Regex,
}

impl Filter {
    /// The pattern may match any part of the field. It cannot look around or back, so it takes linear time.
    pub fn new(includes: bool, field: Field, pattern: &str) -> Result<Self, regex::Error> {
        let pattern =
            RegexBuilder::new(pattern).dot_matches_new_line(true).size_limit(MAX_COMPILED_BYTES).build()?;
        Ok(Self { includes, field, pattern })
    }

    fn matches(&self, issue: &Issue) -> bool {
        self.pattern.is_match(match self.field {
            Field::File => &issue.file,
            Field::Category => &issue.category,
            Field::Rule => &issue.rule,
            Field::Message => &issue.message,
        })
    }
}

/// Whether one of the filters includes the warning, if any includes, and none excludes it.
pub fn admit(filters: &[Filter], issue: &Issue) -> bool {
    let those = |includes| filters.iter().filter(move |filter| filter.includes == includes);
    let is_included = those(true).next().is_none() || those(true).any(|filter| filter.matches(issue));
    is_included && !those(false).any(|filter| filter.matches(issue))
}
