//! The classes, traits and enums that a Jenkinsfile or a library defines.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use bailey_syntax::ast::{self, Annotation, ClassKind, Nesting};
use itertools::Itertools;
use smallvec::{SmallVec, smallvec};

use super::builder::unsupported_builder;
use super::function::{Overloads, choose_for};
use super::member::accessor;
use super::object::{NAME, ORDINAL, Object};
use super::place::Place;
use super::program::Unit;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::text::is_same_name;
use crate::value::{List, Map, Native, Value};

/// What Java tells of any class, and this interpreter does not.
const REFLECTION: &[&str] = &[
    "getAnnotation",
    "getAnnotations",
    "getDeclaredField",
    "getDeclaredFields",
    "getDeclaredMethod",
    "getDeclaredMethods",
    "getInterfaces",
    "isAnnotationPresent",
];

pub struct Class {
    pub(super) code: Arc<ast::Class>,
    pub(super) unit: Rc<Unit>,
    /// Those that it extends or implements, where they are of the build's own making. The last trait comes first.
    parents: RefCell<Vec<Rc<Class>>>,
    is_ready: OnceCell<()>,
    /// Static fields and enum constants.
    pub(super) statics: Map,
    /// The keys of its fields, which all its instances share.
    pub(super) field_names: Vec<Value>,
    /// What follows `get` or `is` in its methods' names, and the names of its static fields.
    readers: Vec<Box<str>>,
}

pub(super) type Lineage = SmallVec<[Rc<Class>; 4]>;

impl Class {
    pub(super) fn new(code: Arc<ast::Class>, unit: Rc<Unit>) -> Self {
        let field_names = code.fields.iter().map(|field| Value::from(&*field.variable.name)).collect();
        let getters =
            code.methods.iter().filter_map(|it| it.name.strip_prefix("get").or(it.name.strip_prefix("is")));
        let statics = code.fields.iter().filter(|field| field.is_static).map(|field| &*field.variable.name);
        let readers = getters.chain(statics).map(Box::from).collect();
        Self {
            code,
            unit,
            field_names,
            readers,
            parents: RefCell::default(),
            is_ready: OnceCell::new(),
            statics: Map::default(),
        }
    }

    /// Finds its parents and sets its static fields, the first time that the class is named.
    pub(super) fn prepare(self: &Rc<Self>, cx: &mut Context) -> Result<()> {
        if let Some(outer) = self.outer().filter(|_| self.is_ready.get().is_none()) {
            cx.nested(|cx| outer.prepare(cx))?;
        }
        if self.is_ready.set(()).is_err() {
            return Ok(());
        }
        if let Some((what, _)) = unsupported_builder(&self.code) {
            return Err(Error::unsupported(what, "Write out the builder"));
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
                let parents = &mut *self.parents.borrow_mut();
                parents.insert(if parent.is_trait() { 0 } else { parents.len() }, parent);
            }
        }
        let scope = self.scope(Value::Native(self.clone()));
        for (ordinal, constant) in self.code.constants.iter().enumerate() {
            let values = cx.eval_arguments(&constant.args, &scope)?;
            let fields =
                [(NAME, Value::from(&*constant.name)), (ORDINAL, ordinal.into())].into_iter().collect();
            let body = constant.class.as_ref().map(|name| cx.find_class(name, &self.unit)).transpose()?;
            let class = body.flatten().and_then(|class| class.downcast()).unwrap_or_else(|| self.clone());
            self.statics.insert(&*constant.name, class.instantiate(cx, fields, None, &values)?);
        }
        for field in self.code.fields.iter().filter(|field| field.is_static) {
            self.statics.insert(&*field.variable.name, cx.initial_value(&field.variable, &scope)?);
        }
        if self.annotation("Singleton").is_some_and(|singleton| singleton.flag("lazy") != Some(true)) {
            self.singleton(cx)?;
        }
        cx.run_body(&self.code.static_init, &scope).map(drop)
    }

    pub(super) fn name(&self) -> &str {
        &self.code.name
    }

    pub(super) fn full_name(&self) -> String {
        match self.outer() {
            Some(outer) => format!("{}${}", outer.full_name(), self.name()),
            None => self.unit.script.package.iter().chain([&self.code.name]).join("."),
        }
    }

    pub(super) fn is_enum(&self) -> bool {
        self.code.kind == ClassKind::Enum
    }

    pub(super) fn is_trait(&self) -> bool {
        self.code.kind == ClassKind::Trait
    }

    pub(super) fn annotation(&self, name: &str) -> Option<&Annotation> {
        Annotation::find(&self.code.annotations, name)
    }

    /// Its own and its ancestors' methods of this name, also the abstract ones.
    pub(super) fn methods(self: &Rc<Self>, name: &str) -> Overloads {
        methods_in(&self.lineage(), name)
    }

    /// Whether a getter, `getProperty` or a static field of its own may answer for this property.
    pub(super) fn may_answer_for(&self, property: &str) -> bool {
        self.readers
            .iter()
            .any(|it| it.eq_ignore_ascii_case(property) || &**it == "Property" || !it.is_ascii())
    }

    /// The class that it is declared in, unless it is anonymous.
    pub(super) fn outer(&self) -> Option<Rc<Class>> {
        let (Nesting::Static(name) | Nesting::Inner(name)) = &self.code.nesting else { return None };
        // Classes are listed by their simple names, so another of that name must not be taken for it.
        let (outer, span) = (self.sibling(name)?.downcast::<Self>()?, self.code.span);
        (outer.code.span.start < span.start && span.end < outer.code.span.end).then_some(outer)
    }

    /// Another class of the same file.
    pub(super) fn sibling(&self, name: &str) -> Option<Value> {
        self.unit.class(name)
    }

    /// This class and then its ancestors, nearest first.
    pub(super) fn lineage(self: &Rc<Self>) -> Lineage {
        if self.parents.borrow().is_empty() {
            return smallvec![self.clone()];
        }
        let (mut lineage, mut waiting): (Lineage, Lineage) = (smallvec![], smallvec![self.clone()]);
        while let Some(class) = waiting.pop() {
            if !lineage.iter().any(|known| Rc::ptr_eq(known, &class)) {
                waiting.extend(class.parents.borrow().iter().rev().cloned());
                lineage.push(class);
            }
        }
        lineage
    }

    pub(super) fn superclass(&self) -> Option<Rc<Class>> {
        let is_class = |parent: &&Rc<Class>| matches!(parent.code.kind, ClassKind::Class | ClassKind::Enum);
        self.parents.borrow().iter().find(is_class).cloned()
    }

    /// Where its code runs, which sees what the code around the class sees.
    pub(super) fn scope(self: &Rc<Self>, this: Value) -> Scope {
        let is_own = |object: &Rc<Object>| match self.code.nesting {
            Nesting::Inner(_) => object.class.code.nesting == self.code.nesting,
            _ => self.code.nesting == Nesting::Anonymous,
        };
        let captured = this.downcast::<Object>().filter(is_own).and_then(|object| object.surroundings());
        let around = captured.or_else(|| self.outer().map(|outer| outer.scope(Value::Native(outer.clone()))));
        Scope::root(self.unit.clone(), this, Some(self.clone())).inside(around)
    }

    pub(super) fn call_method(
        self: &Rc<Self>,
        cx: &mut Context,
        this: &Value,
        args: Args,
    ) -> Option<Result<Value>> {
        call_in(&self.lineage(), cx, this, args)
    }

    /// A field of this class or of an ancestor. Without the `fields` of an instance, only a static one.
    pub(super) fn field(self: &Rc<Self>, name: &str, fields: Option<&Map>) -> Option<Place> {
        self.lineage().into_iter().find_map(|class| {
            let index = class.code.fields.iter().position(|field| is_same_name(&field.variable.name, name));
            let is_static = index
                .map_or_else(|| class.statics.contains(name), |index| class.code.fields[index].is_static);
            let values = if is_static { class.statics.clone() } else { index.and(fields)?.clone() };
            let name = index.map_or_else(|| name.into(), |index| class.field_names[index].clone());
            Some(Place { class, index, values, name })
        })
    }

    pub(super) fn constants(&self) -> Vec<Value> {
        self.code.constants.iter().filter_map(|constant| self.statics.get(&*constant.name)).collect()
    }
}

