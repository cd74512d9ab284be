//! Runs `checkout.sh`, and reads what it prints.

use bailey_agent::{Access, Request, Shell};
use bailey_record::{Changes, Record};
use serde::{Deserialize, Serialize};
use url::Url;

use super::options::Checkout;
use crate::Scm;
use crate::error::{Error, Result};
use crate::host::Credential;
use crate::runtime::Context;
use crate::steps::workspace::credentials::{PASSWORD, SSH_KEY, key_file, look_up, wrong_kind};

const SCRIPT: &str = include_str!("checkout.sh");

const MAX_CONFLICTS_NAMED: usize = 50;

pub struct Found {
    /// The effect that found it.
    pub step: u64,
    pub commit: String,
    /// What `PreBuildMerge` made of it.
    pub merged: Option<String>,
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
    let inputs = cx.inputs();
    let is_on_server = |scm: &&Scm| scm.relayed.iter().any(|prefix| checkout.url.starts_with(prefix));
    let relay = inputs
        .scm
        .as_ref()
        .filter(is_on_server)
        .filter(|scm| scm.credentials_id.as_ref() == Some(&checkout.credentials_id));
    let own = inputs.scm.as_ref().filter(|_| checkout.is_pinned());
    let (fork_url, fork_ref) = own.and_then(|scm| scm.fork.clone()).unwrap_or_default();
    let (is_relayed, is_merge) = (relay.is_some(), own.is_some_and(|scm| !scm.merged.is_empty()));
    let again = cx.earlier_revision(&checkout.url, &checkout.branch.name);
    let of_build = [
        ("RELAYED", relay.map(|scm| scm.relayed.join(" ")).unwrap_or_default()),
        ("MERGED", own.map(|scm| scm.merged.join(" ")).unwrap_or_default()),
        ("FORK_URL", fork_url),
        ("FORK_REF", fork_ref),
        ("AGAIN", again.map(|it| format!("{} {}", it.commit, it.branch)).unwrap_or_default()),
    ];
    let access = access(cx, checkout, if is_relayed { "" } else { &checkout.credentials_id })?;
    let mut shell = Shell { capture: true, overwrites: true, is_relayed, ..cx.shell(SCRIPT)? };
    let settings = checkout.settings().into_iter().chain(access).chain(of_build).chain(more);
    shell.env.extend(settings.map(|(name, value)| (format!("BAILEY_{name}"), value)));
    let wipe = checkout.wipe;
    let Ended { status, stdout, step } = cx.on_agent("checkout", async move |mut remote| {
        if wipe {
            remote.ask(Request::Remove { path: shell.dir.clone() }).await?;
        }
        if is_merge {
            let path = format!("{}/merge-{}.pack", remote.workspace.tmp(), remote.effect.id);
            let pack = remote.with_record(Record::merge).await?;
            remote.write(&path, Access::Normal, pack.into()).await?;
            shell.env.push(("BAILEY_MERGE_PACK".into(), path));
        }
        let exit = remote.run(shell).await?;
        Ok(Ended { status: exit.status, stdout: exit.stdout, step: remote.effect.id })
    })?;
    if status != 0 {
        return Err(Error::failure(explain(status, &stdout, checkout, is_relayed)));
    }
    let mut parts = stdout.splitn(4, '\n');
    let [commit, branch, local_branch] = [(); 3].map(|()| parts.next().unwrap_or_default().to_owned());
    let changes = match parts.next().unwrap_or_default() {
        "unknown" => {
            Changes::unknown(format!("the history of {branch} does not reach the previous build's commit"))
        }
        listing => Changes::parse(listing),
    };
    let (commit, merged) = commit
        .split_once(' ')
        .map_or((commit.clone(), None), |(own, merged)| (own.into(), Some(merged.into())));
    if !checkout.is_pinned() {
        cx.note_revision(&checkout.url, &checkout.branch.name, &branch, &commit);
    }
    Ok((Found { step, commit, merged, branch, local_branch }, changes))
}

fn explain(
    status: i32,
    stdout: &str,
    Checkout { remote, url, submodules, merge, .. }: &Checkout,
    is_relayed: bool,
) -> String {
    match status {
        3 if is_relayed => format!("Error fetching remote repo '{remote}'"),
        5 if is_relayed => "Could not perform submodule update. Only those on the repository's own server get its login.".into(),
        6 => format!("Couldn't find {remote}/{}, which is the mergeTarget", merge.target),
        7 => {
            let files = Vec::from_iter(stdout.split_terminator('\0').take(MAX_CONFLICTS_NAMED)).join(", ");
            let cause = if files.is_empty() { "the log has Git's reason".into() } else { format!("it conflicts in {files}") };
            format!("Branch not suitable for integration as it does not merge cleanly: {cause}")
        }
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
fn access(cx: &mut Context, checkout: &Checkout, id: &str) -> Result<[(&'static str, String); 5]> {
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
