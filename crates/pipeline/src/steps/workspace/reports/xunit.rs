//! `xunit`

use bailey_agent::Links;
use bailey_record::{TestCounts, TestResults, Upload};
use bailey_reports::{each_file, xunit};
use itertools::Itertools;

use super::reading::{MAX_NAMED_FILES, PassedOver, links, read_in_turn};
use super::reference::Search;
use super::xunit_tools::{self, Tool};
use crate::error::{Error, Result};
use crate::host::HostResult;
use crate::runtime::Context;
use crate::steps::Kind::{Flag, List, Number, Text};
use crate::steps::workspace::junit::{CLOCK_MARGIN_MILLIS, TestSummary};
use crate::steps::workspace::remote::Remote;
use crate::steps::{Arguments, Block, Step, checks, ignored, optional, required};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "xunit",
    summary: "Records the [results of other test tools](../reports.md#other-test-tools). Only its `thresholds` change the build's result.",
    params: &[
        required("tools", List),
        optional("thresholds", List),
        optional("thresholdMode", Number),
        optional("testTimeMargin", Text),
        optional("followSymlink", Flag),
        optional("checksName", Text),
        optional("skipPublishingChecks", Flag),
        ignored("reduceLog"),
        ignored("sleepTime"),
    ],
    block: Block::None,
    run: xunit,
};

const IN_PERCENT: i64 = 2;

fn xunit(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let tools: Vec<_> = args.list("tools").iter().map(|it| xunit_tools::tool(cx, it)).try_collect()?;
    let thresholds: Vec<_> =
        args.list("thresholds").iter().map(|it| xunit_tools::threshold(cx, it)).try_collect()?;
    if tools.is_empty() {
        return Err(Error::argument("xunit needs a tool, as in tools: [GoogleTest(pattern: '*.xml')]"));
    }
    let margin = args.text("testTimeMargin").trim().parse().ok().filter(|margin| *margin >= 0);
    let since = cx.build.started.as_millisecond().saturating_sub(margin.unwrap_or(CLOCK_MARGIN_MILLIS));
    let links = links(!args.flag_or("followSymlink", true));

    cx.log("Recording test results")?;
    let (secrets, earlier) = (cx.secrets(), Search::own(cx));
    let (counts, previous, passed_over) = cx.on_agent("xunit", async move |mut remote| {
        let mut uploads = Vec::new();
        for tool in tools {
            uploads.push((fetch(&mut remote, &tool, links, since).await?, tool));
        }
        let previous = earlier.test_counts(&remote.effect.host).await?;
        let (record, step, stage) = (remote.effect.record.clone(), remote.effect.id, remote.effect.stage);
        read_in_turn(secrets, move |mask| {
            let mut passed_over = PassedOver::default();
            let counts =
                record.write_tests(step, stage, mask, |results| read(uploads, results, &mut passed_over));
            counts.map(|counts| (counts, previous, passed_over))
        })
        .await
    })?;
    passed_over.tell(cx, counts.total() == 0)?;
    let TestCounts { passed, failed, skipped } = counts;
    cx.log(&format!("Tests: {passed} passed, {failed} failed, {skipped} skipped"))?;

    let missed =
        xunit::judge(&thresholds, args.number("thresholdMode") == Some(IN_PERCENT), counts, previous);
    if let Some((result, reason)) = &missed {
        cx.log(reason)?;
        cx.worsen_stage(*result);
        cx.worsen_build(*result, Some(reason));
    } else if failed > 0 && thresholds.is_empty() {
        cx.log("As in Jenkins, failed tests change the result only through thresholds, such as failed(unstableThreshold: '0')")?;
    }
    if !args.flag_or("skipPublishingChecks", true) {
        let name =
            args.filled_text("checksName").or_else(|| cx.place.check_name.is_none().then(|| "Tests".into()));
        checks::post_tests(cx, name, counts, missed.is_some())?;
    }
    Ok(Value::native(TestSummary(counts)))
}

/// A report that has not changed `since` then, in milliseconds, is an earlier build's.
async fn fetch(remote: &mut Remote, tool: &Tool, links: Links, since: i64) -> HostResult<Upload> {
    let (upload, count) = remote.pack(tool.files.clone(), links).await?;
    if count == 0 && !tool.may_find_none {
        let (format, pattern) = (tool.format, &tool.files.includes);
        return Err(format!(
            "No report of {format} matches '{pattern}'. If that may be, set skipNoTestFiles: true."
        ));
    }
    if tool.must_be_new {
        let files = remote.find(tool.files.clone()).await?.into_iter();
        let old = files
            .filter(|file| file.modified_millis < since)
            .map(|it| it.path)
            .take(MAX_NAMED_FILES)
            .join(", ");
        if !old.is_empty() {
            return Err(format!(
                "These test reports are older than the build: {old}. If that may be, set failIfNotNew: false."
            ));
        }
    }
    Ok(upload)
}

fn read(
    uploads: Vec<(Upload, Tool)>,
    results: &mut TestResults,
    passed_over: &mut PassedOver,
) -> bailey_reports::Result<()> {
    uploads.into_iter().try_for_each(|(mut upload, tool)| {
        each_file(&mut upload, |name, content| {
            passed_over.note(tool.passes_over_unreadable, xunit::read(tool.format, name, content, results))
        })
    })
}
