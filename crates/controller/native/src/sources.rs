//! Shared libraries, and other files of a Jenkinsfile's commit.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use bailey_core::{Checkout, Run, blocking};
use bailey_jobs::{Jobs, Repositories};
use bailey_pipeline::{HostResult, Library, LibraryChanges, Sources};
use bailey_record::{Changes, CheckedOut};
use bailey_scm::{Base, Repository, Tip};

const FOLDERS: &[&str] = &["vars", "src", "resources"];

pub struct BuildSources {
    pub jobs: Arc<Jobs>,
    pub repositories: Arc<Repositories>,
    pub run: Arc<Run>,
    pub checkout: Option<Box<Checkout>>,
    /// The commits that the build which this one repeats had, by each library's name.
    pub library_commits: BTreeMap<String, String>,
}

#[async_trait]
impl Sources for BuildSources {
    async fn library(&self, name: &str, version: Option<&str>) -> HostResult<Library> {
        self.fetch_library(name, version)
            .await
            .map_err(|error| format!("cannot load library '{name}': {error:#}"))
    }

    async fn own_library(&self, folder: &str) -> HostResult<Library> {
        let read = async {
            let (repository, commit) = self.open_trusted().await?;
            anyhow::Ok(Library {
                files: repository.files(commit, folder, FOLDERS).await?,
                commit: commit.into(),
            })
        };
        read.await
            .map_err(|error| format!("cannot load a library from the Jenkinsfile's repository: {error:#}"))
    }

    async fn library_changes(
        &self,
        name: &str,
        version: &str,
        commit: &str,
    ) -> HostResult<Option<LibraryChanges>> {
        let found = self.compare_library(name, version, commit).await;
        found.map(Some).map_err(|error| format!("cannot list the changes of library '{name}': {error:#}"))
    }

    async fn read_source(&self, path: &str) -> HostResult<String> {
        self.read_beside(path).await.map_err(|error| format!("cannot read {path}: {error:#}"))
    }
}

impl BuildSources {
    async fn read_beside(&self, path: &str) -> anyhow::Result<String> {
        let (repository, commit) = self.open_trusted().await?;
        repository.file(commit, path).await?.with_context(|| format!("commit {commit} has no such file"))
    }

    /// The repository and the commit that the Jenkinsfile came from.
    async fn open_trusted(&self) -> anyhow::Result<(Repository<'_>, &str)> {
        let checkout = self
            .checkout
            .as_ref()
            .context("the Jenkinsfile is inline, so there is no repository to read from")?;
        let repository = self.open(&checkout.url, &checkout.credentials_id).await?;
        let Checkout { head, merge, trusted_commit, .. } = &**checkout;
        repository.follow(head);
        match merge.as_ref().filter(|merge| merge.commit == *trusted_commit).zip(head.pull_request.as_ref()) {
            Some((merge, request)) => {
                let pack = blocking(|| self.jobs.store.open_record(&self.run)?.merge())?;
                let target = Tip { commit: &merge.target, reference: &request.target_reference() };
                repository
                    .restore(merge, Tip { commit: &head.commit, reference: &head.reference }, target, &pack)
                    .await?;
            }
            None => repository.ensure(trusted_commit, &head.reference).await?,
        }
        Ok((repository, &checkout.trusted_commit))
    }

    async fn fetch_library(&self, name: &str, version: Option<&str>) -> anyhow::Result<Library> {
        let library = self.settings(name)?;
        let version = library.version(version).map_err(anyhow::Error::msg)?;
        let repository = self.open(&library.url, &library.credentials_id).await?;
        let commit = match self.library_commits.get(name) {
            Some(commit) => repository.ensure(commit, version).await.map(|()| commit.clone())?,
            None => repository.fetch_version(version).await?,
        };
        let root = library.path.as_deref().unwrap_or(".");
        Ok(Library { files: repository.files(&commit, root, FOLDERS).await?, commit })
    }

    /// An empty `version` is the default one.
    async fn compare_library(
        &self,
        name: &str,
        version: &str,
        commit: &str,
    ) -> anyhow::Result<LibraryChanges> {
        let library = self.settings(name)?;
        let reference =
            if version.is_empty() { library.default_version.as_deref().unwrap_or("HEAD") } else { version };
        // No branch that a step checks out has a colon in its name.
        let branch = format!("library:{reference}");
        let mut earlier =
            self.jobs.store.job(&self.run.id.job).checkouts.into_iter().map(|known| known.checkout);
        let changes = match earlier.find(|earlier| earlier.url == library.url && earlier.branch == branch) {
            Some(earlier) => {
                let repository = self.open(&library.url, &library.credentials_id).await?;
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

    async fn open(&self, url: &str, credential_id: &Option<String>) -> anyhow::Result<Repository<'_>> {
        self.repositories.open(url, credential_id.as_deref(), self.run.id.job.pipeline()).await
    }

    fn settings(&self, name: &str) -> anyhow::Result<bailey_api::Library> {
        let (all, job) =
            (self.repositories.cluster.settings().libraries, self.jobs.full_name(&self.run.id.job));
        let library = bailey_api::library::of_job(&all, &job).remove(name).cloned();
        library.context("it is not known; a controller admin can add it to the Team's spec.libraries")
    }
}
