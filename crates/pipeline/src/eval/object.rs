//! The instances of the classes and enums that a Jenkinsfile or a library defines.

use std::cell::Cell;
use std::rc::Rc;

use bailey_syntax::ast::{Annotation, Field};

use super::class::{Class, Lineage, call_in};
use super::function::no_signature;
use super::generated::covers;
use super::member::accessor;
use super::place::Place;
use super::scope::Scope;
use crate::builtins::{self, Args};
use crate::error::{Error, Exception, Result};
use crate::runtime::Context;
use crate::value::heap::{Contents, Shared};
use crate::value::{Map, Native, Value};

/// Where an instance keeps what is not one of its declared fields.
pub(super) const MESSAGE: &str = "$message";
pub(super) const CAUSE: &str = "$cause";
pub(super) const NAME: &str = "$name";
pub(super) const ORDINAL: &str = "$ordinal";
/// The list, set or map that it is, if its class extends one.
const BASE: &str = "$base";
/// The closure or the map that it was made of with `as`.
pub(super) const PROXIED: &str = "$proxied";

pub struct Object {
    pub(super) class: Rc<Class>,
    pub(super) fields: Map,
    /// The scope around an inner or anonymous class.
    around: Option<Shared<Option<Scope>>>,
    /// Whether its fields have a [`BASE`] or a [`PROXIED`], which nearly every use of it would have to look for.
    wraps: Cell<bool>,
}

impl Contents for Option<Scope> {
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

impl Object {
    pub(super) fn new(class: Rc<Class>, fields: Map, around: Option<Scope>) -> Self {
        let wraps = Cell::new(fields.contains(BASE) || fields.contains(PROXIED));
        Self { class, fields, around: around.map(|scope| Shared::new(Some(scope))), wraps }
    }

    pub(super) fn set_base(&self, base: Value) {
        self.fields.insert(BASE, base);
        self.wraps.set(true);
    }

    fn wrapped(&self, key: &str) -> Option<Value> {
        self.wraps.get().then(|| self.fields.get(key))?
    }

    /// The value of a field, if reading it as a property runs no code.
    pub(super) fn plain_field(&self, name: &str) -> Option<Value> {
        let is_special = self.wraps.get() || name.starts_with('$') || !name.is_ascii();
        (!is_special && !self.class.lineage().iter().any(|class| class.may_answer_for(name)))
            .then(|| self.fields.get(name))?
    }

    pub(super) fn surroundings(&self) -> Option<Scope> {
        self.around.as_ref()?.borrow().clone()
    }

    /// Its enum, if it is a constant.
    fn enumeration(&self) -> Option<Rc<Class>> {
        self.class.lineage().into_iter().find(|class| class.is_enum())
    }

    /// What takes a call that the class has no method for: the collection that it extends, and `@Delegate` fields.
    pub(super) fn delegates(&self, method: &str) -> Vec<Value> {
        let (mut delegates, lineage) = (Vec::from_iter(self.base()), self.class.lineage());
        for field in lineage.iter().flat_map(|class| &class.code.fields) {
            let is_of_object = matches!(method, "toString" | "equals" | "hashCode" | "getClass");
            if Annotation::find(&field.annotations, "Delegate")
                .is_some_and(|it| covers(it, method) && !is_of_object)
            {
                delegates.extend(self.fields.get(&*field.variable.name).filter(|value| !value.is_null()));
            }
        }
        delegates
    }

    fn call_delegate(self: &Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let is_about_itself =
            matches!(args.name, "is" | "with" | "getMetaClass" | "getProperties" | "hasProperty")
                || matches!(args.name, "getProperty" | "setProperty" | "invokeMethod" | "respondsTo" | "use");
        // What every object has, such as `collect`, is left to the object itself.
        let has_it = |delegate: &&Value| match delegate {
            Value::Native(own) if own.is_declared() => {
                own.defines(args.name) || !builtins::is_method(args.name)
            }
            _ => true,
        };
        self.delegates(args.name).iter().filter(|_| !is_about_itself).filter(has_it).find_map(|delegate| {
            let outcome = cx.nested(|cx| cx.try_invoke(delegate, args).transpose()).transpose()?;
            // So that a chain of `<<` stays with this object.
            Some(outcome.map(|value| if value.is(delegate) { Value::Native(self.clone()) } else { value }))
        })
    }

