//! What can be known of an inline Jenkinsfile without running it.

use bailey_syntax::Code;

use crate::{Parameter, ParameterKind, Problems, Triggers, parameter};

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
    let published = bailey_syntax::declared(&script).parameters.into_iter().map(Parameter::published);
    // A choice has no default but its first.
    parameter::union(
        published
            .map(|it| Parameter { default: it.default.filter(|_| it.kind != ParameterKind::Choice), ..it }),
    )
}

/// The triggers that a Jenkinsfile declares, if that is certain without running it.
pub fn triggers(text: &str) -> Option<Triggers> {
    let declared = bailey_syntax::declared(&bailey_syntax::parse(FILE, text).ok()?);
    declared.is_certain.then(|| Triggers::merge(declared.triggers))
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
            stages { stage('a') { agent spot; when { not { weekend() } }; steps { allure() } } }
        }";
        assert_eq!(problems_of(text), [""; 0]);
        assert!(parameters(text).iter().any(|parameter| parameter.name == "TO"));
    }

    #[test]
    fn a_teams_step_option_and_binding_pass_wherever_built_in_ones_do() {
        let text = "pipeline {
            agent any
            options { announced channel: 'a' }
            environment { A = releaseName('a') }
            stages { stage('a') {
                options { announced 'b' }
                steps { announced { withCredentials([registryLogin('a')]) { release to: 'a' } } }
                post { always { release 'b' } }
            } }
        }";
        assert_eq!(problems_of(text), [""; 0]);
    }

    #[test]
    fn a_syntax_error_is_refused_with_its_place() {
        let problems = problems_of("node {\n  echo 'a\n}");
        assert!(problems[0].starts_with("Jenkinsfile:2:8: error[unclosed]"), "{problems:?}");
    }
}
