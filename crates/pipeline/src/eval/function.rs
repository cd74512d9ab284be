//! Choosing among overloads, and binding arguments to parameters.

use std::borrow::Cow;
use std::sync::Arc;

use bailey_syntax::ast::{Annotation, Function, Name, Param};
use itertools::Itertools;
use smallvec::SmallVec;

use super::cast::{is_exact, simple};
use super::class::Class;
use super::object::Object;
use super::scope::Scope;
use super::script::Script;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{List, Map, Value, boxed};

/// The methods of one name, of which there is seldom more than one.
pub type Overloads = SmallVec<[Arc<Function>; 2]>;

/// The longest list that stands for a call's arguments.
const MAX_SPREAD: usize = 100_000;

pub fn is_variadic(params: &[Param]) -> bool {
    params.last().is_some_and(|last| last.is_variadic || last.ty.as_ref().is_some_and(|ty| ty.is_array))
}

fn required(params: &[Param]) -> usize {
    let fixed = &params[..params.len() - usize::from(is_variadic(params))];
    fixed.iter().filter(|param| param.default.is_none()).count()
}

/// Whether `count` arguments will do. A lone parameter may be left out, and is then null.
pub fn accepts(params: &[Param], count: usize) -> bool {
    (count >= required(params) || params.len() == 1) && (count <= params.len() || is_variadic(params))
}

/// Pairs each parameter with its argument. Of those with defaults, the leftmost get what is to spare.
fn pair<'a>(
    params: &'a [Param],
    values: &'a [Value],
) -> impl Iterator<Item = (&'a Param, Option<Cow<'a, Value>>)> {
    let mut spare = values.len().saturating_sub(required(params));
    let mut rest = values.iter();
    params.iter().enumerate().map(move |(index, param)| {
        let value = if index + 1 == params.len() && is_variadic(params) {
            Some(match rest.as_slice() {
                [whole] if whole.is_array() || whole.is_null() => Cow::Borrowed(whole),
                several => Cow::Owned(List::array("Object", several.to_vec()).into()),
            })
        } else if param.default.is_none() {
            rest.next().map(Cow::Borrowed)
        } else if spare > 0 {
            spare -= 1;
            rest.next().map(Cow::Borrowed)
        } else {
            None
        };
        (param, value)
    })
}

/// A parameter's type, which is an array if it takes the rest of the arguments.
pub fn type_of(param: &Param) -> Option<Cow<'_, str>> {
    match &param.ty {
        Some(ty) if param.is_variadic => Some([&ty.written(), "[]"].concat().into()),
        Some(ty) if ty.is_array => Some(ty.written().to_string().into()),
        Some(ty) => Some(Cow::Borrowed(&ty.name)),
        None => param.is_variadic.then_some("Object[]".into()),
    }
}

/// The types that take more than one class, from the nearest to the most general.
const WIDER_TYPES: &[&str] = &[
    "Integer",
    "Long",
    "BigInteger",
    "BigDecimal",
    "Double",
    "Float",
    "Number",
    "List",
    "Collection",
    "Iterable",
    "Comparable",
    "Serializable",
    "Object",
];
/// The distance to a type that the value may only stand in for.
pub const UNSURE: usize = 1000;

/// How far a value is from a type. `None` if Groovy would not pass it.
fn distance(value: &Value, ty: &str) -> Option<usize> {
    match value {
        Value::Null => value.fits(ty).then_some(usize::from(ty != "Object")),
        _ if boxed(ty) == value.class_name() => Some(0),
        _ if let Some(object) = value.downcast::<Object>()
            && let Some(steps) = object.class.lineage().iter().position(|class| class.name() == ty) =>
        {
            Some(steps.min(WIDER_TYPES.len()))
        }
        _ if value.fits(ty) => {
            Some(WIDER_TYPES.iter().position(|wider| *wider == boxed(ty)).map_or(1, |rank| rank + 2))
        }
        _ => (!is_exact(value, ty)).then_some(UNSURE),
    }
}

/// How badly the arguments suit the parameters. `None` if they do not suit them at all.
pub fn misfit(params: &[Param], values: &[Value]) -> Option<(bool, usize, usize)> {
    if !accepts(params, values.len()) {
        return None;
    }
    let mut total = 0;
    for (index, (param, value)) in pair(params, values).enumerate() {
        let ty = type_of(param);
        let ty = ty.as_deref().map_or("Object", simple);
        total += match (value.as_deref(), ty.strip_suffix("[]")) {
            (Some(Value::List(rest)), Some(element)) if index + 1 == params.len() => (0..)
                .map_while(|at| rest.get(at))
                .map(|item| distance(&item, element))
                .sum::<Option<usize>>()?,
            (Some(value), _) => distance(value, ty)?,
            (None, _) => 0,
        };
    }
    let lacks_argument = values.len() < required(params);
    Some((
        lacks_argument,
        total + usize::from(is_variadic(params)) * UNSURE / 2,
        params.len().abs_diff(values.len()),
    ))
}

