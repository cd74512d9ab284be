//! Restarts and replays, with real Git.

use axum::http::StatusCode;
use bailey_api::{Build, BuildResult, Pipeline, Team};
use serde_json::{Value, json};

use crate::merges::{CHECK, define, forge};
use crate::world::{Scene, World, eventually};

const JENKINSFILE: &str = "@Library('tools') _
pipeline { agent none
    parameters { string(name: 'TO', defaultValue: 'test'); password(name: 'KEY') }
    stages {
        stage('Build') { steps { echo 'building' } }
        stage('Ship') { steps { ship(\"${readTrusted('has')} to ${params.TO} with ${params.KEY.size()}\") } }
} }";

async fn run(scene: &Scene, name: &str, spec: Value) -> (BuildResult, String, String) {
    scene.create::<Build>(name, spec).await;
    let (result, reason) = scene.result(name).await;
    (result, reason, scene.page(&format!("/api/v1/builds/{name}/log")).await)
}

#[test]
fn a_rerun_has_the_same_commits_and_parameters_whatever_has_changed_since() {
    World::new().native_life(1 << 30, async |scene| {
        let forge = forge(scene).await;
        forge.push(
            "tools",
            "main",
            "Ship",
            &[("vars/ship.groovy", "def call(text) {\n  echo \"old ships $text\"\n}\n")],
        );
        let tools = json!({"url": forge.url("tools"), "defaultVersion": "main"});
        scene.create::<Team>("team", json!({"libraries": {"tools": tools}})).await;
        let commit = forge.push("app", "main", "Build", &[("Jenkinsfile", JENKINSFILE), ("has", "one")]);
        scene.pipeline("app", json!({"git": {"url": forge.url("app")}})).await;
        let first =
            run(scene, "first", json!({"pipeline": "app", "parameters": {"TO": "live", "KEY": "hunter2"}}))
                .await;
        assert!(first.2.contains("old ships one to live with 7"), "{first:?}");

        forge.push("tools", "main", "Change", &[("vars/ship.groovy", "def call(text) { echo 'new' }")]);
        forge.push(
            "app",
            "main",
            "Change",
            &[("Jenkinsfile", "properties([parameters([string(name: 'NEW')])])"), ("has", "two")],
        );
        run(scene, "second", json!({"pipeline": "app"})).await;

        let (result, _, log) =
            run(scene, "restart", json!({"pipeline": "app", "restart": {"build": 1, "stage": "Ship"}})).await;
        assert!(result == BuildResult::Success && log.contains("old ships one to live with 7"), "{log}");
        assert!(log.contains("Restarted from build #1, stage Ship\n") && !log.contains("building"), "{log}");
        assert_eq!(scene.status("restart").await.commit, Some(commit));
        assert!(!scene.page("/api/v1/builds/restart").await.contains("hunter2"));

        let files = json!({"tools/vars/ship.groovy": "def call(text) {\n  echo \"edit ships $text\"\n}\n"});
        let replay =
            json!({"build": 3, "script": JENKINSFILE.replace("building", "trying"), "libraryFiles": files});
        let (_, _, log) = run(scene, "replay", json!({"pipeline": "app", "replay": replay})).await;
        assert!(
            log.contains("Replayed #3\n")
                && log.contains("trying")
                && log.contains("edit ships one to live with 7"),
            "{log}"
        );
        let (_, _, log) = run(scene, "twice", json!({"pipeline": "app", "replay": {"build": 4}})).await;
        assert!(log.contains("trying") && log.contains("edit ships"), "{log}");
        let edits = scene.page("/job/app/5/edits").await;
        assert!(
            edits.contains("<del>-  echo &quot;old ships") && edits.contains("echo 'trying' } }</ins>"),
            "{edits}"
        );

        let declared = scene.api::<Pipeline>().get("app").await.unwrap().declared_parameters();
        assert_eq!(Vec::from_iter(declared.into_iter().map(|it| it.name)), ["NEW"]);

        for (name, rerun, reason) in [
            (
                "of-replay",
                json!({"restart": {"build": 4, "stage": "Ship"}}),
                "app #4 cannot be restarted: it is a replay",
            ),
            ("of-nothing", json!({"restart": {"build": 99, "stage": "Ship"}}), "there is no such build"),
            (
                "of-library",
                json!({"replay": {"build": 1, "libraryFiles": {"tool/vars/a.groovy": ""}}}),
                "it loaded no library 'tool'; it loaded: tools",
            ),
            (
                "with-values",
                json!({"replay": {"build": 1}, "parameters": {"TO": "x"}}),
                "spec.parameters: must be left out",
            ),
        ] {
            let mut spec = json!({"pipeline": "app"});
            json_patch::merge(&mut spec, &rerun);
            let (result, given, _) = run(scene, name, spec).await;
            assert!(result == BuildResult::Failure && given.contains(reason), "{name}: {given}");
        }
    });
}

#[test]
fn a_restart_posts_its_status_on_the_same_merge_and_a_replay_posts_none() {
    let script = "pipeline { agent none; stages { stage('Test') { steps { script {
        echo \"merged with ${readTrusted('has')}\"
        if (!currentBuild.getBuildCauses().any { it._class.endsWith('RestartDeclarativePipelineCause') }) error 'flake'
    } } } } }";
    World::new().native_life(1 << 30, async |scene| {
        let forge = forge(scene).await;
        let head = forge.push("app", "fix", "Fix", &[("Jenkinsfile", script)]);
        forge.push("app", "main", "Move on", &[("has", "a then")]);
        forge.open_request("fix", "main");
        define(scene, &forge, "app", json!({})).await;
        forge.shows(&head, CHECK, "failure: Build #1").await;
        forge.push("app", "main", "Move on", &[("has", "a now")]);

        let replay = json!({"build": 1, "script": "githubNotify status: 'SUCCESS', context: 'lint'"});
        let (result, _, log) =
            run(scene, "replay", json!({"pipeline": "app", "branch": "PR-1", "replay": replay})).await;
        assert!(
            result == BuildResult::Success && log.contains("Not sent from a replay: the check lint"),
            "{log}"
        );

        let restart = json!({"pipeline": "app", "branch": "PR-1", "restart": {"build": 1, "stage": "Test"}});
        assert!(run(scene, "restart", restart).await.2.contains("merged with a then"));
        forge.shows(&head, CHECK, "success: Build #3").await;
        assert!(forge.states(&head, CHECK).iter().all(|state| !state.contains("#2")));
        assert!(forge.states(&head, "lint").is_empty());

        eventually("the branch's result in the status", async || {
            let status = scene.api::<Pipeline>().get("app").await.unwrap().status.unwrap();
            let last =
                status.branches.iter().find(|it| it.name == "PR-1").and_then(|it| it.last_build.clone());
            last.filter(|last| last.number == 3).ok_or(status)
        })
        .await;
    });
}

