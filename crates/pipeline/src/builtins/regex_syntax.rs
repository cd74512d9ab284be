//! Reads a regular expression as Java does, and writes it out for Rust's engine.
//!
//! Nothing is passed through, since the dialects look alike and differ: in Java `\d` and `(?i)` cover only ASCII,
//! `$` also matches before a final line break, and `[[:alpha:]]`, `--` and `~~` are plain characters.

use crate::error::{Error, Result};

const MAX_NESTING: usize = 50;
const BREAKS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const BLANKS: &str = r"\x20\t\x{a0}\x{1680}\x{180e}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}";

/// The classes of `\p{Name}` that cover only ASCII. Rust has them as `[:name:]`.
const POSIX_CLASSES: &[&str] = &[
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
    "XDigit", "Space",
];

/// What a text has that `^` and `$` must allow for. That takes the slower engine, so it is only asked for then.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LineBreaks {
    /// It ends in one, or is empty.
    is_last: bool,
    /// It has others than `\r` and `\n`.
    has_rare: bool,
}

impl LineBreaks {
    pub fn of(text: &str) -> Self {
        let has_rare = !text.is_ascii() && text.contains(['\u{85}', '\u{2028}', '\u{2029}']);
        Self { is_last: has_rare || text.is_empty() || text.ends_with(['\r', '\n']), has_rare }
    }
}

pub fn translate(pattern: &str, breaks: LineBreaks) -> Result<String> {
    let unquoted = unquote(pattern);
    let mut reader = Reader { pattern, rest: &unquoted, flags: String::new(), breaks, depth: 0 };
    let translated = reader.alternatives()?;
    if reader.rest.is_empty() { Ok(translated) } else { Err(reader.malformed("Unmatched closing ')'")) }
}

/// Spells out each `\Q...\E`.
fn unquote(pattern: &str) -> String {
    let (mut plain, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        if let Some(quoted) = after.strip_prefix('Q') {
            let (text, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            plain.extend(text.chars().map(code));
            rest = after;
        } else {
            let (escaped, after) = after.split_at(after.ceil_char_boundary(1));
            plain.extend(["\\", escaped]);
            rest = after;
        }
    }
    plain + rest
}

/// A character, in a form that means itself anywhere in both dialects.
fn code(letter: char) -> String {
    format!(r"\x{{{:x}}}", letter as u32)
}

/// What an escape stands for, inside a class or outside.
enum Item {
    Letter(char),
    Class(String),
}

struct Reader<'p> {
    pattern: &'p str,
    rest: &'p str,
    /// The letters of the flags that are on.
    flags: String,
    breaks: LineBreaks,
    depth: usize,
}

impl<'p> Reader<'p> {
    fn malformed(&self, problem: &str) -> Error {
        Error::new("PatternSyntaxException", format!("/{}/ is not a valid pattern: {problem}", self.pattern))
    }

    fn unsupported(&self, what: &str) -> Error {
        Error::unsupported(format!("{what} in the pattern /{}/", self.pattern), "Write it in another way")
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// The next character that is not white space or a comment of `(?x)`.
    fn peek(&mut self) -> Option<char> {
        while self.has('x') && self.rest.starts_with([' ', '\t', '\n', '\u{b}', '\u{c}', '\r', '#']) {
            let end = if self.rest.starts_with('#') { self.rest.find(['\n', '\r']) } else { Some(1) };
            self.rest = &self.rest[end.unwrap_or(self.rest.len())..];
        }
        self.rest.chars().next()
    }

    fn next(&mut self, missing: &str) -> Result<char> {
        let next = self.rest.chars().next().ok_or_else(|| self.malformed(missing))?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char, problem: &str) -> Result<&'p str> {
        let (text, rest) = self.rest.split_once(end).ok_or_else(|| self.malformed(problem))?;
        self.rest = rest;
        Ok(text)
    }

