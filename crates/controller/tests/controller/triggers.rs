//! Builds that start by themselves.

use bailey_api::{Build, Origin, Pipeline};
use serde_json::json;

use crate::world::{World, pass};

#[test]
fn a_schedule_fires_when_it_is_due_and_once_for_all_that_was_missed() {
    let mut world = World::new();
    world.life(async |scene| {
        scene.pipeline("app", json!({"script": "sleep 1", "triggers": {"cron": "*/10 * * * *"}})).await;
        pass(25 * 60).await;
        let started = scene.builds_of("app").await.into_iter().map(|build| {
            assert_eq!(build.origin(), Some(Origin::Timer));
            build.status.unwrap().start_time.unwrap().0.to_string()
        });
        assert_eq!(Vec::from_iter(started), ["2030-01-07T09:10:00Z", "2030-01-07T09:20:00Z"]);
    });
    world.now += jiff::SignedDuration::from_hours(50);
    world.life(async |scene| {
        pass(60).await;
        assert_eq!(scene.builds_of("app").await.len(), 3);
    });
}

#[test]
fn a_disabled_pipeline_has_no_triggers() {
    World::new().life(async |scene| {
        scene
            .pipeline(
                "app",
                json!({"script": "sleep 1", "triggers": {"cron": "* * * * *"}, "disabled": true}),
            )
            .await;
        pass(300).await;
        assert!(scene.builds_of("app").await.is_empty());
    });
}

#[test]
fn only_a_success_starts_the_job_downstream_and_a_loop_is_cut() {
    World::new().life(async |scene| {
        let after = |names| json!({"script": "sleep 1", "triggers": {"upstream": {"pipelines": names}}});
        scene.pipeline("bad", json!({"script": "error 'no'"})).await;
        scene.pipeline("a", after(["b", "bad"])).await;
        scene.pipeline("b", after(["a", "bad"])).await;
        pass(1).await;
        scene.submit("failing", "bad").await;
        scene.submit("first", "a").await;
        pass(60).await;
        let origins = async |name| Vec::from_iter(scene.builds_of(name).await.iter().map(Build::origin));
        assert_eq!(origins("a").await, [None]);
        assert_eq!(
            origins("b").await,
            [Some(Origin::Upstream { pipeline: "a".into(), number: 1, depth: 0 })]
        );
        let conditions = scene.api::<Pipeline>().get("a").await.unwrap().status.unwrap().conditions;
        assert!(conditions.iter().any(|it| it.reason == "ChainCut"), "{conditions:?}");
    });
}