#[test]
fn a_rerun_outlasts_the_controller_and_the_build_that_it_repeats() {
    let script = "pipeline { agent none; parameters { password(name: 'KEY') }
        stages { stage('Ship') { steps { input 'Go?'; echo \"key of ${params.KEY.size()}\" } } } }";
    let mut world = World::new();
    world.native_life(1 << 30, async |scene| {
        scene.pipeline("app", json!({"script": script})).await;
        scene.create::<Build>("first", json!({"pipeline": "app", "parameters": {"KEY": "hunter2"}})).await;
        scene.until("first", |status| !status.inputs.is_empty()).await;
        scene.change::<Build>("first", json!({"abort": true})).await;
        scene.result("first").await;
        scene
            .create::<Build>("again", json!({"pipeline": "app", "restart": {"build": 1, "stage": "Ship"}}))
            .await;
        scene.until("again", |status| !status.inputs.is_empty()).await;
        eventually("the deletion", async || {
            let answer = scene.call("admin", "POST /job/app/1/doDelete").await;
            if answer.0.is_client_error() { Err(answer) } else { Ok(()) }
        })
        .await;
    });
    world.native_life(1 << 30, async |scene| {
        scene.call("admin", "POST /job/app/2/input/input-1/proceedEmpty").await;
        assert_eq!(scene.result("again").await.0, BuildResult::Success);
        assert!(scene.page("/job/app/2/consoleText").await.contains("key of 7"));
        assert!(scene.page("/job/app/2/").await.contains("<strong>Go?</strong>"));
    });
}

#[test]
fn the_pages_let_a_developer_restart_and_only_a_job_admin_replay() {
    let script = "pipeline { agent none; stages {\nstage('A') { steps { error 'no' } }\nstage('B') { steps { echo 'b' } } } }";
    World::new().native_life(1 << 30, async |scene| {
        scene.pipeline("app", json!({"script": script})).await;
        run(scene, "first", json!({"pipeline": "app"})).await;
        let says = async |user, request, fields: &[(&str, &str)], status: StatusCode, text: &str| {
            let answer = scene.browse(user, request, fields).await;
            assert!(answer.0 == status && answer.1.contains(text), "{user} {request}: {answer:?}");
        };
        for (user, offers) in
            [("viewer", [false, false]), ("developer", [true, false]), ("admin", [true, true])]
        {
            let page = scene.browse(user, "GET /job/app/1/", &[]).await.1;
            assert_eq!(["restart?stage=A", "1/replay"].map(|link| page.contains(link)), offers, "{user}");
            assert!(!page.contains("restart?stage=B"));
        }
        let once = [("once", "1")];
        says(
            "viewer",
            "POST /job/app/1/restart?stage=A",
            &once,
            StatusCode::FORBIDDEN,
            "may not create builds",
        )
        .await;
        says(
            "developer",
            "POST /job/app/1/restart?stage=B",
            &once,
            StatusCode::CONFLICT,
            "Back to the build",
        )
        .await;
        for _click in 0..2 {
            says("developer", "POST /job/app/1/restart?stage=A", &once, StatusCode::SEE_OTHER, "/job/app/2/")
                .await;
        }
        for request in ["GET /job/app/1/replay", "POST /job/app/1/replay"] {
            says(
                "developer",
                request,
                &[("run", "true")],
                StatusCode::FORBIDDEN,
                "may not replay a build or run a script",
            )
            .await;
        }
        let (wrong, right) =
            (script.replace("error", "eror"), script.replace("error", "echo").replace('\n', "\r\n"));
        let refused = StatusCode::UNPROCESSABLE_ENTITY;
        says(
            "admin",
            "POST /job/app/1/replay",
            &[("script", &wrong), ("run", "true")],
            refused,
            "did you mean `error`?",
        )
        .await;
        says(
            "admin",
            "POST /job/app/1/replay",
            &[("script", &right)],
            StatusCode::OK,
            "<ins>+stage('A') { steps { echo",
        )
        .await;
        says(
            "admin",
            "POST /job/app/1/replay",
            &[("script", &right), ("run", "true")],
            StatusCode::SEE_OTHER,
            "/job/app/3/",
        )
        .await;
    });
}
