//! `environment`. An entry reads another of its section by `NAME` or `env.NAME`, and gets the value that was written,
//! be it a number or a boolean. The variables exist only once all are known, so not for a step that an entry calls.

use std::collections::{BTreeMap, BTreeSet};

use bailey_syntax::ast::{Expr, ExprKind};
use bailey_syntax::declarative::{EnvEntry, EnvValue};
use bailey_syntax::visit::{Visitor, walk_expr};

use super::Body;
use crate::error::Result;
use crate::eval::Scope;
use crate::globals;
use crate::runtime::Context;
use crate::steps::workspace::with_credential_variables;
use crate::value::{Map, Value};

/// Binds the block's credentials, and then its other entries, which may use them.
pub(super) fn with(cx: &mut Context, entries: &[EnvEntry], scope: &Scope, body: Body) -> Result<()> {
    // As in Jenkins, a name that is nowhere to be found is null here.
    let scope = &scope.lenient();
    let (mut credentials, mut plain) = (Vec::new(), Plain::default());
    for entry in entries {
        match &entry.value {
            EnvValue::Credentials(id) => credentials.push((&*entry.name, id)),
            EnvValue::Expr(value) => plain.add(&entry.name, value),
        }
    }
    let mut bindings = Vec::new();
    for (name, id) in credentials {
        let known = plain.evaluate(cx, plain.used_by(id), scope)?;
        let id = evaluate(cx, id, &known, scope)?;
        bindings.push((name.to_owned(), cx.text(&id)?));
    }
    with_credential_variables(cx, &bindings, |cx| {
        let values = plain.evaluate(cx, (0..plain.entries.len()).rev().collect(), scope)?;
        let variables = as_text(cx, &values)?;
        cx.with_env(variables, |cx| body(cx))
    })
}

/// The entries that are no credentials.
#[derive(Default)]
struct Plain<'a> {
    entries: Vec<(&'a str, &'a Expr)>,
    places: BTreeMap<&'a str, usize>,
}

impl<'a> Plain<'a> {
    fn add(&mut self, name: &'a str, value: &'a Expr) {
        self.places.insert(name, self.entries.len());
        self.entries.push((name, value));
    }

    /// The places of the entries that `expr` refers to, in order.
    fn used_by(&self, expr: &Expr) -> Vec<usize> {
        let References { bare, of_env } = References::of(expr);
        let places = bare.union(&of_env).filter_map(|name| self.places.get(name).copied());
        places.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Evaluates the `wanted` entries from the last, each after those that it refers to.
    /// A reference that goes round in a circle reads the value from outside the block.
    fn evaluate(&self, cx: &mut Context, wanted: Vec<usize>, scope: &Scope) -> Result<Map> {
        let (values, mut seen) = (Map::default(), BTreeSet::new());
        let mut pending: Vec<_> = wanted.into_iter().map(|place| (place, false)).collect();
        while let Some((place, is_ready)) = pending.pop() {
            let (name, expr) = self.entries[place];
            if is_ready {
                values.insert(name, evaluate(cx, expr, &values, scope)?);
            } else if seen.insert(place) {
                pending.push((place, true));
                pending.extend(self.used_by(expr).into_iter().map(|place| (place, false)));
            }
        }
        Ok(values)
    }
}

/// Evaluates `expr`, in which the names of the `known` entries stand for their values.
fn evaluate(cx: &mut Context, expr: &Expr, known: &Map, outer: &Scope) -> Result<Value> {
    let (scope, References { bare, of_env }) = (outer.child(), References::of(expr));
    let entry = |name| Some((name, known.get(name)?));
    let through_env: Vec<_> = of_env.into_iter().filter_map(entry).collect();
    if !through_env.is_empty() {
        scope.declare(&"env".into(), None, globals::env_with(through_env.into_iter().collect()));
    }
    for (name, value) in bare.into_iter().filter_map(entry) {
        scope.declare(&name.into(), None, value);
    }
    let visible = if cx.build.version < 2 { as_text(cx, known)? } else { Vec::new() };
    cx.with_env(visible, |cx| cx.eval(expr, &scope))
}

fn as_text(cx: &mut Context, values: &Map) -> Result<Vec<(String, String)>> {
    let (mut variables, mut bytes) = (Vec::new(), 0);
    for (name, value) in values.entries() {
        let text = cx.text(&value)?;
        bytes += text.len();
        cx.spend(1)?;
        cx.reserve(bytes)?;
        variables.push((name.to_string(), text));
    }
    Ok(variables)
}

/// Each `X` and each `env.X` in an expression.
#[derive(Default)]
struct References<'a> {
    bare: BTreeSet<&'a str>,
    of_env: BTreeSet<&'a str>,
}

impl<'a> References<'a> {
    fn of(expr: &'a Expr) -> Self {
        let mut references = Self::default();
        references.expr(expr);
        references
    }
}

impl<'a> Visitor<'a> for References<'a> {
    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Property { target, name, .. } if target.as_name() == Some("env") => {
                self.of_env.extend(name.as_fixed());
            }
            _ => self.bare.extend(expr.as_name()),
        }
        walk_expr(self, expr);
    }
}
