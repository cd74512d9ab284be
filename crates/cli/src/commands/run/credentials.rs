//! The file that `--credentials` names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bailey_pipeline::{Credential, LocalSettings};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Entry {
    text: Option<String>,
    username: Option<String>,
    password: Option<String>,
    file: Option<PathBuf>,
    private_key_file: Option<PathBuf>,
    passphrase: Option<String>,
    #[serde(default)]
    show_username: bool,
}

/// Gives settings with nothing else in them.
pub fn read(path: &Path) -> Result<LocalSettings> {
    let read = || -> Result<_> {
        // A snippet in an error would show the secrets around it.
        let options = serde_saphyr::options! { with_snippet: false };
        let entries: BTreeMap<String, Entry> =
            serde_saphyr::from_str_with_options(&fs::read_to_string(path)?, options)?;
        let folder = path.parent().unwrap_or(path);
        let convert = |(id, entry): (String, Entry)| Ok((id.clone(), entry.load(folder).context(id)?));
        let shown_usernames =
            entries.iter().filter(|(_, it)| it.show_username).map(|(id, _)| id.clone()).collect();
        let credentials = entries.into_iter().map(convert).collect::<Result<_>>()?;
        Ok(LocalSettings { credentials, shown_usernames, ..LocalSettings::default() })
    };
    read().with_context(|| format!("cannot read the credentials in {}", path.display()))
}

impl Entry {
    fn load(self, folder: &Path) -> Result<Credential> {
        let read = |file: &Path| {
            let in_home =
                file.strip_prefix("~").ok().zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
            fs::read(in_home.unwrap_or_else(|| folder.join(file))).with_context(|| file.display().to_string())
        };
        let Self { text, username, password, file, private_key_file, passphrase, .. } = self;
        Ok(match (text, password, file, private_key_file, username) {
            (Some(text), None, None, None, None) => Credential::Text(text),
            (None, Some(password), None, None, Some(username)) => {
                Credential::UsernamePassword { username, password }
            }
            (None, None, Some(file), None, None) => {
                let name = file.file_name().unwrap_or_default().to_string_lossy().into();
                Credential::File { name, content: read(&file)? }
            }
            (None, None, None, Some(key), username) => {
                let private_key = String::from_utf8(read(&key)?)?;
                Credential::SshKey { username: username.unwrap_or_default(), private_key, passphrase }
            }
            _ => bail!("give exactly one of text, username with password, file and privateKeyFile"),
        })
    }
}
