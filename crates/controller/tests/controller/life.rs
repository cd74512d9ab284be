//! The queue, and a build from its arrival to its result.

use bailey_api::BuildPhase::{Finished, Queued, Running};
use bailey_api::{Build, BuildResult, Pipeline, Team};
use serde_json::json;

use crate::world::{World, pass};

#[test]
fn builds_are_numbered_and_started_in_order_within_the_teams_limit() {
    World::new().life(async |scene| {
        scene.create::<Team>("team", json!({"maxConcurrentBuilds": 2})).await;
        scene.pipeline("app", json!({"script": "sleep 60"})).await;
        let names = ["z", "y", "x"];
        for name in names {
            scene.submit(name, "app").await;
        }
        for (seconds, phases) in [(30, [Running, Running, Queued]), (60, [Finished, Finished, Running])] {
            pass(seconds).await;
            for (number, (name, phase)) in (1..).zip(names.iter().zip(phases)) {
                let status = scene.status(name).await;
                assert_eq!((status.number, status.phase), (Some(number), phase), "{name}");
            }
        }
    });
}

#[test]
fn a_job_whose_builds_take_turns_holds_up_no_other() {
    World::new().life(async |scene| {
        scene.pipeline("deploy", json!({"script": "sleep 60", "disableConcurrentBuilds": true})).await;
        scene.pipeline("test", json!({"script": "sleep 1"})).await;
        for (name, pipeline) in [("first", "deploy"), ("second", "deploy"), ("other", "test")] {
            scene.submit(name, pipeline).await;
        }
        assert_eq!(scene.result("other").await.0, BuildResult::Success);
        assert!(scene.status("second").await.message.unwrap().contains("disables concurrent builds"));
    });
}

#[test]
fn a_result_reaches_the_build_its_log_and_its_pipeline() {
    World::new().life(async |scene| {
        scene.pipeline("app", json!({"script": "echo 'compiling'\nerror 'no compiler'"})).await;
        scene.submit("a", "app").await;
        assert_eq!(scene.result("a").await, (BuildResult::Failure, "no compiler".into()));
        let log = scene.page("/job/app/1/consoleText").await;
        assert!(log.ends_with("\ncompiling\nERROR: no compiler\nFinished: FAILURE\n"), "{log}");
        let last = scene.api::<Pipeline>().get("app").await.unwrap().status.unwrap().last_build.unwrap();
        assert_eq!((last.number, last.result), (1, BuildResult::Failure));
    });
}

#[test]
fn an_abort_and_a_deletion_end_a_build_whether_it_runs_or_waits_and_while_the_controller_is_down() {
    let mut world = World::new();
    world.life(async |scene| {
        scene.create::<Team>("team", json!({"maxConcurrentBuilds": 2})).await;
        scene.pipeline("app", json!({"script": "sleep 3000"})).await;
        for name in ["a", "b", "c", "d"] {
            scene.submit(name, "app").await;
        }
        pass(5).await;
        scene.change::<Build>("c", json!({"abort": true})).await;
        assert_eq!(scene.result("c").await.0, BuildResult::Aborted);
        // The controller is killed before it sees these.
        scene.change::<Build>("a", json!({"abort": true})).await;
        for name in ["b", "d"] {
            scene.api::<Build>().delete(name, &Default::default()).await.unwrap();
        }
    });
    world.life(async |scene| {
        pass(5).await;
        let builds = scene.json("/job/app/api/json?tree=builds[result]").await;
        assert!(
            builds["builds"].as_array().unwrap().iter().map(|it| &it["result"]).eq(["ABORTED"; 4]),
            "{builds}"
        );
    });
}

#[test]
fn the_teams_time_limit_counts_from_the_first_start() {
    let mut world = World::new();
    world.life(async |scene| {
        scene.create::<Team>("team", json!({"buildTimeoutSeconds": 600})).await;
        scene.create::<Build>("a", json!({"script": "sleep 3000"})).await;
        pass(500).await;
    });
    world.life(async |scene| {
        pass(90).await;
        assert_eq!(scene.status("a").await.phase, Running);
        pass(20).await;
        assert!(scene.status("a").await.message.unwrap().starts_with("Timed out after 600 s"));
    });
}

#[test]
fn a_full_queue_refuses_people_and_keeps_a_triggers_build_until_there_is_room() {
    World::new().life(async |scene| {
        scene.create::<Team>("team", json!({"maxConcurrentBuilds": 1})).await;
        scene.pipeline("app", json!({"script": "sleep 3000"})).await;
        for number in 0..=bailey_api::queue::LIMIT {
            scene.submit(&format!("app-{number}"), "app").await;
        }
        pass(5).await;
        scene.pipeline("nightly", json!({"script": "sleep 1", "triggers": {"cron": "* * * * *"}})).await;
        pass(150).await;
        let (status, reason) = scene.call("admin", "POST /job/app/build").await;
        assert!(status == 429 && reason.contains("at its limit of 1000 builds"), "{status} {reason}");
        let is_full = || scene.server.versions("team-ci/leases").pop().unwrap()["metadata"]["annotations"]["bailey.ci/queue-full"] == "true";
        assert!(is_full() && scene.builds_of("nightly").await.is_empty());

        for name in ["app-7", "app-8"] {
            scene.change::<Build>(name, json!({"abort": true})).await;
        }
        pass(20).await;
        assert!(!is_full());
        assert_eq!(scene.builds_of("nightly").await.len(), 1);
    });
}