    fn nested(&mut self, read: fn(&mut Self) -> Result<String>) -> Result<String> {
        if self.depth == MAX_NESTING {
            return Err(self.unsupported("Such deep nesting"));
        }
        self.depth += 1;
        read(self).inspect(|_| self.depth -= 1)
    }

    /// Up to a `)` or the end.
    fn alternatives(&mut self) -> Result<String> {
        let mut out = String::new();
        while self.peek().is_some_and(|next| next != ')') {
            if self.eat("|") {
                out.push('|');
            } else if let Some(atom) = self.atom()? {
                out.push_str(&self.repeated(atom)?);
            }
        }
        Ok(out)
    }

    fn repeated(&mut self, atom: String) -> Result<String> {
        let times = match self.peek() {
            Some('*' | '+' | '?') => self.next("")?.to_string(),
            Some('{') => self.bounds()?,
            _ => return Ok(atom),
        };
        Ok(match self.peek() {
            Some('?') if self.eat("?") => format!("{atom}{times}?"),
            Some('+') if self.eat("+") => format!("(?>{atom}{times})"),
            _ => atom + &times,
        })
    }

    /// `{2}`, `{2,}` or `{2,3}`
    fn bounds(&mut self) -> Result<String> {
        self.eat("{");
        let text = self.until('}', "Illegal repetition")?;
        let (least, most) = text.split_once(',').unwrap_or((text, text));
        let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'));
        match (number(least), number(most)) {
            (Some(_), _) if most.is_empty() => Ok(format!("{{{text}}}")),
            (Some(least), Some(most)) if least <= most => Ok(format!("{{{text}}}")),
            _ => Err(self.malformed("Illegal repetition")),
        }
    }

    /// `None` for what matches nothing of its own, such as `(?i)`.
    fn atom(&mut self) -> Result<Option<String>> {
        if self.rest.starts_with('{') {
            return self.bounds().map(|_| None);
        }
        Ok(Some(match self.next("")? {
            '(' => return self.nested(Self::group).map(|group| (!group.is_empty()).then_some(group)),
            '[' => self.nested(Self::class).map(|class| self.in_any_case(class))?,
            '.' if self.has('s') => "(?s:.)".into(),
            '.' if self.has('d') => r"[^\n]".into(),
            '.' => format!("[^{BREAKS}]"),
            '^' | '$' if self.has('d') => return Err(self.unsupported("^ or $ with (?d)")),
            '^' => self.line_start(),
            '$' => self.line_end(self.has('m')),
            '\\' => self.escape_outside_class()?,
            dangling @ ('*' | '+' | '?') => {
                return Err(self.malformed(&format!("Dangling meta character '{dangling}'")));
            }
            letter => self.literal(letter),
        }))
    }

    fn line_start(&self) -> String {
        match self.breaks {
            _ if !self.has('m') => r"\A",
            LineBreaks { has_rare: true, .. } => r"(?:(?:(?m:^)|(?<=[\x{85}\x{2028}\x{2029}]))(?!\z))",
            LineBreaks { is_last: true, .. } => r"(?:(?m:^)(?!\z))",
            _ => "(?m:^)",
        }
        .into()
    }

    fn line_end(&self, is_of_any_line: bool) -> String {
        match self.breaks {
            LineBreaks { has_rare: true, .. } if is_of_any_line => r"(?:(?m:$)|(?=[\x{85}\x{2028}\x{2029}]))",
            _ if is_of_any_line => "(?m:$)",
            LineBreaks { is_last: true, .. } => {
                r"(?:(?m:$)(?=(?:\r\n|[\r\n])?\z)|(?=[\x{85}\x{2028}\x{2029}]\z))"
            }
            _ => r"\z",
        }
        .into()
    }

