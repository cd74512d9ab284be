//! The time of day.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tokio::time::Instant;

#[derive(Clone, Copy, Debug)]
pub enum Clock {
    System,
    /// It keeps pace with the runtime's timers, which a test can pause and advance.
    Timers {
        start: Timestamp,
        at: Instant,
    },
}

impl Clock {
    pub fn now(self) -> Timestamp {
        match self {
            Self::System => Timestamp::now(),
            Self::Timers { start, at } => start + at.elapsed(),
        }
    }

    /// In whole seconds, as the API server keeps it.
    pub fn stamp(self) -> Time {
        let now = self.now();
        Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
    }

    /// Zero for a time that is yet to come.
    pub fn since(self, time: Timestamp) -> Duration {
        self.now().duration_since(time).try_into().unwrap_or_default()
    }
}
