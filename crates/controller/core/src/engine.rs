//! What runs Jenkinsfiles: Bailey's own interpreter, or stock Jenkins.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bailey_api::{Pipeline, PipelineSpec};
use bailey_record::Record;

use crate::changes::Changes;
use crate::ending::Ending;
use crate::passwords::Values;
use crate::readiness::Readiness;
use crate::run::Run;
use crate::source::Source;

#[async_trait]
pub trait Engine: Send + Sync {
    /// Starts a build or rejoins it, and follows it to its end. After a restart it is called again.
    ///
    /// Thousands of these futures may wait at once, so whatever is large or brief in them is boxed.
    async fn execute(&self, run: &Arc<Run>, record: &Record, source: Box<Source>, given: Values) -> Ending;

    /// Frees what a build that has started still holds, however it ended.
    async fn clean_up(&self, _run: &Run) {}

    /// Why no build of such a Pipeline can run, whatever its Jenkinsfile says.
    fn objection(&self, _spec: &PipelineSpec) -> Option<&'static str> {
        None
    }

    /// What would go wrong with a Jenkinsfile, as far as that can be known beforehand.
    /// If that takes other repositories, they are left to builds for `head_start`.
    async fn check(&self, _pipeline: &Pipeline, _source: &Source, _head_start: Duration) -> Option<String> {
        None
    }

    /// Whether it fires a Jenkinsfile's triggers, and polls what its steps check out, by itself.
    fn runs_triggers(&self) -> bool {
        false
    }

    /// Moves each job's numbering past the builds that were started inside the engine.
    async fn catch_up_numbers(&self) {}

    /// Does the engine's own duties for as long as the controller runs, once its builds are resumed.
    async fn tend(&self) {
        std::future::pending().await
    }

    /// Whether it runs anything that has no Build.
    fn is_busy(&self) -> bool {
        false
    }

    /// Whether it has pods, which need a controller that is awake.
    fn has_pods(&self) -> bool {
        false
    }

    /// Why this generation of the Team is not in force.
    fn problem(&self, _generation: Option<i64>) -> Option<Readiness> {
        None
    }

    /// Tells when [`Self::is_busy`] or [`Self::problem`] may have changed.
    fn changes(&self) -> Changes {
        Changes::never()
    }
}
