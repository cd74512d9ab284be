//! `bailey import`, as a person uses it. Every secret in the fixtures is `hunter2`.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod from_home;
mod from_resource;
mod from_server;
mod meaning;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/import").join(name)
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Each file under a folder, by its path from there.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let paths = WalkDir::new(folder).into_iter().flatten().map(|it| it.into_path()).filter(|it| it.is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().display().to_string();
    paths.map(|path| (name(&path), fs::read_to_string(path).unwrap())).collect()
}

/// A working folder with a copy of the fixture `home`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        files(&fixture("home")).iter().for_each(|(name, text)| write(desk.path("home").join(name), text));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bailey"));
        command.args(["import", "--to", "out", "-o", "json"]).args(shlex::split(arguments).unwrap());
        command.current_dir(&self.0).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    #[track_caller]
    fn import(&self, arguments: &str) -> Import {
        self.run(&mut self.command(arguments))
    }

    #[track_caller]
    fn run(&self, command: &mut Command) -> Import {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let import = Import {
            report: serde_json::from_slice(&output.stdout).unwrap(),
            files: files(&self.path("out")),
        };
        let all = format!("{output:?} {:?}", import.files);
        assert!(!all.contains("hunter2") && !all.contains("AQAA"), "{all}");
        import
    }
}

#[track_caller]
fn refused(command: &mut Command, reason: &str) {
    let output = command.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && complaint.contains(reason) && !complaint.contains("hunter2"),
        "{complaint}"
    );
}

struct Import {
    report: Value,
    files: BTreeMap<String, String>,
}

impl Import {
    fn spec(&self, file: &str) -> Value {
        serde_saphyr::from_str::<Value>(&self.files[file]).unwrap()["spec"].take()
    }

    fn job(&self, full_name: &str) -> &Value {
        self.report["jobs"].as_array().unwrap().iter().find(|job| job["fullName"] == full_name).unwrap()
    }

    fn pipeline(&self, full_name: &str) -> Value {
        self.spec(self.job(full_name)["file"].as_str().unwrap())
    }

    #[track_caller]
    fn judged(&self, full_name: &str, verdict: &str, reason: &str) {
        let job = self.job(full_name);
        assert!(job["verdict"] == verdict && job["notes"].to_string().contains(reason), "{job:#}");
    }

    #[track_caller]
    fn noted(&self, text: &str) {
        assert!(self.files["report.txt"].contains(text), "{text} is not in {}", self.files["report.txt"]);
    }
}
