//! `env`

use std::rc::Rc;

use crate::builtins::Args;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::{Map, Native, Value};

struct Env {
    entries: Map,
}

/// `env`, with `entries` of an `environment` section that are not yet variables.
pub fn env_with(entries: Map) -> Value {
    Value::native(Env { entries })
}

impl Native for Env {
    fn class_name(&self) -> &str {
        "EnvActionImpl"
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        match (args.name, args.values) {
            ("getProperty" | "get", [Value::Str(name)]) => self.property(cx, name),
            ("setProperty" | "put", [Value::Str(name), value]) => {
                Some(self.set_property(cx, name, value)?.map(Value::from))
            }
            ("getEnvironment", []) => Some(Ok(cx.build_environment().into_iter().collect::<Map>().into())),
            _ => None,
        }
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        if let Some(entry) = self.entries.get(name) {
            return Some(Ok(entry));
        }
        Some(
            cx.env(name)
                .map(|value| value.filter(|text| !text.is_empty() || !cx.is_env_removed(name)).into()),
        )
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        Some(cx.text(value).map(|text| cx.set_env(name, &text)))
    }
}
