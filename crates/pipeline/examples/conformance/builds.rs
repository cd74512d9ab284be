//! Runs each valid file that has an expectation, and compares its result and log.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use bailey_pipeline::{BuildResult, Inputs, Outcome};
use bailey_record::Record;
use fancy_regex::Regex;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

use crate::fixtures;
use crate::host::host;

const TARGET_PERCENT: usize = 90;
/// Files that need these are left out of the count.
const OUT_OF_SCOPE: &[&str] = &["jvm-api", "test-only-step"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Expectation {
    result: Option<BuildResult>,
    needs: Vec<String>,
    agent_env: BTreeMap<String, String>,
    log_contains: Vec<String>,
    log_not_contains: Vec<String>,
    log_in_order: Vec<String>,
    log_matches: Vec<String>,
    /// Other tests of the same file. It passes only if they all do.
    variants: Vec<Expectation>,
}

/// With a `filter`, runs only the files whose names hold it, and shows their logs.
pub async fn report(corpus: &Path, filter: Option<&str>) -> anyhow::Result<bool> {
    let path = corpus.join("expected.json");
    let text = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut files: BTreeMap<String, Expectation> = serde_json::from_slice(&text)?;
    files.retain(|name, expected| {
        let is_in_scope = !expected.needs.iter().any(|need| OUT_OF_SCOPE.contains(&need.as_str()));
        name.starts_with("valid/") && is_in_scope && name.contains(filter.unwrap_or_default())
    });
    let checks = files.iter().map(|(name, expected)| check(corpus, name, expected, filter.is_some()));
    let misses: Vec<_> = stream::iter(checks).buffered(4).try_collect().await?;
    let misses: Vec<_> = misses.into_iter().flatten().collect();
    misses.iter().for_each(|miss| println!("miss: {miss}"));
    let (passed, total) = (files.len() - misses.len(), files.len());
    println!("builds that give the expected result and log: {passed} of {total} (target {TARGET_PERCENT}%)");
    Ok(passed * 100 >= total * TARGET_PERCENT)
}

async fn check(
    corpus: &Path,
    name: &str,
    expected: &Expectation,
    shows_log: bool,
) -> anyhow::Result<Option<String>> {
    let script = fs::read_to_string(corpus.join(name))?;
    for expected in [expected].into_iter().chain(&expected.variants) {
        let (outcome, log) = run(&script, expected).await.with_context(|| format!("cannot run {name}"))?;
        if shows_log {
            println!("{name}\n{log}");
        }
        if let Some(difference) = expected.difference(&outcome, &log) {
            return Ok(Some(format!("{name}: {difference}")));
        }
    }
    Ok(None)
}

async fn run(script: &str, expected: &Expectation) -> anyhow::Result<(Outcome, String)> {
    let dir = tempfile::tempdir()?;
    let record = Record::open(&dir.path().join("record"), Default::default())?;
    let (settings, scm) = fixtures::create(dir.path(), script)?;
    let host = host(dir.path().join("nodes"), &record, settings, expected.agent_env.clone());
    let inputs = Inputs {
        script: script.into(),
        file_name: "Jenkinsfile".into(),
        env: fixtures::BUILD_ENV.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
        scm: expected.needs.iter().any(|need| need == "scm").then_some(scm),
        implicit_libraries: vec![fixtures::IMPLICIT_LIBRARY.into()],
        ..Inputs::default()
    };
    let build = bailey_pipeline::run(inputs, record.clone(), host, std::future::pending());
    let outcome = tokio::time::timeout(Duration::from_secs(120), build).await?;
    Ok((outcome, fs::read_to_string(record.dir().join("log"))?))
}

impl Expectation {
    fn difference(&self, outcome: &Outcome, log: &str) -> Option<String> {
        if let Some(wanted) = self.result.filter(|wanted| *wanted != outcome.result) {
            let reason =
                outcome.reason.as_deref().and_then(|reason| reason.lines().next()).unwrap_or("no error");
            return Some(format!("{} and not {wanted}: {reason}", outcome.result));
        }
        // Bailey announces stages and branches as Jenkins does, but not each step.
        let is_step_trace =
            |text: &str| text.strip_prefix("[Pipeline] ").is_some_and(|rest| !rest.starts_with('{'));
        let lacks = |text: &&String| !log.contains(*text) && !is_step_trace(text);
        let mismatches =
            |regex: &&String| !Regex::new(regex).is_ok_and(|regex| regex.is_match(log).unwrap_or(false));
        let mut rest = log;
        let is_out_of_order =
            |text: &&String| rest.split_once(*text).map(|(_, after)| rest = after).is_none();
        let missing = (self.log_contains.iter().find(lacks))
            .or_else(|| self.log_matches.iter().find(mismatches))
            .or_else(|| self.log_in_order.iter().find(is_out_of_order));
        let unwanted = self.log_not_contains.iter().find(|text| log.contains(*text));
        missing
            .map(|text| format!("the log lacks {text:?}"))
            .or(unwanted.map(|text| format!("the log has {text:?}")))
    }
}
