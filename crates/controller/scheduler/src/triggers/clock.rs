//! Fires schedules, once a minute. Minutes are counted from 1970.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::schedule::Schedule;
use bailey_api::{Origin, Pipeline};
use bailey_core::{Clock, JobId};
use bailey_jobs::{Builds, Jobs};
use bailey_store::{JobState, NotedSchedule, Order, Trouble};
use jiff::Timestamp;
use kube::ResourceExt;

/// How far back a job's schedule is taken to have held, if it has neither been noted nor fired yet.
const UNNOTED_MINUTES: i64 = 10;

#[derive(Clone, Copy)]
struct Tick {
    /// This controller's last, if it has had one.
    previous: Option<i64>,
    now: i64,
}

pub async fn keep_time(jobs: Arc<Jobs>, builds: Arc<Builds>, clock: Clock) {
    let mut previous = None;
    loop {
        let tick = Tick { previous, now: minute_of(clock.now()) };
        for pipeline in jobs.pipelines.all() {
            let own = jobs.store.jobs_of(&pipeline.name_any());
            if is_poll_due(&jobs, &pipeline, tick) {
                jobs.signals.request_scan(&pipeline.name_any());
            }
            let born = pipeline.creation_timestamp().map_or(0, |time| minute_of(time.0));
            own.iter().for_each(|job| fire_if_due(&jobs, &builds, job, born, tick));
        }
        previous = Some(tick.now);
        let into_minute = clock.now().as_millisecond().rem_euclid(60_000).unsigned_abs();
        tokio::time::sleep(Duration::from_millis(60_000 - into_minute)).await;
    }
}

/// A controller looks at every repository when it starts, so no poll has to be made up for.
fn is_poll_due(jobs: &Jobs, pipeline: &Pipeline, tick: Tick) -> bool {
    let since = tick.previous.unwrap_or(tick.now);
    jobs.scan_schedules(pipeline).iter().any(|schedule| schedule.last_due(since, tick.now).is_some())
}

fn fire_if_due(jobs: &Jobs, builds: &Builds, job: &JobId, born: i64, tick: Tick) {
    let triggers = jobs.triggers(job).unwrap_or_default();
    let name = jobs.full_name(job);
    let mistake = [&triggers.cron, &triggers.poll_scm].into_iter().flatten().find_map(|text| {
        Schedule::parse(text, &name).err().map(|reason| format!("its schedule never fires: {reason}"))
    });
    jobs.note_trouble(job, Trouble::ScheduleInvalid, mistake);

    let is_waiting = builds.waiting_origins(job).contains(&Origin::Timer);
    let placed = jobs.place_order(job, |state| {
        let minute = take_due(state, triggers.cron.as_deref().unwrap_or_default(), &name, born, tick)?;
        // A scheduled build that has yet to start stands for this one too, so that they do not pile up.
        (!is_waiting).then(|| Order::new(job, &minute.to_string(), Origin::Timer))
    });
    if let Err(error) = placed {
        tracing::error!(%job, %error, "could not order a scheduled build; trying again in a minute");
    }
}

/// The latest minute for which the job owes a build, however long ago. A schedule owes none for before it was set.
fn take_due(state: &mut JobState, text: &str, name: &str, born: i64, tick: Tick) -> Option<i64> {
    let since = match &state.schedule {
        Some(noted) if noted.text == text => noted.since,
        Some(_) => tick.previous.unwrap_or(tick.now),
        None if state.last_fired > 0 => tick.previous.unwrap_or(state.last_fired),
        None => tick.previous.unwrap_or(tick.now - UNNOTED_MINUTES),
    };
    state.schedule = Some(NotedSchedule { text: text.into(), since });
    let minute =
        Schedule::parse(text, name).ok()?.last_due(since.max(born).max(state.last_fired), tick.now)?;
    state.last_fired = minute;
    Some(minute)
}

fn minute_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NIGHTLY: &str = "0 2 * * *";
    const DAY: i64 = 24 * 60;

    fn running(state: &mut JobState, text: &str, now: i64) -> Option<i64> {
        take_due(state, text, "job", 0, Tick { previous: Some(now - 1), now })
    }

    fn starting(state: &mut JobState, text: &str, now: i64) -> Option<i64> {
        take_due(state, text, "job", 0, Tick { previous: None, now })
    }

    #[test]
    fn a_missed_schedule_fires_once_however_long_the_controller_was_down() {
        let state = &mut JobState::default();
        assert_eq!(running(state, NIGHTLY, 60), None);
        assert_eq!(starting(state, NIGHTLY, 400 * DAY + 600), Some(400 * DAY + 120));
        assert_eq!(running(state, NIGHTLY, 400 * DAY + 601), None);
        assert_eq!(starting(state, NIGHTLY, 400 * DAY + 602), None);
        assert_eq!(running(state, NIGHTLY, 401 * DAY + 120), Some(401 * DAY + 120));
    }

    #[test]
    fn a_schedule_that_is_new_changed_or_enabled_again_owes_nothing_for_the_past() {
        for before in ["", "0 3 1 6 *"] {
            for tick in [running, starting] {
                let state = &mut JobState::default();
                assert_eq!(running(state, before, 1), None);
                assert_eq!(tick(state, NIGHTLY, DAY + 121), None);
                assert_eq!(running(state, NIGHTLY, DAY + 122), None);
            }
        }
        let made_just_after = 121;
        let tick = Tick { previous: None, now: 123 };
        assert_eq!(take_due(&mut JobState::default(), NIGHTLY, "job", made_just_after, tick), None);
    }

    #[test]
    fn a_schedule_fires_in_the_first_minute_after_it_is_set_and_through_an_upgrade() {
        assert_eq!(running(&mut JobState::default(), NIGHTLY, 120), Some(120));
        assert_eq!(starting(&mut JobState::default(), NIGHTLY, 123), Some(120));
    }

    #[test]
    fn a_schedule_that_was_never_noted_holds_since_it_last_fired_or_was_restored() {
        let after =
            |last_fired| starting(&mut JobState { last_fired, ..JobState::default() }, NIGHTLY, DAY + 600);
        assert_eq!([120, DAY + 120, DAY + 590].map(after), [Some(DAY + 120), None, None]);
    }
}
