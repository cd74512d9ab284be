//! The values that a build runs with, as its status keeps them.

use std::collections::HashMap;

use bailey_api::sealing::{Given, Place, is_sealed};
use bailey_api::{Build, BuildSpec, Parameter, ParameterKind, ParameterValue};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::passwords::Passwords;

/// Keeps a status small. It has room for all that a Build can be given.
const MAX_BYTES: usize = 256 * 1024;
/// What JSON puts around a name and its value.
const BYTES_PER_ENTRY: usize = 40;

pub fn entry(
    passwords: &Passwords,
    spec: &BuildSpec,
    name: String,
    kind: ParameterKind,
    given: Given,
) -> ParameterValue {
    let given = Given { is_secret: given.is_secret || kind == ParameterKind::Password, ..given };
    let value = Some(passwords.hide(&Place::of_parameter(spec, &name), given));
    ParameterValue { name, kind, value }
}

/// Adds entries, each in place of an earlier one of its name. A value for which there is no room is left out.
pub fn extend(record: &mut Vec<ParameterValue>, more: Vec<ParameterValue>) {
    let by_name: IndexMap<_, _> = record.drain(..).chain(more).map(|it| (it.name.clone(), it)).collect();
    let mut room = MAX_BYTES;
    let mut fits = |bytes| room.checked_sub(bytes).map(|rest| room = rest).is_some();
    for mut entry in by_name.into_values() {
        if fits(entry.name.len() + BYTES_PER_ENTRY) {
            entry.value.take_if(|value| !fits(value.len()));
            record.push(entry);
        }
    }
}

/// What a build ran with, and whatever else it was given. `declared` only tells the kinds of the latter.
pub fn of(build: &Build, declared: &[Parameter]) -> Vec<ParameterValue> {
    let kinds: HashMap<_, _> = declared.iter().map(|it| (&it.name, it.kind)).collect();
    let given = build.spec.parameters.iter().map(|(name, value)| {
        let kind = if is_sealed(value) { Some(&ParameterKind::Password) } else { kinds.get(name) };
        ParameterValue {
            name: name.clone(),
            kind: kind.copied().unwrap_or_default(),
            value: Some(value.clone()),
        }
    });
    let recorded = build.status.iter().flat_map(|status| status.parameters.clone());
    recorded.chain(given).unique_by(|it| it.name.clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_value_replaces_an_earlier_one_and_a_huge_one_is_only_named() {
        let entry = |name: &str, value: &str| ParameterValue {
            name: name.into(),
            value: Some(value.into()),
            ..Default::default()
        };
        let mut record = vec![entry("A", "old"), entry("B", "b")];
        extend(&mut record, vec![entry("HUGE", &"x".repeat(MAX_BYTES)), entry("A", "new"), entry("C", "c")]);
        let values = record.iter().map(|it| (&*it.name, it.plain())).collect_vec();
        assert_eq!(values, [("A", Some("new")), ("B", Some("b")), ("HUGE", None), ("C", Some("c"))]);
    }
}
