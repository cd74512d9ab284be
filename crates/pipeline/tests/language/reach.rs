//! What blocks a build, and what fails only if the build gets there.

use bailey_pipeline::{BuildResult, KnownLibraries, LocalSettings, lint};
use bailey_syntax::Diagnostics;

use crate::{run, run_with};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Ready,
    Review,
    Blocked,
}
use Verdict::*;

const LIBRARY: &[(&str, &str)] = &[
    (
        "vars/windows.groovy",
        "def call() { bat 'a' }\ndef fine() { sh 'a' }\ndef perhaps(x) { if (x) call() }",
    ),
    ("vars/outer.groovy", "def call(Map settings = [:]) { node { windows() } }"),
    ("vars/ping.groovy", "def call() { pong() }"),
    ("vars/pong.groovy", "def call() { ping(); bat 'a' }"),
    (
        "vars/around.groovy",
        "def call(String name = 'a', Closure body) { stage(name) { inner(body) } }\ndef inner(it) { dir('a', it) }",
    ),
    ("vars/quietly.groovy", "def call(body) { try { body() } catch (Throwable t) { } }"),
    (
        "vars/onMain.groovy",
        "@Step('Only on main.') def call(Closure body) { if (env.BRANCH_NAME == 'main') body() }",
    ),
    ("vars/framed.groovy", "@Step('Frames.') def call(Closure body) { echo 'a'; body() }"),
    (
        "vars/either.groovy",
        "def call(String a) { bat a }\ndef call(Map a) { sh a }\ndef call(a, b) { bat a }",
    ),
    ("vars/broken.groovy", "def call() {"),
    ("vars/handed.groovy", "def call(Map given) { def script = given.script ?: null; script.bat 'a' }"),
    (
        "vars/whole.groovy",
        "def call() { pipeline { agent any; options { nonsense() }; stages { stage('a') { steps { sh 'a' } } } } }",
    ),
    (
        "src/org/Tool.groovy",
        "package org
        class Tool implements Serializable {
            def context
            Tool(given) { this.context = given }
            def build() { compile() }
            def compile() { context.bat 'a' }
            def test() { context.sh 'a' }
            def misspell() { context.sh scrpt: 'a' }
            def callBack() { context.ownFunction() }
            def deploy() { context.windows() }
            static void once(on) { on.steps.bat 'a' }
        }",
    ),
    (
        "src/org/Linux.groovy",
        "package org\nclass Linux extends Tool { Linux(it) { super(it) }; def compile() { context.sh 'a' } }",
    ),
    ("src/org/Plain.groovy", "package org\ndef build() { bat 'a' }\ndef test() { sh 'a' }"),
];

#[track_caller]
fn expect(verdict: Verdict, texts: &[&str]) {
    let mut known = KnownLibraries::default().with_workspace(|path| {
        let text = "def build() { bat 'a' }\ndef test() { sh 'a' }\ndef call() { build() }\nreturn this";
        (path == "ci/tasks.groovy").then(|| (path.into(), text.into()))
    });
    known.add("lib", "lib/", LIBRARY.iter().copied());
    let mut misses = Vec::new();
    for text in texts {
        let found = lint("Jenkinsfile", text, &known);
        let given = match &found[..] {
            [] => Ready,
            _ if found.iter().any(|it| it.is_error()) => Blocked,
            _ => Review,
        };
        misses.extend((given != verdict).then(|| format!("{given:?}: {text}\n{}", Diagnostics(found))));
    }
    assert!(misses.is_empty(), "not {verdict:?}:\n{}", misses.join("\n"));
}

fn declarative(sections: &str, stage: &str) -> String {
    let first = "stage('first') { steps { sh 'a' } }";
    format!("pipeline {{ agent any\n{sections}\nstages {{ {first}\nstage('a') {{ {stage} }} }} }}")
}

