//! Stages, artifacts and stashes.

use std::fs;
use std::io::Write;

use bailey_record::{BuildResult, Error, Limits, Record, StageState, Upload};
use tar::{Builder, EntryType, Header};
use tempfile::TempDir;

fn record(limits: Limits) -> (TempDir, Record) {
    let dir = TempDir::new().expect("a temporary folder");
    let record = Record::open(&dir.path().join("1"), limits).expect("the record opens");
    (dir, record)
}

fn upload(record: &Record, archive: Builder<Vec<u8>>) -> Upload {
    let mut upload = record.upload().expect("an upload starts");
    upload.write(&archive.into_inner().expect("a tar file")).expect("the upload fits");
    upload
}

fn files(record: &Record, files: &[(&str, &str)]) -> Upload {
    let mut archive = Builder::new(Vec::new());
    for (path, content) in files {
        let mut header = Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, path, content.as_bytes()).expect("a valid path");
    }
    upload(record, archive)
}

#[test]
fn results_rank_and_parse_as_in_jenkins() {
    let ranked = ["success", "UNSTABLE", "nonsense", "NOT_BUILT", "Aborted"].map(BuildResult::from_name);
    assert!(ranked.is_sorted_by(|better, worse| better < worse));
    assert_eq!(ranked[2].to_string(), "FAILURE");
}

#[test]
fn replayed_stages_keep_their_times() {
    let (_dir, record) = record(Limits::default());
    let play = || {
        record.start_stage(1, None, "Test", false).unwrap();
        record.start_stage(2, Some(1), "unit", true).unwrap();
        record.end_stage(2, StageState::Finished(BuildResult::Unstable)).unwrap();
        record.stages().unwrap()
    };
    let first = play();
    let mut file = fs::File::options().append(true).open(record.dir().join("stages.jsonl")).unwrap();
    file.write_all(b"\n{\"Started\":{\"id\":3,").unwrap();
    assert_eq!(play(), first);
    let states: Vec<_> = first.iter().map(|stage| (stage.parent, stage.state)).collect();
    assert_eq!(states, [(None, StageState::Running), (Some(1), StageState::Finished(BuildResult::Unstable))]);
}

#[test]
fn artifacts_are_listed_replaced_and_found() {
    let (_dir, record) = record(Limits::default());
    let long = format!("{}/é.jar", "deep".repeat(40));
    record.add_artifacts(files(&record, &[("a.txt", "old"), (&long, "jar")])).unwrap();
    record.add_artifacts(files(&record, &[("a.txt", "newer")])).unwrap();
    let listed: Vec<_> = record.artifacts().unwrap().into_iter().map(|file| (file.path, file.size)).collect();
    assert_eq!(listed, [("a.txt".into(), 5), (long, 3)]);
    assert_eq!(fs::read(record.artifact("a.txt").unwrap()).unwrap(), b"newer");
    assert_eq!(record.artifact("../log"), None);
    assert_eq!(record.artifact(record.dir().join("log").to_str().unwrap()), None);
}

#[test]
fn an_archive_cannot_leave_its_folder() {
    let (dir, record) = record(Limits::default());
    let absolute = dir.path().join("out").display().to_string();
    let entries = [
        ("../../out", EntryType::Regular),
        (absolute.as_str(), EntryType::Regular),
        ("link", EntryType::Symlink),
        ("link", EntryType::Link),
        ("pipe", EntryType::Fifo),
    ];
    for (name, kind) in entries {
        let (mut archive, mut header) = (Builder::new(Vec::new()), Header::new_gnu());
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(kind);
        header.set_link_name(dir.path()).unwrap();
        header.set_size(0);
        header.set_cksum();
        archive.append(&header, &[][..]).unwrap();
        let result = record.add_artifacts(upload(&record, archive));
        assert!(matches!(result, Err(Error::UnsafeEntry(_))), "{name}: {result:?}");
    }
    assert_eq!(record.artifacts().unwrap(), []);
    assert!(!dir.path().join("out").exists());
}

#[test]
fn artifacts_and_stashes_share_a_limit() {
    let (_dir, record) = record(Limits { file_bytes: 10_000, artifacts: 1, ..Limits::default() });
    let large = "x".repeat(6_000);
    record.set_stash("../any name", files(&record, &[("a", &large)])).unwrap();
    record.set_stash("../any name", files(&record, &[("b", &large)])).unwrap();
    assert!(matches!(record.add_artifacts(files(&record, &[("a", &large)])), Err(Error::FilesTooLarge(_))));
    let two = files(&record, &[("a", ""), ("b", "")]);
    assert!(matches!(record.add_artifacts(two), Err(Error::TooManyArtifacts(1))));
    assert!(matches!(record.upload().unwrap().write(&[0; 10_001]), Err(Error::FilesTooLarge(_))));

    assert!(record.stash("../any name").unwrap().is_some());
    record.finish().unwrap();
    assert!(record.stash("../any name").unwrap().is_none());
}
