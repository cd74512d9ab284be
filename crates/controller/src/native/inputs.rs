//! What the interpreter is given at the start of a build.

use bailey_api::BranchKind;
use bailey_pipeline::{Inputs, PreviousBuild};

use super::{convert, other_builds, parameters};
use crate::Controller;
use crate::heads::Head;
use crate::parameters::{Values, texts};
use crate::runs::Run;
use crate::source::Source;
use crate::store::{JobId, RunId};
use crate::triggers::KnownCheckout;

pub fn inputs(controller: &Controller, run: &Run, source: &Source, given: Values) -> Inputs {
    let RunId { job, number } = &run.id;
    let (build, settings) = (run.build(), controller.settings());
    let previous = controller.store.last_finished(job, *number).filter(|_| *job != JobId::OneOff);
    let head = source.checkout.as_ref().map(|checkout| &checkout.head).filter(|_| job.branch().is_some());
    let variables =
        job_variables(controller, &run.id).into_iter().chain(head.into_iter().flat_map(head_variables));
    Inputs {
        script: source.script.clone(),
        file_name: source.file_name.clone(),
        causes: vec![other_builds::cause(controller, job, &build)],
        secret_parameters: parameters::secrets_among(&given),
        parameters: texts(given),
        declared_parameters: parameters::declared_beforehand(controller, job),
        env: settings.env.into_iter().chain(variables.map(|(name, value)| (name.into(), value))).collect(),
        scm: source.checkout.as_ref().map(convert::engine_scm),
        earlier_checkouts: controller
            .store
            .job(job)
            .checkouts
            .into_iter()
            .map(KnownCheckout::earlier)
            .collect(),
        previous_build: previous.and_then(|it| {
            Some(PreviousBuild { number: it.number, result: convert::engine_result(it.result?) })
        }),
        implicit_libraries: bailey_api::library::of_job(&settings.libraries, &controller.full_name(job))
            .into_iter()
            .filter(|(_, it)| it.implicit)
            .map(|(name, _)| name.into())
            .collect(),
        known_hosts: settings.known_hosts,
        limits: Default::default(),
    }
}

/// The variables that Jenkins gives every build.
fn job_variables(controller: &Controller, id: &RunId) -> Vec<(&'static str, String)> {
    let RunId { job, number } = id;
    let name = controller.full_name(job);
    vec![
        ("CI", "true".into()),
        ("BUILD_NUMBER", number.to_string()),
        ("BUILD_ID", number.to_string()),
        ("BUILD_DISPLAY_NAME", format!("#{number}")),
        ("BUILD_TAG", format!("jenkins-{}-{number}", name.replace('/', "-"))),
        ("BUILD_URL", controller.build_url(id)),
        ("RUN_DISPLAY_URL", controller.build_url(id)),
        ("JOB_BASE_NAME", name.rsplit('/').next().unwrap_or_default().into()),
        ("JOB_NAME", name),
        ("JOB_URL", controller.url() + &job.url_path()),
        ("JENKINS_URL", controller.url()),
    ]
}

/// The variables of a multibranch build.
fn head_variables(head: &Head) -> Vec<(&'static str, String)> {
    let mut variables = vec![("BRANCH_NAME", head.name.clone())];
    variables.extend((head.kind() == BranchKind::Tag).then(|| ("TAG_NAME", head.name.clone())));
    if let Some(request) = head.pull_request.clone() {
        variables.extend([
            ("CHANGE_ID", request.number.to_string()),
            ("CHANGE_TITLE", request.title),
            ("CHANGE_AUTHOR", request.author),
            ("CHANGE_URL", request.url),
            ("CHANGE_BRANCH", request.branch),
            ("CHANGE_TARGET", request.target),
        ]);
        variables.extend(request.fork.map(|fork| ("CHANGE_FORK", fork)));
    }
    variables
}
