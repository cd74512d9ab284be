//! Jenkinsfiles that check themselves. Each ends in SUCCESS only if Bailey gives the answer that its first line explains.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, thread};

use tempfile::TempDir;

/// What the case printed, if it failed.
fn failure(case: &Path) -> Option<String> {
    let folder = TempDir::new().expect("a temporary folder");
    fs::copy(case, folder.path().join("Jenkinsfile")).expect("the case is readable");
    let mut bailey = Command::new(env!("CARGO_BIN_EXE_bailey"));
    let output = bailey.arg("run").current_dir(&folder).stdin(Stdio::null()).output().expect("bailey runs");
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (!output.status.success()).then(|| format!("{}:\n{printed}", case.display()))
}

#[test]
fn every_case_succeeds() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let files = folder.map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> =
        files.filter(|path| path.extension().is_some_and(|it| it == "groovy")).collect();
    assert!(!cases.is_empty());
    // A few of them sleep, so they run in several lanes.
    let failures: Vec<_> = thread::scope(|scope| {
        let lane = |cases: &[PathBuf]| cases.iter().filter_map(|case| failure(case)).collect::<Vec<_>>();
        let lanes = cases.chunks(cases.len().div_ceil(3)).map(|cases| scope.spawn(move || lane(cases)));
        lanes.collect::<Vec<_>>().into_iter().flat_map(|lane| lane.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
