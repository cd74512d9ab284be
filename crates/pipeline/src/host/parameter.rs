//! The values that people are asked for.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A value that a pipeline or an input asks for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: ParameterKind,
    pub default: Option<String>,
    pub choices: Vec<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub trim: bool,
    /// Its default and choices are for the Jenkinsfile to work out. Any that it has here only stand in until then.
    #[serde(default)]
    pub is_computed: bool,
}

/// The names of the values that are secret, each with the credentials that are a part of it.
pub type SecretValues = BTreeMap<String, Vec<String>>;

/// What a parameter is worth in a build.
#[derive(Clone, Debug, PartialEq)]
pub struct ParameterValue {
    pub name: String,
    pub kind: ParameterKind,
    pub text: String,
    /// Present if it is secret: the credentials that are a part of it.
    pub credentials: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    #[default]
    String,
    Text,
    Boolean,
    Choice,
    Password,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputRequest {
    /// What people answer it by: the Jenkinsfile's `id`, or one made up. It is unique within the build.
    pub name: String,
    pub message: String,
    pub ok: Option<String>,
    /// The users and groups that may answer; if empty, anyone who may start builds.
    pub submitters: Vec<String>,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct InputAnswer {
    pub proceed: bool,
    pub submitter: String,
    /// Those left out take their defaults.
    pub values: BTreeMap<String, String>,
}
