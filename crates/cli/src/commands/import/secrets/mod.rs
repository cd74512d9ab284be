//! Keeps secrets out of what an import writes. They are known by their shape or by their name, and in doubt
//! a value goes.

mod code;
mod signs;
#[cfg(test)]
mod tests;
mod text;

use std::sync::LazyLock;

use bailey_api::{ParameterKind, PipelineSpec};
use regex::Regex;
use serde_json::Value;
pub use text::remove_from;
use text::remove_from_script;

pub use self::signs::regex;
use self::signs::{REMOVED, is_name_of_secrets, is_secret_name, is_written};

/// Gives the places that lost something.
pub fn remove_from_spec(spec: &mut PipelineSpec) -> Vec<String> {
    let mut places = Vec::new();
    let mut clean = |place: &str, text: &mut String, remove: fn(&str) -> String| {
        // A browser saves CRLF, which would keep a manifest's text from being a block of lines.
        let before = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        *text = remove(&before);
        places.extend((*text != before).then(|| place.to_owned()));
    };
    spec.script.iter_mut().for_each(|script| clean("its script", script, remove_from_script));
    spec.description.iter_mut().for_each(|text| clean("its description", text, remove_from));
    spec.git.iter_mut().for_each(|git| clean("its repository's URL", &mut git.url, remove_from));
    if let Some(triggers) = &mut spec.triggers {
        let schedules = triggers.cron.iter_mut().chain(&mut triggers.poll_scm);
        schedules.for_each(|text| clean("a schedule's comment", text, remove_from));
    }
    for parameter in &mut spec.parameters {
        let place = format!("parameter {}", parameter.name);
        parameter.description.iter_mut().for_each(|text| clean(&place, text, remove_from));
        for choice in &mut parameter.choices {
            let is_secret = is_secret_name(&parameter.name) && is_written(choice);
            clean(&place, choice, if is_secret { |_| String::from(REMOVED) } else { remove_from });
        }
        if let Some(default) = &mut parameter.default {
            let is_secret = parameter.kind == ParameterKind::Password || is_secret(&parameter.name, default);
            clean(&place, default, if is_secret { |_| String::new() } else { remove_from });
        }
        parameter.default.take_if(|default| default.is_empty());
    }
    places
}

/// Cleans settings of any shape, such as JCasC or a pod's. Says whether anything went.
pub fn remove_from_tree(name: &str, tree: &mut Value) -> bool {
    match tree {
        Value::Object(fields) => {
            // A variable is a name beside a value.
            let label = fields
                .get("name")
                .or(fields.get("key"))
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned();
            let each = fields
                .iter_mut()
                .map(|(key, field)| remove_from_tree(if key == "value" { &label } else { key }, field));
            each.filter(|lost| *lost).count() > 0
        }
        Value::Array(items) => {
            // So is an option before its value.
            let own = if is_name_of_secrets(name) { "secret" } else { "" };
            let options =
                items.iter().map(|item| item.as_str().filter(|it| it.starts_with('-') && !it.contains('=')));
            let names: Vec<_> =
                [None].into_iter().chain(options).map(|it| it.unwrap_or(own).to_owned()).collect();
            items
                .iter_mut()
                .zip(names)
                .map(|(item, name)| remove_from_tree(&name, item))
                .filter(|lost| *lost)
                .count()
                > 0
        }
        Value::String(_) | Value::Number(_) => {
            let text = tree.as_str().map_or_else(|| tree.to_string(), Into::into);
            let cleaned =
                if is_secret_name(name) && is_written(&text) { REMOVED.into() } else { remove_from(&text) };
            let is_changed = cleaned != text;
            if is_changed {
                *tree = cleaned.into();
            }
            is_changed
        }
        Value::Null | Value::Bool(_) => false,
    }
}

/// Whether a variable or a parameter seems to hold a secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    static RANDOM: LazyLock<Regex> = LazyLock::new(|| regex("^[A-Za-z0-9+][A-Za-z0-9+/]{31,}=*$"));
    let is_random = RANDOM.is_match(value) && value.chars().filter(char::is_ascii_digit).count() > 2;
    is_secret_name(name) && is_written(value) || is_random || remove_from(value) != value
}
