//! The methods with which a class or a script answers for any name: `methodMissing`, `getProperty` and their like.

use std::sync::Arc;

use bailey_syntax::ast::Function;

use super::class::Class;
use super::function::{Overloads, type_of};
use super::member::no_method;
use super::object::Object;
use super::script::Script;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{List, Native, Value};

/// The methods of this name that a script, an object or a class has in the Jenkinsfile's own code.
pub fn declared_methods(target: &Value, name: &str) -> Overloads {
    match target {
        _ if let Some(object) = target.downcast::<Object>() => object.class.methods(name),
        _ if let Some(script) = target.downcast::<Script>() => script.functions(name),
        _ => target.downcast::<Class>().map(|class| class.methods(name)).unwrap_or_default(),
    }
}

/// Whether it may answer for a property that it does not declare.
pub fn has_dynamic_properties(target: &Value) -> bool {
    let hooks = ["getProperty", "propertyMissing", "$static_propertyMissing", "get"];
    hooks.iter().any(|hook| !declared_methods(target, hook).is_empty())
        || target.downcast::<Object>().is_some_and(|object| object.base().is_some())
}

/// Whether the outcome says no more than that there is no method or property of this name.
pub fn is_missing<T>(outcome: &Result<T>, name: &str) -> bool {
    let Err(Error::Thrown(exception)) = outcome else { return false };
    match exception.class_name() {
        "MissingMethodException" => exception.text().contains(&format!(".{name}()")),
        "MissingPropertyException" => exception.text().contains(&format!("property: {name} ")),
        _ => false,
    }
}

impl Context<'_> {
    /// Calls one of these methods, if the target declares it. Most declare none, so its `values` are made late.
    fn hook<const N: usize>(
        &mut self,
        target: &Value,
        hook: &str,
        values: impl FnOnce() -> [Value; N],
    ) -> Option<Result<Value>> {
        let Value::Native(native) = target else { return None };
        let is_class = target.downcast::<Class>().is_some();
        let hook = if is_class { &["$static_", hook].concat() } else { hook };
        let suits = |method: &Arc<Function>| {
            let takes_name =
                || method.params.first().and_then(type_of).is_some_and(|ty| ty.ends_with("String"));
            method.params.len() == N
                && method.is_static == is_class
                && (!matches!(hook, "get" | "set") || native.is_declared() && takes_name())
        };
        let is_hooked = self.build.version >= 2 && declared_methods(target, hook).iter().any(suits);
        is_hooked.then(|| native.clone().call(self, Args::new(hook, &values())))?
    }

    fn method_hook(&mut self, target: &Value, hook: &str, args: Args) -> Option<Result<Value>> {
        self.hook(target, hook, || [args.name.into(), List::array("Object", args.values.to_vec()).into()])
    }

    /// The `invokeMethod` of a `GroovyInterceptable`, which takes every call.
    pub(super) fn intercepted_call(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        let Value::Native(native) = target else { return None };
        let is_intercepted = !declared_methods(target, "invokeMethod").is_empty()
            && native.is_instance("GroovyInterceptable")
            && args.name != "getMetaClass";
        is_intercepted.then(|| self.method_hook(target, "invokeMethod", args))?
    }

    /// For a call that no method takes.
    pub(super) fn dynamic_call(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        match self.method_hook(target, "methodMissing", args) {
            Some(outcome) if !is_missing(&outcome, args.name) => Some(outcome),
            missed => self.method_hook(target, "invokeMethod", args).or(missed),
        }
    }

    /// `target.name`, as far as the target itself answers.
    pub(super) fn dynamic_property(&mut self, target: &Value, name: &str) -> Option<Result<Value>> {
        let Value::Native(_) = target else { return self.try_property(target, name) };
        if let Some(field) = target.downcast::<Object>().and_then(|object| object.plain_field(name)) {
            return Some(Ok(field));
        }
        let own = (name != "metaClass").then(|| self.hook(target, "getProperty", || [name.into()])).flatten();
        own.or_else(|| self.property_or_missing(target, name))
    }

    pub(super) fn property_or_missing(&mut self, target: &Value, name: &str) -> Option<Result<Value>> {
        self.try_property(target, name)
            .or_else(|| self.hook(target, "get", || [name.into()]))
            .or_else(|| self.hook(target, "propertyMissing", || [name.into()]))
    }

    /// `target.name = value`, as far as the target itself answers.
    pub(super) fn set_dynamic_property(
        &mut self,
        target: &Value,
        name: &str,
        value: &Value,
    ) -> Option<Result<()>> {
        let Value::Native(_) = target else { return self.try_set_property(target, name, value) };
        let own = self.hook(target, "setProperty", || [name.into(), value.clone()]);
        own.map(|done| done.map(drop)).or_else(|| self.set_property_or_missing(target, name, value))
    }

    pub(super) fn set_property_or_missing(
        &mut self,
        target: &Value,
        name: &str,
        value: &Value,
    ) -> Option<Result<()>> {
        self.try_set_property(target, name, value).or_else(|| {
            let values = || [name.into(), value.clone()];
            let done =
                self.hook(target, "set", values).or_else(|| self.hook(target, "propertyMissing", values));
            Some(done?.map(drop))
        })
    }

    /// `target.name(args)`, past the target's own `invokeMethod`.
    pub(super) fn invoke_plainly(&mut self, target: &Value, args: Args) -> Result<Value> {
        self.try_invoke(target, args)
            .or_else(|| self.method_hook(target, "methodMissing", args))
            .unwrap_or_else(|| Err(no_method(target, args)))
    }

    /// What `invokeMethod`, `getProperty` and `setProperty` do where a class does not override them.
    pub(super) fn call_plainly(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        let call = |cx: &mut Self| match (args.name, args.values) {
            ("invokeMethod", [Value::Str(name), given]) => {
                let values =
                    if given.is_array() || given.is_null() { cx.items(given)? } else { vec![given.clone()] };
                cx.invoke_plainly(target, Args::new(name, &values)).map(Some)
            }
            ("getProperty", [Value::Str(name)]) => cx
                .property_or_missing(target, name)
                .unwrap_or_else(|| cx.absent_property(target, name))
                .map(Some),
            ("setProperty", [Value::Str(name), value]) => {
                let done = cx.set_property_or_missing(target, name, value);
                done.unwrap_or_else(|| Err(super::member::no_property(name, target.class_name())))?;
                Ok(Some(Value::Null))
            }
            _ => Ok(None),
        };
        self.nested(call).transpose()
    }
}
