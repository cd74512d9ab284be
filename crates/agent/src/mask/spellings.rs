//! The ways in which a secret, or a part of it, turns up in a log by accident.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD};

use super::{escapes, fields, shell};

/// Parts and encodings of a secret that are shorter than this would match ordinary text.
const MIN_DERIVED_BYTES: usize = 6;
/// A shorter line of a secret file that is not one word, such as `kind: Config`, is mere structure.
const MIN_PHRASE_BYTES: usize = 16;
/// The escapes of a longer secret would take too much memory.
const MAX_ESCAPED_BYTES: usize = 16 << 10;
/// The escapes of its lines do for a longer secret of several lines.
const MAX_ESCAPED_WHOLE_BYTES: usize = 512;
const BASE64_COLUMNS: usize = 76;

pub fn of(secret: &str) -> Vec<String> {
    // A secret made from a file often ends in a newline, which shells drop.
    let secret = secret.trim();
    if secret.is_empty() {
        return Vec::new();
    }
    let is_telling = |line: &&str| line.len() >= MIN_PHRASE_BYTES || !line.contains([' ', ':', '<']);
    let lines = secret.lines().map(str::trim).filter(is_telling);
    let values = fields::secret_values(secret);
    let values = values.iter().map(String::as_str);
    let parts: Vec<_> = lines.chain(values).filter(|part| part.len() >= MIN_DERIVED_BYTES).collect();

    let mut spellings = vec![secret.to_owned(), secret.split_whitespace().collect::<Vec<_>>().join(" ")];
    spellings.extend(parts.iter().map(|part| part.to_string()));
    let mut derived = base64(secret);
    if secret.len() <= MAX_ESCAPED_BYTES {
        let is_whole = secret.len() <= MAX_ESCAPED_WHOLE_BYTES || !secret.contains('\n');
        for text in parts.into_iter().filter(|part| *part != secret).chain(is_whole.then_some(secret)) {
            spellings.extend(escapes::of(text));
            derived.extend(shell::readings(text));
        }
    }
    spellings.extend(derived.into_iter().filter(|text| text.len() >= MIN_DERIVED_BYTES));
    spellings.retain(|text| !text.is_empty());
    spellings
}

/// The characters that the secret alone decides, at each of the three places it can have in Base64.
fn base64(secret: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for shift in 0..3 {
        let shifted = [&[0, 0][..shift], secret.as_bytes()].concat();
        let decided = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
        let encoded = [BASE64_STANDARD_NO_PAD.encode(&shifted), BASE64_URL_SAFE_NO_PAD.encode(&shifted)];
        let alphabets = if secret.len() <= MAX_ESCAPED_BYTES { 2 } else { 1 };
        spellings.extend(
            encoded.iter().take(alphabets).filter_map(|it| it.get(decided.clone())).map(String::from),
        );
    }
    // An unquoted `echo` puts spaces where `base64` broke the lines.
    let lines = spellings[0].as_bytes().chunks(BASE64_COLUMNS).map(String::from_utf8_lossy);
    spellings.push(lines.collect::<Vec<_>>().join(" "));
    spellings
}
