//! Coverage, warnings and `xunit`. The readers have their own tests, whose reports these use.

use std::sync::Arc;

use async_trait::async_trait;
use bailey_pipeline::BuildResult::{Failure, Success, Unstable};
use bailey_pipeline::{
    BuildRequest, BuildResult, Console, Credential, Downstream, HostResult, KeptBuild, OtherBuilds, Selector,
};
use bailey_record::StageState;
use bailey_reports::{Metric, Verdict, coverage, coverage_files, issues, warnings};

use crate::{Finished, Job, on_node};

/// A step that puts a real tool's report in the workspace.
fn report(name: &str, path: &str) -> String {
    format!("sh 'install -D \"{}/../reports/tests/fixtures/{name}\" {path}'\n", env!("CARGO_MANIFEST_DIR"))
}

/// The finished builds of a multibranch pipeline.
#[derive(Clone, Default)]
struct History(Vec<(String, KeptBuild)>);

#[async_trait]
impl OtherBuilds for History {
    async fn build(&self, _: &str, _: BuildRequest, _: Console) -> HostResult<Downstream> {
        Err("it starts no builds".into())
    }

    async fn open_build(&self, job: &str, selector: Selector) -> HostResult<Option<KeptBuild>> {
        let builds = || self.0.iter().rev().filter(|(name, _)| name == job).map(|(_, build)| build);
        let number = selector.among(builds().map(|build| (build.number, build.result)));
        Ok(builds().find(|build| Some(build.number) == number).cloned())
    }
}

impl History {
    /// A pull request's target is `release/1`. The build's record lasts as long as what this gives.
    async fn run(&mut self, branch: &str, steps: &str) -> Finished {
        let (name, number) = (format!("shop/{}", branch.replace('/', "%2F")), self.0.len() as i64 + 1);
        let mut job = Job { builds: Some(Arc::new(self.clone())), ..Job::default() };
        job = job.env("JOB_NAME", &name).env("BRANCH_NAME", branch).env("BUILD_NUMBER", number);
        if branch.starts_with("PR-") {
            job = job.env("CHANGE_TARGET", "release/1");
        }
        let build = job.on_node(steps).await;
        let (result, record) = (Some(build.outcome.result), build.record.clone());
        self.0.push((name, KeptBuild { number, result, causes: Vec::new(), record }));
        build
    }
}

impl Finished {
    #[track_caller]
    fn ended(self, result: BuildResult) -> Self {
        assert_eq!(self.outcome.result, result, "{:?}\n{}", self.outcome.reason, self.log);
        self
    }
}

#[tokio::test]
async fn a_gates_criticality_decides_the_results_of_the_stage_and_the_build() {
    for (criticality, stage, build) in [
        ("NOTE", Unstable, Success),
        ("UNSTABLE", Unstable, Unstable),
        ("ERROR", Failure, Success),
        ("FAILURE", Failure, Failure),
    ] {
        let steps = report("lcov.info", "out/lcov.info")
            + &format!(
                "stage('a') {{ recordCoverage tools: [[parser: 'LCOV']], qualityGates: [
                     [metric: 'BRANCH', threshold: 50], [metric: 'LINE', threshold: 60.0, criticality: '{criticality}']] }}
                 echo 'went on'"
            );
        let finished =
            on_node(&steps).await.ended(build).printed("57.14% of lines (4 of 7)").printed("went on");
        assert_eq!(finished.record.stages().expect("stages")[0].state, StageState::Finished(stage));
        assert_eq!(coverage(&finished.record).expect("a summary")[0].gates[0].verdict, Verdict::Passed);
    }
}

