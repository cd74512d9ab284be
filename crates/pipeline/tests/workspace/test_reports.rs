//! `junit`, and the reports that `withMaven` collects.

use bailey_pipeline::{BuildResult, Credential};

use crate::{Job, on_node};

const PASSES: &str = r#"'<testsuite name="s"><testcase name="a"/></testsuite>'"#;
const FAILS: &str = r#"'<testsuite name="s"><testcase name="b"><failure/></testcase></testsuite>'"#;

#[tokio::test]
async fn old_reports_are_skipped_if_that_is_asked() {
    let steps = format!(
        "writeFile file: 'new.xml', text: {PASSES}
         writeFile file: 'old.xml', text: {FAILS}
         sh 'touch -d 2020-01-01 old.xml'
         assert junit(testResults: '*.xml', skipOldReports: true).totalCount == 1
         assert junit(testResults: '*.xml', skipMarkingBuildUnstable: true).totalCount == 2
         junit testResults: 'old.xml', skipOldReports: true"
    );
    on_node(&steps).await.failed_with("None of the test reports contained any result");
}

#[tokio::test]
async fn a_case_knows_the_stage_that_reported_it() {
    let steps =
        format!("writeFile file: 'a.xml', text: {PASSES}; junit 'a.xml'; stage('a') {{ junit 'a.xml' }}");
    let build = on_node(&steps).await.succeeded();
    let stages: Vec<_> =
        build.record.tests().expect("tests").map(|case| case.expect("a case").stage).collect();
    assert_eq!(stages, [None, Some(build.record.stages().expect("stages")[0].id)]);
}

#[tokio::test]
async fn a_report_is_found_through_links_and_never_left_out_in_silence() {
    let steps = format!(
        "writeFile file: '.cache/unit/t.xml', text: {PASSES}
         writeFile file: '../away.xml', text: {FAILS}
         dir('sub') {{
             sh 'ln -s ../.cache logs'
             assert junit('logs/**/t.xml').passCount == 1
             archiveArtifacts 'logs/unit/t.xml'
             sh 'ln -s ../../away.xml away.xml'
             junit '**/*.xml'
         }}"
    );
    let build = on_node(&steps).await.failed_with("'away.xml' is a link that leads out of the workspace");
    assert!(build.record.artifact("logs/unit/t.xml").is_some());
}

#[tokio::test]
async fn a_build_that_has_failed_is_not_expected_to_have_results_or_artifacts() {
    let steps = "writeFile file: 'r.xml', text: '<testsuite/>'
        currentBuild.result = 'FAILURE'
        junit 'r.xml'
        archiveArtifacts '*.jar'
        echo 'went on'";
    on_node(steps).await.printed("went on");
}

#[tokio::test]
async fn secrets_are_masked_before_a_report_is_stored() {
    let steps = r#"
        withCredentials([string(credentialsId: 'token', variable: 'T')]) {
            def escaped = T.replace('&', '&amp;').replace('<', '&lt;')
            writeFile file: 'r.xml', text: """<testsuite name='$escaped'><testcase name='is $escaped'>
                <failure message='$escaped'><![CDATA[$T or $escaped]]></failure>
                <system-out>${escaped.replace('&', '&amp;')}</system-out></testcase></testsuite>"""
            writeFile file: 'unescaped.xml', text: "<testsuite>$T></testsuite>"
        }
        junit '*.xml'"#;
    let build =
        Job::default().credential("token", Credential::Text("hunter&<SEKRET".into())).on_node(steps).await;
    let cases: Vec<_> = build.record.tests().unwrap().map(Result::unwrap).collect();
    assert_eq!([&cases[0].name, &cases[0].details, &cases[0].output], ["is ****", "**** or ****", "****"]);
    assert_eq!(cases[1].name, "[failed-to-read]");
    assert!(!format!("{cases:?}").contains("SEKRET"), "{cases:?}");
}

#[tokio::test]
async fn with_maven_records_the_tests_of_its_own_block() {
    let steps = |arguments: &str, last: &str| {
        format!(
            "writeFile file: 'old/target/surefire-reports/TEST-a.xml', text: {FAILS}
             sh 'touch -d 2020-01-01 old/target/*/*'
             withMaven({arguments}) {{
                 writeFile file: 'target/surefire-reports/TEST-a.xml', text: {PASSES}
                 writeFile file: 'web/target/failsafe-reports/TEST-b.xml', text: {FAILS}
                 writeFile file: 'web/target/failsafe-reports/failsafe-summary.xml', text: '<s><errors>0</errors></s>'
                 writeFile file: 'target/test-classes/TEST-data.xml', text: {FAILS}
                 writeFile file: 'target/app.jar', text: ''
                 {last}
             }}"
        )
    };
    let listed = "publisherStrategy: 'EXPLICIT', options: [junitPublisher(), artifactsPublisher()]";
    for (arguments, last, expected) in [
        ("", "", (BuildResult::Unstable, 2, 0)),
        ("", "sh 'exit 1'", (BuildResult::Failure, 2, 0)),
        ("", "sh 'touch .skip-publish-junit-results'", (BuildResult::Success, 0, 0)),
        ("options: [junitPublisher(disabled: true)]", "", (BuildResult::Success, 0, 0)),
        ("publisherStrategy: 'EXPLICIT'", "", (BuildResult::Success, 0, 0)),
        (listed, "", (BuildResult::Unstable, 2, 1)),
    ] {
        let build = on_node(&steps(arguments, last)).await;
        let (tests, artifacts) = (build.record.test_counts().unwrap(), build.record.artifacts().unwrap());
        assert_eq!((build.outcome.result, tests.total(), artifacts.len()), expected, "{}", build.log);
    }
    on_node("withMaven(options: [findbugsPublisher(failedTotalAll: '1')]) { }")
        .await
        .failed_with("its failedTotalAll cannot decide the result");
}
