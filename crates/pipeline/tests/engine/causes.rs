//! Which failures a build keeps as the causes of its result.

use bailey_pipeline::BuildResult;
use bailey_record::{Failure, stage_path};

use crate::Build;

/// Each as `stages | step | places | message`.
fn causes(build: &Build) -> Vec<String> {
    let stages = build.record.stages().expect("the stages are kept");
    let describe = |failure: Failure| {
        let places = Vec::from_iter(failure.places.iter().map(ToString::to_string)).join(" ");
        let (path, step) = (stage_path(&stages, failure.stage).join(" > "), failure.step.unwrap_or_default());
        format!("{path} | {step} | {places} | {}", failure.message)
    };
    build.record.failures().expect("the causes are kept").into_iter().map(describe).collect()
}

#[tokio::test]
async fn every_cell_that_failed_is_named_and_none_that_was_only_interrupted() {
    let script = "pipeline { agent none; stages { stage('Test') { matrix {
        axes { axis { name 'OS'; values 'linux', 'mac', 'bsd' } }
        stages { stage('Run') { steps { script {
            if (OS != 'linux') error \"no $OS\"
        } } } } } } } }";
    let build = Build::new(script);
    build.run().await.failed_with("no mac");
    let cell = |os| format!("Test > Matrix - OS = '{os}' > Run | error | Jenkinsfile:4 | no {os}");
    assert_eq!(causes(&build), [cell("mac"), cell("bsd")]);

    let build = Build::new(
        "parallel slow: { sleep 100 }, broken: { sleep time: 1, unit: 'MILLISECONDS'; null.x() }, failFast: true",
    );
    build.run().await.failed_with("null object");
    let causes = causes(&build);
    assert!(
        causes.len() == 1
            && causes[0].starts_with("broken |  | Jenkinsfile:1 | java.lang.NullPointerException"),
        "{causes:?}"
    );
}

#[tokio::test]
async fn a_failure_in_a_library_has_its_line_there_and_in_the_jenkinsfile() {
    let build = Build::with("@Library('lib') _\n\nstage('Ship') {\n  ship()\n}", |host| {
        host.file("vars/ship.groovy", "def call() {\n  error 'no way'\n}");
    });
    build.run().await.failed_with("no way");
    assert_eq!(causes(&build), ["Ship | error | lib/vars/ship.groovy:2 Jenkinsfile:4 | no way"]);
    assert_eq!(build.record.failures().unwrap()[0].places[1].text, "ship()");
}

#[tokio::test]
async fn the_worst_comes_first_and_what_was_retried_or_passed_leaves_nothing() {
    let script = "stage('A') { unstable 'shaky' }
        stage('B') { catchError { error 'broken' } }
        def tries = 0
        stage('C') { retry(2) { if (tries++ == 0) error 'at first' } }";
    let build = Build::new(script);
    build.run().await.failed_with("broken");
    assert_eq!(
        causes(&build),
        ["B | error | Jenkinsfile:2 | broken", "A | unstable | Jenkinsfile:1 | shaky"]
    );

    let build = Build::new("try { error 'no' } catch (e) {}");
    build.run().await.succeeded();
    assert_eq!(causes(&build), [""; 0]);
}

#[tokio::test]
async fn a_time_out_names_the_step_that_it_cut_short() {
    let build = Build::new("stage('Wait') { timeout(time: 5, unit: 'MILLISECONDS') {\n sleep 100 } }");
    build.run().await.ended(BuildResult::Aborted, "Timeout");
    assert_eq!(causes(&build), ["Wait | sleep | Jenkinsfile:2 | Timeout has been exceeded"]);
}

#[tokio::test]
async fn a_result_that_is_assigned_and_a_failure_that_finally_hides_are_causes() {
    let build = Build::new("stage('A') {\n currentBuild.result = 'FAILURE' }");
    build.run().await;
    assert_eq!(causes(&build), ["A |  | Jenkinsfile:2 | currentBuild.result was set to FAILURE"]);

    let build = Build::new("try { error 'real' }\nfinally { error 'cleaning' }");
    build.run().await.failed_with("cleaning");
    assert_eq!(causes(&build), [" | error | Jenkinsfile:2 | cleaning", " | error | Jenkinsfile:1 | real"]);
}
