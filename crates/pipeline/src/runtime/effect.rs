//! Effects: all that a build does or learns outside the interpreter.
//!
//! To add one, call [`Context::effect`] with a future. Its result is journalled, and a replay takes that in its
//! place. If the controller stops while it runs, it is run again with the same [`Effect::id`], so it must either
//! be harmless to repeat or pass that id to something that runs it at most once.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bailey_agent::Agent;
use bailey_record::Record;
use futures::FutureExt;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::activity::Listeners;
use super::build::Halt;
use super::interrupter::Interrupter;
use super::journal::{EffectId, Entry};
use super::scheduler::{Interruption, Pending, Waiter};
use super::secrets::Secrets;
use super::timers::Timers;
use super::{Console, Context, Workspace};
use crate::error::{Error, Result};
use crate::host::{Asker, Host, HostResult};

/// The effects that only wait, and may do so for days. A build that has no others under way goes to sleep.
const RESTFUL: [&str; 6] = ["alarm", "build", "input", "lock", "properties", "sleep"];

/// Arguments up to this size do not count while their build sleeps.
const SMALL_BYTES: usize = 64 << 10;

/// What an effect's future is handed.
#[derive(Clone)]
pub struct Effect {
    /// Unique within the build, and the same after a restart.
    pub id: EffectId,
    /// When the effect first began, which may be before a restart.
    pub began: Timestamp,
    /// Whether it began before a restart, and so may have been done already.
    pub is_resumed: bool,
    /// The stage that its output belongs to.
    pub stage: Option<u32>,
    pub host: Arc<Host>,
    pub record: Record,
    /// To be told of its output.
    pub listeners: Listeners,
    pub timers: Timers,
    secrets: Secrets,
    interrupter: Interrupter,
}

impl Effect {
    pub async fn agent(&self, workspace: &Workspace) -> HostResult<Agent> {
        self.agent_in(&workspace.node_id, &workspace.container).await
    }

    pub async fn agent_in(&self, node: &str, container: &str) -> HostResult<Agent> {
        self.host.nodes.agent(node, container, Asker { id: self.id, is_resumed: self.is_resumed }).await
    }

    pub fn console(&self) -> Console {
        Console::new(self.record.clone(), self.id, self.stage, self.secrets.clone())
    }

    /// Waits for an abort, a time-out or the like. An effect that waits on this is then given time to stop what
    /// it started; any other is dropped at once. Either way the step throws the interruption.
    pub async fn interrupted(&self) {
        self.interrupter.asked().await;
    }

    /// Waits until `duration` after the effect first began.
    pub async fn sleep(&self, duration: Duration) {
        let passed: Duration = Timestamp::now().duration_since(self.began).try_into().unwrap_or_default();
        // A time-out that passed during a restart must end at once, before the steps inside it can.
        if passed < duration {
            let _timer = self.timers.set(self.began.checked_add(duration).unwrap_or(Timestamp::MAX));
            tokio::time::sleep(duration - passed).await;
        }
    }
}

#[derive(Clone, Copy)]
struct Intent {
    id: EffectId,
    began: Timestamp,
    is_resumed: bool,
}

/// The future of an effect. Its error is thrown as a step's failure.
pub trait Work<T>: Future<Output = HostResult<T>> + Send + 'static {}

impl<T, F: Future<Output = HostResult<T>> + Send + 'static> Work<T> for F {}

/// What an alarm does to the code that it watches over.
#[derive(Clone, Copy)]
pub enum Alarm {
    Timeout,
    NodeLost,
}

