//! Compares a repository with what its jobs last saw, and orders a build for each head that has moved.

use std::collections::HashSet;

use anyhow::{Context, bail};
use bailey_api::{Branch, Cause, GitSource, Multibranch, Pipeline, conditions};
use kube::ResourceExt;
use tokio::sync::Semaphore;

use super::orders::{self, Order};
use crate::forge::{ForgeClient, Listing};
use crate::git::{MAX_CALLS, Repository};
use crate::heads::{self, Head, KnownHead, Selection};
use crate::source::{self, Source};
use crate::status::Reason;
use crate::store::{JobId, JobState};
use crate::{Controller, pipelines};

/// The condition that is there, and false, while branches, tags or pull requests are left out.
const COMPLETE: &str = "Complete";
/// Half of Git's calls are left to builds, however many repositories are slow to answer.
pub(super) static SCANS: Semaphore = Semaphore::const_new(MAX_CALLS / 2);

pub async fn scan(controller: &Controller, pipeline: &Pipeline, git: &GitSource) -> anyhow::Result<()> {
    // What happens meanwhile is found when it is enabled again.
    if pipeline.spec.disabled {
        pipelines::report_readiness(
            controller,
            pipeline,
            (Reason::Runnable, "It is disabled, so its repository is not read.".into()),
        )
        .await;
        return Ok(());
    }
    let Some(wanted) = &pipeline.spec.multibranch else {
        let _turn = SCANS.acquire().await?;
        let repository = source::open_for(controller, pipeline, git).await?;
        return scan_one(controller, &repository, pipeline, git).await;
    };
    let (name, hooked) = (pipeline.name_any(), &controller.signals.hooked);
    let is_hooked = hooked.remove(&name).is_some();
    let look = async {
        let jobs = controller.store.jobs_where(&name, |job| job.id.branch().is_some());
        let known: Vec<_> = jobs.into_iter().filter_map(|job| Some(job.head?.head)).collect();
        // A slow forge must hold up neither other scans nor the builds that need this repository.
        let requests = match wanted.pull_requests != Some(false) && pipeline.spec.forge.is_some() {
            true => Some(pull_requests(controller, pipeline, &known).await),
            false => None,
        };
        let _turn = SCANS.acquire().await?;
        let repository = source::open_for(controller, pipeline, git).await?;
        let scan = Scan { controller, repository: &repository, pipeline, git, is_hooked };
        scan.all(wanted, &known, requests).await
    };
    let outcome = look.await;
    // The next try stands for the hook too.
    if is_hooked && outcome.is_err() {
        hooked.insert(name);
    }
    outcome
}

async fn pull_requests(
    controller: &Controller,
    pipeline: &Pipeline,
    known: &[Head],
) -> anyhow::Result<Listing> {
    let forge = ForgeClient::of(controller, pipeline).await?.context("it has no spec.forge")?;
    let numbers = known.iter().filter_map(|head| heads::request_number(&head.name)).collect();
    Ok(forge.pull_requests(&numbers).await?)
}

async fn scan_one(
    controller: &Controller,
    repository: &Repository<'_>,
    pipeline: &Pipeline,
    git: &GitSource,
) -> anyhow::Result<()> {
    let job = JobId::Pipeline(pipeline.name_any());
    let head = heads::only(repository, git.branch.as_deref()).await?;
    let source = Source::at(repository, pipeline, git, head.clone()).await?;
    let Some(source) = source else {
        note(controller, &job, KnownHead { head: head.clone(), has_jenkinsfile: false }, false)?;
        bail!("{} has no file {}; set spec.git.path", head.name, git.path());
    };
    pipelines::learn(controller, &job, &source)?;
    // The first look only takes note, so that creating or moving a Pipeline deploys nothing.
    let follows = super::of(controller, &job).is_some_and(|triggers| triggers.follows_commits());
    let is_first = controller.store.job(&job).head.is_none();
    note(controller, &job, KnownHead { head, has_jenkinsfile: true }, follows && !is_first)?;
    pipelines::report_runnable(controller, pipeline, &source).await;
    if pipeline.status.as_ref().is_some_and(|status| conditions::find(&status.conditions, COMPLETE).is_some())
    {
        report_left_out(controller, &pipeline.name_any(), &[]).await;
    }
    Ok(())
}

/// One look at a multibranch Pipeline's repository.
struct Scan<'a> {
    controller: &'a Controller,
    repository: &'a Repository<'a>,
    pipeline: &'a Pipeline,
    git: &'a GitSource,
    is_hooked: bool,
}

