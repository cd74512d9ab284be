//! `as`, casts, and the conversions that a declared type makes.
//!
//! A type is named as it was written, such as `int`, `java.util.List` or `String[]`.

use std::rc::Rc;

pub use bailey_syntax::ast::simple;

use super::class::Class;
use super::scope::Scope;
use crate::builtins::{self, Args};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Decimal, Flavor, List, Map, Value, Width, boxed, parse_float};

/// The built-in types whose instances are all what they are in Groovy. Others, such as `TimeZone`, have a plain
/// value stand in for them, so nothing can be said about what is not one.
const EXACT_TYPES: &[&str] = &[
    "ArrayList",
    "BigDecimal",
    "BigInteger",
    "Boolean",
    "Byte",
    "CharSequence",
    "Character",
    "Closure",
    "Collection",
    "Date",
    "Double",
    "Float",
    "HashMap",
    "HashSet",
    "Integer",
    "Iterable",
    "LinkedHashMap",
    "LinkedHashSet",
    "LinkedList",
    "List",
    "Long",
    "Map",
    "Number",
    "Pattern",
    "Range",
    "Set",
    "Short",
    "SortedMap",
    "SortedSet",
    "String",
    "StringBuilder",
    "TreeMap",
    "TreeSet",
];

/// Whether it is certain that `value` would not be of this type in Jenkins either, when it is not here.
pub fn is_exact(value: &Value, ty: &str) -> bool {
    let is_known = EXACT_TYPES.contains(&boxed(ty)) || ty.ends_with("[]");
    is_known
        && !matches!(value, Value::Native(native) if !native.is_declared() && !builtins::is_class(native.class_name()))
}

/// What a field or an item of an array holds before anything is stored in it.
pub fn zero(ty: &str) -> Value {
    match ty {
        "boolean" => false.into(),
        "char" => Value::Char('\0'.into()),
        "double" => 0.0_f64.into(),
        "float" => 0.0_f32.into(),
        _ if boxed(ty) == ty => Value::Null,
        _ => boxed(ty).parse().map_or(Value::Null, |width| Value::whole(0, width)),
    }
}

/// The usual cases, in which there is nothing to convert.
fn is_already(value: &Value, ty: &str) -> bool {
    match value {
        Value::Int(number) => ty == "int" && i32::try_from(*number).is_ok(),
        Value::Whole(_, width) => ty == "long" && *width == Width::Long,
        Value::Bool(_) => ty == "boolean",
        Value::Str(_) => ty == "String",
        Value::List(list) => ty == "List" && list.is_plain(),
        Value::Map(_) => ty == "Map",
        _ => false,
    }
}

