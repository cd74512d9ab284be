//! Finds what a Pipeline builds: a head, and the Jenkinsfile there.

use anyhow::Context;
use bailey_api::{GitSource, Multibranch, Pipeline};
use bailey_core::{BRANCHES, Checkout, Head, Merge, Source};
use bailey_record::Changes;

use crate::git::{Repository, Tip};

/// The head of a Pipeline that builds one branch, which is fetched on the way.
pub async fn only_head(repository: &Repository<'_>, branch: Option<&str>) -> anyhow::Result<Head> {
    // In full, since Git would take a tag of the same name first.
    let reference = match branch {
        Some(full) if full.starts_with("refs/") => full.into(),
        Some(branch) => format!("{BRANCHES}{branch}"),
        None => format!("{BRANCHES}{}", repository.default_branch().await?),
    };
    Ok(Head::at(&reference, &repository.fetch(&reference).await?))
}

/// The Jenkinsfile of one head of a Pipeline, as far as that is known without a merge. Nothing if there is none.
pub async fn source_at(
    repository: &Repository<'_>,
    pipeline: &Pipeline,
    git: &GitSource,
    head: Head,
) -> anyhow::Result<Option<Source>> {
    repository.follow(&head);
    if head.trusted_stand_in(pipeline).is_none() {
        repository.ensure(&head.commit, &head.reference).await?;
        let own = read(repository, pipeline, git, &head, &head.commit, None).await?;
        // A pull request that is older than the Jenkinsfile gets it from the merge.
        if own.is_some() || !merges(pipeline) {
            return Ok(own);
        }
    }
    let Some(request) = &head.pull_request else { return Ok(None) };
    read(repository, pipeline, git, &head, &repository.fetch(&request.target_reference()).await?, None).await
}

/// The Jenkinsfile that a build runs. If it builds a merge, the pack of that one's new objects comes with it.
///
/// `target` is where a pull request's target is now.
pub async fn source_to_build(
    repository: &Repository<'_>,
    pipeline: &Pipeline,
    git: &GitSource,
    head: &Head,
    target: Option<Tip<'_>>,
) -> anyhow::Result<(Source, Option<Vec<u8>>)> {
    repository.ensure(&head.commit, &head.reference).await?;
    let (merge, pack) = match target.filter(|_| merges(pipeline)) {
        Some(target) => {
            let merged =
                repository.merge(Tip { commit: &head.commit, reference: &head.reference }, target).await;
            merged
                .context("cannot merge it with its target; a job admin can set pullRequestStrategy to Head")?
                .unzip()
        }
        None => (None, None),
    };
    let trusted = match (target.filter(|_| head.trusted_stand_in(pipeline).is_some()), &merge) {
        (Some(target), _) => target.commit,
        (None, Some(merge)) => &merge.commit,
        (None, None) => &head.commit,
    };
    let source = read(repository, pipeline, git, head, trusted, merge.clone()).await?;
    let missing = || format!("{} has no such file; add it there, or correct spec.git.path", head.name);
    Ok((source.with_context(missing)?, pack))
}

fn merges(pipeline: &Pipeline) -> bool {
    pipeline.spec.multibranch.as_ref().is_some_and(Multibranch::merges)
}

async fn read(
    repository: &Repository<'_>,
    pipeline: &Pipeline,
    git: &GitSource,
    head: &Head,
    trusted_commit: &str,
    merge: Option<Merge>,
) -> anyhow::Result<Option<Source>> {
    let Some(script) = repository.file(trusted_commit, git.path()).await? else { return Ok(None) };
    let checkout = Checkout {
        url: git.url.clone(),
        credentials_id: git.credentials_id.clone(),
        head: head.clone(),
        merge,
        is_relayed: true,
        trusted_commit: trusted_commit.into(),
        is_untrusted: head.trusted_stand_in(pipeline).is_some(),
        previous_commit: None,
        previous_successful_commit: None,
        changes: Changes::default(),
    };
    Ok(Some(Source { script, file_name: git.path().into(), checkout: Some(checkout), rerun: None }))
}
