//! Where steps run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum NodeRequest {
    /// The default executor.
    Any,
    /// An executor that matches an expression such as `linux && !arm`.
    Label(String),
    /// The default executor, with a container of this image that steps run in.
    Image(String),
    /// A pod's `metadata` and `spec`, laid over the executor named by `inherit_from`, or else the default one.
    /// A container called `jnlp` stands for that executor's default container.
    Pod { template: serde_json::Value, inherit_from: Option<String> },
}

/// A place where steps run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// For `NODE_NAME`.
    pub name: String,
    /// For `NODE_LABELS`.
    pub labels: Vec<String>,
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
}

/// One more container for a node that is running. Its steps find the process to stop it by in
/// `BAILEY_CONTAINER_PID`.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerRequest {
    pub image: String,
    /// The container whose variables and volumes it gets.
    pub beside: String,
    /// Without one it runs as the image's.
    pub user: Option<User>,
    /// Whether the workspace may belong to someone else.
    pub is_other_user: bool,
    /// The name has just been given to a new image.
    pub always_pull: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct User {
    pub id: u32,
    pub group: Option<u32>,
}
