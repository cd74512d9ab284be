//! `readJSON` and `writeJSON`

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::{destination, given, read_existing};
use crate::builtins::read_for_step;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::workspace::files::{self, Charset};
use crate::steps::{Arguments, Block, Kind, Step, optional};
use crate::value::Value;

const MAX_INDENT: i64 = 16;

pub const READ: Step = Step {
    name: "readJSON",
    summary: "Reads JSON from a file or from text, as maps and lists. Unless `returnPojo` is set, their `toString()` is JSON.",
    params: &[optional("file", Kind::Text), optional("text", Kind::Text), optional("returnPojo", Kind::Flag)],
    block: Block::None,
    run: read_json,
};

pub const WRITE: Step = Step {
    name: "writeJSON",
    summary: "Writes JSON to a file, or returns it. `pretty` is the indentation.",
    params: &[
        optional("file", Kind::Text),
        optional("json", Kind::Any),
        optional("pretty", Kind::Number),
        optional("returnText", Kind::Flag),
    ],
    block: Block::None,
    run: write_json,
};

fn read_json(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let text = match (given(args, "file"), given(args, "text")) {
        (Some(file), None) => read_existing(cx, &file)?,
        (None, Some(text)) => text,
        _ => return Err(Error::argument("readJSON needs either file or text, and not both")),
    };
    // `readFile` keeps a byte order mark.
    let value = read_for_step(cx, "readJSON", text.trim_start_matches('\u{feff}'))?;
    Ok(if args.flag("returnPojo") { value } else { value.into_json_object() })
}

fn write_json(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let value = args.get("json").ok_or_else(|| Error::argument("writeJSON needs a value for 'json'"))?;
    // As in Jenkins, text that starts an object or an array is taken as JSON already.
    let json = match value.as_str().filter(|text| text.starts_with(['{', '['])) {
        Some(text) => read_for_step(cx, "writeJSON", text).and_then(|value| cx.json_of(&value))?,
        None => cx.json_of(&value)?,
    };
    let text = match args.number("pretty").unwrap_or_default().clamp(0, MAX_INDENT) {
        0 => json.to_string(),
        indent => {
            let (indent, mut text) = (" ".repeat(indent as usize), Vec::new());
            let formatter = PrettyFormatter::with_indent(indent.as_bytes());
            json.serialize(&mut Serializer::with_formatter(&mut text, formatter)).map_err(failure)?;
            String::from_utf8(text).map_err(failure)?
        }
    };
    match destination("writeJSON", args)? {
        Some(file) => files::write(cx, &file, &text, Charset::UTF_8),
        None => Ok(text.into()),
    }
}

fn failure(error: impl ToString) -> Error {
    Error::failure(error.to_string())
}
