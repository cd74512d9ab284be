//! The instances of the classes and enums that a Jenkinsfile or a library defines.

use std::rc::Rc;

use super::class::{Class, Place};
use super::function::no_signature;
use super::member::accessor;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Exception, Result};
use crate::runtime::Context;
use crate::value::{Map, Native, Value};

/// Where an instance keeps what is not one of its declared fields.
pub(super) const MESSAGE: &str = "$message";
pub(super) const CAUSE: &str = "$cause";
pub(super) const NAME: &str = "$name";
pub(super) const ORDINAL: &str = "$ordinal";

pub struct Object {
    pub(super) class: Rc<Class>,
    pub(super) fields: Map,
}

impl Object {
    /// What to throw for this object, if its class descends from an exception.
    pub(super) fn as_exception(self: &Rc<Self>) -> Option<Exception> {
        self.is_instance("Throwable").then(|| {
            let message = self.fields.get(MESSAGE);
            let exception = Exception::new(self.class_name(), message.as_ref().and_then(Value::as_str));
            exception.instance.push(Value::Native(self.clone()));
            exception.causes.push(self.fields.get(CAUSE).into());
            exception
        })
    }

    fn field(&self, name: &str) -> Option<Place> {
        self.class.field(name, Some(&self.fields))
    }

    fn call_method(self: &Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        self.class.call_method(cx, &Value::Native(self.clone()), args)
    }

    /// The methods that every constant of an enum has.
    fn call_as_constant(&self, args: Args) -> Option<Value> {
        let ordinal = self.fields.get(ORDINAL)?.as_int()?;
        let neighbor = |step: i64| {
            let constants = self.class.constants();
            constants.get((ordinal + step).checked_rem_euclid(constants.len() as i64)? as usize).cloned()
        };
        match (args.name, args.values) {
            ("name", []) => self.fields.get(NAME),
            ("ordinal", []) => Some(ordinal.into()),
            ("next", []) => neighbor(1),
            ("previous", []) => neighbor(-1),
            ("compareTo", [other]) if other.is_instance(self.class_name()) => {
                Some((ordinal - other.downcast::<Self>()?.fields.get(ORDINAL)?.as_int()?).into())
            }
            _ => None,
        }
    }
}

impl Native for Object {
    fn class_name(&self) -> &str {
        self.class.name()
    }

    fn text(&self) -> String {
        match (self.fields.get(NAME), self.fields.get(MESSAGE)) {
            (Some(constant), _) => constant.to_string(),
            (None, Some(Value::Str(message))) => format!("{}: {message}", self.class.full_name()),
            _ => self.class.full_name(),
        }
    }

    fn is_declared(&self) -> bool {
        true
    }

    fn defines(&self, method: &str) -> bool {
        !self.class.methods(method).is_empty()
    }

    fn fields(&self) -> Option<Map> {
        let is_declared = |(name, _): &(Value, Value)| !matches!(name.as_str(), Some(MESSAGE | CAUSE));
        (!self.class.is_enum()).then(|| self.fields.entries().into_iter().filter(is_declared).collect())
    }

    fn is_instance(&self, name: &str) -> bool {
        let is_thrown = name == "Serializable" && self.is_instance("Throwable");
        is_thrown
            || self.class.is_enum() && matches!(name, "Enum" | "Comparable" | "Serializable")
            || self.class.lineage().iter().any(|class| {
                let mut parents = class.code.extends.iter().chain(&class.code.implements);
                class.name() == name || parents.any(|ty| Exception::descends(ty.simple_name(), name))
            })
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let own = self.call_method(cx, args).or_else(|| self.call_as_constant(args).map(Ok));
        own.or_else(|| match args.name {
            "getClass" => Some(Ok(Value::Native(self.class.clone()))),
            name if let Some(Value::Closure(member)) = self.field(name).map(|field| field.get()) => {
                Some(cx.call(&member, args.values))
            }
            _ => Rc::new(self.as_exception()?).call(cx, args),
        })
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        let mut getter = |prefix| self.call_method(cx, Args::new(&accessor(prefix, name), &[]));
        let field = self.field(name).map(|field| field.get());
        let is_flag = matches!(field, Some(Value::Bool(_)));
        getter("get").or_else(|| is_flag.then(|| getter("is"))?).or(field.map(Ok))
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        match self.call_method(cx, Args::new(&accessor("set", name), std::slice::from_ref(value))) {
            Some(outcome) => Some(outcome.map(drop)),
            None => Some(self.field(name)?.set_as_property(cx, value)),
        }
    }

    fn items(self: Rc<Self>, cx: &mut Context) -> Option<Result<Vec<Value>>> {
        let iterator = self.call_method(cx, Args::new("iterator", &[]))?;
        Some(iterator.and_then(|iterator| cx.nested(|cx| cx.items(&iterator))))
    }
}

/// `target.@name`
pub(super) fn field(target: &Value, name: &str) -> Option<Place> {
    match target.downcast::<Object>() {
        Some(object) => object.field(name),
        None => target.downcast::<Class>()?.field(name, None),
    }
}

/// A class's own code reaches its fields directly, not through their accessors.
pub(super) fn own_field(target: &Value, name: &str, scope: &Scope) -> Option<Place> {
    scope.frame.class.as_ref().filter(|_| target.is(&scope.frame.this))?;
    field(target, name)
}

impl Context<'_> {
    /// `this(...)` or `super(...)` in a constructor.
    pub(super) fn chain_constructor(&mut self, args: Args, scope: &Scope) -> Result<Value> {
        let frame = &scope.frame;
        let class = frame.class.as_ref().ok_or_else(|| no_signature(frame.this.class_name(), args))?;
        match args.name {
            "this" => class.run_constructor(self, &frame.this, args.values),
            _ => class.run_super_constructor(self, &frame.this, args.values),
        }
        .map(Value::from)
    }

    /// `super.name(args)`
    pub(super) fn call_super(&mut self, args: Args, scope: &Scope) -> Result<Value> {
        let (this, parent) =
            (&scope.frame.this, scope.frame.class.as_ref().and_then(|class| class.superclass()));
        parent.and_then(|parent| parent.call_method(self, this, args)).unwrap_or_else(|| {
            match (args.name, args.values) {
                ("toString", []) => Ok(this.to_string().into()),
                ("equals", [other]) => Ok(this.is(other).into()),
                ("hashCode", []) => self.hash_code(&this.class_name().into()).map(Value::from),
                _ => {
                    let exception = this.downcast::<Object>().and_then(|object| object.as_exception());
                    let inherited = exception.and_then(|exception| Rc::new(exception).call(self, args));
                    inherited.unwrap_or_else(|| Err(no_signature("super", args)))
                }
            }
        })
    }
}
