//! Sending a mail with the log and files.

use std::io::{self, Cursor, Write};

use bailey_record::Log;
use futures::TryStreamExt;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::mail::send;
use crate::error::Result;
use crate::host::{Attachment, Mail};
use crate::runtime::Context;
use crate::steps::workspace::{Enclosures, with_mail_files};

const MAX_ZIPPED_LOG_BYTES: u64 = 4 * Enclosures::MAX_BYTES;

#[derive(Default)]
pub struct Wanted {
    pub log: bool,
    pub is_log_zipped: bool,
    /// An Ant pattern, or empty.
    pub files: String,
    pub inline_files: String,
}

pub fn send_with(cx: &mut Context, mail: Mail, wanted: Wanted) -> Result<()> {
    let mut patterns = vec![(wanted.files, false), (wanted.inline_files, true)];
    patterns.retain(|(pattern, _)| !pattern.is_empty());
    // A journal of version 1 has nothing in place of this list.
    let left_out = with_mail_files(cx, &patterns, async move |effect, mut enclosures| {
        if wanted.log
            && let Err(error) = add_log(&mut enclosures, effect.record.log(), wanted.is_log_zipped).await
        {
            enclosures.left_out.push(format!("the log: {error}"));
        }
        send(effect, Mail { attachments: enclosures.attachments, ..mail }).await?;
        Ok(Some(enclosures.left_out))
    })?;
    left_out.iter().flatten().try_for_each(|what| cx.log(&format!("WARNING: the mail went without {what}")))
}

async fn add_log(enclosures: &mut Enclosures, log: &Log, is_zipped: bool) -> io::Result<()> {
    let (size, limit) = (log.size(), if is_zipped { MAX_ZIPPED_LOG_BYTES } else { Enclosures::MAX_BYTES });
    if size > limit {
        enclosures.left_out.push(format!("the start of the log: it has the last {} MiB", limit >> 20));
    }
    let text: Vec<u8> = log.bytes(size.saturating_sub(limit)..size).map_ok(Vec::from).try_concat().await?;
    let (name, content) = match is_zipped {
        true => ("build.zip", tokio::task::spawn_blocking(move || zipped("build.log", &text)).await??),
        false => ("build.log", text),
    };
    enclosures.attachments.push(Attachment { name: name.into(), content: content.into(), is_inline: false });
    Ok(())
}

fn zipped(name: &str, content: &[u8]) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::default())?;
    zip.write_all(content)?;
    Ok(zip.finish()?.into_inner())
}
