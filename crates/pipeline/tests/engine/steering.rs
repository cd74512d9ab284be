//! The finer points of the control steps and of `currentBuild`, as the sources of their plugins have them.

use std::time::Duration;

use bailey_pipeline::BuildResult::{self, Aborted, Failure, Success, Unstable};
use bailey_pipeline::{Cause, Downstream, InputAnswer, Outcome, Parameter};

use crate::{Build, run};

pub fn ended(number: i64, result: BuildResult) -> Downstream {
    let outcome = Outcome { result, description: Some(format!("about {number}")), ..Outcome::default() };
    Downstream { number, outcome: Some(outcome), ..Downstream::default() }
}

#[tokio::test]
async fn parallel_throws_the_most_severe_failure_and_of_equals_the_first() {
    let (timeout, unstable) = ("timeout(0) { sleep 60 }", "build 'unstable'");
    for (first, second, thrown) in [
        (timeout, "error 'plain'", "plain"),
        ("error 'plain'", "throw new IllegalStateException('bug')", "bug"),
        (unstable, timeout, "Timeout"),
        (timeout, unstable, "Timeout"),
        ("error 'one'", "error 'two'", "one"),
    ] {
        let script = format!(
            "def done = false
            try {{ parallel a: {{ try {{ {first} }} finally {{ done = true }} }}, b: {{ waitUntil {{ done }}; {second} }} }}
            catch (e) {{ echo \">${{e.message}}\" }}"
        );
        run(&script).await.succeeded().printed(&format!("\n>{thrown}"));
    }
}

#[tokio::test]
async fn an_interruption_tells_its_cause() {
    let script = r#"
        import org.jenkinsci.plugins.workflow.steps.TimeoutStepExecution
        def tell(body) { try { body() } catch (e) {
            def cause = e.causes[0]
            echo ">${cause.class.simpleName} ${cause instanceof TimeoutStepExecution.ExceededTimeout} $cause.user $e.actualInterruption"
        } }
        tell { timeout(0) { sleep 60 } }
        tell { input 'Go?' }
        tell { build 'failure' }
        catchError(buildResult: null) { parallel a: { tell { sleep 60 } }, b: { error 'no' }, failFast: true }
    "#;
    let refusal = InputAnswer { submitter: "ops".into(), ..InputAnswer::default() };
    Build::with(script, |host| *host.answer.lock() = Some(refusal)).run().await.succeeded().said(&[
        "ExceededTimeout true SYSTEM false",
        "Rejection false ops true",
        "DownstreamFailureCause false SYSTEM false",
        "FailFastCause false SYSTEM true",
    ]);
}

#[tokio::test]
async fn a_block_that_goes_on_after_its_timeout_is_interrupted_again() {
    for activity in [false, true] {
        let mut build = Build::new(&format!(
            "timeout(time: 0, activity: {activity}) {{ try {{ sleep 600 }} catch (e) {{ echo '>caught' }}; sleep 600 }}"
        ));
        build.inputs.limits.timeout_grace = Duration::from_millis(300);
        build.run().await.ended(Aborted, "Timeout has been exceeded").said(&["caught"]);
    }
}

#[tokio::test]
async fn only_its_own_output_keeps_a_block_active() {
    let script = "parallel failFast: true,
        silent: { timeout(time: 300, unit: 'MILLISECONDS', activity: true) { sleep 600 } },
        loud: { while (true) { sleep time: 10, unit: 'MILLISECONDS' } }";
    run(script).await.ended(Aborted, "Timeout has been exceeded");

    let script = "node { timeout(time: 2, unit: 'SECONDS', activity: true) {
        parallel a: { sh 'for i in $(seq 25); do echo; sleep 0.1; done' }
    } }";
    run(script).await.succeeded();
}

#[tokio::test]
async fn a_step_refuses_what_its_plugin_refuses() {
    for (script, reason) in [
        ("waitUntil { 'yes' }", "must give true or false, not yes"),
        ("waitUntil { echo 'no answer' }", "must give true or false, not null"),
        ("unstable ' '", "A non-empty message is required"),
        ("warnError('') { }", "A non-empty message is required"),
        ("parallel a: { }, failFast: 'false'", "failFast must be true or false"),
        ("parallel a: { milestone() }, b: { }", "A milestone cannot be inside parallel"),
        ("lock(' ') { }", "lock needs a resource's name"),
        ("input message: 'Go?', submitter: ','", "names nobody"),
        ("retry(count: 2, conditions: [never()]) { }", "never is not supported as a condition of retry"),
        ("currentBuild.result = null", "cannot be set to null"),
    ] {
        run(script).await.failed_with(reason);
    }
    run("parallel a: { milestone unsafe: true }, b: { }\nparallel only: { milestone() }").await.succeeded();
}

