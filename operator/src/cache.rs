//! A digest of every watched object, small enough to hold for thousands of instances.

use std::collections::BTreeMap;
use std::sync::Arc;

use bailey_api::names::annotation::MEMBERS_CONFIRMED;
use bailey_api::names::label;
use jiff::Timestamp;
use kube::api::DynamicObject;
use kube::{Resource, ResourceExt};
use parking_lot::RwLock;
use serde_json::{Value, json};

use crate::drift;
use crate::object::{APPLIED, Key, Kind};

/// An object as the cluster has it.
#[derive(Debug)]
pub struct Live {
    pub uid: String,
    pub version: String,
    pub created: Timestamp,
    /// The instance that the object belongs to or bears on.
    pub instance: Option<String>,
    /// Whether the operator wrote it, as opposed to someone who only copied its labels.
    pub is_applied: bool,
    pub is_terminating: bool,
    /// Whether someone else set a field that is the operator's alone.
    pub is_edited: bool,
    /// JSON text takes a tenth of the memory of a parsed tree.
    json: Box<str>,
}

impl Live {
    pub fn new(kind: Kind, object: DynamicObject) -> (Key, Self) {
        let name = object.name_any();
        let key = Key::new(kind, object.metadata.namespace.as_ref().unwrap_or(&name), &name);
        let live = Self {
            uid: object.uid().unwrap_or_default(),
            version: object.resource_version().unwrap_or_default(),
            created: object.creation_timestamp().map(|time| time.0).unwrap_or_default(),
            instance: if kind == Kind::Team {
                Some(name)
            } else {
                object.labels().get(label::INSTANCE).cloned()
            },
            is_applied: object.annotations().contains_key(APPLIED),
            is_terminating: object.meta().deletion_timestamp.is_some(),
            is_edited: object.managed_fields().iter().any(|entry| drift::is_foreign(kind, entry)),
            json: digest(kind, object).to_string().into(),
        };
        (key, live)
    }

    /// The parts of the object that a reconcile looks at.
    pub fn content(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    fn is_like(&self, other: &Self) -> bool {
        (&self.json, self.is_terminating, self.is_edited)
            == (&other.json, other.is_terminating, other.is_edited)
    }
}

fn digest(kind: Kind, object: DynamicObject) -> Value {
    let DynamicObject { metadata, mut data, .. } = object;
    match kind {
        Kind::Team => {
            let confirmed =
                metadata.annotations.into_iter().flatten().filter(|(key, _)| key == MEMBERS_CONFIRMED);
            return json!({
                "metadata": {
                    "creationTimestamp": metadata.creation_timestamp,
                    "annotations": BTreeMap::from_iter(confirmed),
                },
                "spec": {"members": data["spec"].get("members").unwrap_or(&json!({}))},
            });
        }
        Kind::StatefulSet | Kind::PersistentVolumeClaim => {}
        // A quota's status changes with every build, and is none of the operator's business.
        _ => data["status"] = Value::Null,
    }
    data["metadata"] = json!({
        "generation": metadata.generation,
        "labels": metadata.labels,
        "annotations": metadata.annotations,
        "ownerReferences": metadata.owner_references,
    });
    data
}

#[derive(Default)]
pub struct Cache(RwLock<BTreeMap<Key, Arc<Live>>>);

impl Cache {
    pub fn get(&self, key: &Key) -> Option<Arc<Live>> {
        self.0.read().get(key).cloned()
    }

    pub fn in_namespace(&self, namespace: &str) -> Vec<(Key, Arc<Live>)> {
        let objects = self.0.read();
        let inside = objects.range(Key::new(Kind::Namespace, namespace, "")..);
        let inside = inside.take_while(|(key, _)| key.namespace == namespace);
        inside.map(|(key, live)| (key.clone(), live.clone())).collect()
    }

    pub fn keys_of(&self, kind: Kind) -> Vec<Key> {
        self.0.read().keys().filter(|key| key.kind == kind).cloned().collect()
    }

    /// Stores or forgets an object. Returns its old and new states, unless nothing that matters changed.
    pub fn set(&self, key: Key, live: Option<Live>) -> Vec<Arc<Live>> {
        let new = live.map(Arc::new);
        let old = match &new {
            Some(new) => self.0.write().insert(key, new.clone()),
            None => self.0.write().remove(&key),
        };
        match (old, new) {
            (Some(old), Some(new)) if old.is_like(&new) => Vec::new(),
            (old, new) => old.into_iter().chain(new).collect(),
        }
    }
}
