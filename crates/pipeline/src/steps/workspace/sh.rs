//! `sh`

use bailey_agent::Shell;

use super::docker;
use super::remote::Exit;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::{Arguments, Block, Kind, Step, optional, required};
use crate::value::Value;

pub const STEPS: &[Step] = &[Step {
    name: "sh",
    summary: "Runs a script with `sh -xe`, or with the interpreter on its `#!` line. Output is read as UTF-8, or as `encoding`.",
    params: &[
        required("script", Kind::Text),
        optional("returnStdout", Kind::Flag),
        optional("returnStatus", Kind::Flag),
        optional("encoding", Kind::Text),
        optional("label", Kind::Text),
    ],
    block: Block::None,
    run: sh,
}];

const NOT_FOUND: i32 = 127;

fn sh(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (script, capture, return_status) =
        (args.text("script"), args.flag("returnStdout"), args.flag("returnStatus"));
    let encoding = args.optional_text("encoding").filter(|name| !name.is_empty());
    let label = args.filled_text("label");
    cx.label_step(label.as_ref().unwrap_or(&script));
    if let Some(label) = label.filter(|_| cx.build.version >= 2) {
        cx.log(&format!("[Pipeline] sh ({label})"))?;
    }
    // Given both, Jenkins returns the status.
    let exit = run(cx, &script, capture && !return_status, encoding)?;
    if return_status {
        if exit.status != 0 {
            cx.note_returned_failure(format!("script returned exit code {}", exit.status));
        }
        return Ok(exit.status.into());
    }
    if exit.status != 0 && !exit.stdout.is_empty() {
        // Nothing else would show why it failed.
        cx.log(exit.stdout.trim_end())?;
    }
    check(&exit, &script)?;
    Ok(capture.then_some(exit.stdout).into())
}

/// Does what `sh` does with a script alone.
pub fn run_checked(cx: &mut Context, script: String) -> Result<()> {
    check(&run(cx, &script, false, None)?, &script)
}

/// Text as one word of a script.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn run(cx: &mut Context, script: &str, capture: bool, encoding: Option<String>) -> Result<Exit> {
    let shell = Shell { capture, encoding, ..cx.shell(script)? };
    cx.on_agent("sh", async |mut remote| match remote.workspace.local_container.clone() {
        Some(container) => docker::run_script(remote, container, shell).await,
        None => remote.run(shell).await,
    })
}

fn check(exit: &Exit, script: &str) -> Result<()> {
    let cause = match exit.status {
        0 => return Ok(()),
        _ if exit.out_of_memory => ": a process was killed for using more memory than its container's limit",
        NOT_FOUND if script.split_whitespace().any(|word| word == "docker") => {
            ": a command was not found. If that is `docker`, run this on an Executor that builds images"
        }
        _ => "",
    };
    Err(Error::failure(format!("script returned exit code {}{cause}", exit.status)))
}
