//! A rollout over a small fleet, whose pods do as each test says.

use std::collections::BTreeMap;

use jiff::{Timestamp, ToSpan};

use super::stage::Stage::{self, *};
use super::stage::{Facts, Revision};
use super::{Ledger, Pace};

#[derive(Clone, Default)]
struct Controller {
    /// The template with which its pod is ready, if it is.
    ready: Option<String>,
    pin: Option<&'static str>,
    size: u8,
    is_failing: bool,
    is_busy: bool,
    is_refused: bool,
    is_suspended: bool,
    is_asleep: bool,
}

struct Fleet {
    ledger: Ledger,
    image: &'static str,
    controllers: BTreeMap<&'static str, Controller>,
    now: Timestamp,
}

impl Fleet {
    /// Instances a, b and c, all ready with image 1, and a deadline of a minute.
    fn new(batch: usize) -> Self {
        let ledger = Ledger::new(Pace { batch: batch.try_into().unwrap(), deadline_seconds: 60 });
        let controllers = ["a", "b", "c"].map(|name| (name, Controller::default())).into();
        let mut fleet = Self { ledger, image: "1", controllers, now: Timestamp::UNIX_EPOCH };
        assert_eq!(fleet.settle(), [Current; 3]);
        ["a", "b", "c"].into_iter().for_each(|name| fleet.comes_up(name));
        fleet
    }

    fn controller(&mut self, name: &str) -> &mut Controller {
        self.controllers.get_mut(name).unwrap()
    }

    fn comes_up(&mut self, name: &str) {
        let ready = Some(self.ledger.get(name).unwrap().released.template);
        *self.controller(name) = Controller { ready, is_failing: false, ..self.controller(name).clone() };
    }

    fn fails(&mut self, name: &str) {
        *self.controller(name) =
            Controller { ready: None, is_failing: true, ..self.controller(name).clone() };
    }

    fn image_of(&self, name: &str) -> String {
        self.ledger.get(name).unwrap().released.image
    }

    fn upgrade(&mut self, image: &'static str) -> Vec<Stage> {
        self.image = image;
        self.settle()
    }

    /// Passes over every instance until nothing changes, as the watches would have it.
    fn settle(&mut self) -> Vec<Stage> {
        let mut last = Vec::new();
        loop {
            let advance = |(name, controller): (&&str, _)| self.ledger.advance(name, &self.facts(controller));
            let records: Vec<_> = self.controllers.iter().map(advance).collect();
            if records == last {
                assert_eq!(self.ledger.due(), [""; 0]);
                return records.iter().map(|record| record.stage).collect();
            }
            last = records;
        }
    }

    fn facts(&self, controller: &Controller) -> Facts {
        let Controller { ready, pin, size, .. } = controller;
        let image = pin.unwrap_or(self.image);
        let template = format!("{image} {size}");
        Facts {
            is_pinned: pin.is_some(),
            should_run: !controller.is_suspended,
            is_asleep: controller.is_asleep,
            is_applied: !controller.is_refused,
            is_ready: ready.is_some(),
            is_updated: ready.as_ref() == Some(&template),
            is_failing: controller.is_failing,
            is_busy: controller.is_busy,
            now: self.now,
            wanted: Revision { image: image.into(), template, spec: format!("{pin:?} {size}") },
        }
    }
}

fn halted() -> Fleet {
    let mut fleet = Fleet::new(1);
    fleet.upgrade("2");
    fleet.fails("a");
    assert_eq!(fleet.settle(), [Failed, Halted, Halted]);
    fleet
}

#[test]
fn no_more_than_a_batch_restarts_at_a_time() {
    let mut fleet = Fleet::new(2);
    assert_eq!(fleet.upgrade("2"), [Restarting, Restarting, WaitingForTurn]);
    assert_eq!((fleet.image_of("c"), fleet.ledger.tally().pending), ("1".into(), 3));
    fleet.comes_up("b");
    fleet.ledger.advance("b", &fleet.facts(&fleet.controllers["b"]));
    assert_eq!(fleet.ledger.due(), ["c"]);
    assert_eq!(fleet.settle(), [Restarting, Current, Restarting]);
}

