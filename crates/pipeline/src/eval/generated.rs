//! The methods and constructors that annotations such as `@ToString` give a class.

use std::rc::Rc;

use bailey_syntax::ast::{Annotation, Field};

use super::class::Class;
use super::member::no_property;
use super::object::{Object, field};
use crate::builtins::Args;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::{Map, Value};

/// The names in an argument such as `excludes`, which is a list, or one string with commas.
fn names<'a>(annotation: &'a Annotation, argument: &str) -> Vec<&'a str> {
    let texts = annotation.texts(argument).into_iter();
    texts.flat_map(|text| text.split([',', ' '])).filter(|name| !name.is_empty()).collect()
}

/// Whether the annotation's `includes` and `excludes` let this name pass.
pub(super) fn covers(annotation: &Annotation, name: &str) -> bool {
    let included = names(annotation, "includes");
    (included.is_empty() || included.contains(&name)) && !names(annotation, "excludes").contains(&name)
}

fn is_set(annotation: &Annotation, flag: &str) -> bool {
    annotation.flag(flag) == Some(true)
}

impl Class {
    /// The annotation that gives it this method.
    pub(super) fn generator(&self, method: &str) -> Option<&Annotation> {
        let names: &[&str] = match method {
            "toString" => &["ToString", "Canonical", "Immutable"],
            "equals" | "hashCode" => &["EqualsAndHashCode", "Canonical", "Immutable"],
            "new" => &["TupleConstructor", "Canonical", "Immutable"],
            "compareTo" => &["Sortable"],
            "clone" => &["AutoClone"],
            _ => &[],
        };
        names.iter().find_map(|name| self.annotation(name))
    }

    /// The names of the properties and fields that an annotation goes by.
    fn members(self: &Rc<Self>, annotation: &Annotation) -> Vec<String> {
        let mut classes = self.lineage();
        classes.truncate(if is_set(annotation, "includeSuperProperties") { usize::MAX } else { 1 });
        if &*annotation.name == "TupleConstructor" {
            classes.reverse();
        }
        let properties =
            classes.iter().flat_map(|class| &class.code.fields).filter(|field| field.is_property);
        let is_wanted = |field: &&Field| !field.is_property && is_set(annotation, "includeFields");
        let fields =
            properties.chain(self.code.fields.iter().filter(is_wanted)).filter(|field| !field.is_static);
        let names = fields.map(|field| field.variable.name.to_string());
        names.filter(|name| !name.contains('$') && covers(annotation, name)).collect()
    }

    pub(super) fn call_generated(
        self: &Rc<Self>,
        cx: &mut Context,
        object: &Rc<Object>,
        args: Args,
    ) -> Option<Result<Value>> {
        let annotation = self.generator(args.name)?;
        let generated = Generated {
            class: self,
            annotation,
            members: self.members(annotation),
            this: Value::Native(object.clone()),
        };
        let call = |cx: &mut Context| match (args.name, args.values) {
            ("toString", []) => generated.text(cx).map(Some),
            ("equals", [other]) => generated.equals(cx, other).map(|is_equal| Some(is_equal.into())),
            ("hashCode", []) => generated.hash_code(cx).map(Some),
            ("compareTo", [other]) if other.is_instance(self.name()) => {
                generated.compare(cx, other).map(Some)
            }
            ("clone", []) => generated.copy(cx, object).map(Some),
            _ => Ok(None),
        };
        cx.nested(call).transpose()
    }

    /// `None` if it has no such constructor, or that does not take the values.
    pub(super) fn run_tuple_constructor(
        self: &Rc<Self>,
        cx: &mut Context,
        this: &Value,
        values: &[Value],
    ) -> Option<Result<()>> {
        let annotation = self.generator("new")?;
        let (members, is_immutable) = (self.members(annotation), self.annotation("Immutable").is_some());
        if !self.code.constructors.is_empty() && !is_set(annotation, "force") {
            return None;
        }
        let first = self
            .code
            .fields
            .iter()
            .find(|field| members.first().is_some_and(|name| **name == *field.variable.name));
        // A lone map holds named arguments, unless it is plainly meant for the first property.
        let takes_map = first.and_then(|first| first.variable.ty.as_ref()).is_some_and(|ty| {
            ty.simple_name() == "LinkedHashMap" || ty.name.ends_with("Map") && members.len() == 1
        });
        let given: Map = match values {
            [Value::Map(named)] if is_immutable && !takes_map => named.clone(),
            [Value::Map(_)] if !takes_map => return None,
            _ if values.len() > members.len() => return None,
            _ => members.iter().zip(values).collect(),
        };
        Some(self.run_super_constructor(cx, this, &[]).and_then(|()| {
            for (name, value) in given.entries() {
                let name = name.to_string();
                let place = field(this, &name).ok_or_else(|| no_property(&name, self.name()))?;
                place.set(cx, &value)?;
                if is_immutable && (value.is_collection() || value.as_map().is_some()) {
                    let frozen = copied(cx, &place.get())
                        .and_then(|copy| cx.invoke(&copy, Args::new("asImmutable", &[])))?;
                    place.values.insert(&name, frozen);
                }
            }
            Ok(())
        }))
    }
}

