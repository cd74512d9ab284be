//! What keeps a Jenkinsfile from taking more than its share of the controller.

use std::cell::Cell;
use std::time::{Duration, Instant};

use nix::time::ClockId;

use super::Context;
use super::build::Halt;
use crate::error::{Error, Result};
use crate::value::Value;
use crate::value::heap::{self, Charge};

/// How deeply the calls, statements, expressions and values of one branch may nest.
pub const MAX_DEPTH: usize = 2500;
/// About the stack that one level takes. It stays in use until its branch ends.
const LEVEL_BYTES: usize = 1024;
/// Reading the clock costs more than most operations.
const OPERATIONS_PER_LOOK: u64 = 64;
/// How long a build may go on computing after an abort, which it can only hear of at a step.
const DEAFNESS: Duration = Duration::from_secs(5);
/// Handling this many bytes counts as one operation.
const BYTES_PER_OPERATION: usize = 512;

#[derive(Default)]
pub struct Meter {
    pub effects: Cell<u64>,
    operations: Cell<u64>,
    /// The count of operations at which the limits are next looked at.
    next_look: Cell<u64>,
    /// The bytes of values that the build is known to have room for.
    room: Cell<usize>,
    /// How long branches have run, not counting the present turn. It catches work that costs more than it counts.
    computed: Cell<Duration>,
    turn_began: Cell<Option<Instant>>,
    /// The time that was not spent waiting for events, up to when the last one came.
    worked: Cell<Duration>,
    working_since: Cell<Option<Instant>>,
}

impl Meter {
    /// Has the next operation look at the limits: the build has halted, or has given up some of its memory.
    pub(super) fn alert(&self) {
        self.next_look.set(0);
        self.room.set(0);
    }

    /// Runs one turn of a branch.
    pub fn timed<T>(&self, turn: impl FnOnce() -> T) -> T {
        self.turn_began.set(Some(Instant::now()));
        self.working_since.update(|since| since.or(self.turn_began.get()));
        let outcome = turn();
        self.computed.set(self.computed());
        self.turn_began.set(None);
        outcome
    }

    /// Waits for an event.
    pub fn idle<T>(&self, wait: impl FnOnce() -> T) -> T {
        self.worked.set(self.worked());
        self.working_since.set(None);
        wait()
    }

    /// About as long as a replay would take.
    pub fn worked(&self) -> Duration {
        self.worked.get() + self.working_since.get().map(|since| since.elapsed()).unwrap_or_default()
    }

    fn computed(&self) -> Duration {
        self.computed.get() + self.turn_began.get().map(|began| began.elapsed()).unwrap_or_default()
    }
}

/// How long this thread has really run.
pub fn time_on_core() -> Duration {
    ClockId::CLOCK_THREAD_CPUTIME_ID.now().map_or(Duration::MAX, Duration::from)
}

impl Context<'_> {
    /// Counts work against the build's limit. Any loop that the Jenkinsfile can make long must call it.
    #[inline]
    pub fn spend(&mut self, operations: usize) -> Result<()> {
        let meter = &self.build.meter;
        let spent = meter.operations.get().saturating_add(operations as u64);
        meter.operations.set(spent);
        if spent >= meter.next_look.get() {
            self.look_at_limits(spent)?;
        }
        self.check_memory(0)
    }

    #[cold]
    fn look_at_limits(&self, spent: u64) -> Result<()> {
        let build = &self.build;
        if build.is_halted() || build.link.is_dead() {
            return Err(build.halt(Halt::Suspended));
        }
        let limit = build.inputs.limits.operations;
        if spent > limit {
            return Err(self.exceeded(&format!("{limit} operations"), "Look for an endless loop, or use sh"));
        }
        build.meter.next_look.set(spent.saturating_add(OPERATIONS_PER_LOOK).min(limit));
        self.check_time()
    }

    fn check_time(&self) -> Result<()> {
        let build = &self.build;
        let allowed = build.inputs.limits.computing;
        // The clock is cheaper to read, but it also runs while other builds have the cores.
        if build.meter.computed() > allowed && time_on_core() > allowed {
            return Err(
                self.exceeded(&format!("{} s of computing", allowed.as_secs()), "Do heavy work in sh")
            );
        }
        match (build.link.aborted(), build.meter.turn_began.get()) {
            (Some((abort, came)), Some(began))
                if began.max(*came).elapsed() > DEAFNESS && !build.is_replaying() =>
            {
                build.status.borrow_mut().abort(abort);
                Err(build.fail("The build went on computing after its abort, and was stopped.".into()))
            }
            _ => Ok(()),
        }
    }

    /// Call it before making or scanning something of `bytes`: it checks that there is room and counts the work.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.check_memory(bytes)?;
        self.spend(1 + bytes / BYTES_PER_OPERATION)
    }

    /// Checks that there is room for `bytes` besides the live values.
    #[inline]
    pub fn check_memory(&self, bytes: usize) -> Result<()> {
        let needed = heap::used().saturating_add(bytes);
        if needed <= self.build.meter.room.get() { Ok(()) } else { self.find_room(needed) }
    }

    #[cold]
    fn find_room(&self, needed: usize) -> Result<()> {
        let limit = self.build.inputs.limits.memory_bytes.min(self.build.host.memory.bytes());
        if needed > limit {
            return Err(self.exceeded(&format!("{} MiB of values", limit >> 20), "Keep large data in files"));
        }
        self.build.make_room(needed).map(|room| self.build.meter.room.set(room.min(limit)))
    }

    /// Counts a full copy of `value`, which is much larger than the value if that holds one thing many times.
    pub fn charge_for_copy(&mut self, value: &Value) -> Result<Charge> {
        let mut bytes = 0;
        self.weigh(value, &mut bytes)?;
        self.reserve(bytes).map(|()| Charge::new(bytes))
    }

    fn weigh(&mut self, value: &Value, bytes: &mut usize) -> Result<()> {
        *bytes += size_of::<Value>() + value.as_str().map_or(0, str::len);
        self.check_memory(*bytes)?;
        let parts = match value {
            Value::List(_) => self.items(value)?,
            Value::Map(map) => map.entries().into_iter().flat_map(<[Value; 2]>::from).collect(),
            _ => return Ok(()),
        };
        let _held = Charge::new(parts.len() * size_of::<Value>());
        parts.iter().try_for_each(|part| self.nested(|cx| cx.weigh(part, bytes)))
    }

    /// Runs `body` one level deeper, at the cost of one operation. All recursion must go through it.
    #[inline]
    pub fn nested<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.spend(1)?;
        if self.depth * LEVEL_BYTES >= self.stack.bytes() {
            self.deepen()?;
        }
        self.depth += 1;
        let outcome = body(self);
        self.depth -= 1;
        outcome
    }

    /// For a level deeper than the branch has been.
    #[cold]
    fn deepen(&mut self) -> Result<()> {
        if self.depth >= MAX_DEPTH {
            let fix = "Look for endless recursion, or a value that holds itself";
            return Err(self.exceeded(&format!("{MAX_DEPTH} levels of nesting"), fix));
        }
        self.stack = Charge::new((self.depth + 1) * LEVEL_BYTES);
        Ok(())
    }

    /// Fails the build for passing a limit.
    pub fn exceeded(&self, limit: &str, fix: &str) -> Error {
        let place = self.site.as_ref().map(|site| format!("{site}: ")).unwrap_or_default();
        self.build.fail(format!("{place}The build went past its limit of {limit}. {fix}."))
    }
}
