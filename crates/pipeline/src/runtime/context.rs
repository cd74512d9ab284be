//! One running branch, and where it is.

use std::rc::Rc;
use std::sync::Arc;

use corosensei::Yielder;

use super::activity::Listeners;
use super::build::Build;
use super::environment::Layer;
use super::lending::Lent;
use super::scheduler::BranchId;
use super::secrets::Secrets;
use super::stage::RunningStage;
use super::step::OpenStep;
use crate::Inputs;
use crate::error::{Error, Result, Site};
use crate::host::Node;
use crate::steps::nodes::Leases;
use crate::steps::pod::PodTemplate;
use crate::steps::workspace::Turns;
use crate::steps::workspace::docker::Sidecars;
use crate::value::heap::Charge;

/// Jenkins masks nothing shorter.
const MIN_WORD_BYTES: usize = 3;

/// What every step and built-in method is handed.
pub struct Context<'a> {
    pub build: Rc<Build>,
    pub place: Place,
    /// The call that is being made.
    pub site: Option<Site>,
    /// The bytes that the present step has copied for its effects.
    pub handed_bytes: usize,
    pub(super) step: Option<Rc<OpenStep>>,
    pub(super) branch: BranchId,
    pub(super) yielder: &'a Yielder<(), ()>,
    pub(super) lent: Option<&'a Lent<'a>>,
    pub(super) depth: usize,
    /// For the deepest that it has been.
    pub(super) stack: Charge,
}

/// What the enclosing blocks have set. Parallel branches start with a copy.
#[derive(Clone, Default)]
pub struct Place {
    pub workspace: Option<Workspace>,
    /// The enclosing `podTemplate`s, innermost last.
    pub pod_templates: Vec<Rc<PodTemplate>>,
    /// The `auths` of the enclosing `withDockerRegistry`s.
    pub registry_logins: Rc<serde_json::Map<String, serde_json::Value>>,
    /// The classes of the enclosing `use` blocks, innermost last.
    pub categories: Vec<crate::value::Value>,
    /// That of the enclosing `withChecks`.
    pub check_name: Option<Rc<str>>,
    /// Parts of secrets that are ordinary words elsewhere, such as user names. Only this block's log hides them.
    hidden_words: Secrets,
    pub(super) listeners: Listeners,
    pub(super) variables: Option<Rc<Layer>>,
    pub(super) stage: Option<Rc<RunningStage>>,
}

/// Where on a node a step runs.
#[derive(Clone)]
pub struct Workspace {
    pub node_id: String,
    pub node: Arc<Node>,
    pub container: String,
    /// A container of Buildah's inside that one, which `sh` steps run in.
    pub local_container: Option<String>,
    /// What that container runs scripts with, in place of `sh`.
    pub shell: Option<String>,
    pub turns: Arc<Turns>,
    pub leases: Arc<Leases>,
    pub sidecars: Arc<Sidecars>,
    /// `WORKSPACE`
    pub root: String,
    /// The current directory, as an absolute path.
    pub dir: String,
}

impl Workspace {
    /// A folder beside the workspace, for scripts and credential files.
    pub fn tmp(&self) -> String {
        format!("{}@tmp", self.node.workspace)
    }

    /// The absolute form of a path that may be relative to the current directory, without `.` and `..`.
    pub fn resolve(&self, path: &str) -> String {
        let base = if path.starts_with('/') { "" } else { &self.dir };
        let mut parts = Vec::new();
        for part in base.split('/').chain(path.split('/')) {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        format!("/{}", parts.join("/"))
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(
        build: Rc<Build>,
        yielder: &'a Yielder<(), ()>,
        branch: BranchId,
        place: Place,
    ) -> Self {
        Self {
            build,
            place,
            site: None,
            handed_bytes: 0,
            step: None,
            branch,
            yielder,
            lent: None,
            depth: 0,
            stack: Charge::new(0),
        }
    }

    pub fn inputs(&self) -> Arc<Inputs> {
        self.build.inputs.clone()
    }

    pub fn workspace(&self) -> Result<Workspace> {
        self.place.workspace.clone().ok_or_else(|| {
            Error::failure("This step needs a workspace. Put it inside node { }, or give its stage an agent.")
        })
    }

    /// Runs `body` in a changed place.
    pub fn within<T>(&mut self, change: impl FnOnce(&mut Place), body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place.clone();
        change(&mut self.place);
        let outcome = body(self);
        self.place = outer;
        outcome
    }

    /// Writes a line to the build's log, with secrets masked.
    pub fn log(&mut self, text: &str) -> Result<()> {
        self.reserve(text.len())?;
        self.place.listeners.tell();
        let text = self.mask_for_log(text);
        self.step.iter().for_each(|step| step.note_logged(&text));
        self.build.log(self.stage_id(), &text)
    }

    pub(super) fn mask_for_log(&self, text: &str) -> String {
        self.place.hidden_words.mask(&self.mask(text))
    }

    pub fn mask(&self, text: &str) -> String {
        self.build.secrets.mask(text)
    }

    /// What nothing that the build stores or shows may hold.
    pub fn secrets(&self) -> Vec<String> {
        self.build.secrets.values()
    }

    /// What the output of a step must not show.
    pub fn hidden_in_log(&self) -> Vec<String> {
        [self.secrets(), self.place.hidden_words.values()].concat()
    }

    /// Runs `body` with more words masked in its log.
    pub fn hiding_words<T>(&mut self, words: &[String], body: impl FnOnce(&mut Self) -> T) -> T {
        let hidden_words =
            self.place.hidden_words.and(words.iter().filter(|word| word.trim().len() >= MIN_WORD_BYTES));
        self.within(|place| place.hidden_words = hidden_words, body)
    }

    /// Keeps a value out of all that the build stores or shows from now on.
    pub fn add_secret(&mut self, secret: &str) {
        self.build.secrets.add(secret);
    }

    /// Lets the other branches run until the scheduler wakes this one.
    pub(super) fn suspend(&self) -> Result<()> {
        self.yielder.suspend(());
        if self.build.is_halted() { Err(Error::Halted) } else { Ok(()) }
    }
}
