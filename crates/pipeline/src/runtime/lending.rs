//! Lets Groovy call back a piece of Rust that lives on its branch's stack, for as long as it does.

use std::rc::Rc;

use super::Context;
use crate::error::{Error, Result};
use crate::value::Value;
use crate::value::heap::Charge;

type Block<'a> = &'a dyn Fn(&mut Context) -> Result<Value>;

/// Names a block that is lent, and may outlive it.
#[derive(Clone, Default)]
pub struct Loan(Rc<()>);

pub(super) struct Lent<'a> {
    loan: Loan,
    block: Block<'a>,
    outer: Option<&'a Lent<'a>>,
}

impl Context<'_> {
    pub fn lending<T>(&mut self, block: Block, body: impl FnOnce(&mut Context, Loan) -> T) -> T {
        let lent = Lent { loan: Loan::default(), block, outer: self.lent };
        let mut inner = Context {
            build: self.build.clone(),
            place: self.place.clone(),
            site: self.site.clone(),
            step: self.step.clone(),
            stack: std::mem::replace(&mut self.stack, Charge::new(0)),
            lent: Some(&lent),
            ..*self
        };
        let outcome = body(&mut inner, lent.loan.clone());
        self.stack = inner.stack;
        outcome
    }

    pub fn run_lent(&mut self, loan: &Loan) -> Result<Value> {
        let mut all = std::iter::successors(self.lent, |lent| lent.outer);
        let lent = all.find(|lent| Rc::ptr_eq(&lent.loan.0, &loan.0)).ok_or_else(|| {
            Error::failure(
                "An option or a binding must call its block itself: not later, and not in `parallel`.",
            )
        })?;
        (lent.block)(self)
    }
}
