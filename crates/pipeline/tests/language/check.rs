//! What the pre-flight check reports, and what it must leave alone.

use bailey_pipeline::{BuildResult, KnownLibraries, lint};
use bailey_syntax::{Code, Diagnostics, Severity};

use crate::run;

fn declarative(sections: &str, stage: &str) -> String {
    format!("pipeline {{ agent any\n{sections}\nstages {{ stage('a') {{ {stage}\nsteps {{ sh 'a' }} }} }} }}")
}

fn library(files: &[&str]) -> KnownLibraries {
    let text = |path: &str| match path.starts_with("vars/") {
        true => {
            "class Settings { def region(name) { } }
            def call(Object first, Object second = null) { first.delegate = new Settings() }
            def undo() { }
            def build(body) { body.delegate = [ownSetting: { }] }"
        }
        false => "class Tool { enum Kind { A }; def use(Kind kind) { } }",
    };
    let mut known = KnownLibraries::default();
    known.add("a", "a/", files.iter().map(|path| (path, text(path))));
    known
}

#[track_caller]
fn reports(libraries: &KnownLibraries, text: &str, severity: Severity, code: Code, advice: &str) {
    let found = lint("Jenkinsfile", text, libraries);
    let is_expected = matches!(&found[..], [only] if (only.severity, only.code) == (severity, code) && format!("{} {}", only.message, only.fix).contains(advice));
    assert!(is_expected, "{text}\n{}", Diagnostics(found));
}

#[track_caller]
fn refuses(text: &str, code: Code, advice: &str) {
    reports(&KnownLibraries::default(), text, Severity::Error, code, advice);
}

#[track_caller]
fn warns(text: &str, code: Code, advice: &str) {
    reports(&KnownLibraries::default(), text, Severity::Warning, code, advice);
}

#[track_caller]
fn accepts(libraries: &KnownLibraries, text: &str) {
    let found = lint("Jenkinsfile", text, libraries);
    assert!(found.is_empty(), "{text}\n{}", Diagnostics(found));
}

#[tokio::test]
async fn a_build_with_an_unsupported_step_runs_none_of_its_steps() {
    let (outcome, log) = run("echo 'started'\nnode {\n  allure reportPath: 'a'\n}").await;
    assert_eq!(outcome.result, BuildResult::Failure);
    for expected in
        ["Jenkinsfile:3:3: error[unsupported-step]", "allure reportPath: 'a'", "`engine: Jenkins`"]
    {
        assert!(log.contains(expected), "{log}");
    }
    assert!(!log.contains("started"), "{log}");
}

#[tokio::test]
async fn a_build_with_a_warning_says_so_and_runs() {
    let (outcome, log) = run("echo 'try docker run'").await;
    assert_eq!(outcome.result, BuildResult::Success);
    assert!(log.starts_with("Warning: Jenkinsfile:1: `docker run` needs a Docker daemon"), "{log}");
}

#[tokio::test]
async fn what_has_no_effect_is_named_on_one_line() {
    let (_, log) = run("lock(resource: 'a', reason: 'a') {}\nlock(resource: 'b', reason: 'b') {}").await;
    assert!(log.starts_with("Accepted, and without effect here: reason\n"), "{log}");
}

#[test]
fn steps_and_their_arguments() {
    refuses("// nothing", Code::EmptyFile, "nothing to run");
    refuses("ecko 'a'", Code::UnsupportedStep, "did you mean `echo`?");
    refuses("cucumber fileIncludePattern: '*.json'", Code::UnsupportedStep, "`archiveArtifacts`");
    refuses("bat 'a'", Code::UnsupportedStep, "use `sh`");
    refuses("echo(${a})", Code::Syntax, "inside a string");
    refuses("sh script: 'a', returnStdOut: true", Code::UnknownArgument, "did you mean `returnStdout`?");
    refuses("sh([label: 'a'])", Code::MissingArgument, "`script`");
    refuses("writeFile 'a'", Code::MissingArgument, "`text`");
    refuses("writeFile 'a', 'b'", Code::InvalidArgument, "each needs its name");
    refuses("timeout(time: 'soon') { }", Code::InvalidArgument, "whole number");
    refuses("dir('a')", Code::ExpectedBlock, "needs a block");
    refuses("step([$class: 'RobotPublisher'])", Code::UnsupportedClass, "`RobotPublisher`");
    assert_eq!(lint("a", "xvfb { bat 'a' }", &KnownLibraries::default()).len(), 2);
}

