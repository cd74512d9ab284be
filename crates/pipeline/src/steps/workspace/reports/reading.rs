//! Fetching reports from a node, and reading them off the interpreter's thread.

use std::fmt::Display;

use bailey_agent::{FileSet, Links, Masker};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::host::HostResult;
use crate::runtime::Context;
use crate::steps::workspace::expand;
use crate::steps::workspace::files::file_set;

/// A report can take much memory, so a process reads one step's at a time.
static READING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// A step tells of no more files than this one by one.
pub const MAX_NAMED_FILES: usize = 20;

/// Runs `read`, which may block, with a function that masks the secrets.
pub async fn read_in_turn<T: Send + 'static, E: Display>(
    secrets: Vec<String>,
    read: impl FnOnce(&mut dyn FnMut(&str) -> String) -> Result<T, E> + Send + 'static,
) -> HostResult<T> {
    let mut masker = Masker::new(&with_unescaped(secrets)).map_err(|error| error.to_string())?;
    let read = move || read(&mut |text| masker.mask(text)).map_err(|error| error.to_string());
    // In a task of its own, so that a build whose effects stand still does not keep the turn.
    let outcome = tokio::spawn(async move {
        let _turn = READING.lock().await;
        tokio::task::spawn_blocking(read).await
    });
    outcome.await.flatten().map_err(|error| error.to_string())?
}

/// A script may write a secret into a report without escaping it, and reading the report then changes it.
fn with_unescaped(secrets: Vec<String>) -> Vec<String> {
    const ENTITIES: [(&str, &str); 5] =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    let unescaped = |secret: &String| {
        ENTITIES.iter().fold(secret.clone(), |text, (entity, plain)| text.replace(entity, plain))
    };
    secrets.iter().map(unescaped).chain(secrets.clone()).unique().collect()
}

/// All the files that match, since one that was left out could be the one that misses a gate.
pub fn report_files(cx: &mut Context, pattern: &str) -> Result<FileSet> {
    let pattern = expand(cx, pattern)?;
    if pattern.trim().is_empty() {
        return Err(Error::argument("The pattern of a report's files is empty"));
    }
    Ok(FileSet { all_or_none: true, ..file_set(cx, pattern)? })
}

pub fn links(skips_them: bool) -> Links {
    if skips_them { Links::Skip } else { Links::Follow }
}

/// The folders that the paths in a report are kept from.
pub fn source_folders(cx: &Context) -> Result<[String; 2]> {
    let workspace = cx.workspace()?;
    Ok([workspace.dir, workspace.root])
}

/// The files that a step was told to go on without.
#[derive(Default, Serialize, Deserialize)]
pub struct PassedOver(Vec<String>);

impl PassedOver {
    /// Notes a file that cannot be read, if that `is_allowed`. Any other error stands.
    pub fn note(
        &mut self,
        is_allowed: bool,
        outcome: bailey_reports::Result<()>,
    ) -> bailey_reports::Result<()> {
        match outcome {
            Err(error @ bailey_reports::Error::Unreadable { .. }) if is_allowed => {
                self.0.extend((self.0.len() < MAX_NAMED_FILES).then(|| error.to_string()));
                Ok(())
            }
            other => other,
        }
    }

    /// Fails if that has left the step with nothing.
    pub fn tell(&self, cx: &mut Context, has_nothing: bool) -> Result<()> {
        match self.0.first() {
            Some(reason) if has_nothing => Err(Error::failure(reason)),
            _ => {
                self.0.iter().try_for_each(|reason| cx.log(&format!("Going on without one report: {reason}")))
            }
        }
    }
}
