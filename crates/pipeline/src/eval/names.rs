//! What a name without a target means: a local variable, a member of a receiver, or a class.

use bailey_syntax::ast::{Expr, ExprKind};

use super::absent_class;
use super::dynamic::{declared_methods, has_dynamic_properties, is_missing};
use super::member::{no_method, no_property};
use super::object::own_field;
use super::program::no_class;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::steps;
use crate::value::Value;

/// A name in one of these is a class, and no property of a variable that is called `java`.
const JVM_PACKAGES: &[&str] = &[
    "java.io",
    "java.lang",
    "java.math",
    "java.net",
    "java.nio",
    "java.text",
    "java.time",
    "java.util",
    "hudson.model",
    "hudson.plugins",
    "hudson.tasks",
    "hudson.triggers",
    "jenkins.branch",
    "jenkins.model",
    "com.cloudbees",
    "org.jenkinsci",
];

pub fn no_such_step(name: &str) -> Error {
    let closest = steps::all()
        .map(|step| (strsim::jaro_winkler(step.name, name), step.name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let advice = match closest {
        Some((likeness, step)) if likeness > 0.9 => format!("Did you mean '{step}'?"),
        _ => "If it is a plugin's step, do the same with sh, or use `engine: Jenkins`.".to_owned(),
    };
    Error::new("NoSuchMethodError", format!("No such step or function: '{name}'. {advice}"))
}

/// Asks each receiver in turn, and shows it those after it. One whose own hook says that it lacks the name passes.
fn first_answer<T>(
    receivers: &[Value],
    name: &str,
    mut ask: impl FnMut(&Value, &[Value]) -> Option<Result<T>>,
) -> Option<Result<T>> {
    let hooks = ["methodMissing", "invokeMethod", "propertyMissing", "getProperty", "setProperty"];
    let mut missed = None;
    for (index, receiver) in receivers.iter().enumerate() {
        let Some(outcome) = ask(receiver, &receivers[index + 1..]) else { continue };
        if !is_missing(&outcome, name) || hooks.iter().all(|hook| declared_methods(receiver, hook).is_empty())
        {
            return Some(outcome);
        }
        missed = missed.or(Some(outcome));
    }
    missed
}

impl Context<'_> {
    pub(super) fn look_up(&mut self, name: &str, scope: &Scope) -> Result<Value> {
        if name == "this" || name == "super" {
            return Ok(scope.frame.this.clone());
        }
        let scope = scope.holder_of(name);
        let frame = &scope.frame;
        let of_closure = || scope.closure.as_ref()?.property(name);
        if let Some(value) =
            scope.get(name).or_else(|| Some(own_field(&frame.this, name, scope)?.get())).or_else(of_closure)
        {
            return Ok(value);
        }
        if let Some(found) = self.name_in_class_library(name, scope) {
            return found;
        }
        let mut receivers = scope.receivers();
        let has_map = receivers.iter().any(|receiver| receiver.as_map().is_some());
        let imports = self.static_imports(name, &frame.unit)?;
        // Groovy settles classes and imports before it runs, so that nothing can answer for their names.
        if self.build.version >= 2 && receivers.iter().any(has_dynamic_properties) {
            if let Some(class) = self.find_class(name, &frame.unit)? {
                return Ok(class);
            }
            if let Some(path) = absent_class::certain(&frame.unit.script, name) {
                return Err(no_class(&path));
            }
            receivers.insert_many(0, imports);
        } else {
            receivers.extend(imports);
        }
        if let Some(found) =
            first_answer(&receivers, name, |receiver, _| self.dynamic_property(receiver, name))
        {
            return found;
        }
        match self.find_class(name, &frame.unit)? {
            Some(class) => Ok(class),
            None if self.build.version >= 2
                && let Some(path) = absent_class::certain(&frame.unit.script, name) =>
            {
                Err(no_class(&path))
            }
            None if self.build.version >= 2
                && let Some(path) = self.absent_static_import(name, &frame.unit)? =>
            {
                Err(no_class(&path))
            }
            None if frame.is_lenient || has_map => Ok(Value::Null),
            None if self.build.version >= 2
                && let Some(path) = absent_class::likely(&frame.unit.script, name) =>
            {
                Err(no_class(&path))
            }
            None => Err(no_property(name, frame.this.class_name())),
        }
    }

    pub(super) fn assign_name(&mut self, name: &str, value: Value, scope: &Scope) -> Result<Value> {
        let scope = scope.holder_of(name);
        let frame = &scope.frame;
        let value = match scope.declared_type(name) {
            Some(ty) => self.convert(value, &ty, scope)?,
            None => value,
        };
        if scope.set(name, &value) {
            return Ok(value);
        }
        if let Some(field) = own_field(&frame.this, name, scope) {
            return field.set(self, &value).map(|()| field.get());
        }
        if scope.closure.as_ref().is_some_and(|closure| closure.set_property(name, &value).is_some()) {
            return Ok(value);
        }
        let done = first_answer(&scope.receivers(), name, |receiver, _| {
            self.set_dynamic_property(receiver, name, &value)
        });
        done.unwrap_or_else(|| Err(no_property(name, frame.this.class_name()))).map(|()| value)
    }

    /// `name(args)`
    pub(super) fn call_by_name(&mut self, args: Args, scope: &Scope) -> Result<Value> {
        if let "this" | "super" = args.name {
            return self.chain_constructor(args, scope);
        }
        // Groovy would call any local variable, but `def sh = sh(...)` is common and harmless.
        let local = scope
            .holder_of(args.name)
            .get(args.name)
            .filter(|local| matches!(local, Value::Closure(_) | Value::Native(_)));
        if let Some(outcome) = local.and_then(|local| self.try_invoke(&local, Args::new("call", args.values)))
        {
            return outcome;
        }
        let mut receivers = scope.receivers();
        receivers.extend(self.static_imports(args.name, &scope.frame.unit)?);
        let outcome = first_answer(&receivers, args.name, |receiver, later| {
            self.intercepted_call(receiver, args).or_else(|| self.try_invoke(receiver, args)).or_else(|| {
                // A method that is declared anywhere comes before a `methodMissing`. A step does not.
                let is_declared = steps::PRINTERS.contains(&args.name)
                    || later.iter().any(|other| !declared_methods(other, args.name).is_empty());
                (!is_declared).then(|| self.dynamic_call(receiver, args))?
            })
        });
        outcome.unwrap_or_else(|| {
            match args.name {
                // In a class, Jenkins prints to a console that nobody sees. The log is more use.
                name if steps::PRINTERS.contains(&name) => steps::call(self, args).unwrap_or(Ok(Value::Null)),
                _ => self
                    .try_invoke(&scope.frame.this, args)
                    .unwrap_or_else(|| Err(no_method(&scope.frame.this, args))),
            }
        })
    }

    /// The class that an expression such as `groovy.json.JsonOutput` names, if it names one.
    pub(super) fn qualified_class(&mut self, expr: &Expr, scope: &Scope) -> Result<Option<Value>> {
        let ExprKind::Property { name, .. } = &expr.kind else { return Ok(None) };
        if !name.as_fixed().is_some_and(|name| name.starts_with(char::is_uppercase)) {
            return Ok(None);
        }
        let is_package =
            |path: &String| path.split('.').next().is_some_and(|first| scope.get(first).is_none());
        let Some(path) = expr.dotted_name().filter(is_package) else { return Ok(None) };
        let is_of_jvm = path.rsplit_once('.').is_some_and(|(package, _)| {
            JVM_PACKAGES.iter().any(|known| package.starts_with(known))
                && !package.contains(char::is_uppercase)
        });
        match self.find_class(&path, &scope.frame.unit)? {
            None if self.build.version >= 2 && (is_of_jvm || absent_class::is_listed(&path)) => {
                Err(no_class(&path))
            }
            found => Ok(found),
        }
    }
}
