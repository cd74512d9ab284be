//! The pages and the APIs.

use bailey_api::BuildResult;
use serde_json::json;

use crate::world::{World, pass};

#[test]
fn each_route_asks_for_its_role() {
    World::new().life(async |scene| {
        scene.pipeline("app", json!({"script": "sleep 3000"})).await;
        scene.submit("a", "app").await;
        pass(1).await;
        for (request, of_viewer, of_admin) in [
            ("GET /", 200, 200),
            ("GET /job/app/", 200, 200),
            ("GET /job/app/1/", 200, 200),
            ("GET /job/app/1/console", 200, 200),
            ("GET /job/app/api/json", 200, 200),
            ("GET /job/app/badge/icon", 200, 200),
            ("GET /api/v1/builds/a/log", 200, 200),
            ("GET /job/app/9/", 404, 404),
            ("GET /api/v1/backup/check", 403, 200),
            ("POST /job/app/build", 403, 201),
            ("POST /job/app/1/stop", 403, 302),
            ("POST /job/app/disable", 403, 302),
        ] {
            for (user, expected) in [("", 401), ("stranger", 403), ("viewer", of_viewer), ("admin", of_admin)]
            {
                let (status, body) = scene.call(user, request).await;
                assert_eq!(status, expected, "{request} as '{user}': {body}");
            }
        }
        assert_eq!(scene.result("a").await, (BuildResult::Aborted, "Aborted by admin".into()));
    });
}

#[test]
fn a_build_is_started_with_declared_values_only() {
    World::new().life(async |scene| {
        let parameters = json!([{"name": "TO", "type": "Choice", "choices": ["test", "live"]}, {"name": "KEY", "type": "Password"}]);
        scene.pipeline("app", json!({"script": "sleep 1", "parameters": parameters})).await;
        pass(1).await;
        let (status, reason) = scene.call("admin", "POST /job/app/buildWithParameters?TO=moon").await;
        assert!(status == 400 && reason.contains("must be one of: test, live"), "{reason}");
        assert_eq!(scene.call("admin", "POST /job/app/buildWithParameters?TO=live&KEY=hunter2").await.0, 201);
        let [build] = &scene.builds_of("app").await[..] else { panic!("there is not one build") };
        assert_eq!((&*build.spec.parameters["TO"], build.submitted_by()), ("live", Some("admin")));
        assert!(!json!(build).to_string().contains("hunter2"));
    });
}

#[test]
fn a_test_report_is_queried_and_paged() {
    World::new().life(async |scene| {
        scene.pipeline("app", json!({"script": "junit 4400"})).await;
        scene.submit("a", "app").await;
        scene.result("a").await;
        let query = async |tree: &str| scene.json(&format!("/job/app/1/testReport/api/json{tree}")).await;
        let class = "hudson.tasks.junit.TestResult";
        assert_eq!(
            query("?tree=failCount,duration").await,
            json!({"_class": class, "failCount": 4, "duration": 2200.0})
        );
        let some = query("?tree=suites[name,duration,cases[name]%7B1,3%7D]%7B1%7D").await;
        let second =
            json!({"name": "second", "duration": 1100.0, "cases": [{"name": "t2201"}, {"name": "t2202"}]});
        assert_eq!(some, json!({"_class": class, "suites": [second]}));
        let all = query("").await;
        assert_eq!(
            (&all["passCount"], all["suites"][1]["cases"].as_array().unwrap().len()),
            (&json!(4396), 2200)
        );
        assert_eq!(all["suites"][0]["cases"][999]["errorDetails"], "no");

        let first = scene.page("/job/app/1/testReport/").await;
        assert!(
            first.contains("?class=C01999")
                && !first.contains("?class=C02000")
                && first.contains("?after=C01999")
        );
        let last = scene.page("/job/app/1/testReport/?after=C01999").await;
        assert!(
            last.contains("?class=C02199") && !last.contains("?class=C01999") && !last.contains("?after=")
        );
        let one = scene.page("/job/app/1/testReport/?class=C00499").await;
        assert!(one.contains("t998") && one.contains("1 failed test") && !one.contains("t1000"));
    });
}
