//! `recordCoverage`

use bailey_agent::FileSet;
use bailey_reports::coverage::{Format, Measure, Rule};
use bailey_reports::{Metric, Verdict};
use itertools::Itertools;

use super::choice::Choice;
use super::coverage::{self, Recorded, Request};
use super::reading::{links, report_files};
use super::{Title, gates, stands_back};
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Any, Flag, List, Text};
use crate::steps::{Arguments, Block, Param, Step, ignored, optional, required};
use crate::value::Value;

const TOOL: &[Param] = &[optional("parser", Text), optional("pattern", Text)];
const GATE: &[Param] = &[
    required("metric", Text),
    optional("threshold", Any),
    optional("integerThreshold", Any),
    optional("baseline", Text),
    optional("criticality", Text),
];

pub const STEP: Step = Step {
    name: "recordCoverage",
    summary: "Records [coverage](../reports.md#coverage) from JaCoCo, Cobertura or LCOV reports, and judges its quality gates.",
    params: &[
        required("tools", List).holding(TOOL),
        optional("qualityGates", List).holding(GATE),
        optional("id", Text),
        optional("name", Text),
        optional("enabledForFailure", Flag),
        optional("failOnError", Flag),
        optional("ignoreParsingErrors", Flag),
        optional("skipSymbolicLinks", Flag),
        optional("checksName", Text),
        optional("skipPublishingChecks", Flag),
        ignored("checksAnnotationScope"),
        ignored("sourceCodeEncoding"),
        ignored("sourceCodeRetention"),
        ignored("sourceDirectories"),
    ],
    block: Block::None,
    run: record_coverage,
};

/// Each with the pattern that it has by default.
pub const PARSER: Choice<(Format, &str)> = Choice {
    key: "parser",
    options: &[
        ("JACOCO", (Format::Jacoco, "**/jacoco.xml,**/jacocoTestReport.xml")),
        ("COBERTURA", (Format::Cobertura, "**/cobertura.xml")),
        ("LCOV", (Format::Lcov, "**/lcov.info")),
    ],
};

pub const METRIC: Choice<Metric> = Choice {
    key: "metric",
    options: &[
        ("LINE", Metric::Line),
        ("BRANCH", Metric::Branch),
        ("INSTRUCTION", Metric::Instruction),
        ("METHOD", Metric::Method),
        ("CLASS", Metric::Class),
        ("FILE", Metric::File),
        ("PACKAGE", Metric::Package),
    ],
};

pub const BASELINE: Choice<Measure> =
    Choice { key: "baseline", options: &[("PROJECT", Measure::Percent), ("PROJECT_DELTA", Measure::Change)] };

fn record_coverage(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let title = Title::new("coverage", "Code coverage").overridden(cx, args)?;
    let sources: Vec<_> = args.list("tools").into_iter().map(|tool| source(cx, tool)).try_collect()?;
    let rules = args.list("qualityGates").into_iter().map(|gate| rule(cx, gate)).try_collect()?;
    if sources.is_empty() {
        return Err(Error::argument("recordCoverage needs a tool, as in tools: [[parser: 'JACOCO']]"));
    }
    if !args.flag("enabledForFailure")
        && stands_back(cx, STEP.name, BuildResult::Unstable, "enabledForFailure: true")?
    {
        return Ok(Value::Null);
    }
    let request = Request {
        links: links(args.flag("skipSymbolicLinks")),
        passes_over_unreadable: args.flag("ignoreParsingErrors"),
        ..Request::new(cx, title, sources, rules)
    };
    let Recorded { summary, unmatched } = request.record(cx)?;
    let mut problems =
        unmatched.iter().map(|pattern| format!("No coverage report matches '{pattern}'")).collect_vec();
    if summary.is_none() && problems.is_empty() {
        problems.push("The coverage reports have no code in them".into());
    }
    for problem in problems {
        cx.log(&format!("{problem}. Configuration error?"))?;
        if args.flag("failOnError") {
            cx.worsen_stage(BuildResult::Failure);
            cx.worsen_build(BuildResult::Failure, Some(&problem));
        }
    }
    if let Some(summary) = summary {
        gates::enforce(cx, &summary.name, &summary.gates);
        gates::post_check(cx, args, coverage::in_words(&summary), &summary.gates)?;
    }
    Ok(Value::Null)
}

fn source(cx: &mut Context, tool: Value) -> Result<(Format, FileSet)> {
    let tool = Arguments::bind(cx, "A tool of recordCoverage", TOOL, &[tool])?;
    let (format, usual) = PARSER.required(tool.optional_text("parser").as_deref().unwrap_or("JACOCO"))?;
    Ok((format, report_files(cx, tool.filled_text("pattern").as_deref().unwrap_or(usual))?))
}

fn rule(cx: &mut Context, gate: Value) -> Result<Rule> {
    let gate = Arguments::bind(cx, "A quality gate", GATE, &[gate])?;
    Ok(Rule {
        metric: METRIC.required(&gate.text("metric"))?,
        measure: BASELINE.among(&gate)?.unwrap_or(Measure::Percent),
        threshold: gates::threshold(&gate)?,
        if_missed: gates::CRITICALITY.among(&gate)?.unwrap_or(Verdict::Unstable),
    })
}
