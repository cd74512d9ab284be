use std::fs;
use std::io::{self, Write};

use bailey_api::{Answer, Build, BuildPhase, BuildResult, BuildSpec, BuildStatus, Engine, Origin};
use bailey_backup::{FORMAT, Manifest, Outline, Part, Progress};
use bailey_core::{JobId, RunId, Source};
use bailey_record::{Record, StageState, files};
use jiff::Timestamp;
use kube::ResourceExt;
use tempfile::TempDir;

use super::restore::progress_in;
use super::*;
use crate::order::Order;
use crate::store::Store;

fn app() -> JobId {
    JobId::Pipeline("app".into())
}

fn id(number: i64) -> RunId {
    RunId { job: app(), number }
}

fn new_store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    (folder, store)
}

fn add(store: &Store, phase: BuildPhase, change: impl FnOnce(&mut Build)) -> RunId {
    let id = id(store.take_number(&app(), 1));
    let spec = BuildSpec { pipeline: Some("app".into()), ..Default::default() };
    let mut build = Build::new(&format!("app-{}", id.number), spec);
    build.metadata.uid = Some(format!("uid-{}", id.number));
    let result = (phase == BuildPhase::Finished).then_some(BuildResult::Success);
    build.status = Some(BuildStatus { number: Some(id.number), phase, result, ..Default::default() });
    change(&mut build);
    store.save(&id, &build).unwrap();
    if phase != BuildPhase::Queued {
        let record = Record::open(&store.folder(&id), Default::default()).unwrap();
        record.log().append(1, 0, None, format!("line of {}", id.number).as_bytes()).unwrap();
        record.start_stage(1, None, "Test", false).unwrap();
    }
    id
}

fn snapshot(store: &Store) -> Snapshot {
    let manifest = Manifest {
        format: FORMAT,
        layout: crate::volume::FORMAT,
        version: "9.0.0".into(),
        instance: "old".into(),
        engine: Engine::Native,
        taken_at: Timestamp::UNIX_EPOCH,
    };
    Snapshot::of(store, manifest)
}

fn backup(store: &Store) -> Vec<u8> {
    let mut bytes = Vec::new();
    snapshot(store).write(store, &mut bytes).unwrap();
    bytes
}

fn outline(backup: &[u8]) -> Outline {
    let mut jobs = Vec::new();
    let read = bailey_backup::read(backup, |entry| {
        if entry.part == Part::Job {
            jobs.push(entry.json()?);
        }
        Ok(())
    });
    let (manifest, checksum) = read.unwrap();
    Outline { checksum, manifest, jobs, folders: Vec::new(), skip_numbers: 0 }
}

fn restored(backup: &[u8]) -> (TempDir, Store) {
    let (folder, store) = new_store();
    begin(&store, &outline(backup)).unwrap();
    import(&store, "new-ci", backup).unwrap();
    (folder, store)
}

fn numbers(store: &Store) -> Vec<i64> {
    store.history(&app()).iter().map(|build| build.number).collect()
}

fn log(store: &Store, id: &RunId) -> String {
    fs::read_to_string(store.folder(id).join("log")).unwrap()
}

#[test]
fn unfinished_builds_end_and_nothing_is_left_to_start() {
    let (_folder, old) = new_store();
    for phase in [BuildPhase::Finished, BuildPhase::Running, BuildPhase::Queued] {
        add(&old, phase, |_| {});
    }
    let pending = old.update_job(&app(), |job| {
        job.orders.push(Order::new(&app(), "minute", Origin::Timer));
        job.unreported.insert(1);
    });
    pending.unwrap();

    let (_folder, new) = restored(&backup(&old));
    let results: Vec<_> = new.history(&app()).iter().map(|build| build.result.unwrap()).collect();
    assert_eq!(results, [BuildResult::NotBuilt, BuildResult::Aborted, BuildResult::Success]);
    let ending =
        "was running when the backup of 1970-01-01T00:00:00Z was taken; what became of it is not known";
    assert_eq!(log(&new, &id(2)), format!("line of 2\nIt {ending}\nFinished: ABORTED\n"));
    let stages = Record::read(&new.folder(&id(2))).unwrap().stages().unwrap();
    assert_eq!(stages[0].state, StageState::Finished(bailey_record::BuildResult::Aborted));
    assert_eq!(new.read(&id(1)).unwrap().unwrap().namespace().unwrap(), "new-ci");

    let job = new.job(&app());
    assert!(job.orders.is_empty() && job.unreported.is_empty() && job.last_fired > 0, "{job:?}");
    assert_eq!(new.take_number(&app(), 1), 4);
}

