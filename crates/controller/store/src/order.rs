//! A build that a trigger has decided on. It waits with its job until the cluster has taken it.

use bailey_api::names::annotation;
use bailey_api::{Build, BuildSpec, Origin};
use bailey_core::{JobId, digest};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    /// The Build's name.
    pub name: String,
    pub cause: Origin,
}

impl Order {
    /// The same job and `occasion` give the same name.
    pub fn new(job: &JobId, occasion: &str, cause: Origin) -> Self {
        let suffix = digest::short(&[&job.to_string(), occasion]);
        Self { name: format!("{}-{suffix}", job.pipeline().unwrap_or_default()), cause }
    }

    pub fn build(&self, job: &JobId) -> Build {
        let spec = BuildSpec {
            pipeline: job.pipeline().map(Into::into),
            branch: job.branch().map(Into::into),
            ..Default::default()
        };
        let mut build = Build::new(&self.name, spec);
        build.annotations_mut().insert(annotation::CAUSE.into(), serde_json::json!(self.cause).to_string());
        build
    }
}
