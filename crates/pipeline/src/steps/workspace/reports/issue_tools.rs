//! The tools and filters that `recordIssues` is given.

use bailey_agent::{FileSet, Links};
use bailey_reports::warnings::{Field, Filter, Format, Program, TOOLS};
use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;

use super::Title;
use super::reading::{links, report_files};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps::Kind::{Flag, Text};
use crate::steps::{Description, Param, ignored, optional, required};
use crate::value::Value;

/// Only SpotBugs takes the last.
const TOOL: &[Param] = &[
    optional("pattern", Text),
    optional("id", Text),
    optional("name", Text),
    optional("reportEncoding", Text),
    optional("skipSymbolicLinks", Flag),
    ignored("icon"),
    optional("useRankAsPriority", Flag),
];
const FILTER: &[Param] = &[required("pattern", Text)];

/// Each with whether it includes.
const FILTERS: [(&str, bool, Field); 8] = [
    ("includeFile", true, Field::File),
    ("includeCategory", true, Field::Category),
    ("includeType", true, Field::Rule),
    ("includeMessage", true, Field::Message),
    ("excludeFile", false, Field::File),
    ("excludeCategory", false, Field::Category),
    ("excludeType", false, Field::Rule),
    ("excludeMessage", false, Field::Message),
];

pub enum Source {
    Files { format: Format, files: FileSet, links: Links, encoding: &'static Encoding },
    Log(Program),
}

pub fn symbol(name: &str) -> Option<&'static [Param<'static>]> {
    let tool = TOOLS.iter().find(|tool| tool.symbol == name).map(|tool| params(tool.format));
    tool.or_else(|| FILTERS.iter().any(|filter| filter.0 == name).then_some(FILTER))
}

fn params(format: Format) -> &'static [Param<'static>] {
    if matches!(format, Format::SpotBugs { .. }) { TOOL } else { &TOOL[..TOOL.len() - 1] }
}

pub fn tool(cx: &mut Context, value: &Value) -> Result<(Title, Source)> {
    let described = Description::of(value, "a tool, such as checkStyle()")?;
    let Some(tool) = TOOLS.iter().find(|tool| tool.symbol == described.name) else {
        let known = TOOLS.iter().map(|tool| tool.symbol).join(", ");
        return Err(Error::argument(format!(
            "recordIssues has no tool {}; use one of: {known}",
            described.name
        )));
    };
    let args = described.arguments(cx, params(tool.format))?;
    let format = match tool.format {
        Format::SpotBugs { .. } => Format::SpotBugs { by_rank: args.flag("useRankAsPriority") },
        other => other,
    };
    let encoding = args.filled_text("reportEncoding").map_or(Ok(UTF_8), |label| {
        Encoding::for_label(label.as_bytes())
            .ok_or_else(|| Error::argument(format!("The encoding '{label}' is not known")))
    })?;
    let source = match (args.filled_text("pattern").as_deref().or(tool.pattern), format) {
        (Some(pattern), _) => Source::Files {
            format,
            files: report_files(cx, pattern)?,
            links: links(args.flag("skipSymbolicLinks")),
            encoding,
        },
        (None, Format::Output(program)) => Source::Log(program),
        (None, _) => {
            return Err(Error::argument(format!(
                "{} needs the pattern of its report, which must be {format}",
                tool.symbol
            )));
        }
    };
    Ok((Title::new(tool.id, tool.name).overridden(cx, &args)?, source))
}

pub fn filter(cx: &mut Context, value: &Value) -> Result<Option<Filter>> {
    let described = Description::of(value, "a filter, such as excludeFile('generated/')")?;
    let known = FILTERS.iter().find(|filter| filter.0 == described.name);
    let (name, includes, field) = *known.ok_or_else(|| described.unsupported("a filter"))?;
    let pattern = described.arguments(cx, FILTER)?.text("pattern");
    let filter = (!pattern.trim().is_empty()).then(|| Filter::new(includes, field, &pattern));
    filter.transpose().map_err(|error| Error::argument(format!("{name} cannot use its pattern: {error}")))
}
