//! The test tools of C and C++.

use std::io::Read;

use bailey_record::TestCase;
use bailey_record::TestStatus::{Failed, Passed, Skipped};
use itertools::Itertools;

use super::{Sink, case, split};
use crate::xml::{Attributes, Element, Xml};
use crate::{Error, Result};

pub fn googletest(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["testsuites", "testsuite"])?;
    while let Some(test) = xml.next_element(&["testcase"])? {
        let failures = test.children("failure").chain(test.children("error")).collect_vec();
        let skipped = test.find("skipped");
        let status = match (test.tag.text("status"), test.tag.text("result")) {
            _ if !failures.is_empty() => Failed,
            ("notrun", _) | (_, "skipped") => Skipped,
            _ if skipped.is_some() => Skipped,
            _ => Passed,
        };
        let class = test.tag.attribute("classname").unwrap_or(xml.name_of("testsuite"));
        sink(TestCase {
            message: failures.first().copied().or(skipped).map_or("", |it| it.tag.text("message")).into(),
            details: failures.iter().map(|failure| &failure.text).join("\n\n"),
            ..case(class, test.tag.text("name"), status, test.tag.number("time"))
        })?;
    }
    Ok(())
}

/// A case may log millions of checks, so it is not read whole.
pub fn boost(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["TestLog"])?;
    let mut current: Option<TestCase> = None;
    while let Some(tag) = xml.next_tag()? {
        let is_in_case = xml.above(1) == "TestCase";
        let is_failure = matches!(tag.name.as_str(), "Error" | "FatalError" | "Exception");
        // A failure outside the cases is a fixture's.
        if tag.name == "TestCase" || is_failure && !is_in_case {
            let status = if tag.attribute("skipped").is_some() { Skipped } else { Passed };
            let (class, name) =
                (xml.names_of("TestSuite").join("."), tag.attribute("name").unwrap_or("<init>"));
            let next = TestCase { message: tag.text("reason").into(), ..case(&class, name, status, None) };
            current.replace(next).map_or(Ok(()), &mut *sink)?;
        }
        let Some(test) = &mut current else { continue };
        if is_failure && test.status != Failed {
            let failure = xml.element(tag)?;
            (test.status, test.details, test.message) = (Failed, place(&failure), failure.text);
        } else if is_in_case && tag.name == "TestingTime" {
            test.seconds = xml.element(tag)?.text.trim().parse::<u64>().unwrap_or_default() as f64 / 1e6;
        }
    }
    current.map_or(Ok(()), sink)
}

pub fn cppunit(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["TestRun"])?;
    let mut has_lists = false;
    while let Some(tag) = xml.next_tag()? {
        has_lists |= matches!(tag.name.as_str(), "FailedTests" | "SuccessfulTests");
        let status = match xml.above(1) {
            "SuccessfulTests" => Passed,
            "FailedTests" => Failed,
            "SkippedTests" => Skipped,
            _ => continue,
        };
        let test = xml.element(tag)?;
        let full_name = test.text_at("Name");
        let (class, name) = split(full_name, if full_name.contains("::") { "::" } else { "." });
        let place = test.find("Location").map(|it| format!("{}:{}", it.text_at("File"), it.text_at("Line")));
        sink(TestCase {
            message: test.text_at("Message").into(),
            details: place.unwrap_or_default(),
            ..case(class, name, status, test.text_at("Time").parse().ok())
        })?;
    }
    // MSTest's reports have the same root.
    if has_lists { Ok(()) } else { Err(Error::malformed("it has no <SuccessfulTests> or <FailedTests>")) }
}

pub fn ctest(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["Site"])?;
    let mut has_testing = false;
    while let Some(tag) = xml.next_tag()? {
        has_testing |= tag.name == "Testing";
        if (xml.above(1), tag.name.as_str()) != ("Testing", "Test") {
            continue;
        }
        let test = xml.element(tag)?;
        let status = match test.tag.text("Status") {
            "passed" => Passed,
            "notrun" => Skipped,
            _ => Failed,
        };
        let measured = |name| {
            let mut all = test.find("Results")?.children("NamedMeasurement");
            Some(all.find(|it| it.tag.text("name") == name)?.text_at("Value"))
        };
        let output =
            test.find("Results/Measurement/Value").filter(|it| it.tag.text("compression").is_empty());
        let class = format!("projectroot{}", test.text_at("Path").trim_start_matches('.').replace('/', "."));
        let seconds = measured("Execution Time").and_then(|seconds| seconds.parse().ok());
        sink(TestCase {
            message: measured("Exit Code").unwrap_or_default().into(),
            output: output.map(|output| output.text.clone()).unwrap_or_default(),
            ..case(&class, test.text_at("Name"), status, seconds)
        })?;
    }
    // CTest's other files have the same root.
    if has_testing { Ok(()) } else { Err(Error::malformed("it has no <Testing>, so it is not Test.xml")) }
}

pub fn qt(content: impl Read, sink: Sink) -> Result<()> {
    let mut xml = Xml::open(content, &["TestCase"])?;
    while let Some(test) = xml.next_element(&["TestFunction"])? {
        let event = |kinds: &[&str]| {
            test.children("Incident")
                .chain(test.children("Message"))
                .find(|it| kinds.contains(&it.tag.text("type")))
        };
        let (status, cause) = match (event(&["fail", "xpass"]), event(&["skip"])) {
            (Some(failure), _) => (Failed, Some(failure)),
            (None, Some(skip)) => (Skipped, Some(skip)),
            (None, None) => (Passed, None),
        };
        let millis = test.find("Duration").and_then(|duration| duration.tag.number::<f64>("msecs"));
        sink(TestCase {
            message: cause.map_or("", |cause| cause.text_at("Description")).into(),
            details: cause.map(place).unwrap_or_default(),
            ..case(xml.name_of("TestCase"), test.tag.text("name"), status, millis.map(|it| it / 1e3))
        })?;
    }
    Ok(())
}

fn place(event: &Element) -> String {
    format!("{}:{}", event.tag.text("file"), event.tag.text("line"))
}
