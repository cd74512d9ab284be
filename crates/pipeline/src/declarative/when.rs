//! The conditions of `when`.

use bailey_syntax::ast::{Expr, Name};
use bailey_syntax::declarative::{Condition, ConditionKind};

use super::changes::{changelog, changeset};
use super::pattern::{Comparator, Matcher, text_or_empty};
use crate::error::{Error, Result};
use crate::eval::{Closure, Scope};
use crate::runtime::Context;
use crate::value::Value;
use crate::{Cause, globals};

/// The variable that each filter of `changeRequest` looks at. Jenkins takes `url` too, and never tests it.
const CHANGE_FILTERS: &[(&str, &str)] = &[
    ("id", "CHANGE_ID"),
    ("target", "CHANGE_TARGET"),
    ("branch", "CHANGE_BRANCH"),
    ("fork", "CHANGE_FORK"),
    ("title", "CHANGE_TITLE"),
    ("author", "CHANGE_AUTHOR"),
    ("authorDisplayName", "CHANGE_AUTHOR_DISPLAY_NAME"),
    ("authorEmail", "CHANGE_AUTHOR_EMAIL"),
];

pub fn all(cx: &mut Context, conditions: &[Condition], scope: &Scope) -> Result<bool> {
    all_hold(cx, conditions, scope, true)
}

/// A condition that cannot know answers `in_doubt`, which is whatever lets the stage run.
fn all_hold(cx: &mut Context, conditions: &[Condition], scope: &Scope, in_doubt: bool) -> Result<bool> {
    any(conditions, |condition| holds(cx, condition, scope, in_doubt).map(|holds| !holds)).map(|fails| !fails)
}

fn any<T>(items: impl IntoIterator<Item = T>, test: impl FnMut(T) -> Result<bool>) -> Result<bool> {
    items.into_iter().map(test).find(|outcome| !matches!(outcome, Ok(false))).unwrap_or(Ok(false))
}

fn holds(cx: &mut Context, condition: &Condition, scope: &Scope, in_doubt: bool) -> Result<bool> {
    cx.mark(scope, condition.span);
    cx.nested(|cx| test(cx, &condition.kind, scope, in_doubt))
        .map_err(|error| error.at(scope.source(), condition.span))
}

fn test(cx: &mut Context, condition: &ConditionKind, scope: &Scope, in_doubt: bool) -> Result<bool> {
    match condition {
        ConditionKind::AllOf(conditions) => all_hold(cx, conditions, scope, in_doubt),
        ConditionKind::AnyOf(conditions) => {
            any(conditions, |condition| holds(cx, condition, scope, in_doubt))
        }
        ConditionKind::Not(condition) => holds(cx, condition, scope, !in_doubt).map(|holds| !holds),
        ConditionKind::Expression(code) => Ok(cx.call(&Closure::from_code(code, scope), &[])?.is_true()),
        ConditionKind::Branch(pattern) => {
            let branch = variable(cx, "BRANCH_NAME")?
                .map_or_else(|| variable(cx, "GIT_LOCAL_BRANCH"), |name| Ok(Some(name)))?;
            let matcher = Matcher::of(cx, pattern, scope)?;
            branch.map_or(Ok(matcher.pattern.is_empty()), |branch| matcher.matches(cx, &branch))
        }
        ConditionKind::Tag(pattern) => match (variable(cx, "TAG_NAME")?, pattern) {
            (Some(tag), Some(pattern)) => {
                let matcher = Matcher::of(cx, pattern, scope)?;
                Ok(matcher.pattern.is_empty() || matcher.matches(cx, &tag)?)
            }
            (tag, _) => Ok(tag.is_some()),
        },
        ConditionKind::Changeset { pattern, case_sensitive } => {
            let ignores_case = !flag(cx, case_sensitive.as_ref(), scope)?;
            let matcher = Matcher { ignores_case, ..Matcher::of(cx, pattern, scope)? };
            Ok(changeset(cx, &matcher)?.unwrap_or(in_doubt))
        }
        ConditionKind::Changelog(pattern) => {
            let pattern = cx.eval_text(pattern, scope)?;
            Ok(changelog(cx, &pattern)?.unwrap_or(in_doubt))
        }
        ConditionKind::ChangeRequest { filters, comparator } => {
            change_request(cx, filters, comparator.as_ref(), scope)
        }
        ConditionKind::Environment { name, value, ignore_case } => {
            let (name, expected) = (cx.eval_text(name, scope)?, text_or_empty(cx, value, scope)?);
            let actual = cx.env(&name)?.unwrap_or_default();
            Ok(actual == expected
                || flag(cx, ignore_case.as_ref(), scope)? && actual.to_lowercase() == expected.to_lowercase())
        }
        ConditionKind::Equals { expected, actual } => {
            let (expected, actual) = (cx.eval(expected, scope)?, cx.eval(actual, scope)?);
            cx.equals(&expected, &actual)
        }
        ConditionKind::TriggeredBy { cause, detail } => {
            let cause = cx.eval_text(cause, scope)?;
            let detail = Value::from(detail.as_ref().map(|detail| cx.eval(detail, scope)).transpose()?);
            triggered_by(cx, &cause, detail.as_str())
        }
        ConditionKind::IsRestartedRun => Ok(cx.inputs().rerun.as_ref().is_some_and(|it| it.stage.is_some())),
        ConditionKind::Other(name) => Err(Error::failure(format!(
            "The condition {name} is not supported. Use `expression`, or `engine: Jenkins`."
        ))),
    }
}

fn variable(cx: &mut Context, name: &str) -> Result<Option<String>> {
    Ok(if cx.is_env_set(name) { cx.env(name)?.filter(|value| !value.is_empty()) } else { None })
}

fn flag(cx: &mut Context, expr: Option<&Expr>, scope: &Scope) -> Result<bool> {
    expr.map_or(Ok(false), |expr| cx.test(expr, scope))
}

fn change_request(
    cx: &mut Context,
    filters: &[(Name, Expr)],
    comparator: Option<&Expr>,
    scope: &Scope,
) -> Result<bool> {
    // An `environment` section does not make a build a pull request's.
    let variables = cx.build_environment();
    let value = |name: &str| variables.get(name).map_or("", String::as_str);
    if value("CHANGE_ID").is_empty() {
        return Ok(false);
    }
    let comparator = Comparator::read(cx, comparator, scope)?.unwrap_or(Comparator::Equals);
    let fails = any(filters, |(filter, pattern)| {
        let matcher = Matcher::new(text_or_empty(cx, pattern, scope)?, comparator);
        match CHANGE_FILTERS.iter().find(|(known, _)| *known == &**filter) {
            Some((_, name)) if !matcher.pattern.is_empty() => Ok(!matcher.matches(cx, value(name))?),
            _ => Ok(false),
        }
    });
    fails.map(|fails| !fails)
}

/// `wanted` is a regular expression for the start of a class's simple name, in any case.
fn triggered_by(cx: &mut Context, wanted: &str, detail: Option<&str>) -> Result<bool> {
    let matcher = Matcher::new(format!("(?i){wanted}.*"), Comparator::Regexp);
    any(&cx.inputs().causes, |cause| match cause {
        Cause::User(name) if wanted == "UserIdCause" => Ok(detail.is_none_or(|detail| detail == name)),
        _ => matcher.matches(cx, globals::simple_name(cause.class())),
    })
}
