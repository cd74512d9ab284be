//! Reads a pod's YAML as Jenkins does: where Kubernetes wants text, `1.20` is the text that was written.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value as Json, json};
use serde_saphyr::DuplicateKeyPolicy;

use super::{MAX_TEMPLATE_BYTES, too_large};
use crate::error::{Error, Result};

/// The fields of a pod that hold free text, a list of it, or a map of it.
const TEXTS: &[&str] = &[
    "claimName",
    "hostname",
    "image",
    "key",
    "name",
    "namespace",
    "path",
    "prefix",
    "secretName",
    "serviceAccountName",
    "sizeLimit",
    "subPath",
    "value",
];
const LISTS: &[&str] = &["args", "command", "values"];
const MAPS: &[&str] =
    &["annotations", "labels", "limits", "matchLabels", "nodeSelector", "requests", "volumeAttributes"];

pub fn parse(yaml: &str) -> Result<Json> {
    if yaml.len() > MAX_TEMPLATE_BYTES {
        return Err(too_large());
    }
    // `defaultMode: 0644` is octal, and a key may be repeated.
    let options = serde_saphyr::options! { legacy_octal_numbers: true, strict_booleans: true, duplicate_keys: DuplicateKeyPolicy::LastWins };
    match serde_saphyr::from_str_with_options(yaml, options) {
        Ok(Part(Json::Null)) => Ok(json!({})),
        Ok(Part(Json::Object(mut pod))) => {
            pod.retain(|field, _| field == "metadata" || field == "spec");
            Ok(pod.into())
        }
        Ok(_) => Err(Error::argument("The pod's YAML must be a map with a `spec`")),
        Err(error) => Err(Error::argument(format!("The pod's YAML cannot be read: {error}"))),
    }
}

/// Any part of a pod, without its empty fields.
struct Part(Json);

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartVisitor).map(Self)
    }
}

struct PartVisitor;

impl<'de> Visitor<'de> for PartVisitor {
    type Value = Json;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a part of a pod")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Json, A::Error> {
        let mut fields = Map::new();
        while let Some(field) = map.next_key::<String>()? {
            let value = match field.as_str() {
                name if TEXTS.contains(&name) => json!(map.next_value::<Option<String>>()?),
                name if LISTS.contains(&name) => json!(map.next_value::<Option<Vec<String>>>()?),
                name if MAPS.contains(&name) => {
                    let entries = map.next_value::<Option<IndexMap<String, Option<String>>>>()?;
                    entries.into_iter().flatten().filter_map(|(key, text)| Some((key, text?))).collect()
                }
                _ => map.next_value::<Part>()?.0,
            };
            fields.insert(field, value);
        }
        fields.retain(|_, value| !value.is_null());
        Ok(fields.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        std::iter::from_fn(|| items.next_element::<Part>().transpose()).map(|part| Ok(part?.0)).collect()
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_none<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Json, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Json, E> {
        Ok(value.into())
    }
}
