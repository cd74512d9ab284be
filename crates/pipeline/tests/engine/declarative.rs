//! The meaning of `pipeline { }`.

use bailey_pipeline::BuildResult::{self, Aborted, Failure, Success, Unstable};
use bailey_pipeline::{Cause, Credential, InputAnswer, NodeRequest, PreviousBuild, Scm};
use bailey_record::Change;

use crate::{Build, run};

/// Every condition, in the reverse of the order in which they run.
fn every_post() -> String {
    let conditions =
        "cleanup notBuilt failure unstable unsuccessful success aborted regression fixed changed always";
    conditions.split(' ').map(|name| format!("{name} {{ echo '>{name}' }}\n")).collect()
}

#[tokio::test]
async fn post_runs_in_a_fixed_order_by_this_result_and_the_previous() {
    let cases: [(Option<BuildResult>, BuildResult, &str); 6] = [
        (None, Success, "always changed success cleanup"),
        (Some(Success), Success, "always success cleanup"),
        (Some(Failure), Success, "always changed fixed success cleanup"),
        (Some(Aborted), Success, "always changed success cleanup"),
        (Some(Success), Unstable, "always changed regression unsuccessful unstable cleanup"),
        (None, Aborted, "always changed aborted unsuccessful cleanup"),
    ];
    for (previous, result, expected) in cases {
        let stage = format!("stage('A') {{ steps {{ script {{ currentBuild.result = '{result}' }} }} }}");
        let mut build = Build::new(&format!(
            "pipeline {{ agent none; stages {{ {stage} }}; post {{ {} }} }}",
            every_post()
        ));
        build.inputs.previous_build = previous.map(|result| PreviousBuild { number: 1, result });
        build
            .env("BUILD_NUMBER", "2")
            .run()
            .await
            .ended(result, "")
            .said(&expected.split(' ').collect::<Vec<_>>());
    }
}

#[tokio::test]
async fn a_failing_post_block_turns_success_off_and_failure_on() {
    let script = "pipeline { agent none; stages { stage('A') { steps { echo 'fine' } } }
        post { always { error 'late' }; success { echo '>success' }; failure { echo \">${currentBuild.result}\" } } }";
    run(script).await.failed_with("late").said(&["FAILURE"]);
}

#[tokio::test]
async fn an_error_skips_later_stages_and_a_bad_result_does_not() {
    let build = Build::new(
        "pipeline { agent none; stages {
            stage('A') { steps { script { currentBuild.result = 'FAILURE' } } }
            stage('B') { steps { error 'thrown' }; post { failure { echo '>B' } } }
            stage('C') { stages { stage('D') { steps { echo '>D' } } }; post { always { echo '>C' } } }
        } }",
    );
    build
        .run()
        .await
        .failed_with("thrown")
        .said(&["B"])
        .printed("Stage \"C\" skipped due to earlier failure(s)");
    assert_eq!(build.stages(), ["A: Finished(Success)", "B: Finished(Failure)", "C: Skipped", "D: Skipped"]);
}

#[tokio::test]
async fn unstable_skips_later_stages_only_when_asked() {
    let script = |options| {
        format!(
            "pipeline {{ agent none; {options} stages {{ stage('A') {{ steps {{ unstable 'hm' }} }}; stage('B') {{ steps {{ echo '>B' }} }} }} }}"
        )
    };
    run(&script("")).await.ended(Unstable, "hm").said(&["B"]);
    run(&script("options { skipStagesAfterUnstable() };")).await.ended(Unstable, "hm").said(&[]);
}

#[tokio::test]
async fn when_comes_after_the_agent_and_before_the_environment() {
    let build = Build::new(
        "pipeline { agent none; stages {
            stage('A') { agent any; environment { X = 'y' }; when { environment name: 'X', value: 'y' }; steps { echo '>A' } }
            stage('B') { agent { label 'missing' }; when { beforeAgent true; expression { false } }; steps { echo '>B' } }
            stage('C') { input { message 'Go?' }; when { beforeInput true; expression { false } }; steps { echo '>C' } }
        } }",
    );
    build.run().await.succeeded().said(&[]);
    assert_eq!(build.host.calls(), ["allocate 1", "release 1"]);
}

#[tokio::test]
async fn a_stage_timeout_includes_the_wait_for_its_agent() {
    let script = "pipeline { agent none; stages { stage('A') {
        agent { label 'busy' }; options { timeout(time: 20, unit: 'MILLISECONDS') }; steps { echo '>A' }
    } }; post { aborted { echo '>aborted' } } }";
    run(script).await.ended(Aborted, "Timeout").said(&["aborted"]);
}

