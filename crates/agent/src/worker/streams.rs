//! Carries a script's output from its pipes: to the log, decoded and masked, or into memory.

use std::io;
use std::time::Duration;

use encoding_rs::{Decoder, Encoding};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::output::Output;
use crate::{MAX_DATA_BYTES, Masker};

/// How long, and for how many bytes, a pipe that is still open is read after the script has ended.
const LINGER: Duration = Duration::from_millis(200);
const LINGER_BYTES: usize = 1 << 20;
/// How long the start of a line waits for its end.
const PARTIAL_LINE_WAIT: Duration = Duration::from_millis(500);
const READ_BYTES: usize = 64 * 1024;

/// Turns output into UTF-8, however it is cut into chunks.
pub enum Transcoder {
    /// To the web's standard, and so to the library, this name means Windows-1252.
    Latin1,
    Other(Decoder),
}

impl Transcoder {
    /// Nothing if the output is UTF-8 already.
    pub fn of(label: Option<&str>) -> io::Result<Option<Self>> {
        let Some(label) = label else { return Ok(None) };
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            io::Error::other(format!("'{label}' is not a known encoding; try UTF-8 or ISO-8859-1"))
        })?;
        Ok(match encoding {
            _ if encoding == encoding_rs::UTF_8 => None,
            _ if encoding == encoding_rs::WINDOWS_1252 && !label.contains("1252") => Some(Self::Latin1),
            // Without a byte order mark, Java reads it as big-endian.
            _ if label.eq_ignore_ascii_case("UTF-16") => {
                Some(Self::Other(encoding_rs::UTF_16BE.new_decoder()))
            }
            _ => Some(Self::Other(encoding.new_decoder_without_bom_handling())),
        })
    }

    pub fn decode(&mut self, bytes: &[u8], is_last: bool) -> String {
        let Self::Other(decoder) = self else { return encoding_rs::mem::decode_latin1(bytes).into() };
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        // There is room for all of it.
        let _ = decoder.decode_to_string(bytes, &mut text, is_last);
        text
    }
}

/// What output passes through on its way to the log.
pub struct LogFilter {
    masker: Masker,
    /// A secret may be printed as it was given, or in the output's encoding, so it is masked on both sides.
    transcoding: Option<(Masker, Transcoder)>,
}

impl LogFilter {
    pub fn new(secrets: &[String], encoding: Option<&str>) -> io::Result<Self> {
        let masker = || Masker::new(secrets).map_err(io::Error::other);
        let transcoding = match Transcoder::of(encoding)? {
            Some(transcoder) => Some((masker()?, transcoder)),
            None => None,
        };
        Ok(Self { masker: masker()?, transcoding })
    }

    fn push(&mut self, chunk: &[u8], log: &mut Vec<u8>) {
        let Some((first, transcoder)) = &mut self.transcoding else { return self.masker.push(chunk, log) };
        let mut masked = Vec::new();
        first.push(chunk, &mut masked);
        self.masker.push(transcoder.decode(&masked, false).as_bytes(), log);
    }

    fn finish(mut self, log: &mut Vec<u8>) {
        if let Some((mut first, mut transcoder)) = self.transcoding {
            let mut masked = Vec::new();
            first.finish(&mut masked);
            self.masker.push(transcoder.decode(&masked, true).as_bytes(), log);
        }
        self.masker.finish(log);
    }
}

/// Passes the output on in whole lines, unless a line is long or slow in coming.
pub async fn copy_log(pipe: &mut Pipe, mut filter: LogFilter, output: &Output) -> io::Result<()> {
    let (mut held, mut held_since) = (Vec::new(), Instant::now());
    loop {
        let was_empty = held.is_empty();
        let ready = tokio::select! {
            biased;
            chunk = pipe.read() => {
                let Some(chunk) = chunk? else { break };
                filter.push(chunk, &mut held);
                let unbroken = if held.len() >= READ_BYTES { held.len() } else { 0 };
                memchr::memrchr(b'\n', &held).map_or(unbroken, |newline| newline + 1)
            }
            () = sleep_until(held_since + PARTIAL_LINE_WAIT), if !was_empty => held.len(),
        };
        if ready > 0 {
            output.write(&held[..ready]).await;
            held.drain(..ready);
        }
        if ready > 0 || was_empty {
            held_since = Instant::now();
        }
    }
    filter.finish(&mut held);
    output.write(&held).await;
    Ok(())
}

pub async fn capture(pipe: Option<&mut Pipe>) -> io::Result<Vec<u8>> {
    let mut stdout = Vec::new();
    let Some(pipe) = pipe else { return Ok(stdout) };
    while let Some(chunk) = pipe.read().await? {
        stdout.extend_from_slice(chunk);
        if stdout.len() > MAX_DATA_BYTES {
            let limit = MAX_DATA_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the script's output is over the limit of {limit} MiB for returnStdout; write it to a file"
            )));
        }
    }
    Ok(stdout)
}

/// A pipe that ends soon after the script does, even if a background process holds it open.
pub struct Pipe {
    receiver: Receiver,
    buffer: Vec<u8>,
    script_ended: CancellationToken,
    deadline: Option<Instant>,
    late_bytes: usize,
}

impl Pipe {
    pub fn new(receiver: Receiver, script_ended: &CancellationToken) -> Self {
        Self {
            receiver,
            buffer: vec![0; READ_BYTES],
            script_ended: script_ended.clone(),
            deadline: None,
            late_bytes: 0,
        }
    }

    /// Throws away what background processes still write, which a closed pipe would kill.
    pub async fn drain(mut self) {
        tokio::io::copy(&mut self.receiver, &mut tokio::io::sink()).await.ok();
    }

    async fn read(&mut self) -> io::Result<Option<&[u8]>> {
        let lingered = async {
            self.script_ended.cancelled().await;
            sleep_until(*self.deadline.get_or_insert_with(|| Instant::now() + LINGER)).await;
        };
        // What is in the pipe comes first, however late a slow controller has made us.
        let len = tokio::select! {
            biased;
            len = self.receiver.read(&mut self.buffer), if self.late_bytes < LINGER_BYTES => len?,
            () = lingered => 0,
        };
        if self.script_ended.is_cancelled() {
            self.late_bytes += len;
        }
        Ok((len > 0).then(|| &self.buffer[..len]))
    }
}
