//! The conditions `changeset` and `changelog`. Neither has an answer if it may be among changes that are not known.

use bailey_record::Changes;

use super::pattern::{Comparator, Matcher};
use crate::error::{Error, Result, catch};
use crate::runtime::Context;

pub fn changeset(cx: &mut Context, matcher: &Matcher) -> Result<Option<bool>> {
    search(cx, |cx, changes| {
        for path in changes.paths() {
            if matcher.matches(cx, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// The pattern is for a whole title, or for a whole message but some of its first line.
pub fn changelog(cx: &mut Context, pattern: &str) -> Result<Option<bool>> {
    let (around, line_end) = if cx.build.version < 2 { ("", "") } else { (r"[^\r\n]*?", "\n") };
    let title = Matcher::new(pattern.into(), Comparator::Regexp);
    let message = Matcher::new(format!("(?ms)^{around}{pattern}{around}$"), Comparator::Regexp);
    if let Err(exception) = catch(title.matches(cx, ""))? {
        let reason = exception.summary();
        return Err(Error::argument(format!("\"{pattern}\" is not a valid regular expression. {reason}")));
    }
    search(cx, |cx, changes| {
        for text in changes.commits.iter().map(|commit| &commit.message) {
            let first_line = text.lines().next().unwrap_or_default().trim();
            if title.matches(cx, first_line)? || message.matches(cx, &format!("{text}{line_end}"))? {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

fn search(cx: &mut Context, is_in: impl Fn(&mut Context, &Changes) -> Result<bool>) -> Result<Option<bool>> {
    let logs = cx.build.change_logs.all();
    for changes in &logs {
        if is_in(cx, changes)? {
            return Ok(Some(true));
        }
    }
    if logs.iter().any(|changes| changes.unlisted.gap.is_some()) {
        cx.log("Not all changes are known, so they give no reason to skip this stage.")?;
        return Ok(None);
    }
    if logs.iter().all(|changes| **changes == Changes::default()) {
        cx.log(match cx.build.inputs.previous_build {
            None => "Warning, empty changelog. Probably because this is the first build.",
            Some(_) => "Warning, empty changelog. Have you run checkout?",
        })?;
    }
    Ok(Some(false))
}
