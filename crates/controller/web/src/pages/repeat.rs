//! What a rebuild asks for.

use bailey_api::sealing::Place;
use bailey_api::{Build, Parameter, parameter, script};
use bailey_core::{JobId, RunId, recorded};
use bailey_jobs::Jobs;

use super::parameters::{Earlier, Fields};
use crate::desk::Desk;

pub fn fields(Desk { jobs, passwords, .. }: &Desk, build: &Build) -> Fields {
    let spec = &build.spec;
    let earlier = recorded::of(build, &[]).into_iter().map(|it| Earlier {
        value: it.value.and_then(|value| passwords.open(&Place::of_parameter(spec, &it.name), &value)),
        name: it.name,
        kind: it.kind,
    });
    Fields::repeating(declared(jobs, build), earlier.collect())
}

/// What a one-off build has run. A restart or a replay of one has no script in its spec.
pub fn script(jobs: &Jobs, build: &Build) -> Option<String> {
    let kept = || {
        let id =
            RunId { job: JobId::OneOff, number: build.number().filter(|_| build.spec.pipeline.is_none())? };
        Some(jobs.store.source(&id).ok()??.script)
    };
    build.spec.script.clone().or_else(kept)
}

/// The parameters of a build's job as it is today. A one-off script has those that it had.
pub fn declared(jobs: &Jobs, build: &Build) -> Vec<Parameter> {
    let Some(text) = &script(jobs, build) else {
        return jobs.parameters(&JobId::of(build));
    };
    let had = recorded::of(build, &[]).into_iter();
    let had = had.map(|it| Parameter { name: it.name, kind: it.kind, computed: true, ..Default::default() });
    parameter::combine(script::parameters(text), &had.collect::<Vec<_>>())
}
