//! Steps that say where other steps run: on which node, in which container and folder, with which tools.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use parking_lot::Mutex;

use super::Kind::{Flag, Text};
use super::workspace::Turns;
use super::{Arguments, Block, Step, ignored, optional, pod, required};
use crate::error::{Error, Result, catch};
use crate::host::{AGENT_CONTAINER, Node, NodeRequest};
use crate::runtime::{Alarm, Context, Effect, Held, Workspace};
use crate::value::Value;

pub const STEPS: &[Step] = &[
    Step {
        name: "node",
        summary: "Runs its block in a new pod, of an executor that matches the label or of a `podTemplate`.",
        params: &[optional("label", Text)],
        block: Block::Required,
        run: |cx, args| {
            let request = request_for(cx, &args.text("label"));
            on_node(cx, request, |cx| args.run_block(cx))
        },
    },
    Step {
        name: "podTemplate",
        summary: "Describes a pod for `node(POD_LABEL)`, on top of any enclosing template.",
        params: pod::TEMPLATE,
        block: Block::Required,
        run: pod::with_template,
    },
    Step {
        name: "container",
        summary: "Runs its block in another container of the pod, whose scripts `shell` runs in place of `sh`.",
        params: &[required("name", Text), optional("shell", Text)],
        block: Block::Required,
        run: |cx, args| {
            in_container(cx, &args.text("name"), args.optional_text("shell"), |cx| args.run_block(cx))
        },
    },
    Step {
        name: "dir",
        summary: "Runs its block in another folder.",
        params: &[required("path", Text)],
        block: Block::Required,
        run: |cx, args| in_dir(cx, &args.text("path"), |cx| args.run_block(cx)),
    },
    Step {
        name: "ws",
        summary: "Runs its block with another folder as its workspace: `dir`, or else one beside the node's own.",
        params: &[optional("dir", Text)],
        block: Block::Required,
        run: |cx, args| {
            let own = cx.workspace()?.node.workspace.clone();
            let path = args.optional_text("dir").filter(|path| !path.is_empty()).unwrap_or(own);
            in_workspace(cx, &path, |cx| args.run_block(cx))
        },
    },
    Step {
        name: "pwd",
        summary: "Gives the current folder, or with `tmp` a temporary one.",
        params: &[optional("tmp", Flag)],
        block: Block::None,
        run: pwd,
    },
    Step {
        name: "tool",
        summary: "Gives the folder of a tool that the executor lists.",
        params: &[required("name", Text), ignored("type")],
        block: Block::None,
        run: |cx, args| tool_home(cx, &args.text("name")).map(Value::from),
    },
    Step {
        name: "isUnix",
        summary: "Gives true: every node is.",
        params: &[],
        block: Block::None,
        run: |cx, _| cx.workspace().map(|_| true.into()),
    },
];

/// The workspaces that are in use on one node.
pub type Leases = Mutex<HashSet<String>>;

pub fn request_for(cx: &Context, label: &str) -> NodeRequest {
    match cx.place.pod_templates.iter().rev().find(|template| template.has_label(label)) {
        Some(template) => template.request(),
        None if label.trim().is_empty() => NodeRequest::Any,
        None => NodeRequest::Label(label.to_owned()),
    }
}

/// Allocates a node, runs `body` on it, and releases it however that ends.
pub fn on_node<T>(
    cx: &mut Context,
    request: NodeRequest,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let node_id = cx.host_id();
    cx.holding(Held::Node(node_id.clone()), |cx| {
        let failed_steps = |cx: &Context| cx.build.status.borrow().blame.failed_steps;
        let before = failed_steps(cx);
        let outcome = catch(allocated(cx, node_id.clone(), request, body))?;
        if (outcome.is_err() || failed_steps(cx) > before) && cx.build.version >= 2 {
            cx.cleanup("examine", |effect| async move {
                effect.host.nodes.examine(&node_id, effect.console()).await;
                Ok(())
            })?;
        }
        Ok(outcome?)
    })
}

