//! Settles, once for each build, which Jenkinsfile it runs and which commit it builds.

use anyhow::{Context, bail, ensure};
use bailey_api::{Build, GitSource, Pipeline, Validate};
use bailey_cluster::retry;
use bailey_core::{Head, Merge, Passwords, PullRequest, Run, RunId, Source, blocking, is_supersession};
use bailey_jobs::{Jobs, Repositories, reruns};
use bailey_record::{Changes, Record, WriterId, files};
use bailey_scm::{Base, Conflict, Repository, Tip, only_head, source_to_build};

use super::earlier::Earlier;
use super::{delay, rerun};

/// The record keeps changes in the order of their sources, and those that steps find count from 1.
const OWN_CHANGES: u64 = 0;
/// A fixed writer, so that a restart cannot repeat the line.
const MERGE_LINE: WriterId = WriterId::MAX - 3;
/// How many of a job's latest commits its repository's copy holds on to.
const KEPT_COMMITS: i64 = 8;

pub struct Pinner<'a> {
    pub jobs: &'a Jobs,
    pub repositories: &'a Repositories,
    pub passwords: &'a Passwords,
    pub run: &'a Run,
    pub record: &'a Record,
}

impl Pinner<'_> {
    /// The build's Jenkinsfile. It is kept with the build, so that a resumed one runs the same text.
    /// If it was read from Git just now, its Pipeline comes with it.
    pub async fn pinned(&self) -> anyhow::Result<(Source, Option<Pipeline>)> {
        let path = self.record.dir().join(Source::FILE);
        let (source, pipeline) = match files::read(&path)? {
            Some(source) => (source, None),
            None => {
                let (source, pipeline) = tokio::select! {
                    read = self.read() => read?,
                    abort = self.run.aborted() => bail!(abort),
                };
                blocking(|| files::write(&path, &source)).map_err(bailey_record::Error::from)?;
                (source, pipeline)
            }
        };
        let commit = source.checkout.as_ref().map(|checkout| checkout.head.commit.clone());
        self.run.update(|status| status.commit = commit);
        Ok((source, pipeline))
    }

    async fn read(&self) -> anyhow::Result<(Source, Option<Pipeline>)> {
        let build = self.run.build();
        build.validate()?;
        if let Some(earlier) = reruns::earlier(&build.spec) {
            return Ok((self.repeat(&earlier, &build).await?, None));
        }
        let Some(name) = &build.spec.pipeline else {
            return Ok((Source::inline(build.spec.script.as_deref()), None));
        };
        // Not from the cache: a build that follows an edit must run the edit.
        let pipeline = retry::until_answered(|| self.jobs.pipelines.api.get_opt(name)).await?;
        let pipeline = pipeline.with_context(|| format!("there is no Pipeline named {name}"))?;
        pipeline.validate()?;
        ensure!(!pipeline.spec.disabled, "Pipeline {name} is disabled; a job admin can unset spec.disabled");
        match (&pipeline.spec.multibranch, &build.spec.branch) {
            (Some(_), None) => bail!("Pipeline {name} is multibranch; name one of its status.branches"),
            (None, Some(_)) => bail!("Pipeline {name} is not multibranch; leave the branch out"),
            _ => {}
        }
        let Some(git) = &pipeline.spec.git else {
            return Ok((Source::inline(pipeline.spec.script.as_deref()), None));
        };
        let fetched = self.fetch(&build, &pipeline, git).await;
        let source = fetched.map_err(|error| match error.downcast::<Conflict>() {
            Ok(conflict) => conflict.into(),
            Err(error) => error.context(format!("cannot read {} from {}", git.path(), git.url)),
        })?;
        if let Some(checkout) = &source.checkout {
            if let Some((Merge { commit, target }, request)) =
                checkout.merge.as_ref().zip(checkout.head.pull_request.as_ref())
            {
                let note = format!(
                    "Merging {} at {target} into {} gives {commit}",
                    request.target, checkout.head.commit
                );
                self.record.log().append(MERGE_LINE, 0, None, format!("{note}\n").as_bytes())?;
            }
            self.record.set_changes(OWN_CHANGES, &checkout.changes.commits)?;
            if let Some(gap) = &checkout.changes.unlisted.gap {
                let note = format!("Not all changes are known: {gap}");
                self.record.log().note_once(OWN_CHANGES, None, &note)?;
            }
        }
        Ok((source, Some(pipeline)))
    }

    async fn repeat(&self, earlier: &RunId, build: &Build) -> anyhow::Result<Source> {
        let Self { jobs, passwords, record, .. } = *self;
        let pipeline = match &build.spec.pipeline {
            Some(name) => retry::until_answered(|| jobs.pipelines.api.get_opt(name)).await?,
            None => None,
        };
        let source = blocking(|| {
            rerun::prepare(&jobs.store, passwords, pipeline.as_ref(), (earlier, &build.spec), record)
        })?;
        source.checkout.iter().try_for_each(|it| record.set_changes(OWN_CHANGES, &it.changes.commits))?;
        Ok(source)
    }

    async fn fetch(&self, build: &Build, pipeline: &Pipeline, git: &GitSource) -> anyhow::Result<Source> {
        let (store, RunId { job, number }) = (&self.jobs.store, &self.run.id);
        let repository = self.repositories.open_for(pipeline, git).await?;
        let head = self.head_to_build(&repository, build, git).await?;
        let reference = head.pull_request.as_ref().map(PullRequest::target_reference);
        let mut target_commit = None;
        if let Some(reference) = &reference {
            // A conflict fails the head's check too.
            self.run.update(|status| status.commit = Some(head.commit.clone()));
            target_commit = Some(repository.fetch(reference).await?);
        }
        let target = target_commit
            .as_deref()
            .zip(reference.as_deref())
            .map(|(commit, reference)| Tip { commit, reference });
        let (mut source, pack) = source_to_build(&repository, pipeline, git, &head, target).await?;
        pack.into_iter().try_for_each(|pack| blocking(|| self.record.set_merge(&pack)))?;
        let merge = source.checkout.as_ref().and_then(|checkout| checkout.merge.as_ref());
        let built = merge.map_or(&head.commit, |merge| &merge.commit);
        repository.keep(built, &format!("{job} {}", number % KEPT_COMMITS)).await?;
        let was_superseded = |number| {
            let build = store.read(&RunId { job: job.clone(), number }).ok().flatten();
            build.and_then(|build| build.status?.message).is_some_and(|reason| is_supersession(&reason))
        };
        let earlier = Earlier::among(&store.history(job), *number, was_superseded);
        if let Some(checkout) = &mut source.checkout {
            checkout.changes = changes(&repository, &head, target, &earlier).await;
            (checkout.previous_commit, checkout.previous_successful_commit) =
                (earlier.previous, earlier.successful);
        }
        Ok(source)
    }

    /// The commit that a trigger found, or else the branch's latest.
    async fn head_to_build(
        &self,
        repository: &Repository<'_>,
        build: &Build,
        git: &GitSource,
    ) -> anyhow::Result<Head> {
        let job = self.jobs.store.job(&self.run.id.job);
        let found = delay::ordered_commit(build, &job.properties);
        let Some(branch) = &build.spec.branch else {
            let latest = only_head(repository, git.branch.as_deref()).await?;
            return Ok(Head { commit: found.unwrap_or(latest.commit), ..latest });
        };
        let known = job.head.with_context(|| {
            format!(
                "{branch} is not one of the Pipeline's status.branches, so it is closed, deleted or left out"
            )
        })?;
        repository.follow(&known.head);
        let commit = match found {
            Some(commit) => commit,
            None => repository.fetch(&known.head.reference).await?,
        };
        Ok(Head { commit, ..known.head })
    }
}

/// A pull request's changes are all that its target lacks, and a branch's those since its previous build.
async fn changes(
    repository: &Repository<'_>,
    head: &Head,
    target: Option<Tip<'_>>,
    earlier: &Earlier,
) -> Changes {
    let tip = Tip { commit: &head.commit, reference: &head.reference };
    match (target, &earlier.baseline) {
        (Some(target), previous) => {
            let built: Vec<_> = previous.iter().chain(&earlier.since).cloned().collect();
            repository.changes(tip, Base::Target(target), &built).await
        }
        (None, Some(previous)) => repository.changes(tip, Base::Built(previous), &earlier.since).await,
        (None, None) if earlier.is_first_build => Changes::default(),
        (None, None) => Changes::unknown("no earlier build has finished with a commit to compare with"),
    }
}
