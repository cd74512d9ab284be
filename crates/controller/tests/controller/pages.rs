//! What the pages say of jobs and branches, and at addresses that people mistype or bring from Jenkins.

use axum::http::StatusCode;
use bailey_api::Pipeline;
use serde_json::json;

use crate::merges::{CHECK, define, forge};
use crate::world::{Scene, World, eventually};

async fn shows(scene: &Scene, path: &str, text: &str) {
    eventually(&format!("{text:?} at {path}"), async || {
        let (_, page) = scene.call("viewer", &format!("GET {path}")).await;
        if page.contains(text) { Ok(()) } else { Err(page) }
    })
    .await;
}

#[test]
fn no_address_is_a_dead_end() {
    World::new().native_life(1 << 30, async |scene| {
        let spec =
            json!({"script": "echo 'a'; error 'no'", "fullName": "Shop/Cart", "description": "Baskets"});
        scene.pipeline("app", spec).await;
        scene.submit("first", "app").await;
        scene.result("first").await;
        for (request, status, text) in [
            ("GET /job/app/1/consoleFull", 303, "/job/app/1/console?from=1"),
            ("GET /job/app/build?delay=0sec", 303, "/job/app/start"),
            ("GET /job/app/1/artifact", 200, "No artifacts"),
            ("GET /job/app/changes", 200, "Changes of app"),
            ("GET /job/app/1/console?line=abc", 400, "'abc' is not a value that line can have"),
            ("GET /job/app/?before=abc", 400, "Back to the job"),
            ("GET /job/app/1/console?line=900", 200, "There is no line 900"),
            ("GET /job/app/1/abort", 405, "use its button or a POST"),
            ("GET /job/app/1/testReport/a/B/c/", 404, "has no such test"),
            ("GET /job/app/badge/text?build=lastFaild", 400, "build must be a number"),
            ("GET /job/app/", 200, "Last failure #1"),
            ("GET /job/app/?result=FAILURE", 200, "/job/app/1/"),
            ("GET /job/app/?result=SUCCESS", 200, "No such builds"),
            ("GET /?q=APP", 200, "Shop/Cart"),
            ("GET /?q=basket", 200, "Shop/Cart"),
        ] {
            let answer = scene.browse("developer", request, &[]).await;
            assert!(answer.0 == status && answer.1.contains(text), "{request}: {answer:?}");
        }
        assert_eq!(scene.call("admin", "GET /job/app/build").await.0, StatusCode::METHOD_NOT_ALLOWED);
        scene.api::<Pipeline>().delete("app", &Default::default()).await.unwrap();
        shows(scene, "/job/app/", "This Pipeline has been deleted").await;
    });
}

#[test]
fn a_multibranch_pipeline_says_why_it_has_no_branches_and_when_it_looks() {
    World::new().native_life(1 << 30, async |scene| {
        let forge = forge(scene).await;
        define(scene, &forge, "path", json!({"git": {"path": "ci/Jenkinsfile"}})).await;
        shows(
            scene,
            "/job/path/",
            "No branch has a file ci/Jenkinsfile; push one, or correct spec.git.path.",
        )
        .await;
        define(scene, &forge, "pattern", json!({"multibranch": {"branches": ["release/*"]}})).await;
        shows(scene, "/job/pattern/", "match none of the repository's branches, which include: main.").await;
        shows(scene, "/job/pattern/", "Scanned <time").await;
        shows(scene, "/job/pattern/", "Next scan <time").await;
    });
}

#[test]
fn the_default_branch_stands_for_its_pipeline_and_a_pull_request_keeps_its_facts() {
    World::new().native_life(1 << 30, async |scene| {
        let forge = forge(scene).await;
        forge.push("app", "trunk", "Break", &[("Jenkinsfile", "error 'no'")]);
        std::fs::write(forge.path("app").join(".git/HEAD"), "ref: refs/heads/trunk\n").unwrap();
        let head = forge.push("app", "fix", "Fix", &[]);
        forge.open_request("fix", "main");
        define(scene, &forge, "app", json!({"multibranch": {"branches": ["main", "trunk"]}})).await;
        shows(scene, "/job/app/badge/text", "failing").await;
        shows(scene, "/", "href=\"/job/app/job/trunk/1/\"").await;

        forge.shows(&head, CHECK, "success").await;
        forge.requests.lock()[0] = None;
        scene.scan("pipelines/app").await;
        shows(scene, "/job/app/job/PR-1/", "is no longer built").await;
        for page in ["/job/app/job/PR-1/", "/job/app/job/PR-1/1/"] {
            shows(scene, page, "<code>fix</code> into <code>main</code>").await;
        }
    });
}
