//! Secrets inside a script or any other text.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::code::Code;
use super::signs::{REMOVED, is_literal, is_secret_name, regex};

/// What is a secret wherever it stands.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"\{AQAA[A-Za-z0-9+/=]+\}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^'\x22]*?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
        r"\b(gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_|sq[apu]_|dckr_pat_|[sr]k_live_)[A-Za-z0-9_-]*[A-Za-z0-9]{20}[A-Za-z0-9_-]*",
        r"\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[A-Za-z0-9_-]{35}|\b11[0-9a-f]{32}\b",
        r"\beyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*",
        r"(hooks\.slack\.com/services|discord(app)?\.com/api/webhooks|\.office\.com/webhook(b2)?)/[A-Za-z0-9/_@-]{20,}",
    ];
    regex(&shapes.join("|"))
});

/// What is a secret because of what stands before it. A `name` has to be a secret's.
static SETTINGS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = r"(?<name>[A-Za-z_][A-Za-z0-9_.-]*)";
    let word = r#"(?<secret>[^\s'"\\&;|<>(),=-][^\s'"\\&;|<>(),]*)"#;
    let values = [
        r"\\*'(?<secret>[^'\n]*[^'\n\\])\\*'",
        r#"\\*"(?<secret>[^"\n]*[^"\n\\])\\*""#,
        r"'''(?<secret>[^']+)'''",
        r#""""(?<secret>[^"]+)""""#,
    ];
    // A backslash carries a command on to the next line.
    let gap = r"(?: |\\+\n)+";
    let curl = r"(?:curl|wget)\b(?:\\\n|[^\n])*?\s(?:-[A-Za-z]*u|--user[ =]) *";
    let before_any = [
        format!(r"(?:--|\s-|config(?:ure)? set ){name}{gap}"),
        format!(r#"name: *['"]?{name}['"]?\s+value: *"#),
        r"(?:login\b(?:\\\n|[^\n&;|])*?|sshpass *)\s-p[ =]*".into(),
        r"\bmysql(?:dump|admin)?\b(?:\\\n|[^\n&;|])*?\s-p".into(),
        r"\b(?:redis-cli\b[^\n&;|]*?\s-a|ldap[a-z]+\b[^\n&;|]*?\s-w|(?:un)?zip\b[^\n&;|]*?\s-P) +".into(),
        r"\bhtpasswd +(?:-[A-Za-z]+ +)*-[A-Za-z]*b[A-Za-z]* +(?:-[A-Za-z]+ +)*(?:[^\s'\x22]+ +){1,2}".into(),
        r"\bvault login +".into(),
    ];
    let before_quoted = before_any.iter().cloned().chain([
        format!(r#"{name}(?:\\*['"]\]?)?(?:[ \t]*=\s*|: *)"#),
        format!(r"{name} *= *[A-Za-z0-9_.]+ *\?: *"),
    ]);
    let quoted = before_quoted.flat_map(|before| values.map(|value| format!("{before}{value}")));
    let plain = before_any.iter().map(|before| format!("{before}{word}")).chain([
        format!("{name}={word}"),
        format!(r"(?m)^[ \t-]*{name}(?::| +=) +{word}(?: +#.*| *)$"),
        format!(r#"\$\{{{name}:[-=](?<secret>[^\n'"\\}}]+)\}}"#),
        format!(r#"<{name}>(?<secret>[^\n'"\\<]+)</"#),
        format!(r#"(?:-H|--header) +\\*['"]{name}: *{word}"#),
        format!(r"(?i)(?:bearer|authorization: *(?:basic|token|api-?key|oauth)) +{word}"),
        r#"(?i)authorization: *(?<secret>[a-z0-9_.+/=-]{12,})\\*['"]"#.into(),
        format!(r#"{curl}[^\s:'"]+:{word}"#),
        format!(r#"{curl}\\*['"][^\s:'"]+:(?<secret>[^\n'"\\]+)"#),
        format!(r#"echo +(?:-n +)?\\*['"]?{word}\\*['"]? *\|[^\n|]*--password-stdin"#),
        format!(r#"echo +\\*['"]?[^\s:'"]+:{word}\\*['"]? *\|[^\n|]*(?:chpasswd|base64)"#),
        // People leave `/` and `#` unescaped in a password. A digit would start a port.
        r#"https?://[^\s:/@'"]+:(?<secret>[^\s@'"0-9][^\s@'"]*)@"#.into(),
    ]);
    quoted.chain(plain).map(|pattern| regex(&pattern)).collect()
});

static LOGIN: LazyLock<Regex> = LazyLock::new(|| regex(r#"([a-z][a-z+]*://)([^\s/?#'"]+)@"#));

pub fn remove_from(text: &str) -> String {
    remove(text, Code::default())
}

/// Also knows the defaults of parameters, and leaves code such as `token=next()` alone.
pub fn remove_from_script(text: &str) -> String {
    let Ok(script) = bailey_syntax::parse("script", text) else { return remove_from(text) };
    remove(script.source.text(), Code::of(&script))
}

fn remove(text: &str, Code { starts, secrets: mut cuts, .. }: Code) -> String {
    cuts.extend(SHAPES.find_iter(text).map(|found| found.range()));
    let words = plain_words(text);
    for setting in SETTINGS.iter() {
        let mut from = 0;
        while let Some((found, secret)) =
            setting.captures_at(text, from).and_then(|it| it.name("secret").map(|secret| (it, secret)))
        {
            let is_code = starts.range(secret.start()..=secret.end()).next().is_some();
            let is_named = found.name("name").is_none_or(|name| is_secret_name(name.as_str()));
            if is_named
                && !is_code
                && (is_literal(secret.as_str()) || refers_to_nothing(secret.as_str(), &words))
            {
                cuts.push(secret.range());
            }
            // A harmless setting may hold another, as in `url=/build?token=...`.
            from = if is_named || secret.len() > 1000 { secret.end() } else { secret.start() };
        }
    }
    cuts.sort_by_key(|cut| cut.start);
    let (mut kept, mut at) = (String::new(), 0);
    for cut in cuts {
        if cut.start >= at {
            kept.extend([&text[at..cut.start], REMOVED]);
        }
        at = at.max(cut.end);
    }
    LOGIN.replace_all(&(kept + &text[at..]), without_login).into()
}

/// The names that a text has without a `$`, as where it sets a variable.
fn plain_words(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|it| !it.starts_with('$'))
        .collect()
}

/// Whether a value only starts with `$`, like `$ecret` or `$2a$10$...`: it names no variable that the text sets,
/// nor one in capitals, as a build is given.
fn refers_to_nothing(value: &str, words: &BTreeSet<&str>) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"^\$([A-Za-z0-9_]+)"));
    static GIVEN: LazyLock<Regex> = LazyLock::new(|| regex(r"^\$([0-9]|[A-Z_][A-Z0-9_]*)($|[\s$/:@.,_\\-])"));
    let name = NAME.captures(value).map(|found| found.extract::<1>().1[0]);
    name.is_some_and(|name| !words.contains(name) && !GIVEN.is_match(value))
}

fn without_login(found: &Captures) -> String {
    let (all, [scheme, login]) = found.extract();
    match login.split_once(':') {
        Some((user, password)) if is_literal(password) && scheme.contains("ssh") => {
            format!("{scheme}{user}@")
        }
        Some((_, password)) if is_literal(password) || password == REMOVED => scheme.into(),
        // On the web, a token often stands in the user's place.
        _ if scheme.starts_with("http") && !login.contains('$') => scheme.into(),
        _ => all.into(),
    }
}
