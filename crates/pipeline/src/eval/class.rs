//! The classes and enums that a Jenkinsfile or a library defines.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use bailey_syntax::ast::{self, ClassKind, Field, Function, StmtKind};
use itertools::Itertools;

use super::cast::zero;
use super::function::{choose, choose_for, no_signature};
use super::member::accessor;
use super::object::{CAUSE, MESSAGE, NAME, ORDINAL, Object};
use super::program::Unit;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{List, Map, Native, Value};

pub struct Class {
    pub(super) code: Arc<ast::Class>,
    unit: Rc<Unit>,
    /// Those that it extends or implements, where they are of the build's own making.
    parents: RefCell<Vec<Rc<Class>>>,
    is_ready: OnceCell<()>,
    /// Static fields and enum constants.
    statics: Map,
}

impl Class {
    pub(super) fn new(code: Arc<ast::Class>, unit: Rc<Unit>) -> Self {
        Self { code, unit, parents: RefCell::default(), is_ready: OnceCell::new(), statics: Map::default() }
    }

    /// Finds its parents and sets its static fields, the first time that the class is named.
    pub(super) fn prepare(self: &Rc<Self>, cx: &mut Context) -> Result<()> {
        if self.is_ready.set(()).is_err() {
            return Ok(());
        }
        for ty in self.code.extends.iter().chain(&self.code.implements) {
            let parent = cx.nested(|cx| cx.find_class(&ty.name, &self.unit))?;
            if let Some(parent) = parent.and_then(|parent| parent.downcast::<Class>()) {
                if parent.lineage().iter().any(|ancestor| Rc::ptr_eq(ancestor, self)) {
                    return Err(Error::argument(format!(
                        "The class {} inherits from itself",
                        self.code.name
                    )));
                }
                self.parents.borrow_mut().push(parent);
            }
        }
        let scope = self.scope(Value::Native(self.clone()));
        for (ordinal, constant) in self.code.constants.iter().enumerate() {
            let values = cx.eval_arguments(&constant.args, &scope)?;
            let fields =
                [(NAME, Value::from(&*constant.name)), (ORDINAL, ordinal.into())].into_iter().collect();
            self.statics.insert(&*constant.name, self.instantiate(cx, fields, &values)?);
        }
        for field in self.code.fields.iter().filter(|field| field.is_static) {
            self.statics.insert(&*field.variable.name, cx.initial_value(&field.variable, &scope)?);
        }
        cx.run_body(&self.code.static_init, &scope).map(drop)
    }

    pub(super) fn name(&self) -> &str {
        &self.code.name
    }

    pub(super) fn full_name(&self) -> String {
        self.unit.script.package.iter().chain([&self.code.name]).join(".")
    }

    pub(super) fn is_enum(&self) -> bool {
        self.code.kind == ClassKind::Enum
    }

    pub(super) fn is_interface(&self) -> bool {
        self.code.kind == ClassKind::Interface
    }

    /// Its own and its ancestors' methods of this name.
    pub(super) fn methods(self: &Rc<Self>, name: &str) -> Vec<Arc<Function>> {
        let lineage = self.lineage();
        lineage
            .iter()
            .flat_map(|class| &class.code.methods)
            .filter(|method| &*method.name == name)
            .cloned()
            .collect()
    }

    /// Another class of the same file.
    pub(super) fn sibling(&self, name: &str) -> Option<Value> {
        self.unit.class(name)
    }

    /// This class and then its ancestors, nearest first.
    pub(super) fn lineage(self: &Rc<Self>) -> Vec<Rc<Class>> {
        let mut lineage = vec![self.clone()];
        for next in 0.. {
            let Some(parents) = lineage.get(next).map(|class| class.parents.borrow().clone()) else { break };
            for parent in parents {
                if !lineage.iter().any(|known| Rc::ptr_eq(known, &parent)) {
                    lineage.push(parent);
                }
            }
        }
        lineage
    }

    pub(super) fn superclass(&self) -> Option<Rc<Class>> {
        self.parents.borrow().iter().find(|parent| parent.code.kind != ClassKind::Interface).cloned()
    }

    fn scope(self: &Rc<Self>, this: Value) -> Scope {
        Scope::root(self.unit.clone(), this, Some(self.clone()))
    }

    pub(super) fn call_method(
        self: &Rc<Self>,
        cx: &mut Context,
        this: &Value,
        args: Args,
    ) -> Option<Result<Value>> {
        let is_instance = this.downcast::<Object>().is_some();
        let mut overloads = self.methods(args.name);
        overloads.retain(|method| is_instance || method.is_static);
        let (method, values) = choose_for(&overloads, args.values)?;
        let class = self
            .lineage()
            .into_iter()
            .find(|class| class.code.methods.iter().any(|own| Arc::ptr_eq(own, &method)))?;
        let this = if method.is_static { Value::Native(class.clone()) } else { this.clone() };
        Some(cx.call_function(&method, &class.scope(this), &values))
    }

    /// A field of this class or of an ancestor. Without the `fields` of an instance, only a static one.
    pub(super) fn field(self: &Rc<Self>, name: &str, fields: Option<&Map>) -> Option<Place> {
        self.lineage().into_iter().find_map(|class| {
            let index = class.code.fields.iter().position(|field| &*field.variable.name == name);
            let is_static =
                index.map_or(class.statics.contains(name), |index| class.code.fields[index].is_static);
            let values = if is_static { class.statics.clone() } else { index.and(fields)?.clone() };
            Some(Place { class, index, values, name: name.into() })
        })
    }

