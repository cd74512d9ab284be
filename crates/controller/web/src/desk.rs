//! What the routes for members work with.

use std::sync::Arc;

use bailey_api::{Organization, Pipeline};
use bailey_cluster::{Cache, Cluster};
use bailey_core::{Passwords, Source};
use bailey_jobs::{Builds, Jobs};
use bailey_syntax::Diagnostic;
use futures::future::BoxFuture;

/// Gives what lint finds in a Jenkinsfile, which may be a Pipeline's.
pub type Linter =
    Box<dyn Fn(Option<Arc<Pipeline>>, Source) -> BoxFuture<'static, Vec<Diagnostic>> + Send + Sync>;

pub struct Desk {
    pub cluster: Arc<Cluster>,
    pub jobs: Arc<Jobs>,
    pub builds: Arc<Builds>,
    pub organizations: Arc<Cache<Organization>>,
    pub passwords: Arc<Passwords>,
    pub linter: Linter,
}
