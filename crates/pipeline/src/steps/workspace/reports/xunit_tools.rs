//! The tools and thresholds that `xunit` is given.

use bailey_agent::FileSet;
use bailey_record::TestStatus;
use bailey_reports::xunit::{Format, Limits, Threshold};
use itertools::Itertools;

use super::reading::report_files;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Flag, Text};
use crate::steps::workspace::expand;
use crate::steps::{Description, Param, ignored, optional, required};
use crate::value::Value;

const TOOL: &[Param] = &[
    required("pattern", Text),
    optional("excludesPattern", Text),
    optional("skipNoTestFiles", Flag),
    optional("failIfNotNew", Flag),
    optional("stopProcessingIfError", Flag),
    ignored("deleteOutputFiles"),
];
const THRESHOLD: &[Param] = &[
    optional("failureThreshold", Text),
    optional("failureNewThreshold", Text),
    optional("unstableThreshold", Text),
    optional("unstableNewThreshold", Text),
];

/// A symbol, its class and what they stand for.
type Names<T> = &'static [(&'static str, &'static str, T)];

const TOOLS: Names<Format> = &[
    ("BoostTest", "BoostTestJunitHudsonTestType", Format::BoostTest),
    ("CppUnit", "CppUnitJunitHudsonTestType", Format::CppUnit),
    ("CTest", "CTestType", Format::CTest),
    ("GoogleTest", "GoogleTestType", Format::GoogleTest),
    ("JUnit", "JUnitType", Format::JUnit),
    ("MSTest", "MSTestJunitHudsonTestType", Format::MSTest),
    ("NUnit2", "NUnitJunitHudsonTestType", Format::NUnit2),
    ("NUnit3", "NUnit3TestType", Format::NUnit3),
    ("PHPUnit", "PHPUnitJunitHudsonTestType", Format::PHPUnit),
    ("QtTest", "QTestLibType", Format::QtTest),
    ("xUnitDotNet", "XUnitDotNetTestType", Format::XUnitDotNet),
];
const THRESHOLDS: Names<TestStatus> = &[
    ("failed", "FailedThreshold", TestStatus::Failed),
    ("passed", "PassedThreshold", TestStatus::Passed),
    ("skipped", "SkippedThreshold", TestStatus::Skipped),
];

pub struct Tool {
    pub format: Format,
    pub files: FileSet,
    pub may_find_none: bool,
    pub must_be_new: bool,
    pub passes_over_unreadable: bool,
}

pub fn symbol(name: &str) -> Option<&'static [Param<'static>]> {
    let tool = TOOLS.iter().any(|it| it.0 == name).then_some(TOOL);
    tool.or_else(|| THRESHOLDS.iter().any(|it| it.0 == name).then_some(THRESHOLD))
}

pub fn is_class(name: &str) -> bool {
    TOOLS.iter().any(|it| it.1 == name) || THRESHOLDS.iter().any(|it| it.1 == name)
}

pub fn tool(cx: &mut Context, value: &Value) -> Result<Tool> {
    let (format, described) = look_up(TOOLS, value, "tool")?;
    let args = described.arguments(cx, TOOL)?;
    let excludes = expand(cx, &args.text("excludesPattern"))?;
    Ok(Tool {
        format,
        files: FileSet { excludes, ..report_files(cx, &args.text("pattern"))? },
        may_find_none: args.flag("skipNoTestFiles"),
        must_be_new: args.flag_or("failIfNotNew", true),
        passes_over_unreadable: !args.flag("stopProcessingIfError"),
    })
}

pub fn threshold(cx: &mut Context, value: &Value) -> Result<Threshold> {
    let (status, described) = look_up(THRESHOLDS, value, "threshold")?;
    let args = described.arguments(cx, THRESHOLD)?;
    let limit = |name: String| {
        let whole = |text: String| {
            text.parse().map_err(|_| Error::argument(format!("{name} must be a whole number, not '{text}'")))
        };
        args.filled_text(&name).map(whole).transpose()
    };
    let limits = |kind| -> Result<_> {
        Ok(Limits { all: limit(format!("{kind}Threshold"))?, new: limit(format!("{kind}NewThreshold"))? })
    };
    Ok(Threshold { status, failure: limits("failure")?, unstable: limits("unstable")? })
}

fn look_up<T: Copy>(names: Names<T>, value: &Value, what: &str) -> Result<(T, Description)> {
    let described = Description::of(value, &format!("a {what}, such as {}(...)", names[0].0))?;
    match names.iter().find(|(symbol, class, _)| [*symbol, *class].contains(&described.name.as_str())) {
        Some((_, _, meaning)) => Ok((*meaning, described)),
        None => {
            let known = names.iter().map(|it| it.0).join(", ");
            Err(Error::argument(format!("xunit has no {what} {}; use one of: {known}", described.name)))
        }
    }
}
