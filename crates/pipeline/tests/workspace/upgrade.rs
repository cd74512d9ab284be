//! Builds that a released Bailey started, and that waited for their last input when it was replaced.
//!
//! Between them they have used nearly every step and section. The stored files are never changed.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use bailey_pipeline::{
    BuildResult, Credential, HostResult, InputAnswer, InputRequest, Inputs, LocalHost, LocalSettings, Person,
};
use bailey_record::Record;
use tokio::sync::Notify;

use crate::{sh, ssh_key, temp};

struct Approver;

#[async_trait]
impl Person for Approver {
    async fn ask(&self, _: InputRequest) -> HostResult<InputAnswer> {
        Ok(InputAnswer { proceed: true, submitter: "approver".into(), ..Default::default() })
    }
}

/// Tells that the question has come, and never answers.
struct Bystander(Arc<Notify>);

#[async_trait]
impl Person for Bystander {
    async fn ask(&self, _: InputRequest) -> HostResult<InputAnswer> {
        self.0.notify_one();
        std::future::pending().await
    }
}

/// Resumes a stored build, puts it aside once more, approves it, and gives the lines that it has added.
async fn carry_on(stored: &str) -> Vec<String> {
    let dir = temp();
    sh(dir.path(), &format!("cp -R '{}/tests/journals/{stored}' record", env!("CARGO_MANIFEST_DIR")));
    let record = Record::open(&dir.path().join("record"), <_>::default()).expect("the record opens");
    let log = || fs::read_to_string(record.dir().join("log")).expect("the log is text");
    let (before, credentials) = (log(), credentials(dir.path()));
    let resume = |person: Box<dyn Person>| {
        let (credentials, person) = (credentials.clone().into(), Some(person));
        let settings = LocalSettings { credentials, person, ..<_>::default() };
        let host = Arc::new(LocalHost::new(dir.path().join("nodes"), record.log().clone(), settings));
        bailey_pipeline::run(Inputs::default(), record.clone(), host, std::future::pending())
    };

    let asked = Arc::new(Notify::new());
    tokio::select! {
        outcome = resume(Box::new(Bystander(asked.clone()))) => panic!("it ended early: {:?}", outcome.reason),
        () = asked.notified() => {}
    }
    let outcome = resume(Box::new(Approver)).await;
    assert_eq!(outcome.result, BuildResult::Success, "{:?}", outcome.reason);
    log().strip_prefix(&before).expect("the log only grows").lines().map(Into::into).collect()
}

fn credentials(dir: &Path) -> [(String, Credential); 4] {
    [
        ("token", Credential::Text("the-token-value".into())),
        ("login", Credential::UsernamePassword { username: "robot".into(), password: "the-password".into() }),
        ("file", Credential::File { name: "file".into(), content: b"the-file-content".into() }),
        ("key", ssh_key(dir, "")),
    ]
    .map(|(id, credential)| (id.into(), credential))
}

#[tokio::test]
async fn a_scripted_build_of_the_first_release_goes_on_with_what_it_had_learnt() {
    let learnt = "staging [commit:40, trusted:v=1, read:[one, 1, 2, 1], found:[true, 3, true], tests:1, \
                  secret:true, late:true, chance:[true, true, true]]";
    assert_eq!(carry_on("1/scripted").await, ["Approved by approver", learnt]);
}

#[tokio::test]
async fn a_declarative_build_of_the_first_release_goes_on() {
    let added = ["Approved by approver", "hello staging", "[Pipeline] { (Declarative: Post Actions)", "done"];
    assert_eq!(carry_on("1/declarative").await, added);
}