fn allocated<T>(
    cx: &mut Context,
    node_id: String,
    request: NodeRequest,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let id = node_id.clone();
    let node: Node = cx.effect("node", |effect| async move {
        effect.host.nodes.allocate(&id, request, effect.console()).await
    })?;
    let (words, secrets): (Vec<_>, Vec<_>) =
        node.secrets.iter().partition(|(key, value)| is_word(key, value));
    secrets.iter().for_each(|(_, secret)| cx.add_secret(secret));
    let words: Vec<_> = words.into_iter().map(|(_, word)| word.clone()).collect();
    cx.log(&format!("Running on {} in {}", node.name, node.workspace))?;

    let id = node_id.clone();
    let watch = |effect: Effect| async move { Ok(effect.host.nodes.lost(&id, effect.console()).await) };
    let (container, root) = (node.default_container.clone(), node.workspace.clone());
    let workspace = Workspace {
        node_id,
        node: Arc::new(node),
        container,
        local_container: None,
        shell: None,
        turns: Arc::new(Turns::new(cx)),
        leases: Arc::new(Mutex::new([root.clone()].into())),
        sidecars: Arc::default(),
        dir: root.clone(),
        root,
    };
    cx.with_alarm(Alarm::NodeLost, watch, |cx| cx.hiding_words(&words, |cx| move_to(cx, workspace, body)))
}

/// A pod's Secret often holds a user, a port or a database's name beside the password.
fn is_word(key: &str, value: &str) -> bool {
    value.trim().len() < 8 || key.to_lowercase().contains("user")
}

pub fn move_to<T>(
    cx: &mut Context,
    workspace: Workspace,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    cx.within(|place| place.workspace = Some(workspace), |cx| body(cx))
}

pub fn in_container<T>(
    cx: &mut Context,
    name: &str,
    shell: Option<String>,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let workspace = cx.workspace()?;
    let container =
        if name == AGENT_CONTAINER { workspace.node.default_container.clone() } else { name.to_owned() };
    let shell = shell.filter(|shell| !shell.is_empty());
    cx.with_env([("POD_CONTAINER", name)], |cx| {
        move_to(cx, Workspace { container, local_container: None, shell, ..workspace }, body)
    })
}

pub fn in_dir<T>(cx: &mut Context, path: &str, body: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
    let workspace = cx.workspace()?;
    move_to(cx, Workspace { dir: checked(workspace.resolve(path))?, ..workspace }, body)
}

/// A relative path starts at the node's root. A folder that is a workspace already gives way to `FOLDER@2`.
pub fn in_workspace<T>(
    cx: &mut Context,
    path: &str,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let outer = cx.workspace()?;
    if outer.node.root.is_empty() || path.is_empty() {
        let base = Workspace { dir: outer.node.workspace.clone(), ..outer };
        let root = checked(base.resolve(path))?;
        return move_to(cx, Workspace { dir: root.clone(), root, ..base }, body);
    }
    let (leases, base) = (outer.leases.clone(), Workspace { dir: outer.node.root.clone(), ..outer });
    let wanted = checked(base.resolve(path))?;
    let mut choices = std::iter::once(wanted.clone()).chain((2..).map(|number| format!("{wanted}@{number}")));
    let root = choices.find(|choice| leases.lock().insert(choice.clone())).unwrap_or_default();
    let outcome = move_to(cx, Workspace { dir: root.clone(), root: root.clone(), ..base }, body);
    leases.lock().remove(&root);
    outcome
}

fn checked(path: String) -> Result<String> {
    const PATH_MAX: usize = 4096;
    if path.len() > PATH_MAX {
        return Err(Error::argument(format!("A folder's path is longer than the limit of {PATH_MAX} bytes")));
    }
    Ok(path)
}

fn pwd(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let workspace = cx.workspace()?;
    Ok(if args.flag("tmp") { workspace.tmp() } else { workspace.dir }.into())
}

pub fn tool_home(cx: &Context, name: &str) -> Result<String> {
    let node = cx.workspace()?.node;
    node.tools.get(name).cloned().ok_or_else(|| {
        let known = if node.tools.is_empty() { "none".to_owned() } else { node.tools.keys().join(", ") };
        Error::failure(format!(
            "No tool named {name} found; this executor has: {known}. Add it to the Executor's `tools`, \
             or use an image that has it on its PATH."
        ))
    })
}
