//! A shared library, and what is new in it since a job last loaded it.

use anyhow::Context;
use bailey_pipeline::{Library, LibraryChanges};
use bailey_record::{Changes, CheckedOut};

use crate::Controller;
use crate::git::{Base, Tip};
use crate::store::JobId;
use crate::triggers::KnownCheckout;

pub async fn library(
    controller: &Controller,
    job: &JobId,
    name: &str,
    version: Option<&str>,
) -> anyhow::Result<Library> {
    let library = settings(controller, job, name)?;
    let version = library.version(version).map_err(anyhow::Error::msg)?;
    let repository =
        super::open(controller, &library.url, library.credentials_id.as_deref(), job.pipeline()).await?;
    let commit = repository.fetch_version(version).await?;
    let root = library.path.as_deref().unwrap_or(".");
    Ok(Library { files: repository.files(&commit, root, &["vars", "src", "resources"]).await?, commit })
}

/// An empty `version` is the default one.
pub async fn library_changes(
    controller: &Controller,
    job: &JobId,
    name: &str,
    version: &str,
    commit: &str,
) -> anyhow::Result<LibraryChanges> {
    let library = settings(controller, job, name)?;
    let reference =
        if version.is_empty() { library.default_version.as_deref().unwrap_or("HEAD") } else { version };
    // No branch that a step checks out has a colon in its name.
    let branch = format!("library:{reference}");
    let mut earlier = controller.store.job(job).checkouts.into_iter().map(KnownCheckout::earlier);
    let changes = match earlier.find(|earlier| earlier.url == library.url && earlier.branch == branch) {
        Some(earlier) => {
            let credential = library.credentials_id.as_deref();
            let repository = super::open(controller, &library.url, credential, job.pipeline()).await?;
            repository.ensure(commit, reference).await?;
            repository.changes(Tip { commit, reference }, Base::Built(&earlier.commit), &[]).await
        }
        None => Changes::default(),
    };
    Ok(LibraryChanges {
        loaded: CheckedOut { url: library.url, branch, commit: commit.into(), poll: None },
        changes,
    })
}

fn settings(controller: &Controller, job: &JobId, name: &str) -> anyhow::Result<bailey_api::Library> {
    let (all, job) = (controller.settings().libraries, controller.full_name(job));
    let library = bailey_api::library::of_job(&all, &job).remove(name).cloned();
    library.context("it is not known; a controller admin can add it to the Team's spec.libraries")
}
