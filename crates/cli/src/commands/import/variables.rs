//! Global variables. Jenkins expands the references in them, and a Team's `env` is plain text.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::secrets;

/// The most that Linux lets one variable hold.
const MAX_BYTES: usize = 128 << 10;
const MAX_DEPTH: usize = 50;

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| secrets::regex(r"\$(?:([A-Za-z0-9_]+)|\{([A-Za-z0-9_.]+)\}|\$)"));

#[derive(Debug, Default, PartialEq)]
pub struct Variables {
    pub kept: BTreeMap<String, String>,
    /// Each name, with why it is left out.
    pub lost: Vec<(String, String)>,
}

pub fn expand(given: &[(&str, &str)]) -> Variables {
    let by_name = given.iter().map(|(name, value)| (name.to_uppercase(), *value)).collect();
    let (mut expander, mut variables) = (Expander { by_name, known: HashMap::new() }, Variables::default());
    for (name, value) in given {
        let (key, text) = as_prefix(name, value).unwrap_or((name.to_string(), value));
        match expander.checked(name, text, 0) {
            Ok(value) => _ = variables.kept.insert(key, value),
            Err(reason) => variables.lost.push((name.to_string(), reason)),
        }
    }
    variables
}

pub fn has_reference(text: &str) -> bool {
    REFERENCE.is_match(text)
}

/// `PATH=/opt/bin:$PATH` is `PATH+GLOBAL=/opt/bin`.
fn as_prefix<'a>(name: &str, value: &'a str) -> Option<(String, &'a str)> {
    let endings = [format!(":${name}"), format!(":${{{name}}}")];
    Some((format!("{name}+GLOBAL"), endings.iter().find_map(|ending| value.strip_suffix(ending))?))
}

struct Expander<'a> {
    /// In upper case, since names ignore case.
    by_name: HashMap<String, &'a str>,
    known: HashMap<String, Result<String, String>>,
}

impl Expander<'_> {
    fn checked(&mut self, name: &str, text: &str, depth: usize) -> Result<String, String> {
        let secret = || Err("looks like a secret and is left out; use a credential".into());
        // What only refers to others is judged by what it comes to.
        let is_secret = !has_reference(text) && secrets::is_secret(name, text);
        match self.text(text, depth) {
            _ if is_secret => secret(),
            Ok(value) if secrets::is_secret(name, &value) => secret(),
            // The reason would quote a part of it.
            Err(_) if secrets::is_secret(name, text) => secret(),
            outcome => outcome,
        }
    }

    fn text(&mut self, text: &str, depth: usize) -> Result<String, String> {
        let (mut failure, mut size) = (None, text.len());
        let expanded = REFERENCE.replace_all(text, |found: &Captures| {
            let Some(name) = found.get(1).or(found.get(2)) else { return "$".into() };
            match self.value(name.as_str(), depth).filter(|value| size + value.len() <= MAX_BYTES) {
                Some(value) => {
                    size += value.len();
                    value
                }
                None => {
                    failure.get_or_insert(name.as_str().to_owned());
                    String::new()
                }
            }
        });
        match failure {
            Some(name) => Err(format!(
                "is left out, as it refers to {name}, which has no fixed value here; set it in the Jenkinsfile"
            )),
            None => Ok(expanded.into()),
        }
    }

    fn value(&mut self, name: &str, depth: usize) -> Option<String> {
        let key = name.to_uppercase();
        let text = *self.by_name.get(&key).filter(|_| depth < MAX_DEPTH)?;
        if !self.known.contains_key(&key) {
            // What a circle of references finds when it comes back here.
            self.known.insert(key.clone(), Err(String::new()));
            let value = self.checked(name, text, depth + 1);
            self.known.insert(key.clone(), value);
        }
        self.known.get(&key)?.clone().ok()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn references_are_expanded_in_any_order_and_case() {
        let given = [
            ("MVN_REPO", "${NEXUS_URL}/maven"),
            ("NEXUS_URL", "https://$host"),
            ("HOST", "nexus.example"),
            ("PRICE", "$$5 or ${ or $"),
            ("PATH", "/opt/$HOST:${PATH}"),
        ];
        let Variables { kept, lost } = expand(&given);
        let kept = kept.iter().map(|(name, value)| format!("{name}={value}")).join("; ");
        let expected = "HOST=nexus.example; MVN_REPO=https://nexus.example/maven; NEXUS_URL=https://nexus.example; \
            PATH+GLOBAL=/opt/nexus.example; PRICE=$5 or ${ or $";
        assert_eq!((kept.as_str(), lost), (expected, vec![]));
    }

    #[test]
    fn what_has_no_fixed_value_or_holds_a_secret_is_left_out() {
        let given = [
            ("CACHE", "/cache/${JOB_NAME}"),
            ("A", "$B"),
            ("B", "$A"),
            ("API_TOKEN", "hunter2"),
            ("OPTIONS", "-t ${API_TOKEN}"),
            ("DB_PASSWORD", "a$hunter2"),
        ];
        let Variables { kept, lost } = expand(&given);
        assert_eq!((kept.len(), lost.len()), (0, given.len()));
        let reasons = ["to JOB_NAME", "to B", "to A", "like a secret", "to API_TOKEN", "like a secret"];
        assert!(lost.iter().zip(reasons).all(|((_, reason), part)| reason.contains(part)), "{lost:?}");
    }

    #[test]
    fn a_value_cannot_double_for_ever() {
        let steps = (0..40).map(|n| (format!("V{}", n + 1), format!("$V{n} $V{n}"))).collect_vec();
        let given = steps.iter().map(|(name, value)| (name.as_str(), value.as_str())).chain([("V0", "a")]);
        let Variables { kept, lost } = expand(&given.collect_vec());
        assert!(kept.contains_key("V10") && lost.iter().any(|(name, _)| name == "V40"));
    }
}
