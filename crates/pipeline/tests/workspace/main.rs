//! The workspace steps, run on this machine with real processes, real Git and a real ssh-agent.

mod archives;
mod artifactory;
mod artifacts;
mod bindings;
mod chat;
mod credentials;
mod dependency_check;
mod docker;
mod file_operations;
mod files;
mod git;
mod git_access;
mod git_changes;
mod git_options;
mod html_reports;
mod http;
mod kubernetes_deploy;
mod nexus;
mod notify;
mod powershell;
mod quality_gate;
mod reports;
mod resume;
mod retriever;
mod ssh;
mod test_reports;
mod tomcat;
mod tools;
mod upgrade;
mod utility;
mod vault;
mod web_server;
mod wrappers;
mod yaml;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use bailey_pipeline::{
    BuildResult, Credential, Host, Inputs, LocalHost, LocalSettings, OtherBuilds, Outcome,
};
use bailey_record::Record;
use tempfile::TempDir;

/// A build that is being set up.
#[derive(Default)]
struct Job {
    inputs: Inputs,
    settings: LocalSettings,
    limits: bailey_record::Limits,
    builds: Option<Arc<dyn OtherBuilds>>,
}

struct Finished {
    outcome: Outcome,
    log: String,
    record: Record,
    _dir: TempDir,
}

impl Job {
    fn credential(mut self, id: &str, credential: Credential) -> Self {
        self.settings.credentials.insert(id.into(), credential);
        self
    }

    fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.inputs.env.insert(name.into(), value.to_string());
        self
    }

    async fn run(self, script: &str) -> Finished {
        let dir = temp();
        let record = Record::open(&dir.path().join("record"), self.limits).expect("the record opens");
        let host = LocalHost::new(dir.path().join("nodes with spaces"), record.log().clone(), self.settings);
        let host = Host::from(Arc::new(host));
        let host = Host { builds: self.builds.unwrap_or(host.builds), ..host };
        let inputs = Inputs { script: script.into(), file_name: "Jenkinsfile".into(), ..self.inputs };
        let outcome = bailey_pipeline::run(inputs, record.clone(), host, std::future::pending()).await;
        let log = std::fs::read_to_string(record.dir().join("log")).expect("the log is text");
        Finished { outcome, log, record, _dir: dir }
    }

    async fn on_node(self, steps: &str) -> Finished {
        self.run(&format!("node {{\n{steps}\n}}")).await
    }
}

async fn on_node(steps: &str) -> Finished {
    Job::default().on_node(steps).await
}

impl Finished {
    #[track_caller]
    fn succeeded(self) -> Self {
        assert_eq!(self.outcome.result, BuildResult::Success, "{:?}\n{}", self.outcome.reason, self.log);
        self
    }

    #[track_caller]
    fn failed_with(self, reason: &str) -> Self {
        assert_eq!(self.outcome.result, BuildResult::Failure, "{}", self.log);
        let given = self.outcome.reason.as_deref().unwrap_or_default();
        assert!(given.contains(reason), "{given}\n{}", self.log);
        self
    }

    #[track_caller]
    fn printed(self, text: &str) -> Self {
        assert!(self.log.contains(text), "no {text:?} in:\n{}", self.log);
        self
    }

    #[track_caller]
    fn hid(self, text: &str) -> Self {
        assert!(!self.log.contains(text), "{text:?} is in:\n{}", self.log);
        self
    }
}

fn temp() -> TempDir {
    TempDir::new().expect("a temporary folder")
}

/// Runs a script that sets a test up, and gives its output.
fn sh(dir: &Path, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(dir).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.test");
    }
    let output = shell.output().expect("sh runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().into()
}

/// Makes the files `key` and `key.pub`, and a credential of the key as a browser would paste it.
fn ssh_key(dir: &Path, passphrase: &str) -> Credential {
    let key =
        sh(dir, &format!("ssh-keygen -q -t ed25519 -a 1 -C test-key -N '{passphrase}' -f key; cat key"));
    Credential::SshKey {
        username: "git".into(),
        private_key: key.replace('\n', "\r\n"),
        passphrase: (!passphrase.is_empty()).then(|| passphrase.into()),
    }
}
