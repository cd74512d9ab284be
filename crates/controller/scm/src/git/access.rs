//! How `git` logs in, and what it is kept from.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{anyhow, bail};
use bailey_model::Credential;
use tempfile::TempDir;
use tokio::process::Command;

use super::remote::{Remote, WebLogin};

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
        access.write("known_hosts", remote.known_hosts.join("\n"), 0o600)?;
        match (&remote.credential, url.scheme() == "ssh") {
            (None, _) => {}
            (Some(_), false) => access.log_in(&url.origin().ascii_serialization(), remote.web_login()?),
            (Some(Credential::SshKey { username, private_key, passphrase }), true) => {
                access.write("key", format!("{}\n", private_key.replace("\r\n", "\n").trim()), 0o600)?;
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
        }
        Ok(access)
    }

    /// For a repository on this machine, which no Pipeline may name.
    #[cfg(test)]
    pub fn to_files() -> std::io::Result<Self> {
        Ok(Self { home: tempfile::tempdir()?, env: vec![("GIT_ALLOW_PROTOCOL", "file".into())] })
    }

    /// The login is offered to the repository's own server, and not to one that it redirects to.
    fn log_in(&mut self, origin: &str, login: Option<WebLogin>) {
        let settings = match login {
            None => Vec::new(),
            Some(WebLogin::Basic { user, password }) => {
                self.env.extend([("GIT_USER", user), ("GIT_SECRET", password)]);
                vec![(format!("credential.{origin}.helper"), HELPER.into())]
            }
            Some(WebLogin::Bearer(token)) => vec![
                (format!("http.{origin}.extraHeader"), format!("Authorization: Bearer {token}")),
                ("http.followRedirects".into(), "false".into()),
            ],
        };
        self.env.push(("GIT_CONFIG_COUNT", settings.len().to_string()));
        let names = [("GIT_CONFIG_KEY_0", "GIT_CONFIG_VALUE_0"), ("GIT_CONFIG_KEY_1", "GIT_CONFIG_VALUE_1")];
        for ((key_name, value_name), (key, value)) in names.into_iter().zip(settings) {
            self.env.extend([(key_name, key), (value_name, value)]);
        }
    }

    /// Makes a file that goes when this does.
    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>, mode: u32) -> std::io::Result<PathBuf> {
        let path = self.home.path().join(name);
        std::fs::write(&path, content)?;
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(mode)).map(|()| path)
    }

    pub fn git(&self) -> Command {
        let mut git = self.command("git");
        git.args(["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "pack.threads=1"]);
        git
    }

    /// `ssh`, just as `git` would start it.
    pub fn ssh(&self) -> Command {
        let mut shell = self.command("sh");
        shell.args(["-c", r#"eval "exec $GIT_SSH_COMMAND" '"$@"'"#, "ssh"]);
        shell
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| INHERITED.contains(&name.as_str())))
            .env("HOME", self.home.path())
            .env("GIT_ALLOW_PROTOCOL", "https:http:ssh")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_LITERAL_PATHSPECS", "1")
            .env("GIT_SSH_COMMAND", SSH)
            .envs(self.env.iter().cloned())
            .stdin(Stdio::null());
        command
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
        (
            "could not read Username",
            "a server says this of a private repository and of a mistyped one; check the address, or set credentialsId",
        ),
        ("Permission denied (publickey", "set credentialsId to an SSH key that the server knows"),
        ("not found", "check the address, and that the credential may read the repository"),
    ];
    let said = bailey_api::conditions::trim(complaint).lines().map(str::trim).filter(|line| !line.is_empty());
    let said = said.collect::<Vec<_>>().join(" ");
    match FIXES.iter().find(|(sign, _)| said.contains(sign)) {
        Some((_, fix)) => format!("{said} ({fix})"),
        None => said,
    }
}
