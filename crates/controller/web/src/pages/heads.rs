//! Where the branches of a multibranch Pipeline are.

use bailey_api::Pipeline;
use bailey_core::{Head, JobId};
use bailey_store::Store;
use kube::ResourceExt;

pub const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

/// The branch that stands for the whole Pipeline in a list.
pub fn foremost(store: &Store, pipeline: &Pipeline) -> Option<JobId> {
    let current = jobs(store, pipeline).filter_map(|job| Some((head(store, &job)?, job)));
    let rank = |head: &Head| (head.kind(), !USUAL_DEFAULTS.contains(&&*head.name), head.name.clone());
    current.min_by_key(|(head, _)| rank(head)).map(|(_, job)| job)
}

/// What a branch's job builds, unless it is retired. The Pipeline's status says so only after a whole scan.
pub fn head(store: &Store, job: &JobId) -> Option<Head> {
    let known = store.job(job).head;
    known.filter(|known| known.has_jenkinsfile && job.branch().is_some()).map(|known| known.head)
}

pub fn jobs(store: &Store, pipeline: &Pipeline) -> impl Iterator<Item = JobId> {
    store.jobs_of(&pipeline.name_any()).into_iter().filter(|job| job.branch().is_some())
}
