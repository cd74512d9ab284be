//! JaCoCo's XML report. A package lists its classes with their methods, and then its sources with their lines.

use std::collections::HashMap;
use std::io::Read;

use bailey_record::xml::Tag;

use super::Metric;
use super::report::{FileId, Report, key};
use crate::xml::{Attributes, Xml};
use crate::{Error, Result};

struct Class {
    file: FileId,
    path: String,
    key: u64,
    is_wanted: bool,
}

pub fn read(content: impl Read, report: &mut Report, is_wanted: &dyn Fn(&str) -> bool) -> Result<()> {
    let mut xml = Xml::open(content, &["report"])?;
    let (mut class, mut source, mut method, mut method_has_lines) = (None, None, 0, true);
    let mut wanted_files = HashMap::new();
    while let Some(tag) = xml.next_tag()? {
        let (name, package) = (tag.text("name"), xml.name_of("package"));
        let path_of = |file: &str| format!("{package}/{file}").trim_start_matches('/').to_owned();
        match (xml.above(1), tag.name.as_str(), &class) {
            (_, "group", _) => report.start_module(),
            ("package", "class", _) => {
                let compiled = format!("{name}.class");
                let path = tag.attribute("sourcefilename").map_or(compiled.clone(), path_of);
                let file = report.file(&path, &package.replace('/', "."))?;
                class = Some(Class { file, path, key: key(name), is_wanted: is_wanted(&compiled) });
            }
            ("class", "method", Some(class)) => {
                method = key((class.key, name, tag.text("desc")));
                method_has_lines = tag.attribute("line").is_some();
            }
            ("method", "counter", Some(class)) if class.is_wanted => {
                let metric = match tag.text("type") {
                    "INSTRUCTION" => Metric::Instruction,
                    "COMPLEXITY" => Metric::Complexity,
                    "METHOD" => Metric::Method,
                    "BRANCH" if !method_has_lines => Metric::Branch,
                    _ => continue,
                };
                let (covered, total) = counts(&tag, "covered", "missed")?;
                report.count(class.file, metric, method, covered, total)?;
            }
            ("class", "counter", Some(class)) if tag.text("type") == "CLASS" => {
                if wanted_files.insert(class.file, class.is_wanted) == Some(!class.is_wanted) {
                    return Err(Error::SplitSource(class.path.clone()));
                }
                if class.is_wanted {
                    report.mark(
                        class.file,
                        Metric::Class,
                        class.key,
                        counts(&tag, "covered", "missed")?.0 > 0,
                    )?;
                }
            }
            ("package", "sourcefile", _) => {
                let file = report.file(&path_of(name), &package.replace('/', "."))?;
                source = Some(file).filter(|file| wanted_files.get(file) != Some(&false));
            }
            ("sourcefile", "line", _) if let Some(file) = source => {
                let number = tag.required_number::<u32>("nr")?.into();
                report.mark(file, Metric::Line, number, tag.required_number::<u32>("ci")? > 0)?;
                if tag.attribute("cb").is_some() {
                    let (covered, total) = counts(&tag, "cb", "mb")?;
                    report.count(file, Metric::Branch, number, covered, total)?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn counts(tag: &Tag, covered: &str, missed: &str) -> Result<(u32, u32)> {
    let covered: u32 = tag.required_number(covered)?;
    Ok((covered, covered.saturating_add(tag.required_number(missed)?)))
}