#[test]
fn passwords_and_journals_stay_out() {
    let (_folder, old) = new_store();
    let id = add(&old, BuildPhase::Running, |build| {
        let values = [("TARGET", "live"), ("KEY", "hunter2"), ("UNDECLARED", "hunter2")];
        build.spec.parameters = values.map(|(name, value)| (name.into(), value.into())).into();
        build.spec.answers = vec![Answer { parameters: build.spec.parameters.clone(), ..Default::default() }];
        let applied = "kubectl.kubernetes.io/last-applied-configuration";
        build.annotations_mut().insert(applied.into(), "hunter2".into());
    });
    let script = "properties([parameters([string(name: 'TARGET'), password(name: 'KEY')])])";
    files::write(&old.folder(&id).join(Source::FILE), &Source::inline(Some(script))).unwrap();
    fs::write(old.folder(&id).join("journal.jsonl"), "hunter2").unwrap();

    fs::create_dir(old.folder(&id).join("stashes")).unwrap();
    fs::write(old.folder(&id).join("stashes/a.tar"), "hunter2").unwrap();

    let backup = backup(&old);
    assert!(!String::from_utf8_lossy(&backup).contains("hunter2"));
    assert!(String::from_utf8_lossy(&backup).contains(r#""TARGET": "live""#));
}

#[test]
fn a_builds_own_record_says_what_was_a_password() {
    let values = "{TARGET: live, KEY: hunter2, URL: 'bailey.ci/sealed:hunter2'}";
    let record =
        "[{name: TARGET, value: live}, {name: KEY, type: Password, value: 'bailey.ci/sealed:hunter2'},
        {name: URL, value: 'bailey.ci/sealed:hunter2'}]";
    let build =
        format!("{{metadata: {{}}, spec: {{parameters: {values}}}, status: {{parameters: {record}}}}}");
    let mut build: Build = serde_saphyr::from_str(&build).unwrap();
    passwords::remove(&mut build, |_| serde_saphyr::from_str("[{name: KEY}, {name: URL}]").unwrap());

    assert_eq!(build.spec.parameters, [("TARGET".into(), "live".into())].into());
    let kept: Vec<_> = build.status.unwrap().parameters.into_iter().map(|it| it.value).collect();
    assert_eq!(kept, [Some("live".into()), None, None]);
}

/// Deletes a build, as retention would, at the moment that its log is being copied.
struct Retention<'a>(&'a Store, Vec<u8>);

impl Write for Retention<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.starts_with(b"line of 1") {
            self.0.remove(&id(1))?;
            self.0.remove(&id(2))?;
        }
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_build_that_is_deleted_meanwhile_is_left_out_whole() {
    let (_folder, old) = new_store();
    for _ in 0..3 {
        add(&old, BuildPhase::Finished, |_| {});
    }
    let mut out = Retention(&old, Vec::new());
    snapshot(&old).write(&old, &mut out).unwrap();

    let (_folder, new) = restored(&out.1);
    assert_eq!(numbers(&new), [3]);
    assert_eq!(log(&new, &id(3)), "line of 3");
}

#[test]
fn a_restore_that_is_cut_off_anywhere_can_be_run_again() {
    let (_folder, old) = new_store();
    add(&old, BuildPhase::Finished, |_| {});
    add(&old, BuildPhase::Running, |_| {});
    let backup = backup(&old);
    let outline = Outline { skip_numbers: 10, ..outline(&backup) };
    let expected = {
        let (_folder, whole) = restored(&backup);
        log(&whole, &id(2))
    };

    let (folder, mut new) = new_store();
    for length in (0..backup.len() - 2048).step_by(700) {
        begin(&new, &outline).unwrap();
        let error = format!("{:#}", import(&new, "new-ci", &backup[..length]).unwrap_err());
        assert!(error.contains("cut short") || error.contains("not a backup"), "{error}");
        drop(new);
        new = Store::open(folder.path()).unwrap();
        assert_eq!(progress_in(&new, &outline).unwrap(), Progress::Begun);
    }
    import(&new, "new-ci", &backup[..]).unwrap();
    assert_eq!((numbers(&new), log(&new, &id(2))), (vec![2, 1], expected));
    assert_eq!(new.take_number(&app(), 1), 13);
}

#[test]
fn a_gap_starts_at_the_number_that_the_pipeline_asks_for() {
    let (_folder, old) = new_store();
    add(&old, BuildPhase::Finished, |_| {});
    for (least, next) in [(1, 12), (500, 510)] {
        let (mut snapshot, mut bytes) = (snapshot(&old), Vec::new());
        snapshot.number_from(|_| least);
        snapshot.write(&old, &mut bytes).unwrap();

        let (_folder, new) = new_store();
        begin(&new, &Outline { skip_numbers: 10, ..outline(&bytes) }).unwrap();
        assert_eq!(new.take_number(&app(), least), next);
    }
}

#[test]
fn history_a_newer_layout_and_a_job_that_is_a_path_are_refused() {
    let (_folder, used) = new_store();
    add(&used, BuildPhase::Finished, |_| {});
    let good = outline(&backup(&used));
    let refusal = |store: &Store, outline: &Outline| begin(store, outline).unwrap_err().to_string();
    assert!(refusal(&used, &good).contains("has history of its own, such as app #1"));

    let (_folder, new) = new_store();
    let mut newer = good.clone();
    newer.manifest.layout += 1;
    assert!(refusal(&new, &newer).contains("from Bailey 9.0.0, whose history this controller cannot read"));
    let mut unsafe_job = good;
    unsafe_job.jobs[0]["id"] = serde_json::json!({"pipeline": "../git"});
    assert!(refusal(&new, &unsafe_job).contains("\"../git\" is no job's name"));
    assert!(new.jobs().is_empty() && !is_restoring(&new));
}

#[test]
fn a_job_that_the_backup_does_not_know_starts_after_the_gap_for_a_week() {
    let (_folder, old) = new_store();
    let (_folder, new) = new_store();
    let in_days = |days: i64| jiff::Timestamp::now() + jiff::SignedDuration::from_hours(days * 24);
    assert_eq!(super::first_number(&new, in_days(0)), 1);
    begin(&new, &Outline { skip_numbers: 1000, ..outline(&backup(&old)) }).unwrap();
    assert_eq!([0, 6, 8].map(|days| super::first_number(&new, in_days(days))), [1001, 1001, 1]);
}
