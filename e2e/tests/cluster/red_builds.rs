//! From a red build to a fix: its cause, a restart and a replay, with the CLI and in Chromium.

use bailey_e2e::{Browser, Gitea, TestInstance, manifest};
use serde_json::json;

use crate::pages::log_in;

const JENKINSFILE: &str = r#"pipeline {
  agent { kubernetes { yaml """
    spec:
      containers:
      - name: db
        image: "BUSYBOX"
        env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]
        command: [sh, -c, 'until [ -e /home/jenkins/agent/query ]; do sleep 0.1; done; echo FATAL: bad login \$PASSWORD; exit 7']
  """ } }
  options { preserveStashes() }
  stages {
    stage('Build') { steps { sh label: 'Compile', script: 'sh build.sh'; stash name: 'app', includes: 'dist/'; archiveArtifacts 'dist/' } }
    stage('Test') { matrix {
      axes { axis { name 'PLATFORM'; values 'linux', 'alpine' }; axis { name 'BROWSER'; values 'chrome', 'firefox' } }
      stages { stage('Run') {
        steps { dir("$PLATFORM-$BROWSER") { unstash 'app'; sh label: 'Browser tests', script: 'sh ../test.sh' } }
        post { always { junit "$PLATFORM-$BROWSER/report.xml" } }
      } }
    } }
    stage('Report') { steps {
      recordCoverage tools: [[parser: 'LCOV', pattern: 'lcov.info']], qualityGates: [[metric: 'LINE', threshold: 60]]
      recordIssues tools: [gcc(pattern: 'gcc.log')]
    } }
  }
}"#;

const BUILD: &str =
    "mkdir -p dist/lib; for name in $(seq 14); do echo $name >dist/lib/$name.js; done; echo app >dist/app.js";
/// In the first build, one cell brings down its database.
const TEST: &str = r#"test -e dist/app.js || exit 9
if [ "$BUILD_NUMBER $PLATFORM $BROWSER" = '1 alpine firefox' ]; then
  touch /home/jenkins/agent/query; sleep 0.5
  fault='<failure message="expected 3 items, got none">at CartTest.addsUp(CartTest.java:42)</failure>'
fi
echo "<testsuite><testcase classname='shop.CartTest' name='addsUp'>$fault</testcase><testcase classname='shop.CartTest' name='empties'/></testsuite>" >report.xml
[ -z "$fault" ] || { echo 'connection to db refused'; exit 1; }
echo all passed"#;
const COVERAGE: &str =
    "SF:src/cart.c\nDA:1,1\nDA:2,1\nDA:3,0\nend_of_record\nSF:src/tax.c\nDA:1,1\nend_of_record\n";
const WARNINGS: &str = "src/cart.c:3:7: warning: unused variable 'total' [-Wunused-variable]\n";

async fn shop() -> (Gitea, TestInstance, String) {
    let (gitea, team) = Gitea::with_team("red").await;
    let script = JENKINSFILE.replace("BUSYBOX", &team.cluster.images.busybox);
    let files = [
        ("Jenkinsfile", &*script),
        ("build.sh", BUILD),
        ("test.sh", TEST),
        ("lcov.info", COVERAGE),
        ("gcc.log", WARNINGS),
    ];
    gitea.create_repository("shop", false).await;
    gitea.push("owner", "shop", "main", "Start", &files).await;
    team.add_credential("db", json!({"password": "hunter2-for-db"})).await;
    team.job_admin
        .apply(manifest("Pipeline", "shop", json!({"git": {"url": gitea.url("shop")}})))
        .await
        .succeeded();
    (gitea, team, script)
}

#[tokio::test]
async fn a_developer_finds_the_cause_and_restarts_and_a_job_admin_replays() {
    let (_gitea, team, script) = shop().await;
    let red = team.developer.bailey("build shop").await;
    for line in [
        "container db exited with code 7",
        "  | FATAL: bad login ****",
        "  step  sh: Browser tests",
        "  stage Test > Matrix - PLATFORM = 'alpine', BROWSER = 'firefox' > Run",
        "  at    Jenkinsfile:16: steps { dir(",
        "  | connection to db refused\nBuild shop-",
    ] {
        red.failed_with(line);
    }
    let explained = team.developer.bailey("explain shop#1").await;
    explained.succeeded().printed("Starting containers").printed("Scheduled").printed("sh: Browser tests");
    assert!(!format!("{red}{explained}").contains("hunter2"));
    team.developer
        .bailey("restart shop#1 --stage Report")
        .await
        .failed_with("skipped due to earlier failure(s)");

    let browser = Browser::start().await;
    let ui = log_in(&browser, &team.developer).await;
    browser.open("/job/shop/1/").await;
    let cause = browser.text("#causes").await;
    for text in [
        "Browser tests",
        "BROWSER = 'firefox'",
        "Jenkinsfile:16",
        "connection to db refused",
        "FATAL: bad login ****",
    ] {
        assert!(cause.contains(text), "no {text:?} in {cause}");
    }
    assert!(
        browser.text("#failures").await.contains("alpine, firefox")
            && !browser.text("#log").await.contains("all passed")
    );
    browser.review("failed").await;
    browser.click("#causes a.button").await;
    browser.wait_for("form.card", "It skips Build").await;
    browser.review("restart").await;
    browser.click("button.primary").await;
    browser.wait_for("#facts", "Passed").await;
    assert!(browser.text("#facts").await.contains("Restarted from build #1, stage Test"));

    browser.open("/job/shop/1/testReport/junit/shop/CartTest/addsUp/").await;
    assert!(browser.text("main").await.contains("It passed in #2 and failed in #1, with the same commits"));
    browser.review("test").await;
    for (name, page, text) in [
        ("log", "1/console", "linux, chrome"),
        ("tests", "1/testReport/", "Flaky"),
        ("timeline", "1/timeline", "Browser tests"),
        ("artifacts", "1/artifact/", "15 files"),
        ("passed", "2/", "Where the time went"),
        ("coverage", "2/coverage", "75.0%"),
        ("warnings", "2/warnings", "unused variable"),
        ("job", "", "Restart of #1"),
        ("home", "../..", "shop"),
        ("refusal", "1/replay", "Log out"),
    ] {
        browser.open(&format!("/job/shop/{page}")).await;
        browser.wait_for("main", text).await;
        browser.review(name).await;
    }
    ui.interrupt();
    ui.finish().await.succeeded();

    let quick = "node { checkout scm; sh 'test -e build.sh' }";
    team.developer
        .bailey("replay shop#1 -f -")
        .stdin(quick)
        .await
        .failed_with("dave may not replay a build or run a script");
    let replayed = team.job_admin.bailey("replay shop#1 -f -").stdin(quick).await;
    assert!(replayed.succeeded().stderr.contains(&format!("\n+{quick}\n")), "{replayed}");

    let _ui = log_in(&browser, &team.job_admin).await;
    browser.open("/job/shop/1/replay").await;
    assert_eq!(browser.run("return document.querySelector('textarea').value", &[]).await, script);
    browser.fill("textarea", "ehco 'hello'").await;
    browser.wait_for("#findings", "did you mean `echo`?").await;
    browser.review("replay").await;
    browser.fill("textarea", "echo 'hello'").await;
    browser.click("button.primary").await;
    browser.wait_for("#log", "Finished: SUCCESS").await;
    browser.click("#tabs a[href$=edits]").await;
    browser.wait_for("ins", "+echo 'hello'").await;
    browser.review("edits").await;
}
