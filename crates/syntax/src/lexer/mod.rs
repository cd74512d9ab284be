//! Text to tokens, in one pass and without recursion. Brackets are paired here, so that the parser can look
//! past any of them in one step and never has to backtrack.

mod number;
mod string;

use self::string::OpenString;
use crate::ast::Name;
use crate::report::{Parsed, fatal};
use crate::{Code, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    /// An identifier or a keyword.
    Word(&'a str),
    Symbol(&'static str),
    /// With the class that its suffix names, as in `1L`.
    Int(i64, Option<&'static str>),
    Decimal(Name),
    Float(f64, Option<&'static str>),
    /// A whole string, or the text after the last `${ }` of one.
    Str(Name),
    /// The text before a `${ }`. The short form `$a.b` is given those braces too.
    StrPart(Name),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
    /// A line break that can end a statement comes before it. Those inside `( )` and `[ ]` cannot.
    pub starts_line: bool,
    /// For an opening bracket, the index of its closing one.
    pub closer: Option<usize>,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: &[&str] = &[
    "{", "}", "(", ")", "[", "]", ",", ";", ":", "@", "~", ">>>=", ">>>", "<<=", ">>=", "**=", "<=>", "==~",
    "..<", "...", "..", "?.", "?:", "*.", ".&", ".@", "->", "=~", "==", "!=", "<=", ">=", "&&", "||", "++",
    "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<", ">>", "**", ".", "=", "+", "-", "*", "/",
    "%", "<", ">", "!", "?", "&", "|", "^",
];

/// The last token is always `End`.
pub fn tokenize(text: &str) -> Parsed<Vec<Token<'_>>> {
    let mut lexer = Lexer { text, at: 0, tokens: Vec::new(), open: Vec::new(), starts_line: true };
    if text.starts_with("#!") {
        lexer.take_while(|c| c != '\n');
    }
    while let Some(next) = lexer.skip_blanks()? {
        lexer.token(next)?;
    }
    if let Some(open) = lexer.open.last() {
        let (symbol, closer) = (open.symbol, closer_of(open.symbol));
        let fix = format!("add the missing `{closer}`, here or in a block inside this one");
        return fatal(
            lexer.tokens[open.token].span,
            Code::Unclosed,
            format!("this `{symbol}` is never closed"),
            fix,
        );
    }
    lexer.at = text.trim_end().len();
    lexer.push(Kind::End, lexer.at);
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    tokens: Vec<Token<'a>>,
    open: Vec<OpenBracket>,
    starts_line: bool,
}

struct OpenBracket {
    symbol: &'static str,
    token: usize,
    /// The string that goes on after this `${ }`.
    string: Option<OpenString>,
}

fn closer_of(opener: &str) -> &'static str {
    match opener {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

fn is_word_start(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.at += prefix.len();
        }
        found
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn push(&mut self, kind: Kind<'a>, start: usize) {
        let starts_line = std::mem::take(&mut self.starts_line);
        self.tokens.push(Token { kind, span: self.span_from(start), starts_line, closer: None });
    }

    /// Skips white space and comments, and returns the character after them.
    fn skip_blanks(&mut self) -> Parsed<Option<char>> {
        loop {
            if self.take_while(char::is_whitespace).contains('\n') {
                self.starts_line = self.open.last().is_none_or(|open| closer_of(open.symbol) == "}");
            }
            let start = self.at;
            if self.eat("//") {
                self.take_while(|c| c != '\n');
            } else if self.eat("/*") {
                let Some(length) = self.rest().find("*/") else {
                    let span = self.span_from(start);
                    return fatal(span, Code::Unclosed, "this comment is never closed", "end it with `*/`");
                };
                self.at += length + "*/".len();
            } else if !self.eat("\\\n") {
                return Ok(self.rest().chars().next());
            }
        }
    }

    fn token(&mut self, next: char) -> Parsed<()> {
        let start = self.at;
        if let Some(string) = self.open_string() {
            self.string(string, start)
        } else if next.is_ascii_digit() {
            self.number()
        } else if is_word_start(next) || next == '$' {
            let word = self.take_while(|c| is_word_part(c) || c == '$');
            self.push(Kind::Word(word), start);
            Ok(())
        } else {
            self.symbol(next)
        }
    }

    fn symbol(&mut self, next: char) -> Parsed<()> {
        let start = self.at;
        let Some(&symbol) = SYMBOLS.iter().find(|symbol| self.rest().starts_with(**symbol)) else {
            let fix = match next {
                '#' => "start a comment with `//`",
                '‘' | '’' | '“' | '”' | '`' => "use straight quotes: ' or \"",
                _ => "remove it, or put it in a string",
            };
            let span = Span::new(start, start + next.len_utf8());
            return fatal(span, Code::Syntax, format!("unexpected character {next:?}"), fix);
        };
        self.at += symbol.len();
        match symbol {
            "(" | "[" | "{" => self.open_bracket(symbol, start, None),
            ")" | "]" | "}" => {
                if let Some(string) = self.close_bracket(symbol, start)? {
                    return self.string(string, self.at);
                }
            }
            _ => self.push(Kind::Symbol(symbol), start),
        }
        Ok(())
    }

    fn open_bracket(&mut self, symbol: &'static str, start: usize, string: Option<OpenString>) {
        self.open.push(OpenBracket { symbol, token: self.tokens.len(), string });
        self.push(Kind::Symbol(symbol), start);
    }

    fn close_bracket(&mut self, symbol: &'static str, start: usize) -> Parsed<Option<OpenString>> {
        let Some(open) = self.open.pop() else {
            let fix = "remove it, or add the opening bracket that it belongs to";
            return fatal(
                self.span_from(start),
                Code::Syntax,
                format!("this `{symbol}` closes nothing"),
                fix,
            );
        };
        let closer = closer_of(open.symbol);
        if closer != symbol {
            let line = self.text[..start].matches('\n').count() + 1;
            let message = format!("this `{}` is still open at the `{symbol}` on line {line}", open.symbol);
            return fatal(
                self.tokens[open.token].span,
                Code::Unclosed,
                message,
                format!("add the missing `{closer}`"),
            );
        }
        self.tokens[open.token].closer = Some(self.tokens.len());
        self.push(Kind::Symbol(symbol), start);
        Ok(open.string)
    }

    /// Whether a `/` here starts a string. After a value it divides.
    fn expects_value(&self) -> bool {
        self.starts_line
            || self.tokens.last().is_none_or(|last| match last.kind {
                Kind::Symbol(symbol) => !matches!(symbol, ")" | "]" | "}" | "++" | "--"),
                Kind::Word(word) => matches!(word, "return" | "case" | "in" | "assert" | "else"),
                _ => false,
            })
    }
}
