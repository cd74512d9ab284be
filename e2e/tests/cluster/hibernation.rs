//! A controller that is stopped while it is idle, and everything that has to wake it.

use std::time::Duration;

use bailey_api::hibernation::{LEASE, Note};
use bailey_api::{Build, BuildResult, names};
use bailey_e2e::{Browser, Cluster, Gitea, Operator, TestInstance, eventually, manifest, until};
use k8s_openapi::api::coordination::v1::Lease;
use kube::ResourceExt;
use serde_json::{Value, json};

fn drowsy() -> Value {
    json!({"hibernateAfterSeconds": 5})
}

async fn note(team: &TestInstance) -> Note {
    Note::of(team.cluster_admin.api::<Lease>().get(LEASE).await.unwrap().annotations())
}

/// Waits, without asking the controller, until a Pipeline has had this many builds that succeeded.
async fn successes(team: &TestInstance, count: usize) {
    until(&format!("{count} builds"), async || {
        let builds = team.developer.api::<Build>().list(&Default::default()).await.unwrap();
        builds.iter().filter(|build| build.result() == Some(BuildResult::Success)).count() == count
    })
    .await;
}

/// A team whose Pipeline takes Gitea's hooks, and has had its first build.
async fn with_hooks(topic: &str) -> (Gitea, TestInstance) {
    let (gitea, team) = Gitea::with_team(topic).await;
    team.patch(drowsy()).await;
    team.add_credential("git-hook", json!({"text": "knock-knock"})).await;
    gitea.create_repository("app", false).await;
    gitea.push("owner", "app", "main", "Start", &[("Jenkinsfile", "echo 'built'")]).await;
    let spec =
        json!({"git": {"url": gitea.url("app")}, "multibranch": {}, "triggers": {"pollSCM": "0 0 29 2 *"}});
    team.job_admin.apply(manifest("Pipeline", "app", spec)).await.succeeded();
    gitea.add_hook("app", &team, "knock-knock").await;
    successes(&team, 1).await;
    (gitea, team)
}

/// What a client inside the cluster gets from the controller's Service.
async fn fetch(gitea: &Gitea, team: &TestInstance, token: &str) -> String {
    let url = format!("http://controller.{}.svc:8080/api/v1/whoami", team.namespace);
    let script = r#"busybox wget -qO- --header "Authorization: Bearer $1" "$2" 2>&1 || true"#;
    gitea.0.sh(script, &[token, &url]).await.stdout.clone()
}

#[tokio::test]
async fn a_build_a_time_out_an_answer_and_the_cli_each_wake_it() {
    let team = TestInstance::ready_with("sleep", drowsy()).await;
    team.configure(json!({"warmPods": 1})).await;
    let script = "node { sh 'true' }
        try { timeout(time: 25, unit: 'SECONDS') { input 'Early?' } } catch (late) { }
        input id: 'Go', message: 'Late?'";
    team.define("app", script).await;
    team.wait_until_asleep().await;
    team.developer.bailey("status").await.succeeded().printed("asleep; it wakes when it is needed");
    assert_eq!(team.wait_for_condition("Ready").await.reason, "Asleep");

    team.developer.create(manifest("Build", "one", json!({"pipeline": "app"}))).await.succeeded();
    let asks = |text: &'static str| move |build: &Build| build.inputs().iter().any(|it| it.message == text);
    team.wait_for_build("one", "asking", asks("Early?")).await;
    team.wait_for_build("one", "past its time-out", asks("Late?")).await;
    team.wait_for_reason("Running").await;
    team.wait_until_asleep().await;
    assert!(team.build_pods().await.is_empty());

    let answer =
        r#"patch build one --type merge -p '{"spec": {"answers": [{"input": "Go", "proceed": true}]}}'"#;
    team.developer.kubectl(answer).await.succeeded();
    successes(&team, 1).await;
    team.wait_for_reason("Running").await;
    team.wait_until_asleep().await;
    assert!(team.log("one").await.ends_with("Finished: SUCCESS\n"));
}

#[tokio::test]
async fn deleting_a_build_wakes_it_for_those_that_wait_behind() {
    let team = TestInstance::ready_with("sleep-delete", drowsy()).await;
    team.define("app", "lock('l') { input 'Go?' }").await;
    let asks = |build: &Build| !build.inputs().is_empty();
    team.developer.create(manifest("Build", "one", json!({"pipeline": "app"}))).await.succeeded();
    team.wait_for_build("one", "asking", asks).await;
    team.developer.create(manifest("Build", "two", json!({"pipeline": "app"}))).await.succeeded();
    team.wait_for_build("two", "taken in", |build| build.number().is_some()).await;
    team.wait_until_asleep().await;

    team.job_admin.kubectl("delete build one").await.succeeded();
    team.wait_for_build("two", "asking", asks).await;
}