/// A clone of what can be cloned, and else the value itself.
fn copied(cx: &mut Context, value: &Value) -> Result<Value> {
    let is_cloneable = value.is_instance("Cloneable") || value.is_instance("Date");
    match value {
        Value::List(list) if list.is_frozen() => Ok(value.clone()),
        Value::List(_) | Value::Map(_) => cx.invoke(value, Args::new("clone", &[])),
        _ if is_cloneable => cx.invoke(value, Args::new("clone", &[])),
        _ => Ok(value.clone()),
    }
}

/// One call of a generated method.
struct Generated<'a> {
    class: &'a Rc<Class>,
    annotation: &'a Annotation,
    members: Vec<String>,
    this: Value,
}

impl Generated<'_> {
    fn call_super(&self, cx: &mut Context, args: Args) -> Result<Value> {
        cx.call_super(args, &self.class.scope(self.this.clone()))
    }

    fn text(&self, cx: &mut Context) -> Result<Value> {
        let has_package = self.annotation.flag("includePackage") != Some(false);
        let mut text = if has_package { self.class.full_name() } else { self.class.name().to_owned() } + "(";
        let mut parts = Vec::new();
        for name in &self.members {
            parts.push((&**name, cx.property(&self.this, name)?));
        }
        if is_set(self.annotation, "includeSuper") {
            parts.push(("super", self.call_super(cx, Args::new("toString", &[]))?));
        }
        if is_set(self.annotation, "ignoreNulls") || &*self.annotation.name == "Immutable" {
            parts.retain(|(_, value)| !value.is_null());
        }
        for (index, (name, value)) in parts.into_iter().enumerate() {
            text.push_str(if index == 0 { "" } else { ", " });
            if is_set(self.annotation, "includeNames") {
                text.extend([name, ":"]);
            }
            cx.append_text(&mut text, &if value.is(&self.this) { "(this)".into() } else { value })?;
        }
        Ok((text + ")").into())
    }

    fn equals(&self, cx: &mut Context, other: &Value) -> Result<bool> {
        let Some(object) = other.downcast::<Object>().filter(|_| other.is_instance(self.class.name())) else {
            return Ok(false);
        };
        // The other's class may have an `equals` that goes by more.
        let judge = object.class.lineage().into_iter().find(|class| class.generator("equals").is_some());
        if !judge.is_none_or(|judge| self.this.is_instance(judge.name())) {
            return Ok(false);
        }
        for name in self.members.iter().filter(|_| !self.this.is(other)) {
            let (own, others) = (cx.property(&self.this, name)?, cx.property(other, name)?);
            if !(own.is(&self.this) && others.is(other) || cx.equals(&own, &others)?) {
                return Ok(false);
            }
        }
        let args = Args::new("equals", std::slice::from_ref(other));
        Ok(!is_set(self.annotation, "callSuper") || self.call_super(cx, args)?.is_true())
    }

    /// With the numbers that Groovy uses.
    fn hash_code(&self, cx: &mut Context) -> Result<Value> {
        let mut parts =
            self.members.iter().map(|name| cx.property(&self.this, name)).collect::<Result<Vec<_>>>()?;
        if is_set(self.annotation, "callSuper") {
            parts.push(self.call_super(cx, Args::new("hashCode", &[]))?);
        }
        let mut hash = 127_i32;
        for part in parts.iter().filter(|part| !part.is(&self.this)) {
            let own = if let Value::Bool(flag) = part { (*flag).into() } else { cx.hash_code(part)? };
            hash = hash.wrapping_mul(31).wrapping_add(own);
        }
        Ok(hash.into())
    }

    fn compare(&self, cx: &mut Context, other: &Value) -> Result<Value> {
        let included = names(self.annotation, "includes");
        let order =
            if included.is_empty() { self.members.iter().map(String::as_str).collect() } else { included };
        for name in order {
            let (own, others) = (cx.property(&self.this, name)?, cx.property(other, name)?);
            let order = cx.compare(&own, &others)?;
            if order.is_ne() {
                return Ok((order as i64).into());
            }
        }
        Ok(0.into())
    }

    fn copy(&self, cx: &mut Context, object: &Object) -> Result<Value> {
        let copy = self.call_super(cx, Args::new("clone", &[]))?;
        for name in &self.members {
            if let Some((place, value)) = field(&copy, name).zip(object.fields.get(name.as_str())) {
                place.values.insert(name, copied(cx, &value)?);
            }
        }
        Ok(copy)
    }
}