#[tokio::test]
async fn a_retry_of_the_pipeline_repeats_post_and_keeps_its_agent() {
    let build = Build::new(
        "pipeline { agent any; options { retry(2) }
            stages { stage('A') { steps { error 'no' } } }; post { always { echo '>post' } } }",
    );
    build.run().await.failed_with("no").said(&["post", "post"]);
    assert_eq!(build.host.calls(), ["allocate 1", "release 1"]);
}

#[tokio::test]
async fn post_runs_when_the_agent_cannot_be_had() {
    let script = "pipeline { agent { label 'missing' }; stages { stage('A') { steps { echo '>A' } } }
        post { failure { echo '>failure' } } }";
    run(script).await.failed_with("No executor has that label").said(&["failure"]);
}

#[tokio::test]
async fn environment_entries_resolve_by_name() {
    let script = r#"pipeline { agent any
        parameters { string(name: 'P', defaultValue: 'p') }
        environment {
            A = "${B}-${env.C}-${P}-${UNKNOWN}"
            B = "${C}b"
            C = 'c$P'
            PATH = "/first:${PATH}"
            OUT = sh(script: 'echo out', returnStdout: true).trim()
        }
        stages { stage('S') { environment { C = "${C}2" }; steps { sh 'echo ">$A $C ${PATH%%:*} $OUT $STAGE_NAME"; ls' } } }
    }"#;
    run(script).await.succeeded().said(&["c$Pb-c$P-p-null c$P2 /first out S"]);
}

#[tokio::test]
async fn credentials_are_bound_before_the_other_entries() {
    let script = r#"pipeline { agent none
        environment { URL_WITH = "https://${LOGIN}@host"; ID = 'login'; LOGIN = credentials("$ID") }
        stages { stage('S') { steps { echo ">${URL_WITH.size()} ${LOGIN_PSW}" } } }
    }"#;
    let login = Credential::UsernamePassword { username: "me".into(), password: "hunter2".into() };
    let build = Build::with(script, |host| _ = host.credentials.lock().insert("login".into(), login));
    build.run().await.succeeded().said(&["23 ****"]);
}

#[tokio::test]
async fn a_stage_shares_the_workspace_unless_it_has_an_agent() {
    let build = Build::new(
        r#"pipeline { agent any; stages {
            stage('A') { steps { sh 'touch mark' } }
            stage('B') { parallel { stage('C') { steps { echo ">${fileExists('mark')}" } } } }
            stage('D') { agent { docker 'alpine' }; steps { echo ">${fileExists('mark')}" } }
            stage('E') { agent { docker { image 'alpine'; reuseNode true } }; steps { sh 'cp mark copy' } }
            stage('F') { steps { echo ">${fileExists('copy')}" } }
        } }"#,
    );
    build.run().await.succeeded().said(&["true", "false", "true"]);
    assert!(matches!(&build.host.nodes.lock()[1..], [NodeRequest::Image(it)] if it.image == "alpine"));
    assert_eq!(build.host.containers.lock()[0].image, "alpine");
    assert_eq!(build.host.calls().last().unwrap(), "release 1");
}

#[tokio::test]
async fn tools_are_inherited_onto_each_node() {
    let script = r#"pipeline { agent none; tools { maven 'm3'; jdk '17' }; stages {
        stage('A') { agent any; steps { sh 'echo ">$MAVEN_HOME $JAVA_HOME"' } }
        stage('B') { agent any; tools { maven 'm4' }; steps { sh 'echo ">${PATH%%:*} $JAVA_HOME"' } }
        stage('C') { agent any; tools { maven 'm5' }; steps { echo '>C' } }
    } }"#;
    run(script).await.failed_with("No tool named m5").said(&["/opt/m3 /opt/jdk", "/opt/m4/bin /opt/jdk"]);
}

#[tokio::test]
async fn a_matrix_runs_each_cell_with_its_own_sections() {
    let build = Build::new(
        r#"pipeline { agent none; stages { stage('M') { matrix {
            axes { axis { name 'OS'; values 'a', 'b' }; axis { name 'V'; values '1', '2' } }
            excludes { exclude { axis { name 'OS'; values 'b' }; axis { name 'V'; notValues '2' } } }
            when { expression { "$OS$V" != 'a2' } }
            environment { BOTH = "$OS$V" }
            stages { stage('S') { steps { echo ">$BOTH" } } }
            post { always { echo ">post $OS" } }
        } } } }"#,
    );
    build.run().await.succeeded().said(&["a1", "post a", "b2", "post b"]);
    assert!(build.stages().contains(&"Matrix - OS = 'a', V = '2': Skipped".into()), "{:?}", build.stages());
}

