//! Decides when an idle controller falls asleep.

use bailey_api::hibernation::{Note, Sleep};
use jiff::{SignedDuration, Timestamp};

/// After a stranger's request, there is time to log in. After a schedule, there is none to wait for.
const STAY_FOR_REQUEST: SignedDuration = SignedDuration::from_secs(60);
const STAY_FOR_SCHEDULE: SignedDuration = SignedDuration::from_secs(10);
/// A shorter sleep saves nothing.
const LEAST_SLEEP: SignedDuration = SignedDuration::from_secs(60);
/// After this long without a false alarm, the earlier ones are forgiven.
const FORGIVENESS: SignedDuration = SignedDuration::from_hours(1);

pub struct Idleness {
    after_seconds: u32,
    since: Timestamp,
    stays_until: Timestamp,
    false_alarms: u32,
    /// Nothing if the present time awake may be one.
    last_false_alarm: Option<Timestamp>,
}

impl Idleness {
    /// Waking is no use in itself. Unless someone called, the time counts on from before the sleep.
    pub fn on_waking(note: &Note, after_seconds: u32, now: Timestamp) -> Self {
        let fresh =
            Self { after_seconds, since: now, stays_until: now, false_alarms: 0, last_false_alarm: None };
        let Some(sleep) = note.sleep.filter(|_| !note.called) else { return fresh };
        let is_for_request = note.knocked || note.missed;
        let earlier =
            if now.duration_since(sleep.last_false_alarm) > FORGIVENESS { 0 } else { sleep.false_alarms };
        let stay = if is_for_request { STAY_FOR_REQUEST } else { STAY_FOR_SCHEDULE };
        Self {
            since: sleep.idle_since.min(now),
            stays_until: now + stay.min(fresh.after()),
            false_alarms: earlier.saturating_add(is_for_request.into()),
            last_false_alarm: (!is_for_request).then_some(sleep.last_false_alarm),
            ..fresh
        }
    }

    pub fn note_use(&mut self, now: Timestamp) {
        (self.since, self.false_alarms) = (now, 0);
    }

    pub fn has_lasted(&self, now: Timestamp) -> bool {
        now.duration_since(self.since) >= self.after()
    }

    /// `due` gives the time of the next duty.
    pub fn sleep(&self, now: Timestamp, due: impl FnOnce() -> Option<Timestamp>) -> Option<Sleep> {
        if !self.has_lasted(now) || now < self.stays_until {
            return None;
        }
        let Self { after_seconds, since: idle_since, false_alarms, .. } = *self;
        let (until, last_false_alarm) = (due(), self.last_false_alarm.unwrap_or(now));
        let is_worth_it = until.is_none_or(|due| due.duration_since(now) > LEAST_SLEEP.min(self.after()));
        is_worth_it.then_some(Sleep {
            since: now,
            until,
            idle_since,
            after_seconds,
            false_alarms,
            last_false_alarm,
        })
    }

    fn after(&self) -> SignedDuration {
        SignedDuration::from_secs(self.after_seconds.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    fn first_sleep(idleness: &Idleness, from: Timestamp) -> Sleep {
        (from.as_second()..).find_map(|time| idleness.sleep(at(time), || None)).unwrap()
    }

    #[test]
    fn only_a_call_or_a_use_starts_the_time_afresh() {
        let sleep = first_sleep(&Idleness::on_waking(&Note::default(), 600, at(0)), at(0));
        assert_eq!(sleep.since, at(600));
        let note = Note { sleep: Some(sleep), ..Note::default() };
        let next = |note| first_sleep(&Idleness::on_waking(&note, 600, at(1000)), at(1000)).since;
        assert_eq!(next(note), at(1010));
        assert_eq!(next(Note { knocked: true, ..note }), at(1060));
        assert_eq!(next(Note { called: true, ..note }), at(1600));
    }

    #[test]
    fn it_stays_up_for_what_is_soon_due() {
        let idleness = Idleness::on_waking(&Note::default(), 600, at(0));
        assert_eq!(idleness.sleep(at(700), || Some(at(760))), None);
        assert_eq!(idleness.sleep(at(700), || Some(at(761))).unwrap().until, Some(at(761)));
    }

    #[test]
    fn wakes_for_a_schedule_neither_renew_the_pause_nor_put_off_forgiveness() {
        let mut sleep = Sleep { false_alarms: 7, ..Sleep::default() };
        for (time, false_alarms) in [(900, 7), (1800, 7), (2700, 7), (3700, 0)] {
            let note = Note { sleep: Some(sleep), ..Note::default() };
            sleep = first_sleep(&Idleness::on_waking(&note, 60, at(time)), at(time));
            assert_eq!((sleep.deaf_until(), sleep.false_alarms), (sleep.since, false_alarms));
        }
    }

    #[test]
    fn a_stranger_who_never_stops_keeps_it_awake_for_a_fourteenth_of_a_day() {
        let (mut sleep, mut awake) = (Sleep::default(), SignedDuration::ZERO);
        while sleep.since < at(86_400) {
            let note = Note { sleep: Some(sleep), knocked: true, ..Note::default() };
            let woken = note.alarm().unwrap();
            sleep = first_sleep(&Idleness::on_waking(&note, 60, woken), woken);
            awake += sleep.since.duration_since(woken);
        }
        assert!(awake.as_secs() < 86_400 / 14, "{awake:?}");

        let note = Note { sleep: Some(sleep), knocked: true, ..Note::default() };
        let mut idleness = Idleness::on_waking(&note, 60, sleep.since);
        idleness.note_use(sleep.since);
        assert_eq!(first_sleep(&idleness, sleep.since).false_alarms, 0);
    }
}
