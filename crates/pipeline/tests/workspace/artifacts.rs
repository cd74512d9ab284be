//! Stashes, artifacts and test reports.

use bailey_pipeline::BuildResult;

use crate::{Job, on_node};

#[tokio::test]
async fn a_stash_carries_files_modes_and_links_to_another_node() {
    let script = r#"
        def sum
        node {
            sh 'mkdir bin .git; seq 500000 > bin/tool; chmod +x bin/tool; ln -s bin/tool link; touch skip .git/x'
            sum = sh(script: 'cksum < link', returnStdout: true)
            stash name: 'built', excludes: 'skip'
        }
        node {
            dir('in') {
                unstash 'built'
                sh 'test -x bin/tool; test -L link; test ! -e skip; test ! -e .git'
                assert sh(script: 'cksum < link', returnStdout: true) == sum
            }
        }
    "#;
    Job::default().run(script).await.succeeded().printed("Stashed 2 file(s)");
}

#[tokio::test]
async fn finding_nothing_fails_unless_it_is_allowed() {
    let cases = [
        ("stash name: 's'", "allowEmpty", "No files included in stash ‘s’"),
        ("archiveArtifacts artifacts: '*.jar'", "allowEmptyArchive", "No artifacts found that match"),
        ("junit testResults: '*.xml'", "allowEmptyResults", "No test report files were found"),
    ];
    for (step, flag, reason) in cases {
        on_node(step).await.failed_with(reason);
        on_node(&format!("{step}, {flag}: true")).await.succeeded();
    }
    on_node("unstash 'never'").await.failed_with("No such saved stash ‘never’");
}

#[tokio::test]
async fn artifacts_are_kept_but_not_through_links_that_leave() {
    let steps = r#"
        sh 'mkdir out; echo jar > out/a-7.jar; echo no > ../private; ln -s ../../private out/b-7.jar; echo t > t'
        withEnv(['N=7']) { archiveArtifacts artifacts: 'out/*-${N}.jar', fingerprint: true }
        step([$class: 'ArtifactArchiver', artifacts: 't'])
    "#;
    let build = on_node(steps).await.succeeded();
    let paths: Vec<_> = build.record.artifacts().unwrap().into_iter().map(|artifact| artifact.path).collect();
    assert_eq!(paths, ["out/a-7.jar", "t"]);
}

#[tokio::test]
async fn too_large_an_artifact_fails_the_build() {
    let mut job = Job::default();
    job.limits.file_bytes = 1 << 20;
    job.on_node("sh 'truncate -s 100G huge'; archiveArtifacts 'huge'").await.failed_with("limit of 1 MiB");
}

#[tokio::test]
async fn a_failed_test_makes_the_build_unstable() {
    let steps = r#"
        writeFile file: 'r/TEST-a.xml', text: '<testsuite><testcase/><testcase><error/></testcase></testsuite>'
        def summary = junit '**/TEST-*.xml'
        echo "${summary.failCount} of ${summary.totalCount}: ${currentBuild.result}"
    "#;
    let build = on_node(steps).await.printed("1 of 2: UNSTABLE");
    assert_eq!(build.outcome.result, BuildResult::Unstable);
    assert_eq!(build.record.tests().unwrap().count(), 2);
}

#[tokio::test]
async fn unarchive_puts_files_where_jenkins_does() {
    let steps = "sh 'mkdir -p dist/lib old; echo a > dist/a.txt; echo b > dist/lib/b.txt'
        archiveArtifacts 'dist/'
        sh 'rm -r dist'
        unarchive mapping: ['dist/a.txt': 'new/name.txt', 'dist/lib/b.txt': 'old', 'dist/': 'all']
        sh 'test -f new/name.txt -a -f old/b.txt -a -f all/dist/a.txt -a -f all/dist/lib/b.txt'
        unarchive mapping: ['*.zip': '.']";
    on_node(steps).await.failed_with("no artifacts to unarchive in *.zip");
}

#[tokio::test]
async fn stashes_outlast_their_build_only_if_they_are_preserved() {
    for (properties, is_kept) in [("[]", false), ("[preserveStashes()]", true)] {
        let steps = format!("properties({properties}); writeFile file: 'a', text: 'a'; stash 'all'");
        let build = on_node(&steps).await.succeeded();
        build.record.finish().unwrap();
        assert_eq!(build.record.stash("all").unwrap().is_some(), is_kept);
    }
    on_node("properties([preserveStashes(buildCount: 51)])")
        .await
        .failed_with("buildCount must be between 1 and 50");
}