#[test]
fn classes_and_methods() {
    refuses("new File('a').text", Code::UnsupportedMethod, "`readFile`");
    refuses("Jenkins.instance.items", Code::UnsupportedClass, "`currentBuild`");
    refuses("java.nio.file.Files.exists(a)", Code::UnsupportedClass, "`fileExists`");
    refuses("import javax.crypto.Mac\nMac.getInstance('a')", Code::UnsupportedClass, "`Mac`");
    refuses("class A extends Thread { }\nnew A()", Code::UnsupportedClass, "`Thread`");
    refuses("System.exit(1)", Code::UnsupportedMethod, "use `error`");
    refuses("String.metaClass.shout = { }", Code::UnsupportedFeature, "`metaClass` cannot be changed");
    refuses("new Math()", Code::UnsupportedMethod, "static methods");
    refuses("command.execute()", Code::UnsupportedMethod, "`sh`");
    refuses("'a'.trimm()", Code::UnsupportedMethod, "did you mean `trim`?");
    refuses("currentBuild.rawBuild.executor", Code::UnsupportedMethod, "`rawBuild.executor`");
    warns("currentBuild.getRawBuild().previousBuild?.doStop()", Code::UnsupportedMethod, "`rawBuild.doStop`");
    refuses("currentBuild.rawBuild.parent.builds", Code::UnsupportedMethod, "`rawBuild.parent.builds`");
    refuses("@Grab('a:b:1') import a.B\necho 'a'", Code::UnsupportedFeature, "cannot be fetched");
    refuses("new URL(a).text", Code::UnsupportedClass, "`httpRequest`");
    refuses("a.toURL().getText()", Code::UnsupportedMethod, "`httpRequest`");
    refuses("@Mixin(B) class A { }", Code::UnsupportedFeature, "`@Mixin`");
    refuses("def url = new URL(a)\nurl.text", Code::UnsupportedClass, "`httpRequest`");
    refuses("a as FilePath", Code::UnsupportedClass, "`readFile`");
    warns("import hudson.util.*\nSecret.toString(a)", Code::UnsupportedClass, "`Secret`");
    refuses("wrap([$class: 'Xvfb']) { }", Code::UnsupportedClass, "`Xvfb`");
    refuses("currentBuild.setKeepLog(true)", Code::UnsupportedFeature, "`retention`");
    warns("build('a').keepLog", Code::UnsupportedFeature, "`keepLog`");
    warns("a.frobnicate()", Code::UnsupportedMethod, "`frobnicate`");
}

#[test]
fn declarative_sections() {
    let top = |sections| declarative(sections, "");
    let stage = |sections| declarative("", sections);
    refuses(&top("options { disableConcurentBuilds() }"), Code::UnknownOption, "`disableConcurrentBuilds`?");
    refuses(&top("options { echo 'a' }"), Code::UnknownOption, "`echo`");
    refuses(&top("options { timeout(unit: 'HOURS') }"), Code::MissingArgument, "`time`");
    refuses(&top("options { parameters([]) }"), Code::Misplaced, "sections");
    refuses(&top("triggers { gitlab() }"), Code::UnknownTrigger, "`pollSCM`");
    refuses(&top("triggers { cron() }"), Code::MissingArgument, "`spec`");
    refuses(&top("parameters { gitParameter name: 'A' }"), Code::UnknownParameterType, "`choice`");
    refuses(&top("parameters { string name: 1 }"), Code::InvalidArgument, "a string");
    refuses(&top("tools { hammer 'a' }"), Code::UnknownTool, "maven");
    refuses(&top("environment { A = \"${nonsense()}\" }"), Code::UnsupportedStep, "`nonsense`");
    refuses(&top("post { always { allure() } }"), Code::UnsupportedStep, "`allure`");
    refuses(&stage("options { disableConcurrentBuilds() }"), Code::Misplaced, "whole pipeline");
    refuses(&stage("agent { dockerfile { args '-e A=b --tmpfs /a' } }"), Code::NeedsDocker, "`--tmpfs /a`");
    refuses(&stage("agent { kubernetes { yamll 'a' } }"), Code::UnknownArgument, "`yaml`?");
    refuses(&stage("when { not { expression { plugin() } } }"), Code::UnsupportedStep, "`plugin`");
    refuses(
        &stage("input { message 'a'; parameters { run name: 'A' } }"),
        Code::UnknownParameterType,
        "`run`",
    );
    refuses(&stage("agent some"), Code::InvalidAgent, "`agent any`");
    refuses(&stage("when { not { brunch 'a' } }"), Code::UnknownCondition, "`branch`?");
    refuses(
        "pipeline { agent any; stages { stage('a') { matrix { stages { stage('b') { steps { sh 'a' } } } } } } }",
        Code::MissingSection,
        "no `axes`",
    );
    warns(&top("options { durabilityHint 'MAX_SURVIVABILITY' }"), Code::Ignored, "no effect");
    warns(&stage("agent { kubernetes { idleMinutes 5 } }"), Code::Ignored, "`idleMinutes`");
}

