//! Compares a repository with what its jobs last saw, and orders a build for each head that has moved.

use std::collections::{BTreeMap, HashSet};
use std::io;

use anyhow::{Context, bail};
use bailey_api::{Branch, GitSource, Multibranch, Origin, Pipeline, parameter, script};
use bailey_core::{BRANCHES, Engine, Failure, Head, JobId, KnownHead, Source, request_number};
use bailey_jobs::Jobs;
use bailey_scm::{Listing, Repository, Selection, Skip, only_head, reason_to_skip, source_at};
use bailey_store::{JobState, Order, Skipped, Store};
use kube::ResourceExt;

use super::lookout::Lookout;
use crate::commit_statuses::{report_departure, report_skipped};

/// What a look has found. Its Pipeline is told once the repository is free for others again.
pub enum Found {
    Jenkinsfile(Box<Source>),
    Branches {
        branches: Vec<Branch>,
        /// A sentence for each reason why some are not among them.
        left_out: Vec<String>,
        /// Why there are none, if that is so.
        lack: Option<String>,
        default_branch: Option<String>,
        /// The first head that could not be read, or the forge's failure.
        outcome: anyhow::Result<()>,
    },
}

/// What follows if a head has moved.
#[derive(Clone, Copy)]
enum Answer {
    Nothing,
    Build,
    Skip(Skip),
}

/// One look at a Pipeline's repository.
pub struct Scanner<'a> {
    pub lookout: &'a Lookout,
    pub pipeline: &'a Pipeline,
    pub git: &'a GitSource,
}

