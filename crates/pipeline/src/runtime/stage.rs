//! Stages, for both kinds of pipeline.

use std::cell::Cell;
use std::iter::successors;
use std::rc::Rc;

use bailey_record::StageState;

use super::Context;
use crate::BuildResult;
use crate::error::{Result, catch};

pub const MAX_STAGES: u32 = 5000;
const MAX_NAME_CHARS: usize = 256;

#[derive(Default)]
pub struct RunningStage {
    id: u32,
    name: String,
    has_ended: Cell<bool>,
    parent: Option<Rc<RunningStage>>,
    /// What `unstable` and `catchError` have made of it.
    result: Cell<BuildResult>,
    is_skipped: Cell<bool>,
    /// Whether something in it has failed, even if that was caught, and whether an `input` in it was approved.
    has_stumbled: Cell<bool>,
    has_approval: Cell<bool>,
}

impl Context<'_> {
    pub fn stage<T>(
        &mut self,
        name: &str,
        is_parallel: bool,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.with_env([("STAGE_NAME", name)], |cx| {
            cx.recorded(name, is_parallel, |cx| {
                cx.log(&format!("[Pipeline] {{ ({name})"))?;
                body(cx)
            })
        })
    }

    /// Runs `body` as a part of the stage graph.
    pub fn recorded<T>(
        &mut self,
        name: &str,
        is_parallel: bool,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let id = self.build.status.borrow().stages_started + 1;
        if id > MAX_STAGES {
            return Err(self.exceeded(&format!("{MAX_STAGES} stages"), "Look for an endless loop"));
        }
        self.build.status.borrow_mut().stages_started = id;
        let name = self.shown_name(name);
        self.build.update_record(|record| record.start_stage(id, self.stage_id(), &name, is_parallel))?;

        let parent = self.place.stage.clone();
        let stage = Rc::new(RunningStage { id, name: name.clone(), parent, ..RunningStage::default() });
        self.build.status.borrow_mut().latest_stages.insert(name, stage.clone());
        let outcome = catch(self.within(|place| place.stage = Some(stage.clone()), body))?;

        stage.has_ended.set(true);
        if let Err(exception) = &outcome {
            exception.stage.update(|inner| inner.or(Some(id)));
        }
        let thrown = outcome.as_ref().err().map(|exception| exception.result);
        let state = match stage.result.get().max(thrown.unwrap_or_default()) {
            _ if stage.is_skipped.get() => StageState::Skipped,
            result => StageState::Finished(result),
        };
        self.build.update_record(|record| record.end_stage(id, state))?;
        Ok(outcome?)
    }

    /// A stage's name as the record has it.
    pub fn shown_name(&self, name: &str) -> String {
        self.mask(name).chars().take(MAX_NAME_CHARS).collect()
    }

    pub fn stage_id(&self) -> Option<u32> {
        self.place.stage.as_ref().map(|stage| stage.id)
    }

    /// Those of the enclosing stages, the outermost first.
    pub fn stage_names(&self) -> Vec<String> {
        Vec::from_iter(self.stages_outwards().map(|stage| stage.name.clone())).into_iter().rev().collect()
    }

    pub fn stage_result(&self) -> BuildResult {
        self.place.stage.as_ref().map(|stage| stage.result.get()).unwrap_or_default()
    }

    pub fn mark_skipped(&mut self) {
        self.place.stage.iter().for_each(|stage| stage.is_skipped.set(true));
    }

    /// Marks the enclosing stage of this name or else the latest, and its parallel branch if that has the name too.
    pub fn mark_skipped_by_name(&mut self, name: &str) -> Result<()> {
        let name = self.shown_name(name);
        let enclosing =
            successors(self.place.stage.clone(), |it| it.parent.clone()).find(|it| it.name == name);
        let found = enclosing.or_else(|| self.build.status.borrow().latest_stages.get(&name).cloned());
        for stage in successors(found, |it| it.parent.clone().filter(|parent| parent.name == name)).take(2) {
            stage.is_skipped.set(true);
            if stage.has_ended.get() {
                self.build.update_record(|record| record.end_stage(stage.id, StageState::Skipped))?;
            }
        }
        Ok(())
    }

    /// Worsens the result of every enclosing stage.
    pub fn worsen_stage(&mut self, result: BuildResult) {
        for stage in self.stages_outwards() {
            stage.result.update(|so_far| so_far.max(result));
        }
    }

    pub fn note_stumble(&self) {
        self.stages_outwards().for_each(|stage| stage.has_stumbled.set(true));
    }

    pub fn note_approval(&self) {
        self.stages_outwards().for_each(|stage| stage.has_approval.set(true));
    }

    /// Whether a failure may have kept the present stage from reaching an `input`.
    pub fn may_have_missed_input(&self) -> bool {
        self.place.stage.as_ref().is_some_and(|stage| stage.has_stumbled.get() && !stage.has_approval.get())
    }

    /// Keeps any later stage from being restarted, because of an `input` in the present one.
    pub fn note_missing_approval(&self, what_happened: &str) {
        let Some(stage) = self.stage_names().into_iter().next() else { return };
        self.build.status.borrow_mut().unapproved.get_or_insert_with(|| {
            format!("an input in the earlier stage '{stage}' {what_happened}; restart from that stage")
        });
    }

    fn stages_outwards(&self) -> impl Iterator<Item = &Rc<RunningStage>> {
        successors(self.place.stage.as_ref(), |stage| stage.parent.as_ref())
    }

    /// Runs `body` as if the build's result were `result`. Only what `body` makes worse than that outlasts it.
    pub fn showing_result<T>(&mut self, result: BuildResult, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.build.status.borrow_mut().shown.replace(result);
        let outcome = body(self);
        self.build.status.borrow_mut().shown = outer;
        outcome
    }
}
