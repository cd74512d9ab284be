//! When each section of `pipeline { }` is evaluated, and what it can see. The expectations follow `ModelInterpreter`,
//! `RuntimeASTTransformer` and the conditionals of Jenkins's declarative plugin.

use std::time::Duration;

use bailey_pipeline::{Cause, InputAnswer, RateLimit, Scm};

use crate::{Build, run};

/// A pipeline with these sections, whose one stage has these.
fn pipeline(sections: &str, stage: &str) -> String {
    format!("pipeline {{\n{sections}\nstages {{ stage('S') {{\n{stage}\n}} }} }}")
}

#[tokio::test]
async fn an_entry_reads_another_as_it_was_written_and_before_any_local_variable() {
    let sections = r#"agent none; environment {
        DRY = false; COUNT = 1; NAME = 'entry'
        ALL = "${DRY ? 'dry' : 'live'} ${env.COUNT + 1} $NAME ${NOWHERE} ${env['NAME']}"
    }"#;
    let script = format!("def NAME = 'local'\n{}", pipeline(sections, r#"steps { echo ">$ALL" }"#));
    run(&script).await.succeeded().said(&["live 2 entry null null"]);
}

#[tokio::test]
async fn a_step_in_an_entry_does_not_see_the_other_entries() {
    let sections =
        r#"agent any; environment { A = 'a'; B = sh(script: 'printf "[$A]"', returnStdout: true) }"#;
    run(&pipeline(sections, r#"steps { echo ">$B" }"#)).await.succeeded().said(&["[]"]);
}

#[tokio::test]
async fn an_empty_entry_is_no_variable_at_all() {
    let script = pipeline("agent none; environment { FOLDER = '' }", r#"steps { echo ">rm $FOLDER/" }"#);
    run(&script).await.failed_with("No such property: FOLDER").said(&[]);
}

#[tokio::test]
async fn options_and_inputs_are_evaluated_when_the_pipeline_starts() {
    let script = r#"def version = 'early'
    pipeline { agent none; environment { ZONE = 'eu' }; parameters { string(name: 'P', defaultValue: 'p') }; stages {
        stage('A') { steps { script { version = 'late' } } }
        stage('B') { options { lock("${env.ZONE}-$P") }; input { message "Ship $version?" }; steps { echo 'shipped' } }
    } }"#;
    let answer = InputAnswer { proceed: true, ..InputAnswer::default() };
    let build = Build::with(script, |host| *host.answer.lock() = Some(answer));
    build.run().await.succeeded();
    assert_eq!(build.host.calls()[0], "lock 1 null-p");
    assert_eq!(build.host.inputs.lock()[0].message, "Ship early?");
}

#[tokio::test]
async fn a_retried_stage_tests_its_when_once() {
    let stage = "options { retry(2) }; when { expression { env.TRIED == null } }
        steps { script { env.TRIED = 'yes' }; echo '>try'; error 'no' }";
    run(&pipeline("agent none", stage)).await.failed_with("no").said(&["try", "try"]);
}

#[tokio::test]
async fn a_stages_flags_do_not_reach_the_stages_inside_it() {
    let stage = "agent any; options { skipDefaultCheckout() }; stages {
        stage('Shared') { steps { echo '>shared' } }
        stage('Own') { agent any; steps { echo '>own' } }
    }";
    let mut build = Build::new(&pipeline("agent none", stage));
    // Only a checkout asks for the credential.
    let (url, credentials_id) = ("/no/repository".into(), Some("git".into()));
    build.inputs.scm = Some(Scm { url, commit: "a".repeat(40), credentials_id, ..Scm::default() });
    build.run().await.failed_with("no credential git").said(&["shared"]);
}

#[tokio::test]
async fn tools_are_named_and_set_again_by_each_stage() {
    let steps = r#"steps { echo ">$MAVEN_HOME" }"#;
    let stage = format!("environment {{ MAVEN_HOME = '/mine' }}; {steps}");
    run(&pipeline("agent any; tools { maven 'm3' }", &stage)).await.succeeded().said(&["/opt/m3"]);
    let stage = format!("agent any; environment {{ V = 'm4' }}; {steps}");
    run(&pipeline(r#"agent none; tools { maven "$V" }"#, &stage)).await.succeeded().said(&["/opt/m4"]);
}

#[tokio::test]
async fn each_stage_can_have_a_new_container_on_the_same_node() {
    let build = Build::new(
        "pipeline { agent { docker 'alpine' }; options { newContainerPerStage() }; stages {
            stage('A') { steps { sh 'touch mark' } }
            stage('B') { parallel { stage('C') { steps { sh 'ls mark' } } } }
        } }",
    );
    build.run().await.succeeded();
    assert_eq!((build.host.nodes.lock().len(), build.host.containers.lock().len()), (1, 2));
}

#[tokio::test]
async fn a_build_runs_one_pipeline_block() {
    let block = pipeline("agent none", "steps { echo '>ran' }");
    let script = format!("def go() {{ {block} }}\ngo(); go()");
    run(&script).await.failed_with("Only one pipeline { } block").said(&["ran"]);
}

async fn holds(condition: &str, prepare: impl FnOnce(Build) -> Build) -> bool {
    let stage = format!("when {{ {condition} }}; steps {{ echo '>held' }}");
    let build = prepare(Build::new(&pipeline("agent none; environment { CHANGE_ID = '9' }", &stage)));
    build.run().await.succeeded().log.contains(">held")
}

#[tokio::test]
async fn a_missing_pattern_asks_for_nothing() {
    let request =
        |build: Build| build.env("CHANGE_ID", "3").env("CHANGE_TARGET", "main").env("TAG_NAME", "v1");
    assert!(holds("changeRequest target: env.UNSET, branch: '', id: '3'", request).await);
    assert!(holds("tag env.UNSET", request).await);
    assert!(holds("branch ''", request).await);
    assert!(!holds("branch '**'", request).await);
    assert!(!holds("changeRequest()", |build| build).await);
}

#[tokio::test]
async fn triggered_by_matches_the_start_of_a_class_name_in_any_case() {
    let step = Cause::BuildStep { pipeline: "a".into(), number: 1 };
    let trigger = Cause::Upstream { pipeline: "a".into(), number: 1 };
    for (cause, condition, expected) in [
        (&Cause::Timer, "'timer'", true),
        (&Cause::Timer, "cause: 'TimerTrigger', detail: 'unread'", true),
        (&Cause::Scm, "'Trigger'", false),
        (&Cause::BranchEvent, "'BranchEventCause'", true),
        (&step, "'BuildUpstreamCause'", true),
        (&step, "'UpstreamCause'", false),
        (&trigger, "'UpstreamCause'", true),
        (&trigger, "'BuildUpstreamCause'", false),
        (&Cause::User("dev".into()), "cause: 'UserIdCause', detail: 'ops'", false),
    ] {
        let started = |mut build: Build| {
            build.inputs.causes = vec![cause.clone()];
            build
        };
        assert_eq!(
            holds(&format!("triggeredBy {condition}"), started).await,
            expected,
            "{cause:?} {condition}"
        );
    }
}

#[tokio::test]
async fn options_that_hold_builds_back_reach_the_host() {
    let options = "quietPeriod(30); overrideIndexTriggers(false)
        rateLimitBuilds(throttle: [count: 4, durationName: 'minute', userBoost: true])";
    let build = Build::new(&pipeline(&format!("agent none; options {{ {options} }}"), "steps { echo 'hi' }"));
    build.run().await.succeeded();
    let job = build.host.properties.lock().take().unwrap();
    let limit =
        |seconds, spares_people| Some(RateLimit { interval: Duration::from_secs(seconds), spares_people });
    assert_eq!((job.quiet_period.as_secs(), job.skips_indexing, job.rate_limit), (30, true, limit(15, true)));

    for (throttle, expected) in [("[count: 2]", limit(1800, false)), ("[count: 0]", None)] {
        let build = Build::new(&format!("properties([rateLimitBuilds({throttle})])"));
        build.run().await.succeeded();
        assert_eq!(build.host.properties.lock().take().unwrap().rate_limit, expected);
    }
}

#[tokio::test]
async fn a_build_that_disables_resuming_fails_after_a_restart() {
    let build = Build::new(&pipeline("agent none; options { disableResume() }", "steps { sleep 600 }"));
    build.put_aside_at(build.logs("Sleeping")).await;
    build.run().await.failed_with("this pipeline disables resuming");
}

#[tokio::test]
async fn a_skipped_matrix_lists_its_cells() {
    let stage = "when { expression { false } }
        matrix { axes { axis { name 'OS'; values 'a' } }; stages { stage('T') { steps { echo '>T' } } } }";
    let build = Build::new(&pipeline("agent none", stage));
    build.run().await.succeeded().said(&[]);
    assert_eq!(build.stages(), ["S: Skipped", "Matrix - OS = 'a': Skipped", "T: Skipped"]);
}

#[tokio::test]
async fn a_default_that_names_variables_is_filled_in_and_typed_text_is_not() {
    let sections = "agent none; parameters {
        string(name: 'TAG', defaultValue: '$APP-${BUILD_NUMBER}-$NOWHERE-$TAG')
        string(name: 'APP', defaultValue: 'shop')
        string(name: 'NOTE')
    }";
    let mut build = Build::new(&pipeline(sections, r#"steps { echo ">$env.TAG $params.TAG $env.NOTE" }"#));
    build.inputs.parameters.insert("NOTE".into(), "$APP".into());
    let line = "shop-4-$NOWHERE-$TAG $APP-${BUILD_NUMBER}-$NOWHERE-$TAG $APP";
    build.env("BUILD_NUMBER", "4").run().await.succeeded().said(&[line]);
}
