//! Closures: calling them, their delegates, and the closures that are made from others.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use bailey_syntax::ast::{self, Name};
use smallvec::{SmallVec, smallvec};

use super::dynamic::declared_methods;
use super::function::{accepts, is_variadic, misfit, no_signature, type_of};
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::{Context, Loan};
use crate::value::{List, Map, Value};

thread_local! {
    static IT: Name = "it".into();
}

pub struct Closure {
    body: Body,
    arity: usize,
    /// The one value that was set, if any was.
    delegate: OnceCell<List>,
    strategy: Cell<Strategy>,
}

#[derive(Clone)]
enum Body {
    Code(Arc<ast::Closure>, Scope),
    /// `target.&name`, as `[target, name]`.
    Method(List),
    /// `f.curry(a, b)`, as `[f, a, b]`.
    Curried(List),
    RightCurried(List),
    /// `f >> g`, as `[f, g]`.
    Composed(List),
    /// `f.memoize()`, as `[f, results by their arguments]`.
    Memoized(List),
    /// The rest of a declarative section or of `withCredentials`, for the plugin that wraps it.
    Lent(Loan),
}

/// Where a closure looks for a name that is not a local variable. In the order of Groovy's constants.
#[derive(Clone, Copy, Default, strum::FromRepr)]
pub enum Strategy {
    #[default]
    OwnerFirst,
    DelegateFirst,
    OwnerOnly,
    DelegateOnly,
}

impl Closure {
    pub fn from_code(code: &Arc<ast::Closure>, scope: &Scope) -> Rc<Self> {
        Self::with_body(Body::Code(code.clone(), scope.clone()), code.params.as_ref().map_or(1, Vec::len))
    }

    pub(super) fn method(target: Value, name: &str) -> Rc<Self> {
        let overloads = declared_methods(&target, name);
        let arity = overloads.iter().map(|function| function.params.len()).max().unwrap_or(1);
        Self::with_body(Body::Method(vec![target, name.into()].into()), arity)
    }

    pub(super) fn composed(first: &Value, second: &Value) -> Rc<Self> {
        let arity = first.as_closure().map_or(1, |first| first.arity);
        Self::with_body(Body::Composed(vec![first.clone(), second.clone()].into()), arity)
    }

    pub(super) fn lent(loan: Loan) -> Rc<Self> {
        Self::with_body(Body::Lent(loan), 0)
    }

    fn with_body(body: Body, arity: usize) -> Rc<Self> {
        Rc::new(Self { body, arity, delegate: OnceCell::new(), strategy: Cell::default() })
    }

    /// How many parameters it takes. A pointer to a built-in method counts as taking one.
    pub fn arity(&self) -> usize {
        self.arity
    }

    /// Whether its only parameter is an `Object[]`.
    pub fn takes_array(&self) -> bool {
        let Body::Code(code, _) = &self.body else { return false };
        matches!(code.params.as_deref(), Some([only]) if type_of(only).as_deref() == Some("Object[]"))
    }

    /// A copy that looks for names in `delegate` first, as `with` needs.
    pub fn delegating(&self, delegate: Value) -> Rc<Self> {
        self.copy(Some(delegate), Strategy::DelegateFirst)
    }

    fn copy(&self, delegate: Option<Value>, strategy: Strategy) -> Rc<Self> {
        Rc::new(Self {
            body: self.body.clone(),
            arity: self.arity,
            delegate: delegate.map_or_else(OnceCell::new, |delegate| List::from(vec![delegate]).into()),
            strategy: Cell::new(strategy),
        })
    }

    fn delegate(&self) -> Option<Value> {
        self.delegate.get()?.get(0)
    }

    fn owner(&self) -> Value {
        match &self.body {
            Body::Code(_, scope) => scope.frame.this.clone(),
            _ => Value::Null,
        }
    }

    pub(super) fn property(&self, name: &str) -> Option<Value> {
        Some(match name {
            "delegate" => self.delegate().unwrap_or_else(|| self.owner()),
            "owner" | "thisObject" => self.owner(),
            "resolveStrategy" => (self.strategy.get() as usize).into(),
            "maximumNumberOfParameters" => self.arity().into(),
            _ => return None,
        })
    }