    fn call_proxied(&self, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let proxied = self.wrapped(PROXIED)?;
        let is_abstract = || {
            let methods = self.class.methods(args.name);
            !methods.is_empty() && methods.iter().all(|method| method.is_abstract)
        };
        match proxied
            .as_map()
            .map_or_else(|| is_abstract().then(|| proxied.clone()), |map| map.get(args.name))
        {
            Some(Value::Closure(method)) => Some(cx.call(&method, args.values)),
            Some(value) => Some(Ok(value)),
            None => {
                is_abstract().then(|| Err(Error::unchangeable(&format!("The map has no {}()", args.name))))
            }
        }
    }

    /// `Object.clone()`
    fn shallow_copy(&self, cx: &mut Context) -> Result<Value> {
        let fields = Map::default();
        cx.put_all(&fields, &self.fields)?;
        if let Some(base) = self.base() {
            fields.insert(BASE, cx.invoke(&base, Args::new("clone", &[]))?);
        }
        Ok(Value::native(Self::new(self.class.clone(), fields, self.surroundings())))
    }

    /// What is left in it, as an `Iterator`.
    fn drain(self: Rc<Self>, cx: &mut Context) -> Result<Vec<Value>> {
        let (this, mut items) = (Value::Native(self), Vec::new());
        while cx.invoke(&this, Args::new("hasNext", &[]))?.is_true() {
            items.push(cx.invoke(&this, Args::new("next", &[]))?);
            cx.spend(1).and_then(|()| cx.check_memory(size_of_val(&items[..])))?;
        }
        Ok(items)
    }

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
        self.call_proxied(cx, args).or_else(|| self.class.call_method(cx, &Value::Native(self.clone()), args))
    }

    /// The methods that every constant of an enum has.
    fn call_as_constant(&self, args: Args) -> Option<Value> {
        let ordinal = self.fields.get(ORDINAL)?.as_int()?;
        let class = self.enumeration()?;
        let neighbor = |step: i64| {
            let constants = class.constants();
            constants.get((ordinal + step).checked_rem_euclid(constants.len() as i64)? as usize).cloned()
        };
        match (args.name, args.values) {
            ("name", []) => self.fields.get(NAME),
            ("getDeclaringClass", []) => Some(Value::Native(class.clone())),
            ("ordinal", []) => Some(ordinal.into()),
            ("next", []) => neighbor(1),
            ("previous", []) => neighbor(-1),
            ("compareTo", [other]) if other.is_instance(class.name()) => {
                Some((ordinal - other.downcast::<Self>()?.fields.get(ORDINAL)?.as_int()?).into())
            }
            _ => None,
        }
    }
}