#[tokio::test]
async fn a_missing_report_is_told_of_and_a_wrong_one_fails_the_step() {
    on_node("recordCoverage tools: [[parser: 'JACOCO']]")
        .await
        .succeeded()
        .printed("No coverage report matches");
    on_node("recordCoverage tools: [[parser: 'LCOV']], failOnError: true")
        .await
        .failed_with("'**/lcov.info'");
    on_node("recordIssues tool: pmdParser(), failOnError: true")
        .await
        .failed_with("No report of PMD matches");
    let wrong = report("pmd.xml", "a/jacoco.xml");
    let lenient = "recordCoverage tools: [[parser: 'JACOCO']], ignoreParsingErrors: true";
    on_node(&(wrong.clone() + lenient)).await.failed_with("cannot read a/jacoco.xml as JaCoCo XML");
    on_node(&(wrong.clone() + &report("jacoco.xml", "b/jacoco.xml") + lenient))
        .await
        .succeeded()
        .printed("2 of 12");
    on_node(&(wrong + "recordIssues tool: checkStyle(pattern: 'a/*')"))
        .await
        .failed_with("is not <checkstyle>");
    on_node("recordIssues tool: esLint()").await.failed_with("esLint needs the pattern of its report");
    on_node("def name = 'PIT'; recordCoverage tools: [[parser: name]]")
        .await
        .failed_with("use one of: JACOCO");
    on_node("recordIssues tool: JUnit('a')")
        .await
        .failed_with("recordIssues has no tool JUnit; use one of: sarif");
}

#[tokio::test]
async fn a_failed_build_records_only_if_that_is_asked() {
    let steps = "currentBuild.result = 'FAILURE'
                 recordIssues tool: gcc()
                 recordIssues tool: clang(), enabledForFailure: true";
    let build = on_node(steps).await.printed("Skipping recordIssues");
    assert!(matches!(&warnings(&build.record).expect("summaries")[..], [only] if only.id == "clang"));
}

#[tokio::test]
async fn a_pull_request_is_compared_with_the_latest_report_of_its_target() {
    let record = "recordCoverage tools: [[parser: 'JACOCO']], qualityGates: [[metric: 'LINE', baseline: 'PROJECT_DELTA']]";
    let (more, less) =
        (report("jacoco-more.xml", "jacoco.xml") + record, report("jacoco.xml", "jacoco.xml") + record);
    let mut history = History::default();
    let _earlier = [
        history.run("release/1", &more).await.succeeded().printed("There is no build"),
        history.run("release/1", &format!("{less}\nerror 'broken'")).await.ended(Failure),
        history.run("release/1", "echo 'no report'").await,
        history.run("main", &less).await.succeeded(),
    ];
    let build = history.run("PR-1", &less).await.ended(Unstable).printed("Compared with shop/release%2F1 #1");
    let files = coverage_files(&build.record, "coverage").expect("files");
    assert_eq!(files.iter().map(|it| it.change(Metric::Line)).collect::<Vec<_>>(), [Some(-10.0), Some(0.0)]);
    let chosen = format!("discoverGitReferenceBuild targetBranch: 'main'\n{less}");
    let _replay = history.run("main", &more).await;
    history.0[5].1.causes.push(bailey_model::Cause::Replay { number: 4 });
    history.run("PR-2", &chosen).await.succeeded().printed("Compared with shop/main #4");
}

#[tokio::test]
async fn a_warning_stays_new_until_a_build_passes_its_gate() {
    let compile = |warnings: &str, more: &str| {
        format!(
            r#"sh 'set +x; for each in {warnings}; do echo "$PWD/a.c:1:1: warning: $each"; done'
               def results = recordIssues(tools: [gcc()], filters: [excludeMessage('noise')], {more}
                                          qualityGates: [[threshold: 1, type: 'NEW', unstable: true]])
               echo "new: ${{results[0].newSize}}""#
        )
    };
    let mut history = History::default();
    let _first = history.run("main", &compile("old gone", "")).await.succeeded();
    let second = history.run("main", &compile("old fresh noise", "")).await.ended(Unstable).printed("new: 1");
    let found = issues(&second.record, "gcc").expect("issues");
    let current: Vec<_> = found.current.iter().map(|it| (&*it.file, &*it.message, it.is_new)).collect();
    assert_eq!(
        (&current[..], &*found.fixed[0].message),
        (&[("a.c", "fresh", true), ("a.c", "old", false)][..], "gone")
    );
    let _third = history.run("main", &compile("old fresh", "")).await.ended(Unstable).printed("shop/main #1");
    history
        .run("main", &compile("old fresh", "ignoreQualityGate: true,"))
        .await
        .succeeded()
        .printed("shop/main #3");
}

