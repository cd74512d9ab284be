//! The step that a branch is in, as its author sees it. It may be many effects, or a plugin's many steps.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use bailey_record::StepRun;
use jiff::{SignedDuration, Timestamp};

use super::Context;
use super::journal::EffectId;
use crate::error::{Error, Result, Site};

const MAX_LABEL_CHARS: usize = 200;
/// How many of its latest effects and lines are remembered, for the end of its output.
const REMEMBERED: usize = 20;
/// What a block does before and after its body is only worth telling if it takes this long.
const NOTICEABLE: SignedDuration = SignedDuration::from_millis(250);

#[derive(Default)]
pub struct OpenStep {
    pub name: String,
    /// It is masked.
    pub label: RefCell<Option<String>>,
    /// Its first effect, and when that began.
    pub start: Cell<Option<(EffectId, Timestamp)>>,
    pub effects: RefCell<VecDeque<EffectId>>,
    /// What the interpreter has logged for it.
    pub lines: RefCell<VecDeque<String>>,
    /// When its latest effect ended.
    end: Cell<Timestamp>,
}

fn remember<T>(latest: &RefCell<VecDeque<T>>, item: T) {
    let latest = &mut *latest.borrow_mut();
    latest.push_back(item);
    latest.drain(..latest.len().saturating_sub(REMEMBERED));
}

impl OpenStep {
    pub(super) fn note_begun(&self, id: EffectId, time: Timestamp) {
        self.start.update(|start| start.or(Some((id, time))));
        remember(&self.effects, id);
    }

    pub(super) fn note_ended(&self) {
        self.end.set(Timestamp::now());
    }

    pub(super) fn note_logged(&self, text: &str) {
        const MAX_BYTES: usize = 4096;
        let end = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_BYTES))..];
        end.lines().for_each(|line| remember(&self.lines, line.into()));
    }
}

impl Context<'_> {
    /// Runs `body` as a step that has no block. One that the built-in plugin calls is a part of the plugin's.
    pub fn as_step<T>(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.step.is_some() && self.users_site().is_none() {
            return body(self);
        }
        self.open_step(name, SignedDuration::MIN, body)
    }

    /// Runs a step that has a block, which is no part of any step around it.
    pub fn outside_step<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.step.clone();
        if self.users_site().is_some() {
            self.step = None;
        }
        let outcome = body(self);
        self.step = outer;
        outcome
    }

    /// An effect that belongs to no step stands for itself.
    pub(super) fn in_some_step<T>(
        &mut self,
        what: &str,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.step.is_some() { body(self) } else { self.open_step(what, NOTICEABLE, body) }
    }

    /// Tells the present step from others of its name, by the first line of `text`.
    pub fn label_step(&mut self, text: &str) {
        let Some(step) = self.step.as_ref().filter(|_| self.users_site().is_some()) else { return };
        let masked = self.mask_for_log(text);
        let mut lines =
            masked.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("#!"));
        let first = lines.next().unwrap_or_default();
        let shown = &first[..first.floor_char_boundary(MAX_LABEL_CHARS)];
        let rest = if lines.next().is_some() || shown != first { " …" } else { "" };
        step.label.replace(Some(format!("{shown}{rest}")));
    }

    /// The call that is being made, unless the built-in plugin makes it.
    pub(super) fn users_site(&self) -> Option<&Site> {
        self.site.as_ref().filter(|site| !site.is_built_in())
    }

    fn open_step<T>(
        &mut self,
        name: &str,
        least: SignedDuration,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let step = Rc::new(OpenStep { name: name.into(), ..OpenStep::default() });
        let outer = self.step.replace(step.clone());
        let outcome = body(self);
        self.step = outer;
        // What has a site already came out of the Jenkinsfile's own code, which this step has only called.
        let own_failure = match &outcome {
            Err(Error::Halted) => return outcome,
            Err(Error::Thrown(exception)) => Some(exception).filter(|it| it.site.get().is_none()),
            Ok(_) => None,
        };
        if let Some(exception) = own_failure {
            self.note_failure_of(&step, exception);
        }
        let (finished, has_failed) = (step.end.get(), outcome.is_err());
        // A pod's own phases say more than the wait for it.
        let is_worth_telling =
            |started| name != "node" && (finished.duration_since(started) >= least || has_failed);
        let start = step.start.get().filter(|(_, started)| is_worth_telling(*started));
        if let Some((id, started)) = start {
            let run = |cx: &Self| StepRun {
                id,
                name: name.into(),
                label: step.label.borrow().clone(),
                place: cx.users_site().map(|site| cx.mask(&site.place().to_string())),
                stage: cx.stage_id(),
                started,
                finished: finished.max(started),
                has_failed,
            };
            self.build.update_record(|record| record.add_step(&run(self)))?;
        }
        outcome
    }
}
