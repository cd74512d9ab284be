//! Expressions.

use std::ops::Deref;

use bailey_syntax::Span;
use bailey_syntax::ast::{Access, Arg, BinaryOp, Call, Expr, ExprKind, MapEntry, Member, TemplatePart, Type};

use super::Closure;
use super::cast::{simple, zero};
use super::class::Class;
use super::class_library::has_xml_attributes;
use super::member::{no_field, no_method};
use super::object::{field, own_field};
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result, Site};
use crate::runtime::Context;
use crate::value::{Decimal, List, Map, Text, Value, boxed};

/// Room for most texts that are put together, so that they are not moved while they grow.
pub(super) const SHORT_TEXT: usize = 120;

/// The name after a dot. One that is computed may be long, so it counts towards the build's memory.
pub(super) enum MemberName<'e> {
    Fixed(&'e str),
    Computed(Text),
}

impl Deref for MemberName<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Fixed(name) => name,
            Self::Computed(name) => name,
        }
    }
}

/// The class in `Outer.this` or `Trait.super`.
fn qualifier<'e>(expr: &'e Expr, keyword: &str) -> Option<&'e Expr> {
    let ExprKind::Property { target, name, .. } = &expr.kind else { return None };
    (name.as_fixed() == Some(keyword)).then_some(target)
}

