//! `junit`

use std::collections::HashSet;
use std::rc::Rc;

use bailey_agent::{FileSet, Links};
use bailey_record::TestCounts;

use super::expand;
use super::files::file_set;
use super::reports::read_in_turn;
use crate::BuildResult;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::{Arguments, Block, Kind, Step, checks, ignored, optional, required};
use crate::value::{Native, Value};

pub const STEPS: &[Step] = &[Step {
    name: "junit",
    summary: "Records JUnit XML reports, and makes the build unstable if a test failed or a report cannot be read.",
    params: &[
        required("testResults", Kind::Text),
        optional("allowEmptyResults", Kind::Flag),
        optional("skipMarkingBuildUnstable", Kind::Flag),
        optional("skipMarkingStageUnstable", Kind::Flag),
        optional("skipOldReports", Kind::Flag),
        optional("checksName", Kind::Text),
        optional("skipPublishingChecks", Kind::Flag),
        ignored("healthScaleFactor"),
        ignored("keepLongStdio"),
        ignored("keepProperties"),
        ignored("keepTestNames"),
        ignored("stdioRetention"),
    ],
    block: Block::None,
    run: junit,
}];

/// What Jenkins allows for file systems whose times are coarse.
pub const CLOCK_MARGIN_MILLIS: i64 = 3000;

fn junit(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let pattern = expand(cx, &args.text("testResults"))?;
    let since = args.flag("skipOldReports").then(|| cx.build.started.as_millisecond() - CLOCK_MARGIN_MILLIS);
    cx.log("Recording test results")?;
    // A report that was left out could be the one with the failure.
    let files = FileSet { all_or_none: true, ..file_set(cx, pattern)? };
    let (reports, counts) = record(cx, files, since)?;
    if counts.total() == 0 {
        let message = match reports {
            0 => "No test report files were found. Configuration error?",
            _ => "None of the test reports contained any result",
        };
        let is_expected = reports > 0
            && cx.build.status.borrow().current() == BuildResult::Failure
            && cx.build.version >= 2;
        if !args.flag("allowEmptyResults") && !is_expected {
            return Err(Error::failure(message));
        }
        cx.log(message)?;
    }
    if !args.flag("skipPublishingChecks") && cx.build.version >= 2 {
        checks::post_tests(cx, args.filled_text("checksName"), counts, counts.failed > 0)?;
    }
    let marks_stage = !args.flag("skipMarkingStageUnstable");
    mark(cx, counts, marks_stage, marks_stage && !args.flag("skipMarkingBuildUnstable"))?;
    Ok(Value::native(TestSummary(counts)))
}

/// Stores the results in those of the files that have changed `since` then, in milliseconds.
/// Gives the number of all the files too.
pub fn record(cx: &mut Context, files: FileSet, since: Option<i64>) -> Result<(u64, TestCounts)> {
    let secrets = cx.secrets();
    cx.on_agent("junit", async move |mut remote| {
        let (step, (upload, reports)) = (remote.effect.id, remote.pack(files.clone(), Links::Follow).await?);
        let mut old = HashSet::new();
        if let Some(since) = since {
            let found = remote.find(files).await?.into_iter();
            old.extend(found.filter(|file| file.modified_millis < since).map(|file| file.path));
        }
        let (record, stage) = (remote.effect.record.clone(), remote.effect.stage);
        let counts = read_in_turn(secrets, move |mask| {
            let is_new = |file: &str| !old.contains(file);
            record.write_tests(step, stage, mask, |results| results.add_junit_files(upload, is_new))
        });
        Ok((reports, counts.await?))
    })
}

/// Says how many tests failed, if any did, and makes the stage and the build unstable.
pub fn mark(cx: &mut Context, counts: TestCounts, stage: bool, build: bool) -> Result<()> {
    if counts.failed == 0 {
        return Ok(());
    }
    let reason = format!("{} of {} tests failed", counts.failed, counts.total());
    cx.log(&reason)?;
    if stage {
        cx.worsen_stage(BuildResult::Unstable);
    }
    if build {
        cx.worsen_build(BuildResult::Unstable, Some(&reason));
    }
    Ok(())
}

pub struct TestSummary(pub TestCounts);

impl Native for TestSummary {
    fn class_name(&self) -> &str {
        "TestResultSummary"
    }

    fn call(self: Rc<Self>, _: &mut Context, args: Args) -> Option<Result<Value>> {
        let count = match args.name {
            "getTotalCount" => self.0.total(),
            "getPassCount" => self.0.passed,
            "getFailCount" => self.0.failed,
            "getSkipCount" => self.0.skipped,
            _ => return None,
        };
        Some(Ok(count.into()))
    }
}
