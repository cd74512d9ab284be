//! `-v SOURCE:TARGET`, where the executor's container is the host.
//!
//! A running pod can get no more mounts, so the target becomes a link to a folder that both containers have.

use bailey_agent::Shell;

use crate::error::{Error, Result};
use crate::runtime::{Context, Workspace};
use crate::steps::nodes::move_to;
use crate::steps::workspace::expand;

const SCRIPT: &str = include_str!("volume.sh");

#[derive(Clone)]
pub struct Volume {
    /// A path, or the name of one of Docker's own volumes.
    source: String,
    target: String,
}

impl Volume {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(':');
        let source = parts.next().filter(|source| !source.is_empty())?;
        Some(match parts.next() {
            Some(target) => Self { source: source.into(), target: target.into() },
            None => Self { source: format!("unnamed{source}"), target: source.into() },
        })
    }

    /// Jenkins mounts the workspace wherever it is, and a pod's containers share only what is below the node's root.
    pub fn for_workspace(workspace: &Workspace) -> Option<Self> {
        // A node that an earlier interpreter started has no root, and so counts as sharing all.
        let is_shared = workspace.root.starts_with(&format!("{}/", workspace.node.root));
        (!is_shared).then(|| Self { source: workspace.root.clone(), target: workspace.root.clone() })
    }

    /// With the variables of the current container filled in, and a named volume given its folder.
    pub fn resolved(&self, cx: &mut Context) -> Result<Self> {
        let (workspace, source) = (cx.workspace()?, expand(cx, &self.source)?);
        let source = match source.starts_with(['/', '.']) {
            true => workspace.resolve(&source),
            false => format!("{}/{source}", store(&workspace)),
        };
        Ok(Self { source, target: workspace.resolve(&expand(cx, &self.target)?) })
    }

    pub fn option(&self) -> String {
        format!("{}:{}", self.source, self.target)
    }

    /// Makes the source, as `host` has it, appear in the current container.
    pub fn link(&self, cx: &mut Context, host: &str) -> Result<()> {
        let inner = cx.workspace()?;
        let outer = Workspace { container: host.into(), shell: None, ..inner };
        let found = move_to(cx, outer, |cx| self.run(cx, "find", ""))?;
        self.run(cx, "link", &found).map(drop)
    }

    fn run(&self, cx: &mut Context, action: &str, found: &str) -> Result<String> {
        let workspace = cx.workspace()?;
        let mut shell = Shell { capture: true, dir: workspace.tmp().into(), ..cx.shell(SCRIPT)? };
        let variables = [
            ("BAILEY_ACTION", action),
            ("BAILEY_FOUND", found.trim_end()),
            ("BAILEY_ROOT", &workspace.node.root),
            ("BAILEY_STORE", &store(&workspace)),
            ("BAILEY_SOURCE", &self.source),
            ("BAILEY_TARGET", &self.target),
        ];
        shell.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        let exit = cx.on_agent("volume", async |mut remote| remote.run(shell).await)?;
        match exit.status {
            0 => Ok(exit.stdout),
            _ => Err(Error::failure(format!(
                "{} cannot be mounted in the container. {}",
                self.option(),
                exit.stdout.trim_end()
            ))),
        }
    }
}

/// Where the sources are kept that the executor does not have.
fn store(workspace: &Workspace) -> String {
    format!("{}/volumes", workspace.node.root)
}