    /// After its `(`. Empty for `(?flags)`, which lasts to the end of the group around it.
    fn group(&mut self) -> Result<String> {
        let outer_flags = self.flags.clone();
        let opening = if let Some(kind) =
            ["?:", "?=", "?!", "?>", "?<=", "?<!"].into_iter().find(|kind| self.eat(kind))
        {
            kind.to_owned()
        } else if self.eat("?<") {
            format!("?<{}>", self.group_name()?)
        } else if !self.eat("?") {
            String::new()
        } else if self.set_flags()? == ')' {
            return Ok(String::new());
        } else {
            "?:".to_owned()
        };
        let inside = self.alternatives()?;
        self.next("Unclosed group")?;
        self.flags = outer_flags;
        Ok(format!("({opening}{inside})"))
    }

    fn group_name(&mut self) -> Result<&'p str> {
        let name = self.until('>', "A group's name lacks its '>'")?;
        let is_valid = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric());
        if is_valid { Ok(name) } else { Err(self.malformed("A group's name takes only letters and digits")) }
    }

    /// Gives the `)` or `:` that ends them.
    fn set_flags(&mut self) -> Result<char> {
        let mut turns_on = true;
        loop {
            match self.next("Unknown inline modifier")? {
                end @ (')' | ':') => return Ok(end),
                '-' if turns_on => turns_on = false,
                'U' | 'c' => return Err(self.unsupported("(?U) or (?c)")),
                flag if !"idmsux".contains(flag) => return Err(self.malformed("Unknown inline modifier")),
                flag if turns_on => self.flags.push(flag),
                flag => self.flags.retain(|on| on != flag),
            }
        }
    }

    fn literal(&self, letter: char) -> String {
        match letter {
            _ if self.has('i') && letter.is_alphabetic() => {
                self.in_any_case(format!("[{}]", self.range(letter, letter)))
            }
            _ if letter.is_ascii_alphanumeric() => letter.into(),
            _ => code(letter),
        }
    }

    /// With `(?iu)`, case is ignored in all of Unicode, as it is by Rust's own flag.
    fn in_any_case(&self, class: String) -> String {
        if self.has('i') && self.has('u') { format!("(?i:{class})") } else { class }
    }

    /// For a class. With `(?i)`, its ASCII letters come in both cases.
    fn range(&self, first: char, last: char) -> String {
        let letters = (first..=last.min('z')).filter(|letter| self.has('i') && letter.is_ascii_alphabetic());
        let others: String = letters.map(|letter| char::from(letter as u8 ^ 0x20)).collect();
        format!("{}-{}{others}", code(first), code(last))
    }

    /// After its `[`.
    fn class(&mut self) -> Result<String> {
        let negation = if self.eat("^") { "^" } else { "" };
        let mut operands = vec![String::new()];
        loop {
            let is_first = operands == [""];
            let part = match self.peek() {
                Some(']') if !is_first && self.eat("]") => break,
                Some('[') if self.eat("[") => self.nested(Self::class)?,
                Some('&') if self.eat("&&") => {
                    if is_first && self.peek() == Some('&') {
                        return Err(self.malformed("Bad class syntax"));
                    }
                    operands.push(String::new());
                    continue;
                }
                _ => self.class_member()?,
            };
            operands.last_mut().into_iter().for_each(|operand| operand.push_str(&part));
        }
        operands.retain(|operand| !operand.is_empty());
        if operands.is_empty() {
            Err(self.malformed("Bad class syntax"))
        } else {
            Ok(format!("[{negation}{}]", operands.join("&&")))
        }
    }

    fn class_member(&mut self) -> Result<String> {
        let first = match self.class_item()? {
            Item::Letter(first) => first,
            Item::Class(class) => return Ok(class),
        };
        if self.peek() != Some('-') || self.rest[1..].starts_with([']', '[']) {
            return Ok(self.range(first, first));
        }
        self.eat("-");
        match self.class_item()? {
            Item::Letter(last) if first <= last => Ok(self.range(first, last)),
            _ => Err(self.malformed("Illegal character range")),
        }
    }

    fn class_item(&mut self) -> Result<Item> {
        match self.next("Unclosed character class")? {
            '\\' => self.escape(),
            letter => Ok(Item::Letter(letter)),
        }
    }

    fn escape_outside_class(&mut self) -> Result<String> {
        let case = if self.has('i') { "i" } else { "" };
        Ok(match self.rest.chars().next() {
            Some('A' | 'z' | 'b' | 'B') => format!(r"(?:\{})", self.next("")?),
            Some('Z') if self.eat("Z") => self.line_end(false),
            Some('R') if self.eat("R") => format!(r"(?:\r\n|[\x0b\x0c{BREAKS}])"),
            Some('k') if self.eat("k<") => format!(r"(?{case}:\k<{}>)", self.group_name()?),
            Some('1'..='9') if !self.rest[1..].starts_with(|next: char| next.is_ascii_digit()) => {
                format!(r"(?{case}:\k<{}>)", self.next("")?)
            }
            Some(other @ ('1'..='9' | 'G' | 'X')) => return Err(self.unsupported(&format!(r"This \{other}"))),
            _ => match self.escape()? {
                Item::Letter(letter) => self.literal(letter),
                Item::Class(class) => class,
            },
        })
    }

    /// After its backslash.
    fn escape(&mut self) -> Result<Item> {
        let name = self.next("A backslash is last")?;
        let class = |members: &str| {
            Ok(Item::Class(format!("[{}{members}]", if name.is_uppercase() { "^" } else { "" })))
        };
        Ok(Item::Letter(match name {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(r"\x20\t-\r"),
            'h' | 'H' => return class(BLANKS),
            'v' | 'V' => return class(&format!(r"\x0b\x0c{BREAKS}")),
            'p' | 'P' => return class(&self.property()?),
            't' => '\t',
            'n' => '\n',
            'r' => '\r',
            'f' => '\u{c}',
            'a' => '\u{7}',
            'e' => '\u{1b}',
            'c' => char::from(self.next("Illegal control escape sequence")? as u8 ^ 0x40),
            '0' => self.coded(8, 1, if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 })?,
            'x' if self.eat("{") => {
                let letter = self.coded(16, 1, 8)?;
                if self.eat("}") {
                    letter
                } else {
                    return Err(self.malformed("Unclosed hexadecimal escape sequence"));
                }
            }
            'x' => self.coded(16, 2, 2)?,
            'u' => self.coded(16, 4, 4)?,
            'N' => return Err(self.unsupported(r"\N")),
            _ if name.is_ascii_alphanumeric() => {
                return Err(self.malformed(&format!(r"Illegal escape sequence \{name}")));
            }
            _ => name,
        }))
    }

    /// The character whose code follows, in between `least` and `most` digits.
    fn coded(&mut self, radix: u32, least: usize, most: usize) -> Result<char> {
        let (digits, rest) = self
            .rest
            .split_at(self.rest.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
        self.rest = rest;
        let code = u32::from_str_radix(digits, radix).ok().filter(|_| digits.len() >= least);
        char::from_u32(code.ok_or_else(|| self.malformed("Illegal escape sequence"))?)
            .ok_or_else(|| self.unsupported("Half of a character"))
    }

    /// The members of `\p{Name}` or `\pL`.
    fn property(&mut self) -> Result<String> {
        let name = if self.eat("{") {
            self.until('}', "Unclosed character family")?.to_owned()
        } else {
            self.next("Illegal character family")?.into()
        };
        let unicode = name.strip_prefix("Is").unwrap_or(&name);
        match name.as_str() {
            "Lower" | "Upper" if self.has('i') => Ok("[:alpha:]".into()),
            posix if POSIX_CLASSES.contains(&posix) => Ok(format!("[:{}:]", posix.to_lowercase())),
            "Lu" | "Ll" | "Lt" if self.has('i') => Ok(r"\p{LC}".into()),
            _ if (name.len() <= 2 || name.starts_with("Is"))
                && unicode.chars().all(|letter| letter.is_ascii_alphabetic()) =>
            {
                Ok(format!(r"\p{{{unicode}}}"))
            }
            _ => Err(self.unsupported(&format!(r"\p{{{name}}}"))),
        }
    }
}