#[tokio::test]
async fn tools_have_a_report_each_or_one_together() {
    let steps = report("pmd.xml", "pmd.xml")
        + &report("ruff.sarif", "ruff.sarif")
        + "def tools = [pmdParser(), sarif(pattern: '*.sarif', id: 'ruff')]
           recordIssues tools: tools
           recordIssues tools: tools, aggregatingResults: true, stopBuild: true,
                        qualityGates: [[threshold: 6, type: 'TOTAL', criticality: 'FAILURE']]
           echo 'went on'";
    let build = on_node(&steps).await.failed_with("All warnings: 6, with a threshold of 6").hid("went on");
    let summaries = warnings(&build.record).expect("summaries");
    let totals: Vec<_> = summaries.iter().map(|it| (&*it.id, it.totals.total())).collect();
    assert_eq!(totals, [("pmd", 4), ("ruff", 2), ("analysis", 6)]);
}

#[tokio::test]
async fn what_is_kept_of_warnings_is_masked() {
    let steps = r#"withCredentials([string(credentialsId: 'token', variable: 'T')]) {
        sh 'echo "$T.c:1:1: warning: has $T" > gcc.log'
        recordIssues tool: gcc(pattern: 'gcc.log', name: "of ${env.T}")
    }"#;
    let build = Job::default()
        .credential("token", Credential::Text("s3cret".into()))
        .on_node(steps)
        .await
        .succeeded();
    let kept = format!("{:?} {:?}", warnings(&build.record), issues(&build.record, "gcc"));
    assert!(kept.contains("has ****") && !kept.contains("s3cret"), "{kept}");
}

#[tokio::test]
async fn jacoco_reads_the_xml_report_of_each_module_that_has_run() {
    let run = "writeFile file: 'shop/target/jacoco.exec', text: ''\n";
    on_node(&format!("{run}jacoco()"))
        .await
        .failed_with("found no XML report of it. Have Maven run jacoco:report");
    on_node("jacoco()").await.failed_with("No file matches jacoco's execPattern");
    on_node("jacoco classPattern: '**/classes/shop'").await.failed_with("Use inclusionPattern");
    let built = report("jacoco.xml", "shop/target/site/jacoco/jacoco.xml")
        + &report("jacoco-more.xml", "other/target/site/jacoco/jacoco.xml")
        + run;
    for (arguments, result, line) in [
        (
            "execPattern: '**/target/*.exec', classPattern: '**/classes', maximumLineCoverage: '90'",
            Success,
            "(2 of 12)",
        ),
        (
            "exclusionPattern: '**/tax/**', changeBuildStatus: true, maximumLineCoverage: '20'",
            Success,
            "(2 of 10)",
        ),
        ("changeBuildStatus: true, minimumLineCoverage: '10', maximumLineCoverage: '20'", Unstable, "16.67"),
        ("changeBuildStatus: true, minimumLineCoverage: '20', maximumLineCoverage: '30'", Failure, "16.67"),
        ("changeBuildStatus: true, minimumLineCoverage: '20'", Success, "is lowered to maximumLineCoverage"),
    ] {
        on_node(&format!("{built}jacoco {arguments}")).await.ended(result).printed(line);
    }
}

