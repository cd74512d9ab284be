//! Holds each team to a rate of new Builds. All teams share the API server, which a flood would slow for all.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How much of its rate a team may use up in advance, so that an ordinary burst never waits.
const ADVANCE: Duration = Duration::from_secs(10);

pub struct Pace {
    pub per_second: NonZeroU32,
    /// By namespace: when the Builds so far would all be in, had they come at just that rate.
    booked_until: Mutex<HashMap<String, Instant>>,
}

impl Pace {
    pub fn new(per_second: NonZeroU32) -> Self {
        Self { per_second, booked_until: Mutex::default() }
    }

    /// Counts a Build, unless it comes too soon.
    pub fn admits(&self, namespace: &str, now: Instant) -> bool {
        let mut booked = self.booked_until.lock();
        booked.retain(|_, until| *until > now);
        let until = booked.entry(namespace.into()).or_insert(now);
        let is_due = *until < now + ADVANCE;
        if is_due {
            *until += Duration::from_secs(1) / self.per_second.get();
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_gets_a_burst_and_then_its_rate_whatever_another_does() {
        let (pace, start) = (Pace::new(NonZeroU32::new(20).unwrap()), Instant::now());
        let admitted = |team, seconds| {
            (0..1000).filter(|_| pace.admits(team, start + Duration::from_secs(seconds))).count()
        };
        assert_eq!([admitted("a", 0), admitted("a", 1), admitted("a", 3)], [200, 20, 40]);
        assert_eq!(admitted("b", 3), 200);
        assert_eq!(admitted("a", 3600), 200);
    }
}
