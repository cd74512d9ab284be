//! `sshagent`

use bailey_agent::{Request, Shell};

use super::credentials::{SSH_KEY, key_file, look_up, wrong_kind};
use crate::error::{Result, catch};
use crate::host::Credential;
use crate::runtime::Context;
use crate::steps::{Arguments, Block, Kind, Step, optional, required};
use crate::value::Value;

pub const STEPS: &[Step] = &[Step {
    name: "sshagent",
    summary: "Runs a block with an `ssh-agent` that holds the given keys. The container needs OpenSSH's client.",
    params: &[required("credentials", Kind::List), optional("ignoreMissing", Kind::Flag)],
    block: Block::Required,
    run: ssh_agent,
}];

const SCRIPT: &str = include_str!("ssh-agent.sh");

fn ssh_agent(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let keys = keys(cx, args)?;
    let folder = cx.temp_path("ssh")?;
    let action = |cx: &mut Context, action: &str| -> Result<Shell> {
        let mut shell = cx.shell(SCRIPT)?;
        shell.env.extend([("BAILEY_ACTION".into(), action.into()), ("BAILEY_FOLDER".into(), folder.clone())]);
        Ok(Shell { capture: true, ..shell })
    };
    let (start, add, stop) = (action(cx, "start")?, action(cx, "add")?, action(cx, "stop")?);
    let started = cx.on_agent("sshagent", async move |mut remote| {
        let agent = remote.run(start).await?;
        if agent.status != 0 {
            return Err("Could not start ssh-agent. Use an image that has OpenSSH's client.".into());
        }
        let names = ["SSH_AUTH_SOCK", "SSH_AGENT_PID"].map(String::from);
        let variables: Vec<_> = names.into_iter().zip(agent.stdout.lines().map(String::from)).collect();
        for key in keys {
            let mut add = add.clone();
            add.env.extend(variables.clone());
            add.env.extend([("BAILEY_KEY".into(), key.file), ("BAILEY_PASSPHRASE".into(), key.passphrase)]);
            if remote.run(add).await?.status != 0 {
                return Err(format!(
                    "ssh-add refused the credential '{}'. Check its key and passphrase.",
                    key.id
                ));
            }
        }
        Ok(variables)
    });
    let outcome = catch(started.and_then(|variables| {
        cx.log("[ssh-agent] Started.")?;
        cx.with_env(variables, |cx| args.run_block(cx))
    }))?;
    cx.tidy("stop ssh-agent", Request::Shell(stop))?;
    cx.log("[ssh-agent] Stopped.")?;
    Ok(outcome?)
}

struct Key {
    id: String,
    file: String,
    passphrase: String,
}

fn keys(cx: &mut Context, args: &Arguments) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    for id in args.list("credentials") {
        let id = cx.text(&id)?;
        match catch(look_up(cx, &id))? {
            Ok(Credential::SshKey { username, private_key, passphrase }) => {
                cx.log(&format!("[ssh-agent] Using credentials {username} ({id})"))?;
                keys.push(Key {
                    id,
                    file: key_file(&private_key),
                    passphrase: passphrase.unwrap_or_default(),
                });
            }
            // To Jenkins, a credential of another kind is as good as missing.
            Ok(_) if args.flag("ignoreMissing") && cx.build.version >= 2 => {
                cx.log(&format!("[ssh-agent] Leaving out '{id}', which is not an SSH key"))?;
            }
            Ok(other) => return Err(wrong_kind(&id, &other, SSH_KEY)),
            Err(error) if args.flag("ignoreMissing") && !error.is_interruption() => {
                cx.log(&format!("[ssh-agent] {}", error.summary()))?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(keys)
}
