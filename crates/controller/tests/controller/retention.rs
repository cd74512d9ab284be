//! How much history stays in the cluster and on the volume.

use bailey_api::{Build, Pipeline};
use serde_json::json;

use crate::world::{World, pass};

#[test]
fn old_builds_go_and_the_last_good_one_stays() {
    World::new().life(async |scene| {
        scene.pipeline("app", json!({"script": "sleep 1", "retention": {"builds": 2}})).await;
        for number in 1..=5 {
            scene.submit(&format!("app-{number}"), "app").await;
            scene.result(&format!("app-{number}")).await;
            scene.change::<Pipeline>("app", json!({"script": "error 'broken'"})).await;
        }
        pass(60).await;
        let listed = scene.json("/job/app/api/json?tree=builds[number]").await;
        assert!(
            listed["builds"].as_array().unwrap().iter().map(|it| &it["number"]).eq(&[5, 4, 1]),
            "{listed}"
        );
        assert!(scene.builds_of("app").await.iter().filter_map(Build::number).eq([1, 4, 5]));
    });
}

#[test]
fn etcd_holds_twenty_finished_builds_of_a_job_and_five_hundred_of_an_instance() {
    World::new().life(async |scene| {
        for job in 0..26 {
            let name = format!("job-{job}");
            scene.pipeline(&name, json!({"script": "sleep 1"})).await;
            for number in 0..21 {
                scene.submit(&format!("{name}-{number}"), &name).await;
            }
            pass(10).await;
        }
        pass(60).await;
        assert_eq!(scene.api::<Build>().list(&Default::default()).await.unwrap().items.len(), 500);
        assert_eq!([scene.builds_of("job-0").await.len(), scene.builds_of("job-25").await.len()], [0, 20]);
        assert_eq!(scene.json("/job/job-0/1/api/json").await["result"], "SUCCESS");
    });
}
