//! What the interpreter is given at the start of a build.

use bailey_api::{BranchKind, git};
use bailey_cluster::Cluster;
use bailey_core::{Checkout, Head, JobId, Run, RunId, Source, Values, texts};
use bailey_jobs::Jobs;
use bailey_pipeline::{EarlierCheckout, Inputs, PreviousBuild, Scm};
use bailey_store::KnownCheckout;

use super::parameters;

pub fn inputs(cluster: &Cluster, jobs: &Jobs, run: &Run, source: &Source, given: Values) -> Inputs {
    let RunId { job, number } = &run.id;
    let (build, settings) = (run.build(), cluster.settings());
    let previous = jobs.store.last_finished(job, *number).filter(|_| *job != JobId::OneOff);
    let head = source.checkout.as_ref().map(|checkout| &checkout.head).filter(|_| job.branch().is_some());
    let variables =
        job_variables(cluster, jobs, &run.id).into_iter().chain(head.into_iter().flat_map(head_variables));
    Inputs {
        script: source.script.clone(),
        file_name: source.file_name.clone(),
        causes: jobs.causes(job, &build),
        rerun: source.rerun.clone(),
        secret_parameters: parameters::secrets_among(&given),
        parameters: texts(given),
        declared_parameters: parameters::declared_beforehand(jobs, job),
        env: settings.env.into_iter().chain(variables.map(|(name, value)| (name.into(), value))).collect(),
        scm: source.checkout.as_ref().map(scm),
        earlier_checkouts: jobs.store.job(job).checkouts.into_iter().map(earlier_checkout).collect(),
        previous_build: previous.and_then(|it| Some(PreviousBuild { number: it.number, result: it.result? })),
        implicit_libraries: bailey_api::library::of_job(&settings.libraries, &jobs.full_name(job))
            .into_iter()
            .filter(|(_, it)| it.implicit)
            .map(|(name, _)| name.into())
            .collect(),
        known_hosts: settings.known_hosts,
        limits: Default::default(),
    }
}

fn scm(checkout: &Checkout) -> Scm {
    let Checkout { url, head, merge, credentials_id, .. } = checkout;
    Scm {
        relayed: if credentials_id.is_some() && checkout.is_relayed {
            git::server_prefixes(url)
        } else {
            Vec::new()
        },
        merged: merge.iter().flat_map(|merge| [head.commit.clone(), merge.target.clone()]).collect(),
        fork: head.pull_request.as_ref().and_then(|request| request.elsewhere(url)),
        url: checkout.url.clone(),
        branch: checkout.head.name.clone(),
        commit: merge.as_ref().map_or(&head.commit, |merge| &merge.commit).clone(),
        credentials_id: credentials_id.clone().filter(|_| checkout.is_relayed || !checkout.is_untrusted),
        previous_commit: checkout.previous_commit.clone(),
        previous_successful_commit: checkout.previous_successful_commit.clone(),
        changes: checkout.changes.commits.clone(),
        unlisted: checkout.changes.unlisted.clone(),
    }
}

fn earlier_checkout(KnownCheckout { checkout, successful_commit, .. }: KnownCheckout) -> EarlierCheckout {
    EarlierCheckout { url: checkout.url, branch: checkout.branch, commit: checkout.commit, successful_commit }
}

/// The variables that Jenkins gives every build.
fn job_variables(cluster: &Cluster, jobs: &Jobs, id: &RunId) -> Vec<(&'static str, String)> {
    let RunId { job, number } = id;
    let name = jobs.full_name(job);
    vec![
        ("CI", "true".into()),
        ("BUILD_NUMBER", number.to_string()),
        ("BUILD_ID", number.to_string()),
        ("BUILD_DISPLAY_NAME", format!("#{number}")),
        ("BUILD_TAG", format!("jenkins-{}-{number}", name.replace('/', "-"))),
        ("BUILD_URL", cluster.build_url(id)),
        ("RUN_DISPLAY_URL", cluster.build_url(id)),
        ("JOB_BASE_NAME", name.rsplit('/').next().unwrap_or_default().into()),
        ("JOB_NAME", name),
        ("JOB_URL", cluster.url() + &job.url_path()),
        ("JENKINS_URL", cluster.url()),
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
