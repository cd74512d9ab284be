//! Crashes the controller at random writes, to the volume and to the cluster, while people and triggers start builds.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use axum::http::Method;
use bailey_api::{Build, BuildResult, Origin, Team};
use itertools::Itertools;
use kube::ResourceExt;
use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use tempfile::TempDir;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::engine::Executions;
use crate::world::{Scene, World, pass};

const CRASHES: usize = 12;

thread_local! {
    /// Hears of each file that a controller on this thread has replaced.
    static ON_WRITE: RefCell<Option<Box<dyn Fn()>>> = const { RefCell::new(None) };
}

struct Writes;

impl<S: tracing::Subscriber> Layer<S> for Writes {
    fn enabled(&self, metadata: &tracing::Metadata, _: Context<S>) -> bool {
        metadata.target() == "bailey_record::files"
    }

    fn on_event(&self, _: &tracing::Event, _: Context<S>) {
        ON_WRITE.with_borrow(|hook| hook.as_ref().map(|hook| hook()));
    }
}

/// A write cannot be stopped halfway, so a crash is a copy of the volume as it was then, and a cluster that takes
/// nothing more. Whatever the controller still does is lost with it.
struct Fuse {
    writes_left: usize,
    /// The volume, and how many executions there had been.
    remains: Option<(TempDir, usize)>,
}

impl Fuse {
    fn count_write(&mut self, volume: &Path, executions: &Executions) {
        self.writes_left = self.writes_left.saturating_sub(1);
        if self.writes_left == 0 && self.remains.is_none() {
            let copy = TempDir::new().unwrap();
            assert!(
                Command::new("cp")
                    .arg("-R")
                    .arg(volume.join("."))
                    .arg(copy.path())
                    .status()
                    .unwrap()
                    .success()
            );
            self.remains = Some((copy, executions.lock().len()));
        }
    }
}

/// Lets a controller make some writes, while people submit builds. Gives the names of those that the cluster took.
fn live_until_crash(world: &mut World, random: &mut StdRng) -> Vec<String> {
    let fuse = Arc::new(Mutex::new(Fuse { writes_left: random.random_range(1..60), remains: None }));
    let (lit, volume, executions) = (fuse.clone(), world.volume.path().to_owned(), world.executions.clone());
    let count_write = move || lit.lock().count_write(&volume, &executions);
    ON_WRITE.set(Some(Box::new(count_write.clone())));
    let seen = fuse.clone();
    // The write that sets it off is the last that the cluster takes, and nothing comes of its answer.
    world.server.set_fault(Some(Box::new(move |method, _| {
        let is_dead = seen.lock().remains.is_some();
        if method != Method::GET {
            count_write();
        }
        is_dead.then_some((503, "the controller is dead"))
    })));
    let submitted = world.life_if_it_starts(async |scene| {
        let mut submitted = Vec::new();
        while let Some(scene) = scene.filter(|_| fuse.lock().remains.is_none()) {
            let name = format!("by-hand-{}", random.random::<u32>());
            let pipeline = ["app", "deploy", "broken"][random.random_range(0..3)];
            submitted.extend(
                scene.try_create::<Build>(&name, json!({"pipeline": pipeline})).await.ok().map(|_| name),
            );
            pass(random.random_range(0..3) * 7).await;
        }
        submitted
    });
    ON_WRITE.set(None);
    world.server.set_fault(None);
    let (volume, executions) = fuse.lock().remains.take().expect("the controller starts unless it crashes");
    world.volume = volume;
    world.executions.lock().truncate(executions);
    submitted
}

