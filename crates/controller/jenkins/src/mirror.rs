//! A Build on its way through Jenkins.

use bailey_core::{Ending, Passwords, Run};
use bailey_record::Record;

use crate::client;
use crate::jobs::JobMirror;
use crate::server::Jenkins;

pub struct Mirror<'a> {
    pub jobs: &'a JobMirror,
    pub passwords: &'a Passwords,
    pub jenkins: &'a Jenkins,
    pub run: &'a Run,
    pub record: &'a Record,
    /// The job's name in Jenkins.
    pub job: String,
}

impl Mirror<'_> {
    /// Waits out a Jenkins that is away, and fails the build on a refusal.
    pub fn endure(&self, error: client::Error) -> Result<(), Ending> {
        match error {
            client::Error::Away(_) => {
                self.run.waits_for(Some(&format!("Waiting: {error}")));
                Ok(())
            }
            _ => Err(Ending::failure(error.to_string())),
        }
    }
}
