//! A running file: the Jenkinsfile, a library's `vars/` script, or one from `load`.

use std::rc::Rc;

use bailey_syntax::ast::{StmtKind, Variable};

use super::PluginStep;
use super::function::{Overloads, choose_for, no_signature};
use super::member::no_property;
use super::program::Unit;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::text::is_same_name;
use crate::value::{Map, Native, Value};
use crate::{globals, steps};

pub struct Script {
    unit: Rc<Unit>,
    /// Its `@Field` variables.
    pub(super) fields: Map,
    /// The variables that were assigned without being declared.
    binding: Map,
}

impl Script {
    pub(super) fn variables(&self) -> Vec<(Value, Value)> {
        [self.binding.entries(), self.fields.entries()].concat()
    }

    /// Makes the script and sets its fields, without running its body.
    pub(super) fn instantiate(cx: &mut Context, unit: Rc<Unit>, binding: Map) -> Result<Rc<Self>> {
        let script = Rc::new(Self { unit, fields: Map::default(), binding });
        let scope = script.scope();
        for variable in script.declared_fields() {
            script.fields.insert(&*variable.name, cx.initial_value(variable, &scope)?);
        }
        Ok(script)
    }

    pub(super) fn run(self: &Rc<Self>, cx: &mut Context) -> Result<Value> {
        cx.run_body(&self.unit.script.body, &self.scope())
    }

    pub(super) fn functions(&self, name: &str) -> Overloads {
        self.unit
            .script
            .functions
            .iter()
            .filter(|function| is_same_name(&function.name, name))
            .cloned()
            .collect()
    }

    fn declared_fields(&self) -> impl Iterator<Item = &Variable> {
        self.unit.script.body.iter().flat_map(|statement| match &statement.kind {
            StmtKind::Declare { variables, is_field: true } => &variables[..],
            _ => &[],
        })
    }

    pub(super) fn unit(&self) -> Rc<Unit> {
        self.unit.clone()
    }

    fn library_variable(&self, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        if self.unit.is_built_in() { None } else { cx.library_variable(name).transpose() }
    }

    pub(super) fn scope(self: &Rc<Self>) -> Scope {
        Scope::root(self.unit.clone(), Value::Native(self.clone()), None)
    }

    /// Where it keeps a variable of this name.
    pub(super) fn variables_with(&self, name: &str) -> &Map {
        if self.fields.contains(name) { &self.fields } else { &self.binding }
    }

    fn variable(&self, name: &str) -> Option<Value> {
        self.fields.get(name).or_else(|| self.binding.get(name))
    }

    fn global(&self, cx: &mut Context, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.library_variable(cx, name).or_else(|| globals::get(cx, name)) {
            return value.map(Some);
        }
        match cx.find_class(name, &self.unit)? {
            // `URL` and `UUID` are classes, and also popular names for variables.
            Some(class) if !cx.is_env_set(name) => Ok(Some(class)),
            _ => Ok(cx.env(name)?.map(Value::from)),
        }
    }
}

impl Native for Script {
    fn class_name(&self) -> &str {
        self.unit.name()
    }

    fn is_instance(&self, class: &str) -> bool {
        class == "Script" || class == self.class_name()
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        if args.name == "call"
            && let Some(step) = PluginStep::of(self.clone())
        {
            return Some(step.call(cx, args.values));
        }
        let overloads = self.functions(args.name);
        if let Some((function, values)) = choose_for(&overloads, args.values) {
            return Some(cx.call_function(&function, &self.scope(), &values));
        }
        if let Some(Value::Closure(closure)) = self.variable(args.name) {
            return Some(cx.call(&closure, args.values));
        }
        let has_call = |value: &Value| {
            matches!(value, Value::Native(native) if native.defines("call")) && cx.build.version >= 2
        };
        let callable =
            self.variable(args.name).filter(|value| value.downcast::<Self>().is_some() || has_call(value));
        if let Some(script) = callable.map(Ok).or_else(|| self.library_variable(cx, args.name)) {
            let call = Args::new("call", args.values);
            return Some(script.and_then(|script| {
                let outcome = cx.nested(|cx| Ok(cx.try_invoke(&script, call)))?;
                outcome.unwrap_or_else(|| Err(no_signature(args.name, call)))
            }));
        }
        steps::call(cx, args)
            .or_else(|| overloads.first().map(|_| Err(no_signature(self.class_name(), args))))
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        match self.variable(name) {
            Some(value) => Some(Ok(value)),
            None if name == "binding" => Some(Ok(Value::native(Binding(self.binding.clone())))),
            None => self.global(cx, name).transpose(),
        }
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        if !self.fields.contains(name) {
            self.binding.insert(name, value);
            return Some(Ok(()));
        }
        let ty =
            self.declared_fields().find(|field| &*field.name == name).and_then(|field| field.ty.as_ref());
        let value =
            ty.map_or(Ok(value.clone()), |ty| cx.convert(value.clone(), &ty.written(), &self.scope()));
        Some(value.map(|value| drop(self.fields.insert(name, value))))
    }
}

/// `binding`, with which a script asks whether a variable exists.
struct Binding(Map);

impl Native for Binding {
    fn class_name(&self) -> &str {
        "Binding"
    }

    fn call(self: Rc<Self>, _: &mut Context, args: Args) -> Option<Result<Value>> {
        Some(Ok(match (args.name, args.values) {
            ("hasVariable", [name]) => self.0.contains(name).into(),
            ("getVariable", [name]) => {
                return Some(self.0.get(name).ok_or_else(|| no_property(&name.to_string(), "Binding")));
            }
            ("setVariable", [name, value]) => self.0.insert(name, value).and(None::<Value>).into(),
            ("getVariables", []) => self.0.clone().into(),
            _ => return None,
        }))
    }
}
