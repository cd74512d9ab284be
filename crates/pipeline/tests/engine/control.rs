//! The steps that steer a scripted pipeline.

use bailey_pipeline::BuildResult::{Aborted, Failure, NotBuilt, Unstable};
use bailey_pipeline::{Cause, Concurrency, InputAnswer, Parameter, PreviousBuild, Trigger};

use crate::{Build, run};

#[tokio::test]
async fn a_result_can_only_get_worse() {
    let script = r#"
        echo ">${currentBuild.result} ${currentBuild.currentResult}"
        unstable 'flaky'
        currentBuild.result = 'SUCCESS'
        echo ">${currentBuild.result}"
    "#;
    run(script).await.ended(Unstable, "flaky").said(&["null SUCCESS", "UNSTABLE"]);
    run("currentBuild.result = 'nonsense'").await.ended(Failure, "");
}

#[tokio::test]
async fn catch_error_sets_the_results_and_carries_on() {
    let build = Build::new(
        "stage('A') { catchError(buildResult: 'SUCCESS', stageResult: 'FAILURE') { error 'one' } }
        stage('B') { warnError('soft') { error 'two' } }
        echo '>after'",
    );
    build.run().await.ended(Unstable, "soft").said(&["after"]);
    assert_eq!(build.stages(), ["A: Finished(Failure)", "B: Finished(Unstable)"]);
}

#[tokio::test]
async fn catch_error_takes_null_for_no_change_and_refuses_a_misspelt_result() {
    run("catchError(buildResult: null) { error 'one' }").await.succeeded();
    run("catchError(buildResult: 'SUCESS') { }").await.failed_with("buildResult is invalid: SUCESS");
}

#[tokio::test]
async fn retry_repeats_a_failure_and_an_inner_timeout_but_not_an_outer_one() {
    run("def n = 0\nretry(3) { echo \">${++n}\"; if (n < 2) error 'again' }")
        .await
        .succeeded()
        .said(&["1", "2"]);
    let timeout = "timeout(time: 20, unit: 'MILLISECONDS')";
    let inner = format!("retry(2) {{ {timeout} {{ echo '>try'; sleep 60 }} }}");
    run(&inner).await.ended(Aborted, "Timeout has been exceeded").said(&["try", "try"]);
    let outer = format!("{timeout} {{ retry(2) {{ echo '>try'; sleep 60 }} }}");
    run(&outer).await.ended(Aborted, "Timeout has been exceeded").said(&["try"]);
}

#[tokio::test]
async fn a_timeout_kills_the_process_and_can_be_caught() {
    let script = "node {
        try { timeout(time: 300, unit: 'MILLISECONDS') { sh 'sleep 600' } }
        catch (org.jenkinsci.plugins.workflow.steps.FlowInterruptedException e) { echo \">${e.result} ${e.causes[0].getUser()}\" }
        sh 'echo \">next\"'
    }";
    run(script).await.succeeded().said(&["ABORTED SYSTEM", "next"]);
}

#[tokio::test]
async fn a_timeout_on_activity_ends_a_silent_block() {
    let script = "timeout(time: 50, unit: 'MILLISECONDS', activity: true) { sleep 60 }";
    run(script).await.ended(Aborted, "Timeout has been exceeded");
}

#[tokio::test]
async fn wait_until_repeats_its_block() {
    run("def n = 0\nwaitUntil(initialRecurrencePeriod: 1) { ++n == 3 }\necho \">$n\"")
        .await
        .succeeded()
        .said(&["3"]);
}

#[tokio::test]
async fn parallel_gives_values_and_waits_for_all_before_it_fails() {
    run("echo \">${parallel(a: { 1 }, b: { 2 })}\"").await.succeeded().said(&["[a:1, b:2]"]);
    let script = "parallel a: { error 'first' }, b: { sleep time: 20, unit: 'MILLISECONDS'; echo '>b' }";
    run(script).await.failed_with("first").said(&["b"]);
}

#[tokio::test]
async fn fail_fast_aborts_the_other_branches() {
    let build = Build::new(
        "parallel a: { try { sleep 600 } finally { echo '>tidied' } }, b: { error 'first' }, failFast: true",
    );
    build.run().await.failed_with("first").said(&["tidied"]);
    assert_eq!(build.stages(), ["a: Finished(Aborted)", "b: Finished(Failure)"]);
}

