//! `emailext`. The expected texts follow the Email Extension and Token Macro plugins.

use std::io::{Cursor, read_to_string};

use bailey_pipeline::BuildResult::{self, Failure, Success, Unstable};
use bailey_pipeline::{Cause, Credential, KeptBuild, Mail};
use bailey_record::{Change, Record};
use tempfile::TempDir;

use crate::Build;

const REPORT: &str = r#"writeFile file: 'r.xml', text: '''<testsuite name="S"><testcase name="ok"/>
    <testcase name="a"><failure message="1 &lt; 2">at A</failure></testcase><testcase name="b"><error/></testcase>
    </testsuite>'''; junit 'r.xml'"#;

fn commit(record: &Record, author: &str) {
    let change = Change {
        commit: "abc".into(),
        author: author.into(),
        email: format!("{author}@x.test"),
        message: format!("Fix #1 for {author}\n\nIn depth"),
        paths: vec!["a.txt".into()],
        ..Change::default()
    };
    record.set_changes(0, &[change]).expect("the commit is stored");
}

/// The job's next build after those with these results. Build N has a commit by `devN`, and `userN` started it.
fn after(dir: &TempDir, results: &[BuildResult], script: &str) -> Build {
    let mut build = Build::with(script, |host| {
        host.outbox = Some(Default::default());
        host.credentials.lock().insert("token".into(), Credential::Text("hunter<2".into()));
        for (number, result) in (1..).zip(results) {
            let record = Record::open(&dir.path().join(number.to_string()), Default::default());
            let (record, causes) =
                (record.expect("it opens"), vec![Cause::User(format!("user{number}@x.test"))]);
            commit(&record, &format!("dev{number}"));
            host.kept.insert(0, KeptBuild { number, result: Some(*result), causes, record });
        }
    });
    commit(&build.record, "ann");
    build.inputs.causes = vec![Cause::User("oidc:me@x.test".into())];
    build.env("JOB_NAME", "app").env("BUILD_NUMBER", &(results.len() + 1).to_string())
}

async fn sent(build: &Build) -> (Vec<Mail>, String) {
    let log = build.run().await.log;
    (build.host.outbox.as_ref().expect("an outbox").lock().clone(), log)
}

async fn assert_bodies(results: &[BuildResult], before: &str, cases: &[(&str, &str)]) {
    let send = |(body, _): &(&str, _)| {
        format!("emailext to: 'a@x.test', subject: '', body: '<{}>'\n", body.replace('\\', r"\\"))
    };
    let (dir, steps) = (TempDir::new().expect("a folder"), String::from_iter(cases.iter().map(send)));
    let (mails, log) = sent(&after(&dir, results, &format!("node {{ {before}\n{steps} }}"))).await;
    assert_eq!(mails.len(), cases.len(), "{log}");
    for (mail, (body, expected)) in mails.iter().zip(cases) {
        assert_eq!(mail.body, format!("<{expected}>"), "{body}");
    }
}

#[tokio::test]
async fn tokens_tell_of_the_tests() {
    assert_bodies(&[], "", &[("$FAILED_TESTS $TEST_COUNTS", "No tests ran. ")]).await;
    let cases = [
        (r#"$TEST_COUNTS ${TEST_COUNTS,var="fail"} ${TEST_COUNTS, var = "PASS"}"#, "3 2 1"),
        (
            "${FAILED_TESTS}",
            "2 tests failed.\nFAILED:  S.a\n\nError Message:\n1 < 2\n\nStack Trace:\nat A\n\nFAILED:  S.b\n",
        ),
        (
            "${FAILED_TESTS, maxTests=1, showStack=false, escapeHtml=true}",
            "2 tests failed.<br/>FAILED:  S.a<br/><br/>Error Message:<br/>1 &lt; 2<br/><br/>... and 1 other failed tests.<br/>",
        ),
        (r#"${FAILED_TESTS, testNamePattern=".*b"}"#, "1 tests failed.\nFAILED:  S.b\n"),
    ];
    assert_bodies(&[], REPORT, &cases).await;
}

#[tokio::test]
async fn tokens_tell_of_the_changes_and_the_builds_before() {
    let cases = [
        ("$CHANGES", "[ann] Fix #1 for ann\n\n"),
        ("${CHANGES, showPaths=true}", "[ann] Fix #1 for ann\n\ta.txt\n\n"),
        (
            r##"${CHANGES, format="%r %d %m%%\n", dateFormat="yyyy", regex="#(\\d)", replace="$1!"}"##,
            "abc 1970 Fix 1! for ann\n%\n",
        ),
        (r#"${CHANGES_SINCE_LAST_SUCCESS, format="%n:%c ", changesFormat="%a"}"#, "2:dev2 3:dev3 4:ann "),
        (r#"${CHANGES_SINCE_LAST_UNSTABLE, format="%n", reverse=true}"#, "43"),
        ("$DEFAULT_SUBJECT $CAUSE", "app - Build # 4 - Still Failing! Started by user oidc:me@x.test"),
    ];
    assert_bodies(&[Success, Unstable, Failure], "currentBuild.result = 'FAILURE'", &cases).await;
    assert_bodies(&[Failure], "currentBuild.result = 'SUCCESS'", &[("$BUILD_STATUS", "Fixed")]).await;
}

#[tokio::test]
async fn tokens_quote_the_log() {
    let before = r"echo 'BEGIN\none\nan <error> 7\ntwo\nEND'";
    let cases = [
        (r#"${BUILD_LOG_EXCERPT, start="BEGIN", end="t.*"}"#, "one\nan <error> 7\n"),
        (r#"${LOG_REGEX, regex="> (\\d)", replacement="no. \\1"}"#, "no. 7"),
        (
            "${BUILD_LOG_REGEX, linesBefore=1, linesAfter=1, showTruncatedLines=false, escapeHtml=true}",
            "one\nan &lt;error&gt; 7\ntwo\n",
        ),
        (r#"${BUILD_LOG_REGEX, regex="^t(wo)", substText="$1", showTruncatedLines=false}"#, "wo\n"),
        (r#"${BUILD_LOG_REGEX, regex="^none", showTruncatedLines=false, defaultValue="-"}"#, "-"),
    ];
    assert_bodies(&[], before, &cases).await;

    let script = r"echo '1\n2\n3\nfourth'; emailext to: 'a@x.test', subject: '', body: '${BUILD_LOG, maxLines=3, maxLineLength=4}'";
    let (mails, _) = sent(&after(&TempDir::new().unwrap(), &[], script)).await;
    assert_eq!(mails[0].body, "[...truncated 2 lines...]\n3\nfour...");
}

#[tokio::test]
async fn values_stay_text_and_secrets_stay_hidden() {
    let before = r#"
        env.TITLE = '${FILE, path="r"}'
        withCredentials([string(credentialsId: 'token', variable: 'T')]) { env.COPY = T; writeFile file: 'r', text: "$T of \$JOB_NAME\n" }
        writeFile file: 'self', text: '${FILE, path="self"}'"#;
    let cases = [
        ("$TITLE $$JOB_NAME $5 ${UNKNOWN} $", r#"${FILE, path="r"} $JOB_NAME $5 ${UNKNOWN} $"#),
        (r#"$COPY ${ENV:0:6, var="COPY"} ${ENV, var="COPY", escapeHtml=true}"#, "**** **** ****"),
        (r#"${ENV:1:-1, var="JOB_NAME"} ${#PROJECT_NAME} ${ENV, var="NONE", default="d"}"#, "p 3 d"),
        (r#"${FILE, path="$WORKSPACE/r"}, ${FILE, path="x"}"#, "**** of app, ERROR: File 'x' does not exist"),
        (r#"${FILE, path="self"}"#, "[Error replacing 'FILE' - it includes itself]"),
        (
            "${BUILD_LOG, lines=1}",
            "[Error replacing 'BUILD_LOG' - Undefined parameter lines in token BUILD_LOG]",
        ),
    ];
    assert_bodies(&[], before, &cases).await;
}

#[tokio::test]
async fn providers_find_the_people_who_have_a_part_in_the_build() {
    for (provider, expected) in [
        ("developers()", "ann"),
        ("[$class: 'CulpritsRecipientProvider']", "ann dev2 dev3 dev4"),
        ("requestor(), buildUser()", "me"),
        ("brokenBuildSuspects()", "dev3 user3"),
        ("brokenTestsSuspects()", "ann dev3 dev4 me user3 user4"),
    ] {
        let script = format!(
            "node {{ {REPORT} }}; currentBuild.result = 'FAILURE'
             emailext subject: '', body: '', recipientProviders: [{provider}]"
        );
        let dir = TempDir::new().unwrap();
        let (mails, log) = sent(&after(&dir, &[Success, Unstable, Failure, Failure], &script)).await;
        assert_eq!(mails[0].to.join(" ").replace("@x.test", ""), expected, "{log}");
    }
}

#[tokio::test]
async fn providers_follow_upstream_builds_and_leave_out_a_forks_authors() {
    let dir = TempDir::new().unwrap();
    let script = "emailext subject: '', body: '', recipientProviders: [requestor(), buildUser(), upstreamDevelopers()]";
    let mut build = after(&dir, &[Success], script);
    build.inputs.causes = vec![Cause::Upstream { pipeline: "lib".into(), number: 1 }];
    assert_eq!(sent(&build).await.0[0].to, ["dev1@x.test", "user1@x.test"]);

    let script = "emailext subject: '', body: '', recipientProviders: [developers(), requestor()]";
    let mut build = after(&dir, &[], script).env("CHANGE_FORK", "stranger");
    build.inputs.causes = vec![Cause::User("admin".into())];
    let (mails, log) = sent(&build).await;
    assert_eq!(mails, []);
    assert!(
        log.contains("authors of a fork's commits") && log.contains("to admin because no e-mail"),
        "{log}"
    );
}

#[tokio::test]
async fn the_log_and_files_are_attached_and_stay_out_of_the_journal() {
    let script = "node {
            sh 'mkdir out; echo FIGURES > out/a.txt; touch logo.png; truncate -s 9M out/b.txt'
            emailext to: 'a@x.test', subject: '', body: '', attachLog: true,
                attachmentsPattern: 'out/*.txt', inlineAttachmentsPattern: '*.png'
        }
        emailext to: 'a@x.test', subject: '', body: '', attachLog: true, compressLog: true, attachmentsPattern: '*'
        echo 'sent'
        sleep 600";
    let build = after(&TempDir::new().unwrap(), &[], script);
    build.put_aside_at(build.logs("sent\n")).await;
    let (mails, log) = (build.host.outbox.as_ref().unwrap().lock().clone(), build.log());

    let files = Vec::from_iter(mails[0].attachments.iter().map(|file| (&*file.name, file.is_inline)));
    assert_eq!(files, [("a.txt", false), ("logo.png", true), ("build.log", false)]);
    assert_eq!(mails[0].attachments[0].content, "FIGURES\n");
    assert!(log.starts_with(str::from_utf8(&mails[0].attachments[2].content).unwrap()));
    assert!(log.contains("without out/b.txt: the limit") && log.contains("outside any node"), "{log}");

    let mut zip = zip::ZipArchive::new(Cursor::new(&mails[1].attachments[0].content)).unwrap();
    assert!(read_to_string(zip.by_name("build.log").unwrap()).unwrap().contains("+ mkdir out"));
    assert!(!build.journal().contains("+ mkdir out"));
}
