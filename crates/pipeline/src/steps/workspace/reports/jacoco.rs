//! `jacoco`. Its `.exec` files mean nothing without the classes and a JVM, so it reads the XML reports beside them.

use bailey_agent::FileSet;
use bailey_reports::coverage::{Format, Measure, Rule};
use bailey_reports::{Metric, Verdict};
use itertools::Itertools;

use super::coverage::Request;
use super::reading::report_files;
use super::reference::Search;
use super::{Title, gates, stands_back};
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Flag, Text};
use crate::steps::workspace::expand;
use crate::steps::{Arguments, Block, Step, ignored, optional};
use crate::value::Value;

pub const STEP: Step = Step {
    name: "jacoco",
    summary: "Records [coverage](../reports.md#jacoco-and-cobertura) from the XML reports that Maven or Gradle made of JaCoCo's `.exec` files.",
    params: &[
        optional("execPattern", Text),
        optional("classPattern", Text),
        optional("inclusionPattern", Text),
        optional("exclusionPattern", Text),
        optional("runAlways", Flag),
        optional("changeBuildStatus", Flag),
        optional("minimumInstructionCoverage", Text),
        optional("minimumBranchCoverage", Text),
        optional("minimumComplexityCoverage", Text),
        optional("minimumLineCoverage", Text),
        optional("minimumMethodCoverage", Text),
        optional("minimumClassCoverage", Text),
        optional("maximumInstructionCoverage", Text),
        optional("maximumBranchCoverage", Text),
        optional("maximumComplexityCoverage", Text),
        optional("maximumLineCoverage", Text),
        optional("maximumMethodCoverage", Text),
        optional("maximumClassCoverage", Text),
        optional("buildOverBuild", Flag),
        optional("deltaInstructionCoverage", Text),
        optional("deltaBranchCoverage", Text),
        optional("deltaComplexityCoverage", Text),
        optional("deltaLineCoverage", Text),
        optional("deltaMethodCoverage", Text),
        optional("deltaClassCoverage", Text),
        ignored("skipCopyOfSrcFiles"),
        ignored("sourceExclusionPattern"),
        ignored("sourceInclusionPattern"),
        ignored("sourcePattern"),
    ],
    block: Block::None,
    run: jacoco,
};

const METRICS: [Metric; 6] =
    [Metric::Instruction, Metric::Branch, Metric::Complexity, Metric::Line, Metric::Method, Metric::Class];
const XML_REPORTS: &str = "**/jacoco.xml,**/jacocoTestReport.xml,**/reports/jacoco/**/*.xml";
const MAKE_ONE: &str = "Have Maven run jacoco:report, or Gradle run jacocoTestReport with xml.required = true. \
                        If the report is elsewhere, give recordCoverage its pattern.";

fn jacoco(cx: &mut Context, args: &Arguments) -> Result<Value> {
    if let Some(part) = args.text("classPattern").split(',').find(|pattern| names_a_package(pattern)) {
        return Err(Error::argument(format!(
            "jacoco reads whole XML reports, so classPattern cannot narrow them to '{part}'. Use inclusionPattern."
        )));
    }
    if !args.flag("runAlways") && stands_back(cx, STEP.name, BuildResult::Unstable, "runAlways: true")? {
        return Ok(Value::Null);
    }
    let (rules, sources) = (rules(cx, args)?, vec![(Format::Jacoco, xml_reports(cx, args)?)]);
    let classes = FileSet {
        excludes: expand(cx, &args.text("exclusionPattern"))?,
        ..FileSet::new(expand(cx, &args.text("inclusionPattern"))?)
    };
    let search = if args.flag("buildOverBuild") { Search::own(cx) } else { Search::chosen(cx) };
    let request = Request {
        classes,
        search,
        ..Request::new(cx, Title::new("jacoco", "JaCoCo coverage"), sources, rules)
    };
    let Some(summary) = request.record(cx)?.summary else {
        return Err(Error::failure(
            "JaCoCo's reports have no class that inclusionPattern and exclusionPattern leave",
        ));
    };
    if let Some((verdict, reason)) = gates::missed(&summary.name, &summary.gates) {
        cx.worsen_build(verdict.build_result(), Some(&reason));
    }
    Ok(Value::Null)
}

