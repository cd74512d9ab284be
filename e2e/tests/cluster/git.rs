//! Pipelines that live in Git, on a real Gitea: checkouts, libraries, hooks, pull requests and statuses.

use bailey_api::{Build, BuildResult, Pipeline};
use bailey_e2e::{Gitea, TestInstance, eventually, jenkinsfile, until};
use kube::ResourceExt;
use serde_json::json;

async fn wait_for_readiness(team: &TestInstance, name: &str, text: &str) {
    until(&format!("Pipeline {name} to say '{text}'"), async || {
        let query = format!("get pipeline {name} -o jsonpath={{.status.conditions[0].message}}");
        team.developer.kubectl(query).await.stdout.contains(text)
    })
    .await;
}

async fn builds(team: &TestInstance) -> Vec<Build> {
    team.developer.api::<Build>().list(&Default::default()).await.unwrap().items
}

/// The log of the build of a commit as one branch, once it has succeeded.
async fn built(team: &TestInstance, branch: &str, commit: &str) -> String {
    let build = eventually(&format!("a build of {branch} at {commit}"), async || {
        builds(team).await.into_iter().find(|build| {
            build.spec.branch.as_deref() == Some(branch)
                && build.origin().is_some_and(|it| it.commit() == Some(commit))
        })
    })
    .await;
    let log = team.log(&build.name_any()).await;
    assert_eq!(team.finished(&build.name_any()).await.result(), Some(BuildResult::Success), "{log}");
    log
}

async fn wait_for_status(gitea: &Gitea, commit: &str, context: &str) {
    until(&format!("status {context} on {commit}"), async || {
        let statuses = gitea.api("owner", &format!("repos/owner/app/commits/{commit}/statuses"), None).await;
        let states = statuses.as_array().into_iter().flatten().filter(|it| it["context"] == context);
        let states: Vec<_> = states.map(|status| &status["status"]).collect();
        states.contains(&&json!("pending")) && states.contains(&&json!("success"))
    })
    .await;
}

