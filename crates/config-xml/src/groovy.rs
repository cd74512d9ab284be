//! Writes the pieces of a Jenkinsfile.

use itertools::Itertools;

/// A piece of a Jenkinsfile, by lines. A string with line breaks counts as one, so that indenting spares it.
pub type Lines = Vec<String>;

pub fn block(head: &str, body: Lines) -> Lines {
    if body.is_empty() {
        return body;
    }
    let body = body.into_iter().map(|line| format!("  {line}"));
    [format!("{head} {{")].into_iter().chain(body).chain(["}".into()]).collect()
}

pub fn arguments<'a>(named: impl IntoIterator<Item = (&'a str, Option<impl AsRef<str>>)>) -> String {
    named
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}: {}", quoted(value?.as_ref()))))
        .join(", ")
}

/// A Groovy string that means just `text`, but for a line break after several lines.
pub fn quoted(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\\', r"\\");
    if text.contains('\n') {
        format!("'''{}\n'''", text.trim_end_matches('\n').replace("'''", r"\'\'\'"))
    } else {
        format!("'{}'", text.replace('\'', r"\'"))
    }
}