#[test]
fn a_busy_controller_waits_until_it_is_idle_or_overdue_and_holds_up_no_other() {
    let mut fleet = Fleet::new(1);
    fleet.controller("a").is_busy = true;
    fleet.controller("b").is_busy = true;
    assert_eq!(fleet.upgrade("2"), [WaitingForIdle, WaitingForIdle, Restarting]);
    fleet.comes_up("c");
    fleet.controller("b").is_busy = false;
    fleet.now += 59.seconds();
    assert_eq!(fleet.settle(), [WaitingForIdle, Restarting, Watched]);
    fleet.comes_up("b");
    assert_eq!(fleet.settle(), [WaitingForIdle, Watched, Watched]);
    fleet.now += 1.second();
    assert_eq!(fleet.settle(), [Restarting, Current, Current]);
}

#[test]
fn a_failure_halts_the_rollout_until_that_controller_is_ready() {
    let mut fleet = halted();
    // A crashing container runs now and then.
    fleet.controller("a").is_failing = false;
    assert_eq!(fleet.settle(), [Failed, Halted, Halted]);
    fleet.comes_up("a");
    assert_eq!(fleet.settle(), [Watched, Restarting, WaitingForTurn]);
    fleet.comes_up("b");
    fleet.fails("a");
    assert_eq!(fleet.settle(), [Failed, Watched, Halted]);
}

#[test]
fn a_crash_long_after_the_update_halts_nothing() {
    let mut fleet = Fleet::new(1);
    fleet.upgrade("2");
    fleet.comes_up("a");
    assert_eq!(fleet.settle(), [Watched, Restarting, WaitingForTurn]);
    fleet.comes_up("b");
    fleet.now += 10.minutes();
    fleet.fails("a");
    assert_eq!(fleet.settle(), [Current, Current, Restarting]);
}

#[test]
fn a_controller_that_never_gets_ready_has_failed() {
    let mut fleet = Fleet::new(1);
    fleet.upgrade("2");
    fleet.now += 10.minutes();
    assert_eq!(fleet.settle(), [Failed, Halted, Halted]);
}

#[test]
fn a_rollback_restarts_only_what_was_updated_and_a_fix_resumes() {
    let mut fleet = halted();
    assert_eq!(fleet.upgrade("1"), [Current; 3]);
    assert_eq!(fleet.image_of("a"), "1");
    assert_eq!(halted().upgrade("3"), [Current, Restarting, WaitingForTurn]);
}

#[test]
fn pinning_suspending_or_deleting_the_failed_instance_resumes_but_another_edit_must_work() {
    let ways: [fn(&mut Controller); 2] = [|it| it.pin = Some("1"), |it| it.is_suspended = true];
    for way in ways {
        let mut fleet = halted();
        way(fleet.controller("a"));
        assert_eq!(fleet.settle(), [Current, Restarting, WaitingForTurn]);
    }
    let mut fleet = halted();
    fleet.controller("a").size = 1;
    assert_eq!(fleet.settle(), [Failed, Halted, Halted]);
    fleet.ledger.retain(|name| name != "a");
    assert_eq!(fleet.ledger.due(), ["b", "c"]);
}

#[test]
fn a_halt_keeps_the_update_from_one_that_is_edited_or_down_and_its_time_does_not_count() {
    let mut fleet = halted();
    fleet.controller("b").size = 1;
    fleet.controller("c").ready = None;
    fleet.now += 1.hour();
    assert_eq!(fleet.settle(), [Failed, Halted, Halted]);
    fleet.comes_up("a");
    fleet.comes_up("c");
    fleet.controller("c").is_busy = true;
    assert_eq!(fleet.settle()[1..], [Current, WaitingForIdle]);
}

