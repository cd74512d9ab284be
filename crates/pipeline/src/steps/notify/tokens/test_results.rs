//! Tokens for the test results, which are masked already.

use std::fmt::Write;

use super::pattern::Pattern;
use super::syntax::Token;
use super::{Macro, Source, is_full};
use crate::steps::notify::history::{Found, History, test_name};

pub const MACROS: &[Macro] = &[
    Macro { names: &["TEST_COUNTS"], params: &["var"], source: Source::History(count) },
    Macro {
        names: &["FAILED_TESTS"],
        params: &["showStack", "showMessage", "maxTests", "maxLength", "onlyRegressions", "testNamePattern"],
        source: Source::History(failed),
    },
];

fn count(history: &History, token: &Token) -> Found<String> {
    let counts = history.own.record.test_counts()?;
    let count = match token.text("var").unwrap_or("total").to_lowercase().as_str() {
        _ if counts.total() == 0 => None,
        "total" => Some(counts.total()),
        "pass" => Some(counts.passed),
        "fail" => Some(counts.failed),
        "skip" => Some(counts.skipped),
        _ => None,
    };
    Ok(count.map(|count| count.to_string()).unwrap_or_default())
}

fn failed(history: &History, token: &Token) -> Found<String> {
    if !history.own.has_tests() {
        return Ok("No tests ran.".into());
    }
    let wanted = token.text("testNamePattern").filter(|it| !it.is_empty()).map(Pattern::whole).transpose()?;
    let mut failed = Vec::new();
    for case in history.own.failed_tests()? {
        if wanted.as_ref().map_or(Ok(true), |wanted| wanted.is_match(&test_name(&case)))? {
            failed.push(case);
        }
    }
    if failed.is_empty() {
        return Ok("All tests passed".into());
    }
    let previous =
        token.flag_or("onlyRegressions", false).then(|| history.earlier().find(|it| it.has_tests()));
    let known = previous.flatten().map(|build| build.failed_test_names()).transpose()?.unwrap_or_default();
    let most_tests = token.count("maxTests").unwrap_or(usize::MAX);
    let most_bytes = token.count("maxLength").map_or(usize::MAX, |kibibytes| kibibytes.saturating_mul(1024));
    let br = if token.flag_or("escapeHtml", false) { "<br/>" } else { "\n" };

    let (mut list, mut listed) = (String::new(), 0);
    for case in failed.iter().filter(|case| !known.contains(&test_name(case))).take(most_tests) {
        if list.len() > most_bytes || is_full(&list) {
            break;
        }
        write!(list, "FAILED:  {}{br}", token.shown(&test_name(case)))?;
        let parts =
            [("showMessage", "Error Message", &case.message), ("showStack", "Stack Trace", &case.details)];
        let parts = Vec::from_iter(
            parts.iter().filter(|(flag, _, text)| token.flag_or(flag, true) && !text.is_empty()),
        );
        for (_, title, text) in &parts {
            write!(list, "{br}{title}:{br}{}{br}", token.shown(text))?;
        }
        list.push_str(if parts.is_empty() { "" } else { br });
        listed += 1;
    }
    let mut text = format!("{} tests failed.{}{list}", failed.len(), if listed > 0 { br } else { "" });
    if most_tests > 0 && listed < failed.len() {
        write!(text, "... and {} other failed tests.{br}", failed.len() - listed)?;
    }
    if list.len() > most_bytes {
        write!(text, "{br}... output truncated.{br}")?;
    }
    Ok(text)
}