#[tokio::test]
async fn a_hook_a_client_and_a_browser_each_wake_it() {
    let (gitea, team) = with_hooks("sleep-hook").await;
    let token = team.developer.bailey("token").await.succeeded().stdout.trim().to_owned();
    team.wait_until_asleep().await;
    gitea.push("owner", "app", "main", "Change", &[("file", "1")]).await;
    successes(&team, 2).await;

    team.wait_for_reason("Running").await;
    team.wait_until_asleep().await;
    assert!(fetch(&gitea, &team, &token).await.contains(r#""user":"dave""#));

    team.wait_for_reason("Running").await;
    team.wait_until_asleep().await;
    let system = team.cluster_admin.in_namespace(names::SYSTEM_NAMESPACE);
    let mut forward = system.kubectl("port-forward --address 127.0.0.1 service/bailey-waker :8080").spawn();
    let line = forward.wait_for(" -> 8080").await;
    let port = line.split([':', ' ']).find_map(|word| word.parse().ok()).unwrap();
    let host = format!("{}.ci.example.test", team.name);
    let browser = Browser::with_hosts(&[(&host, port)]).await;
    browser.open(&format!("http://{host}/job/app/")).await;
    browser.wait_for("h1", "Waking up").await;
    browser.wait_for("main", "bailey ui").await;
    assert!(!system.kubectl("logs -l app.kubernetes.io/name=bailey-waker").await.stdout.contains(&token));
}

#[tokio::test]
async fn an_operator_can_lead_a_service_nowhere_but_to_the_waker() {
    let team = TestInstance::suspended("detour", json!({})).await;
    let account = names::service_account_user(names::OPERATOR, names::OPERATOR);
    let operator = team.cluster_admin.impersonate(&account, &[]);
    let slice = json!({"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "metadata": {"name": "waker-ipv4"},
        "addressType": "IPv4", "endpoints": [{"addresses": ["192.0.2.7"]}]});
    operator.apply(slice).words("--server-side").await.failed_with("[service-endpoints]");
}

#[tokio::test]
#[ignore = "slow: it waits for schedules"]
async fn a_schedule_wakes_it_each_time() {
    let team = TestInstance::ready_with("sleep-cron", drowsy()).await;
    let spec = json!({"script": "echo 'tick'", "triggers": {"cron": "* * * * *"}});
    team.job_admin.apply(manifest("Pipeline", "app", spec)).await.succeeded();
    for count in 1..=3 {
        successes(&team, count).await;
        team.wait_until_asleep().await;
    }
}

#[tokio::test]
#[ignore = "slow: it falls asleep many times"]
async fn no_hook_or_build_is_lost_while_it_falls_asleep() {
    let (gitea, team) = with_hooks("sleep-race").await;
    for round in 0..16 {
        let is_asleep = async || {
            team.cluster_admin.api::<Lease>().get(LEASE).await.is_ok()
                && note(&team).await.is_asleep(jiff::Timestamp::now())
        };
        until("the next sleep", is_asleep).await;
        tokio::time::sleep(Duration::from_millis(round / 2 * 500)).await;
        if round % 2 == 0 {
            gitea.push("owner", "app", "main", "Change", &[("file", &round.to_string())]).await;
        } else {
            let spec = json!({"pipeline": "app", "branch": "main"});
            team.developer.create(manifest("Build", &format!("b{round}"), spec)).await.succeeded();
        }
        successes(&team, round as usize + 2).await;
    }
}

#[tokio::test]
#[ignore = "slow: it sits out a minute's deafness"]
async fn a_stranger_wakes_it_only_a_few_times_and_delays_a_hook_without_losing_it() {
    let (gitea, team) = with_hooks("sleep-stranger").await;
    for count in 0..3 {
        team.wait_until_asleep().await;
        assert_eq!(note(&team).await.sleep.unwrap().false_alarms, count);
        assert!(fetch(&gitea, &team, "none").await.contains("401"));
        team.wait_for_reason("Running").await;
    }
    team.wait_until_asleep().await;
    let deaf_until = note(&team).await.sleep.unwrap().deaf_until();
    gitea.push("owner", "app", "main", "Change", &[("file", "1")]).await;
    successes(&team, 2).await;
    assert!(jiff::Timestamp::now() > deaf_until);
}

#[tokio::test]
#[ignore = "slow: it upgrades an operator"]
async fn an_upgrade_wakes_nobody_and_a_sleeper_gets_it_on_waking() {
    let cluster = Cluster::shared().await;
    let (operator, image) = (Operator::new(&cluster, "bailey-sleepy"), &cluster.images.bailey);
    let install = async |image: &str| {
        operator.install(image).words("--set defaults.hibernateAfterSeconds=5 --wait").await.succeeded();
    };
    install(image).await;
    let team = operator.instance("sleep-upgrade", json!({})).await;
    team.wait_until_asleep().await;
    let asleep = note(&team).await;

    let next = format!("{image}-next");
    install(&next).await;
    team.wait_for_message("settings when it wakes").await;
    operator.wait_for_metric(r#"bailey_operator_instances{state="asleep"} 1"#).await;
    assert_eq!(
        (note(&team).await, team.wait_for_condition("UpToDate").await.reason),
        (asleep, "Asleep".into())
    );

    team.developer.bailey("builds").await.succeeded();
    let running = "get pod controller-0 -o jsonpath={.spec.containers[0].image}";
    let running = eventually("a pod", async || {
        Some(team.developer.kubectl(running).await).filter(|it| it.is_success())
    });
    assert_eq!(running.await.stdout, next);
    operator.uninstall().await;
}