    fn instantiate(self: &Rc<Self>, cx: &mut Context, fields: Map, values: &[Value]) -> Result<Value> {
        for class in self.lineage().iter().rev() {
            for Field { variable, .. } in class.code.fields.iter().filter(|field| !field.is_static) {
                fields.insert(&*variable.name, variable.ty.as_ref().map(|ty| zero(&ty.written())));
            }
        }
        let this = Value::native(Object { class: self.clone(), fields });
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
        match (constructor, values) {
            (Some(constructor), _) => {
                if !chains {
                    self.run_super_constructor(cx, this, &[])?;
                }
                cx.call_function(&constructor, &self.scope(this.clone()), values).map(drop)
            }
            (None, [Value::Map(properties)]) => {
                self.run_constructor(cx, this, &[])?;
                properties
                    .entries()
                    .iter()
                    .try_for_each(|(name, value)| cx.set_property(this, &name.to_string(), value))
            }
            (None, []) if self.code.constructors.is_empty() => self.run_super_constructor(cx, this, values),
            (None, _) => Err(no_signature(&self.code.name, Args::new("new", values))),
        }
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
            (None, []) => {}
            (None, [message, ..]) if object.is_instance("Throwable") => {
                object.fields.insert(MESSAGE, (!message.is_null()).then(|| cx.text(message)).transpose()?);
                object.fields.insert(CAUSE, values.last().filter(|cause| cause.is_instance("Throwable")));
            }
            _ => return Err(no_signature(&self.code.name, Args::new("new", values))),
        }
        for Field { variable, .. } in
            self.code.fields.iter().filter(|field| !field.is_static && field.variable.value.is_some())
        {
            object.fields.insert(&*variable.name, cx.initial_value(variable, &self.scope(this.clone()))?);
        }
        Ok(())
    }

    pub(super) fn constants(&self) -> Vec<Value> {
        self.code.constants.iter().filter_map(|constant| self.statics.get(&*constant.name)).collect()
    }
}

/// A field of one object, or a static one.
pub(super) struct Place {
    class: Rc<Class>,
    /// Among the class's fields. An enum's constant has none.
    index: Option<usize>,
    values: Map,
    name: Value,
}

impl Place {
    pub fn get(&self) -> Value {
        self.values.get(&self.name).into()
    }

    /// Stores the value as the field's type has it.
    pub fn set(&self, cx: &mut Context, value: &Value) -> Result<()> {
        let value = match self.declaration().and_then(|field| field.variable.ty.as_ref()) {
            Some(ty) => cx.convert(value.clone(), &ty.written(), &self.class.scope(Value::Null))?,
            None => value.clone(),
        };
        self.values.insert(&self.name, value);
        Ok(())
    }

    /// The same from outside the class, from where a final field cannot be set.
    pub fn set_as_property(&self, cx: &mut Context, value: &Value) -> Result<()> {
        if self.declaration().is_none_or(|field| field.is_final) {
            let message =
                format!("Cannot set readonly property: {} for class: {}", self.name, self.class.name());
            return Err(Error::new("ReadOnlyPropertyException", message));
        }
        self.set(cx, value)
    }

    fn declaration(&self) -> Option<&Field> {
        self.class.code.fields.get(self.index?)
    }
}

impl Native for Class {
    fn class_name(&self) -> &str {
        &self.code.name
    }

    fn text(&self) -> String {
        format!("class {}", self.full_name())
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let is_enum = self.is_enum();
        self.call_method(cx, &Value::Native(self.clone()), args).or_else(|| match (args.name, args.values) {
            ("new" | "newInstance", values) if !is_enum => Some(self.instantiate(cx, Map::default(), values)),
            ("isCase" | "isInstance", [subject]) => Some(Ok(subject.is_instance(&self.code.name).into())),
            ("getSimpleName", []) => Some(Ok(self.name().into())),
            ("getName", []) => Some(Ok(self.full_name().into())),
            ("values", []) if is_enum => Some(Ok(List::array(self.name(), self.constants()).into())),
            ("valueOf", [name]) if is_enum => Some(
                self.statics
                    .get(name)
                    .ok_or_else(|| Error::argument(format!("No enum constant {}.{name}", self.code.name))),
            ),
            (name, values) => {
                self.field(name, None)?.get().as_closure().map(|member| cx.call(member, values))
            }
        })
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        let this = Value::Native(self.clone());
        let field =
            || self.field(name, None).map(|field| field.get()).or((name == "class").then(|| this.clone()));
        self.call_method(cx, &this, Args::new(&accessor("get", name), &[])).or_else(|| field().map(Ok))
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        let setter = accessor("set", name);
        match self.call_method(
            cx,
            &Value::Native(self.clone()),
            Args::new(&setter, std::slice::from_ref(value)),
        ) {
            Some(outcome) => Some(outcome.map(drop)),
            None => Some(self.field(name, None)?.set_as_property(cx, value)),
        }
    }

    fn items(self: Rc<Self>, _: &mut Context) -> Option<Result<Vec<Value>>> {
        self.is_enum().then(|| Ok(self.constants()))
    }
}
