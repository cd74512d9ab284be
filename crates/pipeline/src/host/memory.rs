//! The memory that the builds of one process share.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore, watch};

const MIB: usize = 1 << 20;
/// What comes with a seat, so that small builds never wait for the memory of large ones.
const ALLOWANCE: usize = MIB;
/// How many interpreters may be starting or replaying at once.
const STARTS: usize = 4;

/// A build that needs more than is free gives up all that it has, and waits its turn. Meanwhile the builds that
/// wait for a step give up theirs. Each gets its values back by replaying its journal.
pub struct MemoryPool {
    size: u32,
    mebibytes: Stock,
    /// How many of those are [`Ballast`], which may not come free for a long time.
    ballast: watch::Sender<u32>,
    /// One for each interpreter, with its thread.
    seats: Stock,
    pub(crate) starts: Semaphore,
    /// Held by a build that may have crashed the process, while it shows whether it does so again.
    pub(crate) trial: Mutex<()>,
}

struct Stock {
    free: Arc<Semaphore>,
    waiting: AtomicUsize,
}

/// One build's part of a pool.
pub(crate) struct Share {
    pool: Arc<MemoryPool>,
    taken: Option<OwnedSemaphorePermit>,
    _seat: Option<OwnedSemaphorePermit>,
}

/// Memory that steps hold while their build has no interpreter.
pub(crate) struct Ballast {
    pool: Arc<MemoryPool>,
    taken: OwnedSemaphorePermit,
}

impl Drop for Ballast {
    fn drop(&mut self) {
        self.pool.ballast.send_modify(|all| *all -= self.taken.num_permits() as u32);
    }
}

impl Stock {
    fn new(count: u32) -> Self {
        Self { free: Arc::new(Semaphore::new(count as usize)), waiting: AtomicUsize::new(0) }
    }

    async fn take(&self, count: u32) -> Option<OwnedSemaphorePermit> {
        struct Waiting<'a>(&'a AtomicUsize);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Ordering::Relaxed);
            }
        }
        if let Ok(taken) = self.free.clone().try_acquire_many_owned(count) {
            return Some(taken);
        }
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let _waiting = Waiting(&self.waiting);
        self.free.clone().acquire_many_owned(count).await.ok()
    }

    fn is_wanted(&self) -> bool {
        self.waiting.load(Ordering::Relaxed) > 0
    }
}

impl MemoryPool {
    pub fn new(bytes: usize) -> Self {
        let size = (bytes / MIB).min(1 << 24) as u32;
        Self {
            size,
            mebibytes: Stock::new(size),
            ballast: watch::Sender::new(0),
            seats: Stock::new((size / 2).max(1)),
            starts: Semaphore::new(STARTS),
            trial: Mutex::default(),
        }
    }

    /// The most that one build can have.
    pub fn bytes(&self) -> usize {
        self.size as usize * MIB
    }

    /// Waits for a share of at least `bytes`. It asks for twice as much, up to `most`, so that a build which keeps
    /// growing is replayed only a few times.
    pub(crate) async fn share(self: &Arc<Self>, bytes: usize, most: usize) -> Share {
        let (needed, wished) = (self.permits_for(bytes), self.permits_for((2 * bytes).min(most).max(bytes)));
        let mut ballast = self.ballast.subscribe();
        // All others queue behind a request, so none may be there that ballast keeps from being met.
        let taken = loop {
            let held = ballast.wait_for(|held| needed + held <= self.size).await.map_or(0, |held| *held);
            let asked = wished.min(self.size - held);
            tokio::select! {
                biased;
                taken = self.mebibytes.take(asked) => break taken,
                _ = ballast.wait_for(|held| asked + held > self.size) => {}
            }
        };
        Share { pool: self.clone(), taken, _seat: self.seats.take(1).await }
    }

    fn permits_for(&self, bytes: usize) -> u32 {
        bytes.saturating_sub(ALLOWANCE).div_ceil(MIB).min(self.size as usize) as u32
    }
}

impl Share {
    /// Makes it hold at least `bytes`, if that much is free now.
    pub fn grow_to(&mut self, bytes: usize) -> bool {
        if bytes <= self.bytes() {
            return true;
        }
        let lacking = self.pool.permits_for(bytes).saturating_sub(self.permits());
        let Ok(more) = self.pool.mebibytes.free.clone().try_acquire_many_owned(lacking) else { return false };
        match &mut self.taken {
            Some(taken) => taken.merge(more),
            None => self.taken = Some(more),
        }
        true
    }

    pub fn bytes(&self) -> usize {
        ALLOWANCE + self.permits() as usize * MIB
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        let spare = self.permits().saturating_sub(self.pool.permits_for(bytes));
        drop(self.taken.as_mut().and_then(|taken| taken.split(spare as usize)));
    }

    /// Keeps `bytes` of it taken for as long as the result lives.
    pub fn set_aside(&mut self, bytes: usize) -> Option<Ballast> {
        self.shrink_to(bytes);
        let taken = self.taken.take().filter(|taken| taken.num_permits() > 0)?;
        self.pool.ballast.send_modify(|all| *all += taken.num_permits() as u32);
        Some(Ballast { pool: self.pool.clone(), taken })
    }

    pub fn is_empty(&self) -> bool {
        self.permits() == 0
    }

    /// Whether another build waits for what this one has.
    pub fn is_wanted(&self) -> bool {
        self.pool.seats.is_wanted() || (!self.is_empty() && self.pool.mebibytes.is_wanted())
    }

    fn permits(&self) -> u32 {
        self.taken.as_ref().map_or(0, |taken| taken.num_permits() as u32)
    }
}