#[tokio::test]
async fn cobertura_has_the_defaults_of_its_plugin() {
    let call = report("coverage-py.xml", "coverage.xml") + "cobertura coberturaReportFile: 'coverage.xml', ";
    let fixed = call.clone() + "autoUpdateHealth: false, autoUpdateStability: false, lineCoverageTargets: ";
    on_node(&format!("{fixed}'90, 0, 66.67'")).await.succeeded();
    on_node(&format!("{fixed}'90, 0, 70'")).await.failed_with("Line coverage: 66.67, with a threshold of 70");
    on_node(&format!("{fixed}'90, 70, 0', failUnstable: false")).await.failed_with("missed a quality gate");
    on_node(&format!("{fixed}'90, 80, 70', failUnstable: false, failUnhealthy: false")).await.ended(Unstable);
    on_node(&format!("{call}lineCoverageTargets: '90, 0, 0'")).await.failed_with("cannot raise its targets");
    on_node("cobertura coberturaReportFile: 'a.xml'").await.failed_with("No coverage results were found");
    on_node("cobertura coberturaReportFile: 'a.xml', failNoReports: false").await.succeeded();
}

#[tokio::test]
async fn xunit_changes_the_result_only_through_its_thresholds() {
    let files = report("googletest.xml", "g.xml") + &report("boost.xml", "b.xml");
    let tools = "[GoogleTest(pattern: 'g.xml'), BoostTest('b.xml')]";
    let mut history = History::default();
    let first = history
        .run("main", &format!("{files}stage('a') {{ assert xunit({tools}).failCount == 3 }}"))
        .await
        .succeeded();
    let stage = first.record.stages().expect("stages")[0].id;
    assert!(first.record.tests().expect("tests").all(|case| case.expect("a case").stage == Some(stage)));
    let limited = |limit| format!("{files}xunit tools: {tools}, thresholds: [failed({limit})]");
    let _second = history.run("main", &limited("failureNewThreshold: '0'")).await.succeeded();
    history
        .run("main", &limited("failureThreshold: '2'"))
        .await
        .failed_with("The failed tests are 3, which is over");
}

#[tokio::test]
async fn xunit_refuses_reports_that_are_missing_old_or_of_another_tool() {
    on_node("xunit([CTest(pattern: 'a.xml')])").await.failed_with("No report of CTest matches 'a.xml'");
    on_node("xunit([CTest(pattern: 'a.xml', skipNoTestFiles: true)])").await.succeeded();
    let old = report("ctest.xml", "a.xml") + "sh 'touch -d 2020-01-01 a.xml'\n";
    on_node(&format!("{old}xunit([CTest('a.xml')])")).await.failed_with("older than the build: a.xml");
    let any_age = "pattern: '*.xml', failIfNotNew: false";
    on_node(&format!("{old}xunit([QtTest({any_age})])")).await.failed_with("cannot read a.xml as QtTest");
    let both = old + &report("qtest.xml", "b.xml");
    let lenient = format!("{both}assert xunit([QtTest({any_age})]).totalCount == 5");
    on_node(&lenient).await.succeeded().printed("Going on without one report");
    let strict = format!("{both}xunit([QtTest({any_age}, stopProcessingIfError: true)])");
    on_node(&strict).await.failed_with("cannot read a.xml as QtTest");
}

#[tokio::test]
async fn the_older_steps_can_be_called_by_their_classes() {
    let steps = report("gcovr.xml", "c.xml")
        + &report("nunit2.xml", "n.xml")
        + &report("jacoco.xml", "build/reports/jacoco/test/jacocoTestReport.xml")
        + "writeFile file: 'build/jacoco/test.exec', text: ''
           step([$class: 'JacocoPublisher'])
           step([$class: 'CoberturaPublisher', coberturaReportFile: 'c.xml'])
           step([$class: 'XUnitPublisher', tools: [[$class: 'NUnitJunitHudsonTestType', pattern: 'n.xml']],
                 thresholds: [[$class: 'FailedThreshold', unstableThreshold: '1', failureThreshold: '']]])";
    on_node(&steps).await.ended(Unstable).printed("(2 of 12)").printed("(4 of 7)");
}
