//! Parallel branches, for both kinds of pipeline.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::rc::Rc;

use super::Context;
use super::blame::MAX_FAILURES;
use super::scheduler::Interruption;
use crate::BuildResult;
use crate::error::{Error, Exception, Result, catch};
use crate::value::{Native, Value};

/// What one parallel branch runs.
pub type BranchBody = Box<dyn FnOnce(&mut Context) -> Result<Value>>;

impl Context<'_> {
    /// Runs branches side by side and gives their values, or once all have ended throws the most severe failure.
    /// With `fail_fast`, the first failure interrupts the others, and is the one that is thrown.
    pub fn parallel(&mut self, branches: Vec<(String, BranchBody)>, fail_fast: bool) -> Result<Vec<Value>> {
        self.check_interruption()?;
        let values = Rc::new(RefCell::new(vec![Value::Null; branches.len()]));
        let failures = Rc::new(RefCell::new(Vec::new()));
        let guard = self.build.scheduler.borrow_mut().next_id();
        let forks = usize::from(branches.len() > 1);
        self.build.status.borrow_mut().forks += forks;

        let spawned = branches.into_iter().enumerate().try_for_each(|(index, (name, body))| {
            let (values, failures, site) = (values.clone(), failures.clone(), self.site.clone());
            self.build.spawn(Some(self.branch), guard, self.place.clone(), move |cx| {
                cx.site = site;
                match cx.run_branch(&name, body) {
                    Ok(value) => values.borrow_mut()[index] = value,
                    Err(Error::Thrown(exception)) => {
                        if fail_fast && failures.borrow().is_empty() {
                            let error = Error::interruption(
                                BuildResult::Aborted,
                                &format!("Failed in branch {name}"),
                            );
                            let interruption = Interruption { guard, error, is_abrupt: false };
                            cx.build.scheduler.borrow_mut().interrupt(&interruption);
                        }
                        failures.borrow_mut().push(exception);
                    }
                    Err(Error::Halted) => {}
                }
            })
        });
        if self.build.scheduler.borrow_mut().branch(self.branch).children > 0 {
            self.suspend()?;
        }
        self.build.status.borrow_mut().forks -= forks;
        spawned?;
        let failures = failures.take();
        let failure = if fail_fast {
            failures.first()
        } else {
            failures.iter().min_by_key(|it| Reverse(Severity::of(it)))
        };
        let Some(thrown) = failure else { return Ok(values.take()) };
        let others = failures.iter().flat_map(|other| [other.clone()].into_iter().chain(other.beside.take()));
        // A branch that was only interrupted has not failed by itself.
        let others = others.filter(|other| !Rc::ptr_eq(other, thrown) && !other.is_pressing.get());
        thrown.beside.replace(others.take(MAX_FAILURES).collect());
        self.build.status.borrow_mut().blame.pass_on(thrown);
        Err(thrown.clone().into())
    }

    pub fn announce_branch(&mut self, name: &str) -> Result<()> {
        self.log(&format!("[Pipeline] {{ (Branch: {name})"))
    }

    fn run_branch(&mut self, name: &str, body: BranchBody) -> Result<Value> {
        self.announce_branch(name)?;
        let outcome = catch(body(self))?;
        if let Err(exception) = &outcome {
            self.log(&format!("Failed in branch {name}: {}", exception.summary()))?;
        }
        Ok(outcome?)
    }
}

/// From the least severe.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Severity {
    Interruption(BuildResult),
    StepFailure,
    Unexpected,
}

impl Severity {
    fn of(exception: &Exception) -> Self {
        if exception.is_interruption() {
            Self::Interruption(exception.result)
        } else if exception.is_instance("AbortException") {
            Self::StepFailure
        } else {
            Self::Unexpected
        }
    }
}