impl Scanner<'_> {
    pub async fn scan(&self) -> anyhow::Result<Found> {
        let Some(wanted) = &self.pipeline.spec.multibranch else { return self.one_branch().await };
        let (name, hooked) = (self.pipeline.name_any(), &self.lookout.jobs.signals.hooked);
        let is_hooked = hooked.remove(&name).is_some();
        let found = self.all_branches(wanted, is_hooked).await;
        // The next try stands for the hook too.
        if is_hooked && !matches!(found, Ok(Found::Branches { outcome: Ok(()), .. })) {
            hooked.insert(name);
        }
        found
    }

    async fn one_branch(&self) -> anyhow::Result<Found> {
        let Self { lookout: Lookout { jobs, repositories, engine, outbox, scans, .. }, pipeline, git } =
            *self;
        let _turn = scans.acquire().await?;
        let repository = repositories.open_for(pipeline, git).await?;
        let job = JobId::Pipeline(pipeline.name_any());
        let head = only_head(&repository, git.branch.as_deref()).await?;
        let Some(source) = source_at(&repository, pipeline, git, head.clone()).await? else {
            note(jobs, &job, KnownHead { head: head.clone(), has_jenkinsfile: false }, Answer::Nothing)?;
            bail!("{} has no file {}; set spec.git.path", head.name, git.path());
        };
        learn(&jobs.store, &**engine, &job, &source)?;
        // The first look only takes note, so that creating or moving a Pipeline deploys nothing.
        let follows = jobs.triggers(&job).is_some_and(|triggers| triggers.follows_commits());
        let answer = match jobs
            .store
            .job(&job)
            .head
            .filter(|before| follows && !(before.has_jenkinsfile && before.head.builds_like(&head)))
        {
            Some(before) => self.answer_to(&repository, &head, Some(&before)).await?,
            None => Answer::Nothing,
        };
        note(jobs, &job, KnownHead { head, has_jenkinsfile: true }, answer)?;
        report_skipped(outbox, jobs, &job);
        Ok(Found::Jenkinsfile(source.into()))
    }

    /// While the forge fails, branches are still built and pull requests stay as they were.
    async fn all_branches(&self, wanted: &Multibranch, is_hooked: bool) -> anyhow::Result<Found> {
        let (store, name) = (&self.lookout.jobs.store, self.pipeline.name_any());
        let known = store.jobs_where(&name, |job| job.id.branch().is_some());
        let known: Vec<_> = known.into_iter().filter_map(|job| Some(job.head?.head)).collect();
        // A slow forge must hold up neither other scans nor the builds that need this repository.
        let (listing, mut outcome) = match self.pull_requests(wanted, &known).await {
            Ok(listing) => (listing, Ok(())),
            Err(failure) => {
                (Some(Listing::default()), Err(failure.context("cannot list pull requests").into()))
            }
        };
        let _turn = self.lookout.scans.acquire().await?;
        let repository = self.lookout.repositories.open_for(self.pipeline, self.git).await?;
        let mut selection = Selection::default();
        let refs = repository.refs().await?;
        selection.add_named(wanted, &refs, &known);
        listing.into_iter().for_each(|listing| selection.add_requests(listing, &known));
        if wanted.rebuild_when_target_moves {
            selection.follow_targets(&refs);
        }
        let mut resting = selection.branches_with_requests();
        resting.retain(|_| wanted.skip_branches_with_pull_requests);
        if !resting.is_empty() {
            resting.remove(&format!("{BRANCHES}{}", repository.default_branch().await?));
        }

        let current: HashSet<_> = selection.heads.iter().map(|head| head.name.as_str()).collect();
        for job in store.jobs_of(&name) {
            if job.branch().is_some_and(|branch| !current.contains(branch)) {
                store.update_job(&job, |state| state.head = None)?;
            }
        }
        let (mut branches, chosen) = (Vec::new(), selection.heads.len());
        let has_other_heads = known.len() != chosen || known.iter().any(|it| !current.contains(&*it.name));
        for head in selection.heads {
            let job = JobId::new(&name, Some(&head.name));
            // Its commit stays new, so that it is built if the pull request is closed.
            if head.pull_request.is_some() || !resting.contains(&head.reference) {
                // One head that cannot be read does not keep the others from building.
                let looked = self.look_at(&repository, &job, head, is_hooked).await;
                outcome = outcome.and(looked.with_context(|| job.to_string()));
            }
            let known = store.job(&job).head.filter(|known| known.has_jenkinsfile);
            branches.extend(known.map(|KnownHead { head, .. }| Branch {
                kind: head.kind(),
                name: head.name,
                title: head.pull_request.map(|request| request.title),
                last_build: None,
            }));
        }
        store
            .jobs_of(&name)
            .iter()
            .for_each(|job| report_skipped(&self.lookout.outbox, &self.lookout.jobs, job));
        for head in known.iter().filter(|head| head.pull_request.is_some()) {
            report_departure(
                &self.lookout.outbox,
                &self.lookout.jobs,
                &JobId::new(&name, Some(&head.name)),
                &head.commit,
            );
        }
        let lack = branches.is_empty().then(|| explain_lack(&refs, chosen, self.git.path()));
        // It seldom changes, and a push's build is waiting for the repository.
        let is_worth_asking = branches.len() > 1 && (has_other_heads || !is_hooked);
        let default_branch = if is_worth_asking { repository.default_branch().await.ok() } else { None };
        Ok(Found::Branches { branches, left_out: selection.left_out, lack, default_branch, outcome })
    }

    /// Nothing if the Pipeline builds none.
    async fn pull_requests(&self, wanted: &Multibranch, known: &[Head]) -> Result<Option<Listing>, Failure> {
        if wanted.pull_requests == Some(false) {
            return Ok(None);
        }
        let Some(forge) = self.lookout.repositories.forge(self.pipeline).await? else { return Ok(None) };
        let numbers = known.iter().filter_map(|head| request_number(&head.name)).collect();
        forge.pull_requests(&numbers).await.map(Some)
    }

    async fn look_at(
        &self,
        repository: &Repository<'_>,
        job: &JobId,
        head: Head,
        is_hooked: bool,
    ) -> anyhow::Result<()> {
        let Self { lookout: Lookout { jobs, builds, engine, .. }, pipeline, git } = *self;
        let state = jobs.store.job(job);
        let before = state.head.filter(|known| known.has_jenkinsfile);
        let (has_jenkinsfile, answer) = match &before {
            Some(known) if known.head.builds_like(&head) => (true, Answer::Nothing),
            // The commit stays new, so that its hook builds it even if that comes after this look.
            Some(_) if state.properties.skips_indexing && !is_hooked => return Ok(()),
            // A build that has yet to start will merge with the target's latest commit.
            Some(known)
                if known.head.is_same_proposal(&head)
                    && builds.waiting_origins(job).iter().any(|it| it.commit() == Some(&head.commit)) =>
            {
                (true, Answer::Nothing)
            }
            _ => match source_at(repository, pipeline, git, head.clone()).await? {
                Some(source) => {
                    learn(&jobs.store, &**engine, job, &source)?;
                    (true, self.answer_to(repository, &head, before.as_ref()).await?)
                }
                None => (false, Answer::Nothing),
            },
        };
        Ok(note(jobs, job, KnownHead { head, has_jenkinsfile }, answer)?)
    }

    async fn answer_to(
        &self,
        repository: &Repository<'_>,
        head: &Head,
        before: Option<&KnownHead>,
    ) -> anyhow::Result<Answer> {
        let before = before.map(|known| &known.head);
        Ok(reason_to_skip(repository, self.pipeline, self.git, head, before)
            .await?
            .map_or(Answer::Build, Answer::Skip))
    }
}

