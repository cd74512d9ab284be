//! Git as people use it, and triggers and statuses that meet errors, on a real Gitea.

use bailey_api::{Pipeline, conditions};
use bailey_e2e::{GITEA_PASSWORD, Gitea, TestInstance, eventually, until};
use serde_json::{Value, json};

const JENKINSFILE: &str = r#"library identifier: 'tools', changelog: true
pipeline {
    agent none
    stages {
        stage('All') { steps { echo "commits: ${currentBuild.changeSets.collect { it.items.size() }}" } }
        stage('Docs') { when { changeset 'docs/**' }; steps { echo 'docs changed' } }
    }
}"#;

/// Runs a script in a clone of `owner/app`, force-pushes, and gives the commit.
async fn rewrite(gitea: &Gitea, script: &str) -> String {
    let script = format!(
        r#"cd "$(mktemp -d)"; git clone -q http://owner:{GITEA_PASSWORD}@localhost:3000/owner/app .
        git config user.name Owner; git config user.email owner@example.test
        commit() {{ mkdir -p "$(dirname "$1")"; echo more >> "$1"; git add -A; git commit -qm "Change $1"; }}
        {script}
        git push -qf origin HEAD; git rev-parse HEAD"#
    );
    gitea.0.sh(&script, &[]).await.succeeded().stdout.trim().into()
}

async fn define(team: &TestInstance, name: &str, spec: Value) {
    team.define_with(name, spec).await;
    team.developer.kubectl(format!("wait pipeline/{name} --for=condition=Ready")).await.succeeded();
}

async fn pipeline(team: &TestInstance, name: &str) -> bailey_api::PipelineStatus {
    team.developer.api::<Pipeline>().get(name).await.unwrap().status.unwrap_or_default()
}

async fn trouble(team: &TestInstance, name: &str, reason: &str) -> String {
    eventually(&format!("{name} to say {reason}"), async || {
        let conditions = pipeline(team, name).await.conditions;
        conditions.into_iter().find(|condition| condition.reason == reason).map(|condition| condition.message)
    })
    .await
}

async fn log_of(team: &TestInstance, name: &str, number: i64) -> String {
    until(&format!("{name} #{number} to end"), async || {
        pipeline(team, name).await.last_build.is_some_and(|last| last.number == number)
    })
    .await;
    team.log(&format!("{name}#{number}")).await
}

#[tokio::test]
async fn changes_are_right_after_a_large_push_a_force_push_and_for_a_request_far_behind() {
    let (gitea, team) = Gitea::with_team("changes").await;
    gitea.create_repository("app", true).await;
    gitea.create_repository("tools", true).await;
    gitea.push("owner", "tools", "main", "Start", &[("vars/tool.groovy", "")]).await;
    gitea.push("owner", "app", "main", "Start", &[("ci/real", JENKINSFILE)]).await;
    rewrite(&gitea, "ln -s ci/real Jenkinsfile; commit README").await;
    rewrite(&gitea, "git checkout -qb topic; commit src/own").await;
    team.configure(json!({"libraries": {"tools": {"url": gitea.url("tools"), "credentialsId": "gitea"}}}))
        .await;
    let git = json!({"url": gitea.url("app"), "credentialsId": "gitea"});
    define(&team, "app", json!({"git": git})).await;
    let build = async |commits: &str, has_docs: bool| {
        let build = team.developer.bailey("build app").await;
        let log = &build.succeeded().printed(&format!("commits: {commits}\n")).stdout;
        assert_eq!(log.contains("docs changed"), has_docs, "{log}");
    };
    build("[]", false).await;
    rewrite(&gitea, "commit docs/a; for n in $(seq 129); do commit src/a; done").await;
    build("[130]", true).await;
    rewrite(&gitea, "commit docs/b").await;
    gitea.push("owner", "tools", "main", "More", &[]).await;
    build("[1, 1]", true).await;
    rewrite(&gitea, "git reset -q --hard HEAD~; commit src/b").await;
    build("[1]", true).await;
    rewrite(&gitea, "git commit -q --amend -m Reworded").await;
    build("[1]", false).await;

    rewrite(&gitea, "git checkout -qb PR-9").await;
    gitea
        .api("owner", "repos/owner/app/pulls", Some(json!({"title": "Own", "head": "topic", "base": "main"})))
        .await;
    let multibranch = |branches: &[&str]| json!({"git": git, "forge": {"type": "Gitea"}, "multibranch": {"branches": branches}});
    define(&team, "all", multibranch(&["PR-*"])).await;
    assert!(trouble(&team, "all", "LeftOut").await.starts_with("Left out: PR-9, "));
    until("the pull request's build", async || team.developer.bailey("logs all/PR-1#1").await.is_success())
        .await;
    let log = team.log("all/PR-1#1").await;
    assert!(log.contains("commits: [1]\n") && !log.contains("docs changed"), "{log}");

    gitea.api("owner", "repos/owner/app/pulls/1/merge", Some(json!({"Do": "merge"}))).await;
    define(&team, "all", multibranch(&[])).await;
    until("the merged request to be retired, and nothing to be left out", async || {
        let status = pipeline(&team, "all").await;
        status.branches.is_empty() && status.conditions.len() == 1
    })
    .await;
}

