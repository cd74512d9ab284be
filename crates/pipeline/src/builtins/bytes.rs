//! Base64, hexadecimal and digests. Text is UTF-8 unless a call names another charset.

use std::rc::Rc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::BASE64_STANDARD;
use md5::{Digest as _, Md5};
use ring::digest;

use super::{Args, Method, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::{List, Native, Value};

/// Java does not insist on the `=` at the end.
const DECODER: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

pub const OF_STRING: &[Method<str>] = &[("getBytes", of_text), ("decodeBase64", decode_leniently)];

pub fn encode_base64(cx: &mut Context, bytes: &Value) -> Result<Value> {
    ok(BASE64_STANDARD.encode(from_value(cx, bytes)?))
}

pub fn encode_hex(cx: &mut Context, bytes: &Value) -> Result<Value> {
    ok(hex::encode(from_value(cx, bytes)?))
}

/// The bytes of a list of them, or of a string.
pub fn from_value(cx: &mut Context, value: &Value) -> Result<Vec<u8>> {
    if let Some(text) = value.as_str() {
        return Ok(text.into());
    }
    if let Some(bytes) = value.as_list().and_then(List::to_bytes) {
        return cx.reserve(bytes.len()).map(|()| bytes);
    }
    let bytes: Option<_> = cx.items(value)?.iter().map(|item| Some(item.as_int()? as u8)).collect();
    bytes.ok_or_else(|| Error::argument(format!("Expected bytes, and got {value}")))
}

fn to_array(cx: &mut Context, bytes: &[u8]) -> Result<Value> {
    cx.reserve(2 * bytes.len()).map(|()| List::of_bytes(bytes).into())
}

/// The last character of the charset that an argument names, if it has one byte for each. `None` for UTF-8.
pub fn charset(args: Args, index: usize) -> Result<Option<char>> {
    let name = args.optional(index, Args::text)?.unwrap_or("UTF-8");
    match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
        "UTF8" => Ok(None),
        "ISO88591" | "LATIN1" => Ok(Some('\u{ff}')),
        "USASCII" | "ASCII" => Ok(Some('\u{7f}')),
        _ => {
            Err(Error::unsupported(format!("The charset '{name:.100}'"), "Use UTF-8, ISO-8859-1 or US-ASCII"))
        }
    }
}

fn of_text(cx: &mut Context, text: &str, args: Args) -> Result<Value> {
    let Some(last) = charset(args, 0)? else { return to_array(cx, text.as_bytes()) };
    let bytes: Vec<_> = text.chars().map(|letter| if letter <= last { letter as u8 } else { b'?' }).collect();
    to_array(cx, &bytes)
}

/// `new String(bytes, charset)`
pub fn to_text(cx: &mut Context, args: Args) -> Result<Value> {
    let bytes = from_value(cx, args.get(0)?)?;
    let Some(last) = charset(args, 1)? else { return ok(&*String::from_utf8_lossy(&bytes)) };
    let letters = bytes.into_iter().map(char::from);
    ok(letters
        .map(|letter| if letter <= last { letter } else { char::REPLACEMENT_CHARACTER })
        .collect::<String>())
}

/// Unlike Java, Groovy skips white space, and a last character that makes no byte.
fn decode_leniently(cx: &mut Context, text: &str, _: Args) -> Result<Value> {
    let mut compact: Vec<_> =
        text.trim_end().trim_end_matches('=').bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
    if compact.len() % 4 == 1 {
        compact.pop_if(|last| last.is_ascii_alphanumeric());
    }
    decode(cx, &compact, "RuntimeException")
}

fn decode(cx: &mut Context, encoded: &[u8], exception: &str) -> Result<Value> {
    let bytes =
        DECODER.decode(encoded).map_err(|error| Error::new(exception, format!("Not Base64: {error}")))?;
    to_array(cx, &bytes)
}

/// What `Base64.getEncoder()` and `getDecoder()` give.
pub struct Coder;

pub const CODER: &[Method<Coder>] = &[
    ("encodeToString", |cx, _, args| encode_base64(cx, args.get(0)?)),
    ("encode", |cx, _, args| {
        let encoded = BASE64_STANDARD.encode(from_value(cx, args.get(0)?)?);
        to_array(cx, encoded.as_bytes())
    }),
    ("decode", |cx, _, args| {
        let encoded = from_value(cx, args.get(0)?)?;
        decode(cx, &encoded, "IllegalArgumentException")
    }),
];

impl Native for Coder {
    fn class_name(&self) -> &str {
        "Base64"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(CODER, cx, &self, args)
    }
}

pub struct Digest {
    hash: fn(&[u8]) -> Vec<u8>,
    pending: Shared<Vec<u8>>,
}

impl Contents for Vec<u8> {
    fn bytes(&self) -> usize {
        self.capacity()
    }
}

pub fn new_digest(algorithm: &str) -> Result<Value> {
    let hash: fn(&[u8]) -> Vec<u8> = match algorithm.to_ascii_uppercase().replace('-', "").as_str() {
        "MD5" => |bytes| Md5::digest(bytes).to_vec(),
        "SHA1" => |bytes| digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, bytes).as_ref().to_vec(),
        "SHA256" => |bytes| digest::digest(&digest::SHA256, bytes).as_ref().to_vec(),
        "SHA512" => |bytes| digest::digest(&digest::SHA512, bytes).as_ref().to_vec(),
        _ => {
            return Err(Error::unsupported(
                format!("The digest {algorithm}"),
                "Use MD5, SHA-1, SHA-256 or SHA-512",
            ));
        }
    };
    Ok(Value::native(Digest { hash, pending: Shared::default() }))
}

pub const DIGEST: &[Method<Digest>] = &[
    ("update", |cx, this, args| this.update(cx, args).map(Value::from)),
    ("digest", |cx, this, args| {
        this.update(cx, args)?;
        to_array(cx, &(this.hash)(&this.pending.update(std::mem::take)))
    }),
];

impl Digest {
    fn update(&self, cx: &mut Context, args: Args) -> Result<()> {
        let bytes = match args.values {
            [] => return Ok(()),
            [bytes] if bytes.is_instance("byte[]") || bytes.is_instance("Byte") => from_value(cx, bytes)?,
            _ => return Err(args.unsupported_on("MessageDigest")),
        };
        cx.reserve(bytes.len()).map(|()| self.pending.update(|pending| pending.extend(bytes)))
    }
}

impl Native for Digest {
    fn class_name(&self) -> &str {
        "MessageDigest"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(DIGEST, cx, &self, args)
    }
}