#[test]
fn what_is_sure_to_run_blocks() {
    expect(
        Blocked,
        &[
            "node { stage('a') { timeout(1) { retry(2) { bat 'a' } } } }",
            "if (bat('a')) { }",
            "def a = bat('a') ?: 1",
            "for (a in bat('a')) { }",
            "if (a) { echo 'a' }\nbat 'a'",
            "[1].each { return }\nbat 'a'",
            "try { sh 'a' } finally { bat 'a' }",
            "try { bat 'a' } catch (Exception e) { }",
            "try { sh 'a'; bat 'a' } catch (e) { echo 'a'; throw e }",
            "def a() { b() }\ndef b() { bat 'a' }\na()",
            "def a = { bat 'a' }\nnode { a() }",
            "def twice(body) { body.call(); body() }\ntwice { bat 'a' }",
            "parallel a: { bat 'a' }, b: { }",
            "docker.image('a').inside { bat 'a' }",
            "if (!isUnix()) { sh 'a' } else { bat 'a' }",
            "this.bat 'a'",
            "steps.bat 'a'",
            "def script = this\nscript.sh scrpt: 'a'",
            "class A { A() { new Socket() } }\nnew A()",
        ],
    );
}

#[test]
fn what_is_under_a_condition_is_for_review() {
    expect(
        Review,
        &[
            "if (a) bat 'a'",
            "if (a) { } else if (bat('a')) { }",
            "if (a) { } else { bat 'a' }",
            "a ? bat('a') : 1",
            "a ?: bat('a')",
            "a && bat('a')",
            "a || bat('a')",
            "switch (a) { case 1: bat 'a' }",
            "while (a) { bat 'a' }",
            "for (b in a) { bat 'a' }",
            "a.each { bat 'a' }",
            "assert a : bat('a')",
            "if (a) return\nbat 'a'",
            "try { sh 'a' } catch (e) { bat 'a' }",
            "try { bat 'a' } catch (Throwable t) { }",
            "try { bat 'a' } catch (NoSuchMethodError e) { }",
            "try { sh 'a'; bat 'a' } catch (e) { }",
            "try { sh scrpt: 'a' } catch (e) { }",
            "try { bat 'a' } finally { return }",
            "catchError { bat 'a' }",
            "warnError('a') { bat 'a' }",
            "def unused() { bat 'a' }",
            "def a(b = bat('a')) { }\na(1)",
            "def a = { bat 'a' }",
            "def a = { bat 'a' }\na = { }\na()",
            "def a(body) { body = { }; body() }\na { bat 'a' }",
            "def a() { bat 'a' }\nif (b) a()",
            "def settings = [$class: 'Nonsense']",
            "library 'unseen'\nsh 'a', 'b'",
            "isUnix()\nif (a) bat 'a'",
            "binding[name] = { }\nnonsense()",
            "class Any { def methodMissing(String name, args) { } }
            def configure(body) { body.delegate = new Any(); body.resolveStrategy = 1; body() }
            configure { timeout 5 }",
        ],
    );
}

#[test]
fn every_node_is_unix() {
    expect(
        Ready,
        &[
            "if (isUnix()) { sh 'a' } else { bat 'a' }",
            "def unix = isUnix()\nunix ? sh('a') : bat('a')",
            "if (isUnix()) { return }\nbat 'a'",
            "if (!isUnix()) { windows() }",
        ],
    );
}

#[test]
fn sections_of_a_declarative_pipeline() {
    let (fine, windows) = ("steps { sh 'a' }", "steps { bat 'a' }");
    let when = |rest: &str| declarative("", &format!("when {{ branch 'a' }}\n{rest}"));
    let with = |option: &str| declarative("", &format!("options {{ {option} }}\n{windows}"));
    expect(
        Blocked,
        &[
            &declarative("", "steps { script { bat 'a' } }"),
            &declarative("post { cleanup { bat 'a' } }", fine),
            &with("framed()"),
            &when("options { nonsense() }\nsteps { sh 'a' }"),
            &when("agent { kubernetes { yamll 'a' } }\nsteps { sh 'a' }"),
            "whole()",
        ],
    );
    expect(
        Review,
        &[
            &when(windows),
            &when("stages { stage('b') { steps { bat 'a' } } }"),
            &when("steps { sh 'a' }\npost { always { bat 'a' } }"),
            &declarative("post { failure { bat 'a' } }", fine),
            &declarative("options { skipStagesAfterUnstable() }", windows),
            &with("onMain()"),
            &with("catchError()"),
            "if (a) whole()",
        ],
    );
}