#[tokio::test]
async fn fail_fast_gives_the_other_stages_their_aborted_post() {
    let script = "pipeline { agent none; stages { stage('P') { failFast true; parallel {
        stage('A') { steps { sleep 600 }; post { aborted { echo '>A aborted' }; failure { echo '>A failed' } } }
        stage('B') { steps { error 'first' }; post { failure { echo '>B failed' } } }
    } } } }";
    run(script).await.failed_with("first").said(&["B failed", "A aborted"]);
}

#[tokio::test]
async fn the_values_of_an_input_are_variables_of_its_stage() {
    let script = r#"pipeline { agent none; stages { stage('A') {
        input { message 'Go?'; submitterParameter 'WHO'; parameters { string(name: 'TAG', defaultValue: 'v0') } }
        steps { echo ">$TAG $WHO" }
    } } }"#;
    let answer = InputAnswer { proceed: true, submitter: "ops".into(), ..InputAnswer::default() };
    Build::with(script, |host| *host.answer.lock() = Some(answer)).run().await.succeeded().said(&["v0 ops"]);
}

#[tokio::test]
async fn each_when_condition_holds_only_when_it_should() {
    let cases = [
        ("branch 'release/*'", "branch '*'"),
        ("branch '**'", "branch pattern: 'release/*', comparator: 'EQUALS'"),
        (r"branch pattern: 'release/\\d+', comparator: 'REGEXP'", "branch 'release/[0-9]*'"),
        ("buildingTag()", "not { buildingTag() }"),
        ("tag 'v*'", "tag 'x*'"),
        ("changeRequest target: 'main'", "changeRequest target: 'main', author: 'other'"),
        ("changeset '**/*.RS'", "changeset pattern: '**/*.RS', caseSensitive: true"),
        ("changelog '.*^Fixes .+'", "changelog 'Fixes'"),
        (
            "environment name: 'TAG_NAME', value: 'V1', ignoreCase: true",
            "environment name: 'TAG_NAME', value: 'V1'",
        ),
        ("equals expected: 2, actual: 1 + 1", "equals expected: 2, actual: '2'"),
        ("expression { 'false' }", "expression { null }"),
        ("triggeredBy cause: 'UserIdCause', detail: 'dev'", "triggeredBy 'TimerTrigger'"),
        ("anyOf { isRestartedRun(); tag 'v1' }", "allOf { isRestartedRun(); tag 'v1' }"),
        ("tag 'v1'; branch '**'", "tag 'v1'; branch 'main'"),
    ];
    for (holds, fails) in cases {
        let stage = |name, condition| {
            format!("stage('{name}') {{ when {{ {condition} }}; steps {{ echo '>{name}' }} }}\n")
        };
        let script =
            format!("pipeline {{ agent none; stages {{ {}{} }} }}", stage("yes", holds), stage("no", fails));
        let build = Build::new(&script).env("BRANCH_NAME", "release/12").env("TAG_NAME", "v1");
        let mut build = build.env("CHANGE_ID", "3").env("CHANGE_TARGET", "main");
        let commit = Change {
            message: "Tidy\n\nFixes it".into(),
            paths: vec!["src/a.rs".into()],
            ..Change::default()
        };
        build.inputs.scm = Some(Scm { changes: vec![commit], ..Scm::default() });
        build.inputs.causes = vec![Cause::User("dev".into())];
        let log = build.run().await.succeeded().log;
        assert!(log.contains(">yes") && !log.contains(">no"), "{holds} / {fails}:\n{log}");
    }
}

#[tokio::test]
async fn a_glob_ignores_case_and_null_is_an_unset_variable() {
    let script = "pipeline { agent none; stages {
        stage('a') { when { branch 'pr-*' }; steps { echo '>glob' } }
        stage('b') { when { branch pattern: 'pr-1', comparator: 'EQUALS' }; steps { echo '>equals' } }
        stage('c') { when { environment name: 'CHANGE_ID', value: null }; steps { echo '>unset' } }
    } }";
    Build::new(script).env("BRANCH_NAME", "PR-1").run().await.succeeded().said(&["glob", "unset"]);
}

#[tokio::test]
async fn an_empty_variable_is_null_to_steps_and_empty_to_other_entries() {
    let script = r#"pipeline {
        agent none
        parameters { string name: 'P' }
        environment { EMPTY = ''; LONGER = "${env.EMPTY}x" }
        stages { stage('a') { steps {
            echo ">${env.EMPTY} ${env.LONGER} [${env.P}]"
            withEnv(['LONGER=', 'EMPTY=full']) { echo ">${env.EMPTY} ${env.LONGER}" }
        } } }
    }"#;
    run(script).await.succeeded().said(&["null x []", "full null"]);
}