#[tokio::test]
async fn a_private_repository_is_built_over_http_and_ssh_with_a_library() {
    let (gitea, team) = Gitea::with_team("git").await;
    let steps = r#"greet 'world'
        sh 'cat message; echo "at $(git rev-parse HEAD)"'
        script { for (set in currentBuild.changeSets) { for (item in set.items) { echo "change: ${item.msg} ${item.affectedPaths}" } } }"#;
    let script = format!("@Library('tools') _\n{}", jenkinsfile("any", steps));
    gitea.create_repository("app", true).await;
    gitea.create_repository("tools", true).await;
    gitea
        .push(
            "owner",
            "tools",
            "main",
            "Greet",
            &[("vars/greet.groovy", "def call(who) { echo \"hello $who\" }")],
        )
        .await;
    let first = gitea
        .push("owner", "app", "main", "Start", &[("ci/Jenkinsfile", &script), ("message", "one\n")])
        .await;
    // A tag that is named like the library's branch must not take its place.
    gitea
        .push("owner", "tools", "rogue", "Rogue", &[("vars/greet.groovy", "def call(who) { error 'rogue' }")])
        .await;
    gitea.in_clone("owner", "tools", "git push -q origin origin/rogue:refs/tags/main", &[]).await;
    let libraries =
        json!({"tools": {"url": gitea.url("tools"), "credentialsId": "gitea", "defaultVersion": "main"}});
    team.configure(json!({"libraries": libraries})).await;

    team.define_with("app", json!({"git": {"url": gitea.url("app"), "path": "ci/Jenkinsfile"}})).await;
    wait_for_readiness(&team, "app", "check the address, or set credentialsId").await;
    team.define_with(
        "app",
        json!({"git": {"url": gitea.url("app"), "path": "ci/Jenkinsfile", "credentialsId": "gitea"}}),
    )
    .await;
    team.developer
        .bailey("build app")
        .await
        .succeeded()
        .printed("hello world")
        .printed(&format!("at {first}"));
    let second = gitea.push("owner", "app", "main", "Say two", &[("message", "two\n")]).await;
    let build = team.developer.bailey("build app").await;
    build.succeeded().printed(&format!("at {second}")).printed("change: Say two [message]");

    let (known_hosts, url) = ([gitea.add_key(&team).await], gitea.ssh_url("app"));
    team.define_with("ssh", json!({"git": {"url": url, "path": "ci/Jenkinsfile", "credentialsId": "key"}}))
        .await;
    let refused = team.developer.bailey("build ssh").await;
    assert!(!refused.is_success());
    refused.printed("Host key verification failed").printed("spec.knownHosts");
    team.configure(json!({"libraries": libraries, "knownHosts": known_hosts})).await;
    team.developer.bailey("build ssh").await.succeeded().printed(&format!("at {second}"));

    // A poll that `notifyCommit` asks for builds a new commit once, and only with the token.
    team.add_credential("git-hook", json!({"text": "hook-secret"})).await;
    let git = json!({"url": gitea.url("app"), "path": "ci/Jenkinsfile", "credentialsId": "gitea"});
    team.define_with("app", json!({"git": git, "triggers": {"pollSCM": ""}})).await;
    team.developer.kubectl("wait pipeline/app --for=condition=Ready").await.succeeded();
    let third = gitea.push("owner", "app", "main", "Say three", &[("message", "three\n")]).await;
    let notify = async |token: &str| {
        let url = format!(
            "http://controller.{}.svc:8080/git/notifyCommit?url={}&token={token}",
            team.namespace,
            gitea.url("app")
        );
        gitea.0.sh(r#"busybox wget -qO- "$1""#, &[&url]).await
    };
    notify("guess").await.failed_with("401");
    let answer = notify("hook-secret").await;
    answer
        .succeeded()
        .printed("Scheduled polling of app")
        .printed("Nothing to do for ssh: none of its triggers");
    team.developer
        .kubectl("wait pipeline/app --for=jsonpath={.status.lastBuild.number}=3 --timeout=2m")
        .await
        .succeeded();
    let log = team.log("app#3").await;
    assert!(log.contains("Started by a new commit") && log.contains(&format!("at {third}")), "{log}");
}

#[tokio::test]
async fn pushes_and_pull_requests_are_each_built_once_and_get_a_status() {
    let (gitea, team) = Gitea::with_team("multibranch").await;
    let script = |name: &str| {
        let steps = format!(
            r#"echo "{name} Jenkinsfile: ${{env.BRANCH_NAME}} ${{env.CHANGE_TARGET}} ${{env.CHANGE_FORK}} ${{env.TAG_NAME}}"
            sh 'echo "at $(git rev-parse HEAD)"'
            catchError(buildResult: 'SUCCESS') {{
              withCredentials([usernameColonPassword(credentialsId: 'gitea', variable: 'X')]) {{ echo 'has credentials' }}
            }}"#
        );
        jenkinsfile("any", &steps)
    };
    gitea.create_repository("app", false).await;
    let first = gitea.push("owner", "app", "main", "Start", &[("Jenkinsfile", &script("Main"))]).await;
    team.add_credential("git-hook", json!({"text": "hook-secret"})).await;
    team.job_admin.bailey("credential gitea --keep-value --grant app/main").await.succeeded();
    let hook = gitea.add_hook("app", &team, "hook-secret").await;
    let git = json!({"url": gitea.url("app"), "credentialsId": "gitea"});
    team.define_with("app", json!({"git": git, "forge": {"type": "Gitea"}, "multibranch": {"tags": ["v*"]}}))
        .await;
    assert!(built(&team, "main", &first).await.contains("Started by branch indexing"));

    let pushed = gitea.push("owner", "app", "main", "More", &[]).await;
    let log = built(&team, "main", &pushed).await;
    assert!(log.contains(&format!("at {pushed}")) && log.contains("has credentials"), "{log}");
    wait_for_status(&gitea, &pushed, "bailey/app").await;

    let own = gitea.push("owner", "app", "feature/x", "Try", &[("Jenkinsfile", &script("Feature"))]).await;
    built(&team, "feature/x", &own).await;
    gitea
        .api(
            "owner",
            "repos/owner/app/pulls",
            Some(json!({"title": "Try", "head": "feature/x", "base": "main"})),
        )
        .await;
    let log = built(&team, "PR-1", &own).await;
    assert!(log.contains("Feature Jenkinsfile: PR-1 main null"), "{log}");
    assert!(
        log.contains("posts the commit statuses of Pipeline app") && !log.contains("has credentials"),
        "{log}"
    );
    wait_for_status(&gitea, &own, "bailey/app/pr").await;

    gitea.api("visitor", "repos/owner/app/forks", Some(json!({}))).await;
    let forked = gitea.push("visitor", "app", "mine", "Mine", &[("Jenkinsfile", &script("Fork"))]).await;
    gitea
        .api(
            "visitor",
            "repos/owner/app/pulls",
            Some(json!({"title": "Mine", "head": "visitor:mine", "base": "main"})),
        )
        .await;
    let log = built(&team, "PR-2", &forked).await;
    assert!(
        log.contains("Main Jenkinsfile: PR-2 main visitor") && log.contains(&format!("at {forked}")),
        "{log}"
    );
    assert!(
        log.contains("a fork's pull request may not use credentials") && !log.contains("has credentials"),
        "{log}"
    );

    // Neither a restart nor a hook that comes again builds anything, as the tag that follows them shows.
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    let health = format!("http://controller.{}.svc:8080/readyz", team.namespace);
    until("Gitea to reach the new controller", async || {
        gitea.0.sh(r#"timeout 3 busybox wget -qO- "$1""#, &[&health]).await.is_success()
    })
    .await;
    gitea.api("owner", &format!("repos/owner/app/hooks/{hook}/tests"), Some(json!({}))).await;
    gitea
        .api(
            "owner",
            "repos/owner/app/tags",
            Some(json!({"tag_name": "v1", "target": "main", "message": "One"})),
        )
        .await;
    assert!(built(&team, "v1", &pushed).await.contains("Main Jenkinsfile: v1 null null v1"));
    let mut all: Vec<_> = builds(&team).await.into_iter().filter_map(|build| build.spec.branch).collect();
    all.sort();
    assert_eq!(all, ["PR-1", "PR-2", "feature/x", "main", "main", "v1"]);

    gitea.in_clone("owner", "app", "git push -q origin :feature/x", &[]).await;
    until("the deleted branch to be retired", async || {
        let pipeline = team.developer.api::<Pipeline>().get("app").await.unwrap();
        pipeline.status.unwrap().branches.iter().all(|branch| branch.name != "feature/x")
    })
    .await;
    assert!(team.log("app/feature/x#1").await.contains("Feature Jenkinsfile"));
    team.developer.bailey("build app/main").await.succeeded().printed(&format!("at {pushed}"));
}
