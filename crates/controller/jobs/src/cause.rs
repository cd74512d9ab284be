//! A Build's cause, in Jenkins's terms.

use bailey_api::names::annotation;
use bailey_api::{Build, Cause, Origin};
use bailey_core::JobId;
use kube::ResourceExt;

use crate::Jobs;

impl Jobs {
    pub fn causes(&self, job: &JobId, build: &Build) -> Vec<Cause> {
        [self.starter(job, build)].into_iter().chain(build.spec.rerun_cause()).collect()
    }

    fn starter(&self, job: &JobId, build: &Build) -> Cause {
        let polls = || self.store.job(job).properties.triggers.poll_scm.is_some();
        match build.origin() {
            Some(Origin::Upstream { pipeline, number, .. }) => {
                let pipeline = self.full_name(&JobId::parse(&pipeline));
                match build.annotations().contains_key(annotation::STEP) {
                    true => Cause::BuildStep { pipeline, number },
                    false => Cause::Upstream { pipeline, number },
                }
            }
            Some(Origin::Timer) => Cause::Timer,
            Some(Origin::Commit { .. }) if job.branch().is_some() && !polls() => Cause::BranchEvent,
            Some(Origin::Commit { .. }) => Cause::Scm,
            Some(Origin::Discovery { .. }) => Cause::BranchIndexing,
            None => Cause::User(build.submitted_by().unwrap_or_default().into()),
        }
    }
}