impl Context<'_> {
    /// Runs `work` outside the interpreter and waits for it, while other branches run.
    pub fn effect<T, F>(&mut self, what: &str, work: impl FnOnce(Effect) -> F) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        F: Work<T>,
    {
        self.check_interruption()?;
        self.in_some_step(what, |cx| {
            let Intent { id, began, .. } = cx.begin(what, Waiter::Branch(cx.branch), work)?;
            cx.step.iter().for_each(|step| step.note_begun(id, began));
            let outcome = cx.wait();
            cx.step.iter().for_each(|step| step.note_ended());
            cx.check_interruption()?;
            outcome
        })
    }

    /// An effect that tidies up, and so is not interrupted.
    pub fn cleanup<F: Work<()>>(&mut self, what: &str, work: impl FnOnce(Effect) -> F) -> Result<()> {
        self.begin(what, Waiter::Shielded(self.branch), work)?;
        self.wait()
    }

    /// An effect whose result is a secret. Version 1 journalled only that it succeeded, so its replay asks again.
    pub fn secret_effect<T, F>(&mut self, what: &str, work: impl Fn(Effect) -> F) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Send + 'static,
        F: Work<T>,
    {
        let mut again = None;
        let journalled = self.effect(what, |effect| {
            again = Some(work(effect.clone()));
            work(effect).map(|outcome| outcome.map(Some))
        })?;
        if let Some(value) = journalled {
            return Ok(value);
        }
        let recalled = again.and_then(|work| self.build.link.block_on(work));
        recalled
            .ok_or_else(|| self.build.halt(Halt::Suspended))?
            .map_err(|reason| self.build.fail(format!("The build cannot be resumed: {reason}")))
    }

    /// Puts `action` off until the journal so far is on the disk.
    pub fn once_durable(&mut self, action: impl FnOnce() + 'static) {
        self.build.scheduler.borrow_mut().after_sync.push(Box::new(action));
    }

    /// Makes something that the effects from here on share. It stays the same one when the build sleeps and wakes.
    pub fn lasting<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.build.link.lasting(self.build.meter.effects.get())
    }

    /// The time, which a replay sees unchanged.
    pub fn now(&mut self) -> Result<Timestamp> {
        self.intend("clock").map(|intent| intent.began)
    }

    /// Random bits, which a replay sees unchanged.
    pub fn random(&mut self) -> Result<u64> {
        self.effect("random", |_| async { Ok(rand::random()) })
    }

    /// Runs `body`, and interrupts it if `watch` ends first, with the message that it gives.
    pub fn with_alarm<T, F: Work<String>>(
        &mut self,
        alarm: Alarm,
        watch: impl FnOnce(Effect) -> F,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let guard = self.build.scheduler.borrow_mut().next_id();
        let Intent { id, .. } = self.begin("alarm", Waiter::Alarm(alarm, guard), watch)?;
        self.build.scheduler.borrow_mut().branch(self.branch).guards.push(guard);
        let outcome = body(self);
        // The alarm goes on while the build sleeps.
        if self.build.is_halted() {
            return outcome;
        }

        let scheduler = &mut *self.build.scheduler.borrow_mut();
        if let Some(unused) = scheduler.effects.remove(&id) {
            unused.interrupter.interrupt(true);
        }
        if let Some(Error::Thrown(exception)) = scheduler.rung.remove(&guard) {
            exception.is_pressing.set(false);
        }
        let branch = scheduler.branch(self.branch);
        branch.guards.pop();
        branch.interruption.take_if(|late| late.guard == guard);
        outcome
    }

    /// Throws an interruption that has reached this branch.
    pub(super) fn check_interruption(&mut self) -> Result<()> {
        match self.build.scheduler.borrow_mut().branch(self.branch).interruption.take() {
            Some(Interruption { error, .. }) => Err(error),
            None => Ok(()),
        }
    }

    /// Writes down that an effect begins, or in a replay checks that the same one began.
    fn intend(&mut self, what: &str) -> Result<Intent> {
        self.spend(1)?;
        let build = &self.build;
        let (id, limit) = (build.meter.effects.get() + 1, build.inputs.limits.effects);
        if id > limit {
            return Err(self.exceeded(&format!("{limit} steps"), "Look for an endless loop"));
        }
        build.meter.effects.set(id);
        let what = self.site.as_ref().map_or_else(|| what.to_owned(), |site| format!("{what} at {site}"));
        match build.replay()? {
            Some(Entry::Begin { id: old_id, what: old, time }) if old_id == id && old == what => {
                Ok(Intent { id, began: time, is_resumed: build.link.is_inherited(id) })
            }
            Some(Entry::Begin { what: old, .. }) => Err(build.mismatch(&old, &what)),
            Some(_) => Err(build.mismatch("nothing", &what)),
            None => {
                let time = Timestamp::now();
                build.append(&Entry::Begin { id, what, time })?;
                build.link.note_begun(id);
                Ok(Intent { id, began: time, is_resumed: false })
            }
        }
    }

    fn begin<T: Serialize, F: Work<T>>(
        &mut self,
        what: &str,
        waiter: Waiter,
        work: impl FnOnce(Effect) -> F,
    ) -> Result<Intent> {
        let intent @ Intent { id, began, is_resumed } = self.intend(what)?;
        let adopted = self.build.link.interrupter_of(id);
        let interrupter = adopted.clone().unwrap_or_default();
        let effect = Effect {
            id,
            began,
            is_resumed,
            stage: self.stage_id(),
            host: self.build.host.clone(),
            record: self.build.record.clone(),
            listeners: self.place.listeners.clone(),
            timers: self.build.link.timers.clone(),
            secrets: self.build.secrets.clone(),
            interrupter: interrupter.clone(),
        };
        let work = AssertUnwindSafe(work(effect)).catch_unwind().map(|outcome| match outcome {
            Ok(result) => serde_json::to_value(result?).map_err(|error| error.to_string()),
            Err(_) => Err("The step failed because of a bug in Bailey.".to_owned()),
        });
        let watched = interrupter.clone();
        let bytes = if adopted.is_none() && self.handed_bytes > SMALL_BYTES { self.handed_bytes } else { 0 };
        let ballast = (bytes > 0).then(|| self.build.ballast.clone());
        let job = async move {
            let _ballast = ballast;
            tokio::select! {
                biased;
                completion = work => completion,
                () = watched.time_is_up() => Err("Interrupted".to_owned()),
            }
        };
        let (job, is_restful) = (adopted.is_none().then(|| job.boxed()), RESTFUL.contains(&what));
        self.build
            .scheduler
            .borrow_mut()
            .effects
            .insert(id, Pending { job, bytes, is_restful, interrupter, waiter });
        Ok(intent)
    }

    fn wait<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.suspend()?;
        let completion = self.build.scheduler.borrow_mut().branch(self.branch).completion.take();
        let json = completion.ok_or(Error::Halted)?.map_err(Error::failure)?;
        serde_json::from_value(json)
            .map_err(|error| self.build.mismatch(&error.to_string(), "another result"))
    }
}