#[tokio::test]
async fn triggered_builds_and_statuses_outlast_refusals_and_a_restart() {
    let (gitea, team) = Gitea::with_team("outlast").await;
    gitea.create_repository("app", true).await;
    gitea.push("owner", "app", "main", "Start", &[("Jenkinsfile", "echo 'built'")]).await;
    team.add_credential("git-hook", json!({"text": "hook-secret"})).await;
    team.add_credential("forge", json!({"username": "owner", "password": "expired"})).await;
    gitea.add_hook("app", &team, "hook-secret").await;
    let (url, forge) = (gitea.url("app"), json!({"type": "Gitea", "credentialsId": "forge"}));
    let triggers = json!({"push": true, "upstream": {"pipelines": ["after"]}});
    define(
        &team,
        "app",
        json!({"git": {"url": url, "credentialsId": "gitea"}, "forge": forge, "triggers": triggers}),
    )
    .await;
    let after = "properties([pipelineTriggers([upstream('app'), upstream('other')])])";
    define(&team, "after", json!({"script": after})).await;
    let inline = format!(
        r#"properties([pipelineTriggers([pollSCM('')])])
        node {{ echo 'after ' + git(url: '{url}', branch: 'main', credentialsId: 'gitea').GIT_PREVIOUS_SUCCESSFUL_COMMIT }}"#
    );
    define(&team, "inline", json!({"script": inline})).await;
    let first = rewrite(&gitea, "").await;
    team.developer.bailey("build inline").await.succeeded().printed("after null");

    let admin = team.cluster_admin.in_namespace(&team.namespace);
    admin.kubectl("create quota no-builds --hard=count/builds.bailey.ci=0").await.succeeded();
    admin.kubectl("wait quota/no-builds --for=jsonpath={.status.hard}").await.succeeded();
    let second = rewrite(&gitea, "commit src/a").await;
    assert!(trouble(&team, "app", "BuildDelayed").await.contains("quota"));
    admin.kubectl("delete quota no-builds").await.succeeded();
    assert!(log_of(&team, "app", 1).await.contains("Started by a new commit"));
    assert!(log_of(&team, "inline", 2).await.contains(&format!("after {first}")));

    let cut = "after #1 does not start app: that would be a loop, after app #1, after #1";
    assert!(log_of(&team, "after", 1).await.contains(cut));
    assert!(trouble(&team, "app", "ChainCut").await.contains(cut));

    assert!(trouble(&team, "app", "StatusDelayed").await.contains("401"));
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    team.job_admin.in_namespace(&team.build_namespace).kubectl("delete secret forge").await.succeeded();
    team.add_credential("forge", json!({"username": "owner", "password": GITEA_PASSWORD})).await;
    until("the status to be sent", async || {
        conditions::find(&pipeline(&team, "app").await.conditions, "Reported").is_none()
    })
    .await;
    let statuses = gitea.api("owner", &format!("repos/owner/app/commits/{second}/statuses"), None).await;
    let states: Vec<_> = statuses.as_array().unwrap().iter().map(|status| &status["status"]).collect();
    assert_eq!(states, ["success"]);
}
