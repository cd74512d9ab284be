//! What the quality gates of all reports have in common.

use bailey_reports::{Gate, Verdict};

use super::choice::Choice;
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::{Arguments, checks};

pub const CRITICALITY: Choice<Verdict> = Choice {
    key: "criticality",
    options: &[
        ("NOTE", Verdict::Note),
        ("UNSTABLE", Verdict::Unstable),
        ("ERROR", Verdict::Error),
        ("FAILURE", Verdict::Failure),
    ],
};

pub fn threshold(gate: &Arguments) -> Result<f64> {
    let Some(given) = gate.get("threshold").or_else(|| gate.get("integerThreshold")) else { return Ok(0.0) };
    let number = given.to_string().trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| {
        Error::argument(format!("A quality gate needs a number for 'threshold', not '{given}'"))
    })
}

/// To two decimals, and without those that are zero.
pub fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0 + 0.0
}

pub fn tell(cx: &mut Context, gates: &[Gate]) -> Result<()> {
    gates.iter().try_for_each(|gate| cx.log(&format!("[Quality gate] {} ({})", in_words(gate), gate.verdict)))
}

/// The worst of the gates that were missed, and a sentence about it.
pub fn missed(report: &str, gates: &[Gate]) -> Option<(Verdict, String)> {
    let worst = Gate::worst(gates);
    let gate = gates.iter().find(|gate| gate.verdict == worst && worst.is_missed())?;
    Some((worst, format!("{report} missed a quality gate. {}", in_words(gate))))
}

/// Gives the stage and the build the results that the gates call for.
pub fn enforce(cx: &mut Context, report: &str, gates: &[Gate]) {
    let Some((worst, _)) = missed(report, gates) else { return };
    cx.worsen_stage(worst.stage_result());
    let of_build: Vec<_> =
        gates.iter().filter(|it| it.verdict.build_result() > BuildResult::Success).cloned().collect();
    if let Some((worst, reason)) = missed(report, &of_build) {
        cx.worsen_build(worst.build_result(), Some(&reason));
    }
}

/// Like `junit`, a step posts only to a check that has been named.
pub fn post_check(cx: &mut Context, args: &Arguments, summary: String, gates: &[Gate]) -> Result<()> {
    if args.flag("skipPublishingChecks") {
        return Ok(());
    }
    checks::post_report(cx, args.filled_text("checksName"), "", summary, Gate::worst(gates).is_missed())
}

fn in_words(Gate { name, threshold, actual, .. }: &Gate) -> String {
    match actual {
        Some(actual) => format!("{name}: {}, with a threshold of {}", rounded(*actual), rounded(*threshold)),
        None => format!("{name}: not known"),
    }
}
