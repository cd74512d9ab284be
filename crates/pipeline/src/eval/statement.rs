//! Statements.

use std::rc::Rc;

use bailey_syntax::ast::{Case, Catch, Expr, Name, Stmt, StmtKind, Type, Variable};

use super::cast::zero;
use super::object::Object;
use super::scope::Scope;
use crate::declarative;
use crate::error::{Error, Exception, Result, catch};
use crate::runtime::Context;
use crate::value::Value;

/// How a statement ended.
enum Flow {
    /// With the value that a function gives if this was its last statement.
    Next(Value),
    Return(Value),
    Break(Option<Name>),
    Continue(Option<Name>),
}

const DONE: Flow = Flow::Next(Value::Null);

impl Context<'_> {
    /// Runs the body of a script, function or closure, and gives its value.
    pub(super) fn run_body(&mut self, body: &[Stmt], scope: &Scope) -> Result<Value> {
        match self.statements(body, scope)? {
            Flow::Next(value) | Flow::Return(value) => Ok(value),
            Flow::Break(_) | Flow::Continue(_) => Ok(Value::Null),
        }
    }

    fn statements(&mut self, statements: &[Stmt], scope: &Scope) -> Result<Flow> {
        let mut flow = DONE;
        for statement in statements {
            // A value that lingered here would make `+=` copy it.
            drop(flow);
            flow = self.statement(statement, None, scope)?;
            if !matches!(flow, Flow::Next(_)) {
                break;
            }
        }
        Ok(flow)
    }

    fn block(&mut self, block: &[Stmt], scope: &Scope) -> Result<Flow> {
        let declares = |statement: &Stmt| {
            matches!(statement.kind, StmtKind::Declare { .. } | StmtKind::Destructure { .. })
        };
        if block.iter().any(declares) {
            self.statements(block, &scope.child())
        } else {
            self.statements(block, scope)
        }
    }

    fn statement(&mut self, statement: &Stmt, label: Option<&Name>, scope: &Scope) -> Result<Flow> {
        self.nested(|cx| cx.statement_kind(statement, label, scope))
            .map_err(|error| error.at(scope.source(), statement.span))
    }

    fn statement_kind(&mut self, statement: &Stmt, label: Option<&Name>, scope: &Scope) -> Result<Flow> {
        match &statement.kind {
            StmtKind::Expr(expr) => self.eval(expr, scope).map(Flow::Next),
            // Fields were set when the script was made.
            StmtKind::Declare { is_field: true, .. } => Ok(DONE),
            StmtKind::Declare { variables, .. } => self.declare_all(variables, scope).map(Flow::Next),
            StmtKind::Destructure { names, declares, value } => {
                self.destructure(names, *declares, value, scope)
            }
            StmtKind::If { branches, otherwise } => self.run_if(branches, otherwise.as_deref(), scope),
            StmtKind::While { condition, body } => {
                self.mark(scope, statement.span);
                self.run_loop(body, label, scope, |cx| cx.test(condition, scope))
            }
            StmtKind::For { init, condition, update, body } => {
                self.mark(scope, statement.span);
                self.run_for(init, condition.as_deref(), update, body, label, &scope.child())
            }
            StmtKind::ForIn { variable, ty, iterable, body } => {
                self.run_for_in((variable, ty.as_ref()), iterable, body, label, scope)
            }
            StmtKind::Switch { subject, cases } => self.run_switch(subject, cases, &scope.child()),
            StmtKind::Try { body, catches, finally } => {
                self.run_try(body, catches, finally.as_deref(), scope)
            }
            StmtKind::Return(None) => Ok(Flow::Return(Value::Null)),
            StmtKind::Return(Some(value)) => self.eval(value, scope).map(Flow::Return),
            StmtKind::Throw(value) => Err(thrown(&self.eval(value, scope)?)),
            StmtKind::Break(label) => Ok(Flow::Break(label.clone())),
            StmtKind::Continue(label) => Ok(Flow::Continue(label.clone())),
            StmtKind::Assert { condition, message } => self.assert(condition, message.as_deref(), scope),
            StmtKind::Labeled { label, body } => Ok(match self.statement(body, Some(label), scope)? {
                Flow::Break(Some(target)) if target == *label => DONE,
                flow => flow,
            }),
            StmtKind::Block(block) => self.block(block, scope),
            StmtKind::Pipeline(pipeline) => declarative::run(self, pipeline, scope).map(|()| DONE),
        }
    }

    /// The value that a variable or field starts with.
    pub(super) fn initial_value(&mut self, variable: &Variable, scope: &Scope) -> Result<Value> {
        let ty = variable.ty.as_ref().map(Type::written);
        match (variable.value.as_ref().map(|value| self.eval(value, scope)).transpose()?, ty) {
            (Some(value), Some(ty)) => self.convert(value, &ty, scope),
            (None, Some(ty)) => Ok(zero(&ty)),
            (value, None) => Ok(value.into()),
        }
    }

    fn declare_all(&mut self, variables: &[Variable], scope: &Scope) -> Result<Value> {
        let mut value = Value::Null;
        for variable in variables {
            value = self.initial_value(variable, scope)?;
            scope.declare(&variable.name, variable.ty.as_ref().map(Type::written), value.clone());
        }
        Ok(value)
    }

    fn destructure(
        &mut self,
        names: &[Variable],
        declares: bool,
        value: &Expr,
        scope: &Scope,
    ) -> Result<Flow> {
        let whole = self.eval(value, scope)?;
        for (index, Variable { name, ty, .. }) in names.iter().enumerate() {
            if declares {
                scope.declare(name, ty.as_ref().map(Type::written), Value::Null);
            }
            let part = self.index(&whole, &index.into())?;
            self.assign_name(name, part, scope)?;
        }
        Ok(Flow::Next(whole))
    }

    fn run_if(
        &mut self,
        branches: &[(Expr, Vec<Stmt>)],
        otherwise: Option<&[Stmt]>,
        scope: &Scope,
    ) -> Result<Flow> {
        for (condition, block) in branches {
            if self.test(condition, scope)? {
                return self.block(block, scope);
            }
        }
        self.block(otherwise.unwrap_or_default(), scope)
    }

    /// Runs `body` for as long as `advance` says so.
    fn run_loop(
        &mut self,
        body: &[Stmt],
        label: Option<&Name>,
        scope: &Scope,
        mut advance: impl FnMut(&mut Self) -> Result<bool>,
    ) -> Result<Flow> {
        while advance(self)? {
            self.spend(1)?;
            match self.block(body, scope)? {
                Flow::Next(_) | Flow::Continue(None) => {}
                Flow::Continue(Some(target)) if Some(&target) == label => {}
                Flow::Break(None) => break,
                flow => return Ok(flow),
            }
        }
        Ok(DONE)
    }

    fn run_for(
        &mut self,
        init: &[Stmt],
        condition: Option<&Expr>,
        update: &[Expr],
        body: &[Stmt],
        label: Option<&Name>,
        scope: &Scope,
    ) -> Result<Flow> {
        self.statements(init, scope)?;
        let mut due: &[Expr] = &[];
        self.run_loop(body, label, scope, |cx| {
            std::mem::replace(&mut due, update).iter().try_for_each(|expr| cx.eval(expr, scope).map(drop))?;
            condition.map_or(Ok(true), |condition| cx.test(condition, scope))
        })
    }

    /// As in Groovy, all turns share one variable, so closures made in the loop see its last value.
    fn run_for_in(
        &mut self,
        (variable, ty): (&Name, Option<&Type>),
        iterable: &Expr,
        body: &[Stmt],
        label: Option<&Name>,
        scope: &Scope,
    ) -> Result<Flow> {
        let mut items: Box<dyn Iterator<Item = Result<Value>>> = match self.eval(iterable, scope)? {
            Value::Range(range) => Box::new(range.iter().map(Ok)),
            other => Box::new(self.walk(&other)?),
        };
        let scope = scope.child();
        scope.declare(variable, ty.map(Type::written), Value::Null);
        self.run_loop(body, label, &scope, |cx| match items.next().transpose()? {
            Some(item) if scope.frame.is_non_cps => cx.assign_name(variable, item, &scope).map(|_| true),
            Some(item) => Ok(scope.set(variable, &item)),
            None => Ok(false),
        })
    }

    fn run_switch(&mut self, subject: &Expr, cases: &[Case], scope: &Scope) -> Result<Flow> {
        let subject = self.eval(subject, scope)?;
        let mut start = cases.iter().position(|case| case.test.is_none());
        for (index, test) in
            cases.iter().enumerate().filter_map(|(index, case)| Some((index, case.test.as_ref()?)))
        {
            let test = self.eval(test, scope)?;
            if self.is_case(&test, &subject)? {
                start = Some(index);
                break;
            }
        }
        let mut last = Value::Null;
        for statement in cases[start.unwrap_or(cases.len())..].iter().flat_map(|case| &case.body) {
            if !matches!(statement.kind, StmtKind::Break(_)) {
                last = Value::Null;
            }
            match self.statement(statement, None, scope)? {
                Flow::Next(value) => last = value,
                Flow::Break(None) => break,
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next(last))
    }

    fn run_try(
        &mut self,
        body: &[Stmt],
        catches: &[Catch],
        finally: Option<&[Stmt]>,
        scope: &Scope,
    ) -> Result<Flow> {
        let mut outcome = catch(self.block(body, scope))?;
        if let Err(exception) = &outcome {
            let value = exception.value();
            let handles = |handler: &&Catch| match handler.types.as_slice() {
                [] => value.is_instance("Exception"),
                types => types.iter().any(|ty| value.is_instance(ty.simple_name())),
            };
            if let Some(handler) = catches.iter().find(handles) {
                let scope = scope.child();
                scope.declare(&handler.name, None, value);
                outcome = catch(self.statements(&handler.body, &scope))?;
            }
        }
        let last = self.block(finally.unwrap_or_default(), scope);
        if let (Err(Error::Thrown(later)), Err(earlier)) = (&last, &outcome) {
            later.hides(earlier);
        }
        match last? {
            Flow::Next(_) => Ok(outcome?),
            overriding => Ok(overriding),
        }
    }

    fn assert(&mut self, condition: &Expr, message: Option<&Expr>, scope: &Scope) -> Result<Flow> {
        if self.test(condition, scope)? {
            return Ok(DONE);
        }
        let code = scope.source().slice(condition.span);
        let message = match message {
            Some(message) => format!("{}. Expression: {code}", self.eval_text(message, scope)?),
            None => format!("Assertion failed: assert {code}"),
        };
        Err(Error::new("AssertionError", message))
    }
}

fn thrown(value: &Value) -> Error {
    if let Some(exception) = value.downcast::<Exception>() {
        return exception.into();
    }
    match value.downcast::<Object>().and_then(|object| object.as_exception()) {
        Some(exception) => Rc::new(exception).into(),
        None => Error::new(
            "ClassCastException",
            format!("Only an exception can be thrown, not {}", value.class_name()),
        ),
    }
}
