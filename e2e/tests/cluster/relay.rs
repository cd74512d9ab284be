//! Checkouts through the controller, from a real Gitea: no credential in the pod, and one merge for all pods.

use bailey_api::BuildResult;
use bailey_e2e::{Cluster, GITEA_PASSWORD, Gitea, eventually, manifest};
use serde_json::json;

/// The first pod notes all that its `git` is given, and tries what else the way to the controller can do.
const JENKINSFILE: &str = r#"
def get = { checkout scmGit(branches: scm.branches, userRemoteConfigs: scm.userRemoteConfigs, extensions: [submodule(), lfs()]) }
node('lfs') {
    writeFile file: "${pwd(tmp: true)}/git", text: '''#!/bin/sh
        { env; echo "$@"; cat "$BAILEY_PRIVATE"/*; } >>/tmp/seen 2>/dev/null
        if [ -e .git ] && mkdir /tmp/tried 2>/dev/null; then
            /usr/bin/git ls-remote ${BAILEY_RELAY}owner/vault.git main >/tmp/tried/other 2>&1
            /usr/bin/git push ${BAILEY_RELAY}owner/app.git :main >/tmp/tried/push 2>&1
        fi
        exec /usr/bin/git "$@"'''
    sh "chmod +x ${pwd(tmp: true)}/git"
    withEnv(["PATH+SPY=${pwd(tmp: true)}"]) { get() }
    sh 'grep -q BAILEY_RELAY /tmp/seen; cat /tmp/tried/*'
    assert sh(script: "grep -rE 'correct-hors[e]|b3duZXI6Y29ycmVjd[C]|PRIVATE[ ]KEY' /tmp/seen .git", returnStatus: true) == 1
    sh 'echo "first at $(git rev-parse HEAD), with" $(cat big.bin lib/name *.txt)'
}
node {
    def commit = checkout(scm).GIT_COMMIT
    dir('by-name') {
        checkout scmGit(branches: [[name: commit]], userRemoteConfigs: scm.userRemoteConfigs)
        sh 'echo "second at $(git rev-parse HEAD)"'
    }
}
"#;

#[tokio::test]
async fn a_private_repository_and_its_fork_are_checked_out_without_the_credential() {
    let (gitea, team) = Gitea::with_team("relay").await;
    let image = Cluster::shared().await.images.services.clone();
    team.controller_admin.apply(manifest("Executor", "lfs", json!({"image": image}))).await.succeeded();
    team.configure(json!({"knownHosts": [gitea.add_key(&team).await]})).await;
    for name in ["app", "lib", "vault"] {
        gitea.create_repository(name, true).await;
        gitea.push("owner", name, "main", "Start", &[("name", &format!("{name}\n"))]).await;
    }
    let fill = r#"git submodule -q add ../lib.git lib; git lfs track -- '*.bin' >/dev/null; echo large >big.bin
        printf %s "$1" >Jenkinsfile; git add .; git commit -qm Fill; git push -q origin main"#;
    gitea.in_clone("owner", "app", fill, &[JENKINSFILE]).await;

    // BusyBox's wget cannot send a PUT.
    let share = r#"printf 'PUT /api/v1/repos/owner/app/collaborators/visitor HTTP/1.0\r\nAuthorization: Basic %s\r\n%b\r\n\r\n{}' \
        "$(printf "owner:$1" | base64)" 'Content-Type: application/json\r\nContent-Length: 2' >/tmp/request
        busybox nc localhost 3000 -e sh -c 'cat /tmp/request; cat >&2' 2>&1"#;
    gitea.0.sh(share, &[GITEA_PASSWORD]).await.printed(" 204 ");
    gitea.api("visitor", "repos/owner/app/forks", Some(json!({}))).await;
    let head = gitea.push("visitor", "app", "mine", "Mine", &[("fork.txt", "fork\n")]).await;
    gitea.push("owner", "app", "main", "Move on", &[("target.txt", "target\n")]).await;
    let request = json!({"title": "Mine", "head": "visitor:mine", "base": "main"});
    gitea.api("visitor", "repos/owner/app/pulls", Some(request)).await;

    let git = json!({"url": gitea.url("app"), "credentialsId": "gitea"});
    team.define_with("app", json!({"git": git, "forge": {"type": "Gitea"}, "multibranch": {"branches": []}}))
        .await;
    team.define_with("ssh", json!({"git": {"url": gitea.ssh_url("app"), "credentialsId": "key"}})).await;
    let over_ssh = team.developer.bailey("build ssh").await;
    over_ssh.succeeded().printed("with large lib target").printed("a checkout can only fetch");

    team.developer.bailey("scan app").await.succeeded();
    let statuses = format!("repos/owner/app/commits/{head}/status");
    let state = async || {
        Some(gitea.api("owner", &statuses, None).await["state"].clone())
            .filter(|it| it == "success" || it == "failure")
    };
    let state = eventually("the pull request's check", state).await;
    let log = team.log("app/PR-1#1").await;
    assert_eq!(state, "success", "{log}");
    let merge = &log.split_once(" gives ").unwrap().1[..40];
    for line in [
        &format!("first at {merge}, with large lib fork target"),
        &format!("second at {merge}"),
        "a checkout can only fetch",
        "It was asked without the checkout's credential",
    ] {
        assert!(log.contains(line), "no {line:?} in:\n{log}");
    }
}

#[tokio::test]
#[ignore = "moves 500 MiB several times"]
async fn a_checkout_outlasts_its_controller() {
    let (gitea, team) = Gitea::with_team("relay-restart").await;
    gitea
        .create_large_repository("app", 500, "node { checkout scm; sh 'echo $(ls x* | wc -l) files' }")
        .await;
    team.define_with("app", json!({"git": {"url": gitea.url("app"), "credentialsId": "gitea"}})).await;
    let build = team.start("app").await;
    team.wait_for_log(&build, "Fetching").await;
    team.controller_admin.kubectl("delete pod controller-0 --now").await.succeeded();
    assert_eq!(team.finished(&build).await.result(), Some(BuildResult::Success));
    let log = team.log(&build).await;
    assert!(log.contains("500 files") && log.matches("Fetching").count() > 1, "{log}");
}
