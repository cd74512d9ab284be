//! Checks a Jenkinsfile outside any build, against those of the team's libraries that can be read in time.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use bailey_api::{Library, Pipeline, library};
use bailey_core::{Source, blocking};
use bailey_jobs::Repositories;
use bailey_pipeline::{KnownLibraries, libraries_named, lint, lint_library_file};
use bailey_syntax::Diagnostic;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use itertools::Itertools;
use parking_lot::Mutex;

/// How long a library's code, or the failure to read it, is kept.
const KEPT_FOR: Duration = Duration::from_secs(30);
/// After this the check goes on without the library. The fetch goes on too, for the next check.
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_KEPT: usize = 16;
const MAX_CODE_BYTES: usize = 4 << 20;

type Code = Arc<BTreeMap<String, Vec<u8>>>;
type Fetch = Shared<BoxFuture<'static, Option<Code>>>;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Address {
    url: String,
    credential: Option<String>,
    version: String,
    folder: String,
}

#[derive(Clone)]
pub struct Linter {
    repositories: Arc<Repositories>,
    fetches: Arc<Mutex<HashMap<Address, Fetch>>>,
}

impl Linter {
    pub fn new(repositories: Arc<Repositories>) -> Self {
        Self { repositories, fetches: Arc::default() }
    }

    /// The first reason why a Jenkinsfile cannot run on this engine, as far as that can be known beforehand.
    /// No library is fetched before `delay` has passed.
    pub async fn lint(
        &self,
        pipeline: Option<&Pipeline>,
        source: &Source,
        delay: Duration,
    ) -> Option<String> {
        self.findings(pipeline, source, delay).await.iter().find(|it| it.is_error()).map(ToString::to_string)
    }

    /// All that lint finds in a Jenkinsfile, and in the library files that a replay has edited.
    pub async fn findings(
        &self,
        pipeline: Option<&Pipeline>,
        source: &Source,
        delay: Duration,
    ) -> Vec<Diagnostic> {
        let all = self.repositories.cluster.settings().libraries;
        let own = library::of_job(&all, &pipeline.map(Pipeline::full_name).unwrap_or_default());
        let (mut known, name) =
            (KnownLibraries::default(), pipeline.and_then(|it| it.metadata.name.as_deref()));
        let wanted = if own.is_empty() { Vec::new() } else { blocking(|| in_loading_order(&own, source)) };
        if !wanted.is_empty() {
            tokio::time::sleep(delay).await;
        }
        let fetches = wanted.iter().map(|(wanted, asked)| {
            let version = source.library_commit(wanted).or(own[wanted].version(asked.as_deref()).ok());
            self.code(own[wanted], version, name)
        });
        let edits = source.rerun.as_ref().map(|rerun| rerun.library_edits.clone()).unwrap_or_default();
        for ((library, _), code) in wanted.iter().zip(join_all(fetches).await) {
            let prefix = format!("{library}/");
            let edited =
                edits.iter().filter_map(|(file, text)| Some((file.strip_prefix(&prefix)?, text.as_bytes())));
            match &code {
                Some(code) => {
                    let files = code.iter().map(|(path, content)| (path.as_str(), content.as_slice()));
                    known.add(library, &prefix, edited.chain(files));
                }
                None => known.has_implicit |= own[library].implicit,
            }
        }
        let (file, text) = (source.file_name.clone(), source.script.clone());
        let find = move || {
            let edited = edits.iter().filter(|(file, _)| file.ends_with(".groovy"));
            let in_edits = edited.flat_map(|(file, text)| lint_library_file(file, text, &known));
            let all = lint(&file, &text, &known).into_iter().chain(in_edits);
            all.unique_by(|it| (it.file.clone(), it.line, it.column, it.message.clone())).collect()
        };
        tokio::task::spawn_blocking(find).await.unwrap_or_default()
    }

    async fn code(&self, library: &Library, version: Option<&str>, pipeline: Option<&str>) -> Option<Code> {
        let address = Address {
            url: library.url.clone(),
            credential: library.credentials_id.clone(),
            version: version?.into(),
            folder: library.path.clone().unwrap_or_else(|| ".".into()),
        };
        let fetched = async {
            // What another Pipeline has fetched is only for those that may use the credential too.
            if let Some(id) = &library.credentials_id {
                self.repositories.credentials.for_controller(id, pipeline).await.ok()?;
            }
            self.fetch(address, pipeline.map(String::from))?.await
        };
        tokio::time::timeout(PATIENCE, fetched).await.ok()?
    }

    /// It is a task of its own, since a `git` that is killed may leave its copy locked.
    fn fetch(&self, address: Address, pipeline: Option<String>) -> Option<Fetch> {
        let mut fetches = self.fetches.lock();
        if fetches.contains_key(&address) || fetches.len() >= MAX_KEPT {
            return fetches.get(&address).cloned();
        }
        let fetch = read(self.repositories.clone(), address.clone(), pipeline).boxed().shared();
        fetches.insert(address.clone(), fetch.clone());
        let (running, kept) = (fetch.clone(), self.fetches.clone());
        tokio::spawn(async move {
            running.await;
            tokio::time::sleep(KEPT_FOR).await;
            kept.lock().remove(&address);
        });
        Some(fetch)
    }
}

async fn read(repositories: Arc<Repositories>, address: Address, pipeline: Option<String>) -> Option<Code> {
    let Address { url, credential, version, folder } = address;
    let repository = repositories.open(&url, credential.as_deref(), pipeline.as_deref()).await.ok()?;
    let commit = repository.fetch_version(&version).await.ok()?;
    let mut files = repository.files(&commit, &folder, &["vars", "src"]).await.ok()?;
    files.retain(|path, _| KnownLibraries::is_code(path));
    (files.values().map(Vec::len).sum::<usize>() <= MAX_CODE_BYTES).then(|| files.into())
}

/// The job's libraries that a build of this Jenkinsfile would load, each with the version that it names.
fn in_loading_order<'a>(
    own: &BTreeMap<&'a str, &Library>,
    source: &Source,
) -> Vec<(&'a str, Option<String>)> {
    let Ok(script) = bailey_syntax::parse(&source.file_name, &source.script) else { return Vec::new() };
    let annotated = script.libraries.iter().map(|library| library.value.to_string());
    let implicit = own.iter().filter(|(_, library)| library.implicit).map(|(name, _)| name.to_string());
    let find = |identifier: String| {
        let (name, version) =
            identifier.split_once('@').map_or((&*identifier, None), |(name, it)| (name, Some(it)));
        Some((*own.get_key_value(name)?.0, version.map(String::from)))
    };
    annotated
        .chain(implicit)
        .chain(libraries_named(&script))
        .filter_map(find)
        .unique_by(|(name, _)| *name)
        .collect()
}
