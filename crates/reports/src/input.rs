//! The files of an upload, and the lines of a text.

use std::io::{self, BufRead, BufReader, Read};

use bailey_record::Upload;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Result;

/// The rest of a longer line is passed over.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// Visits each file with its path, until a visit fails.
pub fn each_file(
    upload: &mut Upload,
    mut visit: impl FnMut(&str, &mut dyn Read) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    upload.each_file(|path, _, content| {
        if outcome.is_ok() {
            outcome = visit(&path.to_string_lossy(), content);
        }
        Ok(())
    })?;
    outcome
}

/// The text as UTF-8. A byte order mark counts for more than `encoding`.
pub fn decoded(content: impl Read, encoding: &'static Encoding) -> impl BufRead {
    let mut decoder = DecodeReaderBytesBuilder::new();
    BufReader::new(decoder.encoding(Some(encoding)).bom_override(true).strip_bom(true).build(content))
}

pub fn lines(mut text: impl BufRead) -> impl Iterator<Item = io::Result<String>> {
    let mut next = move || {
        let mut line = Vec::new();
        if (&mut text).take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        if !line.ends_with(b"\n") {
            text.skip_until(b'\n')?;
        }
        Ok(Some(String::from_utf8_lossy(line.trim_ascii_end()).into_owned()))
    };
    std::iter::from_fn(move || next().transpose())
}
