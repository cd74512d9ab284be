//! Making an instance of one of the Jenkinsfile's own classes.

use std::rc::Rc;

use bailey_syntax::ast::{Field, Nesting, StmtKind};

use super::cast::zero;
use super::class::Class;
use super::function::{choose, no_signature};
use super::object::{CAUSE, MESSAGE, Object, PROXIED};
use super::scope::Scope;
use crate::builtins::{self, Args};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Map, Value};

const SINGLETON: &str = "$singleton";

/// The built-in classes that a class can extend, besides exceptions. Its instances pass calls on to one of these.
const BASES: &[&str] = &[
    "ArrayList",
    "ConcurrentHashMap",
    "HashMap",
    "HashSet",
    "LinkedHashMap",
    "LinkedHashSet",
    "LinkedList",
    "TreeMap",
    "TreeSet",
];

impl Class {
    /// `new`, by code that runs in the scope `from`.
    pub(super) fn construct(
        self: &Rc<Self>,
        cx: &mut Context,
        values: &[Value],
        from: Option<&Scope>,
    ) -> Result<Value> {
        if self.code.is_abstract {
            let message = format!("You cannot create an instance from the abstract class '{}'", self.name());
            return Err(Error::new("GroovyRuntimeException", message));
        }
        if let Some(property) = self.singleton_property() {
            let message = format!("Can't instantiate singleton {0}. Use {0}.{property}", self.full_name());
            return Err(Error::new("RuntimeException", message));
        }
        let (around, values) = match (&self.code.nesting, self.outer()) {
            (Nesting::Anonymous, _) => (from.cloned(), values),
            (Nesting::Inner(_), Some(outer)) => {
                let is_outer =
                    |value: &&Value| value.downcast::<Object>().is_some() && value.is_instance(outer.name());
                let near =
                    from.into_iter().flat_map(Scope::outwards).map(|scope| &scope.frame.this).find(is_outer);
                // From elsewhere, Groovy takes the outer instance as a first argument.
                let is_given = near.is_none() && choose(self.code.constructors.iter(), values).is_none();
                match values.first().filter(|first| is_given && is_outer(first)) {
                    Some(given) => (Some(outer.scope(given.clone())), &values[1..]),
                    None => (near.map(|near| outer.scope(near.clone())), values),
                }
            }
            _ => (None, values),
        };
        self.instantiate(cx, Map::default(), around, values)
    }

    /// An instance whose methods are a map's closures, or whose abstract methods are one closure.
    pub(super) fn proxy(self: &Rc<Self>, cx: &mut Context, methods: &Value) -> Result<Value> {
        self.instantiate(cx, [(PROXIED, methods.clone())].into_iter().collect(), None, &[])
    }

    pub(super) fn singleton_property(&self) -> Option<&str> {
        Some(self.annotation("Singleton")?.texts("property").first().copied().unwrap_or("instance"))
    }

    pub(super) fn singleton(self: &Rc<Self>, cx: &mut Context) -> Result<Value> {
        if !self.statics.contains(SINGLETON) {
            self.statics.insert(SINGLETON, self.instantiate(cx, Map::default(), None, &[])?);
        }
        Ok(self.statics.get(SINGLETON).into())
    }

    pub(super) fn instantiate(
        self: &Rc<Self>,
        cx: &mut Context,
        fields: Map,
        around: Option<Scope>,
        values: &[Value],
    ) -> Result<Value> {
        for class in self.lineage().iter().rev() {
            let named = class.code.fields.iter().zip(&class.field_names);
            for (Field { variable, .. }, name) in named.filter(|(field, _)| !field.is_static) {
                fields.insert(name, variable.ty.as_ref().map(|ty| zero(&ty.written())));
            }
        }
        let this = Value::native(Object::new(self.clone(), fields, around));
        cx.nested(|cx| self.run_constructor(cx, &this, values))?;
        Ok(this)
    }

    pub(super) fn run_constructor(
        self: &Rc<Self>,
        cx: &mut Context,
        this: &Value,
        values: &[Value],
    ) -> Result<()> {
        let constructor = choose(self.code.constructors.iter(), values);
        let chains =
            constructor.as_ref().and_then(|constructor| constructor.body.first()).is_some_and(|first| {
                let call = if let StmtKind::Expr(expr) = &first.kind { expr.as_call() } else { None };
                matches!(call.and_then(|call| call.bare_name()), Some("this" | "super"))
            });
        let inherits =
            self.code.nesting == Nesting::Anonymous || self.annotation("InheritConstructors").is_some();
        match (constructor, values) {
            (Some(constructor), _) => {
                if !chains {
                    self.run_super_constructor(cx, this, &[])?;
                }
                cx.call_function(&constructor, &self.scope(this.clone()), values).map(drop)
            }
            _ if let Some(done) = self.run_tuple_constructor(cx, this, values) => done,
            (None, [Value::Map(properties)]) if !(inherits && self.parent_takes(values)) => {
                self.run_constructor(cx, this, &[])?;
                properties.entries().iter().try_for_each(|(name, value)| {
                    let name = name.to_string();
                    cx.try_set_property(this, &name, value)
                        .unwrap_or_else(|| cx.set_property(this, &name, value))
                })
            }
            _ if inherits || values.is_empty() && self.code.constructors.is_empty() => {
                self.run_super_constructor(cx, this, values)
            }
            (None, _) if self.is_of_class_library() => {
                Err(Args::new("new", values).unsupported_on(self.name()))
            }
            (None, _) => Err(no_signature(&self.code.name, Args::new("new", values))),
        }
    }

    fn parent_takes(self: &Rc<Self>, values: &[Value]) -> bool {
        let takes = |class: &Rc<Self>| {
            choose(class.code.constructors.iter(), values).is_some() || class.base().is_some()
        };
        self.lineage().iter().any(takes)
    }

    /// The built-in collection that it extends.
    pub(super) fn base(&self) -> Option<&str> {
        self.code.extends.as_ref().map(|ty| ty.simple_name()).filter(|name| BASES.contains(name))
    }

    /// Also gives this class's fields their first values, which the parent's constructor does not see yet.
    pub(super) fn run_super_constructor(
        self: &Rc<Self>,
        cx: &mut Context,
        this: &Value,
        values: &[Value],
    ) -> Result<()> {
        let Some(object) = this.downcast::<Object>() else { return Ok(()) };
        match (self.superclass(), values) {
            (Some(parent), _) => cx.nested(|cx| parent.run_constructor(cx, this, values))?,
            (None, _) if let Some(base) = self.base() => {
                object.set_base(builtins::construct(cx, Args::new(base, values)).transpose()?.into());
            }
            (None, []) => {}
            (None, [message, ..]) if this.is_instance("Throwable") => {
                object.fields.insert(MESSAGE, (!message.is_null()).then(|| cx.text(message)).transpose()?);
                object.fields.insert(CAUSE, values.last().filter(|cause| cause.is_instance("Throwable")));
            }
            _ => return Err(no_signature(&self.code.name, Args::new("new", values))),
        }
        let inherited = self.superclass().map(|parent| parent.lineage()).unwrap_or_default();
        let is_new = |class: &&Rc<Self>| !inherited.iter().any(|known| Rc::ptr_eq(known, class));
        for class in self.lineage().iter().rev().filter(is_new) {
            let scope = class.scope(this.clone());
            for Field { variable, .. } in class.code.fields.iter().filter(|field| !field.is_static) {
                if variable.value.is_some() {
                    object.fields.insert(&*variable.name, cx.initial_value(variable, &scope)?);
                }
            }
            cx.run_body(&class.code.instance_init, &scope)?;
        }
        Ok(())
    }
}
