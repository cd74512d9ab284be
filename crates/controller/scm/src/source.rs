//! Finds what a Pipeline builds: a head, and the Jenkinsfile there.

use bailey_api::{GitSource, Pipeline};
use bailey_core::{BRANCHES, Checkout, Head, Source};
use bailey_record::Changes;

use crate::git::Repository;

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

/// The Jenkinsfile that runs for one head of a Pipeline, or nothing if there is none.
pub async fn source_at(
    repository: &Repository<'_>,
    pipeline: &Pipeline,
    git: &GitSource,
    head: Head,
) -> anyhow::Result<Option<Source>> {
    let stand_in = head.trusted_stand_in(pipeline);
    let trusted_commit = match &stand_in {
        Some(target) => repository.fetch(target).await?,
        None => repository.ensure(&head.commit, &head.reference).await.map(|()| head.commit.clone())?,
    };
    let Some(script) = repository.file(&trusted_commit, git.path()).await? else { return Ok(None) };
    let checkout = Checkout {
        url: git.url.clone(),
        credentials_id: git.credentials_id.clone(),
        head,
        trusted_commit,
        is_untrusted: stand_in.is_some(),
        previous_commit: None,
        previous_successful_commit: None,
        changes: Changes::default(),
    };
    Ok(Some(Source { script, file_name: git.path().into(), checkout: Some(checkout) }))
}
