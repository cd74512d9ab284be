//! Tokens for parts of the log, which is masked already.

use std::collections::VecDeque;
use std::io;

use bailey_record::Log;
use itertools::Itertools;

use super::pattern::Pattern;
use super::syntax::{Token, escape_html};
use super::{MAX_VALUE_BYTES, Macro, Source, is_full};
use crate::steps::notify::history::{Found, History};

const DEFAULT_LINES: usize = 250;
const DEFAULT_REGEX: &str = r"(?i)\b(error|exception|fatal|fail(ed|ure)|un(defined|resolved))\b";
const MAX_LINES_BEFORE: usize = 1000;
const BATCH_LINES: usize = 256;

pub const MACROS: &[Macro] = &[
    Macro {
        names: &["BUILD_LOG"],
        params: &["maxLines", "truncTailLines", "maxLineLength"],
        source: Source::History(tail),
    },
    Macro { names: &["BUILD_LOG_EXCERPT"], params: &["start", "end"], source: Source::History(excerpt) },
    Macro { names: &["LOG_REGEX"], params: &["regex", "replacement"], source: Source::History(first_match) },
    Macro {
        names: &["BUILD_LOG_REGEX"],
        params: &[
            "regex",
            "linesBefore",
            "linesAfter",
            "maxMatches",
            "maxTailMatches",
            "maxLineLength",
            "showTruncatedLines",
            "substText",
            "matchedLineHtmlStyle",
            "addNewline",
            "defaultValue",
            "greedy",
        ],
        source: Source::History(matches),
    },
];

/// The lines from number `first` that the log has now.
fn lines(log: &Log, first: u64) -> impl Iterator<Item = io::Result<String>> {
    let batches = (first..=log.line_count()).step_by(BATCH_LINES).map(|first| log.lines(first, BATCH_LINES));
    batches.flatten_ok().map_ok(|line| String::from_utf8_lossy(&line.text).trim_end_matches('\r').to_owned())
}

fn clipped(token: &Token, line: &str) -> String {
    let end =
        token.count("maxLineLength").filter(|most| *most > 0).and_then(|most| line.char_indices().nth(most));
    end.map_or_else(|| line.into(), |(end, _)| format!("{}...", &line[..end]))
}

/// The last lines that fit a token's value.
#[derive(Default)]
struct Latest {
    lines: VecDeque<String>,
    bytes: usize,
    dropped: u64,
}

impl Latest {
    fn push(&mut self, line: String, most: usize) {
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.lines.len() > most || self.bytes > MAX_VALUE_BYTES - 100 {
            self.bytes -= self.lines.pop_front().map_or(0, |line| line.len());
            self.dropped += 1;
        }
    }
}

fn gap(lines: u64) -> String {
    format!("[...truncated {lines} lines...]")
}

fn tail(history: &History, token: &Token) -> Found<String> {
    let (log, wanted) = (history.own.record.log(), token.count("maxLines").unwrap_or(DEFAULT_LINES));
    if wanted == 0 {
        return Err("Invalid maxLines value: 0".into());
    }
    // The line that says how many are missing is one of those wanted.
    let (total, wanted) = (log.line_count(), wanted.min(MAX_VALUE_BYTES) as u64);
    let skipped = if total > wanted { total - wanted + 1 } else { 0 };
    let count =
        ((total - skipped) as usize).saturating_sub(token.count("truncTailLines").unwrap_or_default());
    let mut latest = Latest { dropped: skipped, ..Latest::default() };
    for line in lines(log, skipped + 1).take(count) {
        latest.push(token.shown(&clipped(token, &line?)) + "\n", usize::MAX);
    }
    Ok((latest.dropped > 0).then(|| gap(latest.dropped) + "\n").into_iter().chain(latest.lines).collect())
}

fn excerpt(history: &History, token: &Token) -> Found<String> {
    let (start, end) = (Pattern::whole(token.required("start")?)?, Pattern::whole(token.required("end")?)?);
    let (mut excerpt, mut has_started) = (String::new(), false);
    for line in lines(history.own.record.log(), 1) {
        let line = line?;
        if start.is_match(&line)? {
            has_started = true;
        } else if has_started && (is_full(&excerpt) || end.is_match(&line)?) {
            break;
        } else if has_started {
            excerpt.extend([&token.shown(&line), "\n"]);
        }
    }
    Ok(excerpt)
}

