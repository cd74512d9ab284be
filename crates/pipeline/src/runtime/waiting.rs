//! What an interpreter does when all its branches wait: it takes the next event, or puts the build to sleep.

use std::time::{Duration, Instant};

use super::build::{Build, Halt};
use super::driver::Event;
use super::journal::{Entry, Sealed};
use crate::error::Result;
use crate::value::heap;

/// Waking costs a replay. A build first waits this many times as long as that would take.
const PATIENCE_PER_WORK: u32 = 20;
const LEAST_PATIENCE: Duration = Duration::from_millis(100);
/// How often a build that holds shared memory looks whether another needs it, and how often any other build does.
const COURTESY: Duration = Duration::from_millis(50);
const SELDOM: Duration = Duration::from_secs(1);
/// A build that always has another event gives way after this long, or after twice the time of its replay.
const LEAST_TURN: Duration = Duration::from_secs(1);
/// A result is copied on its way through the journal.
const COPIES: usize = 5;

impl Build {
    /// Starts the effects that have begun, once their intents are durable, and waits for something to happen.
    pub(super) fn await_event(&self) -> Result<Entry> {
        self.suspicion.end_turn();
        self.start_effects()?;
        if self.has_caught_up.take().is_some() {
            self.may_stay_until.set(Instant::now() + LEAST_TURN.max(self.meter.worked() * 2));
        }
        loop {
            let bytes = self.meter.idle(|| self.await_size())?;
            self.make_room(heap::used() + COPIES * bytes)?;
            let is_aborted = self.status.borrow().is_aborted();
            match self.link.take_event().ok_or_else(|| self.halt(Halt::Suspended))? {
                Event::End(id, completion) if self.scheduler.borrow().effects.contains_key(&id) => {
                    let completion = Sealed::new(id, &completion, &self.host.journal_key);
                    let completion =
                        completion.ok_or_else(|| self.fail("A step's result cannot be kept.".into()))?;
                    return Ok(Entry::End { id, completion });
                }
                Event::Abort(abort) if !is_aborted => return Ok(Entry::Abort(abort)),
                Event::GraceOver => {
                    return Err(self.fail("The build did not stop in time after its abort.".into()));
                }
                Event::End(..) | Event::Abort(_) => {}
            }
        }
    }

    /// The effects that go on without an interpreter keep their arguments, and so that much of its memory.
    pub(super) fn leave_ballast(&self) {
        let bytes = self.scheduler.borrow().effects.values().map(|pending| pending.bytes).sum();
        self.meter.alert();
        self.ballast.get_or_init(|| self.share.borrow_mut().set_aside(bytes));
    }

    fn start_effects(&self) -> Result<()> {
        if self.scheduler.borrow().effects.values().all(|pending| pending.job.is_none()) {
            return Ok(());
        }
        self.journal(|journal| journal.sync())?;
        let scheduler = &mut *self.scheduler.borrow_mut();
        scheduler.after_sync.drain(..).for_each(|action| action());
        for (id, pending) in &mut scheduler.effects {
            if let Some(job) = pending.job.take() {
                self.link.start(*id, job, pending.interrupter.clone());
            }
        }
        Ok(())
    }

    /// Gives the size of the next event, unless the build goes to sleep first.
    fn await_size(&self) -> Result<usize> {
        let share = &mut *self.share.borrow_mut();
        let only_waits = || self.scheduler.borrow().effects.values().all(|pending| pending.is_restful);
        if share.is_wanted() && Instant::now() > self.may_stay_until.get() {
            return Err(self.halt(Halt::Asleep { is_resting: only_waits() }));
        }
        if let Some(bytes) = self.link.await_event(Duration::ZERO) {
            return Ok(bytes);
        }
        share.shrink_to(heap::used());
        self.meter.alert();
        let only_waits = only_waits();
        let bedtime = Instant::now() + LEAST_PATIENCE.max(self.meter.worked() * PATIENCE_PER_WORK);
        loop {
            let patience = match (share.is_empty(), only_waits) {
                (false, _) => COURTESY,
                (true, true) => bedtime.saturating_duration_since(Instant::now()).min(SELDOM),
                (true, false) => SELDOM,
            };
            match self.link.await_event(patience) {
                Some(bytes) => return Ok(bytes),
                None if self.link.is_dead() => return Err(self.halt(Halt::Suspended)),
                None if share.is_wanted() || (only_waits && Instant::now() >= bedtime) => {
                    return Err(self.halt(Halt::Asleep { is_resting: only_waits }));
                }
                None => {}
            }
        }
    }
}
