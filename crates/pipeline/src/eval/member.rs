//! `a.b` and `a.b()`: finding a method or a property of any value.

use super::Closure;
use super::function::no_signature;
use crate::builtins::{self, Args};
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::Value;

/// `name` with a prefix, as in `getName`.
pub fn accessor(prefix: &str, name: &str) -> String {
    let mut letters = name.chars();
    let mut accessor = String::with_capacity(prefix.len() + name.len());
    accessor.push_str(prefix);
    accessor.extend(letters.next().into_iter().flat_map(char::to_uppercase));
    accessor + letters.as_str()
}

/// The property that an accessor such as `getName` stands for.
pub fn accessed(prefix: &str, method: &str) -> Option<String> {
    let mut letters = method.strip_prefix(prefix)?.chars();
    Some(letters.next().filter(|first| first.is_uppercase())?.to_lowercase().chain(letters).collect())
}

pub fn no_property(name: &str, class: &str) -> Error {
    Error::new("MissingPropertyException", format!("No such property: {name} for class: {class}"))
}

fn on_null(action: &str) -> Error {
    Error::new("NullPointerException", format!("Cannot {action} on null object"))
}

pub fn no_field(target: &Value, name: &str) -> Error {
    Error::new("MissingFieldException", format!("No such field: {name} for class: {}", target.class_name()))
}

/// Where Groovy has the method, or may have, this is a refusal and not Groovy's own exception.
pub fn no_method(target: &Value, args: Args) -> Error {
    let class = if let Value::Type(class) = target { class } else { target.class_name() };
    match target {
        Value::Null => on_null(&format!("invoke method {}()", args.name)),
        _ if target.downcast::<super::script::Script>().is_some() => super::names::no_such_step(args.name),
        _ if builtins::may_be_in_groovy(target, args) => args.unsupported_on(class),
        _ => no_signature(class, args),
    }
}

