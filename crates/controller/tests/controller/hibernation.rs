//! When a controller says that it is asleep, until when, and what it does on waking. No operator stops it here.

use bailey_api::hibernation::{Bell, LEASE, Note, Sleep};
use bailey_api::{Build, BuildResult};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use kube::api::Patch;
use serde_json::json;

use crate::forge::Forge;
use crate::world::{Scene, World, eventually, pass};

fn world(after_seconds: u32) -> World {
    let mut world = World::new();
    world.settings.hibernate_after_seconds = Some(after_seconds);
    world
}

async fn note(scene: &Scene) -> Note {
    let lease = scene.api::<Lease>().get_opt(LEASE).await.unwrap();
    lease.map(|lease| Note::of(lease.annotations())).unwrap_or_default()
}

async fn sleep_after(scene: &Scene, earlier: Option<Sleep>) -> Sleep {
    let probe = async || note(scene).await.sleep.filter(|sleep| Some(*sleep) != earlier).ok_or("awake");
    eventually("a sleep", probe).await
}

async fn ring(scene: &Scene, bell: Bell) {
    scene.api::<Lease>().patch(LEASE, &Default::default(), &Patch::Merge(bell.patch())).await.unwrap();
}

fn at(time: &str) -> Timestamp {
    format!("2030-01-07T{time}Z").parse().unwrap()
}

#[test]
fn it_sleeps_once_its_builds_are_long_over_and_until_the_next_schedule() {
    let mut world = world(120);
    let sleep = world.life(async |scene| {
        scene.pipeline("app", json!({"script": "sleep 300", "triggers": {"cron": "0 12 * * *"}})).await;
        scene.submit("long", "app").await;
        pass(300 + 110).await;
        assert_eq!(note(scene).await.sleep, None);
        sleep_after(scene, None).await
    });
    assert_eq!(sleep.until, Some(at("12:00:00")));

    world.now = at("12:00:03");
    world.life(async |scene| {
        pass(400).await;
        assert_eq!((note(scene).await.sleep, scene.builds_of("app").await.len()), (None, 2));
        assert_eq!(
            sleep_after(scene, None).await.until,
            Some(at("12:00:00") + SignedDuration::from_hours(24))
        );
    });
}

#[test]
fn a_member_keeps_it_awake_and_a_stranger_does_not() {
    world(60).life(async |scene| {
        for (user, is_awake) in [("viewer", true), ("", false)] {
            for _ in 0..3 {
                scene.call(user, "GET /").await;
                scene.call("", "POST /github-webhook/").await;
                pass(40).await;
            }
            assert_eq!(note(scene).await.sleep.is_none(), is_awake, "{user}");
        }
    });
}

#[test]
fn whatever_comes_before_it_is_stopped_calls_the_sleep_off() {
    world(60).life(async |scene| {
        scene.pipeline("app", json!({"script": "sleep 5"})).await;
        sleep_after(scene, None).await;
        // By the time of the answer, a successor would know to look for what the request has begun.
        scene.page("/").await;
        assert_eq!(note(scene).await, Note { missed: true, ..Note::default() });

        sleep_after(scene, None).await;
        scene.submit("late", "app").await;
        pass(2).await;
        assert_eq!(note(scene).await, Note::default());

        let sleep = sleep_after(scene, None).await;
        ring(scene, Bell::Called).await;
        assert!(sleep_after(scene, Some(sleep)).await.since.duration_since(sleep.since).as_secs() >= 60);
    });
}

#[test]
fn false_alarms_add_up_across_restarts_until_a_member_comes() {
    let mut world = world(60);
    let mut sleep = None;
    for (user, false_alarms) in [("", 0), ("", 1), ("", 2), ("viewer", 0)] {
        sleep = world.life(async |scene| {
            scene.call(user, "GET /").await;
            let sleep = sleep_after(scene, sleep).await;
            ring(scene, Bell::Knocked).await;
            Some(sleep)
        });
        assert_eq!(sleep.unwrap().false_alarms, false_alarms);
    }
}

#[test]
fn builds_that_wait_let_it_sleep_until_their_first_timer() {
    let script = "options { disableConcurrentBuilds(); timeout(time: 2, unit: 'HOURS') }";
    let script =
        format!("pipeline {{ agent none; {script}; stages {{ stage('a') {{ steps {{ input 'Go?' }} }} }} }}");
    let mut world = world(1);
    world.native_life(1 << 30, async |scene| {
        scene.pipeline("app", json!({"script": script})).await;
        scene.submit("asking", "app").await;
        let started = scene.until("asking", |status| !status.inputs.is_empty()).await.start_time.unwrap().0;
        scene.submit("queued", "app").await;
        scene.until("queued", |status| status.message.is_some()).await;
        let until = sleep_after(scene, None).await.until.unwrap();
        assert_eq!(until.duration_since(started).as_mins(), 120);
    });
    world.native_life(1 << 30, async |scene| {
        scene.change::<Build>("queued", json!({"abort": true})).await;
        let id = scene.status("asking").await.inputs.remove(0).id;
        scene.call("admin", &format!("POST /job/app/1/input/{id}/proceedEmpty")).await;
        assert_eq!(scene.result("asking").await.0, BuildResult::Success);
    });
}

#[test]
fn waking_brings_no_poll_forward_unless_a_hook_was_missed() {
    // The forge outlives each controller.
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let (forge, mut world) = (runtime.block_on(Forge::start()), world(1));
    forge.push("app", "main", "Start", &[("Jenkinsfile", "echo 'built'")]);
    let first = world.native_life(1 << 30, async |scene| {
        // It is due once in four years.
        let triggers = json!({"pollSCM": "0 0 29 2 *"});
        scene.pipeline("app", json!({"git": {"url": forge.url("app")}, "triggers": triggers})).await;
        scene.submit("first", "app").await;
        scene.result("first").await;
        let sleep = sleep_after(scene, None).await;
        assert_eq!(sleep.until.unwrap().strftime("%m-%d %R").to_string(), "02-29 00:00");
        (sleep, scene.builds_of("app").await.len())
    });
    forge.push("app", "main", "Change", &[("file", "1")]);
    world.native_life(1 << 30, async |scene| {
        sleep_after(scene, Some(first.0)).await;
        assert_eq!(scene.builds_of("app").await.len(), first.1);
        ring(scene, Bell::Missed).await;
    });
    // Without a secret it takes no hooks, so it has missed none.
    world.native_life(1 << 30, async |scene| {
        let earlier = note(scene).await.sleep;
        sleep_after(scene, earlier).await;
        assert_eq!(scene.builds_of("app").await.len(), first.1);
        scene.add_credential("git-hook", "shared").await;
        ring(scene, Bell::Missed).await;
    });
    world.native_life(1 << 30, async |scene| {
        let more =
            async || (scene.builds_of("app").await.len() == first.1 + 1).then_some(()).ok_or("no build");
        eventually("the hook's build", more).await;
    });
}
