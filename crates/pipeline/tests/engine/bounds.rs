//! Past a limit a build fails clearly, whatever it does to catch that, and the process carries on.

use crate::{Build, run};

const NESTING: &str = "levels of nesting";
const MEMORY: &str = "MiB of values";

#[tokio::test]
async fn an_endless_loop_is_stopped_and_its_node_released() {
    let mut build = Build::new(
        "stage('A') { node { try {\n while (true) { } } catch (Throwable t) { echo '>caught' } finally { echo '>finally' } } }",
    );
    build.inputs.limits.operations = 100_000;
    build
        .run()
        .await
        .failed_with("Jenkinsfile:2:2: The build went past its limit of 100000 operations")
        .said(&[]);
    assert_eq!(build.host.calls(), ["allocate 1", "release 1"]);
    assert_eq!(build.stages(), ["A: Finished(Failure)"]);
}

#[tokio::test]
async fn slow_operations_are_stopped_by_the_clock() {
    let mut build = Build::new("def key = 'x' * 4000000, map = [a: 1, b: 2]; while (true) map[key]");
    build.inputs.limits.computing = std::time::Duration::from_secs(1);
    build.run().await.failed_with("limit of 1 s of computing");
}

#[tokio::test]
async fn endless_recursion_never_overflows_the_stack() {
    for script in [
        "def f() { f() }; f()",
        "def f() { [1].each { [a: 1].collect { k, v -> [2, 1].sort { f() } } } }; f()",
        "def f() { withEnv(['A=b']) { retry(1) { catchError { stage('s') { f() } } } } }; f()",
        "def f() { f() }; pipeline { agent none; stages { stage('s') { steps { f() } } } }",
        "class A { String toString() { \"$this\" } }; echo \"${new A()}\"",
        "class A { def a = new A() }; new A()",
        "class A { A() { this() } }; new A()",
        "class A { def getB() { new A().b } }; new A().b",
        "def a = [], b = [a]; a << b; echo \"$a\"",
        "def a = [], b = []; a << a; b << b; a == b",
        "def a = []; a << a; a.name",
        "code = 'evaluate(code)'; evaluate(code)",
    ] {
        run(script).await.failed_with(NESTING);
    }
}

#[tokio::test]
async fn values_cannot_outgrow_the_memory_limit() {
    for script in [
        "def s = 'x'; while (true) s += s",
        "'x' * 2000000000",
        "[0] * 2000000000",
        "properties([parameters([choice(name: 'C', choices: ['x' * 100000] * 1000)])])",
        "def s = 'x' * 100000; parallel((1..100).collectEntries { [it, { readTrusted s }] })",
        "def l = []; l[2000000000] = 1",
        "[*(1..2000000000)]",
        "def l = ['x' * 100000]; 40.times { l = [l, l] }; echo \"$l\"",
        "def l = []; while (true) l << 'x' * 10000",
        "for (i in 1..100000) env.\"A$i\" = 'x' * 10000",
    ] {
        let mut build = Build::new(script);
        build.inputs.limits.memory_bytes = 4 << 20;
        build.run().await.failed_with(MEMORY);
    }
}

#[tokio::test]
async fn memory_that_is_let_go_of_can_be_used_again() {
    let mut build = Build::new("200.times { def big = 'x' * 1000000 }");
    build.inputs.limits.memory_bytes = 4 << 20;
    build.run().await.succeeded();
}

#[tokio::test]
async fn long_chains_of_closures_are_freed() {
    run("def c = { }; 20000.times { def inner = c; c = { inner() }.curry() }").await.succeeded();
}

#[tokio::test]
async fn branches_steps_and_stages_are_counted() {
    run("def f() { parallel a: { f() }, b: { f() } }; f()")
        .await
        .failed_with("limit of 256 parallel branches");
    run("parallel((1..257).collectEntries { [it, { }] })")
        .await
        .failed_with("limit of 256 parallel branches");
    run("while (true) { stage('again') { } }").await.failed_with("limit of 5000 stages");
    let mut build = Build::new("while (true) { currentBuild.duration }");
    build.inputs.limits.effects = 50;
    build.run().await.failed_with("limit of 50 steps");
}

#[tokio::test]
async fn as_many_branches_as_the_limit_allows_all_run() {
    let script = "def n = 0
        parallel((1..256).collectEntries { [\"b$it\", { sleep time: 1, unit: 'MILLISECONDS'; n++ }] })
        echo \">$n\"";
    run(script).await.succeeded().said(&["256"]);
}

#[tokio::test]
async fn the_log_has_a_limit() {
    let mut build = Build::new("while (true) { try { echo 'x' * 10000 } catch (e) { } }");
    let limits = bailey_record::Limits { log_bytes: 1 << 20, ..Default::default() };
    build.record = bailey_record::Record::open(build.record.dir(), limits).unwrap();
    build.run().await.failed_with("the log is over its limit of 1 MiB");
}
