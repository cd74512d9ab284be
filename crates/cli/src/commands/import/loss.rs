//! A setting outside a job that is not kept, and the jobs whose builds could depend on it.

use super::job::{Job, Verdict};
use super::names::is_within;
use super::needs::Needs;

pub struct Loss {
    /// Only the jobs in this folder had the setting. The whole of Jenkins is the empty name.
    pub folder: String,
    pub matters: Matters,
    pub note: String,
    /// A build would go on with another value in its place.
    pub disables: bool,
}

#[derive(Clone)]
pub enum Matters {
    Always,
    /// To a job that names this variable, or that runs a program, which may read it.
    ToReadersOf(String),
    ToUsersOfLibrary(String),
    /// To a job that loads this library, and polls for changes or looks at them.
    ToFollowersOfLibrary(String),
    /// To a job that asks for an agent of this label or name.
    ToUsersOfAgent(String),
    /// To a job that asks for an agent, and for no label.
    ToUsersOfAnyAgent,
    ToCallersOf(&'static [&'static str]),
}

impl Loss {
    pub fn new(folder: &str, matters: Matters, note: impl Into<String>) -> Self {
        Self { folder: folder.into(), matters, note: note.into(), disables: false }
    }

    pub fn disabling(self) -> Self {
        Self { disables: true, ..self }
    }

    /// `needs` is absent if the job's Jenkinsfile was not read.
    pub fn tell(&self, job: &mut Job, needs: Option<&Needs>) {
        let matters = match (&self.matters, needs) {
            (Matters::Always, _) => true,
            (_, None) => self.disables,
            (Matters::ToReadersOf(name), Some(needs)) => needs.may_read_variable(name),
            (Matters::ToUsersOfLibrary(name), Some(needs)) => needs.may_load(name),
            (Matters::ToFollowersOfLibrary(name), Some(needs)) => {
                needs.may_load(name) && needs.follows_changes
            }
            (Matters::ToUsersOfAgent(name), Some(needs)) => needs.asks_for_agent(name),
            (Matters::ToUsersOfAnyAgent, Some(needs)) => needs.takes_any_agent(),
            (Matters::ToCallersOf(steps), Some(needs)) => {
                steps.iter().any(|step| needs.calls.contains(*step))
            }
        };
        if !matters || job.pipeline.is_none() || !is_within(&job.full_name, &self.folder) {
            return;
        }
        if self.disables {
            job.disable(&self.note);
        } else {
            job.add(Verdict::Review, &self.note);
        }
    }
}
