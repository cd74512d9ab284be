//! An answer that is written as it is sent, since it may be too large for memory.

use std::io::{BufWriter, Write};

use axum::body::Body;
use tokio::sync::Semaphore;
use tokio_util::io::{ReaderStream, SyncIoBridge};

const BUFFER_BYTES: usize = 64 << 10;
/// Each takes a thread for as long as its reader does.
static WRITERS: Semaphore = Semaphore::const_new(8);

/// The format must be one whose reader can tell that it was cut short.
pub async fn streamed(write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()> + Send + 'static) -> Body {
    let turn = WRITERS.acquire().await;
    let (reader, writer) = tokio::io::duplex(BUFFER_BYTES);
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, SyncIoBridge::new(writer));
        if let Err(error) = write(&mut out).and_then(|()| Ok(out.flush()?)) {
            tracing::debug!(%error, "an answer was cut short");
        }
    });
    Body::from_stream(ReaderStream::with_capacity(reader, BUFFER_BYTES))
}