/// The overload that suits the arguments best: by their types, and then by their number.
pub fn choose<'a>(
    candidates: impl Iterator<Item = &'a Arc<Function>>,
    values: &[Value],
) -> Option<Arc<Function>> {
    let ranked = candidates.filter_map(|function| Some((misfit(&function.params, values)?, function)));
    ranked.min_by_key(|(misfit, _)| *misfit).map(|(_, function)| function.clone())
}

/// The same, with the arguments to call it with: where nothing takes a lone list, Groovy tries its items.
pub fn choose_for<'v>(
    candidates: &[Arc<Function>],
    values: &'v [Value],
) -> Option<(Arc<Function>, Cow<'v, [Value]>)> {
    let with = |values: Cow<'v, [Value]>| Some((choose(candidates.iter(), &values)?, values));
    with(values.into()).or_else(|| match values {
        [Value::List(list)]
            if list.is_list() && (1..=MAX_SPREAD).contains(&list.len()) && !candidates.is_empty() =>
        {
            with(list.to_vec().into())
        }
        _ => None,
    })
}

pub fn no_signature(class: &str, args: Args) -> Error {
    let types = args.values.iter().take(10).map(Value::class_name).join(", ");
    let message = format!(
        "No signature of method: {class}.{}() is applicable for argument types: ({types})",
        args.name
    );
    Error::new("MissingMethodException", message)
}

/// Where an object, a class or a script keeps the results of its `@Memoized` methods.
fn memory_of(this: &Value) -> Option<Map> {
    const RESULTS: &str = "$results";
    let fields = this
        .downcast::<Object>()
        .map(|object| object.fields.clone())
        .or_else(|| this.downcast::<Class>().map(|class| class.statics.clone()))
        .or_else(|| this.downcast::<Script>().map(|script| script.fields.clone()))?;
    if !fields.contains(RESULTS) {
        fields.insert(RESULTS, Map::default());
    }
    fields.get(RESULTS)?.as_map().cloned()
}

impl Context<'_> {
    /// Declares the parameters. The arguments are converted to their types if the call `is_typed`.
    pub(super) fn bind(
        &mut self,
        params: &[Param],
        values: &[Value],
        is_typed: bool,
        scope: &Scope,
    ) -> Result<()> {
        for (param, value) in pair(params, values) {
            let value = match (value, &param.default) {
                (Some(value), _) => value.into_owned(),
                (None, Some(default)) => self.eval(default, scope)?,
                (None, None) => Value::Null,
            };
            let ty = type_of(param).filter(|_| is_typed);
            let value = match ty.as_deref().map(simple) {
                Some(ty) if !value.is_number() && value.is_instance(ty) => value,
                Some(ty) if is_exact(&value, ty) => self.convert_to(&value, ty)?,
                Some(_) if let (Value::Closure(_), Some(ty)) = (&value, &ty) => {
                    self.convert(value, ty, scope)?
                }
                Some(ty) if scope.frame.unit.class(ty).is_some() && !value.fits(ty) => {
                    let message =
                        format!("The parameter {} takes a {ty}, not a {}", param.name, value.class_name());
                    return Err(Error::new("MissingMethodException", message));
                }
                _ => value,
            };
            scope.declare(&param.name, ty.filter(|_| scope.frame.is_non_cps).map(Name::from), value);
        }
        Ok(())
    }

    /// What `work` gave when it was first asked with this key.
    pub(super) fn remembered(
        &mut self,
        results: &Map,
        key: Vec<Value>,
        work: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        let key = key.into();
        match self.lookup(results, &key)? {
            Some(result) => Ok(result),
            None => work(self).and_then(|result| self.put(results, &key, result.clone()).map(|_| result)),
        }
    }

    /// Calls a function in a fresh scope.
    pub(super) fn call_function(
        &mut self,
        function: &Function,
        scope: &Scope,
        values: &[Value],
    ) -> Result<Value> {
        match Annotation::find(&function.annotations, "Memoized").and_then(|_| memory_of(&scope.frame.this)) {
            Some(results) => {
                let place = format!("{}:{}", scope.source().name(), function.span.start);
                let key = [&[place.into()], values].concat();
                self.remembered(&results, key, |cx| cx.run_function(function, scope, values))
            }
            None => self.run_function(function, scope, values),
        }
    }

    fn run_function(&mut self, function: &Function, scope: &Scope, values: &[Value]) -> Result<Value> {
        let scope = if function.is_non_cps { &scope.non_cps() } else { scope };
        self.nested(|cx| {
            cx.bind(&function.params, values, true, scope)?;
            let value = cx.run_body(&function.body, scope)?;
            match &function.return_type {
                Some(ty) if &*ty.name == "void" => Ok(Value::Null),
                Some(ty) if function.is_non_cps => cx.convert(value, &ty.written(), scope),
                _ => Ok(value),
            }
        })
    }
}
