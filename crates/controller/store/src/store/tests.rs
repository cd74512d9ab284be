use std::fs;

use bailey_api::{Build, BuildResult, BuildSpec, BuildStatus};
use bailey_core::{JobId, RunId};
use bailey_record::files;

use super::*;
use crate::store::Store;
use crate::volume::FORMAT;

fn app() -> JobId {
    JobId::Pipeline("app".into())
}

fn build(name: &str, result: Option<BuildResult>) -> Build {
    let mut build = Build::new(name, BuildSpec::default());
    build.metadata.uid = Some(format!("uid-{name}"));
    build.status = Some(BuildStatus { result, ..Default::default() });
    build
}

fn add(store: &Store, name: &str, result: Option<BuildResult>) -> RunId {
    let id = RunId { job: app(), number: store.take_number(&app(), 1) };
    store.save(&id, &build(name, result)).unwrap();
    id
}

fn restart(store: Store) -> Store {
    let root = store.root.clone();
    drop(store);
    Store::open(&root).unwrap()
}

#[test]
fn numbers_do_not_repeat_after_removal_and_restart() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(root.path()).unwrap();
    let first = add(&store, "a", Some(BuildResult::Success));
    store.remove(&first).unwrap();

    let store = restart(store);
    assert_eq!(store.take_number(&app(), 1), 2);
    assert_eq!(store.take_number(&app(), 40), 40);
    assert_eq!(store.take_number(&app(), 40), 41);
    [50, 7].into_iter().for_each(|number| store.skip_number(&RunId { job: app(), number }));
    assert_eq!(store.take_number(&app(), 1), 51);
}

#[test]
fn history_is_found_again_and_one_damaged_build_spoils_no_other() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(root.path()).unwrap();
    let good = add(&store, "a", Some(BuildResult::Failure));
    let damaged = add(&store, "b", Some(BuildResult::Success));
    let running = add(&store, "c", None);
    fs::write(store.folder(&damaged).join("build.json"), "{").unwrap();

    let store = restart(store);
    assert_eq!(store.find_by_name("a"), Some(good));
    assert_eq!(store.find_by_uid("uid-c"), Some(running));
    assert_eq!(store.last_finished(&app(), 4).unwrap().result, Some(BuildResult::Failure));
}

#[test]
fn what_the_volume_refuses_is_served_from_memory_and_saved_later() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::open(root.path()).unwrap();
    let obstacle = root.path().join("jobs");
    fs::write(&obstacle, "").unwrap();
    let id = RunId { job: app(), number: store.take_number(&app(), 1) };
    let failed = build("a", Some(BuildResult::Failure));
    assert_eq!(store.save(&id, &failed).unwrap_err().kind(), io::ErrorKind::NotADirectory);
    assert_eq!(store.read(&id).unwrap().unwrap().status, failed.status);

    fs::remove_file(obstacle).unwrap();
    store.save_backlog().unwrap();
    let store = restart(store);
    assert_eq!(store.read(&id).unwrap().unwrap().status, failed.status);
    assert_eq!(store.take_number(&app(), 1), 2);
}

#[test]
fn a_second_controller_starts_only_when_the_first_has_stopped() {
    let root = tempfile::tempdir().unwrap();
    let first = Store::open(root.path()).unwrap();
    std::thread::scope(|scope| {
        let second = scope.spawn(|| Store::open(root.path()).unwrap().take_number(&app(), 1));
        for _ in 0..20 {
            add(&first, "a", None);
        }
        drop(first);
        assert_eq!(second.join().unwrap(), 21);
    });
}

#[test]
fn a_newer_format_is_refused() {
    let root = tempfile::tempdir().unwrap();
    files::write(&root.path().join("format.json"), &(FORMAT + 1)).unwrap();
    let error = Store::open(root.path()).err().unwrap();
    assert!(error.to_string().contains("run a newer Bailey"), "{error}");
}
