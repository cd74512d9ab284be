//! What `post` sees of a result, and leaves of it. The expectations follow `ModelInterpreter` and `BuildCondition` in
//! Jenkins's declarative plugin.

use bailey_pipeline::BuildResult::{Aborted, Failure, Success, Unstable};
use bailey_pipeline::PreviousBuild;

use crate::steering::ended;
use crate::{Build, run};

const SHOW: &str = r#"echo ">${currentBuild.result}""#;

#[tokio::test]
async fn a_pipeline_that_passes_on_retry_succeeds_whatever_its_post_said_before() {
    let script = format!(
        "def attempts = 0
        pipeline {{ agent none; options {{ retry(2) }}
            stages {{ stage('A') {{ steps {{ {SHOW}; script {{ if (++attempts == 1) error 'flaky' }} }} }} }}
            post {{ always {{ {SHOW} }}; failure {{ unstable 'tests failed' }} }}
        }}
        {SHOW}"
    );
    run(&script).await.succeeded().said(&["null", "FAILURE", "null", "SUCCESS", "null"]);
}

#[tokio::test]
async fn a_stages_post_sees_the_result_that_chose_it_and_only_worse_ones_last() {
    let script = format!(
        "pipeline {{ agent none; stages {{
            stage('A') {{ options {{ catchError(buildResult: 'SUCCESS') }}; steps {{ error 'no' }}; post {{ failure {{ {SHOW} }} }} }}
            stage('B') {{
                steps {{ catchError(buildResult: 'SUCCESS', stageResult: 'UNSTABLE') {{ error 'no' }} }}
                post {{ unstable {{ script {{ parallel a: {{ {SHOW} }} }} }} }}
            }}
            stage('C') {{ steps {{ {SHOW} }}; post {{ success {{ {SHOW}; unstable 'late' }}; unstable {{ {SHOW} }} }} }}
        }} }}"
    );
    run(&script).await.ended(Unstable, "late").said(&["FAILURE", "UNSTABLE", "null", "SUCCESS", "UNSTABLE"]);
}

#[tokio::test]
async fn one_branchs_post_neither_shows_to_another_nor_swallows_its_result() {
    let script = format!(
        "def step = 0
        pipeline {{ agent none; stages {{ stage('P') {{ parallel {{
            stage('A') {{ options {{ catchError(buildResult: 'SUCCESS') }}; steps {{ error 'no' }}
                post {{ failure {{ script {{ step = 1; waitUntil {{ step == 2 }} }} }} }} }}
            stage('B') {{ steps {{ script {{ waitUntil {{ step == 1 }}; {SHOW}; unstable 'kept'; step = 2 }} }} }}
        }} }} }} }}"
    );
    run(&script).await.ended(Unstable, "kept").said(&["null"]);
}

#[tokio::test]
async fn a_stages_warning_counts_neither_against_the_previous_build_nor_for_the_pipeline() {
    let warn = "catchError(buildResult: 'SUCCESS', stageResult: 'FAILURE') { error 'no' }";
    let conditions = "changed { echo '>changed' }; regression { echo '>regression' }
        success { echo '>success' }; failure { echo '>failure' }";
    let mut build = Build::new(&format!(
        "pipeline {{ agent none; stages {{ stage('A') {{ steps {{ {warn} }}; post {{ {conditions} }} }} }}
            post {{ always {{ {warn} }}; {conditions} }} }}"
    ));
    build.inputs.previous_build = Some(PreviousBuild { number: 1, result: Success });
    build.env("BUILD_NUMBER", "2").run().await.succeeded().said(&["failure", "success"]);
}

#[tokio::test]
async fn post_compares_with_a_build_that_ended_after_this_one_began() {
    let script = "pipeline { agent none; stages { stage('A') { steps { echo 'fine' } } }; post { fixed { echo '>fixed' } } }";
    let mut build = Build::with(script, |host| host.history = vec![ended(2, Failure), ended(1, Success)]);
    build.inputs.previous_build = Some(PreviousBuild { number: 1, result: Success });
    build.env("BUILD_NUMBER", "3").run().await.succeeded().said(&["fixed"]);
}

#[tokio::test]
async fn the_post_of_a_parallel_stage_runs_once_and_outside_its_other_sections() {
    let script = |sections| {
        format!(
            r#"pipeline {{ agent none; stages {{ stage('P') {{ {sections}
                parallel {{ stage('A') {{ steps {{ echo '>try'; error 'no' }} }} }}
                post {{ failure {{ echo ">post ${{env.X}}" }} }}
            }} }} }}"#
        )
    };
    let retried = script("options { retry(2) }; environment { X = 'x' }");
    run(&retried).await.failed_with("no").said(&["try", "try", "post null"]);
    run(&script("environment { X = error('early') }")).await.failed_with("early").said(&["post null"]);
    run(&script("when { expression { false } }")).await.succeeded().said(&[]);
}

#[tokio::test]
async fn catch_error_as_an_option_of_the_pipeline_does_not_undo_its_failure() {
    let script = "pipeline { agent none; options { catchError(buildResult: 'SUCCESS') }
        stages { stage('A') { steps { error 'still' } } } }";
    run(script).await.failed_with("still");
}

#[tokio::test]
async fn post_answers_for_a_library_that_cannot_be_loaded() {
    let script = "pipeline { agent none; libraries { lib('absent') }
        stages { stage('A') { steps { echo '>A' } } }; post { failure { echo '>failure' } } }";
    run(script).await.failed_with("no library absent").said(&["failure"]);
}

#[tokio::test]
async fn an_abort_is_the_result_in_post_and_not_yet_in_finally() {
    let build = Build::new(&format!(
        "pipeline {{ agent none; stages {{ stage('A') {{ steps {{ script {{ try {{ sleep 600 }} finally {{ {SHOW} }} }} }} }} }}
            post {{ aborted {{ {SHOW} }} }} }}"
    ));
    build.abort_at("Sleeping").await.ended(Aborted, "Aborted by a test").said(&["null", "ABORTED"]);
}
