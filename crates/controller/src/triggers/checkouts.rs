//! The repositories that a job's steps check out: where its builds had them, and whether they have moved.

use std::collections::BTreeSet;

use anyhow::Context;
use bailey_api::{BuildResult, Cause, Pipeline};
use bailey_pipeline::EarlierCheckout;
use bailey_record::{CheckedOut, Poll, Record};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use super::orders::{self, Order};
use crate::Controller;
use crate::credentials::{self, Scope};
use crate::git::Remote;
use crate::store::{JobId, JobState, RunId};
use crate::troubles::{self, Trouble};

const MAX_REMEMBERED: usize = 100;

/// One branch of one repository, as the latest build that checked it out had it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KnownCheckout {
    checkout: CheckedOut,
    number: i64,
    successful_commit: Option<String>,
    /// What the last poll found.
    seen: BTreeSet<String>,
}

impl KnownCheckout {
    pub fn earlier(self) -> EarlierCheckout {
        let CheckedOut { url, branch, commit, .. } = self.checkout;
        EarlierCheckout { url, branch, commit, successful_commit: self.successful_commit }
    }
}

pub fn remember_checkouts(controller: &Controller, id: &RunId, record: &Record, result: BuildResult) {
    let remembered = record.checkouts().and_then(|checkouts| {
        if !checkouts.is_empty() && id.job != JobId::OneOff {
            controller
                .store
                .update_job(&id.job, |job| remember(&mut job.checkouts, id.number, checkouts, result))?;
        }
        Ok(())
    });
    if let Err(error) = remembered {
        tracing::warn!(build = %id, %error, "could not note what a build checked out");
    }
}

fn remember(known: &mut Vec<KnownCheckout>, number: i64, checkouts: Vec<CheckedOut>, result: BuildResult) {
    // A build's pod says what it found, and is not trusted.
    let is_sound = |it: &CheckedOut| {
        let texts = [&it.url, &it.branch].into_iter().chain(it.poll.as_ref().map(|poll| &poll.refs));
        it.commit.len() <= 64
            && hex::decode(&it.commit).is_ok()
            && texts.map(String::len).sum::<usize>() <= 2000
    };
    for checkout in checkouts.into_iter().filter(is_sound) {
        let same =
            |it: &KnownCheckout| (&it.checkout.url, &it.checkout.branch) == (&checkout.url, &checkout.branch);
        if known.iter().any(|it| same(it) && it.number > number) {
            continue;
        }
        let before = known.iter().position(same).map(|index| known.remove(index));
        let (successful, seen) =
            before.map(|before| (before.successful_commit, before.seen)).unwrap_or_default();
        let successful_commit =
            (result == BuildResult::Success).then(|| checkout.commit.clone()).or(successful);
        known.insert(0, KnownCheckout { checkout, number, successful_commit, seen });
        known.truncate(MAX_REMEMBERED);
    }
}

/// Those of the latest build that had any.
fn polled(job: &JobState) -> impl Iterator<Item = (&CheckedOut, &Poll)> {
    let latest = job.checkouts.iter().map(|known| known.number).max();
    let current = job.checkouts.iter().filter(move |known| Some(known.number) == latest);
    current.filter_map(|known| Some((&known.checkout, known.checkout.poll.as_ref()?)))
}

/// The addresses that a Pipeline's hooks may name besides its own.
pub fn polled_urls(controller: &Controller, pipeline: &str) -> Vec<String> {
    let jobs = controller.store.jobs_where(pipeline, |job| !job.checkouts.is_empty());
    jobs.iter().flat_map(polled).map(|(checkout, _)| checkout.url.clone()).collect()
}

/// Orders a build of each of a Pipeline's jobs that follows commits, if one of its repositories has a new one.
pub async fn poll_checkouts(controller: &Controller, pipeline: &Pipeline) {
    for job in controller.store.jobs_of(&pipeline.name_any()) {
        poll(controller, &job).await;
    }
}

async fn poll(controller: &Controller, job: &JobId) {
    let state = controller.store.job(job);
    // A multibranch Pipeline's own `pollSCM` is only for its branches' heads.
    let triggers = super::of(controller, job)
        .map(|triggers| if job.branch().is_some() { state.properties.triggers.clone() } else { triggers });
    let mut failure = None;
    if triggers.is_some_and(|triggers| triggers.follows_commits()) {
        for (checkout, poll) in polled(&state) {
            let outcome = poll_one(controller, &state, checkout, poll).await;
            failure = failure.or(outcome.with_context(|| format!("cannot poll {}", checkout.url)).err());
        }
    }
    troubles::note(controller, job, Trouble::NotPolled, failure.map(|error| format!("{error:#}")));
}