#[test]
fn what_the_file_defines_is_no_alarm() {
    for text in [
        "def deploy(to) { sh to }\ndeploy 'a'",
        "def sh(a, b) { steps.sh(a + b) }\nsh 'a', 'b'",
        "def greet = { echo it }\ngreet('a')\n[go: greet].go('b')",
        "def around(body) { timeout(time: 1, body); dir('a', body); body() }",
        "if (isUnix()) { sh 'a' } else { bat 'a' }",
        "def options = [script: 'a']\nsh options\nsh(*: options, returnStatus: true)",
        "def configure(body) { body.delegate = [anything: { }]; body() }\nconfigure { anything 1 }",
        "Base64.encoder.encode(a.bytes)",
        "[].with { add 1 }",
        "class A { def size; def execute() { getSize() } }\nnew A().execute()",
        "enum Level { LOW }\nLevel.LOW.name()",
        "import hudson.model.Run\nimport groovy.json.*\nRun last = null\nJsonOutput.toJson(1)",
        "URL.contains('a') && BRANCH_NAME.trim() && MyVariable.trim() && env.File.trim()",
        "def docker = [build: { }]\ndocker.build()",
        "try { throw new hudson.AbortException('a') } catch (org.example.Odd e) { e.printStackTrace() }",
        "checkout([$class: 'GitSCM', extensions: [[$class: 'CloneOption', shallow: true]]])",
    ] {
        accepts(&KnownLibraries::default(), text);
    }
}

#[test]
fn a_library_that_cannot_be_seen_may_supply_any_name() {
    for start in ["@Library('a') _", "library 'a'", "load 'a.groovy'"] {
        warns(start, Code::NeedsLibrary, "was not checked");
        for (rest, severity, code, name) in [
            ("ship { region 'b' }", Severity::Warning, Code::NeedsLibrary, "`ship`"),
            ("new org.example.Tool().execute()", Severity::Warning, Code::NeedsLibrary, "`org.example.Tool`"),
            ("new Socket('a')", Severity::Error, Code::UnsupportedClass, "`Socket`"),
        ] {
            let found = lint("Jenkinsfile", &format!("{start}\n{rest}"), &KnownLibraries::default());
            let is_expected = matches!(&found[..], [_, it] if (it.severity, it.code) == (severity, code) && it.message.contains(name));
            assert!(is_expected, "{}", Diagnostics(found));
        }
    }
    let mut implicit = KnownLibraries::default();
    implicit.has_implicit = true;
    reports(&implicit, "ship()", Severity::Warning, Code::NeedsLibrary, "`ship`");
    reports(
        &implicit,
        &declarative("options { framed() }", ""),
        Severity::Warning,
        Code::NeedsLibrary,
        "`framed`",
    );
}

#[test]
fn the_arguments_of_symbols_and_the_methods_of_images() {
    refuses(
        "withCredentials([string(credentialsId: 'a', variabel: 'A')]) { }",
        Code::UnknownArgument,
        "`variable`?",
    );
    refuses(
        "properties([parameters([string(name: 'A', required: true)])])",
        Code::UnknownArgument,
        "`required`",
    );
    refuses("checkout([$class: 'GitSCM', branchs: []])", Code::UnknownArgument, "`branches`?");
    refuses(
        &declarative("options { buildDiscarder(logRotator(keep: 1)) }", ""),
        Code::UnknownArgument,
        "`keep`",
    );
    warns("def kept = logRotator(keep: 1)", Code::UnknownArgument, "only if it gets here");
    refuses("def app = docker.build('a')\napp.remove()", Code::UnsupportedMethod, "an image has no method");
    refuses("docker.image('a').inside('--tmpfs /a') { }", Code::NeedsDocker, "`--tmpfs /a`");
    refuses(
        &declarative("", "agent { docker { image 'a'; args '--nonsense' } }"),
        Code::NeedsDocker,
        "`--nonsense`",
    );
    accepts(&KnownLibraries::default(), "docker.image('a').inside(\"-v $a --add-host $b\") { }");
    accepts(&KnownLibraries::default(), "build job: 'a', parameters: [string(name: 'A', value: 'b')]");
}

