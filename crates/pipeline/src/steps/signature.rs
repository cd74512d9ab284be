//! What a step takes, and its arguments once they are checked against that.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::heap::{self, Charge};
use crate::value::{Map, Value};

/// One row of the step table.
pub struct Step {
    pub name: &'static str,
    /// One sentence, for the reference.
    pub summary: &'static str,
    /// An argument without a name is the first of these.
    pub params: &'static [Param<'static>],
    pub block: Block,
    pub run: fn(&mut Context, &Arguments) -> Result<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    None,
    Required,
    Optional,
}

#[derive(Clone, Copy)]
pub struct Param<'a> {
    pub name: &'a str,
    pub kind: Kind,
    pub is_required: bool,
    /// What the map that is given for it may hold, or each in a list of maps. Lint checks the keys against these.
    pub fields: &'static [Param<'static>],
}

impl Param<'_> {
    pub const fn holding(self, fields: &'static [Param<'static>]) -> Self {
        Self { fields, ..self }
    }
}

/// What an argument is converted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Flag,
    Number,
    /// A single value is taken as a list of one.
    List,
    Any,
    /// All the named arguments, whatever their names, as one map.
    Named,
    /// Jenkins takes it, and it has no effect here.
    Ignored,
}

pub const fn required(name: &str, kind: Kind) -> Param<'_> {
    Param { is_required: true, ..optional(name, kind) }
}

pub const fn optional(name: &str, kind: Kind) -> Param<'_> {
    Param { name, kind, is_required: false, fields: &[] }
}

pub const fn ignored(name: &str) -> Param<'_> {
    optional(name, Kind::Ignored)
}

/// Arguments by name, each of its parameter's kind. One that is null counts as not given.
pub struct Arguments<'a> {
    values: Map,
    block: Option<Body<'a>>,
    /// Steps copy their arguments to hand them on.
    copy: Charge,
}

pub type Body<'a> = &'a dyn Fn(&mut Context) -> Result<Value>;

impl Step {
    pub fn call(&self, cx: &mut Context, values: &[Value]) -> Result<Value> {
        match (values, self.block) {
            ([values @ .., Value::Closure(block)], Block::Required | Block::Optional) => {
                self.call_around(cx, values, &|cx| cx.call(block, &[]))
            }
            (_, Block::Required) => Err(Error::argument(format!("{} needs a block: {{ ... }}", self.name))),
            _ => {
                // A step on a node takes a copy of the variables too.
                let _variables = Charge::new(cx.environment_bytes());
                cx.as_step(self.name, |cx| {
                    let arguments = Arguments::bind(cx, self.name, self.params, values)?;
                    self.run_with(cx, &arguments)
                })
            }
        }
    }

    /// Calls the step with `block` as its block.
    pub fn call_around(&self, cx: &mut Context, values: &[Value], block: Body) -> Result<Value> {
        let arguments =
            Arguments { block: Some(block), ..Arguments::bind(cx, self.name, self.params, values)? };
        cx.outside_step(|cx| self.run_with(cx, &arguments))
    }

    fn run_with(&self, cx: &mut Context, arguments: &Arguments) -> Result<Value> {
        let outer = std::mem::replace(&mut cx.handed_bytes, arguments.copy.bytes());
        let outcome = (self.run)(cx, arguments);
        cx.handed_bytes = outer;
        outcome
    }
}

