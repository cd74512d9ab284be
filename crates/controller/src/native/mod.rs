//! The native engine: the interpreter runs here, and its steps run in pods.

mod agents;
mod caches;
mod containers;
pub mod convert;
mod coordination;
mod downstream;
mod host;
mod inputs;
mod labels;
mod locks;
mod milestones;
mod nodes;
mod notify;
mod other_builds;
mod parameters;
mod pod;
mod startup;
mod warnings;

use std::sync::Arc;

pub use agents::{Agents, serve_agents};
use bailey_api::{Triggers, conditions};
use bailey_pipeline::KnownLibraries;
use bailey_record::Record;
pub use caches::{Loans, sweep_caches};
pub use convert::api_result;
use host::ClusterHost;
pub use locks::Locks;
pub use nodes::sweep_pods;
pub use warnings::Warnings;

use crate::Controller;
use crate::runs::{Ending, Run};
use crate::source::{self, Source};

/// Starts a build, or resumes it from its journal.
pub async fn execute(controller: &Arc<Controller>, run: &Arc<Run>, record: &Record) -> Ending {
    let source = match source::pinned(controller, run, record).await {
        Ok(source) => source,
        Err(ending) => return ending,
    };
    let inputs = match controller.passwords.open_parameters(&run.build()) {
        Ok(given) => inputs::inputs(controller, run, &source, given),
        Err(reason) => return Ending::failure(reason),
    };
    let scope = source.scope(&run.id.job);
    let host = Arc::new(ClusterHost {
        controller: controller.clone(),
        run: run.clone(),
        source,
        scope,
        inputs: Default::default(),
        losses: Default::default(),
    });

    let aborted = run.clone();
    let outcome = bailey_pipeline::run(inputs, record.clone(), host, async move {
        let abort = aborted.aborted().await;
        bailey_pipeline::Abort { result: convert::engine_result(abort.result), reason: abort.reason }
    })
    .await;

    let trimmed = |text: Option<String>| text.map(|text| conditions::trim(&text).to_owned());
    run.update(|status| {
        (status.display_name, status.description) =
            (trimmed(outcome.display_name), trimmed(outcome.description))
    });
    Ending { result: convert::api_result(outcome.result), reason: outcome.reason, is_logged: true }
}

/// Frees what a build still holds, however it ended.
pub async fn clean_up(controller: &Controller, run: &Run) {
    controller.locks.release(|claim| claim.uid == run.uid);
    milestones::finish(controller, &run.id);
    nodes::remove_pods_of(controller, &run.uid).await;
}

/// Says why a Jenkinsfile cannot run on this engine, as far as that can be known beforehand.
pub async fn check(controller: &Controller, source: &Source) -> Result<(), String> {
    let has_implicit = controller.settings().libraries.values().any(|library| library.implicit);
    let libraries = KnownLibraries { has_implicit, ..KnownLibraries::default() };
    let (file, text) = (source.file_name.clone(), source.script.clone());
    let problems = tokio::task::spawn_blocking(move || bailey_pipeline::lint(&file, &text, &libraries));
    let problems = problems.await.map_err(|error| error.to_string())?;
    problems.iter().find(|problem| problem.is_error()).map_or(Ok(()), |first| Err(first.to_string()))
}

/// The triggers that a Jenkinsfile declares, if that is certain without running it.
pub fn declared_triggers(source: &Source) -> Option<Triggers> {
    let declared = bailey_syntax::declared(&bailey_syntax::parse(&source.file_name, &source.script).ok()?);
    declared.is_certain.then(|| convert::triggers(declared.triggers.into_iter().map(convert::engine_trigger)))
}
