//! Where the branches of a multibranch Pipeline are.

use bailey_api::Pipeline;
use bailey_core::{Head, JobId, PullRequest, RunId, request_number};
use bailey_store::Store;
use kube::ResourceExt;
use maud::{Markup, html};

const USUAL_DEFAULTS: [&str; 2] = ["main", "master"];

/// The branch that stands for the whole Pipeline in a list.
pub fn foremost(store: &Store, pipeline: &Pipeline) -> Option<JobId> {
    let current = jobs(store, pipeline).filter_map(|job| Some((head(store, &job)?, job)));
    let rank = |head: &Head| (head.kind(), !is_default(pipeline, &head.name), head.name.clone());
    current.min_by_key(|(head, _)| rank(head)).map(|(_, job)| job)
}

/// Until the repository has said which it is, it is guessed by its name.
pub fn is_default(pipeline: &Pipeline, branch: &str) -> bool {
    let known = pipeline.status.as_ref().and_then(|status| status.default_branch.as_deref());
    known.map_or(USUAL_DEFAULTS.contains(&branch), |known| known == branch)
}

/// The pull request that a job is for. Once that is closed, its last build still knows it.
pub fn pull_request(store: &Store, job: &JobId) -> Option<PullRequest> {
    job.branch().and_then(request_number)?;
    let built = || {
        let started =
            store.select(job, |build| build.commit.as_ref().map(|_| build.number)).into_iter().take(3);
        let mut sources =
            started.filter_map(|number| store.source(&RunId { job: job.clone(), number }).ok()?);
        sources.find_map(|source| Some(source.checkout?.head))
    };
    head(store, job).or_else(built)?.pull_request
}

pub fn request(request: &PullRequest) -> Markup {
    let PullRequest { title, author, url, branch, target, fork, .. } = request;
    // The forge has written it.
    let is_web_address = url.starts_with("https://") || url.starts_with("http://");
    html! {
        span {
            @if is_web_address { a href=(url) rel="noreferrer" { (title) } } @else { (title) }
            @if !author.is_empty() { " by " (author) }
        }
        span { code { @if let Some(fork) = fork { (fork) ":" } (branch) } " into " code { (target) } }
    }
}

/// What a branch's job builds, unless it is retired. The Pipeline's status says so only after a whole scan.
pub fn head(store: &Store, job: &JobId) -> Option<Head> {
    let known = store.job(job).head;
    known.filter(|known| known.has_jenkinsfile && job.branch().is_some()).map(|known| known.head)
}

pub fn jobs(store: &Store, pipeline: &Pipeline) -> impl Iterator<Item = JobId> {
    store.jobs_of(&pipeline.name_any()).into_iter().filter(|job| job.branch().is_some())
}
