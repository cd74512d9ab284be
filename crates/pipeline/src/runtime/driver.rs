//! The line between the interpreter's thread and the async world, where effects run.
//!
//! The line outlives each interpreter: while a build sleeps, its effects go on and their ends wait here. They run
//! inside the driver's own future, so dropping that stops them all without a word to any agent or host. The
//! interpreter then finds its line dead and winds down, and the build can be resumed.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::convert::Infallible;
use std::mem::take;
use std::pin::pin;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak, mpsc};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use parking_lot::{Condvar, Mutex};
use serde_json::Value as Json;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::interrupter::Interrupter;
use super::journal::{Completion, EffectId};
use super::timers::Timers;
use crate::Abort;

/// While results of this size wait for the interpreter, the effects stand still and bring no more.
const MAX_WAITING_BYTES: usize = 1 << 20;

/// An effect's work.
pub type Job = BoxFuture<'static, Completion>;

pub enum Event {
    End(EffectId, Completion),
    Abort(Abort),
    /// The time that an aborted build has for cleaning up has passed.
    GraceOver,
}

#[derive(Default)]
pub struct Link {
    pub timers: Timers,
    state: Mutex<State>,
    /// These three each wake one party: the interpreter, the driver, and whoever wakes a sleeping build.
    for_interpreter: Condvar,
    for_driver: Notify,
    for_sleeper: Notify,
    is_dead: AtomicBool,
    aborted: OnceLock<(Abort, Instant)>,
    grace_over: CancellationToken,
    /// The first effect that began in this process, or 0.
    first_own: AtomicU64,
}

#[derive(Default)]
struct State {
    /// Each with its size.
    events: VecDeque<(Event, usize)>,
    new_jobs: Vec<(EffectId, Job)>,
    new_errands: Vec<BoxFuture<'static, ()>>,
    /// The effects that have been started, until an interpreter takes their ends.
    started: BTreeMap<EffectId, Interrupter>,
    lasting: BTreeMap<EffectId, Weak<dyn Any + Send + Sync>>,
}

impl Link {
    pub fn start(&self, id: EffectId, job: Job, interrupter: Interrupter) {
        let state = &mut *self.state.lock();
        state.started.insert(id, interrupter);
        state.new_jobs.push((id, job));
        self.for_driver.notify_one();
    }

    /// Present if an earlier interpreter started this effect, which so must not be started again.
    pub fn interrupter_of(&self, id: EffectId) -> Option<Interrupter> {
        self.state.lock().started.get(&id).cloned()
    }

    /// What effects share from the effect `id` on. Every interpreter gets the same, while one of them has it.
    pub fn lasting<T: Any + Default + Send + Sync>(&self, id: EffectId) -> Arc<T> {
        let lasting = &mut self.state.lock().lasting;
        lasting.retain(|_, shared| shared.strong_count() > 0);
        let earlier = lasting.get(&id).and_then(|shared| shared.upgrade()?.downcast().ok());
        let shared: Arc<T> = earlier.unwrap_or_default();
        lasting.insert(id, Arc::downgrade(&shared) as _);
        shared
    }

    pub fn note_begun(&self, id: EffectId) {
        let _ = self.first_own.compare_exchange(0, id, Ordering::Relaxed, Ordering::Relaxed);
    }

    /// Whether an effect that the journal has began before a restart.
    pub fn is_inherited(&self, id: EffectId) -> bool {
        !(1..=id).contains(&self.first_own.load(Ordering::Relaxed))
    }

    /// Waits up to `patience` for an event, and gives its size.
    pub fn await_event(&self, patience: Duration) -> Option<usize> {
        let mut state = self.state.lock();
        let is_quiet = |state: &mut State| state.events.is_empty() && !self.is_dead();
        self.for_interpreter.wait_while_for(&mut state, is_quiet, patience);
        state.events.front().map(|(_, bytes)| *bytes)
    }

    pub fn take_event(&self) -> Option<Event> {
        let state = &mut *self.state.lock();
        let (event, _) = state.events.pop_front()?;
        if let Event::End(id, _) = &event {
            state.started.remove(id);
        }
        self.for_driver.notify_one();
        Some(event)
    }

    /// Waits until there is an event for an interpreter to take.
    pub async fn stirred(&self) {
        self.state.lock().events.shrink_to_fit();
        while self.state.lock().events.is_empty() {
            self.for_sleeper.notified().await;
        }
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Ordering::Relaxed)
    }

    /// The abort, and when it came, whether or not an interpreter has taken it.
    pub fn aborted(&self) -> Option<&(Abort, Instant)> {
        self.aborted.get()
    }

    /// Waits until an aborted build has had its time for cleaning up.
    pub async fn overdue(&self) {
        self.grace_over.cancelled().await;
    }

    /// Holds up the whole interpreter for `work`, so that it needs no place in the order of events.
    pub fn block_on<T: Send + 'static>(&self, work: impl Future<Output = T> + Send + 'static) -> Option<T> {
        let (sender, receiver) = mpsc::channel();
        {
            let mut state = self.state.lock();
            if self.is_dead() {
                return None;
            }
            state.new_errands.push(work.map(move |value| drop(sender.send(value))).boxed());
        }
        self.for_driver.notify_one();
        receiver.recv().ok()
    }

    /// Runs jobs for as long as it is polled.
    pub async fn drive(&self, abort: impl Future<Output = Abort>, grace: Duration) -> Infallible {
        let _hang_up = HangUp(self);
        let mut aborting = pin!(
            async {
                let abort = abort.await;
                self.aborted.get_or_init(|| (abort.clone(), Instant::now()));
                self.tell(Event::Abort(abort));
                Box::pin(tokio::time::sleep(grace)).await;
                self.tell(Event::GraceOver);
                self.grace_over.cancel();
            }
            .fuse()
        );
        let (mut jobs, mut errands) = (FuturesUnordered::new(), FuturesUnordered::new());
        loop {
            let has_room = {
                let state = &mut *self.state.lock();
                jobs.extend(
                    take(&mut state.new_jobs)
                        .into_iter()
                        .map(|(id, job)| job.map(move |end| Event::End(id, end))),
                );
                errands.extend(state.new_errands.drain(..));
                state.events.iter().map(|(_, bytes)| bytes).sum::<usize>() < MAX_WAITING_BYTES
            };
            tokio::select! {
                biased;
                () = &mut aborting => {}
                () = self.for_driver.notified() => {}
                Some(()) = errands.next() => {}
                Some(event) = jobs.next(), if has_room => self.tell(event),
            }
        }
    }

    fn tell(&self, event: Event) {
        let bytes = if let Event::End(_, Ok(result)) = &event { size_of_json(result) } else { 0 };
        self.state.lock().events.push_back((event, bytes));
        self.for_interpreter.notify_one();
        self.for_sleeper.notify_one();
    }
}

struct HangUp<'a>(&'a Link);

impl Drop for HangUp<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        self.0.is_dead.store(true, Ordering::Relaxed);
        *state = State::default();
        self.0.for_interpreter.notify_one();
    }
}

fn size_of_json(json: &Json) -> usize {
    size_of::<Json>()
        + match json {
            Json::String(text) => text.len(),
            Json::Array(items) => items.iter().map(size_of_json).sum(),
            Json::Object(fields) => fields.iter().map(|(name, value)| name.len() + size_of_json(value)).sum(),
            _ => 0,
        }
}
