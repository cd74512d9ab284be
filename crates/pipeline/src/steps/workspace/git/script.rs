//! Runs `checkout.sh`, and reads what it prints.

use bailey_agent::{Request, Shell};
use bailey_record::Changes;
use serde::{Deserialize, Serialize};
use url::Url;

use super::options::Checkout;
use crate::error::{Error, Result};
use crate::host::Credential;
use crate::runtime::Context;
use crate::steps::workspace::credentials::{PASSWORD, SSH_KEY, key_file, look_up, wrong_kind};

const SCRIPT: &str = include_str!("checkout.sh");

pub struct Found {
    /// The effect that found it.
    pub step: u64,
    pub commit: String,
    pub branch: String,
    pub local_branch: String,
}

/// What the journal keeps of the script's run.
#[derive(Serialize, Deserialize)]
struct Ended {
    status: i32,
    stdout: String,
    #[serde(default)]
    step: u64,
}

pub fn run(
    cx: &mut Context,
    checkout: &Checkout,
    more: impl IntoIterator<Item = (&'static str, String)>,
) -> Result<(Found, Changes)> {
    let access = access(cx, checkout)?;
    let mut shell = Shell { capture: true, overwrites: true, ..cx.shell(SCRIPT)? };
    let settings = checkout.settings().into_iter().chain(access).chain(more);
    shell.env.extend(settings.map(|(name, value)| (format!("BAILEY_{name}"), value)));
    let wipe = checkout.wipe;
    let Ended { status, stdout, step } = cx.on_agent("checkout", async move |mut remote| {
        if wipe {
            remote.ask(Request::Remove { path: shell.dir.clone() }).await?;
        }
        let exit = remote.run(shell).await?;
        Ok(Ended { status: exit.status, stdout: exit.stdout, step: remote.effect.id })
    })?;
    if status != 0 {
        return Err(Error::failure(explain(status, checkout)));
    }
    let mut parts = stdout.splitn(4, '\n');
    let [commit, branch, local_branch] = [(); 3].map(|()| parts.next().unwrap_or_default().to_owned());
    let changes = match parts.next().unwrap_or_default() {
        "unknown" => {
            Changes::unknown(format!("the history of {branch} does not reach the previous build's commit"))
        }
        listing => Changes::parse(listing),
    };
    Ok((Found { step, commit, branch, local_branch }, changes))
}

fn explain(status: i32, Checkout { remote, url, submodules, .. }: &Checkout) -> String {
    match status {
        3 if url.starts_with("ssh://") || url.contains('@') && !url.contains("://") => format!(
            "Error fetching remote repo '{remote}'. If the host key is not known, add it to the Team's knownHosts."
        ),
        3 => format!("Error fetching remote repo '{remote}'"),
        4 => "Couldn't find any revision to build. Verify the repository and branch configuration for this job.".into(),
        5 if submodules.parent_credentials => "Could not perform submodule update".into(),
        5 => "Could not perform submodule update. If they need the checkout's login, set parentCredentials: true.".into(),
        127 => "This container has no git. Use an image that has it, or check out in another container.".into(),
        status => format!("Could not check out {url}: git returned exit code {status}"),
    }
}

/// The script's settings for reaching the server. All are given, so that none is left to the Jenkinsfile's variables.
fn access(cx: &mut Context, checkout: &Checkout) -> Result<[(&'static str, String); 5]> {
    let id = &checkout.credentials_id;
    let credential = (!id.is_empty()).then(|| look_up(cx, id)).transpose()?;
    let web = Url::parse(&checkout.url).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    let [origin, user, password, key] = match (credential, web.map(|url| url.origin().ascii_serialization()))
    {
        (None, _) => <_>::default(),
        (Some(Credential::UsernamePassword { username, password }), Some(origin)) => {
            [origin, username, password, String::new()]
        }
        (Some(Credential::Text(token)), Some(origin)) => {
            [origin, "x-access-token".into(), token, String::new()]
        }
        (Some(Credential::SshKey { username, private_key, passphrase }), None) => {
            [String::new(), username, passphrase.unwrap_or_default(), key_file(&private_key)]
        }
        (Some(other), Some(_)) => return Err(wrong_kind(id, &other, PASSWORD)),
        (Some(other), None) => return Err(wrong_kind(id, &other, SSH_KEY)),
    };
    let known_hosts = cx.inputs().known_hosts.join("\n");
    Ok([
        ("ORIGIN", origin),
        ("USER", user),
        ("PASSWORD", password),
        ("KEY", key),
        ("KNOWN_HOSTS", known_hosts),
    ])
}