fn simulate(seed: u64) {
    let (mut world, mut random) = (World::new(), StdRng::seed_from_u64(seed));
    let first_minute = world.now.as_second() / 60;
    world.life(async |scene| {
        scene.create::<Team>("team", json!({"maxConcurrentBuilds": 3})).await;
        scene.pipeline("app", json!({"script": "sleep 9"})).await;
        scene.pipeline("deploy", json!({"script": "sleep 4", "disableConcurrentBuilds": true})).await;
        scene.pipeline("broken", json!({"script": "error 'no'"})).await;
        scene
            .pipeline("after", json!({"script": "sleep 2", "triggers": {"upstream": {"pipelines": ["app"]}}}))
            .await;
        scene.pipeline("timed", json!({"script": "sleep 2", "triggers": {"cron": "* * * * *"}})).await;
        pass(1).await;
    });
    let submitted: Vec<_> = (0..CRASHES).flat_map(|_| live_until_crash(&mut world, &mut random)).collect();
    let executions = world.executions.clone();
    world.life(async |scene| {
        pass(300).await;
        scene.change::<bailey_api::Pipeline>("timed", json!({"disabled": true})).await;
        pass(60).await;
        check(scene, &submitted, &executions, first_minute).await;
    });
}

async fn check(scene: &Scene, submitted: &[String], executions: &Executions, first_minute: i64) {
    let versions = scene
        .server
        .versions("team-ci/builds")
        .into_iter()
        .map(|it| serde_json::from_value::<Build>(it).unwrap());
    // In the order of their arrival, each as it last was.
    let mut builds = BTreeMap::<String, Build>::new();
    for build in versions {
        if let Some(before) = builds.insert(build.uid().unwrap(), build.clone()) {
            assert!(
                before.number().is_none_or(|it| Some(it) == build.number()),
                "{} was renumbered",
                build.name_any()
            );
            assert!(
                before.result().is_none() || before.status == build.status,
                "{} ended twice",
                build.name_any()
            );
        }
    }
    let names: BTreeSet<_> = builds.values().map(Build::name_any).collect();
    assert!(names.len() == builds.len() && submitted.iter().all(|name| names.contains(name)));
    for (uid, id) in executions.lock().iter() {
        assert_eq!(builds[uid].number(), Some(id.number), "{id} ran under another number");
    }
    let of_job = builds.values().into_group_map_by(|build| build.spec.pipeline.clone().unwrap());
    let mut skipped = 0;
    for (job, builds) in &of_job {
        let numbers = builds.iter().map(|build| build.number().unwrap()).collect_vec();
        assert!(numbers.is_sorted_by(|a, b| a < b), "{job} has the numbers {numbers:?}");
        skipped += numbers[numbers.len() - 1] as usize - numbers.len();
        let expected = if job == "broken" { BuildResult::Failure } else { BuildResult::Success };
        for build in builds {
            assert_eq!(build.result(), Some(expected), "{}: {:?}", build.name_any(), build.status);
            let stored = format!("/job/{job}/{}", build.number().unwrap());
            let log = scene.page(&format!("{stored}/consoleText")).await;
            assert!(
                log.matches("Started by").count() == 1 && log.matches("Finished: ").count() == 1,
                "{stored}: {log}"
            );
            assert_eq!(scene.json(&format!("{stored}/api/json")).await["result"], json!(expected));
        }
    }
    assert!(skipped <= CRASHES, "{skipped} numbers were left out");
    let upstream = |build: &&Build| match build.origin() {
        Some(Origin::Upstream { number, .. }) => Some(number),
        _ => None,
    };
    let (followed, app) =
        (of_job["after"].iter().map(upstream).sorted(), of_job["app"].iter().map(|it| it.number()));
    assert_eq!(followed.collect_vec(), app.collect_vec(), "each build of app has one that follows it");
    let minutes = of_job["timed"]
        .iter()
        .map(|build| build.creation_timestamp().unwrap().0.as_second() / 60)
        .collect_vec();
    assert!(minutes.len() as i64 <= minutes[minutes.len() - 1] - first_minute, "a schedule fired too often");
}

/// `SEEDS=200` looks further.
#[test]
fn no_build_is_lost_doubled_or_misnumbered() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Writes)).unwrap();
    for seed in 0..std::env::var("SEEDS").map_or(6, |count| count.parse().unwrap()) {
        println!("seed {seed}");
        simulate(seed);
    }
}
