//! The steps that record coverage, warnings and the results of other test tools. `bailey-reports` has their readers.

mod choice;
mod cobertura;
mod coverage;
mod gates;
mod issue_tools;
mod issues;
mod jacoco;
mod reading;
mod record_coverage;
mod record_issues;
mod reference;
mod xunit;
mod xunit_tools;

pub use self::choice::Refusal;
pub use self::reading::read_in_turn;
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::{Arguments, Param, Step};

pub const STEPS: &[Step] = &[
    record_coverage::STEP,
    jacoco::STEP,
    cobertura::STEP,
    record_issues::STEP,
    reference::DISCOVER,
    reference::DISCOVER_IN_GIT,
    xunit::STEP,
];

const MAX_NAME_BYTES: usize = 200;

/// The parameters of a tool, a filter or a threshold that these steps take.
pub fn symbol(name: &str) -> Option<&'static [Param<'static>]> {
    issue_tools::symbol(name).or_else(|| xunit_tools::symbol(name))
}

pub fn is_class(name: &str) -> bool {
    matches!(name, "CoberturaPublisher" | "JacocoPublisher" | "XUnitBuilder" | "XUnitPublisher")
        || xunit_tools::is_class(name)
}

/// What is wrong with the text that is given for `key` in one of the maps of the argument `list`.
pub fn refusal(list: &str, key: &str, given: &str) -> Option<Refusal> {
    match (list, key) {
        ("tools", "parser") => record_coverage::PARSER.pick(given).err(),
        ("qualityGates", "metric") => record_coverage::METRIC.pick(given).err(),
        ("qualityGates", "baseline") => record_coverage::BASELINE.pick(given).err(),
        ("qualityGates", "type") => record_issues::TYPE.pick(given).err(),
        ("qualityGates", "criticality") => gates::CRITICALITY.pick(given).err(),
        _ => None,
    }
}

/// What a report is known by.
#[derive(Clone)]
struct Title {
    id: String,
    name: String,
}

impl Title {
    fn new(id: &str, name: &str) -> Self {
        Self { id: id.into(), name: name.into() }
    }

    /// With the `id` and the `name` that are among the arguments.
    fn overridden(self, cx: &Context, args: &Arguments) -> Result<Self> {
        let given = |key| args.filled_text(key).map(|text| cx.mask(&text));
        let Self { id, name } =
            Self { id: given("id").unwrap_or(self.id), name: given("name").unwrap_or(self.name) };
        if id.len().max(name.len()) > MAX_NAME_BYTES {
            return Err(Error::argument(format!(
                "A report's id and name may each have {MAX_NAME_BYTES} bytes"
            )));
        }
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        if !id.starts_with(|first: char| first.is_ascii_alphanumeric()) || !id.chars().all(is_allowed) {
            return Err(Error::argument(format!(
                "'{id}' cannot be a report's id; start with a letter or a digit, and use only those, '-', '_' and '.'"
            )));
        }
        Ok(Self { id, name })
    }
}

/// Whether the build is already worse than `worst`, so that the step stands back. The log says so.
fn stands_back(cx: &mut Context, step: &str, worst: BuildResult, remedy: &str) -> Result<bool> {
    let result = cx.build.status.borrow().result().unwrap_or_default();
    if result > worst {
        cx.log(&format!(
            "Skipping {step}, since the build's result is {result}. To record anyway, set {remedy}."
        ))?;
    }
    Ok(result > worst)
}