#[tokio::test]
async fn an_abort_reaches_every_branch_and_releases_every_node() {
    let build = Build::new(
        "try { parallel a: { node { sh 'echo started; sleep 600' } }, b: { node('busy') { } }, c: { input 'Go?' } }
        finally { echo '>finally' }",
    );
    build.abort_at("\nstarted").await.ended(Aborted, "Aborted by a test").said(&["finally"]);
    let calls = build.host.calls();
    assert!(
        ["release 1", "release 2", "withdraw 3"].iter().all(|call| calls.contains(&call.to_string())),
        "{calls:?}"
    );
}

#[tokio::test]
async fn a_build_that_ignores_its_abort_is_stopped() {
    let mut build = Build::new("node { while (true) { try { sleep 600 } catch (e) { } } }");
    build.inputs.limits.abort_grace = std::time::Duration::from_millis(50);
    build.abort_at("Sleeping").await.ended(Aborted, "Aborted by a test").printed("did not stop in time");
    assert_eq!(build.host.calls(), ["allocate 1", "release 1"]);
}

#[tokio::test]
async fn a_lost_node_fails_its_steps_and_may_be_retried() {
    let script = "retry(count: 3, conditions: [agent()]) {
        node { if (NODE_NAME == 'node-1') { sh 'sleep 600' }; echo \">$NODE_NAME\"; error 'plain' }
    }";
    let build = Build::with(script, |host| host.lost_nodes.lock().push("1".into()));
    build.run().await.failed_with("plain").printed("The pod was evicted").said(&["node-2"]);
}

#[tokio::test]
async fn variables_nest_ignore_case_and_prepend() {
    let script = r#"node {
        env.A = 'assigned'
        withEnv(['a=inner', 'PATH+X=/x', 'GONE=']) {
            env.A = 'later'
            sh 'echo ">$A ${GONE-unset} ${PATH%%:*}"'
            echo ">${env.A} ${env.PATH.startsWith('/x:/')} ${env.NOTHING}"
        }
        dir('one') { dir('../two') { echo ">$A ${pwd() - WORKSPACE}" } }
    }"#;
    let build = Build::new(script).env("GONE", "here");
    build.run().await.succeeded().said(&["inner unset /x", "inner true null", "later /two"]);
}

#[tokio::test]
async fn only_declared_parameters_reach_the_build_and_only_as_values() {
    let mut build = Build::new(
        r#"properties([parameters([booleanParam(name: 'FAST'), choice(name: 'SIZE', choices: ['s', 'm'])])])
        node { sh 'echo ">$TEXT $FAST $SIZE ${STRAY-none}"' }
        echo ">${params.FAST == true} ${params.STRAY}""#,
    );
    build.inputs.declared_parameters = vec![Parameter { name: "TEXT".into(), ..Parameter::default() }];
    let given = [("TEXT", "$(id) ${1+1}"), ("FAST", "true"), ("STRAY", "x")];
    build.inputs.parameters = given.map(|(name, value)| (name.into(), value.into())).into();
    build.run().await.succeeded().said(&["$(id) ${1+1} true s none", "true null"]);
}

#[tokio::test]
async fn a_choice_must_be_one_of_those_declared() {
    let mut build = Build::new("properties([parameters([choice(name: 'SIZE', choices: 's\\nm')])])");
    build.inputs.parameters.insert("SIZE".into(), "xl".into());
    build.run().await.failed_with("SIZE is 'xl', and must be one of: s, m");
}

#[tokio::test]
async fn properties_reach_the_host() {
    let build = Build::new(
        "properties([
            [$class: 'BuildDiscarderProperty', strategy: [$class: 'LogRotator', numToKeepStr: '5', daysToKeepStr: '']],
            disableConcurrentBuilds(abortPrevious: true),
            pipelineTriggers([cron('H 2 * * *'), upstream(upstreamProjects: 'a, b', threshold: hudson.model.Result.UNSTABLE)]),
        ])",
    );
    build.run().await.succeeded();
    let job = build.host.properties.lock().take().unwrap();
    assert_eq!(
        (job.retention.builds, job.retention.days, job.concurrency),
        (Some(5), None, Concurrency::AbortPrevious)
    );
    let upstream = Trigger::Upstream { pipelines: vec!["a".into(), "b".into()], threshold: Unstable };
    assert_eq!(job.triggers, [Trigger::Cron("H 2 * * *".into()), upstream]);
}

