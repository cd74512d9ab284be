//! Notes from which stages a later build may restart, and skips the stages before the one that this build does.

use bailey_record::Outset;
use bailey_syntax::declarative::{Directive, Stage};

use super::Inherited;
use crate::BuildResult;
use crate::error::Result;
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

/// Notes how things stand as a top-level stage begins.
pub fn note_outset(cx: &mut Context, name: &str, stage: &Stage, skip: Option<&Skip>, outer: &Inherited) {
    let name = cx.shown_name(name);
    let status = &mut *cx.build.status.borrow_mut();
    let obstacle = match skip {
        _ if outer.top.disables_restart => Some(format!("its Jenkinsfile has the option {DISABLING_OPTION}")),
        _ if is_disabled_by(&stage.settings.options) => {
            Some(format!("the stage '{name}' has the option {DISABLING_OPTION}"))
        }
        _ if status.unapproved.is_some() => status.unapproved.clone(),
        Some(skip) => Some(format!(
            "the stage '{name}' was skipped due to {}; restart from an earlier one",
            skip.reason()
        )),
        None => None,
    };
    let outset = Outset { stage: name, result: status.result(), obstacle };
    status.recipe.stages.push(outset);
}
