//! The warnings among the lines that a program prints.

mod patterns;

use std::io;
use std::sync::LazyLock;

use regex::Regex;

use self::patterns::Pattern;
use super::{Issue, Sink};
use crate::Result;

static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").expect("the pattern is valid"));
static GOAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[INFO\] --- (\S{1,200}):\S+:(\S{1,200}) ").expect("the pattern is valid"));

/// Past this, the further lines of one of Maven's messages are left out.
const MAX_MESSAGE_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Gcc,
    Clang,
    ClangTidy,
    Javac,
    Kotlin,
    Maven,
    GoVet,
    Flake8,
    Pylint,
}

pub struct Scanner {
    program: Program,
    patterns: Vec<Pattern>,
    /// What Maven is doing, as in `maven-compiler-plugin:compile`.
    goal: String,
}

impl Scanner {
    pub fn new(program: Program) -> Self {
        Self { program, patterns: patterns::of(program), goal: String::new() }
    }

    pub fn scan(mut self, lines: impl Iterator<Item = io::Result<String>>, sink: Sink) -> Result<()> {
        let mut previous: Option<Issue> = None;
        for line in lines {
            let found = self.read(&COLOUR.replace_all(&line?, ""));
            match (&mut previous, found) {
                // Maven repeats the level on each line of a message.
                (Some(issue), Some(next))
                    if self.program == Program::Maven && issue.severity == next.severity =>
                {
                    if issue.message.len() < MAX_MESSAGE_BYTES {
                        issue.message.extend(["\n", next.message.trim_start()]);
                    }
                }
                (_, found) => finish(std::mem::replace(&mut previous, found), sink)?,
            }
        }
        finish(previous, sink)
    }

    fn read(&mut self, line: &str) -> Option<Issue> {
        // The shell's trace of a command that prints a warning is not one more.
        if line.starts_with("+ ") {
            return None;
        }
        let others = self.plugins_of_others();
        if !others.is_empty() {
            if let Some(goal) = GOAL.captures(line) {
                self.goal = format!("{}:{}", &goal[1], &goal[2]);
            } else if line.contains("[INFO] BUILD ") {
                self.goal.clear();
            }
        }
        if others.iter().any(|plugin| self.goal.trim_start_matches("maven-").starts_with(plugin)) {
            return None;
        }
        let issue = self.patterns.iter().find_map(|pattern| pattern.read(line))?;
        Some(if self.goal.is_empty() { issue } else { Issue { rule: self.goal.clone(), ..issue } })
    }

    /// Maven's plugins whose warnings look like this program's, and are not.
    fn plugins_of_others(&self) -> &'static [&'static str] {
        match self.program {
            Program::Javac | Program::Kotlin => &["javadoc", "hpi", "surefire", "failsafe"],
            Program::Maven => &["compiler", "javadoc"],
            _ => &[],
        }
    }
}

fn finish(issue: Option<Issue>, sink: Sink) -> Result<()> {
    issue.filter(|issue| !issue.message.trim().is_empty()).map_or(Ok(()), sink)
}