impl Context<'_> {
    /// `(ty) value`, and what storing `value` in a variable of type `ty` makes of it.
    pub(super) fn convert(&mut self, value: Value, ty: &str, scope: &Scope) -> Result<Value> {
        if is_already(&value, ty) {
            return Ok(value);
        }
        match self.try_convert(&value, simple(ty))? {
            Some(converted) => Ok(converted),
            // A type that is unknown here does no harm.
            None => Ok(self.convert_to_class(&value, ty, scope)?.unwrap_or(value)),
        }
    }

    /// The same for a type of the JVM's, by its simple name.
    pub fn convert_to(&mut self, value: &Value, ty: &str) -> Result<Value> {
        let converted = if is_already(value, ty) { None } else { self.try_convert(value, ty)? };
        Ok(converted.unwrap_or_else(|| value.clone()))
    }

    /// `value as ty`, which also reads numbers from text, and makes any collection of any other.
    pub(super) fn coerce(&mut self, value: Value, ty: &str, scope: &Scope) -> Result<Value> {
        let name = match simple(ty) {
            "ConcurrentHashMap" | "Hashtable" => "HashMap",
            "CopyOnWriteArrayList" => "ArrayList",
            "ArrayDeque" | "ConcurrentLinkedDeque" | "ConcurrentLinkedQueue" => "LinkedList",
            name => name,
        };
        let class = boxed(name);
        let coerced = match (class, &value) {
            (_, Value::Native(native)) if native.is_declared() && native.defines("asType") => {
                let class = self.find_class(boxed(ty), &scope.frame.unit)?;
                Some(self.invoke(&value, Args::new("asType", &[class.into()]))?)
            }
            (_, Value::Null) => self.try_convert(&value, name)?,
            (_, Value::Closure(_) | Value::Map(_)) if builtins::is_functional(class) => Some(value.clone()),
            ("String", _) => Some(self.text(&value)?.into()),
            (_, Value::Str(text)) if let Ok(width) = class.parse::<Width>() => {
                Some(width.parse(builtins::trim(text), 10)?)
            }
            ("BigDecimal", Value::Str(_) | Value::Float(_) | Value::Single(_)) => {
                Some(Decimal::parse(builtins::trim(&value.to_string()))?.into())
            }
            ("Double", Value::Str(text)) => Some(parse_float::<f64>(text)?.into()),
            ("Double", Value::Single(_)) if name == class => {
                Some(parse_float::<f64>(&value.to_string())?.into())
            }
            ("Float", Value::Str(text)) => Some(parse_float::<f32>(text)?.into()),
            ("Character", Value::Str(text)) => Some(Value::Char((*text.slice(0, 1)?).into())),
            ("List", Value::List(list)) if list.is_view_of_map() => Some(self.items(&value)?.into()),
            _ if value.is_instance(class) => Some(value.clone()),
            _ if value.is_collection()
                && class != "String[]"
                && let Some(element) = ty.strip_suffix("[]") =>
            {
                let items = self
                    .items(&value)?
                    .into_iter()
                    .map(|item| self.nested(|cx| cx.coerce(item, element, scope)));
                Some(List::array(simple(element), items.collect::<Result<_>>()?).into())
            }
            ("List", Value::Str(_) | Value::Native(_)) => Some(self.items(&value)?.into()),
            (_, Value::List(_) | Value::Range(_)) if let Some(made) = self.collection(&value, class)? => {
                Some(made)
            }
            // Groovy makes a proxy, which fails at some later call.
            ("List" | "Set" | "Collection" | "Map", _)
            | ("ArrayList" | "HashSet" | "LinkedHashSet", Value::Map(_))
                if is_exact(&value, class) =>
            {
                None
            }
            _ => self.try_convert(&value, name)?,
        };
        let coerced = match coerced {
            Some(coerced) => Some(coerced),
            None => self.convert_to_class(&value, ty, scope)?,
        };
        coerced.ok_or_else(|| {
            Error::unsupported(format!("Making a {ty} of a {}", value.class_name()), "Use the value as it is")
        })
    }

    /// `None` if the type is not one of the JVM's that values are converted to.
    fn try_convert(&mut self, value: &Value, ty: &str) -> Result<Option<Value>> {
        let class = boxed(ty);
        let number = || value.as_code_or_number().ok_or_else(|| cannot_cast(value, ty));
        Ok(Some(match (class, value) {
            (_, Value::Null) if ty == "boolean" => false.into(),
            (_, Value::Null) if class != ty => return Err(cannot_cast(value, ty)),
            (_, Value::Null) => Value::Null,
            _ if let Ok(width) = class.parse() => number()?.narrowed(width)?,
            _ if value.is_instance(class) => value.clone(),
            _ if let Some(element) = ty.strip_suffix("[]") => {
                let items = self.items(value)?;
                let items = items.iter().map(|item| self.nested(|cx| cx.convert_to(item, element)));
                List::array(element, items.collect::<Result<_>>()?).into()
            }
            ("Boolean", _) => self.truth(value)?.into(),
            ("String" | "GString", _) => self.java_text(value)?.into(),
            ("Character", _) => {
                let code = number()?.as_int().and_then(|code| char::from_u32((code as u16).into()));
                Value::Char(code.ok_or_else(|| cannot_cast(value, ty))?.into())
            }
            ("Double", _) => number()?.as_float().into(),
            ("Float", _) => number()?.as_float().map(|number| number as f32).into(),
            ("BigDecimal", _) => match number()? {
                number if let Some(exact) = number.as_decimal() => exact.into(),
                number => Decimal::exactly(number.as_float().unwrap_or_default())?.into(),
            },
            // Groovy takes it for a constructor's named arguments.
            ("ArrayList" | "HashSet" | "LinkedHashSet" | "LinkedList" | "TreeSet", Value::Map(map))
                if map.is_empty() =>
            {
                return self.collection(value, class);
            }
            ("List" | "SortedSet", _) if value.is_collection() => return Err(cannot_cast(value, ty)),
            (_, Value::List(_) | Value::Range(_)) if let Some(made) = self.collection(value, class)? => made,
            ("List" | "ArrayList", Value::Native(native)) if !native.is_declared() => {
                self.items(value)?.into()
            }
            ("HashMap" | "LinkedHashMap" | "TreeMap", Value::Map(map)) => {
                let copy = if class == "TreeMap" { Map::sorted() } else { Map::default() };
                self.put_all(&copy, map).map(|()| copy)?.into()
            }
            _ if is_exact(value, ty) => return Err(cannot_cast(value, ty)),
            _ => return Ok(None),
        }))
    }

    /// A new collection of this class, if it is the class of one.
    fn collection(&mut self, value: &Value, class: &str) -> Result<Option<Value>> {
        let items = self.items(value)?;
        Ok(Some(Value::List(match class {
            "List" | "ArrayList" | "Collection" => items.into(),
            "LinkedList" | "Queue" | "Deque" => List::from(items).flavored(Flavor::Linked),
            "Set" | "HashSet" | "LinkedHashSet" => self.set_of(items)?,
            "SortedSet" | "TreeSet" => self.set_in(&Map::sorted(), items)?,
            _ => return Ok(None),
        })))
    }

    /// `None` if the type is not one of the Jenkinsfile's own.
    fn convert_to_class(&mut self, value: &Value, ty: &str, scope: &Scope) -> Result<Option<Value>> {
        let Some(class) = self.find_class(ty, &scope.frame.unit)?.and_then(|class| class.downcast::<Class>())
        else {
            return Ok(None);
        };
        let (method, values) = match value {
            Value::Native(_) if value.is_instance(class.name()) => return Ok(Some(value.clone())),
            Value::Map(_) | Value::Closure(_) if class.code.is_abstract => {
                return class.proxy(self, value).map(Some);
            }
            Value::List(_) | Value::Map(_) if class.lineage().iter().any(|class| class.base().is_some()) => {
                let made = class.construct(self, &[], None)?;
                let method = if value.as_map().is_some() { "putAll" } else { "addAll" };
                return self
                    .invoke(&made, Args::new(method, std::slice::from_ref(value)))
                    .map(|_| Some(made));
            }
            Value::Map(map) if is_of_methods(&class, map) => return class.proxy(self, value).map(Some),
            _ if class.is_trait() => return Ok(None),
            Value::Map(_) => ("new", vec![value.clone()]),
            Value::List(_) => ("new", self.items(value)?),
            Value::Str(_) if class.is_enum() => ("valueOf", vec![value.clone()]),
            Value::Str(_) if class.full_name() == "java.io.File" => ("new", vec![value.clone()]),
            _ => return Err(cannot_cast(value, ty)),
        };
        self.invoke(&Value::Native(class), Args::new(method, &values)).map(Some)
    }
}

/// Whether a map holds closures for the methods of a class, and not values for its properties.
fn is_of_methods(class: &Rc<Class>, map: &Map) -> bool {
    let is_method = |name: &str| !class.methods(name).is_empty();
    map.entries()
        .iter()
        .any(|(name, value)| value.as_closure().is_some() && name.as_str().is_some_and(is_method))
}

fn cannot_cast(value: &Value, ty: &str) -> Error {
    let message = format!("Cannot cast object '{value}' with class '{}' to class '{ty}'", value.class_name());
    Error::new("GroovyCastException", message)
}
