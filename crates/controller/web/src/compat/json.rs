//! Pieces of JSON that several kinds of answer have.

use bailey_api::{Parameter, ParameterKind};
use serde_json::{Value, json};

/// Unlike a JSON merge, this keeps nulls, which clients expect.
pub fn extend(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

pub fn definition(parameter: &Parameter) -> Value {
    let kind = format!("{:?}ParameterDefinition", parameter.kind);
    let default = parameter.default_value().map(|text| value(&parameter.name, parameter.kind, Some(text)));
    json!({
        "_class": format!("hudson.model.{kind}"),
        "type": kind,
        "name": parameter.name,
        "description": parameter.description,
        "defaultParameterValue": default,
        "choices": parameter.choices,
    })
}

/// A password's value is left out, as in Jenkins.
pub fn value(name: &str, kind: ParameterKind, text: Option<&str>) -> Value {
    let (class, value) = match kind {
        ParameterKind::Boolean => ("Boolean", json!(text.map(|text| text.eq_ignore_ascii_case("true")))),
        ParameterKind::Password => ("Password", Value::Null),
        ParameterKind::Text => ("Text", json!(text)),
        ParameterKind::String | ParameterKind::Choice => ("String", json!(text)),
    };
    json!({"_class": format!("hudson.model.{class}ParameterValue"), "name": name, "value": value})
}

/// A Build's id in the queue: the first 48 bits of its UID, which any client's numbers hold exactly.
pub fn queue_id(uid: &str) -> u64 {
    uid.chars()
        .filter_map(|digit| digit.to_digit(16))
        .take(12)
        .fold(0, |id, digit| id << 4 | u64::from(digit))
}
