//! Files of the workspace that go with a mail.

use bailey_agent::{FileSet, MAX_DATA_BYTES, Reply, Request};

use super::files::file_set;
use super::remote::Remote;
use crate::error::Result;
use crate::host::{Attachment, HostResult};
use crate::runtime::{Context, Effect, Work};

const MAX_FILES: usize = 200;

/// What goes with a mail, and what it has to go without.
#[derive(Default)]
pub struct Enclosures {
    pub attachments: Vec<Attachment>,
    pub left_out: Vec<String>,
}

/// Reads the files that match each pattern, which comes with whether they are inline, and hands them to `send`.
/// It is all one effect, so the files never reach the journal.
pub fn with_mail_files<F: Work<Option<Vec<String>>>>(
    cx: &mut Context,
    patterns: &[(String, bool)],
    send: impl FnOnce(Effect, Enclosures) -> F + Send + 'static,
) -> Result<Option<Vec<String>>> {
    let mut enclosures = Enclosures::default();
    if patterns.is_empty() || cx.place.workspace.is_none() {
        let lost = patterns.iter().map(|(pattern, _)| format!("'{pattern}': the step is outside any node"));
        enclosures.left_out.extend(lost);
        return cx.effect("mail", |effect| send(effect, enclosures));
    }
    let sets = patterns.iter().map(|(pattern, is_inline)| Ok((file_set(cx, pattern)?, *is_inline)));
    let sets = sets.collect::<Result<Vec<_>>>()?;
    cx.on_agent("mail", async move |mut remote| {
        for (files, is_inline) in sets {
            if let Err(reason) = enclosures.add(&mut remote, files, is_inline).await {
                enclosures.left_out.push(format!("some of its files: {reason}"));
            }
        }
        send(remote.effect.clone(), enclosures).await
    })
}

impl Enclosures {
    /// For the files together, and again for the log. Mail servers take little more than that.
    pub const MAX_BYTES: u64 = MAX_DATA_BYTES as u64;

    async fn add(&mut self, remote: &mut Remote, files: FileSet, is_inline: bool) -> HostResult<()> {
        for file in remote.find(files).await? {
            if self.attachments.len() + self.left_out.len() >= MAX_FILES {
                return Err(format!("the limit is {MAX_FILES}"));
            }
            let taken: u64 = self.attachments.iter().map(|file| file.content.len() as u64).sum();
            if taken.saturating_add(file.size) > Self::MAX_BYTES {
                let limit = Self::MAX_BYTES >> 20;
                self.left_out.push(format!("{}: the limit for all files is {limit} MiB", file.path));
                continue;
            }
            let path = remote.workspace.resolve(&file.path).into();
            if let Reply::Data(content) = remote.ask(Request::Read { path }).await? {
                let name = file.path.rsplit('/').next().unwrap_or_default().into();
                self.attachments.push(Attachment { name, content, is_inline });
            }
        }
        Ok(())
    }
}
