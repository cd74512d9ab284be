//! What the steps that post to a forge are made of.

use bailey_record::TestCounts;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;

use super::Kind::{Any, Flag, Text};
use super::{Arguments, Block, Step, notify, optional, required};
use crate::error::{Error, Result};
use crate::host::{Check, CheckState};
use crate::runtime::Context;
use crate::value::Value;

/// GitLab and Bitbucket take no longer one.
const MAX_NAME_CHARS: usize = 255;

pub const PRIMITIVES: &[Step] = &[
    Step {
        name: "postCheck",
        summary: "Has the forge show a check beside the build's commit, and gives the reason if it does not. The `state` is \
                  `pending`, `running`, `success`, `failure`, `error`, `canceled` or `skipped`. `details` are those of a GitHub check run.",
        params: &[
            required("name", Text),
            required("state", Text),
            optional("description", Text),
            optional("url", Text),
            optional("details", Any),
            optional("commit", Text),
            optional("owner", Text),
            optional("repository", Text),
            optional("apiUrl", Text),
            optional("credentialsId", Text),
        ],
        block: Block::None,
        run: post_check,
    },
    Step {
        name: "withCheckName",
        summary: "Runs its block with a name for the checks in it, after which `withStages` puts those of the enclosing stages.",
        params: &[required("name", Text), optional("withStages", Flag)],
        block: Block::Required,
        run: |cx, args| {
            let stages = if args.flag("withStages") { cx.stage_names() } else { Vec::new() };
            let name = [args.text("name")].into_iter().chain(stages).join(" / ");
            cx.within(|place| place.check_name = Some(name.into()), |cx| args.run_block(cx))
        },
    },
    Step {
        name: "checkName",
        summary: "Gives the name of the enclosing `withCheckName`, or null.",
        params: &[],
        block: Block::None,
        run: |cx, _| Ok(cx.place.check_name.as_deref().into()),
    },
];

fn post_check(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let state = args.text("state");
    let state = CheckState::deserialize(json!(state))
        .map_err(|_| Error::argument(format!("'{state}' is not a check's state")))?;
    let url = args.filled_text("url").map(|url| cx.mask(&url));
    if let Some(odd) = url.as_ref().filter(|url| !url.starts_with("https://") && !url.starts_with("http://"))
    {
        return Err(Error::argument(format!("The details url is not http or https scheme: {odd}")));
    }
    let check = Check {
        url,
        details: args.get("details").map(|details| notify::masked_json(cx, &details)).transpose()?,
        commit: args.filled_text("commit"),
        owner: args.filled_text("owner"),
        repository: args.filled_text("repository"),
        api_url: args.filled_text("apiUrl"),
        credential_id: args.filled_text("credentialsId"),
        ..Check::new(args.text("name"), state, cx.mask(&args.text("description")))
    };
    post(cx, check).map(Value::from)
}

/// Tells the check of the enclosing `withChecks`, or the one that is `named`, how tests went.
pub fn post_tests(
    cx: &mut Context,
    named: Option<String>,
    counts: TestCounts,
    has_failed: bool,
) -> Result<()> {
    let parts = [("failed", counts.failed), ("skipped", counts.skipped), ("passed", counts.passed)];
    let summary = match counts.total() {
        0 => "No test results found".into(),
        _ => parts
            .iter()
            .filter(|(_, count)| *count > 0)
            .map(|(what, count)| format!("{what}: {count}"))
            .join(", "),
    };
    post_report(cx, named, "testReport/", summary, has_failed)
}

/// The same for any report, which is at `page` below the build's own.
pub fn post_report(
    cx: &mut Context,
    named: Option<String>,
    page: &str,
    summary: String,
    has_failed: bool,
) -> Result<()> {
    let Some(name) = named.or_else(|| cx.place.check_name.as_deref().map(Into::into)) else { return Ok(()) };
    let state = if has_failed { CheckState::Failure } else { CheckState::Success };
    let details =
        json!({"status": "completed", "conclusion": state, "output": {"title": summary, "summary": summary}});
    let url = cx.inputs().env.get("BUILD_URL").map(|build| format!("{build}{page}"));
    match post(cx, Check { url, details: Some(details), ..Check::new(name.clone(), state, summary) })? {
        Some(reason) => cx.log(&format!("The check {name} was not published: {reason}")),
        None => Ok(()),
    }
}

fn post(cx: &mut Context, check: Check) -> Result<Option<String>> {
    let name = cx.mask(check.name.trim());
    if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || name.contains(char::is_control) {
        return Err(Error::argument(format!(
            "A check needs a name of 1 to {MAX_NAME_CHARS} characters, on one line"
        )));
    }
    cx.effect("post a check", |effect| async move {
        effect.host.checks.post_check(Check { name, ..check }, effect.console()).await
    })
}
