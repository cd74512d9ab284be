//! Files that exist for as long as a block runs, such as a key or a tool's settings.

use bailey_agent::{Access, Request};
use bytes::Bytes;

use crate::error::{Result, catch};
use crate::runtime::Context;

pub struct BlockFile {
    /// Its path inside the block's folder.
    pub name: String,
    pub access: Access,
    pub content: Bytes,
}

impl BlockFile {
    pub fn secret(name: &str, content: impl Into<Bytes>) -> Self {
        Self { name: name.into(), access: Access::Secret, content: content.into() }
    }
}

/// Writes the files to a new folder outside the workspace, gives `body` its path, and removes it.
pub fn with_files<T>(
    cx: &mut Context,
    files: Vec<BlockFile>,
    body: impl FnOnce(&mut Context, &str) -> Result<T>,
) -> Result<T> {
    let folder = cx.temp_path("secrets")?;
    let (target, turns) = (folder.clone(), cx.workspace()?.turns);
    files.iter().for_each(|file| turns.add_secret(format!("{folder}/{}", file.name).into(), file.access));
    let written = cx.on_agent("write credentials", async move |mut remote| {
        for file in files {
            remote.write(&format!("{target}/{}", file.name), file.access, file.content).await?;
        }
        Ok(())
    });
    let outcome = catch(written.and_then(|()| body(cx, &folder)))?;
    turns.remove_secrets(&folder);
    cx.tidy("remove credentials", Request::Remove { path: folder.into() })?;
    Ok(outcome?)
}
