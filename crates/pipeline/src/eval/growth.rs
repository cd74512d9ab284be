//! `a += b`, `a = a + b` and `a = "$a$b"` without a copy of `a`, where nothing else could tell the difference.

use bailey_syntax::ast::{BinaryOp, Expr, ExprKind};

use super::assignment::Slot;
use super::dynamic::declared_methods;
use super::member::accessor;
use super::object::{PROXIED, field, own_field};
use super::scope::Scope;
use super::script::Script;
use crate::error::Result;
use crate::runtime::Context;
use crate::value::heap::Charge;
use crate::value::{List, Map, Text, Value};

/// Anything shorter is copied sooner than its holder is found.
const LONG_TEXT: usize = 256;
const MANY_ITEMS: usize = 8;

/// Where a slot keeps its value, if a store there runs no code and cannot fail.
enum Holder<'a> {
    Local(&'a Scope, &'a str),
    Entry(Map, Value),
    Item(List, usize),
}

impl Holder<'_> {
    fn get(&self) -> Option<Value> {
        match self {
            Self::Local(scope, name) => scope.get(name),
            Self::Entry(map, key) => map.get(key),
            Self::Item(list, index) => list.get(*index),
        }
    }

    fn set(&self, value: &Value) {
        match self {
            Self::Local(scope, name) => _ = scope.set(name, value),
            Self::Entry(map, key) => drop(map.insert(key, value)),
            Self::Item(list, index) => drop(list.replace(*index, value.clone())),
        }
    }
}

fn holder<'a>(slot: &'a Slot, scope: &'a Scope) -> Option<Holder<'a>> {
    match slot {
        Slot::Name(name) => {
            let scope = scope.holder_of(name);
            match own_field(&scope.frame.this, name, scope) {
                _ if scope.get(name).is_some() => Some(Holder::Local(scope, name)),
                Some(field) => Some(Holder::Entry(field.values, field.name)),
                None => holder_of_property(scope.receivers().first()?, name),
            }
        }
        Slot::Field(field) => Some(Holder::Entry(field.values.clone(), field.name.clone())),
        Slot::Property(target, name) => holder_of_property(target, name),
        Slot::Index(Value::Map(map), key) if !map.is_frozen() && is_plain_key(key) => {
            Some(Holder::Entry(map.clone(), key.clone()))
        }
        Slot::Index(Value::List(list), Value::Int(index)) if list.is_list() && !list.is_frozen() => {
            let index = if *index < 0 { index + list.len() as i64 } else { *index };
            list.check_current().ok().and(index.try_into().ok()).map(|at| Holder::Item(list.clone(), at))
        }
        _ => None,
    }
}

fn holder_of_property(target: &Value, name: &str) -> Option<Holder<'static>> {
    let has_setter =
        ["setProperty", &accessor("set", name)].iter().any(|it| !declared_methods(target, it).is_empty());
    let values = match target {
        Value::Map(map) if !map.is_frozen() => map.clone(),
        _ if has_setter => return None,
        _ if let Some(script) = target.downcast::<Script>() => script.variables_with(name).clone(),
        _ => field(target, name).filter(|it| !it.is_final() && !it.values.contains(PROXIED))?.values,
    };
    Some(Holder::Entry(values, name.into()))
}

/// Storing it in a table runs none of the Jenkinsfile's code.
fn is_plain_key(key: &Value) -> bool {
    matches!(key, Value::Str(_) | Value::Int(_))
}

/// The first term of `a + b + c`, and the others, each with the sum that it ends.
fn terms(mut sum: &Expr) -> (&Expr, Vec<(&Expr, &Expr)>) {
    let mut rest = Vec::new();
    while let ExprKind::Binary { op: BinaryOp::Add, left, right } = &sum.kind {
        rest.push((&**right, sum));
        sum = left;
    }
    rest.reverse();
    (sum, rest)
}

