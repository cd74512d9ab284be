//! `recordIssues`

use std::rc::Rc;

use bailey_reports::Severity::{self, High, Low, Normal};
use bailey_reports::warnings::Measure::{self, Delta, New, Total};
use bailey_reports::warnings::Rule;
use bailey_reports::{Verdict, WarningSummary};
use itertools::Itertools;

use super::choice::Choice;
use super::issue_tools::{self, Source};
use super::issues::Settings;
use super::reference::Search;
use super::{Title, gates, stands_back};
use crate::BuildResult;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Any, Flag, List, Text};
use crate::steps::{Arguments, Block, Param, Step, ignored, optional, required};
use crate::value::{Native, Value};

const GATE: &[Param] = &[
    required("type", Text),
    optional("threshold", Any),
    optional("integerThreshold", Any),
    optional("criticality", Text),
    optional("unstable", Flag),
];

pub const STEP: Step = Step {
    name: "recordIssues",
    summary: "Records the [warnings](../reports.md#warnings) of compilers and linters, and judges their quality gates.",
    params: &[
        optional("tools", List),
        optional("tool", List),
        optional("qualityGates", List).holding(GATE),
        optional("filters", List),
        optional("id", Text),
        optional("name", Text),
        optional("aggregatingResults", Flag),
        optional("enabledForFailure", Flag),
        optional("failOnError", Flag),
        optional("ignoreQualityGate", Flag),
        optional("stopBuild", Flag),
        optional("quiet", Flag),
        optional("skipPublishingChecks", Flag),
        ignored("checksAnnotationScope"),
        ignored("healthy"),
        ignored("icon"),
        ignored("minimumSeverity"),
        ignored("publishAllIssues"),
        ignored("skipBlames"),
        ignored("skipDeltaCalculation"),
        ignored("skipPostProcessing"),
        ignored("sourceCodeEncoding"),
        ignored("sourceCodeRetention"),
        ignored("sourceDirectories"),
        ignored("trendChartType"),
        ignored("unhealthy"),
    ],
    block: Block::None,
    run: record_issues,
};

pub const TYPE: Choice<(Measure, Option<Severity>)> = Choice {
    key: "type",
    options: &[
        ("TOTAL", (Total, None)),
        ("TOTAL_ERROR", (Total, Some(Severity::Error))),
        ("TOTAL_HIGH", (Total, Some(High))),
        ("TOTAL_NORMAL", (Total, Some(Normal))),
        ("TOTAL_LOW", (Total, Some(Low))),
        ("NEW", (New, None)),
        ("NEW_ERROR", (New, Some(Severity::Error))),
        ("NEW_HIGH", (New, Some(High))),
        ("NEW_NORMAL", (New, Some(Normal))),
        ("NEW_LOW", (New, Some(Low))),
        ("DELTA", (Delta, None)),
        ("DELTA_ERROR", (Delta, Some(Severity::Error))),
        ("DELTA_HIGH", (Delta, Some(High))),
        ("DELTA_NORMAL", (Delta, Some(Normal))),
        ("DELTA_LOW", (Delta, Some(Low))),
    ],
};

fn record_issues(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let reports = reports(cx, args)?;
    let settings = Settings {
        filters: args
            .list("filters")
            .iter()
            .map(|it| issue_tools::filter(cx, it))
            .flatten_ok()
            .try_collect()?,
        rules: args.list("qualityGates").into_iter().map(|gate| rule(cx, gate)).try_collect()?,
        search: Search::chosen(cx),
        takes_any_reference: args.flag("ignoreQualityGate"),
    };
    if !args.flag("enabledForFailure")
        && stands_back(cx, STEP.name, BuildResult::Unstable, "enabledForFailure: true")?
    {
        return Ok(Vec::<Value>::new().into());
    }
    let mut summaries = Vec::new();
    for (title, sources) in reports {
        let (summary, unmatched) = settings.clone().record(cx, title, sources)?;
        for pattern in unmatched {
            let problem = format!("No report of {} matches '{pattern}'", summary.name);
            cx.log(&format!("{problem}. Configuration error?"))?;
            if args.flag("failOnError") {
                cx.worsen_build(BuildResult::Failure, Some(&problem));
            }
        }
        if !args.flag("quiet") {
            cx.log(&format!("{} found {}", summary.name, in_words(&summary)))?;
            settings.search.tell(cx, summary.reference.as_ref())?;
            gates::tell(cx, &summary.gates)?;
        }
        gates::enforce(cx, &summary.name, &summary.gates);
        gates::post_check(cx, args, in_words(&summary), &summary.gates)?;
        summaries.push(summary);
    }
    let mut missed = summaries.iter().filter_map(|summary| gates::missed(&summary.name, &summary.gates));
    match missed.find(|(verdict, _)| *verdict >= Verdict::Error) {
        Some((_, reason)) if args.flag("stopBuild") => Err(Error::failure(reason)),
        _ => Ok(summaries
            .into_iter()
            .map(|summary| Value::native(AnalysisResult(summary)))
            .collect_vec()
            .into()),
    }
}

/// Each tool has a report of its own, unless they are to be added up.
fn reports(cx: &mut Context, args: &Arguments) -> Result<Vec<(Title, Vec<Source>)>> {
    let given = [args.list("tools"), args.list("tool")].concat();
    let tools: Vec<_> = given.iter().map(|tool| issue_tools::tool(cx, tool)).try_collect()?;
    let title = match &tools[..] {
        [] => return Err(Error::argument("recordIssues needs a tool, as in tools: [checkStyle()]")),
        [(title, _)] => title.clone(),
        _ if args.flag("aggregatingResults") => Title::new("analysis", "Static analysis"),
        _ => {
            if args.filled_text("id").or(args.filled_text("name")).is_some() {
                cx.log("As in Jenkins, id and name are not used, since each tool has a report of its own")?;
            }
            return Ok(tools.into_iter().map(|(title, source)| (title, vec![source])).collect());
        }
    };
    Ok(vec![(title.overridden(cx, args)?, tools.into_iter().map(|(_, source)| source).collect())])
}

fn rule(cx: &mut Context, gate: Value) -> Result<Rule> {
    let gate = Arguments::bind(cx, "A quality gate", GATE, &[gate])?;
    let (measure, severity) = TYPE.required(&gate.text("type"))?;
    let usual = if gate.flag_or("unstable", true) { Verdict::Unstable } else { Verdict::Failure };
    let if_missed = gates::CRITICALITY.among(&gate)?.unwrap_or(usual);
    Ok(Rule { measure, severity, threshold: gates::threshold(&gate)?, if_missed })
}

fn in_words(summary: &WarningSummary) -> String {
    let total = summary.totals.total();
    let found = format!("{total} warning{}", if total == 1 { "" } else { "s" });
    match summary.reference {
        Some(_) => format!("{found} ({} new, {} fixed)", summary.new.total(), summary.fixed),
        None => found,
    }
}

struct AnalysisResult(WarningSummary);

impl Native for AnalysisResult {
    fn class_name(&self) -> &str {
        "AnalysisResult"
    }

    fn call(self: Rc<Self>, _: &mut Context, args: Args) -> Option<Result<Value>> {
        Some(Ok(match args.name {
            "getId" => self.0.id.as_str().into(),
            "getTotalSize" => self.0.totals.total().into(),
            "getNewSize" => self.0.new.total().into(),
            "getFixedSize" => self.0.fixed.into(),
            _ => return None,
        }))
    }
}