/// Whether the pattern goes below the folders that Maven and Gradle compile into.
fn names_a_package(pattern: &str) -> bool {
    const WHOLE: [&str; 11] =
        ["", "*", "**", "*.class", "java", "kotlin", "groovy", "scala", "main", "debug", "release"];
    pattern
        .trim()
        .rsplit_once("classes/")
        .is_some_and(|(_, below)| below.split('/').any(|it| !WHOLE.contains(&it)))
}

/// The reports of each module that has one of the `.exec` files.
fn xml_reports(cx: &mut Context, args: &Arguments) -> Result<FileSet> {
    let runs = report_files(cx, args.filled_text("execPattern").as_deref().unwrap_or("**/*.exec"))?;
    let (wanted, reports) = (runs.includes.clone(), report_files(cx, XML_REPORTS)?);
    let anywhere = reports.clone();
    let folders: Vec<String> = cx.on_agent("jacoco", async move |mut remote| {
        let (runs, reports) = (remote.find(runs).await?, remote.find(anywhere).await?);
        let has_report = |folder: &str| reports.iter().any(|report| report.path.starts_with(folder));
        let modules = runs.iter().unique_by(|run| output_folder(&run.path));
        if let Some(run) = modules.clone().find(|run| !has_report(output_folder(&run.path))) {
            return Err(format!("jacoco cannot read {} itself, and found no XML report of it. {MAKE_ONE}", run.path));
        }
        if runs.is_empty() {
            return Err(format!("No file matches jacoco's execPattern, '{wanted}'. To read an XML report alone, use recordCoverage."));
        }
        Ok(modules.map(|run| output_folder(&run.path).to_owned()).collect())
    })?;
    let patterns = folders.iter().cartesian_product(XML_REPORTS.split(','));
    Ok(FileSet {
        includes: patterns.map(|(folder, pattern)| format!("{folder}{pattern}")).join(","),
        ..reports
    })
}

/// Maven's `target/` or Gradle's `build/` that the file is in, or else the step's own folder.
fn output_folder(path: &str) -> &str {
    let is_output = |folder: &&str| matches!(folder.rsplit('/').nth(1), Some("target" | "build"));
    path.rmatch_indices('/').map(|(at, _)| &path[..=at]).find(is_output).unwrap_or_default()
}

fn rules(cx: &mut Context, args: &Arguments) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for metric in METRICS {
        let rule = |measure, threshold, if_missed| Rule { metric, measure, threshold, if_missed };
        if args.flag("changeBuildStatus") {
            let maximum = whole_percent(cx, args, &format!("maximum{metric}Coverage"))?;
            let minimum = whole_percent(cx, args, &format!("minimum{metric}Coverage"))?;
            if minimum > maximum {
                cx.log(&format!(
                    "As in Jenkins, minimum{metric}Coverage is lowered to maximum{metric}Coverage, {maximum}"
                ))?;
            }
            let levels = [(minimum.min(maximum), Verdict::Failure), (maximum, Verdict::Unstable)];
            rules.extend(
                levels.into_iter().filter(|it| it.0 > 0.0).map(|it| rule(Measure::Percent, it.0, it.1)),
            );
        }
        if args.flag("buildOverBuild") {
            let name = format!("delta{metric}Coverage");
            let drop = args.filled_text(&name).map_or(Some(0.0), |text| text.parse::<f64>().ok());
            let drop = drop.filter(|drop| drop.is_finite());
            let drop = drop.ok_or_else(|| Error::argument(format!("jacoco needs a number for '{name}'")))?;
            rules.push(rule(Measure::Change, 0.0 - drop.clamp(0.0, 100.0), Verdict::Failure));
        }
    }
    Ok(rules)
}

fn whole_percent(cx: &mut Context, args: &Arguments, name: &str) -> Result<f64> {
    let Some(text) = args.filled_text(name) else { return Ok(0.0) };
    match expand(cx, &text)?.parse::<i32>() {
        Ok(percent) => Ok(percent.clamp(0, 100).into()),
        Err(_) => cx
            .log(&format!("As in Jenkins, {name} counts as 0, since it is not a whole number"))
            .map(|()| 0.0),
    }
}