impl Context<'_> {
    pub fn eval(&mut self, expr: &Expr, scope: &Scope) -> Result<Value> {
        // Half of all expressions are these, which go no deeper and cannot throw.
        match &expr.kind {
            ExprKind::Name(name) if let Some(local) = scope.get(name) => self.spend(1).map(|()| local),
            ExprKind::Int(number) => self.spend(1).map(|()| Value::Int(*number)),
            _ => self
                .nested(|cx| cx.eval_kind(expr, scope))
                .map_err(|error| error.at(scope.source(), expr.span)),
        }
    }

    pub fn eval_text(&mut self, expr: &Expr, scope: &Scope) -> Result<String> {
        let value = self.eval(expr, scope)?;
        self.text(&value)
    }

    pub fn test(&mut self, condition: &Expr, scope: &Scope) -> Result<bool> {
        let value = self.eval(condition, scope)?;
        self.truth(&value)
    }

    /// Notes the place that effects and limits are reported at.
    pub fn mark(&mut self, scope: &Scope, span: Span) {
        self.site = Some(Site { source: scope.source().clone(), span });
    }

    fn eval_kind(&mut self, expr: &Expr, scope: &Scope) -> Result<Value> {
        match &expr.kind {
            ExprKind::Null => Ok(Value::Null),
            ExprKind::Bool(flag) => Ok(Value::Bool(*flag)),
            ExprKind::Int(number) => Ok(Value::Int(*number)),
            ExprKind::Decimal(digits) => Decimal::parse(digits).map(Value::Decimal),
            ExprKind::Float(number) => Ok(Value::Float(*number)),
            ExprKind::Str(text) => self.reserve(text.len()).map(|()| scope.frame.unit.literal(text)),
            ExprKind::Template(parts) => self.interpolate(parts, scope),
            ExprKind::List(items) => {
                self.eval_items(items.iter(), Vec::with_capacity(items.len()), scope).map(Value::from)
            }
            ExprKind::Map(entries) => self.eval_entries(entries.iter(), scope).map(Value::from),
            ExprKind::Spread(items) => self.eval(items, scope),
            ExprKind::Range { from, to, inclusive } => {
                self.with_both(from, to, scope, |_, from, to| Self::range(from, to, *inclusive))
            }
            ExprKind::Closure(code) => Ok(Value::Closure(Closure::from_code(code, scope))),
            ExprKind::Name(name) => self.look_up(name, scope),
            ExprKind::Property { target, name, access } => {
                self.eval_property(expr, target, name, *access, scope)
            }
            ExprKind::Index { target, index } => self.with_both(target, index, scope, Self::index),
            ExprKind::Call(call) => self.eval_call(call, scope),
            ExprKind::MethodPointer { target, name } => self.method_pointer(target, name, scope),
            ExprKind::New { ty, args } => self.eval_new(&ty.name, args, scope),
            ExprKind::NewArray { ty, size } => self.new_array(ty, size, scope),
            ExprKind::Unary { op, operand } => {
                self.eval(operand, scope).and_then(|value| self.unary(*op, &value))
            }
            ExprKind::Increment { target, by, is_prefix } => self.increment(target, *by, *is_prefix, scope),
            ExprKind::Binary { op: BinaryOp::And, left, right } => {
                Ok(Value::Bool(self.test(left, scope)? && self.test(right, scope)?))
            }
            ExprKind::Binary { op: BinaryOp::Or, left, right } => {
                Ok(Value::Bool(self.test(left, scope)? || self.test(right, scope)?))
            }
            ExprKind::Binary { op, left, right } => {
                self.with_both(left, right, scope, |cx, a, b| cx.binary(*op, a, b))
            }
            ExprKind::Assign { target, op, value } => self.assign(target, *op, value, scope),
            ExprKind::Ternary { condition, then, otherwise } => self
                .test(condition, scope)
                .and_then(|holds| self.eval(if holds { then } else { otherwise }, scope)),
            ExprKind::Elvis { value, otherwise } => self
                .eval(value, scope)
                .and_then(|value| if self.truth(&value)? { Ok(value) } else { self.eval(otherwise, scope) }),
            ExprKind::Cast { value, ty, is_as } => {
                let convert = if *is_as { Self::coerce } else { Self::convert };
                self.eval(value, scope).and_then(|value| convert(self, value, &ty.written(), scope))
            }
            ExprKind::InstanceOf { value, ty } => self
                .eval(value, scope)
                .map(|value| Value::Bool(value.is_instance(boxed(simple(&ty.written()))))),
        }
    }

    fn with_both(
        &mut self,
        left: &Expr,
        right: &Expr,
        scope: &Scope,
        combine: impl FnOnce(&mut Self, &Value, &Value) -> Result<Value>,
    ) -> Result<Value> {
        let (left, right) = (self.eval(left, scope)?, self.eval(right, scope)?);
        combine(self, &left, &right)
    }

    fn interpolate(&mut self, parts: &[TemplatePart], scope: &Scope) -> Result<Value> {
        let values = self.template_values(parts, scope)?;
        self.joined(&values).map(Value::from)
    }

    pub(super) fn template_values(&mut self, parts: &[TemplatePart], scope: &Scope) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(parts.len());
        for part in parts {
            values.push(match part {
                TemplatePart::Text(text) => scope.frame.unit.literal(text),
                TemplatePart::Value(expr) => match self.eval(expr, scope)? {
                    Value::Closure(lazy) if lazy.arity() == 0 || expr.as_closure().is_some() => {
                        self.call(&lazy, &[])?
                    }
                    value => value,
                },
            });
        }
        Ok(values)
    }

    pub(super) fn joined(&mut self, values: &[Value]) -> Result<String> {
        let mut text = String::with_capacity(SHORT_TEXT);
        values.iter().try_for_each(|value| self.append_text(&mut text, value))?;
        Ok(text)
    }

    fn eval_items<'e>(
        &mut self,
        items: impl Iterator<Item = &'e Expr>,
        mut values: Vec<Value>,
        scope: &Scope,
    ) -> Result<Vec<Value>> {
        for item in items {
            let value = self.eval(item, scope)?;
            if matches!(item.kind, ExprKind::Spread(_)) && !value.is_null() {
                if !value.is_list() && !value.is_array() {
                    return Err(Error::argument(format!(
                        "cannot spread the type {} with value {value}",
                        value.class_name()
                    )));
                }
                values.extend(self.items(&value)?);
                self.check_memory(values.len() * size_of::<Value>())?;
            } else {
                values.push(value);
            }
        }
        Ok(values)
    }

    fn eval_entries<'e>(
        &mut self,
        entries: impl Iterator<Item = &'e MapEntry>,
        scope: &Scope,
    ) -> Result<Map> {
        let map = Map::default();
        for entry in entries {
            match entry {
                MapEntry::Pair { key, value } => {
                    self.with_both(key, value, scope, |cx, key, value| {
                        cx.put(&map, key, value.clone()).map(Value::from)
                    })?;
                }
                MapEntry::Spread(other) => {
                    let other = match self.eval(other, scope)? {
                        Value::Native(native) if let Some(base) = native.base() => base,
                        other => other,
                    };
                    let other =
                        other.as_map().ok_or_else(|| Error::argument("Only a map can be spread with *:"))?;
                    self.put_all(&map, other)?;
                }
            }
        }
        Ok(map)
    }

    /// The values of a call's arguments, with the named ones gathered into a map that comes first.
    pub fn eval_arguments(&mut self, args: &[Arg], scope: &Scope) -> Result<Vec<Value>> {
        let mut named = args
            .iter()
            .filter_map(|arg| if let Arg::Named(entry) = arg { Some(entry) } else { None })
            .peekable();
        let mut values = Vec::with_capacity(args.len());
        if named.peek().is_some() {
            values.push(self.eval_entries(named, scope)?.into());
        }
        let positional =
            args.iter().filter_map(|arg| if let Arg::Positional(expr) = arg { Some(expr) } else { None });
        self.eval_items(positional, values, scope)
    }

    pub(super) fn member_name<'e>(&mut self, member: &'e Member, scope: &Scope) -> Result<MemberName<'e>> {
        match member {
            Member::Fixed(name) => Ok(MemberName::Fixed(name)),
            Member::Computed(expr) => Ok(MemberName::Computed(self.eval_text(expr, scope)?.as_str().into())),
        }
    }

    fn eval_property(
        &mut self,
        whole: &Expr,
        target: &Expr,
        name: &Member,
        access: Access,
        scope: &Scope,
    ) -> Result<Value> {
        if let Some(class) = self.qualified_class(whole, scope)? {
            return Ok(class);
        }
        if let Some(class) = qualifier(whole, "this").and_then(Expr::as_name)
            && let Some(outer) = scope.outwards().find(|outer| outer.frame.this.is_instance(class))
        {
            return Ok(outer.frame.this.clone());
        }
        let (target, name) = (self.eval(target, scope)?, self.member_name(name, scope)?);
        if access == Access::Field && has_xml_attributes(&target) {
            return self.property(&target, &["@", &name].concat());
        }
        if access == Access::Field {
            return field(&target, &name).map(|field| field.get()).ok_or_else(|| no_field(&target, &name));
        }
        // Inside a getter, `this.name` is the field itself.
        if let Some(field) = own_field(&target, &name, scope) {
            return Ok(field.get());
        }
        self.access(&target, access, |cx, target| cx.property(target, &name))
    }

    fn eval_call(&mut self, call: &Call, scope: &Scope) -> Result<Value> {
        let is_super = call.target.as_ref().and_then(Expr::as_name) == Some("super");
        let named_trait = call.target.as_ref().and_then(|target| qualifier(target, "super"));
        let target =
            named_trait.or(call.target.as_ref()).map(|target| self.eval(target, scope)).transpose()?;
        if call.access == Access::Safe && target.as_ref().is_some_and(Value::is_null) {
            return Ok(Value::Null);
        }
        let (name, values) = (self.member_name(&call.name, scope)?, self.eval_arguments(&call.args, scope)?);
        let args = Args::new(&name, &values);
        let outer = self.site.replace(Site { source: scope.source().clone(), span: call.name_span });
        let outcome = match target {
            Some(_) if is_super => self.call_super(args, scope),
            Some(target) if let Some(class) = named_trait.and(target.downcast::<Class>()) => class
                .call_method(self, &scope.frame.this, args)
                .unwrap_or_else(|| Err(no_method(&target, args))),
            Some(target) => self.access(&target, call.access, |cx, target| cx.invoke(target, args)),
            None => self.call_by_name(args, scope),
        };
        self.site = outer;
        outcome.map_err(|error| error.at(scope.source(), call.name_span))
    }

    /// Applies `.`, `?.` or `*.`.
    fn access(
        &mut self,
        target: &Value,
        access: Access,
        member: impl Fn(&mut Self, &Value) -> Result<Value>,
    ) -> Result<Value> {
        match access {
            Access::Safe | Access::Spread if target.is_null() => Ok(Value::Null),
            Access::Plain | Access::Safe | Access::Field => member(self, target),
            Access::Spread => {
                let items = self.items(target)?;
                items
                    .iter()
                    .map(|item| if item.is_null() { Ok(Value::Null) } else { member(self, item) })
                    .collect()
            }
        }
    }

    fn method_pointer(&mut self, target: &Expr, name: &Member, scope: &Scope) -> Result<Value> {
        let (target, name) = (self.eval(target, scope)?, self.member_name(name, scope)?);
        Ok(Value::Closure(Closure::method(target, &name)))
    }

    fn eval_new(&mut self, class: &str, args: &[Arg], scope: &Scope) -> Result<Value> {
        let values = self.eval_arguments(args, scope)?;
        self.construct(class, &values, scope)
    }

    fn new_array(&mut self, ty: &Type, size: &Expr, scope: &Scope) -> Result<Value> {
        let size = self.eval(size, scope).and_then(|size| self.convert_to(&size, "long"))?;
        let negative = || Error::new("NegativeArraySizeException", size.to_string());
        let size = size.as_int().and_then(|size| usize::try_from(size).ok()).ok_or_else(negative)?;
        self.reserve(size.saturating_mul(size_of::<Value>()))?;
        Ok(List::array(ty.simple_name(), vec![zero(ty.simple_name()); size]).into())
    }
}
