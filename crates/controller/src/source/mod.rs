//! The Jenkinsfile that a build runs, and where it came from.

mod earlier;
mod library;
mod pin;

use anyhow::Context;
use bailey_api::{GitSource, Pipeline};
use bailey_record::Changes;
pub use library::{library, library_changes};
pub use pin::pinned;
use serde::{Deserialize, Serialize};

use crate::Controller;
use crate::credentials::Scope;
use crate::git::{Remote, Repository};
use crate::heads::Head;
use crate::store::JobId;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub script: String,
    pub file_name: String,
    pub checkout: Option<Checkout>,
}

/// What `checkout scm` checks out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    pub url: String,
    pub credentials_id: Option<String>,
    pub head: Head,
    /// The Jenkinsfile's commit: the head's own, or for an untrusted pull request its target's.
    pub trusted_commit: String,
    pub is_untrusted: bool,
    pub previous_commit: Option<String>,
    pub previous_successful_commit: Option<String>,
    #[serde(default)]
    pub changes: Changes,
}

impl Source {
    pub fn inline(script: Option<&str>) -> Self {
        Self { script: script.unwrap_or_default().into(), file_name: "Jenkinsfile".into(), checkout: None }
    }

    /// The Jenkinsfile that runs for one head of a Pipeline, or nothing if there is none.
    pub async fn at(
        repository: &Repository<'_>,
        pipeline: &Pipeline,
        git: &GitSource,
        head: Head,
    ) -> anyhow::Result<Option<Self>> {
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
        Ok(Some(Self { script, file_name: git.path().into(), checkout: Some(checkout) }))
    }

    /// Which credentials a build of this source may use.
    pub fn scope(&self, job: &JobId) -> Scope {
        Scope {
            pipeline: job.pipeline().map(Into::into),
            branch: self.checkout.as_ref().map(|checkout| checkout.head.scope_name().into()),
            is_untrusted: self.checkout.as_ref().is_some_and(|checkout| checkout.is_untrusted),
        }
    }

    /// Another file of the Jenkinsfile's commit.
    pub async fn read_beside(
        &self,
        controller: &Controller,
        path: &str,
        job: &JobId,
    ) -> anyhow::Result<String> {
        let checkout = self
            .checkout
            .as_ref()
            .context("the Jenkinsfile is inline, so there is no repository to read from")?;
        let repository =
            open(controller, &checkout.url, checkout.credentials_id.as_deref(), job.pipeline()).await?;
        repository.ensure(&checkout.trusted_commit, &checkout.head.reference).await?;
        let text = repository.file(&checkout.trusted_commit, path).await?;
        text.with_context(|| format!("commit {} has no such file", checkout.trusted_commit))
    }
}

pub async fn open<'a>(
    controller: &'a Controller,
    url: &str,
    credential_id: Option<&str>,
    pipeline: Option<&str>,
) -> anyhow::Result<Repository<'a>> {
    controller.git.open(&Remote::new(controller, url, credential_id, pipeline).await?).await
}

pub async fn open_for<'a>(
    controller: &'a Controller,
    pipeline: &Pipeline,
    git: &GitSource,
) -> anyhow::Result<Repository<'a>> {
    open(controller, &git.url, git.credentials_id.as_deref(), pipeline.metadata.name.as_deref()).await
}
