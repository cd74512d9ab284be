//! What marks a name or a value as secret.

use std::sync::LazyLock;

use regex::Regex;

/// What stands where a secret was.
pub const REMOVED: &str = "REMOVED";

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// `DB_PASSWORD` or `apiKey`, but not `passwordVariable`.
pub fn is_secret_name(name: &str) -> bool {
    static HUMP: LazyLock<Regex> = LazyLock::new(|| regex("([a-z0-9])([A-Z])"));
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let keys =
            "access|account|api|app|auth|deploy|encryption|gpg|licen[cs]e|master|private|secret|signing|ssh";
        regex(&format!(
            "pass(word|wd|phrase)|(secret|token|({keys})_?key)[0-9]*(_|$)|(^|_)(pass|psw|pw|pat)$|(store|key)pass|_(pwd|auth)$|sonar_login"
        ))
    });
    static POINTER: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            "_(ids?|names?|variable|var|file|path|dir|url|uri|ref|type|length|ttl|user|username|stdin|creds?|credentials?)$",
        )
    });
    let words = HUMP.replace_all(name, "${1}_$2").to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
    SECRET.is_match(&words) && !POINTER.is_match(&words)
}

/// The name of several secrets, such as `tokens`, or of one. Pull secrets are only named, never held.
pub fn is_name_of_secrets(name: &str) -> bool {
    is_secret_name(name.trim_end_matches(['s', 'S'])) && !name.to_lowercase().contains("pull")
        || is_secret_name(name)
}

/// Outside a script, `$abc` is as likely a password as a reference.
pub fn is_written(value: &str) -> bool {
    is_literal(value) || value.starts_with('$') && !value.starts_with("${") && !value.starts_with("$(")
}

/// Whether a value is written out, and is more than a switch.
pub fn is_literal(value: &str) -> bool {
    let is_computed = value.trim_start_matches([' ', '\\']).starts_with(['$', '`'])
        || value.contains("${")
        || value.contains("$(");
    !is_computed
        && !["", "true", "false", "yes", "no", "0", "1", "removed"]
            .contains(&value.trim().to_lowercase().as_str())
}
