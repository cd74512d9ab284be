//! The CRDs only grow: `released.txt` has a line for each released field, and that line never changes.
//!
//! Even a looser field would break an older part, which cannot read a new choice or do without what was
//! required. At a release, `BASELINE=1 cargo test -p bailey-api --test compatibility` adds the new fields.

use std::collections::BTreeMap;
use std::{env, fs};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{definitions, schema};

const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compatibility/released.txt");
const REQUIRED: &str = "required";
/// New choices that the webhook keeps from an older controller, in `rules/release.rs`.
const GUARDED: [(&str, &str); 1] =
    [("Pipeline.spec.forge.type", r#","BitbucketCloud","BitbucketDataCenter""#)];

/// What each field holds, by its path.
type Fields = BTreeMap<String, String>;

#[test]
fn the_definitions_only_grow() {
    let mut current = Fields::new();
    for (kind, definition) in definitions() {
        let (spec, version) = (&definition["spec"], &definition["spec"]["versions"][0]);
        add(&mut current, &kind, schema(&definition), false);
        let identity = [&definition["metadata"]["name"], &version["name"], &spec["scope"]];
        current.insert(format!("{kind}:served"), identity.into_iter().filter_map(Value::as_str).join(" "));
    }
    if env::var_os("BASELINE").is_some() {
        fs::write(BASELINE, current.iter().map(|(path, shape)| format!("{path} {shape}\n")).join(""))
            .unwrap();
    }
    let released = fs::read_to_string(BASELINE).unwrap();
    let released = released.lines().map(|line| line.split_once(' ').unwrap());
    let released: Fields = released.map(|(path, shape)| (path.into(), shape.into())).collect();
    assert!(released.contains_key("Instance.spec.engine"));
    for (path, choices) in GUARDED {
        current.insert(path.into(), current[path].replace(choices, ""));
    }
    assert_eq!(breaks(&released, &current), [""; 0]);
}

#[test]
fn only_an_optional_addition_is_growth() {
    let fields = |changes: Value| {
        let mut schema = json!({"type": "object", "properties": {"a": {"type": "string", "enum": ["x"]}}});
        changes.as_object().unwrap().iter().for_each(|(key, value)| schema[key] = value.clone());
        let mut fields = Fields::new();
        add(&mut fields, "K", &schema, false);
        fields
    };
    let after = |changes| breaks(&fields(json!({})), &fields(changes)).join("; ");
    let a = json!({"type": "string", "enum": ["x"], "description": "Reworded."});
    let b = json!({"type": "object", "required": ["c"], "properties": {"c": {"type": "string"}}});
    assert_eq!(after(json!({"properties": {"a": a, "b": b}})), "");
    assert_eq!(
        after(json!({"properties": {"a": a, "b": b}, "required": ["b"]})),
        "K.b is new, so it must be optional"
    );
    assert_eq!(after(json!({"properties": {}})), "K.a was removed");
    for change in
        [json!({"required": ["a"]}), json!({"properties": {"a": {"type": "string", "enum": ["x", "y"]}}})]
    {
        assert!(after(change).starts_with("K.a changed from"));
    }
}

fn breaks(released: &Fields, current: &Fields) -> Vec<String> {
    let changed = released.iter().filter_map(|(path, old)| match current.get(path) {
        None => Some(format!("{path} was removed")),
        Some(new) => (new != old).then(|| format!("{path} changed from `{old}` to `{new}`")),
    });
    let demanded = current.iter().filter(|(path, shape)| {
        let has_old_parent = path.rsplit_once('.').is_some_and(|(parent, _)| released.contains_key(parent));
        shape.ends_with(REQUIRED) && has_old_parent && !released.contains_key(*path)
    });
    changed.chain(demanded.map(|(path, _)| format!("{path} is new, so it must be optional"))).collect()
}

fn add(fields: &mut Fields, path: &str, schema: &Value, is_required: bool) {
    let mut rules = Vec::new();
    for (keyword, value) in schema.as_object().unwrap().iter().sorted_by_key(|(keyword, _)| *keyword) {
        match keyword.as_str() {
            "description" | "title" | "type" | "required" | "nullable" => {}
            // Kubernetes keeps its own types compatible.
            "items" if path.ends_with(".conditions") => {}
            "items" => add(fields, &format!("{path}[]"), value, false),
            "additionalProperties" => add(fields, &format!("{path}.*"), value, false),
            "properties" => {
                for (name, field) in value.as_object().unwrap() {
                    let is_required =
                        schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
                    add(fields, &format!("{path}.{name}"), field, is_required);
                }
            }
            "x-kubernetes-validations" => {
                rules.extend(value.as_array().unwrap().iter().map(|check| format!("rule={}", check["rule"])));
            }
            _ => rules.push(format!("{}={value}", keyword.trim_start_matches("x-kubernetes-"))),
        }
    }
    let kind = schema["type"].as_str().unwrap_or("any").to_owned();
    fields.insert(
        path.into(),
        [kind].into_iter().chain(rules).chain(is_required.then(|| REQUIRED.into())).join(" "),
    );
}
