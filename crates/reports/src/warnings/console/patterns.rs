//! How each program words a warning.

use regex::{Captures, Regex};

use super::Program;
use crate::warnings::xml_formats::capitalized;
use crate::{Issue, Severity};

/// Ant puts the name of its task before each line.
const TASK: &str = r"^\s*(?:\[[^\]]*\]\s*)?";
const PLACE: &str = r"(?<file>.+?):(?<line>\d+):(?:(?<column>\d+):)?";
/// Maven's `[WARNING] A.java:[1,2] ...`, and Kotlin's `w: A.kt: (1, 2): ...` and `w: file:///A.kt:1:2 ...`.
const TAGGED: &str = r"^(?:\S+\s+)?(?:\[(?<level>WARNING|ERROR)\]|(?<short>[we]):)\s+(?:file://)?(?<file>[^\[(:]+):\s*[\[(]?(?<line>\d+)(?:[,:]\s?(?<column>\d+))?[\])]?:?\s*(?:\[(?<category>\w+)\])?(?<message>.*)";

pub struct Pattern {
    regex: Regex,
    /// Gives nothing for a line that belongs to another program after all.
    finish: fn(Issue, &Captures) -> Option<Issue>,
}

impl Pattern {
    pub fn read(&self, line: &str) -> Option<Issue> {
        // Most lines are no warning, and this is the quicker way to know.
        let found = self.regex.is_match(line).then(|| self.regex.captures(line))??;
        let text = |name| found.name(name).map_or("", |group| group.as_str());
        let issue = Issue {
            file: text("file").into(),
            line: text("line").parse().unwrap_or_default(),
            column: text("column").parse().unwrap_or_default(),
            severity: found.name("level").map_or(Severity::Normal, |level| Severity::guess(level.as_str())),
            category: text("category").into(),
            rule: text("rule").into(),
            message: text("message").into(),
            is_new: false,
        };
        (self.finish)(issue, &found)
    }
}

/// The first that matches a line counts.
pub fn of(program: Program) -> Vec<Pattern> {
    let pattern =
        |regex: &str, finish| Pattern { regex: Regex::new(regex).expect("the pattern is valid"), finish };
    let level = r"(?<level>[Ww]arning|[a-z ]*[Ee]rror)";
    let option = r"(?:\s*\[(?<category>[^\s\[\]]+)\])?$";
    match program {
        Program::Gcc => vec![
            pattern(&format!("{TASK}{PLACE} ?{level}: (?<message>.*?){option}"), gcc),
            pattern(&format!("^cc1(?:plus)?: (?<level>warning|error|note): (?<message>.*?){option}"), gcc),
            pattern(
                r"^(?:\S*/ld: )?(?<file>.+?):(?:(?<line>\d+):|\(\S+\):)? (?<message>undefined reference to .*)",
                linker,
            ),
            pattern(r"^\S*/ld: (?:(?<level>warning): )?(?<message>.*[^:])$", linker),
        ],
        Program::Clang => vec![
            pattern(&format!(r"^\s*{PLACE}\s*{level}:\s*(?<message>.*?){option}"), clang),
            pattern(r"ld\.lld\S*: (?<level>error|warning|note): (?<message>.*)", clang),
        ],
        Program::ClangTidy => vec![pattern(
            &format!(r"^(?:{PLACE} )?{level}: (?<message>.*) \[(?<category>[^\s-]\S*)\]$"),
            |issue, _| Some(issue),
        )],
        Program::Javac => vec![
            pattern(TAGGED, java),
            pattern(
                &format!(
                    r"{TASK}(?<file>.+\.java):(?<line>\d+): {level}: (?:\[(?<category>[\w-]+)\])?(?<message>.*)"
                ),
                java,
            ),
        ],
        Program::Kotlin => vec![pattern(TAGGED, java)],
        Program::Maven => {
            vec![pattern(r"^(?:.*\s)?\[(?<level>WARNING|ERROR)\](?<message>.*)", |issue, _| Some(issue))]
        }
        Program::GoVet => vec![pattern(
            r"^(?:vet: )?(?<file>.+?\.go):(?<line>\d+):(?:(?<column>\d+):)?(?<message>.*)",
            |issue, _| Some(issue),
        )],
        Program::Flake8 => {
            vec![pattern(&format!(r"^{PLACE} \[?(?<rule>[A-Z]+\d+)\]? (?<message>.*)"), flake8)]
        }
        Program::Pylint => vec![
            pattern(
                &format!(r"^{PLACE} \[(?<code>[A-Z])\d*(?:\((?<rule>[^)]*)\))?[^\]]*\] (?<message>.*)"),
                pylint,
            ),
            pattern(&format!(r"^{PLACE} (?<code>[A-Z])\d{{4}}: (?<message>.*) \((?<rule>[\w-]+)\)$"), pylint),
        ],
    }
}

fn gcc(mut issue: Issue, found: &Captures) -> Option<Issue> {
    // What ends in other brackets than an option's is clang-tidy's.
    if !issue.category.is_empty() {
        issue.category = issue.category.strip_prefix("-W").or(issue.category.strip_prefix('-'))?.into();
    }
    (!found[0].contains("[javac]")).then_some(issue)
}

fn linker(issue: Issue, found: &Captures) -> Option<Issue> {
    let severity = if found.name("level").is_some() { Severity::Normal } else { Severity::High };
    Some(Issue { severity, category: "GCC4 Linker Error".into(), ..issue })
}

/// To Jenkins, Clang's errors are warnings of high severity.
fn clang(issue: Issue, _: &Captures) -> Option<Issue> {
    Some(Issue { severity: issue.severity.max(Severity::High), ..issue })
}

fn java(issue: Issue, found: &Captures) -> Option<Issue> {
    let is_error = found.name("short").is_some_and(|level| level.as_str() == "e");
    let category = match issue.category.as_str() {
        "" if issue.message.contains("proprietary") => "Proprietary API".into(),
        "" if issue.message.contains("deprecated") => "Deprecation".into(),
        category => capitalized(category),
    };
    Some(Issue { category, severity: if is_error { Severity::Error } else { issue.severity }, ..issue })
}

fn flake8(issue: Issue, _: &Captures) -> Option<Issue> {
    let severity = match issue.rule.chars().next() {
        Some('E' | 'F') => Severity::High,
        Some('W') => Severity::Normal,
        _ => Severity::Low,
    };
    Some(Issue { severity, ..issue })
}

fn pylint(issue: Issue, found: &Captures) -> Option<Issue> {
    let (category, severity) = match &found["code"] {
        "F" => ("Fatal", Severity::Error),
        "E" => ("Error", Severity::High),
        "W" => ("Warning", Severity::Normal),
        "R" => ("Refactor", Severity::Low),
        "C" => ("Convention", Severity::Low),
        _ => ("Informational", Severity::Low),
    };
    Some(Issue { category: category.into(), severity, ..issue })
}
