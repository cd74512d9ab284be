//! `=`, `+=` and `++`.

use bailey_syntax::ast::{Access, BinaryOp, Expr, ExprKind};

use super::class_library::has_xml_attributes;
use super::expression::MemberName;
use super::member::no_field;
use super::object::{field, own_field};
use super::place::Place;
use super::scope::Scope;
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::Value;

/// What can be assigned to, with its parts evaluated, so that `a[f()] += 1` calls `f` once.
pub(super) enum Slot<'a> {
    Name(&'a str),
    Field(Place),
    Property(Value, MemberName<'a>),
    /// `list*.name`, or with no items, `null?.name`.
    PropertyOfEach(Vec<Value>, MemberName<'a>),
    Index(Value, Value),
}

impl Context<'_> {
    pub(super) fn assign(
        &mut self,
        target: &Expr,
        op: Option<BinaryOp>,
        value: &Expr,
        scope: &Scope,
    ) -> Result<Value> {
        let slot = self.slot(target, scope)?;
        if let Slot::Property(Value::Native(_), _) = slot {
            self.mark(scope, target.span);
        }
        let Some(op) = op else { return self.assign_value(&slot, value, scope) };
        let (old, operand) = (self.load(&slot, scope)?, self.eval(value, scope)?);
        if op == BinaryOp::Add {
            return self.assign_sum(&slot, old, &operand, scope);
        }
        let value = self.binary(op, &old, &operand)?;
        self.store(&slot, value, scope)
    }

    pub(super) fn increment(
        &mut self,
        target: &Expr,
        by: i64,
        is_prefix: bool,
        scope: &Scope,
    ) -> Result<Value> {
        let slot = self.slot(target, scope)?;
        let old = self.load(&slot, scope)?;
        let new = match old.is_number() {
            true => self.binary(BinaryOp::Add, &old, &Value::Int(by))?,
            false => self.invoke(&old, Args::new(if by > 0 { "next" } else { "previous" }, &[]))?,
        };
        self.store(&slot, new.clone(), scope)?;
        Ok(if is_prefix { new } else { old })
    }

    fn slot<'e>(&mut self, target: &'e Expr, scope: &Scope) -> Result<Slot<'e>> {
        Ok(match &target.kind {
            ExprKind::Name(name) => Slot::Name(name),
            ExprKind::Property { target, name, access } => {
                let (target, name) = (self.eval(target, scope)?, self.member_name(name, scope)?);
                match access {
                    Access::Safe if target.is_null() => Slot::PropertyOfEach(Vec::new(), name),
                    Access::Spread => Slot::PropertyOfEach(self.items(&target)?, name),
                    Access::Field if has_xml_attributes(&target) => {
                        Slot::Property(target, MemberName::Computed(["@", &name].concat().as_str().into()))
                    }
                    Access::Field => {
                        Slot::Field(field(&target, &name).ok_or_else(|| no_field(&target, &name))?)
                    }
                    _ => own_field(&target, &name, scope).map_or(Slot::Property(target, name), Slot::Field),
                }
            }
            ExprKind::Index { target, index } => {
                Slot::Index(self.eval(target, scope)?, self.eval(index, scope)?)
            }
            _ => return Err(Error::argument("Only a variable, a property or an index can be assigned to")),
        })
    }

    fn load(&mut self, slot: &Slot, scope: &Scope) -> Result<Value> {
        match slot {
            Slot::Name(name) => self.look_up(name, scope),
            Slot::Field(field) => Ok(field.get()),
            Slot::Property(target, name) => self.property(target, name),
            Slot::PropertyOfEach(targets, _) if targets.is_empty() => Ok(Value::Null),
            Slot::PropertyOfEach(targets, name) => {
                targets.iter().map(|target| self.property(target, name)).collect()
            }
            Slot::Index(target, index) => self.index(target, index),
        }
    }

    /// Gives the value of the assignment, which a variable's type may have converted.
    pub(super) fn store(&mut self, slot: &Slot, value: Value, scope: &Scope) -> Result<Value> {
        match slot {
            Slot::Name(name) => return self.assign_name(name, value, scope),
            Slot::Field(field) => field.set(self, &value),
            Slot::Property(target, name) => self.set_property(target, name, &value),
            Slot::PropertyOfEach(targets, name) => targets
                .iter()
                .filter(|target| !target.is_null())
                .try_for_each(|target| self.set_property(target, name, &value)),
            Slot::Index(target, index) => self.set_index(target, index, value.clone()),
        }
        .map(|()| value)
    }
}
