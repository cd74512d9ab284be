//! Where a Build holds values, and what a sealed one is tied to.

use std::collections::HashSet;

use kube::ResourceExt;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::is_sealed;
use crate::{Build, BuildSpec};

/// What takes a sealed value's place in a copy of the spec.
const HIDDEN: &str = "(sealed)";

/// The one parameter, of one job, script or question, for which a sealed value opens.
pub struct Place(String);

impl Place {
    pub fn of_parameter(spec: &BuildSpec, name: &str) -> Self {
        let script = spec.script.as_ref().map(|text| hex::encode(digest(&SHA256, text.as_bytes())));
        Self(json!(["parameter", spec.pipeline, spec.branch, script, name]).to_string())
    }

    pub fn of_answer(build_uid: &str, input: &str, name: &str) -> Self {
        Self(json!(["answer", build_uid, input, name]).to_string())
    }
}

impl AsRef<[u8]> for Place {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// A parameter of a Build, or of one of its answers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The answer's index.
    pub answer: Option<usize>,
    pub name: String,
}

impl Slot {
    /// Its path, for messages.
    pub fn field(&self) -> String {
        let answer = self.answer.map(|index| format!("answers[{index}].")).unwrap_or_default();
        format!("spec.{answer}parameters.{}", self.name)
    }

    /// Its JSON Pointer.
    pub fn pointer(&self) -> String {
        let answer = self.answer.map(|index| format!("answers/{index}/")).unwrap_or_default();
        format!("/spec/{answer}parameters/{}", self.name.replace('~', "~0").replace('/', "~1"))
    }
}

impl Build {
    /// All the values that people have given it.
    pub fn slots(&self) -> impl Iterator<Item = (Slot, &str)> {
        let answers = self.spec.answers.iter().enumerate().map(|(index, it)| (Some(index), &it.parameters));
        [(None, &self.spec.parameters)].into_iter().chain(answers).flat_map(|(answer, values)| {
            values.iter().map(move |(name, value)| (Slot { answer, name: name.clone() }, value.as_str()))
        })
    }

    pub fn value_in(&self, slot: &Slot) -> Option<&str> {
        let values = match slot.answer {
            Some(index) => &self.spec.answers.get(index)?.parameters,
            None => &self.spec.parameters,
        };
        values.get(&slot.name).map(String::as_str)
    }

    pub fn place_of(&self, slot: &Slot) -> Place {
        match slot.answer.and_then(|index| self.spec.answers.get(index)) {
            Some(answer) => Place::of_answer(&self.uid().unwrap_or_default(), &answer.input, &slot.name),
            None => Place::of_parameter(&self.spec, &slot.name),
        }
    }

    /// The parameters that were given as plain and ran as secrets, each with its sealed value.
    pub fn exposed(&self) -> impl Iterator<Item = (Slot, String)> {
        self.status.iter().flat_map(|status| &status.parameters).filter_map(|used| {
            let sealed = used.value.as_ref().filter(|value| is_sealed(value))?;
            self.spec.parameters.get(&used.name).filter(|given| !is_sealed(given))?;
            Some((Slot { answer: None, name: used.name.clone() }, sealed.clone()))
        })
    }

    /// Puts sealed values in, and takes all sealed values out of the annotations in which `kubectl apply` and its
    /// like keep a copy of the spec.
    pub fn put_sealed(&mut self, sealed: impl IntoIterator<Item = (Slot, String)>) {
        for (Slot { answer, name }, value) in sealed {
            let values = match answer {
                Some(index) => self.spec.answers.get_mut(index).map(|answer| &mut answer.parameters),
                None => Some(&mut self.spec.parameters),
            };
            values.map(|values| values.insert(name, value));
        }
        let names: HashSet<_> =
            self.slots().filter(|(_, value)| is_sealed(value)).map(|(slot, _)| slot.name).collect();
        let annotations = self.metadata.annotations.iter_mut().flat_map(|all| all.values_mut());
        for annotation in annotations.filter(|_| !names.is_empty()) {
            if let Ok(mut copy) = serde_json::from_str::<Value>(annotation)
                && copy.get_mut("spec").is_some_and(|spec| hide(spec, &names))
            {
                *annotation = copy.to_string();
            }
        }
    }

    /// The Build as it may be shown.
    pub fn concealed(mut self) -> Self {
        self.put_sealed(self.exposed().collect::<Vec<_>>());
        self
    }
}

/// Hides the values with these names in a spec or an answer, and says whether there were any.
fn hide(holder: &mut Value, names: &HashSet<String>) -> bool {
    let mut has_hidden = false;
    let values = holder.get_mut("parameters").and_then(Value::as_object_mut).into_iter().flatten();
    for (_, value) in values.filter(|(name, value)| names.contains(*name) && **value != HIDDEN) {
        (*value, has_hidden) = (HIDDEN.into(), true);
    }
    for answer in holder.get_mut("answers").and_then(Value::as_array_mut).into_iter().flatten() {
        has_hidden |= hide(answer, names);
    }
    has_hidden
}
