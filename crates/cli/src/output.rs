//! What commands print. Results go to standard output, and remarks to standard error.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

/// The flag `-o`.
#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t = Format::Text, value_name = "FORMAT")]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Output {
    pub fn is_json(self) -> bool {
        self.output == Format::Json
    }

    /// Prints `value` as JSON, or else `text`, whichever was asked for.
    pub fn print(self, value: &impl Serialize, text: impl std::fmt::Display) -> Result<()> {
        if self.is_json() { print_json(value) } else { Ok(writeln!(io::stdout(), "{text}")?) }
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?)?)
}

/// Rows in aligned columns under a header.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    columns(std::iter::once(header.map(String::from)).chain(rows))
}

/// Rows in aligned columns. A cell may hold anyone's text, so it loses its control characters.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| cell.replace(char::is_control, " "))).collect_vec();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.format("   ").to_string().trim_end().to_owned()
    };
    rows.iter().map(line).join("\n")
}

/// Anyone's lines, without what a terminal would take as a command.
pub fn without_escapes(text: &str) -> String {
    #[derive(Default)]
    struct Plain(String);

    impl vte::Perform for Plain {
        fn print(&mut self, c: char) {
            self.0.push(c);
        }

        fn execute(&mut self, byte: u8) {
            match byte {
                b'\t' => self.0.push('\t'),
                b'\r' => self.0.push(' '),
                _ => {}
            }
        }
    }

    let plain = |line: &str| {
        let mut plain = Plain::default();
        vte::Parser::new().advance(&mut plain, line.as_bytes());
        plain.0
    };
    text.split('\n').map(plain).join("\n")
}

/// The person pressed Ctrl-C, or the process was told to end.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub struct Interrupted;

/// Prints why a command failed, and gives its exit code.
pub fn report(error: &anyhow::Error) -> ExitCode {
    // Whoever closed the pipe, as `head` does, has read all that they want.
    if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        eprintln!("error: {}", explain(error));
    }
    if error.is::<Interrupted>() { ExitCode::from(130) } else { ExitCode::FAILURE }
}

/// An error and its causes on one line.
pub fn explain(error: &anyhow::Error) -> String {
    let mut parts = Vec::<String>::new();
    for cause in error.chain() {
        if let Some(kube::Error::Api(status)) = cause.downcast_ref() {
            parts.push(status.message.trim().into());
            break;
        }
        // Some errors quote their source themselves.
        let text = cause.to_string();
        if parts.last().is_none_or(|last| !last.contains(&text)) {
            parts.push(text);
        }
    }
    parts.join(": ")
}