#[tokio::test]
async fn input_gives_its_values_and_a_refusal_aborts() {
    let script = r#"
        def ask = { input id: 'Go', message: 'Go?', submitter: 'ops, leads', parameters: [string(name: 'TAG')] }
        echo ">${ask()} ${ask()}"
        echo ">${input(message: 'Sure?', submitterParameter: 'WHO', parameters: [booleanParam(name: 'B', defaultValue: true)])}"
    "#;
    let answer = |proceed| InputAnswer {
        proceed,
        submitter: "ops".into(),
        values: [("TAG".into(), "v1".into())].into(),
    };
    let build = Build::with(script, |host| *host.answer.lock() = Some(answer(true)));
    build.run().await.succeeded().said(&["v1 v1", "[B:true, WHO:ops]"]);
    let inputs = build.host.inputs.lock().clone();
    assert_eq!((&*inputs[0].name, &*inputs[1].name), ("Go", "Go-2"));
    assert_eq!(inputs[0].submitters, ["ops", "leads"]);

    let refused = Build::with(script, |host| *host.answer.lock() = Some(answer(false)));
    refused.run().await.ended(Aborted, "Rejected by ops");
}

#[tokio::test]
async fn build_passes_parameters_and_takes_on_the_result() {
    let build = Build::new(
        r#"def other = build job: 'failure', propagate: false, parameters: [booleanParam(name: 'X', value: true)]
        echo ">${other.result} ${other.getNumber()} ${build(job: 'failure', wait: false)}"
        build 'unstable'"#,
    );
    build.run().await.ended(Unstable, "unstable #7 completed with status UNSTABLE").said(&["FAILURE 7 null"]);
    assert_eq!(build.host.calls()[0], r#"build failure {"X": "true"}"#);
}

#[tokio::test]
async fn a_lock_is_given_back_however_its_block_ends() {
    let build = Build::new(
        "lock(resource: 'taken', skipIfLocked: true) { echo '>no' }\nlock('db') { error 'inside' }",
    );
    build.run().await.failed_with("inside").said(&[]);
    assert_eq!(build.host.calls(), ["lock 1 taken", "withdraw 1", "lock 2 db", "withdraw 2"]);
}

#[tokio::test]
async fn milestones_count_up_and_a_newer_build_supersedes() {
    let build = Build::new("milestone(); milestone(5); milestone(); milestone(2)");
    build.run().await.failed_with("Invalid ordinal 2");
    assert_eq!(build.host.calls(), ["milestone 0", "milestone 5", "milestone 6"]);
    Build::with("milestone 1", |host| host.newer_build = Some(9))
        .run()
        .await
        .ended(NotBuilt, "Superseded by build #9");
}

#[tokio::test]
async fn current_build_describes_the_build_and_names_it() {
    let script = r#"
        currentBuild.displayName = 'v1'
        currentBuild.setDescription('about')
        echo ">${currentBuild.number} ${currentBuild.fullDisplayName} ${currentBuild.previousBuild.result}"
        echo ">${currentBuild.getBuildCauses('hudson.model.Cause$UserIdCause')[0].userId} ${currentBuild.duration >= 0}"
    "#;
    let mut build = Build::new(script).env("BUILD_NUMBER", "4").env("JOB_NAME", "app");
    build.inputs.previous_build = Some(PreviousBuild { number: 3, result: Failure });
    build.inputs.causes = vec![Cause::Timer, Cause::User("dev".into())];
    let outcome = build.run().await.succeeded().said(&["4 app v1 FAILURE", "dev true"]).outcome;
    assert_eq!(
        (outcome.display_name.as_deref(), outcome.description.as_deref()),
        (Some("v1"), Some("about"))
    );
}

#[tokio::test]
async fn a_step_with_wrong_arguments_says_what_it_takes() {
    run("def args = [tme: 1]\nsleep(args)")
        .await
        .failed_with("sleep has no argument 'tme'; it takes: time, unit");
    run("sh 'true'").await.failed_with("needs a workspace");
}

#[tokio::test]
async fn what_current_build_lacks_is_reported_before_the_build_starts() {
    run("echo '>ran'\ncurrentBuild.keepLog = true")
        .await
        .failed_with("`currentBuild.keepLog` is not supported")
        .said(&[]);
}

#[tokio::test]
async fn wrap_runs_the_older_forms_of_colour_and_timestamps() {
    let script = r#"wrap([$class: 'TimestamperBuildWrapper']) {
        wrap([$class: 'AnsiColorBuildWrapper', colorMapName: 'vga']) { echo ">${env.TERM}" }
    }"#;
    run(script).await.succeeded().said(&["vga"]);
}
