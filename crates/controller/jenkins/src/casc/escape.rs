//! Keeps other people's text from being read as JCasC's variables.

use bailey_api::jenkins::SECRET_DIR;
use serde_json::Value;

use crate::mounts::Files;

/// Keeps JCasC from reading `${...}` as a variable or a file. It would leave the caret on one that never closes.
pub fn escape(text: &str) -> String {
    let (closed, rest) = text.split_at(text.rfind('}').unwrap_or_default());
    closed.replace("${", "^${") + rest
}

pub fn escape_all(value: &mut Value) {
    match value {
        Value::String(text) => *text = escape(text),
        Value::Array(items) => items.iter_mut().for_each(escape_all),
        Value::Object(fields) => fields.values_mut().for_each(escape_all),
        _ => {}
    }
}

/// JCasC also expands what it has read from a file.
pub fn escape_file(content: Vec<u8>) -> Vec<u8> {
    String::from_utf8(content).map_or_else(|binary| binary.into_bytes(), |text| escape(&text).into())
}

/// Puts secret text in a file, and gives the expression that reads it back exactly.
pub fn conceal(files: &mut Files, key: String, text: &str) -> String {
    let expression = format!("${{readFile:{SECRET_DIR}/{key}}}");
    files.insert(key, escape(text).into());
    expression
}
