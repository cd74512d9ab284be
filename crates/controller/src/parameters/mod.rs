//! A job's parameters and a build's values: what is declared, what was used, and the passwords among them.

mod history;
mod passwords;
pub mod record;
mod sweep;

use std::collections::BTreeMap;

use bailey_api::sealing::Given;
use bailey_api::{Parameter, parameter};
pub use history::seal_history;
pub use passwords::Passwords;
pub use sweep::{publish_key, seal_exposed};

use crate::Controller;
use crate::store::JobId;

/// Values in the clear, by name.
pub type Values = BTreeMap<String, Given>;

/// The parameters that a job declares today. A branch of which nothing is known yet goes by the other branches.
pub fn declared(controller: &Controller, job: &JobId) -> Vec<Parameter> {
    let Some(pipeline) = controller.pipeline_of(job) else { return Vec::new() };
    let own = controller.store.job(job).properties.parameters;
    let is_known = !own.is_empty() || controller.store.last_finished(job, i64::MAX).is_some();
    if job.branch().is_some() && is_known {
        parameter::with_spec(own, &pipeline.spec.parameters)
    } else {
        pipeline.declared_parameters()
    }
}

/// The values without what is known about them.
pub fn texts(values: Values) -> BTreeMap<String, String> {
    values.into_iter().map(|(name, given)| (name, given.text)).collect()
}
