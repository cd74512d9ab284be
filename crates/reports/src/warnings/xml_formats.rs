//! The XML of Checkstyle, PMD and SpotBugs, with the severities that Jenkins gives their warnings.

use std::io::Read;

use super::{Issue, Severity, Sink};
use crate::Result;
use crate::xml::{Attributes, Element, Xml};

pub fn checkstyle(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["checkstyle"])?;
    while let Some(Element { tag, .. }) = xml.next_element(&["error"])? {
        let file = xml.name_of("file");
        if file.ends_with("package.html") {
            continue;
        }
        // As in `com.puppycrawl.tools.checkstyle.checks.javadoc.JavadocStyleCheck`.
        let mut source = tag.text("source").rsplit('.');
        let rule = source.next().unwrap_or_default();
        sink(Issue {
            file: file.into(),
            line: tag.number("line").unwrap_or_default(),
            column: tag.number("column").unwrap_or_default(),
            severity: Severity::guess(tag.text("severity")),
            category: capitalized(source.next().unwrap_or(rule)),
            rule: rule.into(),
            message: tag.text("message").into(),
            is_new: false,
        })?;
    }
    Ok(())
}

pub fn pmd(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["pmd"])?;
    while let Some(Element { tag, text, .. }) = xml.next_element(&["violation", "error"])? {
        sink(if tag.name == "error" {
            let (file, message) = (tag.text("filename").into(), tag.text("msg").into());
            Issue { file, message, severity: Severity::Error, ..Issue::default() }
        } else {
            Issue {
                file: xml.name_of("file").into(),
                line: tag.number("beginline").unwrap_or_default(),
                column: tag.number("begincolumn").unwrap_or_default(),
                severity: graded(tag.number("priority").unwrap_or_default(), 2, 4),
                category: tag.text("ruleset").into(),
                rule: tag.text("rule").into(),
                message: text,
                is_new: false,
            }
        })?;
    }
    Ok(())
}

pub fn spotbugs(content: impl Read, by_rank: bool, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["BugCollection"])?;
    while let Some(bug) = xml.next_element(&["BugInstance"])? {
        let severity = match by_rank {
            true => graded(bug.tag.required_number("rank")?, 4, 9),
            false => graded(bug.tag.required_number("priority")?, 1, 2),
        };
        let marked = bug.children("SourceLine").find(|it| it.tag.text("primary") == "true");
        let places = ["SourceLine", "Method/SourceLine", "Field/SourceLine", "Class/SourceLine"];
        let place = marked.or_else(|| places.iter().find_map(|path| bug.find(path))).map(|it| &it.tag);
        let rule = bug.tag.text("type");
        let message = bug.find("LongMessage").map(|it| it.text.as_str());
        sink(Issue {
            file: place.map_or("", |place| place.text("sourcepath")).into(),
            line: place.and_then(|place| place.number("start")).unwrap_or_default(),
            severity,
            category: bug.tag.text("category").into(),
            rule: rule.into(),
            message: message.unwrap_or(rule).into(),
            ..Issue::default()
        })?;
    }
    Ok(())
}

/// For a scale on which 1 is the worst.
fn graded(grade: u32, last_high: u32, last_normal: u32) -> Severity {
    match grade {
        _ if grade <= last_high => Severity::High,
        _ if grade <= last_normal => Severity::Normal,
        _ => Severity::Low,
    }
}

pub fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
