//! An answer that is written as it is sent, since it may be too large for memory.

use std::io::{self, BufWriter, Write};
use std::time::Duration;

use axum::body::Body;
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::io::ReaderStream;

const BUFFER_BYTES: usize = 64 << 10;
/// Each takes a thread for as long as its reader does.
static WRITERS: Semaphore = Semaphore::const_new(8);
/// A reader that takes nothing for this long loses its turn.
const PATIENCE: Duration = Duration::from_secs(30);

/// The format must be one whose reader can tell that it was cut short.
pub async fn streamed(write: impl FnOnce(&mut dyn Write) -> anyhow::Result<()> + Send + 'static) -> Body {
    let turn = WRITERS.acquire().await;
    let (reader, writer) = tokio::io::duplex(BUFFER_BYTES);
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, Impatient(Some(writer)));
        if let Err(error) = write(&mut out).and_then(|()| Ok(out.flush()?)) {
            tracing::debug!(%error, "an answer was cut short");
        }
    });
    Body::from_stream(ReaderStream::with_capacity(reader, BUFFER_BYTES))
}

/// It is closed after one failure, so that a last flush does not wait again.
struct Impatient(Option<DuplexStream>);

impl Write for Impatient {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut pipe = self.0.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let written = Handle::current().block_on(tokio::time::timeout(PATIENCE, pipe.write(bytes)))??;
        self.0 = Some(pipe);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
