//! The values that people are asked for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A value that whoever starts a build may set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    /// The name, which is also that of its environment variable.
    pub name: String,
    /// What kind of value it takes.
    #[serde(rename = "type", default)]
    pub kind: ParameterKind,
    /// The value when none is given. For a choice it is otherwise the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The allowed values of a choice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    /// Help for whoever sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Strips white space from both ends of a String's value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub trim: bool,
    /// In a status: only a run of the Jenkinsfile can tell its default and choices.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub computed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ParameterKind {
    #[default]
    String,
    Text,
    Boolean,
    Choice,
    Password,
}

impl Parameter {
    pub fn is_password(&self) -> bool {
        self.kind == ParameterKind::Password
    }

    /// As everyone in the team may read it: a password's default stays in the Jenkinsfile.
    pub fn published(self) -> Self {
        let computed = self.computed || (self.is_password() && self.default.is_some());
        Self { default: self.default.filter(|_| !computed), computed, ..self }
    }

    /// What a build gets if it is given nothing, unless only the Jenkinsfile can tell.
    pub fn default_value(&self) -> Option<&str> {
        let fallback = if self.kind == ParameterKind::Boolean { "false" } else { "" };
        let default = self.default.as_ref().or(self.choices.first()).map_or(fallback, String::as_str);
        (!self.computed).then(|| self.trimmed(default))
    }

    /// As in Java, white space is whatever comes no later than the space.
    pub fn trimmed<'a>(&self, value: &'a str) -> &'a str {
        if self.trim { value.trim_matches(|c| c <= ' ') } else { value }
    }

    /// Says why `value` does not suit this parameter.
    pub fn objection(&self, value: &str) -> Option<String> {
        match self.kind {
            ParameterKind::Boolean if value.to_ascii_lowercase().parse::<bool>().is_err() => {
                Some("must be true or false".into())
            }
            ParameterKind::Choice if !self.computed && !self.choices.iter().any(|choice| choice == value) => {
                Some(format!("must be one of: {}", self.choices.join(", ")))
            }
            _ => None,
        }
    }
}

impl ParameterKind {
    /// The kind that a call such as `booleanParam(...)`, or a `$class`, declares.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "string" | "stringParam" | "StringParameterDefinition" => Self::String,
            "text" | "textParam" | "TextParameterDefinition" => Self::Text,
            "booleanParam" | "BooleanParameterDefinition" => Self::Boolean,
            "choice" | "choiceParam" | "ChoiceParameterDefinition" => Self::Choice,
            "password" | "PasswordParameterDefinition" => Self::Password,
            _ => return None,
        })
    }
}
