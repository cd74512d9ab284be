//! The parameters that a pipeline or an input declares.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sealing::is_sealed;
use crate::validation::is_variable_name;
use crate::{Parameter, ParameterKind, Problems};

/// A parameter as a build had it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ParameterValue {
    /// The parameter's name.
    pub name: String,
    /// Its kind when the build ran.
    #[serde(rename = "type", default)]
    pub kind: ParameterKind,
    /// Its value, sealed if it is a password or holds a credential. Absent if it was too large to keep, or was sealed
    /// and has been through a backup.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

impl ParameterValue {
    /// The value, if anyone may see it.
    pub fn plain(&self) -> Option<&str> {
        self.value.as_deref().filter(|value| self.kind != ParameterKind::Password && !is_sealed(value))
    }
}

/// What a Jenkinsfile declares, from what its text says and what its last run `learnt`.
pub fn combine(written: Vec<Parameter>, learnt: &[Parameter]) -> Vec<Parameter> {
    let by_name: HashMap<_, _> = learnt.iter().map(|parameter| (&parameter.name, parameter)).collect();
    let completed = written.into_iter().map(|parameter| {
        let is_worked_out = |learnt: &&&Parameter| {
            learnt.kind == parameter.kind && (learnt.default.is_some() || !learnt.choices.is_empty())
        };
        let known = by_name.get(&parameter.name).filter(is_worked_out).filter(|_| parameter.computed);
        known.map(|known| Parameter::clone(known)).unwrap_or(parameter)
    });
    completed.chain(learnt.iter().cloned()).unique_by(|parameter| parameter.name.clone()).collect()
}

/// A Jenkinsfile's parameters, and then the others of its Pipeline's spec. What the spec calls a password stays one.
pub fn with_spec(jenkinsfile: Vec<Parameter>, spec: &[Parameter]) -> Vec<Parameter> {
    let passwords: HashMap<_, _> =
        spec.iter().filter(|it| it.is_password()).map(|it| (&it.name, it)).collect();
    let own = jenkinsfile.into_iter().map(|parameter| match passwords.get(&parameter.name) {
        Some(password) if !parameter.is_password() => Parameter::clone(password),
        _ => parameter,
    });
    own.chain(spec.iter().cloned()).unique_by(|parameter| parameter.name.clone()).collect()
}

/// One declaration of each name, which takes whatever any of its declarations takes.
pub fn union(parameters: impl IntoIterator<Item = Parameter>) -> Vec<Parameter> {
    let (mut united, mut places) = (Vec::<Parameter>::new(), HashMap::new());
    for parameter in parameters {
        let place = *places.entry(parameter.name.clone()).or_insert(united.len());
        match united.get_mut(place) {
            None => united.push(parameter),
            Some(known) if known.kind == parameter.kind => {
                known.choices.extend(parameter.choices);
                known.computed |= parameter.computed;
            }
            Some(known) => {
                let is_password = known.is_password() || parameter.is_password();
                let kind = if is_password { ParameterKind::Password } else { ParameterKind::String };
                *known = Parameter { name: parameter.name, kind, computed: true, ..Default::default() };
            }
        }
    }
    for parameter in &mut united {
        parameter.choices = parameter.choices.drain(..).unique().collect();
    }
    united
}

/// Checks that each of `values` is declared and suits its declaration. The build checks a sealed one.
pub fn check_values(
    problems: &mut Problems,
    field: &str,
    values: &BTreeMap<String, String>,
    declared: &[Parameter],
) {
    for (name, value) in values {
        let objection = match declared.iter().find(|parameter| parameter.name == *name) {
            Some(parameter) => parameter.objection(value).filter(|_| !is_sealed(value)),
            None if declared.is_empty() => Some("is not declared, nor is any other parameter".into()),
            None => {
                Some(format!("is not declared; use one of: {}", declared.iter().map(|p| &p.name).join(", ")))
            }
        };
        if let Some(objection) = objection {
            problems.add(format_args!("{field}.{name}"), objection);
        }
    }
}

pub(crate) fn check_declarations(problems: &mut Problems, field: &str, parameters: &[Parameter]) {
    let mut seen = BTreeSet::new();
    for (index, parameter) in parameters.iter().enumerate() {
        let at = |name: &str| format!("{field}[{index}].{name}");
        problems.require(
            is_variable_name(&parameter.name),
            at("name"),
            "must be a variable name, without '='",
        );
        problems.require(seen.insert(&parameter.name), at("name"), "is declared twice; remove one");
        let is_choice = parameter.kind == ParameterKind::Choice;
        problems.require(
            is_choice != parameter.choices.is_empty(),
            at("choices"),
            "is needed for type Choice, and only for it",
        );
        let can_trim = parameter.kind == ParameterKind::String;
        problems.require(can_trim || !parameter.trim, at("trim"), "is only for type String");
        problems.require(!parameter.computed, at("computed"), "is only for a status; remove it");
        if let Some(objection) = parameter.default.as_deref().and_then(|value| parameter.objection(value)) {
            problems.add(at("default"), objection);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script;

    fn list(yaml: &str) -> Vec<Parameter> {
        serde_saphyr::from_str(yaml).unwrap()
    }

    #[test]
    fn a_run_fills_in_only_what_the_text_leaves_open() {
        let written = script::parameters(
            "properties([parameters([string(name: 'A', defaultValue: 'new'), choice(name: 'B', choices: list),
                booleanParam(name: 'C', defaultValue: safe), password(name: 'D', defaultValue: 'hunter2')])])",
        );
        let learnt =
            "[{name: A, default: old}, {name: B, type: Choice, choices: [b]}, {name: C, type: Boolean},
            {name: D, default: plain}, {name: E}]";
        let combined = combine(written, &list(learnt));
        let defaults = combined.iter().map(Parameter::default_value).collect_vec();
        assert_eq!(defaults, [Some("new"), Some("b"), None, None, Some("")]);
    }

    #[test]
    fn declarations_that_disagree_promise_no_default_and_stay_a_password() {
        let arms = |first, second| {
            script::parameters(&format!(
                "if (a) {{ properties([parameters([{first}])]) }} else {{ properties([parameters([{second}])]) }}"
            ))
        };
        let (one, two) = ("string(name: 'A', defaultValue: '1')", "string(name: 'A', defaultValue: '2')");
        assert_eq!(arms(one, one)[0].default_value(), Some("1"));
        assert_eq!(arms(one, two)[0].default_value(), None);
        assert!(arms(one, "password(name: 'A')")[0].is_password());
        assert!(with_spec(arms(one, one), &list("[{name: A, type: Password}]"))[0].is_password());
    }
}