    pub(super) fn set_property(&self, name: &str, value: &Value) -> Option<()> {
        match name {
            "delegate" => {
                drop(self.delegate.get_or_init(|| vec![Value::Null].into()).replace(0, value.clone()))
            }
            "resolveStrategy" => self.strategy.set(Strategy::from_repr(value.as_int()?.try_into().ok()?)?),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn invoke(self: &Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        let with_self = || [&[Value::Closure(self.clone())], args.values].concat().into();
        let left = self.arity.saturating_sub(args.values.len());
        Some(Ok(Value::Closure(match (args.name, args.values) {
            ("call" | "doCall", values) => return Some(cx.call(self, values)),
            ("run", values) => return Some(cx.call(self, values).map(|_| Value::Null)),
            // It stands for the JVM's interfaces that have one method, such as `Comparator`.
            ("accept" | "apply" | "compare" | "test", values) | ("get", values @ []) => {
                return Some(cx.call(self, values));
            }
            ("memoize", []) => {
                let parts = vec![Value::Closure(self.clone()), Map::default().into()];
                Self::with_body(Body::Memoized(parts.into()), self.arity)
            }
            ("curry", _) => Self::with_body(Body::Curried(with_self()), left),
            ("rcurry", _) => Self::with_body(Body::RightCurried(with_self()), left),
            ("clone", []) => self.copy(self.delegate(), self.strategy.get()),
            ("dehydrate", []) => self.copy(None, self.strategy.get()),
            ("rehydrate", [delegate, _, _]) => self.copy(Some(delegate.clone()), self.strategy.get()),
            _ => return None,
        })))
    }
}

impl Scope {
    /// The objects that a name without a target may belong to, in the order they are asked.
    pub(super) fn receivers(&self) -> SmallVec<[Value; 2]> {
        let Some(closure @ Closure { body: Body::Code(_, scope), .. }) = self.closure.as_deref() else {
            let mut receivers = smallvec![self.frame.this.clone()];
            self.frame.around.iter().for_each(|scope| receivers.extend(scope.receivers()));
            return receivers;
        };
        let mut receivers = scope.receivers();
        match (closure.delegate(), closure.strategy.get()) {
            (None, _) | (_, Strategy::OwnerOnly) => {}
            (Some(delegate), Strategy::OwnerFirst) => receivers.push(delegate),
            (Some(delegate), Strategy::DelegateFirst) => receivers.insert(0, delegate),
            (Some(delegate), Strategy::DelegateOnly) => return smallvec![delegate],
        }
        receivers
    }
}

impl Context<'_> {
    /// Calls a closure. One list is spread over several parameters.
    pub fn call(&mut self, closure: &Rc<Closure>, values: &[Value]) -> Result<Value> {
        let call =
            |cx: &mut Context, callee: &Value, values: &[Value]| cx.invoke(callee, Args::new("call", values));
        self.nested(|cx| match &closure.body {
            Body::Code(code, scope) => cx.call_code(code, &scope.child_in(Some(closure.clone())), values),
            Body::Lent(loan) => cx.run_lent(loan),
            Body::Method(parts)
            | Body::Curried(parts)
            | Body::RightCurried(parts)
            | Body::Memoized(parts)
            | Body::Composed(parts) => {
                let parts = parts.to_vec();
                cx.reserve((parts.len() + values.len()) * size_of::<Value>())?;
                let (first, rest) = parts.split_first().ok_or(Error::Halted)?;
                match (&closure.body, rest) {
                    (Body::Method(_), [Value::Str(name)]) => cx.invoke(first, Args::new(name, values)),
                    (Body::Composed(_), [second]) => {
                        let between = call(cx, first, values)?;
                        call(cx, second, &[between])
                    }
                    (Body::Memoized(_), [Value::Map(results)]) => {
                        cx.remembered(results, values.to_vec(), |cx| call(cx, first, values))
                    }
                    (Body::RightCurried(_), _) => call(cx, first, &[values, rest].concat()),
                    _ => call(cx, first, &[rest, values].concat()),
                }
            }
        })
    }

    fn call_code(&mut self, code: &ast::Closure, scope: &Scope, values: &[Value]) -> Result<Value> {
        // The types of a closure that takes any number of arguments decide whether a list is one of them or all.
        let is_typed = scope.frame.is_non_cps || code.params.as_deref().is_some_and(is_variadic);
        let suit = |params: &[ast::Param], values: &[Value]| {
            if is_typed { misfit(params, values).is_some() } else { accepts(params, values.len()) }
        };
        match (&code.params, values) {
            (None, [] | [_]) => IT.with(|it| scope.declare(it, None, values.first().into())),
            (Some(params), _) if suit(params, values) => self.bind(params, values, is_typed, scope)?,
            (Some(params), [list])
                if list.is_instance("List")
                    && let items = self.items(list)?
                    && suit(params, &items) =>
            {
                self.bind(params, &items, is_typed, scope)?;
            }
            _ => return Err(no_signature("Closure", Args::new("call", values))),
        }
        self.run_body(&code.body, scope)
    }
}