/// Whether a `@Delegate` field makes its class a collection of this type.
fn lends_interface(field: &Field, name: &str) -> bool {
    Annotation::find(&field.annotations, "Delegate").and(field.variable.ty.as_ref()).is_some_and(|ty| match (
        ty.simple_name(),
        name,
    ) {
        ("List" | "Set" | "Collection", "Collection" | "Iterable") => true,
        (own, _) => own == name && matches!(own, "List" | "Set" | "Map"),
    })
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
            || self.class.lineage().iter().any(|class| class.generator(method).is_some())
            || method == "equals" && self.base().is_some()
    }

    fn base(&self) -> Option<Value> {
        self.wrapped(BASE)
    }

    fn fields(&self) -> Option<Map> {
        let is_declared =
            |(name, _): &(Value, Value)| !name.as_str().is_some_and(|name| name.starts_with('$'));
        self.enumeration().is_none().then(|| self.fields.entries().into_iter().filter(is_declared).collect())
    }

    fn is_instance(&self, name: &str) -> bool {
        let is_thrown = name == "Serializable" && self.is_instance("Throwable");
        is_thrown
            || self.base().is_some_and(|base| base.is_instance(name))
            || self.class.lineage().iter().any(|class| {
                let mut parents = class.code.extends.iter().chain(&class.code.implements);
                class.name() == name
                    || class.is_enum() && matches!(name, "Enum" | "Comparable" | "Serializable")
                    || name == "Comparable" && class.generator("compareTo").is_some()
                    || name == "Cloneable" && class.generator("clone").is_some()
                    || class.code.fields.iter().any(|field| lends_interface(field, name))
                    || parents.any(|ty| Exception::descends(ty.simple_name(), name))
            })
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let own = self.call_method(cx, args).or_else(|| self.call_as_constant(args).map(Ok));
        own.or_else(|| match args.name {
            "getClass" => Some(Ok(Value::Native(self.class.clone()))),
            name if let Some(Value::Closure(member)) = self.field(name).map(|field| field.get()) => {
                Some(cx.call(&member, args.values))
            }
            "clone" if self.is_instance("Cloneable") || self.base().is_some() => Some(self.shallow_copy(cx)),
            "asBoolean" if self.is_instance("Iterator") => self.call_method(cx, Args::new("hasNext", &[])),
            _ => self.call_delegate(cx, args).or_else(|| Rc::new(self.as_exception()?).call(cx, args)),
        })
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        if let Some(Value::Map(map)) = self.base() {
            return Some(cx.value_for_key(&map, &name.into()));
        }
        let mut getter = |prefix| self.call_method(cx, Args::new(&accessor(prefix, name), &[]));
        let field = self.field(name).map(|field| field.get());
        let is_flag = matches!(field, Some(Value::Bool(_)));
        getter("get").or_else(|| is_flag.then(|| getter("is"))?).or(field.map(Ok))
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        match self.call_method(cx, Args::new(&accessor("set", name), std::slice::from_ref(value))) {
            Some(outcome) => Some(outcome.map(drop)),
            None => match (self.field(name), self.base()) {
                (None, Some(Value::Map(map))) => Some(cx.put(&map, &name.into(), value.clone()).map(drop)),
                (field, _) => Some(field?.set_as_property(cx, value)),
            },
        }
    }

    fn items(self: Rc<Self>, cx: &mut Context) -> Option<Result<Vec<Value>>> {
        if self.is_instance("Iterator") {
            return Some(self.drain(cx));
        }
        let args = Args::new("iterator", &[]);
        let has_items = |it: &Value| it.is_instance("Iterable") || it.is_instance("Map");
        let iterator = self
            .call_method(cx, args)
            .or_else(|| self.delegates(args.name).into_iter().find(has_items).map(Ok))?;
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
        let (this, class) = (&scope.frame.this, scope.frame.class.as_ref());
        let object = this.downcast::<Object>();
        let ancestors = match (class, &object) {
            // A trait goes on with whatever comes after it in the object's class.
            (Some(class), Some(object)) if class.is_trait() => object
                .class
                .lineage()
                .into_iter()
                .skip_while(|known| !Rc::ptr_eq(known, class))
                .skip(1)
                .collect(),
            (Some(class), _) => {
                class.superclass().map_or_else(|| class.lineage()[1..].into(), |parent| parent.lineage())
            }
            (None, _) => Lineage::new(),
        };
        let base = object.as_ref().and_then(|object| object.base());
        let inherited = call_in(&ancestors, self, this, args).or_else(|| self.try_invoke(&base?, args));
        inherited.or_else(|| self.call_plainly(this, args)).unwrap_or_else(|| {
            match (args.name, args.values, object) {
                ("toString", [], _) => Ok(this.to_string().into()),
                ("equals", [other], _) => Ok(this.is(other).into()),
                ("hashCode", [], _) => self.hash_code(&this.class_name().into()).map(Value::from),
                ("clone", [], Some(object)) => object.shallow_copy(self),
                (.., object) => {
                    let exception = object.and_then(|object| object.as_exception());
                    let inherited = exception.and_then(|exception| Rc::new(exception).call(self, args));
                    inherited.unwrap_or_else(|| Err(no_signature("super", args)))
                }
            }
        })
    }
}
