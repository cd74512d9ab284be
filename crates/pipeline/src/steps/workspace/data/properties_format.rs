//! The text that Java's `Properties.load` reads.

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// The lines that are not blank or comments, each joined with those that continue it.
pub fn logical_lines(text: &str) -> impl Iterator<Item = String> {
    let mut lines = text.lines().flat_map(|line| line.split('\r')).map(|it| it.trim_start_matches(BLANKS));
    std::iter::from_fn(move || {
        let mut line = lines.find(|line| !line.is_empty() && !line.starts_with(['#', '!']))?;
        let mut joined = String::new();
        while line.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            joined += &line[..line.len() - 1];
            line = lines.next().unwrap_or_default();
        }
        Some(joined + line)
    })
    .filter(|line| !line.is_empty())
}

/// The key and the value of a logical line, unless it has a malformed `\u`.
pub fn entry(line: &str) -> Option<(String, String)> {
    let mut is_escaped = false;
    let end = line.find(|letter| {
        let ends_key = !is_escaped && (matches!(letter, '=' | ':') || BLANKS.contains(&letter));
        is_escaped = !is_escaped && letter == '\\';
        ends_key
    });
    let (key, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
    unescape(key).zip(unescape(value))
}

/// Goes through UTF-16, since two escapes can make one character.
fn unescape(text: &str) -> Option<String> {
    let (mut units, mut letters) = (Vec::new(), text.chars());
    while let Some(letter) = letters.next() {
        let letter = match (letter == '\\').then(|| letters.next()).flatten() {
            Some('u') => {
                let code = (0..4).try_fold(0, |code, _| Some(code * 16 + letters.next()?.to_digit(16)?));
                units.push(u16::try_from(code?).ok()?);
                continue;
            }
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            escaped => escaped.unwrap_or(letter),
        };
        units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The entries are Java's.
    #[test]
    fn properties_are_read_as_in_java() {
        let text = "# C:\\users\\x\\\nface=\\ud83d\\ude00\r\n ! no\ra\\ b\\:c : = d \nlong x\\\r\n  #y\\\n\nbare\n\
                    path:C\\\\\\x\\t\\\\\nlast=x\\";
        let entries: Vec<_> = logical_lines(text).map(|line| entry(&line).unwrap()).collect();
        let expected = [
            ("face", "😀"),
            ("a b:c", "= d "),
            ("long", "x#y"),
            ("bare", ""),
            ("path", "C\\x\t\\"),
            ("last", "x"),
        ];
        assert_eq!(entries, expected.map(|(key, value)| (key.to_owned(), value.to_owned())));
        assert_eq!(entry(r"a=C:\users"), None);
    }
}
