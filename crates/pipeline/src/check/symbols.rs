//! The interpreter's own symbols, such as `usernamePassword(...)`, whose arguments only the step that gets them checks.

use bailey_model::ParameterKind;
use bailey_syntax::Code;
use bailey_syntax::ast::Expr;
use itertools::Itertools;

use super::arguments::{entries_of, items_of, pairs};
use super::checker::Checker;
use super::fix::close_name;
use super::rules::{Condition, Fact};
use crate::steps::workspace::reports;
use crate::steps::{Param, is_symbol, job, pod, workspace};

impl Checker<'_, '_> {
    /// Reports the names among the entries that the symbol or the class does not take.
    pub(super) fn symbol<'e>(&mut self, name: &str, entries: impl Iterator<Item = (&'e Expr, &'e Expr)>) {
        let entries = entries.collect_vec();
        let Some(params) = params_of(name, |wanted| entries.iter().any(|it| it.0.as_str() == Some(wanted)))
        else {
            return;
        };
        // A value that is not written in a step's arguments may never get to one.
        let doubt = if self.place.is_for_step { Fact::UnseenLibrary } else { Fact::Always };
        self.supposing(Condition::default(), [doubt], |checker| checker.keys(name, params, entries));
    }

    /// The same for the maps and the symbols that are given for a parameter with fields.
    pub(super) fn fields(&mut self, param: &Param, value: &Expr) {
        for item in items_of(value).iter().filter(|_| !param.fields.is_empty()) {
            let entries = match item.as_call().filter(|call| call.bare_name().is_some_and(is_symbol)) {
                Some(symbol) => entries_of(symbol).collect(),
                None => pairs(item).collect(),
            };
            self.keys(param.name, param.fields, entries);
        }
    }

    fn keys(&mut self, name: &str, params: &[Param], entries: Vec<(&Expr, &Expr)>) {
        let known = || params.iter().map(|param| param.name);
        for (key, value) in entries {
            let Some(text) = key.as_str().filter(|text| *text != "$class") else { continue };
            if let Some(param) = params.iter().find(|param| param.name == text) {
                self.fields(param, value);
                if let Some(refusal) = value.as_str().and_then(|given| reports::refusal(name, text, given)) {
                    self.error(value.span, Code::InvalidArgument, refusal.message, refusal.fix);
                }
            } else {
                let fix = close_name(text, known(), format!("use one of: {}", known().join(", ")));
                self.error(
                    key.span,
                    Code::UnknownArgument,
                    format!("`{name}` has no argument `{text}`"),
                    fix,
                );
            }
        }
    }
}

/// `string` is a binding, a parameter or a parameter's value, which its arguments tell apart.
fn params_of(name: &str, has: impl Fn(&str) -> bool) -> Option<&'static [Param<'static>]> {
    match name {
        "logRotator" | "LogRotator" => Some(job::LOG_ROTATOR),
        "upstream" if !has("upstreamProjects") && workspace::UPSTREAM_BUILD.iter().any(|it| has(it.name)) => {
            Some(workspace::UPSTREAM_BUILD)
        }
        "containerTemplate" => Some(pod::CONTAINER),
        _ if let Some(params) = reports::symbol(name) => Some(params),
        _ if ParameterKind::named(name).is_some() && has("name") => {
            Some(if has("value") { job::VALUE } else { job::PARAMETER })
        }
        _ => workspace::own_binding(name).map(|(params, _)| params).or_else(|| {
            let mut all = workspace::GIT_DESCRIPTIONS
                .iter()
                .chain(workspace::SELECTORS)
                .chain(job::PROPERTIES)
                .chain(job::TRIGGERS);
            all.find(|(names, _)| names.split(' ').contains(&name)).map(|(_, params)| *params)
        }),
    }
}