fn first_match(history: &History, token: &Token) -> Found<String> {
    let (pattern, replacement) = (Pattern::new(token.required("regex")?)?, token.required("replacement")?);
    for line in lines(history.own.record.log(), 1) {
        let Some(groups) = pattern.groups(&line?)? else { continue };
        let mut pieces = replacement.split('\\');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let group = piece
                .split_at_checked(1)
                .and_then(|(digit, rest)| Some((groups.get(digit.parse::<usize>().ok()?)?, rest)));
            text.extend(group.map_or(["\\", piece], |(group, rest)| [group, rest]));
            if is_full(&text) {
                break;
            }
        }
        return Ok(token.shown(&text));
    }
    Ok(String::new())
}

/// The lines that match, with those around them.
fn matches(history: &History, token: &Token) -> Found<String> {
    let pattern = Pattern::new(token.text("regex").unwrap_or(DEFAULT_REGEX))?;
    let count = |name| token.count(name).unwrap_or_default();
    let limit = |name| Some(count(name)).filter(|count| *count > 0).unwrap_or(usize::MAX);
    let (log, layout) =
        (history.own.record.log(), Layout { token, style: token.text("matchedLineHtmlStyle") });

    let (mut shown, mut before) = (Latest::default(), Latest::default());
    let (mut unread, mut matched, mut still_after) = (log.line_count(), 0, 0);
    for line in lines(log, 1) {
        let (line, has_enough) = (line?, matched >= limit("maxMatches"));
        if has_enough && still_after == 0 || shown.dropped > 0 && count("maxTailMatches") == 0 {
            break;
        }
        unread = unread.saturating_sub(1);
        if (!has_enough || token.flag_or("greedy", true)) && pattern.is_match(&line)? {
            let line =
                token.text("substText").map_or(Ok(line.clone()), |it| pattern.replace_all(&line, it))?;
            let Latest { lines: context, dropped, .. } = std::mem::take(&mut before);
            // A gap goes with the line after it, since `maxTailMatches` counts lines.
            let mut gap = Some(layout.gap(dropped));
            for text in context.iter().map(|line| layout.context(line)).chain([layout.matched(&line)]) {
                shown.push(gap.take().unwrap_or_default() + &text, limit("maxTailMatches"));
            }
            (matched, still_after) = (matched + 1, count("linesAfter"));
        } else if still_after > 0 {
            shown.push(layout.context(&line), limit("maxTailMatches"));
            still_after -= 1;
        } else {
            before.push(line, count("linesBefore").min(MAX_LINES_BEFORE));
        }
    }
    let text =
        String::from_iter(shown.lines) + &layout.gap(before.dropped + before.lines.len() as u64 + unread);
    Ok(match (text.is_empty(), layout.style) {
        (true, _) => token.text("defaultValue").unwrap_or_default().into(),
        (_, Some(_)) => format!("<pre>\n{text}</pre>\n").replace("<pre>\n</pre>\n", ""),
        _ => text,
    })
}

/// How `BUILD_LOG_REGEX` writes its lines: as HTML, if a style is given for those that match.
struct Layout<'a> {
    token: &'a Token,
    style: Option<&'a str>,
}

impl Layout<'_> {
    fn text(&self, line: &str) -> String {
        let line = clipped(self.token, line);
        if self.style.is_some() { escape_html(&line) } else { self.token.shown(&line) }
    }

    fn context(&self, line: &str) -> String {
        self.text(line) + "\n"
    }

    fn matched(&self, line: &str) -> String {
        let (text, end) = (self.text(line), if self.token.flag_or("addNewline", true) { "\n" } else { "" });
        match self.style {
            None => text + end,
            Some("") => format!("<b>{text}</b>{end}"),
            Some(style) => format!("<b style=\"{style}\">{text}</b>{end}"),
        }
    }

    fn gap(&self, lines: u64) -> String {
        match self.style {
            _ if lines == 0 || !self.token.flag_or("showTruncatedLines", true) => String::new(),
            None => gap(lines) + "\n",
            Some(_) => format!("</pre>\n<p>{}</p>\n<pre>\n", gap(lines)),
        }
    }
}
