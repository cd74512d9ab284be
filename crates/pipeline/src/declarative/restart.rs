//! Notes from which stages a later build may restart, and skips the stages before the one that this build does.

use bailey_record::Outset;
use bailey_syntax::declarative::{Directive, Stage};

use super::Inherited;
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::runtime::Context;

pub const DISABLING_OPTION: &str = "disableRestartFromStage";

/// Why a top-level stage does not run.
pub enum Skip {
    AfterFailure,
    AfterUnstable,
    BeforeRestart(String),
}

impl Skip {
    pub fn reason(&self) -> String {
        match self {
            Self::AfterFailure => "earlier failure(s)".into(),
            Self::AfterUnstable => "earlier stage(s) marking the build as unstable".into(),
            Self::BeforeRestart(stage) => format!("this build restarting at stage \"{stage}\""),
        }
    }
}

pub fn is_disabled_by(options: &[Directive]) -> bool {
    options.iter().any(|option| &*option.name == DISABLING_OPTION)
}

/// Says whether a restart skips the top-level stage at `place`. At the one that it starts from, the build takes on
/// the result that the skipped ones had left, so that a restart hides no failure.
pub fn catch_up(cx: &mut Context, place: usize, name: &str) -> Result<Option<Skip>> {
    let inputs = cx.inputs();
    let Some((rerun, start)) = inputs.rerun.as_ref().and_then(|it| Some((it, it.stage.as_ref()?))) else {
        return Ok(None);
    };
    let earlier = &rerun.earlier.stages;
    let Some(last) = earlier.iter().position(|it| it.stage == *start).filter(|last| place <= *last) else {
        return Ok(None);
    };
    let outset = &earlier[place];
    if outset.stage != cx.shown_name(name) {
        let (number, stage) = (rerun.number, &outset.stage);
        return Err(cx.build.fail(format!(
            "The stage '{stage}' of build #{number} is now called '{name}', so the build cannot be restarted. Rebuild it."
        )));
    }
    if place < last {
        cx.build.status.borrow_mut().recipe.stages.push(outset.clone());
        return Ok(Some(Skip::BeforeRestart(start.clone())));
    }
    if let Some(result) = outset.result.filter(|result| *result != BuildResult::Success) {
        let reason =
            format!("Build #{} was {result} before stage '{start}', so this one is too", rerun.number);
        cx.log(&reason)?;
        cx.build.status.borrow_mut().worsen(result, Some(&reason));
    }
    Ok(None)
}

/// Notes how things stand as the top-level stage at `place` begins.
pub fn note_outset(
    cx: &mut Context,
    name: &str,
    (stages, place): (&[Stage], usize),
    skip: Option<&Skip>,
    outer: &Inherited,
) -> Result<()> {
    let (name, unapproved) = (cx.shown_name(name), cx.build.status.borrow().unapproved.clone());
    let obstacle = match skip {
        _ if outer.top.disables_restart => Some(format!("its Jenkinsfile has the option {DISABLING_OPTION}")),
        _ if unapproved.is_some() => unapproved,
        Some(skip) => Some(format!(
            "the stage '{name}' was skipped due to {}; restart from an earlier one",
            skip.reason()
        )),
        None => lost_ground(cx, stages, place, outer)?,
    };
    let is_disabled = is_disabled_by(&stages[place].settings.options);
    let obstacle =
        is_disabled.then(|| format!("the stage '{name}' has the option {DISABLING_OPTION}")).or(obstacle);
    let status = &mut *cx.build.status.borrow_mut();
    let outset = Outset { stage: name, result: status.result(), obstacle, has_asked: false };
    status.recipe.stages.push(outset);
    Ok(())
}

/// A variable may hold an approver's answer, or decide whether one is asked.
fn lost_ground(
    cx: &mut Context,
    stages: &[Stage],
    place: usize,
    outer: &Inherited,
) -> Result<Option<String>> {
    let asks: Result<_> =
        stages.iter().try_fold(false, |found, it| Ok(found || outer.top.askers.are_in(cx, it)?));
    if !asks? {
        return Ok(None);
    }
    let Some((variable, setter)) = outer.top.changes.still_needed(cx, stages, place, &outer.scope)? else {
        return Ok(None);
    };
    let setter =
        cx.build.status.borrow().recipe.stages.get(setter).map(|it| it.stage.clone()).unwrap_or_default();
    Ok(Some(format!(
        "the earlier stage '{setter}' set {}, which a restart would not have and an approval may depend on; restart from \
         that stage",
        cx.shown_name(&variable)
    )))
}

/// Stops a restart that has got through a stage without the `input` that the earlier build was asked there.
pub fn require_question(cx: &mut Context, place: usize) -> Result<()> {
    let (inputs, status) = (cx.inputs(), cx.build.status.borrow());
    let Some((rerun, start)) = inputs.rerun.as_ref().and_then(|it| Some((it, it.stage.as_ref()?))) else {
        return Ok(());
    };
    let (earlier, own) = (&rerun.earlier.stages, status.recipe.stages.get(place));
    match earlier.get(place).zip(own) {
        Some((then, now)) if then.has_asked && !now.has_asked && earlier[0].stage != *start => {
            Err(Error::failure(format!(
                "Build #{} asked for input in stage '{}', and this restart did not. Restart from the first stage.",
                rerun.number, then.stage
            )))
        }
        _ => Ok(()),
    }
}