impl Context<'_> {
    /// `slot = value`
    pub(super) fn assign_value(&mut self, slot: &Slot, value: &Expr, scope: &Scope) -> Result<Value> {
        if let ExprKind::Template(parts) = &value.kind {
            let parts = self.template_values(parts, scope);
            let text = parts.and_then(|parts| self.assign_joined(slot, parts, scope));
            return text.map_err(|error| error.at(scope.source(), value.span));
        }
        let (first, rest) = terms(value);
        let mut sum = self.eval(first, scope)?;
        match (sum, &rest[..]) {
            (first, [(term, _)]) => {
                let term = self.eval(term, scope)?;
                return self
                    .assign_sum(slot, first, &term, scope)
                    .map_err(|it| it.at(scope.source(), value.span));
            }
            (Value::Str(text), [_, ..]) if self.is_worth_growing(&text) => {
                let mut more = String::new();
                for (term, _) in rest {
                    // A term may recurse, so what waits for it must count.
                    let waiting = Charge::new(more.len());
                    let term = self.eval(term, scope)?;
                    drop(waiting);
                    self.append_text(&mut more, &term)?;
                }
                return self.assign_longer(slot, text, &more, scope);
            }
            (first, _) => sum = first,
        }
        for (term, whole) in rest {
            let term = self.eval(term, scope)?;
            sum = self.binary(BinaryOp::Add, &sum, &term).map_err(|it| it.at(scope.source(), whole.span))?;
        }
        self.store(slot, sum, scope)
    }

    /// `slot = first + second`. It takes `first`, so that its references can be counted.
    pub(super) fn assign_sum(
        &mut self,
        slot: &Slot,
        first: Value,
        second: &Value,
        scope: &Scope,
    ) -> Result<Value> {
        let sum = match first {
            Value::Str(text) if self.is_worth_growing(&text) => {
                let more = self.text(second)?;
                return self.assign_longer(slot, text, &more, scope);
            }
            _ if self.grow_collection(slot, &first, second, scope)? => return Ok(first),
            _ => self.binary(BinaryOp::Add, &first, second)?,
        };
        self.store(slot, sum, scope)
    }

    /// `total + term`, for a total that no variable holds.
    pub fn add_to_total(&mut self, total: Value, term: &Value) -> Result<Value> {
        match total {
            Value::Str(mut text) if text.references() == 1 && self.is_worth_growing(&text) => {
                let more = self.text(term)?;
                self.reserve(text.room_to_append(&more).unwrap_or(more.len()))?;
                text.append(&more);
                Ok(text.into())
            }
            Value::List(ref list) if list.references() == Some(1) && self.place.categories.is_empty() => {
                let items = self.operand_items(&total, term)?;
                self.add(list, items)?;
                Ok(total)
            }
            _ => self.binary(BinaryOp::Add, &total, term),
        }
    }

    fn assign_joined(&mut self, slot: &Slot, mut parts: Vec<Value>, scope: &Scope) -> Result<Value> {
        parts.retain(|part| part.as_str() != Some(""));
        let is_long = matches!(parts.first(), Some(Value::Str(text)) if self.is_worth_growing(text));
        let first = is_long.then(|| parts.remove(0));
        let more = self.joined(&parts)?;
        match first {
            Some(Value::Str(text)) => self.assign_longer(slot, text, &more, scope),
            _ => self.store(slot, more.into(), scope),
        }
    }

    /// A category may have a `plus` or a setter of its own.
    fn is_worth_growing(&self, text: &Text) -> bool {
        text.len() >= LONG_TEXT && self.place.categories.is_empty()
    }

    fn assign_longer(&mut self, slot: &Slot, mut text: Text, more: &str, scope: &Scope) -> Result<Value> {
        let has_it = |holder: &Holder| matches!(holder.get(), Some(Value::Str(held)) if held.is(&text));
        let holder = holder(slot, scope).filter(has_it).filter(|_| text.references() == 2);
        let Some(holder) = holder else {
            self.reserve(text.len() + more.len())?;
            return self.store(slot, [&*text, more].concat().into(), scope);
        };
        self.reserve(text.room_to_append(more).unwrap_or(more.len()))?;
        holder.set(&Value::Null);
        text.append(more);
        let text = text.into();
        holder.set(&text);
        Ok(text)
    }

    /// False if it must be copied after all.
    fn grow_collection(&mut self, slot: &Slot, old: &Value, more: &Value, scope: &Scope) -> Result<bool> {
        let (len, references) = match old {
            Value::List(list) => (list.len(), list.references()),
            Value::Map(map) => (map.len(), map.references()),
            _ => return Ok(false),
        };
        let is_held = || holder(slot, scope).and_then(|holder| holder.get()).is_some_and(|it| it.is(old));
        if len < MANY_ITEMS || references != Some(2) || !self.place.categories.is_empty() || !is_held() {
            return Ok(false);
        }
        match (old, more) {
            (Value::List(list), _) => {
                let items = self.operand_items(old, more)?;
                if list.is_set() && !items.iter().all(is_plain_key) {
                    return Ok(false);
                }
                self.add(list, items).map(|_| true)
            }
            (Value::Map(map), Value::Map(more))
                if more.entries().iter().all(|(key, _)| is_plain_key(key)) =>
            {
                self.put_all(map, more).map(|()| true)
            }
            _ => Ok(false),
        }
    }
}
