//! The native engine, and what holds for both.

use std::fs::File;
use std::path::Path;

use bailey_api::BuildResult::{Aborted, NotBuilt, Success};
use bailey_api::{Build, Executor, Pipeline, Team};
use bailey_backup::Writer;
use bailey_e2e::{GATE, Gitea, TestInstance, jenkinsfile, manifest, repository, unique_name, until};
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use jiff::{Timestamp, ToSpan};
use kube::ResourceExt;
use serde_json::json;
use tempfile::{NamedTempFile, TempDir};

use super::{PASSWORD, back_up, history, restore, unpacked};

const APP: &str = r#"node {
    stage('Make') { sh 'mkdir out; echo "for $TARGET" >"out/größe 1.txt"; head -c 3000000 /dev/urandom >out/big; cd out; sha256sum big >sum' }
    archiveArtifacts 'out/*'
}"#;

#[tokio::test]
async fn an_instance_comes_back_under_another_name_and_starts_nothing_again() {
    let (gitea, old) = Gitea::with_team("backup").await;
    let spec = json!({"network": gitea.0.network()});
    let new = TestInstance::create(&old.cluster, &unique_name("restore"), spec).await;
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("old.tar.gz");
    fill(&old, &gitea).await;

    // One build runs during the backup, and another waits for it.
    let running = old.start("slow").await;
    old.wait_for_log(&running, "at the gate\n").await;
    let queued = old.start("slow").await;
    old.wait_for_build(&queued, "numbered", |build| build.number().is_some()).await;
    only_controller_admins_may(&old, folder.path()).await;
    let backup = back_up(&old, &file).await;
    backup
        .succeeded()
        .printed("Wrote and verified")
        .printed("gitea")
        .printed("password, username")
        .printed("KEY");
    let contents = unpacked(&file).await;
    for secret in [PASSWORD, bailey_e2e::GITEA_PASSWORD, "identity.json", "journal", "PRIVATE KEY"] {
        assert!(!contents.contains(secret), "the backup holds {secret}");
    }
    old.developer.bailey(format!("abort {queued}")).await.succeeded();
    old.open_gate().await;
    assert_eq!(old.finished(&running).await.result(), Some(Success));

    restore(&old, &file, "").await.failed_with("has history of its own");
    new.wait_until_ready().await;
    new.job_admin.bailey("restore").args([&file]).await.failed_with("its controller admins may");
    restore(&new, &file, "")
        .await
        .succeeded()
        .printed("leaving out 1000")
        .printed("Supply these")
        .printed("gitea");
    all_is_back(&old, &new).await;
    nothing_starts_again(&new, &gitea).await;
    restore(&new, &file, "").await.succeeded().printed("restored already");
}

async fn fill(team: &TestInstance, gitea: &Gitea) {
    gitea.create_repository("app", true).await;
    gitea.push("owner", "app", "main", "Begin", &[("Jenkinsfile", "echo 'from Git'")]).await;
    team.configure(json!({"env": {"REGION": "north"}})).await;
    let executor = manifest("Executor", "own", json!({"image": team.cluster.images.busybox}));
    team.controller_admin.apply(executor).await.succeeded();

    let git = json!({"url": gitea.url("app"), "credentialsId": "gitea"});
    let parameters = json!([{"name": "TARGET"}, {"name": "KEY", "type": "Password", "default": PASSWORD}]);
    // A controller that starts makes up for a schedule that it has missed.
    let just_past = (Timestamp::now() - 2.minutes()).strftime("TZ=UTC\n%-M %-H * * *").to_string();
    for (name, spec) in [
        ("nightly", json!({"script": "echo 'tick'", "triggers": {"cron": just_past}})),
        ("after", json!({"script": "echo 'after'", "triggers": {"upstream": {"pipelines": ["app"]}}})),
        ("app", json!({"script": APP, "parameters": parameters, "nextBuildNumber": 7})),
        ("slow", json!({"script": jenkinsfile("any", GATE), "disableConcurrentBuilds": true})),
        ("branches", json!({"git": git, "multibranch": {}})),
        ("polled", json!({"git": git, "triggers": {"pollSCM": "* * * * *"}})),
    ] {
        team.job_admin.apply(manifest("Pipeline", name, spec)).await.succeeded();
    }
    wait_until_read(team).await;
    let build = json!({"pipeline": "app", "parameters": {"TARGET": "live", "KEY": PASSWORD}});
    team.developer.apply(manifest("Build", "applied", build)).await.succeeded();
    team.job_admin.build("echo 'once'").await.succeeded();
    for job in ["app", "after", "branches/main"] {
        wait_for_successes(team, job, 1).await;
    }
}

async fn wait_until_read(team: &TestInstance) {
    team.developer.kubectl("wait pipelines --all --for=condition=Ready --timeout=3m").await.succeeded();
}

async fn wait_for_successes(team: &TestInstance, job: &str, count: usize) {
    until(&format!("{count} builds of {job}"), async || {
        history(team, job).await.iter().filter(|(_, result)| *result == Some(Success)).count() >= count
    })
    .await;
}

async fn only_controller_admins_may(team: &TestInstance, folder: &Path) {
    let earlier = folder.join("earlier.tar.gz");
    std::fs::write(&earlier, "an earlier backup").unwrap();
    back_up(team, &earlier).await.failed_with("give --overwrite");
    for member in [&team.job_admin, &team.developer] {
        let attempt = member.bailey("backup --overwrite").args([&earlier]).await;
        attempt.failed_with("may not back up or restore").printed("its controller admins may");
    }
    assert_eq!(std::fs::read_to_string(&earlier).unwrap(), "an earlier backup");
    assert_eq!(folder.read_dir().unwrap().count(), 1, "a partial file is left");
}

