//! Looks after each Organization: gives its repositories their Pipelines, and says how that went.

mod children;
mod survey;

use std::sync::Arc;
use std::time::Duration;

use bailey_api::{Organization, Validate, conditions};
use bailey_cluster::{Cache, replace_status, retry};
use bailey_core::{Engine, Readiness, Reason, ready};
use bailey_jobs::{Jobs, Repositories, Subject};
use kube::ResourceExt;
use tokio::time::{Instant, timeout_at};

use self::survey::Survey;
use crate::tending::{Retry, each_version};

/// Hooks tell of new repositories sooner.
const INTERVAL: Duration = Duration::from_mins(15);

pub struct Keeper {
    pub organizations: Arc<Cache<Organization>>,
    pub jobs: Arc<Jobs>,
    pub repositories: Arc<Repositories>,
    pub engine: Arc<dyn Engine>,
}

impl Keeper {
    pub async fn run(self) {
        let keeper = Arc::new(self);
        each_version(&keeper.organizations, |organization| keeper.clone().tend(organization)).await;
    }

    async fn tend(self: Arc<Self>, organization: Arc<Organization>) {
        let refusal = match organization.validate() {
            Err(problems) => Some((Reason::Invalid, problems.to_string())),
            Ok(()) => self
                .engine
                .objection(&organization.pipeline("any").spec)
                .map(|it| (Reason::Unsupported, it.into())),
        };
        let mut requests = self.jobs.signals.scan_requests(Subject::Organization(organization.name_any()));
        let mut survey = Survey::new(&organization, &self.jobs.pipelines, &self.repositories);
        let mut retry = Retry::default();
        loop {
            let look = async {
                let readiness = match refusal.clone() {
                    Some(refusal) => refusal,
                    None => survey.of_all().await,
                };
                self.report(&organization, readiness.clone(), survey.count()).await;
                readiness
            };
            let readiness = requests.answer(look).await;
            let due =
                Instant::now() + retry.pause_after(readiness.0 == Reason::Unreadable).unwrap_or(INTERVAL);
            while let Ok(Some(mentioned)) = timeout_at(due, requests.next()).await {
                let _looking = requests.looking();
                if refusal.is_none() && survey.of_some(&mentioned).await {
                    self.report(&organization, readiness.clone(), survey.count()).await;
                }
            }
        }
    }

    async fn report(&self, organization: &Organization, readiness: Readiness, pipelines: usize) {
        let name = organization.name_any();
        let before = self.organizations.get(&name).and_then(|it| it.status.clone()).unwrap_or_default();
        let mut status = before.clone();
        status.pipelines = pipelines.try_into().unwrap_or(i32::MAX);
        conditions::set(&mut status.conditions, ready(readiness, organization.metadata.generation));
        let uid = organization.uid().unwrap_or_default();
        let write = || replace_status(&self.organizations.api, &name, &uid, &status);
        if status != before
            && let Err(error) = retry::until_answered(write).await
        {
            tracing::warn!(organization = name, %error, "could not write an Organization's status");
        }
    }
}
