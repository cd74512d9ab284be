//! What can be known of an inline Jenkinsfile without running it.

use bailey_syntax::{Code, DeclaredParameter, ParameterKind as Declared};

use crate::{Parameter, ParameterKind, Problems, parameter};

const FILE: &str = "Jenkinsfile";

/// Refuses what no engine would run. What only the native engine lacks is reported when a build starts.
pub(crate) fn check(problems: &mut Problems, field: &str, text: &str) {
    problems.require(!text.trim().is_empty(), field, "is empty; give it a Jenkinsfile");
    let errors = bailey_syntax::parse(FILE, text).err().into_iter().flat_map(|errors| errors.0);
    for error in errors.filter(|error| error.code != Code::UnsupportedFeature) {
        problems.add(field, error.to_string());
    }
}

/// The parameters that a Jenkinsfile declares literally.
pub fn parameters(text: &str) -> Vec<Parameter> {
    let Ok(script) = bailey_syntax::parse(FILE, text) else { return Vec::new() };
    parameter::union(bailey_syntax::declared(&script).parameters.into_iter().map(Parameter::from))
}

impl From<DeclaredParameter> for Parameter {
    fn from(declared: DeclaredParameter) -> Self {
        let DeclaredParameter { name, kind, default, choices, description, trim, is_computed } = declared;
        let kind = match kind {
            Declared::String => ParameterKind::String,
            Declared::Text => ParameterKind::Text,
            Declared::Boolean => ParameterKind::Boolean,
            Declared::Choice => ParameterKind::Choice,
            Declared::Password => ParameterKind::Password,
        };
        // Everyone in the team can read where these end up, so a password's default stays in the Jenkinsfile.
        let computed = is_computed || (kind == ParameterKind::Password && default.is_some());
        // A choice has no default but its first.
        let default = default.filter(|_| !computed && kind != ParameterKind::Choice);
        Self { name, kind, default, choices, description, trim, computed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problems_of(text: &str) -> Vec<String> {
        let mut problems = Problems(Vec::new());
        check(&mut problems, "spec.script", text);
        problems.0.into_iter().map(|problem| problem.reason).collect()
    }

    #[test]
    fn what_a_plugin_could_supply_is_left_to_the_engine() {
        let text = "pipeline {
            agent { ecs { cpu 512 } }
            options { gitLabConnection('a') }
            triggers { gitlab(triggerOnPush: true) }
            parameters { gitParameter name: 'TAG'; string name: 'TO' }
            tools { hammer 'a' }
            stages { stage('a') { agent spot; when { not { weekend() } }; steps { jacoco() } } }
        }";
        assert_eq!(problems_of(text), [""; 0]);
        assert!(parameters(text).iter().any(|parameter| parameter.name == "TO"));
    }

    #[test]
    fn a_syntax_error_is_refused_with_its_place() {
        let problems = problems_of("node {\n  echo 'a\n}");
        assert!(problems[0].starts_with("Jenkinsfile:2:8: error[unclosed]"), "{problems:?}");
    }
}