impl Scan<'_> {
    async fn all(
        &self,
        wanted: &Multibranch,
        known: &[Head],
        requests: Option<anyhow::Result<Listing>>,
    ) -> anyhow::Result<()> {
        let Self { controller, pipeline, .. } = *self;
        let name = pipeline.name_any();
        let (Selection { heads, left_out }, mut outcome) = self.select(wanted, known, requests).await?;
        let current: HashSet<_> = heads.iter().map(|head| head.name.as_str()).collect();
        for job in controller.store.jobs_of(&name) {
            if job.branch().is_some_and(|branch| !current.contains(branch)) {
                controller.store.update_job(&job, |state| state.head = None)?;
            }
        }
        let mut branches = Vec::new();
        for head in heads {
            let job = JobId::new(&name, Some(&head.name));
            // One head that cannot be read does not keep the others from building.
            outcome = outcome.and(self.look_at(&job, head).await.with_context(|| job.to_string()));
            let known = controller.store.job(&job).head.filter(|known| known.has_jenkinsfile);
            branches.extend(known.map(|KnownHead { head, .. }| Branch {
                kind: head.kind(),
                name: head.name,
                title: head.pull_request.map(|request| request.title),
            }));
        }
        let summary =
            format!("Branches, tags and pull requests with a {}: {}.", self.git.path(), branches.len());
        pipelines::report_parameters(controller, &name).await;
        pipelines::report(controller, &name, |status| status.branches = branches).await;
        if outcome.is_ok() {
            let summary = [&[summary], &left_out[..]].concat().join(" ");
            pipelines::report_readiness(controller, pipeline, (Reason::Runnable, summary)).await;
        }
        report_left_out(controller, &name, &left_out).await;
        outcome
    }

    /// While the forge fails, branches are still built and pull requests stay as they were.
    async fn select(
        &self,
        wanted: &Multibranch,
        known: &[Head],
        requests: Option<anyhow::Result<Listing>>,
    ) -> anyhow::Result<(Selection, anyhow::Result<()>)> {
        let mut selection = Selection::default();
        selection.add_named(wanted, &self.repository.refs().await?, known);
        let (listing, outcome) = match requests {
            None => return Ok((selection, Ok(()))),
            Some(Ok(listing)) => (listing, Ok(())),
            Some(Err(error)) => (Listing::default(), Err(error.context("cannot list pull requests"))),
        };
        selection.add_requests(listing, known);
        Ok((selection, outcome))
    }

    async fn look_at(&self, job: &JobId, head: Head) -> anyhow::Result<()> {
        let Self { controller, repository, pipeline, git, is_hooked } = *self;
        let state = controller.store.job(job);
        let has_jenkinsfile = match state.head.filter(|known| known.has_jenkinsfile) {
            Some(known) if known.head.builds_like(&head) => true,
            // The commit stays new, so that its hook builds it even if that comes after this look.
            Some(_) if state.properties.skips_indexing && !is_hooked => return Ok(()),
            _ => {
                let source = Source::at(repository, pipeline, git, head.clone()).await?;
                source.as_ref().map(|source| pipelines::learn(controller, job, source)).transpose()?.is_some()
            }
        };
        Ok(note(controller, job, KnownHead { head, has_jenkinsfile }, has_jenkinsfile)?)
    }
}

async fn report_left_out(controller: &Controller, pipeline: &str, left_out: &[String]) {
    let condition = conditions::new(COMPLETE, false, "LeftOut", &left_out.join(" "), None);
    pipelines::report(controller, pipeline, |status| match left_out {
        [] => status.conditions.retain(|condition| condition.type_ != COMPLETE),
        _ => conditions::set(&mut status.conditions, condition),
    })
    .await;
}

/// Remembers where a head is. If it has moved and `builds`, that commit gets a build, unless it has just had one.
fn note(controller: &Controller, job: &JobId, seen: KnownHead, builds: bool) -> std::io::Result<()> {
    let latest = controller.store.history(job).first().and_then(|latest| latest.commit.clone());
    orders::place(controller, job, |state| {
        let cause = take_move(state, seen, latest.as_deref())?;
        builds.then(|| Order::new(job, &jiff::Timestamp::now().to_string(), cause))
    })
}

/// `latest` is the commit of the job's latest build.
fn take_move(state: &mut JobState, seen: KnownHead, latest: Option<&str>) -> Option<Cause> {
    let commit = seen.head.commit.clone();
    // An order that waits will be a later build, perhaps of another commit.
    let is_built = latest == Some(&commit) && state.orders.is_empty();
    match state.head.replace(seen.clone()).filter(|before| before.has_jenkinsfile) {
        Some(before) if before.head.builds_like(&seen.head) => None,
        Some(before) if is_built && before.head.commit != commit => None,
        Some(_) => Some(Cause::Commit { commit }),
        None if is_built => None,
        None => Some(Cause::Discovery { commit }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_force_push_back_to_a_built_commit_is_built_again_if_an_order_waits() {
        let at = |commit: &str| {
            let (name, reference) = ("main".into(), "refs/heads/main".into());
            KnownHead {
                head: Head { name, reference, commit: commit.into(), pull_request: None },
                has_jenkinsfile: true,
            }
        };
        let cause = |commit: &str| Cause::Commit { commit: commit.into() };
        let after = |orders| {
            take_move(
                &mut JobState { head: Some(at("02")), orders, ..JobState::default() },
                at("01"),
                Some("01"),
            )
        };
        assert_eq!(after(vec![]), None);
        assert_eq!(after(vec![Order::new(&JobId::OneOff, "push", cause("02"))]), Some(cause("01")));
    }
}
