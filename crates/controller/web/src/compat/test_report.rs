//! A build's tests. There may be millions, so the answer is written one case at a time.

use std::io::Write;

use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use bailey_record::{Record, TestCase, TestCounts, TestStatus};
use itertools::Itertools;
use serde_json::{Value, json};

use super::request::Call;
use super::tree::Tree;
use crate::error::Error;
use crate::streamed::streamed;

pub async fn describe(call: Call) -> Result<Response, Error> {
    let record = call.build()?.record()?;
    let counts = record.as_ref().map(Record::test_counts).transpose()?.filter(|counts| counts.total() > 0);
    let (record, counts) =
        record.zip(counts).ok_or_else(|| Error::not_found("the build has no test report"))?;
    let body = streamed(move |out| write_report(&record, counts, &call.tree, out)).await;
    Ok(([(CONTENT_TYPE, "application/json")], body).into_response())
}

fn write_report(record: &Record, counts: TestCounts, tree: &Tree, out: &mut dyn Write) -> anyhow::Result<()> {
    let seconds =
        tree.child("duration").map(|_| record.tests()?.fold_ok(0.0, |sum, case| sum + case.seconds));
    let facts = json!({
        "_class": "hudson.tasks.junit.TestResult",
        "passCount": counts.passed,
        "failCount": counts.failed,
        "skipCount": counts.skipped,
        "duration": seconds.transpose()?,
        "empty": false,
    });
    write_object(out, tree, "suites", |out, of_suite| {
        record.tests()?.process_results(|cases| {
            let suites = cases.chunk_by(|case| case.suite.clone());
            write_list(out, &suites, tree, "suites", |out, (name, cases)| {
                write_suite(name, cases, of_suite, out)
            })
        })?
    })?;
    finish_object(out, tree, "suites", facts)
}

fn write_suite(
    name: String,
    cases: impl Iterator<Item = TestCase>,
    tree: &Tree,
    out: &mut dyn Write,
) -> anyhow::Result<()> {
    let mut seconds = 0.0;
    let mut cases = cases.inspect(|case| seconds += case.seconds);
    write_object(out, tree, "cases", |out, of_case| {
        write_list(out, &mut cases, tree, "cases", |out, case| {
            let mut case = test_case(&case);
            of_case.prune(&mut case);
            Ok(serde_json::to_writer(out, &case)?)
        })
    })?;
    cases.for_each(drop);
    finish_object(out, tree, "cases", json!({"name": name, "duration": seconds}))
}

/// Begins an object with its one long field, if that is wanted.
fn write_object(
    out: &mut dyn Write,
    tree: &Tree,
    field: &str,
    write: impl FnOnce(&mut dyn Write, &Tree) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    out.write_all(b"{")?;
    let Some(wanted) = tree.child(field) else { return Ok(()) };
    write!(out, "\"{field}\":")?;
    write(out, &wanted)
}

fn finish_object(out: &mut dyn Write, tree: &Tree, long_field: &str, mut rest: Value) -> anyhow::Result<()> {
    tree.prune(&mut rest);
    let comma = if rest != json!({}) && tree.child(long_field).is_some() { "," } else { "" };
    Ok(write!(out, "{comma}{}", &rest.to_string()[1..])?)
}

fn write_list<T>(
    out: &mut dyn Write,
    items: impl IntoIterator<Item = T>,
    tree: &Tree,
    field: &str,
    mut write: impl FnMut(&mut dyn Write, T) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let range = tree.range(field);
    out.write_all(b"[")?;
    for (index, item) in items.into_iter().take(range.end).skip(range.start).enumerate() {
        out.write_all(if index > 0 { b"," } else { b"" })?;
        write(out, item)?;
    }
    Ok(out.write_all(b"]")?)
}

fn test_case(case: &TestCase) -> Value {
    let only_if = |status, text: &String| (case.status == status).then(|| text.clone());
    json!({
        "className": case.class_name,
        "name": case.name,
        "status": case.status,
        "duration": case.seconds,
        "skipped": case.status == TestStatus::Skipped,
        "skippedMessage": only_if(TestStatus::Skipped, &case.message),
        "errorDetails": only_if(TestStatus::Failed, &case.message),
        "errorStackTrace": only_if(TestStatus::Failed, &case.details),
        "stdout": only_if(TestStatus::Failed, &case.output),
        "stderr": null,
    })
}
