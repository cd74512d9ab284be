//! What docs/failures.md promises.

mod evidence;
pub mod inject;
mod losses;
mod storm;
mod volume;

use bailey_api::{Build, BuildResult};

#[track_caller]
fn assert_failed(build: &Build, reason: &str) {
    let status = build.status.clone().unwrap_or_default();
    let says_why = status.message.as_ref().is_some_and(|message| message.contains(reason));
    assert!(status.result == Some(BuildResult::Failure) && says_why, "expected {reason:?} in {status:#?}");
}