#[test]
fn calls_are_followed_into_libraries() {
    expect(
        Blocked,
        &[
            "windows()",
            "outer a: 1",
            "ping()",
            "windows.nonsense()",
            "windows(1, 2)",
            "either 1, 2",
            "broken()",
            "around { bat 'a' }",
            "framed { bat 'a' }",
            "handed script: this",
            "new org.Tool(this).build()",
            "import org.Tool\ndef tool = new Tool(steps)\nnode { tool.misspell() }",
            "new org.Tool(this).deploy()",
            "org.Tool.once(this)",
            "import static org.Tool.once\nonce(this)",
            "def lib = library 'lib'\nlib.org.Tool.once(this)",
            "new org.Plain().build()",
            "def tasks = load 'ci/tasks.groovy'\ntasks.build()",
            "dir('ci') { def tasks = load 'tasks.groovy'\ntasks.build() }",
            "dir('source') { checkout scm\nload('ci/tasks.groovy').build() }",
        ],
    );
    expect(
        Review,
        &[
            "if (a) outer()",
            "windows.perhaps(a)",
            "either a",
            "if (a) broken()",
            "quietly { bat 'a' }",
            "onMain { bat 'a' }",
            "[new org.Tool(this)].each { it.build() }",
            "new org.Tool(this).nonsense()",
            "def tasks = load 'ci/absent.groovy'\ntasks.build()",
            "dir('other') { def tasks = load 'ci/tasks.groovy'\ntasks.test() }",
            "dir(a) { def tasks = load 'ci/tasks.groovy'\ntasks.test() }",
        ],
    );
    expect(
        Ready,
        &[
            "windows.fine()",
            "around('a') { sh 'a' }",
            "new org.Tool(this).test()",
            "new org.Linux(this).compile()",
            "def ownFunction() { }\nnew org.Tool(this).callBack()",
            "new org.Plain().test()",
            "def tasks = load \"${WORKSPACE}/ci/tasks.groovy\"\ntasks.test()",
            "dir('other') { load(\"${WORKSPACE}/ci/tasks.groovy\").test() }\nload('ci/tasks.groovy').test()",
        ],
    );
}

#[test]
fn a_method_that_a_subclass_replaces_does_not_block() {
    expect(Review, &["new org.Linux(this).build()"]);
}

/// Followed by recursion it would overflow the stack, and followed anew for each call it would never end.
#[test]
fn a_long_chain_of_calls_that_each_branch_twice_is_followed_to_its_end() {
    let link =
        |at: usize| (format!("vars/f{at}.groovy"), format!("def call(b) {{ f{0}(b); f{0}(b) }}", at + 1));
    let last = ("vars/f1500.groovy".into(), "def call(b) { b(); f0(b) }".into());
    let mut known = KnownLibraries::default();
    known.add("lib", "lib/", (0..1500).map(link).chain([last]));
    let found = lint("Jenkinsfile", "f0 { bat 'a' }", &known);
    assert!(matches!(&found[..], [only] if only.is_error() && only.message.contains("`bat`")), "{found:?}");
}

#[test]
fn imports_that_name_each_other_lead_to_no_class() {
    expect(Blocked, &["import B.C.A\nimport A.C.B\nnew A()"]);
}

#[test]
fn many_warnings_hide_no_error() {
    let found = lint(
        "Jenkinsfile",
        &format!("{}bat 'a'", "if (a) bat 'a'\n".repeat(300)),
        &KnownLibraries::default(),
    );
    assert_eq!(Vec::from_iter(found.iter().filter(|it| it.is_error()).map(|it| it.line)), [301]);
}

#[tokio::test]
async fn a_build_fails_at_a_conditional_step_only_if_it_gets_there() {
    let script = |platform| {
        format!("def platform = '{platform}'\necho 'started'\nif (platform == 'windows') bat 'ver'")
    };
    let (outcome, log) = run(&script("linux")).await;
    assert_eq!(outcome.result, BuildResult::Success);
    assert!(log.starts_with("Warning: Jenkinsfile:3: `bat` is not a step"), "{log}");
    let (outcome, log) = run(&script("windows")).await;
    assert!(
        outcome.reason.unwrap().contains("No such step or function: 'bat'") && log.contains("started"),
        "{log}"
    );
}