fn methods_in(lineage: &[Rc<Class>], name: &str) -> Overloads {
    let methods = lineage.iter().flat_map(|class| &class.code.methods);
    methods.filter(|method| is_same_name(&method.name, name)).cloned().collect()
}

/// Calls the method that suits best among those of these classes, or that an annotation gives one of them.
pub(super) fn call_in(
    lineage: &[Rc<Class>],
    cx: &mut Context,
    this: &Value,
    args: Args,
) -> Option<Result<Value>> {
    let mut overloads = methods_in(lineage, args.name);
    if overloads.is_empty() && lineage.iter().all(|class| class.code.annotations.is_empty()) {
        return None;
    }
    let object = this.downcast::<Object>();
    overloads.retain(|method| !method.is_abstract && (object.is_some() || method.is_static));
    let chosen = choose_for(&overloads, args.values);
    lineage.iter().find_map(|class| match &chosen {
        Some((method, values)) if class.code.methods.iter().any(|own| Arc::ptr_eq(own, method)) => {
            let this = if method.is_static { Value::Native(class.clone()) } else { this.clone() };
            Some(cx.call_function(method, &class.scope(this), values))
        }
        _ => class.call_builder(cx, this, args).or_else(|| class.call_generated(cx, object.as_ref()?, args)),
    })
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
            ("new" | "newInstance", values) if !is_enum => Some(self.construct(cx, values, None)),
            ("isCase" | "isInstance", [subject]) => Some(Ok(subject.is_instance(&self.code.name).into())),
            ("getSimpleName", []) => Some(Ok(self.name().into())),
            ("getName", []) => Some(Ok(self.full_name().into())),
            ("getSuperclass", []) if let Some(parent) = self.superclass() => Some(Ok(Value::Native(parent))),
            ("getSuperclass", []) if self.code.kind == ClassKind::Class => {
                let parent = self.code.extends.as_ref().map_or("Object", |ty| ty.simple_name());
                Some(Ok(Value::Type(parent.into())))
            }
            ("isAssignableFrom", [other]) => {
                let lineage = other.downcast::<Self>().map(|other| other.lineage()).unwrap_or_default();
                Some(Ok(lineage.iter().any(|class| Rc::ptr_eq(class, &self)).into()))
            }
            (name, _) if REFLECTION.contains(&name) => Some(Err(args.unsupported_on("Class"))),
            (getter, []) if self.singleton_property().is_some_and(|name| accessor("get", name) == getter) => {
                Some(self.singleton(cx))
            }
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
        let field = || match name {
            "class" => Some(this.clone()),
            "MIN_VALUE" if self.is_enum() => self.constants().first().cloned(),
            "MAX_VALUE" if self.is_enum() => self.constants().pop(),
            _ => self.field(name, None).map(|field| field.get()),
        };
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