#[test]
fn a_halt_does_not_hold_up_the_edit_of_one_that_is_up_to_date() {
    let mut fleet = Fleet::new(2);
    fleet.upgrade("2");
    fleet.fails("a");
    fleet.comes_up("b");
    fleet.controller("b").size = 1;
    assert_eq!(fleet.settle(), [Failed, Current, Halted]);
}

#[test]
fn one_that_was_broken_or_is_refused_takes_no_turn_and_halts_nothing() {
    let mut fleet = Fleet::new(1);
    fleet.fails("a");
    fleet.controller("b").is_refused = true;
    assert_eq!(fleet.upgrade("2"), [Current, Announced, Restarting]);
    assert_eq!(fleet.image_of("a"), "2");
}

#[test]
fn a_pin_takes_effect_at_once_and_outlasts_an_upgrade() {
    let mut fleet = Fleet::new(1);
    *fleet.controller("a") = Controller { pin: Some("0"), is_busy: true, ..fleet.controller("a").clone() };
    assert_eq!(fleet.settle(), [Current; 3]);
    fleet.comes_up("a");
    assert_eq!(fleet.upgrade("2"), [Current, Restarting, WaitingForTurn]);
    assert_eq!(fleet.image_of("a"), "0");
}

#[test]
fn a_stored_record_counts_only_for_an_instance_that_has_none() {
    let ledger = halted().ledger;
    let (failed, spared) = (ledger.get("a").unwrap(), ledger.get("b").unwrap());
    ledger.recall("a", spared);
    assert_eq!((ledger.tally().failed, ledger.tally().waiting), (Some("a".into()), 2));
    ledger.forget("a");
    assert_eq!((ledger.tally().failed, ledger.tally().pending), (None, 2));
    ledger.recall("a", failed);
    assert_eq!((ledger.tally().failed, ledger.tally().pending), (Some("a".into()), 3));
}

#[test]
fn a_record_of_the_first_release_is_read_with_whatever_was_added() {
    let stored = r#"{"released": {"image": "a", "template": "b", "spec": "c", "new": 1},
        "stage": "WaitingForIdle", "since": "2026-01-01T00:00:00Z", "new": 1}"#;
    assert_eq!(serde_json::from_str::<super::Record>(stored).unwrap().stage, WaitingForIdle);
}

/// Or the next operator would take every instance for edited, and restart them all at once.
#[test]
fn an_instances_own_say_reads_as_in_the_first_release() {
    let say = |spec| super::own_say(&serde_saphyr::from_str(spec).unwrap()).to_string();
    assert_eq!(say("{suspended: true}"), "[null,null,{},{},{},{},null]");
    assert_eq!(
        say("{version: a, size: {storage: 1Gi}, ingress: {kind: Ingress}}"),
        r#"["a",null,{"storage":"1Gi"},{"kind":"Ingress"},{},{},null]"#
    );
}

#[test]
fn a_sleeper_holds_up_no_rollout_and_is_updated_as_it_wakes_unless_that_has_halted() {
    let mut fleet = Fleet::new(1);
    for name in ["b", "c"] {
        *fleet.controller(name) = Controller { is_asleep: true, ..Controller::default() };
    }
    assert_eq!(fleet.upgrade("2"), [Restarting, Asleep, Asleep]);
    fleet.comes_up("a");
    assert_eq!((fleet.settle(), fleet.ledger.tally().pending), (vec![Current, Asleep, Asleep], 0));

    fleet.controller("b").is_asleep = false;
    assert_eq!((fleet.settle(), fleet.image_of("b")), (vec![Current, Restarting, Asleep], "2".into()));
    fleet.fails("b");
    fleet.settle();
    fleet.controller("c").is_asleep = false;
    assert_eq!((fleet.settle(), fleet.image_of("c")), (vec![Current, Failed, Halted], "1".into()));
}
