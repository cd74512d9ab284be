//! Cobertura's XML, which coverage.py, gcovr, Istanbul and Coverlet write too.

use std::io::Read;

use super::Metric;
use super::report::{Report, key};
use crate::xml::{Attributes, Xml};
use crate::{Error, Result};

pub fn read(content: impl Read, report: &mut Report) -> Result<()> {
    let mut xml = Xml::open(content, &["coverage"])?;
    let (mut file, mut class, mut method, mut has_packages) = (None, 0, 0, false);
    while let Some(tag) = xml.next_tag()? {
        match (xml.above(2), tag.name.as_str(), file) {
            (_, "packages", _) => has_packages = true,
            (_, "class", _) if has_packages => {
                let path =
                    tag.attribute("filename").ok_or_else(|| Error::malformed("a class names no file"))?;
                file = Some(report.file(path, xml.name_of("package"))?);
                class = key(tag.text("name"));
            }
            (_, "method", _) => method = key((class, tag.text("name"), tag.text("signature"))),
            ("method", "line", Some(file)) => {
                report.mark(file, Metric::Method, method, tag.required_number::<f64>("hits")? > 0.0)?;
            }
            ("class", "line", Some(file)) => {
                let number = tag.required_number::<u32>("number")?.into();
                let has_run = tag.required_number::<f64>("hits")? > 0.0;
                report.mark(file, Metric::Line, number, has_run)?;
                report.mark(file, Metric::Class, class, has_run)?;
                if tag.text("branch").eq_ignore_ascii_case("true")
                    && let Some((covered, total)) = branches(tag.text("condition-coverage"))
                {
                    report.count(file, Metric::Branch, number, covered, total)?;
                }
            }
            _ => {}
        }
    }
    // Clover's reports have the same root.
    if has_packages { Ok(()) } else { Err(Error::malformed("it has no <packages>")) }
}

/// Reads `50% (1/2)`.
fn branches(text: &str) -> Option<(u32, u32)> {
    let (covered, total) = text.split_once('(')?.1.trim_end().strip_suffix(')')?.split_once('/')?;
    Some((covered.parse().ok()?, total.parse().ok()?))
}
