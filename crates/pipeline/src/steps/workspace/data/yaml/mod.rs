//! `readYaml` and `writeYaml`

mod read;
mod scalar;
mod write;

use self::read::Reader;
use super::{destination, given, read_existing};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::workspace::files::{self, Charset};
use crate::steps::{Arguments, Block, Kind, Step, optional};
use crate::value::Value;

pub const READ: Step = Step {
    name: "readYaml",
    summary: "Reads YAML from a file or from text. Several documents, or none, give a list.",
    params: &[
        optional("file", Kind::Text),
        optional("text", Kind::Text),
        optional("codePointLimit", Kind::Number),
        optional("maxAliasesForCollections", Kind::Number),
    ],
    block: Block::None,
    run: read_yaml,
};

pub const WRITE: Step = Step {
    name: "writeYaml",
    summary: "Writes `data`, or each of `datas` as a document, to a file, or returns the text.",
    params: &[
        optional("file", Kind::Text),
        optional("data", Kind::Any),
        optional("datas", Kind::List),
        optional("charset", Kind::Text),
        optional("overwrite", Kind::Flag),
        optional("returnText", Kind::Flag),
    ],
    block: Block::None,
    run: write_yaml,
};

fn read_yaml(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let file = given(args, "file").map(|file| read_existing(cx, &file)).transpose()?;
    let text = [file, given(args, "text")].into_iter().flatten().reduce(|file, text| file + "\n" + &text);
    let text = text
        .ok_or_else(|| Error::argument("At least one of file or text needs to be provided to readYaml."))?;
    let check = |limit, count: i64| match args.number(limit) {
        Some(most) if (0..count).contains(&most) => {
            Err(Error::failure(format!("The YAML is over readYaml's {limit} of {most}")))
        }
        _ => Ok(()),
    };
    cx.reserve(text.len())?;
    check("codePointLimit", text.chars().count() as i64)?;
    let mut reader = Reader::new(&text);
    let documents = reader.documents(cx)?;
    check("maxAliasesForCollections", reader.collection_aliases)?;
    Ok(<[Value; 1]>::try_from(documents).map_or_else(Value::from, |[only]| only))
}

fn write_yaml(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let documents = match (args.get("data"), args.get("datas")) {
        (Some(data), None) => vec![data],
        (None, Some(_)) => args.list("datas"),
        _ => return Err(Error::argument("writeYaml needs either data or datas, and not both")),
    };
    let text = write::text(cx, &documents)?;
    let Some(file) = destination("writeYaml", args)? else { return Ok(text.into()) };
    if !args.flag("overwrite") && files::exists(cx, &file)? {
        return Err(Error::failure(format!("{file} already exists; pass overwrite: true to replace it.")));
    }
    files::write(cx, &file, &text, Charset::of(args, "charset")?)
}
