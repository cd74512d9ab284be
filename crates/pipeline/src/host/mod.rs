//! All that differs between running on a cluster and running on a laptop.

mod credential;
mod job;
mod journal_key;
mod library;
mod message;
mod node;
mod other_builds;
mod parameter;

use std::sync::LazyLock;

use async_trait::async_trait;
use bailey_agent::Agent;

pub use self::credential::*;
pub use self::job::*;
pub use self::journal_key::*;
pub use self::library::*;
pub use self::message::*;
pub use self::node::*;
pub use self::other_builds::*;
pub use self::parameter::*;
use crate::Console;

/// An error is a sentence for the build's log. The step fails with it, and the Jenkinsfile may catch that.
pub type HostResult<T> = Result<T, String>;

/// The world outside one build.
///
/// Ids are decimal numbers, unique within the build and the same after a restart, when any call that had not
/// finished is made again. A future that is dropped says nothing, since a shutdown drops them all: what the
/// build gives up, it gives up with [`Host::release`] or [`Host::withdraw`].
#[async_trait]
pub trait Host: Send + Sync + 'static {
    /// A host whose builds outlive its process keeps a key of its own, apart from their folders.
    fn journal_key(&self) -> JournalKey {
        static OF_THIS_PROCESS: LazyLock<JournalKey> = LazyLock::new(JournalKey::random);
        *OF_THIS_PROCESS
    }

    /// Starts a node and waits until it can run steps, explaining any wait on the console.
    async fn allocate(&self, node: &str, request: NodeRequest, console: Console) -> HostResult<Node>;

    /// Adds a container to a node and waits until it can run steps. Gives its name, or nothing if this host
    /// has no containers.
    async fn add_container(
        &self,
        node: &str,
        id: &str,
        request: ContainerRequest,
        console: Console,
    ) -> HostResult<Option<String>>;

    /// The agent in one of a node's containers. After a restart this comes without a new `allocate`.
    async fn agent(&self, node: &str, container: &str) -> HostResult<Agent>;

    /// Waits until a node is gone for good, and says why.
    async fn lost(&self, node: &str) -> String;

    /// Removes a node, whether or not it ever started or still exists.
    async fn release(&self, node: &str);

    /// Looks up a credential that this build may use. A resumed build keeps the value that it had.
    async fn credential(&self, id: &str) -> HostResult<FoundCredential>;

    /// Fetches a shared library, at its default version if none is given.
    async fn library(&self, name: &str, version: Option<&str>) -> HostResult<Library>;

    /// What is new in a library since the job last loaded that version, if this host keeps builds.
    async fn library_changes(
        &self,
        _name: &str,
        _version: &str,
        _commit: &str,
    ) -> HostResult<Option<LibraryChanges>> {
        Ok(None)
    }

    /// Reads a file from the commit that the Jenkinsfile came from, for `yamlFile` and `readTrusted`.
    async fn read_source(&self, path: &str) -> HostResult<String>;

    /// Asks a person, and waits.
    async fn input(&self, id: &str, request: InputRequest) -> HostResult<InputAnswer>;

    /// Starts a build of another pipeline, and waits for it if asked to.
    async fn build(&self, id: &str, request: BuildRequest, console: Console) -> HostResult<Downstream>;

    /// Looks up a build of the job with this full name, if this host keeps any.
    async fn find_build(&self, _job: &str, _sought: Sought) -> HostResult<Option<Downstream>> {
        Ok(None)
    }

    /// Waits for a resource that the team's builds share, and holds it until `withdraw`, across restarts too.
    /// False if it is taken and the request says not to wait.
    async fn lock(&self, id: &str, request: LockRequest, console: Console) -> HostResult<bool>;

    /// Gives up the input, downstream build or lock with this id, whether it is awaited, held or unknown.
    async fn withdraw(&self, id: &str);

    /// Passes a milestone, aborting older builds that have not.
    /// If a newer build has passed it already, gives that build's number instead.
    async fn milestone(&self, ordinal: i64) -> HostResult<Option<i64>>;

    /// Replaces what the Jenkinsfile says about its job. With `disableConcurrentBuilds` this may wait.
    async fn set_properties(&self, properties: JobProperties, console: Console) -> HostResult<()>;

    /// Hears what parameters are worth, each time that some are declared and again in a replay. It must not wait.
    fn note_parameters(&self, _values: Vec<ParameterValue>) {}

    /// Like [`Host::find_build`], for a mail that tells of the build's commits or tests.
    async fn open_build(&self, _job: &str, _sought: Sought) -> HostResult<Option<KeptBuild>> {
        Ok(None)
    }

    async fn mail(&self, mail: Mail) -> HostResult<()>;

    async fn slack(&self, message: SlackMessage) -> HostResult<SlackReply>;
}
