//! `URI` and `URL`, which can be taken apart but never opened, and URL encoding.

use std::rc::Rc;
use std::sync::LazyLock;

use ::url::form_urlencoded;
use percent_encoding::percent_decode_str;
use regex::Regex;

use super::{Args, Method, bytes, dispatch, ok};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Native, Text, Value};

/// Java gives the parts as they were written, where a browser's rules would drop `:443` and add a `/`.
static PARTS: LazyLock<Regex> = LazyLock::new(|| {
    let authority = r"(?:[^/?#]*@)?(?<host>\[[^/?#]*\]|[^/?#:]*)(?::(?<port>[0-9]*))?";
    let pattern = format!(
        r"(?s)^(?:(?<scheme>[A-Za-z][-+.0-9A-Za-z]*):)?(?://(?<authority>{authority}))?(?<path>/[^?#]*|[^?#:/]*(?:/[^?#]*)?)(?:\?(?<query>[^#]*))?(?:#.*)?$"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

const PROTOCOLS: &[&str] = &["http", "https", "ftp", "file"];

pub const ENCODER: &[Method<()>] = &[("encode", |_, (), args| {
    ok(form_urlencoded::byte_serialize(in_utf8(args)?.as_bytes()).collect::<String>())
})];

pub const DECODER: &[Method<()>] = &[("decode", |_, (), args| match in_utf8(args)? {
    text if has_broken_escape(text) => {
        Err(Error::argument("URLDecoder: Illegal hex characters in escape (%) pattern"))
    }
    text => ok(&*percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy()),
})];

/// The text to encode or decode, if no other charset is asked for.
fn in_utf8(args: Args<'_>) -> Result<&str> {
    if bytes::charset(args, 1)?.is_some() {
        return Err(Error::unsupported("URL encoding in that charset", "Use UTF-8"));
    }
    args.text(0)
}

fn has_broken_escape(text: &str) -> bool {
    text.split('%').skip(1).any(|after| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() < 2)
}

pub struct Address {
    class: &'static str,
    text: Text,
}

pub fn parse(class: &'static str, text: &str) -> Result<Value> {
    let address = Address { class, text: text.into() };
    let malformed = |exception| Err(Error::new(exception, format!("'{text:.100}' is not a {class}")));
    let is_illegal = |letter: char| letter <= ' ' || "\"<>\\^`{|}".contains(letter);
    match (class, address.part("scheme"), address.part("authority")) {
        (_, Some(_), None) if !text.contains(":/") && class == "URI" => {
            Err(Error::unsupported(format!("The URI '{text:.100}'"), "Use a pattern"))
        }
        ("URI", ..) if !PARTS.is_match(text) || text.contains(is_illegal) || has_broken_escape(text) => {
            malformed("URISyntaxException")
        }
        ("URL", scheme, _) if !PROTOCOLS.contains(&scheme.unwrap_or_default().to_lowercase().as_str()) => {
            malformed("MalformedURLException")
        }
        _ => Ok(Value::native(address)),
    }
}

impl Address {
    fn part(&self, name: &str) -> Option<&str> {
        Some(PARTS.captures(&self.text)?.name(name)?.as_str())
    }

    /// A `URI` undoes the escapes in a part, and a `URL` does not.
    fn decoded(&self, name: &str) -> Option<String> {
        self.part(name).map(|part| {
            if self.class == "URI" {
                percent_decode_str(part).decode_utf8_lossy().into()
            } else {
                part.into()
            }
        })
    }

    /// To a `URI`, a name with a `_` is no host's.
    fn host(&self) -> Option<&str> {
        self.part("host").filter(|host| self.class == "URL" || !host.is_empty() && !host.contains('_'))
    }
}

pub const METHODS: &[Method<Address>] = &[
    ("getScheme", |_, this, _| ok(this.part("scheme"))),
    ("getProtocol", |_, this, _| ok(this.part("scheme").map(str::to_lowercase))),
    ("getAuthority", |_, this, _| ok(this.decoded("authority"))),
    ("getHost", |_, this, _| ok(this.host())),
    ("getPort", |_, this, _| {
        ok(this.host().and(this.part("port")).and_then(|port| port.parse().ok()).unwrap_or(-1))
    }),
    ("getPath", |_, this, _| ok(this.decoded("path"))),
    ("getQuery", |_, this, _| ok(this.decoded("query"))),
    ("equals", |_, this, args| {
        ok(args
            .get(0)?
            .downcast::<Address>()
            .is_some_and(|other| (other.class, &other.text) == (this.class, &this.text)))
    }),
    ("hashCode", |cx, this, _| ok(cx.hash_code(&this.text.clone().into())?)),
];

impl Native for Address {
    fn class_name(&self) -> &str {
        self.class
    }

    fn text(&self) -> String {
        self.text.to_string()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        dispatch(METHODS, cx, &self, args)
    }
}
