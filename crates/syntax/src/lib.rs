//! Turns a Jenkinsfile into a checked tree.
//!
//! [`parse`] reads the Groovy that pipelines use into an [`ast`], and each `pipeline { }` block in it into the
//! [`declarative`] model. It is safe on untrusted text: size, depth and time are all bounded. It refuses only
//! what no Jenkins would run; whether the native engine supports a step or an option is not decided here.

pub mod ast;
pub mod declarative;
mod declared;
mod diagnostic;
mod lexer;
mod parser;
mod report;
mod signature;
mod source;
pub mod visit;

use std::sync::Arc;

pub use declared::{Declared, choices_in, declared};
pub use diagnostic::{Code, Diagnostic, Diagnostics, Severity};
pub use report::{Report, suggestion};
pub use signature::{Argument, ArgumentKind, Signature};
pub use source::{Position, Source, Span};

/// The largest file that is parsed.
pub const MAX_SOURCE_BYTES: usize = 512 * 1024;

/// How deeply statements and expressions may nest. A block counts twice, as it is both.
pub const MAX_NESTING: usize = 120;

/// How deep a tree may be, also counting each link of a chain such as `a + b + c` or `a.b().c()`.
/// It is what makes it safe to walk and to drop a tree recursively.
pub const MAX_DEPTH: usize = 300;

/// Parses `text`, which diagnostics will call `file`.
pub fn parse(file: &str, text: &str) -> Result<ast::Script, Diagnostics> {
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("the file has {} bytes; the limit is {MAX_SOURCE_BYTES}", text.len());
        let start = Source::new(file, &text[..text.floor_char_boundary(200)]);
        let fix = "move long scripts and data into files of their own";
        return Err(Diagnostics(vec![Diagnostic::error(
            &start,
            Span::default(),
            Code::TooLarge,
            message,
            fix,
        )]));
    }
    parser::parse(&Arc::new(Source::new(file, text)))
}