#[test]
fn a_library_that_can_be_seen_supplies_only_its_own() {
    let known = library(&["vars/deploy.groovy", "vars/sh.groovy", "src/org/example/Tool.groovy"]);
    accepts(
        &known,
        "@Library('a') import org.example.*\ndeploy { region 'b' }\ndeploy.undo()\nsh 1, 2\nnew Tool().use(Tool.Kind.A)",
    );
    reports(&known, "@Library('a') _\nundeploy()", Severity::Error, Code::UnsupportedStep, "`undeploy`");
    let found = lint("Jenkinsfile", "@Library(['a@v1', 'b']) _\nundeploy()", &known);
    assert_eq!(
        Vec::from_iter(found.iter().map(|it| (it.line, it.code))),
        [1, 2].map(|line| (line, Code::NeedsLibrary))
    );
    reports(&known, "@Library('a@v1') _\nnew Tool()", Severity::Error, Code::UnsupportedClass, "`Tool`");
}

#[test]
fn what_needs_a_docker_daemon_is_pointed_out_with_its_fix() {
    warns("sh \"docker run $a\"", Code::NeedsDocker, "`docker.image(...).inside { }`");
    warns("podTemplate(yaml: 'path: /var/run/docker.sock') { }", Code::NeedsDocker, "remove the mount");
    warns("sh 'docker compose up'", Code::NeedsDocker, "a container of the pod");
    refuses("def db = docker.image('a')\ndb.withRun('-p 81:80') { }", Code::NeedsDocker, "`-p 81:80`");
    refuses("docker.image('a').run(\"-p $a -v $b:/c\")", Code::NeedsDocker, "`-v $x:/c`");
    refuses("docker.withServer('tcp://a') { }", Code::NeedsDocker, "DOCKER_HOST");
    refuses("docker.image('a').inside { bat 'a' }", Code::UnsupportedStep, "`bat`");
    let builds =
        "docker.withRegistry('', 'a') { def app = docker.build('a'); app.inside { sh 'b' }; app.push() }
        withDockerRegistry([credentialsId: 'a', url: '']) { sh 'docker build -t a . && docker push a' }";
    accepts(&KnownLibraries::default(), builds);
    accepts(&library(&["vars/tool.groovy"]), "@Library('a') _\ntool.build { ownSetting 'a' }");
}

#[test]
fn a_key_that_a_nested_map_does_not_take_is_refused() {
    for (text, owner) in [
        ("checkout scmGit(userRemoteConfigs: [[url: 'a', odd: 1]])", "userRemoteConfigs"),
        ("checkout([$class: 'GitSCM', userRemoteConfigs: [[url: 'a']], branches: [[odd: 1]]])", "branches"),
        ("publishHTML target: [reportDir: 'a', odd: 1]", "target"),
        ("cleanWs patterns: [[pattern: 'a', type: 'INCLUDE', odd: 1]]", "patterns"),
        ("withDockerRegistry(registry: [odd: 1]) { }", "registry"),
        ("podTemplate(volumes: [emptyDirVolume(mountPath: '/a', odd: 1)]) { }", "volumes"),
        (
            "podTemplate(containers: [containerTemplate(name: 'a', ports: [portMapping(odd: 1)])]) { }",
            "ports",
        ),
    ] {
        refuses(text, Code::UnknownArgument, &format!("`{owner}` has no argument `odd`"));
    }
}

#[test]
fn the_tools_and_gates_of_reports_are_checked() {
    let calls = "discoverGitReferenceBuild()
        recordCoverage tools: [[parser: 'LCOV']], qualityGates: [[metric: 'LINE', threshold: 60.0]]
        recordIssues tools: [java(), spotBugs(useRankAsPriority: true)], filters: [excludeFile('a')]
        xunit tools: [MSTest(pattern: '*.trx')], thresholds: [failed(unstableThreshold: '0')]";
    accepts(&KnownLibraries::default(), &format!("node {{ {calls} }}"));
    refuses("recordCoverage tools: [[parser: 'PIT']]", Code::InvalidArgument, "JACOCO, COBERTURA, LCOV");
    let gate = "recordCoverage tools: [[:]], qualityGates: [[metric: 'LINE', baseline: 'MODIFIED_LINES']]";
    refuses(gate, Code::InvalidArgument, "PROJECT_DELTA");
    refuses(
        "recordIssues tool: gcc(), qualityGates: [[type: 'NEW_MODIFIED']]",
        Code::InvalidArgument,
        "NEW_HIGH",
    );
    refuses("recordIssues tool: cppCheck()", Code::UnsupportedStep, "write SARIF or Checkstyle XML");
    refuses("recordIssues tool: gcc(patern: 'a')", Code::UnknownArgument, "`pattern`");
    refuses("xunit([CUnit(pattern: 'a')])", Code::UnsupportedStep, "write JUnit XML");
    refuses("publishCoverage adapters: []", Code::UnsupportedStep, "`recordCoverage`");
}
