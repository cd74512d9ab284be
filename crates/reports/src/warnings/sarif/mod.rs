//! SARIF, the standard format of static analysis.

mod schema;

use std::collections::HashMap;
use std::io::Read;

use percent_encoding::percent_decode_str;

use self::schema::{Finding, Location, Rule, Run};
use super::{Issue, Severity, Sink};
use crate::{Error, Result};

/// One text can serve any number of warnings, so a small file could otherwise take hours.
const MAX_COPIED_BYTES: usize = 256 << 20;

pub fn read(text: impl Read, sink: Sink) -> Result<()> {
    let sarif = schema::parse(text)?;
    if !sarif.version.starts_with("2.") {
        return Err(Error::malformed("it is of another version"));
    }
    let mut copied = 0;
    sarif.runs.iter().flat_map(issues).try_for_each(|issue| {
        copied += issue.file.len() + issue.rule.len() + issue.message.len();
        if copied > MAX_COPIED_BYTES {
            Err(Error::TooLarge("256 MiB of texts in one SARIF file"))
        } else {
            sink(issue)
        }
    })
}

/// As in Jenkins, a result is a warning at each of its places.
fn issues(run: &Run) -> impl Iterator<Item = Issue> {
    let components = [&run.tool.driver].into_iter().chain(&run.tool.extensions);
    let rules: HashMap<_, _> = components.flat_map(|it| &it.rules).map(|rule| (&rule.id, rule)).collect();
    let is_problem = |finding: &Finding| !matches!(finding.kind.as_deref(), Some("pass" | "notApplicable"));
    run.results.iter().filter(move |finding| is_problem(finding) && !is_suppressed(finding)).flat_map(
        move |finding| {
            let named = finding.rule_id.as_ref().and_then(|id| rules.get(id).copied());
            let rule = named.or_else(|| at(&run.tool.driver.rules, finding.rule_index));
            let places =
                finding.locations.iter().map(Some).chain(finding.locations.is_empty().then_some(None));
            places.map(move |place| issue(run, finding, rule, place))
        },
    )
}

fn issue(run: &Run, finding: &Finding, rule: Option<&Rule>, place: Option<&Location>) -> Issue {
    let place = place.map(|place| &place.physical_location);
    let uri = place.map(|place| &place.artifact_location).and_then(|artifact| {
        artifact.uri.as_deref().or_else(|| at(&run.artifacts, artifact.index)?.location.uri.as_deref())
    });
    let region = place.and_then(|place| place.region.as_ref());
    let position = |number: Option<i64>| number.and_then(|it| it.try_into().ok()).unwrap_or_default();
    let usual_level = || Some(rule?.default_configuration.as_ref()?.level.as_deref().unwrap_or("warning"));
    let description = || rule?.short_description.as_ref()?.text.clone();
    Issue {
        file: uri.map(path_of).unwrap_or_default(),
        line: position(region.and_then(|region| region.start_line)),
        column: position(region.and_then(|region| region.start_column)),
        severity: match finding.level.as_deref().or_else(usual_level) {
            Some("error") => Severity::High,
            Some("warning") => Severity::Normal,
            _ => Severity::Low,
        },
        rule: finding.rule_id.as_ref().or(rule.map(|rule| &rule.id)).cloned().unwrap_or_default(),
        message: finding.message.text.clone().or_else(description).unwrap_or_default(),
        ..Issue::default()
    }
}

fn is_suppressed(finding: &Finding) -> bool {
    finding.suppressions.iter().any(|it| !matches!(it.status.as_deref(), Some("underReview" | "rejected")))
}

fn at<T>(items: &[T], index: Option<i64>) -> Option<&T> {
    items.get(usize::try_from(index?).ok()?)
}

fn path_of(uri: &str) -> String {
    let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri);
    percent_decode_str(path).decode_utf8_lossy().into()
}
