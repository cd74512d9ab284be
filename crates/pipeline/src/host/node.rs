//! Where steps run.

use std::collections::BTreeMap;

use async_trait::async_trait;
use bailey_agent::Agent;
use serde::{Deserialize, Serialize};

use super::{Console, HostResult};

/// In a template, it stands for the executor's default container.
pub const AGENT_CONTAINER: &str = "jnlp";
/// The container of `agent { docker }`.
pub const IMAGE_CONTAINER: &str = "docker";
/// Jenkins's name for the volume that a pod's containers share, which templates rely on.
pub const WORKSPACE_VOLUME: &str = "workspace-volume";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NodeRequest {
    /// The default executor.
    Any,
    /// An executor that matches an expression such as `linux && !arm`.
    Label(String),
    /// One that builds images: like [`Self::Label`], but with no label the one labelled `docker`, if there is one.
    Builder(String),
    Image(ImageRequest),
    Pod(PodRequest),
}

/// An executor, with a container of an image that steps run in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageRequest {
    pub image: String,
    /// Chooses the executor, unless it is empty.
    pub label: String,
    /// What else the pod and its [`IMAGE_CONTAINER`] need.
    pub template: serde_json::Value,
    /// The login to pull the image with.
    pub credential_id: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PodRequest {
    /// A pod's `metadata` and `spec`, laid over the executors named by `inherit_from`, or else the default one.
    pub template: serde_json::Value,
    pub inherit_from: Option<String>,
    /// Where steps run, in place of [`AGENT_CONTAINER`].
    pub agent_container: Option<String>,
    /// The least time that it gets to start.
    pub start_seconds: Option<u32>,
}

/// A place where steps run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// For `NODE_NAME`.
    pub name: String,
    /// For `NODE_LABELS`.
    pub labels: Vec<String>,
    /// The folder that all of its containers share, and that holds the workspace.
    #[serde(default)]
    pub root: String,
    /// An absolute path, the same in every container. `<workspace>@tmp` must be writable too.
    pub workspace: String,
    /// Where steps run outside `container`, and what `jnlp` means.
    pub default_container: String,
    /// Where `checkout` and `git` run: the executor's own container, which has `git`.
    pub checkout_container: String,
    /// Variables for every step on this node, besides each container's own.
    pub env: BTreeMap<String, String>,
    /// The home folder of each tool, by name.
    pub tools: BTreeMap<String, String>,
    /// What its containers' variables take from secrets: each key, and its value.
    #[serde(default)]
    pub secrets: Vec<(String, String)>,
}

/// One more container for a node that is running.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerRequest {
    pub image: String,
    /// The container whose variables and volumes it gets.
    pub beside: String,
    /// Without one it runs as the image's.
    pub user: Option<User>,
    /// Changes to its `securityContext`, or null.
    pub security: serde_json::Value,
    pub always_pull: bool,
}

/// A container for a node that is running, which does its image's own work and runs no steps.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SidecarRequest {
    pub image: String,
    /// The container whose limits on privileges it gets.
    pub beside: String,
    /// In place of the image's. An empty one leaves only the command.
    pub entrypoint: Option<String>,
    /// In place of the image's, unless it is empty.
    pub command: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub folder: Option<String>,
    /// Without one it runs as the image's.
    pub user: Option<User>,
    /// Changes to its `securityContext`, or null.
    pub security: serde_json::Value,
    pub has_terminal: bool,
    pub always_pull: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct User {
    pub id: u32,
    pub group: Option<u32>,
}

/// The step that asks for an agent.
#[derive(Clone, Copy, Debug)]
pub struct Asker {
    /// Later steps have higher ones.
    pub id: u64,
    /// Whether it began before a restart, and so must get the agent that it had then.
    pub is_resumed: bool,
}

/// Where steps run.
#[async_trait]
pub trait Nodes: Send + Sync {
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

    /// Starts a sidecar, and gives its id.
    async fn start_sidecar(&self, _node: &str, _id: &str, request: SidecarRequest) -> HostResult<String> {
        Err(format!(
            "A local build starts no containers, so it cannot run {}. Use `bailey build`.",
            request.image
        ))
    }

    /// Stops a sidecar and waits for its end, unless it or its node has ended already.
    async fn stop_sidecar(&self, _node: &str, _sidecar: &str, _console: Console) -> HostResult<()> {
        Ok(())
    }

    /// The agent in one of a node's containers. After a restart this comes without a new `allocate`.
    async fn agent(&self, node: &str, container: &str, step: Asker) -> HostResult<Agent>;

    /// Waits until a node is gone for good, and says why. Meanwhile it tells the console of lesser losses.
    async fn lost(&self, node: &str, console: Console) -> String;

    /// Something has failed on a node, or it has not started. This keeps what may explain that, before it is removed.
    async fn examine(&self, _node: &str, _console: Console) {}

    /// Removes a node, whether or not it ever started or still exists.
    async fn release(&self, node: &str);
}