impl Context<'_> {
    /// `target.name(args)`
    pub fn invoke(&mut self, target: &Value, args: Args) -> Result<Value> {
        let outcome = self.intercepted_call(target, args).or_else(|| self.try_invoke(target, args));
        outcome.unwrap_or_else(|| self.absent_method(target, args))
    }

    pub(super) fn absent_method(&mut self, target: &Value, args: Args) -> Result<Value> {
        self.dynamic_call(target, args).unwrap_or_else(|| Err(no_method(target, args)))
    }

    pub(super) fn try_invoke(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        self.method(target, args).or_else(|| match (target, args.values) {
            (Value::Map(map), values) => {
                map.get(args.name)?.as_closure().map(|member| self.call(member, values))
            }
            (_, []) => {
                let name = accessed("get", args.name).or_else(|| accessed("is", args.name))?;
                self.plain_property(target, &name)
            }
            (_, [value]) => {
                let done = self.set_plain_property(target, &accessed("set", args.name)?, value)?;
                Some(done.map(Value::from))
            }
            _ => None,
        })
    }

    fn method(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        if let Some(outcome) = self.call_category(target, args) {
            return Some(outcome);
        }
        if let (Value::List(_) | Value::Range(_) | Value::Map(_), [first @ .., last]) = (target, args.values)
            && matches!(args.name, "sort" | "toSorted" | "min" | "max" | "unique")
            && last.is_instance("Comparator")
        {
            let values = [first, &[Value::Closure(Closure::method(last.clone(), "compare"))]].concat();
            return self.method(target, Args::new(args.name, &values));
        }
        if let (Value::Decimal(_), [first @ .., context]) = (target, args.values)
            && context.is_instance("MathContext")
            && matches!(args.name, "round" | "divide" | "multiply")
            && target.is_instance("BigDecimal")
        {
            let values = [std::slice::from_ref(target), first].concat();
            return Some(self.invoke(context, Args::new(&format!("{}Decimal", args.name), &values)));
        }
        let args = builtins::vet(target, args)?;
        let own = match target {
            Value::Native(native) => native.clone().call(self, args),
            Value::Closure(closure) => closure.invoke(self, args),
            _ => None,
        };
        own.or_else(|| builtins::call(self, target, args))
    }

    /// `target.name`
    pub fn property(&mut self, target: &Value, name: &str) -> Result<Value> {
        match target {
            Value::Map(map) => map.get(name).map_or_else(|| self.value_for_key(map, &name.into()), Ok),
            Value::Null => Err(on_null(&format!("get property '{name}'"))),
            _ => self.dynamic_property(target, name).unwrap_or_else(|| self.absent_property(target, name)),
        }
    }

    pub(super) fn absent_property(&mut self, target: &Value, name: &str) -> Result<Value> {
        match target {
            Value::Map(map) => self.value_for_key(map, &name.into()),
            Value::Type(class) if builtins::is_class(class) => {
                Err(Error::unsupported(format!("{class}.{name}"), "Use one of the members in the reference"))
            }
            Value::Type(class) => Err(no_property(name, class)),
            _ if !target.is_json_object()
                && let getter = accessor("get", name)
                && builtins::may_be_in_groovy(target, Args::new(&getter, &[])) =>
            {
                Err(Args::new(&getter, &[]).unsupported_on(target.class_name()))
            }
            Value::List(_) | Value::Range(_) => {
                self.items(target).and_then(|items| self.property_of_each(items, name))
            }
            _ => Err(no_property(name, target.class_name())),
        }
    }

    fn property_of_each(&mut self, items: Vec<Value>, name: &str) -> Result<Value> {
        items
            .iter()
            .filter(|item| !item.is_null())
            .map(|item| self.nested(|cx| cx.property(item, name)))
            .collect()
    }

    pub fn try_property(&mut self, target: &Value, name: &str) -> Option<Result<Value>> {
        if let Value::Map(map) = target {
            return map.get(name).map(Ok);
        }
        self.plain_property(target, name)
            .or_else(|| self.method(target, Args::new(&accessor("get", name), &[])))
            .or_else(|| self.method(target, Args::new(&accessor("is", name), &[])))
            .or_else(|| {
                let is_system = matches!(target, Value::Type(class) if &**class == "System");
                (is_system && name == "env").then(|| self.invoke(target, Args::new("getenv", &[])))
            })
    }

    fn plain_property(&mut self, target: &Value, name: &str) -> Option<Result<Value>> {
        let own = match target {
            Value::Native(native) => native.clone().property(self, name),
            Value::Closure(closure) => closure.property(name).map(Ok),
            _ => None,
        };
        own.or_else(|| builtins::property(target, name).map(Ok))
    }

    /// `target.name = value`
    pub fn set_property(&mut self, target: &Value, name: &str, value: &Value) -> Result<()> {
        self.set_dynamic_property(target, name, value).unwrap_or_else(|| match target {
            Value::Null => Err(on_null(&format!("set property '{name}'"))),
            _ if super::is_of_class_library(target) => {
                Err(Args::new(&accessor("set", name), std::slice::from_ref(value))
                    .unsupported_on(target.class_name()))
            }
            _ => Err(no_property(name, target.class_name())),
        })
    }

    pub(super) fn try_set_property(
        &mut self,
        target: &Value,
        name: &str,
        value: &Value,
    ) -> Option<Result<()>> {
        self.set_plain_property(target, name, value).or_else(|| {
            let done = self.method(target, Args::new(&accessor("set", name), std::slice::from_ref(value)))?;
            Some(done.map(drop))
        })
    }

    fn set_plain_property(&mut self, target: &Value, name: &str, value: &Value) -> Option<Result<()>> {
        match target {
            Value::Map(map) => Some(self.put(map, &name.into(), value.clone()).map(drop)),
            Value::Native(native) => native.clone().set_property(self, name, value),
            Value::Closure(closure) => closure.set_property(name, value).map(Ok),
            _ => None,
        }
    }
}