#[tokio::test]
async fn nonresumable_alone_does_not_retry_a_lost_node() {
    let script = "retry(count: 2, conditions: [nonresumable()]) { echo '>try'; node { sleep 600 } }";
    let build = Build::with(script, |host| host.lost_nodes.lock().push("1".into()));
    build.run().await.failed_with("The pod was evicted").said(&["try"]);
}

#[tokio::test]
async fn a_lock_trims_its_name_and_numbers_its_variable() {
    run(r#"lock(resource: ' db ', variable: 'L') { echo ">[$L] [$L0]" }"#)
        .await
        .succeeded()
        .said(&["[db] [db]"]);
}

#[tokio::test]
async fn a_downstream_failure_marks_its_stage_even_if_it_is_caught() {
    let build = Build::new("stage('A') { try { build 'failure' } catch (e) { } }");
    build.run().await.succeeded();
    assert_eq!(build.stages(), ["A: Finished(Failure)"]);
}

#[tokio::test]
async fn a_build_that_was_only_seen_to_start_tells_how_it_ended() {
    let script = r#"def other = build job: 'app', waitForStart: true
        echo ">$other.result $other.description""#;
    let build = Build::with(script, |host| host.history = vec![ended(7, Unstable)]);
    build.run().await.succeeded().said(&["UNSTABLE about 7"]);
}

#[tokio::test]
async fn earlier_builds_can_be_walked_and_searched() {
    let script = r#"
        for (def b = currentBuild.previousBuild; b != null; b = b.getPreviousBuild()) echo ">$b.number $b.result $b.description"
        echo ">${currentBuild.previousCompletedBuild.number} ${currentBuild.previousSuccessfulBuild.nextBuild.number}"
    "#;
    let running = |number| Downstream { number, ..Downstream::default() };
    let history = vec![running(5), running(4), ended(2, Failure), ended(1, Success)];
    let build = Build::with(script, |host| host.history = history).env("BUILD_NUMBER", "5");
    build.run().await.succeeded().said(&["4 null null", "2 FAILURE about 2", "1 SUCCESS about 1", "2 2"]);
}

#[tokio::test]
async fn a_build_is_named_and_explained_as_in_jenkins() {
    let script = r#"currentBuild.displayName = 'v1'
        node { sh 'echo ">$BUILD_DISPLAY_NAME"' }
        echo ">$currentBuild.fullDisplayName"
        echo ">${currentBuild.getBuildCauses('org.jenkinsci.plugins.workflow.support.steps.build.BuildUpstreamCause').upstreamUrl}"
    "#;
    let mut build = Build::new(script).env("JOB_NAME", "Shop/api/fix%2Fit").env("BUILD_DISPLAY_NAME", "#1");
    build.inputs.causes = vec![Cause::BuildStep { pipeline: "Shop/Release it".into(), number: 3 }];
    build.run().await.succeeded().said(&["v1", "Shop » api » fix/it v1", "[job/Shop/job/Release%20it/]"]);
}

#[tokio::test]
async fn variables_have_jenkinss_precedence() {
    let script = r#"env.SET = 'set'
        node { withEnv(['A =a', 'PATH+X=/1', 'PATH+X=/2', 'B=b']) {
            echo ">$NODE_NAME ${env.A} ${PATH.contains('/1:')} ${env.getEnvironment().subMap(['SET', 'B', 'WORKSPACE'])}"
        } }"#;
    let mut build = Build::new(script);
    build.inputs.declared_parameters =
        vec![Parameter { name: "NODE_NAME".into(), default: Some("mine".into()), ..Parameter::default() }];
    build.run().await.succeeded().said(&["mine null false [SET:set]"]);
}

#[tokio::test]
async fn a_librarys_resource_is_read_in_the_encoding_that_is_named() {
    let script = "library 'lib'
        for (name in ['UTF-8', 'ISO-8859-1', 'Base64', 'Klingon']) echo '>' + libraryResource(resource: 'a', encoding: name)";
    let build = Build::with(script, |host| _ = host.file("resources/a", "é"));
    build.run().await.failed_with("'Klingon' is not an encoding").said(&["é", "Ã©", "w6k="]);
}
