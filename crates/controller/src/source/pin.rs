//! Settles, once for each build, which Jenkinsfile it runs and which commit it builds.

use anyhow::{Context, bail, ensure};
use bailey_api::{Build, GitSource, Pipeline, Validate};
use bailey_record::{Changes, Record};

use super::Source;
use super::earlier::Earlier;
use crate::git::{Base, Repository, Tip};
use crate::heads::{self, Head};
use crate::runs::{self, Ending, Run};
use crate::store::{JobId, RunId, files};
use crate::{Controller, pipelines, retry};

/// The record keeps changes in the order of their sources, and those that steps find count from 1.
const OWN_CHANGES: u64 = 0;
/// How many of a job's latest commits its repository's copy holds on to.
const KEPT_COMMITS: i64 = 8;

/// The build's Jenkinsfile. It is kept with the build, so that a resumed one runs the same text.
pub async fn pinned(controller: &Controller, run: &Run, record: &Record) -> Result<Source, Ending> {
    let path = record.dir().join("source.json");
    let pin = async {
        if let Some(source) = files::read(&path)? {
            return anyhow::Ok(source);
        }
        let source = tokio::select! {
            source = read(controller, run, record) => source?,
            abort = run.aborted() => bail!(abort),
        };
        tokio::task::block_in_place(|| files::write(&path, &source)).map_err(bailey_record::Error::from)?;
        Ok(source)
    };
    let source = pin.await.map_err(Ending::from)?;
    run.update(|status| {
        status.commit = source.checkout.as_ref().map(|checkout| checkout.head.commit.clone())
    });
    Ok(source)
}

async fn read(controller: &Controller, run: &Run, record: &Record) -> anyhow::Result<Source> {
    let build = run.build();
    build.validate()?;
    let Some(name) = &build.spec.pipeline else { return Ok(Source::inline(build.spec.script.as_deref())) };
    // Not from the cache: a build that follows an edit must run the edit.
    let pipeline = retry::until_answered(|| controller.pipelines.api.get_opt(name)).await?;
    let pipeline = pipeline.with_context(|| format!("there is no Pipeline named {name}"))?;
    pipeline.validate()?;
    ensure!(!pipeline.spec.disabled, "Pipeline {name} is disabled; a job admin can unset spec.disabled");
    match (&pipeline.spec.multibranch, &build.spec.branch) {
        (Some(_), None) => bail!("Pipeline {name} is multibranch; name one of its status.branches"),
        (None, Some(_)) => bail!("Pipeline {name} is not multibranch; leave the branch out"),
        _ => {}
    }
    let Some(git) = &pipeline.spec.git else { return Ok(Source::inline(pipeline.spec.script.as_deref())) };
    let fetched = fetch(controller, run, &build, &pipeline, git).await;
    let source = fetched.with_context(|| format!("cannot read {} from {}", git.path(), git.url))?;
    if let Some(checkout) = &source.checkout {
        record.set_changes(OWN_CHANGES, &checkout.changes.commits)?;
        if let Some(gap) = &checkout.changes.unlisted.gap {
            record.log().note_once(OWN_CHANGES, None, &format!("Not all changes are known: {gap}"))?;
        }
    }
    if pipeline.spec.multibranch.is_none() {
        pipelines::report_runnable(controller, &pipeline, &source).await;
    }
    Ok(source)
}

async fn fetch(
    controller: &Controller,
    run: &Run,
    build: &Build,
    pipeline: &Pipeline,
    git: &GitSource,
) -> anyhow::Result<Source> {
    let repository = super::open_for(controller, pipeline, git).await?;
    let head = head_to_build(controller, &repository, build, git).await?;
    let missing = format!("{} has no such file; set spec.git.path", head.name);
    let mut source = Source::at(&repository, pipeline, git, head.clone()).await?.context(missing)?;
    repository.ensure(&head.commit, &head.reference).await?;
    repository.keep(&head.commit, &format!("{} {}", run.id.job, run.id.number % KEPT_COMMITS)).await?;
    let was_superseded = |number| {
        let build = controller.store.read(&RunId { number, ..run.id.clone() }).ok().flatten();
        build.and_then(|build| build.status?.message).is_some_and(|reason| runs::is_supersession(&reason))
    };
    let earlier = Earlier::among(&controller.store.history(&run.id.job), run.id.number, was_superseded);
    if let Some(checkout) = &mut source.checkout {
        checkout.changes = changes(&repository, &head, &earlier).await?;
        (checkout.previous_commit, checkout.previous_successful_commit) =
            (earlier.previous, earlier.successful);
    }
    Ok(source)
}

/// A pull request's changes are all that its target lacks, and a branch's those since its previous build.
async fn changes(repository: &Repository<'_>, head: &Head, earlier: &Earlier) -> anyhow::Result<Changes> {
    let tip = Tip { commit: &head.commit, reference: &head.reference };
    Ok(match (&head.pull_request, &earlier.baseline) {
        (Some(request), previous) => {
            let reference = &request.target_reference();
            let target = Tip { commit: &repository.fetch(reference).await?, reference };
            let built: Vec<_> = previous.iter().chain(&earlier.since).cloned().collect();
            repository.changes(tip, Base::Target(target), &built).await
        }
        (None, Some(previous)) => repository.changes(tip, Base::Built(previous), &earlier.since).await,
        (None, None) if earlier.is_first_build => Changes::default(),
        (None, None) => Changes::unknown("no earlier build has finished with a commit to compare with"),
    })
}

/// The commit that a trigger found, or else the branch's latest.
async fn head_to_build(
    controller: &Controller,
    repository: &Repository<'_>,
    build: &Build,
    git: &GitSource,
) -> anyhow::Result<Head> {
    let job = controller.store.job(&JobId::of(build));
    let found = runs::ordered_commit(build, &job.properties);
    let mut head = match &build.spec.branch {
        None => heads::only(repository, git.branch.as_deref()).await?,
        Some(branch) => {
            let mut head = job
                .head
                .with_context(|| format!("{branch} is not one of the Pipeline's status.branches"))?
                .head;
            if found.is_none() {
                head.commit = repository.fetch(&head.reference).await?;
            }
            head
        }
    };
    head.commit = found.unwrap_or(head.commit);
    Ok(head)
}
