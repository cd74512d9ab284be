//! A container of Buildah's. It has no agent, so the agent outside it hands each `sh` step in.

use bailey_agent::{Access, Request, Shell};

use super::run_options::RunOptions;
use crate::error::{Error, Result, catch};
use crate::host::HostResult;
use crate::runtime::{Context, Workspace};
use crate::steps::nodes::move_to;
use crate::steps::workspace::remote::{Exit, Remote};
use crate::steps::workspace::sh::quoted;

const RUN_SCRIPT: &str = include_str!("run-script.sh");

/// Runs `body` with its `sh` steps in the container, and removes that.
pub fn with<T>(
    cx: &mut Context,
    container: String,
    body: impl FnOnce(&mut Context) -> Result<T>,
) -> Result<T> {
    let remove = cx.shell(format!("#!/bin/sh\nbuildah rm {}", quoted(&container)))?;
    let workspace = Workspace { local_container: Some(container), ..cx.workspace()? };
    let outcome = catch(move_to(cx, workspace, body))?;
    cx.tidy("remove container", Request::Shell(remove))?;
    Ok(outcome?)
}

/// Refuses the options that would make its steps run as anyone but the pod's own root.
pub fn check(cx: &Context, options: &RunOptions) -> Result<()> {
    if cx.build.version < 2 || options.security.is_null() && options.user.is_none_or(|user| user.id == 0) {
        return Ok(());
    }
    Err(Error::argument(
        "A container of Buildah's runs as root, with the pod's own privileges. Remove the options that change \
         them, or push the image and run it on an executor without Buildah.",
    ))
}

/// The variables go in by a file, since any process of the pod can read another's arguments.
pub async fn run_script(mut remote: Remote, container: String, mut shell: Shell) -> HostResult<Exit> {
    let folder = format!("{}/inside-{}", remote.workspace.tmp(), remote.effect.id);
    let workspaces = remote.workspace.node.workspace.rsplit_once('/').unwrap_or_default().0.to_owned();
    let script = std::mem::replace(&mut shell.script, RUN_SCRIPT.into());
    let named = script.strip_prefix("#!").and_then(|rest| rest.lines().next());
    let interpreter = named.unwrap_or("sh -xe").trim().to_owned();
    remote.write(&format!("{folder}/variables"), Access::Owner, exports(&shell.env).into()).await?;
    remote.write(&format!("{folder}/script"), Access::Owner, script.into()).await?;
    shell.env.extend([
        ("BAILEY_CONTAINER".into(), container),
        ("BAILEY_FOLDER".into(), folder),
        ("BAILEY_INTERPRETER".into(), interpreter),
        ("BAILEY_LOG_STREAM".into(), if shell.capture { "2" } else { "1" }.into()),
        ("BAILEY_WORKSPACES".into(), workspaces),
    ]);
    remote.run(shell).await
}

/// The build's changes to the image's variables, as a script. A name that a shell cannot hold is left out.
fn exports(changes: &[(String, String)]) -> String {
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let export = |(name, value): &(String, String)| match (name.split_once('+'), value.is_empty()) {
        (Some((name, _)), false) if is_name(name) => {
            Some(format!("export {name}={}\"${{{name}:+:${name}}}\"\n", quoted(value)))
        }
        (None, false) if is_name(name) => Some(format!("export {name}={}\n", quoted(value))),
        (None, true) if is_name(name) => Some(format!("unset {name}\n")),
        _ => None,
    };
    changes.iter().filter_map(export).collect()
}
