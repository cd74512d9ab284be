//! `cobertura`

use bailey_reports::coverage::{Format, Measure, Rule};
use bailey_reports::{Metric, Verdict};

use super::coverage::{Recorded, Request};
use super::reading::report_files;
use super::{Title, gates, stands_back};
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Flag, Text};
use crate::steps::{Arguments, Block, Step, ignored, optional, required};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "cobertura",
    summary: "Records [coverage](../reports.md#jacoco-and-cobertura) from Cobertura reports, and holds it against its targets.",
    params: &[
        required("coberturaReportFile", Text),
        optional("lineCoverageTargets", Text),
        optional("conditionalCoverageTargets", Text),
        optional("methodCoverageTargets", Text),
        optional("classCoverageTargets", Text),
        optional("fileCoverageTargets", Text),
        optional("packageCoverageTargets", Text),
        optional("onlyStable", Flag),
        optional("failNoReports", Flag),
        optional("failUnhealthy", Flag),
        optional("failUnstable", Flag),
        optional("autoUpdateHealth", Flag),
        optional("autoUpdateStability", Flag),
        ignored("enableNewApi"),
        ignored("maxNumberOfBuilds"),
        ignored("sourceEncoding"),
        ignored("zoomCoverageChart"),
    ],
    block: Block::None,
    run: cobertura,
};

const TARGETS: [(&str, Metric); 6] = [
    ("lineCoverageTargets", Metric::Line),
    ("conditionalCoverageTargets", Metric::Branch),
    ("methodCoverageTargets", Metric::Method),
    ("classCoverageTargets", Metric::Class),
    ("fileCoverageTargets", Metric::File),
    ("packageCoverageTargets", Metric::Package),
];

/// As in Jenkins, each of its flags is on unless it is turned off.
fn cobertura(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let rules = rules(args)?;
    let skips = match args.flag_or("onlyStable", true) {
        true => stands_back(cx, STEP.name, BuildResult::Success, "onlyStable: false")?,
        false => cx.build.status.borrow().result() > Some(BuildResult::Failure),
    };
    if skips {
        return Ok(Value::Null);
    }
    let sources = vec![(Format::Cobertura, report_files(cx, &args.text("coberturaReportFile"))?)];
    let request = Request::new(cx, Title::new("cobertura", "Cobertura coverage"), sources, rules);
    let Recorded { summary, unmatched } = request.record(cx)?;
    let Some(summary) = summary else {
        let Some(pattern) = unmatched.first() else {
            return cx.log("The coverage reports have no code in them").map(Value::from);
        };
        let message = format!("No coverage results were found using the pattern '{pattern}'");
        let has_failed = cx.build.status.borrow().result() >= Some(BuildResult::Failure);
        return match args.flag_or("failNoReports", true) && !has_failed {
            true => Err(Error::failure(message)),
            false => cx.log(&message).map(Value::from),
        };
    };
    match gates::missed(&summary.name, &summary.gates) {
        Some((Verdict::Failure, reason)) => return Err(Error::failure(reason)),
        Some((_, reason)) => cx.worsen_build(BuildResult::Unstable, Some(&reason)),
        None => {}
    }
    Ok(Value::Null)
}

/// A metric has three targets: healthy, which only draws the weather, then unhealthy, then unstable.
fn rules(args: &Arguments) -> Result<Vec<Rule>> {
    let (fails_unhealthy, mut rules) = (args.flag_or("failUnhealthy", true), Vec::new());
    let if_unstable = if args.flag_or("failUnstable", true) { Verdict::Failure } else { Verdict::Unstable };
    for (name, metric) in TARGETS {
        let Some(targets) = args.optional_text(name) else { continue };
        if args.flag_or("autoUpdateStability", true)
            || fails_unhealthy && args.flag_or("autoUpdateHealth", true)
        {
            return Err(Error::argument(
                "cobertura cannot raise its targets by itself, as Jenkins does by default. Set autoUpdateHealth: false \
                 and autoUpdateStability: false, or use recordCoverage with the baseline PROJECT_DELTA.",
            ));
        }
        let target = |index| {
            targets.split(',').nth(index)?.trim().parse::<f64>().ok().filter(|it| it.is_finite() && *it > 0.0)
        };
        let rule =
            |threshold, if_missed| Rule { metric, measure: Measure::RoundedPercent, threshold, if_missed };
        rules.extend(target(1).filter(|_| fails_unhealthy).map(|least| rule(least, Verdict::Failure)));
        rules.extend(target(2).map(|least| rule(least, if_unstable)));
    }
    Ok(rules)
}