/// Why nothing is built of a repository with these `refs`, of which the Pipeline has `chosen` some.
fn explain_lack(refs: &BTreeMap<String, String>, chosen: usize, path: &str) -> String {
    let names = Vec::from_iter(refs.keys().filter_map(|name| name.strip_prefix(BRANCHES)));
    match (chosen, &names[..names.len().min(5)]) {
        (0, []) => "The repository has no branches.".into(),
        (0, some) => format!(
            "The patterns in spec.multibranch match none of the repository's branches, which include: {}.",
            some.join(", ")
        ),
        _ => format!("No branch has a file {path}; push one, or correct spec.git.path."),
    }
}

/// Notes what a Jenkinsfile plainly declares, so that its parameters and triggers need no first build.
pub fn learn(store: &Store, engine: &dyn Engine, job: &JobId, source: &Source) -> io::Result<()> {
    let (parameters, triggers) = (script::parameters(&source.script), script::triggers(&source.script));
    store.update_job(job, |job| {
        let learnt = if triggers.is_some() { &[][..] } else { &job.properties.parameters };
        job.properties.parameters = parameter::combine(parameters, learnt);
        if let Some(triggers) = triggers.filter(|_| !engine.runs_triggers()) {
            job.properties.triggers = triggers;
        }
    })
}

/// Remembers where a head is. If it has moved, that commit gets the `answer`, unless it has just had a build.
fn note(jobs: &Jobs, job: &JobId, seen: KnownHead, answer: Answer) -> std::io::Result<()> {
    let latest = jobs.store.latest_of_head(job).and_then(|latest| latest.commit);
    let (commit, is_request) = (seen.head.commit.clone(), seen.head.pull_request.is_some());
    jobs.place_order(job, |state| {
        state.skipped.take_if(|skipped| skipped.commit != commit);
        let cause = take_move(state, seen, latest.as_deref())?;
        match answer {
            Answer::Nothing => None,
            Answer::Build => {
                state.skipped = None;
                Some(Order::new(job, &jiff::Timestamp::now().to_string(), cause))
            }
            Answer::Skip(skip) => {
                let follows_builds = !is_request || skip == Skip::Asked;
                state.skipped =
                    Some(Skipped { commit, reason: skip.reason().into(), follows_builds, told: None });
                None
            }
        }
    })
}

/// `latest` is the commit of the job's latest build.
fn take_move(state: &mut JobState, seen: KnownHead, latest: Option<&str>) -> Option<Origin> {
    let commit = seen.head.commit.clone();
    // An order that waits will be a later build, perhaps of another commit.
    let is_built = latest == Some(&commit) && state.orders.is_empty();
    match state.head.replace(seen.clone()).filter(|before| before.has_jenkinsfile) {
        Some(before) if before.head.builds_like(&seen.head) => None,
        Some(before) if is_built && before.head.commit != commit => None,
        Some(_) => Some(Origin::Commit { commit }),
        // Another pull request may have spoken for the commit while this one was closed.
        None if is_built && seen.head.pull_request.is_none() => None,
        None => Some(Origin::Discovery { commit }),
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
        let cause = |commit: &str| Origin::Commit { commit: commit.into() };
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
