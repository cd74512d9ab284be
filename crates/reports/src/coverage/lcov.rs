//! LCOV's tracefile, which has a record of `KIND:fields` lines for each source.

use std::io::Read;

use encoding_rs::UTF_8;

use super::Metric;
use super::report::{Report, key};
use crate::input::{decoded, lines};
use crate::{Error, Result};

pub fn read(content: impl Read, report: &mut Report) -> Result<()> {
    let (mut source, mut has_records) = (None, false);
    for (index, line) in lines(decoded(content, UTF_8)).enumerate() {
        let line = line?;
        let odd = || Error::malformed(format!("its line {} is not what a tracefile has there", index + 1));
        let (kind, fields) = line.trim_start().split_once(':').unwrap_or((line.trim_start(), ""));
        match (kind, source) {
            ("SF", _) => {
                let folder = fields.rsplit_once(['/', '\\']).map_or("", |(folder, _)| folder);
                (source, has_records) = (Some(report.file(fields, folder)?), true);
            }
            ("end_of_record", _) => source = None,
            ("DA" | "BRDA" | "FN" | "FNDA" | "FNA", Some(file)) => {
                let (metric, key, has_run) = measurement(kind, fields).ok_or_else(odd)?;
                report.mark(file, metric, key, has_run)?;
            }
            // The others are sums, or kinds that only newer versions have.
            (_, Some(_)) | ("" | "TN", None) => {}
            _ if kind.starts_with('#') => {}
            _ => return Err(odd()),
        }
    }
    match (has_records, source) {
        (false, _) => Err(Error::malformed("it names no source file")),
        (true, Some(_)) => Err(Error::malformed("it ends in the middle of a record")),
        (true, None) => Ok(()),
    }
}

fn measurement(kind: &str, fields: &str) -> Option<(Metric, u64, bool)> {
    let has_run =
        |count: &str| if count == "-" { Some(false) } else { Some(count.parse::<f64>().ok()? > 0.0) };
    let (first, rest) = fields.split_once(',')?;
    let second = rest.split(',').next()?;
    Some(match kind {
        "DA" => (Metric::Line, first.parse::<u32>().ok()?.into(), has_run(second)?),
        "BRDA" => {
            let (branch, count) = fields.rsplit_once(',')?;
            (Metric::Branch, key(branch), has_run(count)?)
        }
        "FN" => {
            // Since version 2, the function's last line may come before its name.
            let name = rest.split_once(',').filter(|_| second.parse::<u32>().is_ok()).map_or(rest, |it| it.1);
            (Metric::Method, key(name), false)
        }
        "FNDA" => (Metric::Method, key(rest), has_run(first)?),
        // The aliases of one function share an index.
        _ => (Metric::Method, key(first), has_run(second)?),
    })
}
