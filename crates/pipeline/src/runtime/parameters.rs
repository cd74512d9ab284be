//! How the values of parameters enter a build.

use super::Context;
use crate::error::Result;
use crate::host::{Parameter, ParameterKind, ParameterValue};
use crate::steps;
use crate::value::Value;

/// What it is worth when it is given this text, or nothing.
pub fn parameter_value(parameter: &Parameter, given: Option<&String>) -> Value {
    let text = given.or(parameter.default.as_ref()).or(parameter.choices.first()).map_or("", String::as_str);
    match parameter.kind {
        ParameterKind::Boolean => text.eq_ignore_ascii_case("true").into(),
        _ if parameter.trim => text.trim_matches(|c| c <= ' ').into(),
        _ => text.into(),
    }
}

impl Context<'_> {
    /// Declares parameters, and tells the host what they are worth.
    pub fn declare_parameters(&mut self, parameters: &[Parameter]) -> Result<()> {
        // All of them first, since one may hold the password that another is.
        let declared = parameters.iter().try_for_each(|parameter| self.declare_parameter(parameter));
        let values = parameters.iter().filter_map(|Parameter { name, kind, .. }| {
            let text = self.build.variables.parameters.get(name.as_str())?.to_string();
            let credentials = self.secrets_in(&text, *kind == ParameterKind::Password);
            Some(ParameterValue { name: name.clone(), kind: *kind, text, credentials })
        });
        self.build.host.job.note_parameters(values.collect());
        declared
    }

    /// Lets a parameter's value into the build. Nothing else does.
    pub fn declare_parameter(&mut self, parameter: &Parameter) -> Result<()> {
        let Parameter { name, default, choices, computed, .. } = parameter;
        let inputs = self.inputs();
        let given = inputs.parameters.get(name);
        if *computed && given.or(default.as_ref()).or(choices.first()).is_none() {
            return Ok(());
        }
        if let Some(credentials) = inputs.secret_parameters.get(name) {
            given.into_iter().chain(credentials).for_each(|secret| self.add_secret(secret));
        }
        if let Some(given) = given.filter(|it| !computed && !choices.is_empty() && !choices.contains(it)) {
            let choices = choices.join(", ");
            return Err(self
                .build
                .fail(format!("The parameter {name} is '{given}', and must be one of: {choices}.")));
        }
        let value = parameter_value(parameter, given);
        if parameter.kind == ParameterKind::Password {
            self.add_secret(&value.to_string());
        }
        match steps::filled_in(self, parameter, value.as_str().unwrap_or_default())? {
            Some(text) => self.build.variables.filled_in.insert(name, text),
            None => self.build.variables.filled_in.remove(name.as_str()),
        };
        self.build.variables.parameters.insert(name, value);
        Ok(())
    }

    /// The build's secrets that are a part of `text`, or nothing if `text` is no secret itself and holds none.
    pub fn secrets_in(&self, text: &str, is_password: bool) -> Option<Vec<String>> {
        let is_part = |secret: &String| secret != text && text.contains(secret);
        (is_password || self.mask(text) != text).then(|| self.secrets().into_iter().filter(is_part).collect())
    }
}
