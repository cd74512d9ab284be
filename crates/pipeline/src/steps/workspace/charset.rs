//! How a file's bytes stand for text.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, mem};

use crate::error::{Error, Result};
use crate::steps::Arguments;

/// Java's charsets. The web's, which the library has, read the names of the second and third differently.
#[derive(Clone, Copy)]
pub enum Charset {
    Text(&'static Encoding),
    Latin1,
    /// Big-endian, after a byte order mark.
    Utf16,
    Base64,
}

impl Charset {
    pub const UTF_8: Self = Self::Text(UTF_8);

    /// The one that an argument names, or UTF-8.
    pub fn of(args: &Arguments, name: &str) -> Result<Self> {
        Self::named(&args.text(name))
    }

    pub fn named(label: &str) -> Result<Self> {
        match label.trim() {
            "" => Ok(Self::UTF_8),
            "Base64" => Ok(Self::Base64),
            label if label.eq_ignore_ascii_case("UTF-16") => Ok(Self::Utf16),
            label => match Encoding::for_label(label.as_bytes()) {
                Some(encoding) if encoding == WINDOWS_1252 && !label.contains("1252") => Ok(Self::Latin1),
                Some(encoding) => Ok(Self::Text(encoding)),
                None => Err(Error::argument(format!("'{label}' is not an encoding; try UTF-8 or Base64"))),
            },
        }
    }

    /// As Java does it, so that a byte order mark is part of the text and is written back with it.
    pub fn decode(self, bytes: &[u8]) -> String {
        match self {
            Self::Text(encoding) => encoding.decode_without_bom_handling(bytes).0.into(),
            Self::Latin1 => mem::decode_latin1(bytes).into(),
            Self::Utf16 => UTF_16BE.decode(bytes).0.into(),
            Self::Base64 => BASE64_STANDARD.encode(bytes),
        }
    }

    /// For a parser: a byte order mark names the encoding, and is dropped.
    pub fn decode_document(self, bytes: &[u8]) -> String {
        match Encoding::for_bom(bytes) {
            Some((encoding, _)) => encoding.decode(bytes).0.into(),
            None => self.decode(bytes),
        }
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        let utf16 = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
        let unfit = |name| Error::argument(format!("The text cannot be written as {name}; use UTF-8"));
        match self {
            Self::Text(encoding) if encoding == UTF_16LE => Ok(utf16(u16::to_le_bytes)),
            Self::Text(encoding) if encoding == UTF_16BE => Ok(utf16(u16::to_be_bytes)),
            Self::Text(encoding) => match encoding.encode(text) {
                (bytes, used, false) if used == encoding => Ok(bytes.into()),
                _ => Err(unfit(encoding.name())),
            },
            Self::Latin1 if mem::is_str_latin1(text) => Ok(mem::encode_latin1_lossy(text).into()),
            Self::Latin1 => Err(unfit("ISO-8859-1")),
            Self::Utf16 => Ok([vec![0xfe, 0xff], utf16(u16::to_be_bytes)].concat()),
            Self::Base64 => BASE64_STANDARD_NO_PAD
                .decode(text.trim_end_matches('='))
                .map_err(|error| Error::argument(format!("The text is not Base64: {error}"))),
        }
    }
}
