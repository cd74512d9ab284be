//! The test tools of .NET.

use std::collections::HashMap;
use std::io::Read;

use bailey_record::TestCase;
use bailey_record::TestStatus::{Failed, Passed, Skipped};

use super::{Sink, case, split};
use crate::xml::{Attributes, Element, Xml};
use crate::{Error, Result};

/// A TRX file names its classes after its results, which have to wait for them.
const MAX_WAITING_BYTES: usize = 64 << 20;
const MAX_CLASS_BYTES: usize = 4096;

/// Versions 2 and 3, which differ in their `root` and in little else.
pub fn nunit(content: impl Read, root: &str, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &[root])?;
    while let Some(test) = xml.next_element(&["test-case"])? {
        let status = match test.tag.text("result") {
            "Success" | "Passed" | "Warning" => Passed,
            "Ignored" | "Skipped" => Skipped,
            // Jenkins fails it in version 3 alone.
            "Inconclusive" if root == "test-results" => Skipped,
            "" if test.find("failure").is_none() => {
                if test.tag.text("executed") == "False" {
                    Skipped
                } else {
                    Passed
                }
            }
            _ => Failed,
        };
        let (class, name) = match test.tag.attribute("classname") {
            Some(class) => (class, test.tag.text("name")),
            None => split(test.tag.attribute("fullname").unwrap_or(test.tag.text("name")), "."),
        };
        let seconds = test.tag.number("duration").or(test.tag.text("time").replace(',', ".").parse().ok());
        sink(explained(case(class, name, status, seconds), &test, "reason/message"))?;
    }
    Ok(())
}

pub fn xunit(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["assemblies", "assembly"])?;
    while let Some(test) = xml.next_element(&["test"])? {
        let status = match test.tag.text("result") {
            "Pass" => Passed,
            "Skip" | "NotRun" => Skipped,
            _ => Failed,
        };
        let class = test.tag.text("type");
        let name = without_class(test.tag.text("name"), class);
        sink(explained(case(class, name, status, test.tag.number("time")), &test, "reason"))?;
    }
    Ok(())
}

fn explained(case: TestCase, test: &Element, reason: &str) -> TestCase {
    TestCase {
        message: test.text_at(if test.find("failure").is_some() { "failure/message" } else { reason }).into(),
        details: test.text_at("failure/stack-trace").into(),
        output: test.text_at("output").into(),
        ..case
    }
}

pub fn mstest(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["TestRun"])?;
    let (mut results, mut classes, mut bytes, mut is_trx) = (Vec::new(), HashMap::new(), 0, false);
    while let Some(tag) = xml.next_tag()? {
        match tag.name.as_str() {
            "ResultSummary" | "Results" => is_trx = true,
            // One of another type only sums up the rows inside it.
            "UnitTestResult" | "WebTestResult"
                if matches!(tag.text("resultType"), "" | "DataDrivenDataRow") =>
            {
                let (id, test) = (tag.text("testId").to_owned(), trx_case(&xml.element(tag)?));
                let texts = [&id, &test.name, &test.message, &test.details, &test.output];
                bytes += size_of::<TestCase>() + texts.iter().map(|text| text.len()).sum::<usize>();
                results.push((id, test));
            }
            "UnitTest" => {
                let test = xml.element(tag)?;
                // The name of its assembly may follow.
                let class = test.find("TestMethod").and_then(|it| it.tag.text("className").split(',').next());
                let (id, class) =
                    (test.tag.text("id"), class.filter(|it| it.len() <= MAX_CLASS_BYTES).unwrap_or(""));
                bytes += size_of::<(String, String)>() + id.len() + class.len();
                classes.insert(id.to_owned(), class.to_owned());
            }
            _ => {}
        }
        if bytes > MAX_WAITING_BYTES {
            return Err(Error::TooLarge("64 MiB of results in one TRX file"));
        }
    }
    if !is_trx {
        return Err(Error::malformed("it has no <Results> or <ResultSummary>"));
    }
    results.into_iter().try_for_each(|(id, test)| {
        let class = classes.get(&id).cloned().unwrap_or_default();
        let name = without_class(&test.name, &class).into();
        sink(TestCase { name, suite: class.clone(), class_name: class, ..test })
    })
}

fn trx_case(result: &Element) -> TestCase {
    let status = match result.tag.text("outcome") {
        "Passed" => Passed,
        "NotExecuted" | "Inconclusive" => Skipped,
        "" if result.find("Output/ErrorInfo").is_none() => Passed,
        _ => Failed,
    };
    // As in `00:01:02.5`.
    let mut parts = result.tag.text("duration").split(':');
    let seconds = parts.try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?));
    TestCase {
        message: result.text_at("Output/ErrorInfo/Message").into(),
        details: result.text_at("Output/ErrorInfo/StackTrace").into(),
        output: if status == Failed { result.text_at("Output/StdOut").into() } else { String::new() },
        ..case("", result.tag.text("testName"), status, seconds)
    }
}

fn without_class<'a>(name: &'a str, class: &str) -> &'a str {
    name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}
