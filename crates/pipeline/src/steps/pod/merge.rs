//! Lays one part of a pod over another, by the rules of Jenkins's Kubernetes plugin.

use indexmap::IndexMap;
use serde_json::Value as Json;

pub fn merged(base: Json, over: Json) -> Json {
    merged_field("", base, over)
}

fn merged_field(field: &str, base: Json, over: Json) -> Json {
    match (base, over) {
        (base, Json::Null) => base,
        (Json::Object(mut base), Json::Object(over)) => {
            for (field, over) in over {
                let own = base.entry(&field).or_insert(Json::Null);
                *own = merged_field(&field, own.take(), over);
            }
            base.into()
        }
        (Json::Array(base), Json::Array(over)) => match field {
            "containers" | "initContainers" => merged_by("name", base, over, merged),
            "env" | "volumes" | "imagePullSecrets" => merged_by("name", base, over, |_, over| over),
            "volumeMounts" => merged_by("mountPath", base, over, |_, over| over),
            "ports" => merged_by("containerPort", base, over, |_, over| over),
            "tolerations" | "envFrom" => [base, over].concat().into(),
            _ if over.is_empty() => base.into(),
            _ => over.into(),
        },
        (_, over) => over,
    }
}

fn merged_by(key: &str, base: Vec<Json>, over: Vec<Json>, combine: fn(Json, Json) -> Json) -> Json {
    let mut items: IndexMap<_, _> = base.into_iter().map(|item| (item[key].to_string(), item)).collect();
    for item in over {
        let known = items.entry(item[key].to_string()).or_default();
        *known = combine(known.take(), item);
    }
    items.into_values().collect()
}

/// Leaves out what stands for an argument that was not given.
pub fn without_blanks(json: Json) -> Json {
    match json {
        Json::Array(items) if items.is_empty() => Json::Null,
        Json::Array(items) => items.into_iter().map(without_blanks).collect(),
        Json::Object(mut fields) => {
            fields.retain(|_, value| {
                *value = without_blanks(value.take());
                !value.is_null()
            });
            if fields.is_empty() { Json::Null } else { fields.into() }
        }
        scalar => scalar,
    }
}
