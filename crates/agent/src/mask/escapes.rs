//! How common programs escape a text for a URL, JSON, XML or a shell. They agree on little, so each has a row.

/// The punctuation that is kept, and what a space becomes.
const URL_STYLES: [(&str, &str); 9] = [
    ("-._~", "%20"),                 // RFC 3986, curl, jq
    ("-._~/", "%20"),                // Python's quote
    ("-._~", "+"),                   // Python's quote_plus, Go's QueryEscape
    ("-._*", "+"),                   // Java's URLEncoder, HTML forms
    ("-._*", "%20"),                 // the same, mended for a path
    ("-._", "+"),                    // PHP's urlencode
    ("-._~!*'()", "%20"),            // encodeURIComponent
    ("-._~!*'();/?:@&=+$,#", "%20"), // encodeURI
    ("-._~$&+,;=", "%20"),           // a password in Go's URLs
];
/// What is escaped although it need not be: by most programs, by Go, and by Gson.
const JSON_STYLES: [&str; 3] = ["", "<>&", "<>&='"];
/// What `"` and `'` become.
const XML_STYLES: [(&str, &str); 6] = [
    ("\"", "'"),
    ("&quot;", "'"),
    ("&quot;", "&apos;"),
    ("&quot;", "&#39;"),
    ("&quot;", "&#x27;"),
    ("&#34;", "&#39;"),
];

pub fn of(text: &str) -> Vec<String> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)) {
        return Vec::new();
    }
    let mut escaped = Vec::new();
    escaped.extend(URL_STYLES.map(|(kept, space)| url(text, kept, space, |byte| format!("%{byte:02X}"))));
    escaped.extend(
        URL_STYLES[..4].iter().map(|(kept, space)| url(text, kept, space, |byte| format!("%{byte:02x}"))),
    );
    escaped.extend(JSON_STYLES.map(|extra| json(text, |letter| extra.contains(letter))));
    let ascii_json = json(text, |letter| !letter.is_ascii());
    escaped.extend([ascii_json.replace('/', r"\/"), ascii_json]);
    let xml = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.extend(XML_STYLES.map(|(double, single)| xml.replace('"', double).replace('\'', single)));
    escaped.extend([
        text.replace('\'', r"'\''"),
        ash_quoted(text),
        ansi_c_quoted(text, char::is_ascii),
        ansi_c_quoted(text, |_| true),
        // `export -p` and `printf %q` in bash.
        with_backslashes(text, "\"$`\\"),
        with_backslashes(text, " !\"$&'()*,;<>?[\\]^`{|}"),
        // For make, Compose and Kubernetes.
        text.replace('$', "$$"),
    ]);
    escaped
}

fn url(text: &str, kept: &str, space: &str, encode: fn(u8) -> String) -> String {
    let escape = |byte: u8| match byte {
        b' ' => space.into(),
        _ if byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte) => char::from(byte).into(),
        _ => encode(byte),
    };
    text.bytes().map(escape).collect()
}

fn json(text: &str, is_escaped: impl Fn(char) -> bool) -> String {
    let literal = serde_json::Value::from(text).to_string();
    let escape = |letter: char| match is_escaped(letter) {
        true => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        false => String::from(letter),
    };
    literal[1..literal.len() - 1].chars().map(escape).collect()
}

/// As BusyBox traces it: each run of single quotes is put in double quotes.
fn ash_quoted(text: &str) -> String {
    let quoted = text.replace('\'', r#"'"'"'"#).replace(r#""''""#, "");
    if text.starts_with('\'') || text.ends_with('\'') {
        quoted.trim_matches(['\'', '"']).into()
    } else {
        quoted
    }
}

/// As bash traces a word that it cannot print: inside `$'...'`. What it can print depends on its locale.
fn ansi_c_quoted(text: &str, is_in_locale: fn(&char) -> bool) -> String {
    let escape = |letter: char| match letter {
        '\n' | '\r' | '\t' | '\\' | '\'' => letter.escape_default().to_string(),
        _ if is_in_locale(&letter) && !letter.is_control() => letter.into(),
        _ => letter.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
    };
    text.chars().map(escape).collect()
}

fn with_backslashes(text: &str, special: &str) -> String {
    text.chars()
        .flat_map(|letter| special.contains(letter).then_some('\\').into_iter().chain([letter]))
        .collect()
}