#[tokio::test]
async fn a_build_follows_its_libraries_before_it_starts() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join("vars")).unwrap();
    for (name, body) in
        [("deploy", "if (false) report()"), ("report", "allure(); deploy()"), ("unused", "bat 'a'")]
    {
        std::fs::write(dir.path().join(format!("vars/{name}.groovy")), format!("def call() {{ {body} }}"))
            .unwrap();
    }
    let settings =
        || LocalSettings { libraries: [("a".into(), dir.path().into())].into(), ..LocalSettings::default() };
    let (outcome, log) = run_with("@Library('a') _\ndeploy()", settings()).await;
    assert_eq!(outcome.result, BuildResult::Success);
    let warnings: Vec<_> = log.lines().filter(|line| line.starts_with("Warning")).collect();
    assert_eq!(warnings, ["Warning: a/vars/report.groovy:1: `allure` is not a step of the native engine"]);

    let (outcome, log) = run_with("@Library('a') _\necho 'started'\nreport()", settings()).await;
    assert_eq!(outcome.result, BuildResult::Failure);
    assert!(
        log.contains("a/vars/report.groovy:1:14: error[unsupported-step]") && !log.contains("started"),
        "{log}"
    );
}

#[test]
fn a_step_of_the_built_in_plugin_may_be_replaced_by_other_code() {
    expect(Blocked, &["deploy('prod')"]);
    expect(
        Review,
        &[
            "load 'ci/absent.groovy'\ndeploy('prod')",
            "evaluate('deploy = { }')\ndeploy('prod')",
            "def prepare(script) { script.deploy = { } }\nprepare(this)\ndeploy('prod')",
        ],
    );
}

#[test]
fn of_two_traits_the_later_one_supplies_a_method() {
    let traits = "trait W { def go(s) { s.bat 'a' } }\ntrait U { def go(s) { s.sh 'a' } }";
    let with = |order| format!("{traits}\nclass A implements {order} {{ }}\nnew A().go(this)");
    expect(Review, &[&with("W, U")]);
    expect(Blocked, &[&with("U, W")]);
}

#[test]
fn a_delegate_hides_nothing_in_the_blocks_of_steps() {
    let settings = "class Any { def methodMissing(String name, args) { } }
        def configure(body) { body.delegate = new Any(); body() }";
    expect(Ready, &[&format!("{settings}\nconfigure {{ region 'a'; node {{ zone 'b' }} }}")]);
    expect(
        Blocked,
        &[&format!("{settings}\nconfigure {{ region 'a' }}\nnode {{ stage('a') {{ zone 'b' }} }}")],
    );
}

#[test]
fn a_step_that_is_reached_in_a_roundabout_way_is_for_review() {
    let forwarder = |call| {
        format!(
            "class A {{ def s; A(given) {{ s = given }}; def methodMissing(String name, args) {{ s.\"$name\"(*args) }}
            def go() {{ {call} }} }}\nnew A(this).go()"
        )
    };
    expect(
        Review,
        &[
            &forwarder("nonsense()"),
            "def script = this\nscript.with { nonsense() }",
            "[a: 1].with { nonsense(a) }",
            "def name = 'nonsense'\n\"$name\"()",
            "def pointer = this.&nonsense",
        ],
    );
    expect(
        Ready,
        &[
            &forwarder("sh 'a'"),
            "def script = this\nscript.with { sh 'a' }",
            "[a: 1].with { put('b', size()) }",
            "def buildStage() { }\n\"${kind}Stage\"()",
            "if (a) bailey.refuse what: 'This', instead: 'do that'",
            "def own() { }\n[this.&own, this.&echo]",
        ],
    );
}

#[test]
fn what_jenkins_alone_has_blocks_however_it_is_named() {
    expect(
        Blocked,
        &[
            "echo \"${hudson.model.Computer}\"",
            "import hudson.model.Computer\necho \"${Computer}\"",
            "def build = currentBuild.rawBuild\nbuild.executor",
            "def tasks = load 'ci/tasks.groovy'\ntasks()",
            "bailey.refuse what: 'This', instead: 'do that'",
        ],
    );
    expect(
        Ready,
        &["currentBuild.rawBuild.getCause(hudson.model.Cause.UserIdCause)", "def java = [:]\njava.Version"],
    );
}