async fn all_is_back(old: &TestInstance, new: &TestInstance) {
    let team = new.developer.api::<Team>().get(&new.name).await.unwrap();
    assert_eq!(team.spec.settings.env["REGION"], "north");
    new.developer.api::<Executor>().get("own").await.unwrap();
    let app = new.developer.api::<Pipeline>().get("app").await.unwrap();
    assert_eq!((app.spec.script.as_deref(), app.status.unwrap().last_build.unwrap().number), (Some(APP), 7));

    assert_eq!(new.log("app#7").await, old.log("app#7").await);
    let builds: Vec<Build> = new.developer.bailey("builds app -o json").await.succeeded().json();
    assert_eq!(json!(builds[0].spec.parameters), json!({"TARGET": "live"}));
    let folder = TempDir::new().unwrap();
    new.developer.bailey("artifacts app#7").words("--download").args([folder.path()]).await.succeeded();
    assert_eq!(std::fs::read_to_string(folder.path().join("out/größe 1.txt")).unwrap(), "for live\n");
    let check = bailey_e2e::Command::new("sh").args(["-c", "cd \"$0\"/out && sha256sum -c sum"]);
    check.args([folder.path()]).await.succeeded();

    assert_eq!(history(new, "slow").await, [(1, Some(Aborted)), (2, Some(NotBuilt))]);
    let log = new.log("slow#1").await;
    assert!(log.contains("at the gate\nIt was running when the backup of"), "{log}");
    assert!(log.ends_with("what became of it is not known\nFinished: ABORTED\n"), "{log}");
}

/// Each trigger has had its look once the Pipelines are read and a new commit is built, also after a restart.
async fn nothing_starts_again(team: &TestInstance, gitea: &Gitea) {
    team.add_credential("gitea", json!({"username": "owner", "password": bailey_e2e::GITEA_PASSWORD})).await;
    gitea.push("owner", "app", "next", "Go on", &[]).await;
    team.controller_admin.kubectl("delete pod controller-0").await.succeeded();
    wait_until_read(team).await;
    wait_for_successes(team, "branches/next", 1).await;

    team.developer.bailey("build app").await.succeeded();
    wait_for_successes(team, "after", 2).await;
    let builds = team.developer.api::<Build>().list(&Default::default()).await.unwrap();
    let mut started: Vec<_> =
        builds.iter().map(|it| (it.spec.pipeline.clone().unwrap(), it.number())).collect();
    started.sort();
    let expected =
        [("after", 1002), ("app", 1008), ("branches", 1001)].map(|(job, number)| (job.into(), Some(number)));
    assert_eq!(started, expected);
    let one_off: Build = team.job_admin.build("echo 'again'").words("-o json").await.succeeded().json();
    assert_eq!(one_off.number(), Some(1002));
}

/// The file was written by the first release. Every later one must restore it.
#[tokio::test]
async fn the_stored_backup_is_restored() {
    let file = repository().join("crates/backup/fixtures/native-1.tar.gz");
    let team = TestInstance::ready("stored").await;
    a_file_cannot_pass_the_webhook(&team, &file).await;
    team.configure(json!({})).await;

    let restored = restore(&team, &file, "--disabled --skip-numbers 100").await;
    restored.succeeded().printed("exists with another spec, which it keeps");
    assert_eq!(history(&team, "app").await, [(1, Some(Success)), (2, Some(Aborted))]);
    assert!(team.log("app#1").await.contains("made in the first release\n"));
    team.developer.bailey("artifacts app#1").await.succeeded().printed("out.txt");
    let pipelines = team.developer.api::<Pipeline>().list(&Default::default()).await.unwrap();
    let pipelines: Vec<_> = pipelines.iter().map(|it| (it.name_any(), it.spec.disabled)).collect();
    assert_eq!(pipelines, [("app".into(), true), ("nightly".into(), true)]);

    team.job_admin.kubectl("delete pipeline app").await.succeeded();
    team.define("app", "echo 'goes on'").await;
    let build = team.start("app").await;
    assert_eq!(team.finished(&build).await.number(), Some(103));
}

/// The same backup, with a good checksum and a Team that would make every build a job admin.
async fn a_file_cannot_pass_the_webhook(team: &TestInstance, file: &Path) {
    let account = json!({"kind": "ServiceAccount", "name": "build", "namespace": team.build_namespace});
    let object = manifest("Team", "any", json!({"members": {"jobAdmins": [account]}}));
    let original = bailey_backup::open(GzDecoder::new(File::open(file).unwrap())).unwrap();
    let edited = NamedTempFile::new().unwrap();
    let mut writer =
        Writer::new(GzEncoder::new(edited.as_file(), Default::default()), &original.manifest).unwrap();
    let copied = original.read(|entry| match entry.path.starts_with("objects/Team/") {
        true => writer.add_json(entry.path, &object),
        false => writer.add(entry.path, entry.size, entry.content),
    });
    copied.unwrap();
    writer.finish().unwrap().0.finish().unwrap();

    restore(team, edited.path(), "")
        .await
        .failed_with("nothing was restored")
        .printed("spec.members.jobAdmins[0]");
    assert!(team.developer.api::<Pipeline>().list(&Default::default()).await.unwrap().items.is_empty());
    assert_eq!(history(team, "app").await, []);
}
