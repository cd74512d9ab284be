//! The secrets inside a secret file, which a script may pick out.

const MIN_VALUE_BYTES: usize = 8;
/// A field whose name has one of these holds a secret of its own.
const TELLING_WORDS: [&str; 6] = ["key", "token", "secret", "pass", "pwd", "auth"];
/// Unless the name ends in one of these: then it only says something about a secret.
const PLAIN_ENDINGS: &[&str] = &[
    "algorithm",
    "alias",
    "dir",
    "directory",
    "disabled",
    "enabled",
    "file",
    "format",
    "host",
    "location",
    "method",
    "mode",
    "name",
    "namespace",
    "path",
    "provider",
    "region",
    "required",
    "scheme",
    "type",
];

pub fn secret_values(file: &str) -> Vec<String> {
    let fields = file.split(['\n', ',']).filter_map(|field| field.split_once([':', '=']));
    // Each piece is like `password>text`.
    let elements = file.split('<').filter_map(|piece| piece.split_once('>'));
    let elements = elements.filter(|(tag, _)| !tag.starts_with(['/', '!', '?']));
    let named = fields.chain(elements).filter(|(name, _)| names_a_secret(name));
    let values = named.flat_map(|(_, value)| readings(value)).filter(|value| !value.contains("://"));
    let in_urls = file.split("://").skip(1).filter_map(password_of_url).map(String::from);
    values.chain(in_urls).filter(|value| value.len() >= MIN_VALUE_BYTES).collect()
}

fn names_a_secret(name: &str) -> bool {
    let name = name.trim_end_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase();
    TELLING_WORDS.iter().any(|word| name.contains(word))
        && !PLAIN_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// A value as it is written, without what may be a comment, and as the lines that it has if it is a JSON string.
fn readings(written: &str) -> Vec<String> {
    let uncommented = written.split_once(" #").map_or(written, |(value, _)| value);
    let [value, uncommented] =
        [written, uncommented].map(|text| text.trim_matches([' ', '\t', '\r', '\n', '"', '\'', '}']));
    let string = serde_json::Deserializer::from_str(written).into_iter::<String>().next();
    let unescaped = string.and_then(Result::ok).unwrap_or_default();
    let lines = unescaped.lines().chain([unescaped.as_str()]).map(str::trim);
    let mut readings: Vec<_> = [value, uncommented].into_iter().chain(lines).map(String::from).collect();
    readings.dedup();
    readings
}

/// Takes what follows `://`.
fn password_of_url(rest: &str) -> Option<&str> {
    let authority = rest.split(['/', ' ', '\n', '"', '<']).next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}