impl Arguments<'_> {
    /// Checks and converts the arguments of `callee`: none, one without a name, or a map of named ones.
    pub fn bind(cx: &mut Context, callee: &str, params: &[Param], values: &[Value]) -> Result<Self> {
        let given = by_name(callee, params, values)?;
        let values = Map::default();
        for (name, value) in given.entries() {
            let Some(param) = params.iter().find(|param| Some(param.name) == name.as_str()) else {
                let known = params.iter().map(|param| param.name).join(", ");
                return Err(Error::argument(format!("{callee} has no argument '{name}'; it takes: {known}")));
            };
            values.insert(name, if value.is_null() { value } else { param.convert(cx, callee, value)? });
        }
        match params
            .iter()
            .find(|param| param.is_required && values.get(param.name).is_none_or(|value| value.is_null()))
        {
            Some(missing) => Err(Error::argument(format!("{callee} needs a value for '{}'", missing.name))),
            None => Ok(Self { copy: cx.charge_for_copy(&values.clone().into())?, values, block: None }),
        }
    }

    /// Null counts as not given.
    pub fn get(&self, name: &str) -> Option<Value> {
        self.values.get(name).filter(|value| !value.is_null())
    }

    pub fn is_null(&self, name: &str) -> bool {
        self.values.get(name).is_some_and(|value| value.is_null())
    }

    pub fn optional_text(&self, name: &str) -> Option<String> {
        self.get(name).map(|value| value.to_string())
    }

    /// Without the space around it. Blank counts as not given.
    pub fn filled_text(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Empty if it was not given.
    pub fn text(&self, name: &str) -> String {
        self.optional_text(name).unwrap_or_default()
    }

    /// False if it was not given.
    pub fn flag(&self, name: &str) -> bool {
        self.flag_or(name, false)
    }

    pub fn flag_or(&self, name: &str, default: bool) -> bool {
        self.get(name).map_or(default, |value| value.is_true())
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_int()
    }

    /// Empty if it was not given.
    pub fn list(&self, name: &str) -> Vec<Value> {
        self.get(name).and_then(|value| Some(value.as_list()?.to_vec())).unwrap_or_default()
    }

    /// Counts the copy for the rest of the build, as one that outlives the step must be.
    pub fn keep(&self) {
        heap::charge(self.copy.bytes());
    }

    pub fn into_map(self) -> Map {
        self.values
    }

    pub fn set(&self, name: &str, value: Value) {
        self.values.insert(name, value);
    }

    /// Runs the step's block, if it has one.
    pub fn run_block(&self, cx: &mut Context) -> Result<Value> {
        self.block.map_or(Ok(Value::Null), |block| block(cx))
    }
}

fn by_name(callee: &str, params: &[Param], values: &[Value]) -> Result<Map> {
    let named = |map: &Map| !map.contains(super::SYMBOL) && !map.contains("$class");
    match (values, params.first()) {
        ([], _) => Ok(Map::default()),
        ([Value::Map(map)], first) if named(map) && first.is_none_or(|first| first.kind != Kind::Named) => {
            Ok(map.clone())
        }
        ([value], Some(first)) => Ok([(first.name, value)].into_iter().collect()),
        // `parallel branches, failFast: true`
        ([Value::Map(a), Value::Map(b)], Some(first)) if first.kind == Kind::Named => {
            Ok([(first.name, Map::from_iter([a.entries(), b.entries()].concat()))].into_iter().collect())
        }
        ([Value::Map(map), value], Some(first)) if named(map) => {
            Ok(map.entries().into_iter().chain([(first.name.into(), value.clone())]).collect())
        }
        (_, None) => Err(Error::argument(format!("{callee} takes no arguments"))),
        (_, Some(first)) => Err(Error::argument(format!(
            "{callee} takes one argument without a name; name them all, as in {}: ...",
            first.name
        ))),
    }
}

impl Param<'_> {
    fn convert(&self, cx: &mut Context, callee: &str, value: Value) -> Result<Value> {
        let (converted, wanted) = match (self.kind, &value) {
            (Kind::Any | Kind::Ignored, _)
            | (Kind::Text, Value::Str(_))
            | (Kind::Flag, Value::Bool(_))
            | (Kind::Named, Value::Map(_))
            | (Kind::List, Value::List(_)) => return Ok(value),
            (Kind::List, Value::Range(_)) => return cx.items(&value).map(Value::from),
            (Kind::List, _) => return Ok(vec![value].into()),
            (Kind::Text, Value::Closure(_)) => (None, "text"),
            (Kind::Text, _) => return cx.text(&value).map(Value::from),
            (Kind::Flag, _) => {
                (value.as_str().and_then(|text| text.parse().ok()).map(Value::Bool), "true or false")
            }
            (Kind::Number, _) => {
                (value.as_int().or_else(|| value.as_str()?.trim().parse().ok()).map(Value::Int), "a number")
            }
            (Kind::Named, _) => (None, "a map"),
        };
        converted.ok_or_else(|| {
            Error::argument(format!("{callee} needs {wanted} for '{}', not '{value}'", self.name))
        })
    }
}
