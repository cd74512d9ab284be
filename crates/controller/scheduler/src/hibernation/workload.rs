//! What a controller has in hand, and when it is next needed.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::{Organization, Triggers, hook_credential};
use bailey_cluster::Cache;
use bailey_core::{Outlook, Run};
use bailey_jobs::{DEFAULT_SCAN_INTERVAL, Subject};
use jiff::Timestamp;
use kube::ResourceExt;

use crate::runs;
use crate::triggers::Lookout;

/// A schedule whose minute has only just begun may not have fired yet.
const TICK_DELAY: Duration = Duration::from_secs(2);

pub struct Workload {
    pub lookout: Arc<Lookout>,
    pub organizations: Arc<Cache<Organization>>,
}

impl Workload {
    /// Whether a build does more than wait, or has yet to be taken in.
    pub fn is_building(&self) -> bool {
        let builds = &self.lookout.builds;
        let is_at_work = |run: &Arc<Run>| run.resting_until().is_none() || !runs::is_published(builds, run);
        builds.runs.all().iter().any(is_at_work) || builds.objects.any(|build| build.number().is_none())
    }

    /// Whether something besides builds is under way that a stop would put off.
    pub fn has_chores(&self) -> bool {
        let Lookout { jobs, engine, polling, .. } = &*self.lookout;
        let has_orders = |job| jobs.store.of_job(job, |state| !state.orders.is_empty());
        engine.has_pods()
            || !jobs.signals.is_quiet()
            || polling.try_write().is_err()
            || jobs.store.jobs().iter().any(has_orders)
    }

    pub fn next_duty(&self, now: Timestamp) -> Option<Timestamp> {
        let Lookout { jobs, builds, outbox, repositories, .. } = &*self.lookout;
        let limit = Duration::from_secs(runs::time_limit(&repositories.cluster).into());
        let of_builds = builds.runs.all().into_iter().flat_map(|run| {
            let timer = run.resting_until().filter(|until| *until < Timestamp::MAX);
            timer.into_iter().chain(run.build().start_time().map(|started| started + limit))
        });
        let pipelines = jobs.pipelines.all();
        let of_pipelines = pipelines.iter().filter_map(|pipeline| jobs.next_duty(pipeline, now - TICK_DELAY));
        let of_organizations =
            self.organizations.any(|it| !it.spec.disabled).then(|| now + DEFAULT_SCAN_INTERVAL);
        of_builds.chain(of_pipelines).chain(of_organizations).chain(outbox.next_due()).min()
    }

    /// Nobody knows which repository a missed hook was about, so it stands for each that has a secret for hooks.
    pub async fn make_up_for_hook(&self) {
        let jobs = &self.lookout.jobs;
        for pipeline in jobs.pipelines.all() {
            let name = pipeline.name_any();
            if jobs.takes_hooks(&pipeline)
                && self.may_have_hook_secret(pipeline.spec.triggers.as_ref(), Some(&name)).await
            {
                jobs.signals.pass_on_hook(&name);
            }
        }
        for organization in self.organizations.all() {
            if self.may_have_hook_secret(organization.spec.triggers.as_ref(), None).await {
                jobs.signals.request(&Subject::Organization(organization.name_any()));
            }
        }
    }

    async fn may_have_hook_secret(&self, triggers: Option<&Triggers>, pipeline: Option<&str>) -> bool {
        let secret =
            self.lookout.repositories.credentials.for_controller(hook_credential(triggers), pipeline).await;
        secret.err().is_none_or(|failure| failure.outlook != Outlook::Final)
    }
}
