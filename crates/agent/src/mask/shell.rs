//! What is left of a secret when a Jenkinsfile puts it into a script, and the shell reads it as code.

/// A shorter remnant would match ordinary text.
const MIN_REMNANT_BYTES: usize = 8;

pub fn readings(text: &str) -> Vec<String> {
    let unescaped: Vec<_> = text.split(r"\\").map(|piece| piece.replace('\\', "")).collect();
    let unquoted =
        [text.replace('"', ""), text.replace('\'', ""), text.replace(['"', '\''], ""), unescaped.join("\\")];
    let expanded = without_variables(text);
    let commands = [text, &expanded].into_iter().flat_map(|text| text.split(['&', ';', '|'])).map(str::trim);
    let remnants = commands.map(String::from).chain([expanded.clone(), echoed(text)]);
    unquoted.into_iter().chain(remnants.filter(|it| it.len() >= MIN_REMNANT_BYTES && it != text)).collect()
}

/// What looks like a variable is not set, and so comes to nothing.
fn without_variables(text: &str) -> String {
    let mut pieces = text.split('$');
    let mut left = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = match piece.chars().next() {
            Some('1'..='9' | '@' | '*' | '!') => Some(&piece[1..]),
            Some('{') => piece.split_once('}').map(|(_, rest)| rest),
            Some('a'..='z' | 'A'..='Z' | '_') => {
                Some(piece.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_'))
            }
            _ => None,
        };
        left.extend(rest.map_or(["$", piece], |rest| ["", rest]));
    }
    left
}

/// As dash's `echo` prints it.
fn echoed(text: &str) -> String {
    let (mut printed, mut letters) = (String::new(), text.chars().peekable());
    while let Some(letter) = letters.next() {
        let is_escape = |next: &char| letter == '\\' && r"abcefnrtv\01234567".contains(*next);
        printed.push(match letters.next_if(is_escape) {
            None => letter,
            Some('a') => '\x07',
            Some('b') => '\x08',
            Some('c') => break,
            Some('e') => '\x1b',
            Some('f') => '\x0c',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('v') => '\x0b',
            Some('\\') => '\\',
            Some(first) => {
                let more = std::iter::from_fn(|| letters.next_if(|next| next.is_digit(8)));
                let digits = std::iter::once(first).chain(more.take(if first == '0' { 3 } else { 2 }));
                char::from(digits.filter_map(|it| it.to_digit(8)).fold(0, |code, it| code * 8 + it) as u8)
            }
        });
    }
    printed
}
