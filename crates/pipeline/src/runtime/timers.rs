//! When a build's timers run out, for a host that may stop altogether while the build only waits.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;

#[derive(Clone, Default)]
pub struct Timers(Arc<Mutex<Vec<Timestamp>>>);

/// It counts until it is dropped.
pub struct Timer {
    all: Timers,
    due: Timestamp,
}

impl Timers {
    pub fn set(&self, due: Timestamp) -> Timer {
        self.0.lock().push(due);
        Timer { all: self.clone(), due }
    }

    pub fn next(&self) -> Option<Timestamp> {
        self.0.lock().iter().min().copied()
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        let all = &mut *self.all.0.lock();
        if let Some(place) = all.iter().position(|due| *due == self.due) {
            all.swap_remove(place);
        }
    }
}