async fn poll_one(
    controller: &Controller,
    job: &JobState,
    checkout: &CheckedOut,
    poll: &Poll,
) -> anyhow::Result<()> {
    let head = job.head.as_ref().map(|known| &known.head);
    let pipeline = controller.pipeline_of(&job.id).context("its Pipeline is gone")?;
    // A Jenkinsfile chose the address, so this has a build's rights and not the controller's.
    let scope = Scope {
        pipeline: job.id.pipeline().map(Into::into),
        branch: head.map(|head| head.scope_name().into()),
        is_untrusted: head.is_some_and(|head| head.trusted_stand_in(&pipeline).is_some()),
    };
    let credential = match &poll.credentials_id {
        Some(id) => {
            Some(credentials::for_build(controller, id, &scope).await.map_err(anyhow::Error::msg)?.value)
        }
        None => None,
    };
    let remote = Remote {
        url: checkout.url.clone(),
        credential_id: poll.credentials_id.clone(),
        credential,
        known_hosts: controller.settings().known_hosts,
    };
    let _turn = super::scan::SCANS.acquire().await?;
    let tips = controller.git.open(&remote).await?.tips(&poll.refs).await?;
    // A build that has yet to start will check out the latest.
    let is_waiting = super::waiting_causes(controller, &job.id).iter().any(|cause| cause.commit().is_some());
    Ok(orders::place(controller, &job.id, |state| {
        let found = take_new(&mut state.checkouts, checkout, tips).filter(|_| !is_waiting)?;
        // A scan sees to the Pipeline's own branch, by whatever address a step knows it.
        let commit = match &state.head {
            Some(own) if own.head.commit == found => return None,
            Some(own) => own.head.commit.clone(),
            None => found,
        };
        Some(Order::new(&job.id, &jiff::Timestamp::now().to_string(), Cause::Commit { commit }))
    })?)
}

/// One of the `tips` that neither the last poll found nor a build has had.
fn take_new(known: &mut [KnownCheckout], polled: &CheckedOut, tips: BTreeSet<String>) -> Option<String> {
    let same_repository =
        || known.iter().filter(|it| it.checkout.url == polled.url && it.checkout.poll == polled.poll);
    let is_old =
        |tip: &String| same_repository().any(|it| it.checkout.commit == *tip || it.seen.contains(tip));
    let new = tips.iter().find(|tip| !is_old(tip)).cloned();
    for it in known.iter_mut().filter(|it| it.checkout.url == polled.url && it.checkout.poll == polled.poll) {
        it.seen = if it.checkout.branch == polled.branch { tips.clone() } else { BTreeSet::new() };
    }
    new
}

#[cfg(test)]
mod tests {
    use BuildResult::{Failure, Success};

    use super::*;

    fn at(branch: &str, commit: &str) -> CheckedOut {
        let poll = Some(Poll { refs: format!("refs/heads/{branch}"), credentials_id: None });
        CheckedOut { url: "url".into(), branch: format!("origin/{branch}"), commit: commit.into(), poll }
    }

    #[test]
    fn a_branch_has_the_commits_of_its_latest_build_and_of_its_latest_success() {
        let mut job = JobState::default();
        for (number, commit, result) in
            [(1, "01", Success), (3, "03", Failure), (2, "02", Failure), (5, "--no", Success)]
        {
            remember(&mut job.checkouts, number, vec![at("main", commit)], result);
        }
        remember(&mut job.checkouts, 6, vec![at("other", "06")], Success);
        let main = job.checkouts[1].clone().earlier();
        assert_eq!((&*main.commit, main.successful_commit.as_deref()), ("03", Some("01")));
        assert_eq!(polled(&job).map(|(_, poll)| &poll.refs).collect::<Vec<_>>(), ["refs/heads/other"]);
    }

    #[test]
    fn a_commit_is_new_once_and_again_when_a_force_push_brings_it_back() {
        let mut known = Vec::new();
        remember(&mut known, 1, vec![at("main", "01")], Success);
        let poll =
            |known: &mut Vec<_>, tip: &str| take_new(known, &at("main", ""), [tip.into()].into()).is_some();
        assert_eq!(["01", "02", "02"].map(|tip| poll(&mut known, tip)), [false, true, false]);
        remember(&mut known, 2, vec![at("main", "02")], Success);
        assert_eq!(["02", "01", "01"].map(|tip| poll(&mut known, tip)), [false, true, false]);
    }
}
