//! The language and the runtime, through the crate's public face.

mod bounds;
mod build_details;
mod causes;
mod classes;
mod control;
mod declarative;
mod dependency_check;
mod emailext;
mod groovy;
mod host;
mod large_data;
mod libraries;
mod parameters;
mod plugins;
mod pods;
mod post;
mod replay;
mod restart;
mod resume;
mod run_wrapper;
mod secrets;
mod sections;
mod sidecars;
mod sleeping;
mod steering;

use std::sync::Arc;
use std::time::Duration;

use bailey_pipeline::{Abort, BuildResult, Inputs, Outcome};
use bailey_record::Record;
use tempfile::TempDir;

use self::host::TestHost;

/// A build that can be started, put aside and started again.
struct Build {
    inputs: Inputs,
    host: Arc<TestHost>,
    record: Record,
    _dir: TempDir,
}

struct Finished {
    outcome: Outcome,
    log: String,
}

impl Build {
    fn new(script: &str) -> Self {
        Self::with(script, |_| {})
    }

    fn with(script: &str, prepare: impl FnOnce(&mut TestHost)) -> Self {
        let dir = TempDir::new().expect("a temporary folder");
        let record = Record::open(&dir.path().join("record"), Default::default()).expect("the record opens");
        let mut host = TestHost::new(dir.path().join("nodes"));
        prepare(&mut host);
        let inputs = Inputs { script: script.into(), file_name: "Jenkinsfile".into(), ..Inputs::default() };
        Self { inputs, host: Arc::new(host), record, _dir: dir }
    }

    fn env(mut self, name: &str, value: &str) -> Self {
        self.inputs.env.insert(name.into(), value.into());
        self
    }

    async fn run(&self) -> Finished {
        self.run_until_aborted(std::future::pending()).await
    }

    async fn run_until_aborted(&self, abort: impl Future<Output = Abort>) -> Finished {
        let run = bailey_pipeline::run(self.inputs.clone(), self.record.clone(), self.host.clone(), abort);
        let outcome = tokio::time::timeout(Duration::from_secs(120), run).await;
        Finished {
            outcome: outcome.unwrap_or_else(|_| panic!("the build hangs:\n{}", self.log())),
            log: self.log(),
        }
    }

    /// Aborts the build once its log holds `text`.
    async fn abort_at(&self, text: &str) -> Finished {
        self.run_until_aborted(async {
            self.logs(text).await;
            Abort { result: BuildResult::Aborted, reason: "Aborted by a test".into() }
        })
        .await
    }

    /// Runs the build until `moment`, and then drops it as a shutdown would.
    async fn put_aside_at(&self, moment: impl Future<Output = ()>) {
        tokio::select! {
            finished = self.run() => panic!("the build ended early with {:?}:\n{}", finished.outcome, finished.log),
            () = moment => {}
        }
    }

    async fn logs(&self, text: &str) {
        until(|| self.log().contains(text)).await;
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.record.dir().join("log")).expect("the log is text")
    }

    fn journal_path(&self) -> std::path::PathBuf {
        self.record.dir().join("journal.jsonl")
    }

    fn journal(&self) -> String {
        std::fs::read_to_string(self.journal_path()).expect("the journal is text")
    }

    /// Each stage as `name: state`.
    fn stages(&self) -> Vec<String> {
        let stages = self.record.stages().expect("the stages can be read");
        stages.iter().map(|stage| format!("{}: {:?}", stage.name, stage.state)).collect()
    }
}

async fn run(script: &str) -> Finished {
    Build::new(script).run().await
}

async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

impl Finished {
    #[track_caller]
    fn ended(self, result: BuildResult, reason: &str) -> Self {
        let given = self.outcome.reason.as_deref().unwrap_or_default();
        assert!(self.outcome.result == result && given.contains(reason), "{:?}\n{}", self.outcome, self.log);
        self
    }

    #[track_caller]
    fn succeeded(self) -> Self {
        self.ended(BuildResult::Success, "")
    }

    #[track_caller]
    fn failed_with(self, reason: &str) -> Self {
        self.ended(BuildResult::Failure, reason)
    }

    #[track_caller]
    fn printed(self, text: &str) -> Self {
        assert!(self.log.contains(text), "no {text:?} in:\n{}", self.log);
        self
    }

    /// Checks all the lines that start with `>`, which is how these tests mark their own.
    #[track_caller]
    fn said(self, expected: &[&str]) -> Self {
        let lines: Vec<_> = self.log.lines().filter_map(|line| line.strip_prefix('>')).collect();
        assert_eq!(lines, expected, "{}", self.log);
        self
    }
}
