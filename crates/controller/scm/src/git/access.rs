//! How `git` logs in, and what it is kept from.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use anyhow::{anyhow, bail};
use bailey_model::Credential;
use tempfile::TempDir;
use tokio::process::Command;

/// Git adds its own arguments; the files are named through the environment, so no text of a user's is parsed.
const SSH: &str = r#"ssh -F /dev/null -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$HOME/known_hosts" -o IdentitiesOnly=yes -o PreferredAuthentications=publickey -o ConnectTimeout=20 -i "$HOME/key""#;
const HELPER: &str = r#"!f() { printf 'username=%s\npassword=%s\n' "$GIT_USER" "$GIT_SECRET"; }; f"#;
const ASKPASS: &str = "#!/bin/sh\nprintf '%s\\n' \"$GIT_SECRET\"\n";
/// What `git` inherits: where programs, the proxy and the company's CA are.
const INHERITED: &[&str] = &[
    "PATH",
    "http_proxy",
    "https_proxy",
    "HTTPS_PROXY",
    "no_proxy",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "GIT_SSL_CAINFO",
];

/// A repository and the means to read it.
#[derive(Clone, Default)]
pub struct Remote {
    pub url: String,
    pub credential_id: Option<String>,
    pub credential: Option<Credential>,
    pub known_hosts: Vec<String>,
}

/// A private home and environment for `git`.
pub struct Access {
    home: TempDir,
    env: Vec<(&'static str, String)>,
}

impl Access {
    pub fn new(remote: &Remote) -> anyhow::Result<Self> {
        let url =
            bailey_api::git::parse_url(&remote.url).map_err(|reason| anyhow!("the repository {reason}"))?;
        let mut access = Self { home: tempfile::tempdir()?, env: Vec::new() };
        access.write("known_hosts", &remote.known_hosts.join("\n"), 0o600)?;
        // The login is offered to the repository's own server, and not to one that it redirects to.
        let helper = format!("credential.{}.helper", url.origin().ascii_serialization());
        match (&remote.credential, url.scheme() == "ssh") {
            (None, _) => {}
            (Some(Credential::UsernamePassword { username, password }), false) => {
                access.log_in(helper, username, password)
            }
            (Some(Credential::Text(token)), false) => access.log_in(helper, "oauth2", token),
            (Some(Credential::SshKey { username, private_key, passphrase }), true) => {
                access.write("key", &format!("{}\n", private_key.replace("\r\n", "\n").trim()), 0o600)?;
                access.write("askpass", ASKPASS, 0o700)?;
                access.env.push((
                    "GIT_USER",
                    if url.username().is_empty() { username } else { url.username() }.into(),
                ));
                access.env.push(("GIT_SECRET", passphrase.clone().unwrap_or_default()));
                access.env.push(("SSH_ASKPASS", access.home.path().join("askpass").display().to_string()));
                access.env.push(("SSH_ASKPASS_REQUIRE", "force".into()));
                access.env.push(("GIT_SSH_COMMAND", format!(r#"{SSH} -l "$GIT_USER""#)));
            }
            (Some(_), true) => bail!("an SSH address needs a credential that is an SSH key"),
            (Some(_), false) => {
                bail!("an HTTP address needs a credential that is a user and password, or a token")
            }
        }
        Ok(access)
    }

    /// For a repository on this machine, which no Pipeline may name.
    #[cfg(test)]
    pub fn to_files() -> std::io::Result<Self> {
        Ok(Self { home: tempfile::tempdir()?, env: vec![("GIT_ALLOW_PROTOCOL", "file".into())] })
    }

    fn log_in(&mut self, helper_key: String, username: &str, password: &str) {
        self.env.extend([
            ("GIT_CONFIG_COUNT", "1".into()),
            ("GIT_CONFIG_KEY_0", helper_key),
            ("GIT_CONFIG_VALUE_0", HELPER.into()),
            ("GIT_USER", username.trim_end().into()),
            ("GIT_SECRET", password.trim_end().into()),
        ]);
    }

    fn write(&self, name: &str, content: &str, mode: u32) -> std::io::Result<()> {
        let path = self.home.path().join(name);
        std::fs::write(&path, content)?;
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode))
    }

    pub fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.env_clear()
            .envs(std::env::vars().filter(|(name, _)| INHERITED.contains(&name.as_str())))
            .env("HOME", self.home.path())
            .env("GIT_ALLOW_PROTOCOL", "https:http:ssh")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_SSH_COMMAND", SSH)
            .envs(self.env.iter().cloned())
            .args(["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "pack.threads=1"])
            .stdin(Stdio::null());
        git
    }
}

/// Git's complaint, with the fix for the usual ones.
pub fn explain(complaint: &str) -> String {
    const FIXES: &[(&str, &str)] = &[
        (
            "Host key verification failed",
            "a controller admin can add the server's key to the Team's spec.knownHosts",
        ),
        (
            "certificate verification failed",
            "if a private authority signed it, add that to the chart's caBundle",
        ),
        (
            "CONNECT tunnel failed",
            "the proxy refused; allow the server there, or add it to the chart's proxy.noProxy",
        ),
        ("could not read Username", "the repository needs a login; set credentialsId"),
        ("Permission denied (publickey", "set credentialsId to an SSH key that the server knows"),
    ];
    let said = bailey_api::conditions::trim(complaint).lines().map(str::trim).filter(|line| !line.is_empty());
    let said = said.collect::<Vec<_>>().join(" ");
    match FIXES.iter().find(|(sign, _)| said.contains(sign)) {
        Some((_, fix)) => format!("{said} ({fix})"),
        None => said,
    }
}
