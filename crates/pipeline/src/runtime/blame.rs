//! Which failures made a build's result what it is.

use std::cmp::Reverse;
use std::rc::Rc;

use bailey_record::{Failure, Place, StageId};

use super::Context;
use super::build::Build;
use super::step::OpenStep;
use crate::BuildResult;
use crate::error::{Error, Exception, Site};

pub const MAX_FAILURES: usize = 20;
const OUTPUT_LINES: usize = 20;
const MAX_CHARS: usize = 1000;

#[derive(Default)]
pub struct Blame {
    /// The worst first.
    culprits: Vec<Culprit>,
    /// The last step to fail. A Jenkinsfile often catches that, and then sets the result or fails in its own words.
    latest: Option<Rc<Exception>>,
    /// How many steps have failed.
    pub failed_steps: u64,
}

struct Culprit {
    result: BuildResult,
    message: String,
    step: Option<Rc<OpenStep>>,
    stage: Option<StageId>,
    sites: Vec<Site>,
}

impl Culprit {
    fn of(exception: &Exception, result: BuildResult) -> Self {
        let mut message = exception.summary();
        message.truncate(message.floor_char_boundary(64 * MAX_CHARS));
        let sites =
            exception.site.get().into_iter().cloned().chain(exception.callers.borrow().clone()).collect();
        Self { result, message, step: exception.step.get().cloned(), stage: exception.stage.get(), sites }
    }

    fn has_run_anything(&self) -> bool {
        self.step.as_ref().is_some_and(|step| step.start.get().is_some())
    }

    fn describe(&self, build: &Build, is_caught: bool) -> Failure {
        let clean = |text: &str| build.secrets.mask(text).chars().take(MAX_CHARS).collect::<String>();
        let (mut output, log_line) =
            self.step.as_ref().and_then(|step| output_of(step, build)).unwrap_or_default();
        let said = self.step.iter().flat_map(|step| step.lines.borrow().clone());
        output.extend(said.filter(|line| self.has_run_anything() && !line.starts_with("[Pipeline] ")));
        let place = |Place { file, line, text }| Place { file: clean(&file), line, text: clean(&text) };
        Failure {
            message: clean(&self.message),
            step: self.step.as_ref().map(|step| step.name.clone()),
            label: self.step.as_ref().and_then(|step| step.label.borrow().as_deref().map(clean)),
            stage: self.stage,
            places: self.sites.iter().map(Site::place).map(place).collect(),
            output: output[output.len().saturating_sub(OUTPUT_LINES)..]
                .iter()
                .map(|line| clean(line))
                .collect(),
            log_line,
            is_caught,
        }
    }
}

/// An agent's output is written under the id of its effect, with the number of the request above that.
fn output_of(step: &OpenStep, build: &Build) -> Option<(Vec<String>, Option<u64>)> {
    let ((_, since), effects) = (step.start.get()?, step.effects.borrow());
    let is_own =
        |writer: u64| (1..1 << 16).contains(&(writer >> 32)) && effects.contains(&(writer & 0xffff_ffff));
    build.record.log().last_lines_by(is_own, since, OUTPUT_LINES).ok()
}

impl Blame {
    fn add(&mut self, culprit: Culprit) {
        self.culprits.push(culprit);
        self.culprits.sort_by_key(|culprit| Reverse(culprit.result));
        self.culprits.truncate(MAX_FAILURES);
    }

    /// What is tried again is no cause.
    pub fn forgive(&mut self) {
        self.latest = None;
    }

    /// Of the branches of a `parallel`, the failure that it throws counts, and not one that ended later.
    pub(super) fn pass_on(&mut self, thrown: &Rc<Exception>) {
        self.latest = Some(thrown.clone());
    }

    pub(super) fn failures(&self, build: &Build, result: BuildResult) -> Vec<Failure> {
        let mut failures = Vec::from_iter(self.culprits.iter().map(|culprit| culprit.describe(build, false)));
        let is_explained = self.culprits.iter().any(|it| it.result == result && it.has_run_anything());
        let is_known = |latest: &Exception| {
            let mut steps = self.culprits.iter().filter_map(|culprit| culprit.step.as_ref());
            match latest.step.get() {
                Some(own) => steps.any(|step| Rc::ptr_eq(step, own)),
                None => self.culprits.iter().any(|culprit| culprit.message == latest.summary()),
            }
        };
        if let Some(latest) = self.latest.as_ref().filter(|latest| !is_explained && !is_known(latest)) {
            let place = self.culprits.iter().take_while(|culprit| culprit.result == result).count().min(1);
            failures.insert(place, Culprit::of(latest, result).describe(build, true));
        }
        failures
    }
}

impl Context<'_> {
    pub(super) fn note_failure_of(&mut self, step: &Rc<OpenStep>, exception: &Rc<Exception>) {
        exception.step.get_or_init(|| step.clone());
        exception.stage.update(|stage| stage.or(self.stage_id()));
        self.note_stumble();
        let blame = &mut self.build.status.borrow_mut().blame;
        blame.failed_steps += 1;
        if step.start.get().is_some() {
            blame.latest = Some(exception.clone());
        }
    }

    /// Worsens the build's result for a reason that the present step has found.
    pub fn worsen_build(&mut self, result: BuildResult, reason: Option<&str>) {
        let status = &mut *self.build.status.borrow_mut();
        status.worsen(result, reason);
        if let Some(reason) = reason.filter(|_| result != BuildResult::Success) {
            let message = reason[..reason.floor_char_boundary(64 * MAX_CHARS)].into();
            let sites = self.users_site().into_iter().cloned().collect();
            status.blame.add(Culprit {
                result,
                message,
                step: self.step.clone(),
                stage: self.stage_id(),
                sites,
            });
        }
    }

    /// For an assignment to `currentBuild.result`. A failure that was caught before it is the better cause.
    pub fn set_result(&mut self, result: BuildResult) {
        let status = &mut *self.build.status.borrow_mut();
        if result > status.current() && status.blame.latest.is_none() {
            let (message, sites) =
                (format!("currentBuild.result was set to {result}"), self.users_site().cloned());
            status.blame.add(Culprit {
                result,
                message,
                step: None,
                stage: self.stage_id(),
                sites: Vec::from_iter(sites),
            });
        }
        status.worsen(result, None);
    }

    /// For a failure that the present step gives as its value, which the Jenkinsfile may well act on.
    pub fn note_returned_failure(&mut self, message: String) {
        let Some((Error::Thrown(exception), step)) =
            self.step.clone().map(|step| (Error::failure(message), step))
        else {
            return;
        };
        exception.step.get_or_init(|| step);
        exception.stage.set(self.stage_id());
        self.users_site().inspect(|site| _ = exception.site.set((*site).clone()));
        self.build.status.borrow_mut().blame.latest = Some(exception);
    }

    /// Worsens the build's result because of something that was thrown.
    pub fn worsen_build_by(&mut self, exception: &Exception, result: BuildResult, reason: &str) {
        exception.stage.update(|stage| stage.or(self.stage_id()));
        let status = &mut *self.build.status.borrow_mut();
        status.worsen(result, Some(reason));
        status.blame.add(Culprit::of(exception, result));
        for other in exception.beside.borrow().iter() {
            status.blame.add(Culprit::of(other, other.result.min(result)));
        }
    }
}
