//! Questions to people.

use std::collections::BTreeMap;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{HostResult, Parameter};

#[async_trait]
pub trait People: Send + Sync {
    /// Asks a person, and waits.
    async fn input(&self, id: &str, request: InputRequest) -> HostResult<InputAnswer>;

    /// Takes a question back, if it is still open.
    fn withdraw(&self, _id: &str) {}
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
