//! How a controller goes to sleep, and how it is woken. It all stands in the annotations of one Lease.
//!
//! The controller writes its [`Sleep`] there. The webhook and the waker ring a [`Bell`]. The operator runs no pod for
//! as long as [`Note::is_asleep`] holds.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Problems;

pub const LEASE: &str = "hibernation";
/// The label that says who keeps an EndpointSlice. The operator's own have the value [`crate::names::GROUP`].
pub const SLICE_MANAGER: &str = "endpointslice.kubernetes.io/managed-by";
/// The label that names an EndpointSlice's Service.
pub const SLICE_SERVICE: &str = "kubernetes.io/service-name";

const SLEEP: &str = "bailey.ci/sleep";
const LEAST_SECONDS: i32 = 5;
/// The API server gives up on a write by then.
const LONGEST_WRITE: SignedDuration = SignedDuration::from_secs(35);
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(2);
const FREE_FALSE_ALARMS: u32 = 3;
const FIRST_DEAFNESS: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_DEAFNESS: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sleep {
    pub since: Timestamp,
    /// When a schedule or a time-out is due.
    pub until: Option<Timestamp>,
    /// When a member, a hook or a build last had a use for the controller.
    pub idle_since: Timestamp,
    pub after_seconds: u32,
    /// How often in a row a request has woken it that proved to be a stranger's.
    pub false_alarms: u32,
    /// When it fell asleep after the last of those.
    pub last_false_alarm: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bell {
    /// Someone has written one of the instance's resources.
    Called,
    /// A request waits, and nobody knows yet whose it is.
    Knocked,
    /// A request that may have been a hook was not delivered.
    Missed,
}

/// What the Lease says.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Note {
    pub sleep: Option<Sleep>,
    pub called: bool,
    pub knocked: bool,
    pub missed: bool,
}

impl Sleep {
    /// Requests do not wake it before this, so that strangers cannot keep it awake.
    pub fn deaf_until(&self) -> Timestamp {
        let deafness = match self.false_alarms.checked_sub(FREE_FALSE_ALARMS) {
            Some(extra) => LONGEST_DEAFNESS.min(FIRST_DEAFNESS * (1 << extra.min(8))),
            None => SignedDuration::ZERO,
        };
        self.last_false_alarm.saturating_add(deafness).unwrap_or(self.since).max(self.since)
    }

    /// Whether the controller may not have seen a write that was admitted at this time.
    pub fn may_have_missed(&self, admitted: Timestamp) -> bool {
        // One that has seen a build stays awake for `after_seconds`, and is not to be woken for that build again.
        let margin = LONGEST_WRITE.min(SignedDuration::from_secs(self.after_seconds.into()) - CLOCK_SKEW);
        self.since.duration_since(admitted) < margin
    }

    /// The annotations of a merge patch that begins this sleep, with no bell rung.
    pub fn beginning(&self) -> Value {
        let [called, knocked, missed] = [Bell::Called, Bell::Knocked, Bell::Missed].map(Bell::annotation);
        json!({SLEEP: json!(self).to_string(), called: null, knocked: null, missed: null})
    }

    /// A merge patch that says that the controller is awake.
    pub fn ending(bell: Option<Bell>) -> Value {
        let mut patch = bell.map(Bell::patch).unwrap_or_default();
        patch["metadata"]["annotations"][SLEEP] = Value::Null;
        patch
    }
}

impl Bell {
    fn annotation(self) -> &'static str {
        match self {
            Self::Called => "bailey.ci/called",
            Self::Knocked => "bailey.ci/knocked",
            Self::Missed => "bailey.ci/missed",
        }
    }

    /// The merge patch that rings it.
    pub fn patch(self) -> Value {
        json!({"metadata": {"annotations": {self.annotation(): "true"}}})
    }
}

impl Note {
    pub fn of(annotations: &BTreeMap<String, String>) -> Self {
        let has_rung = |bell: Bell| annotations.contains_key(bell.annotation());
        Self {
            sleep: annotations.get(SLEEP).and_then(|sleep| serde_json::from_str(sleep).ok()),
            called: has_rung(Bell::Called),
            knocked: has_rung(Bell::Knocked),
            missed: has_rung(Bell::Missed),
        }
    }

    pub fn is_asleep(&self, now: Timestamp) -> bool {
        self.sleep.is_some() && !self.called && self.alarm().is_none_or(|alarm| now < alarm)
    }

    /// When the sleep ends if nobody rings again.
    pub fn alarm(&self) -> Option<Timestamp> {
        let sleep = self.sleep?;
        let for_request = (self.knocked || self.missed).then(|| sleep.deaf_until());
        sleep.until.into_iter().chain(for_request).min()
    }
}

pub fn check(problems: &mut Problems, field: &str, seconds: Option<i32>) {
    let is_valid = seconds.is_none_or(|seconds| seconds == 0 || seconds >= LEAST_SECONDS);
    problems.require(is_valid, field, format_args!("must be at least {LEAST_SECONDS}, or 0 for never"));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    fn after(sleep: Sleep, bells: &[Bell]) -> Note {
        let mut lease = Bell::Called.patch();
        json_patch::merge(&mut lease["metadata"]["annotations"], &sleep.beginning());
        bells.iter().for_each(|bell| json_patch::merge(&mut lease, &bell.patch()));
        Note::of(&serde_json::from_value(lease["metadata"]["annotations"].take()).unwrap())
    }

    #[test]
    fn a_sleep_lasts_until_it_is_due_or_a_bell_rings() {
        let sleep = Sleep { since: at(100), until: Some(at(500)), ..Sleep::default() };
        assert!(after(sleep, &[]).is_asleep(at(499)) && !after(sleep, &[]).is_asleep(at(500)));
        for bell in [Bell::Called, Bell::Knocked, Bell::Missed] {
            assert!(!after(sleep, &[bell]).is_asleep(at(100)), "{bell:?}");
        }
        assert!(!Note::default().is_asleep(at(0)));
    }

    #[test]
    fn false_alarms_put_off_requests_for_a_growing_time_and_never_a_member() {
        let sleep = |false_alarms| Sleep { false_alarms, ..Sleep::default() };
        let alarm = |count| after(sleep(count), &[Bell::Knocked]).alarm().unwrap().as_second();
        assert_eq!([2, 3, 4, 6, 7, u32::MAX].map(alarm), [0, 60, 120, 480, 900, 900]);
        assert!(!after(sleep(9), &[Bell::Called]).is_asleep(at(0)));
        assert_eq!(after(sleep(9), &[]).alarm(), None);
    }

    #[test]
    fn a_write_that_was_under_way_as_it_fell_asleep_may_have_been_missed() {
        let sleep = |after_seconds| Sleep { since: at(100), after_seconds, ..Sleep::default() };
        assert_eq!(
            [200, 99, 66, 65].map(|time| sleep(600).may_have_missed(at(time))),
            [true, true, true, false]
        );
        assert_eq!([98, 95].map(|time| sleep(5).may_have_missed(at(time))), [true, false]);
    }
}
