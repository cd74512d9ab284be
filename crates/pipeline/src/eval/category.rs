//! `use(Category) { }`, in which a class's static methods are methods of their first argument.

use super::cast::simple;
use super::class::Class;
use super::function::{UNSURE, misfit, type_of};
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::runtime::Context;
use crate::value::{Value, boxed};

/// Each call in the block looks through all of them.
const MAX_CATEGORIES: usize = 100;

impl Context<'_> {
    pub(super) fn use_categories(&mut self, args: Args) -> Result<Value> {
        let block = args.last_closure()?;
        let given = Args::new(args.name, &args.values[..args.values.len() - 1]).spread(self)?;
        if let Some(other) = given.iter().find(|class| class.downcast::<Class>().is_none()) {
            return Err(Error::unsupported(
                format!("Using {other} as a category"),
                "Call its methods directly",
            ));
        }
        if self.place.categories.len() + given.len() > MAX_CATEGORIES {
            return Err(self.exceeded(&format!("{MAX_CATEGORIES} categories at once"), "Use fewer"));
        }
        self.within(|place| place.categories.extend(given), |cx| cx.call(block, &[]))
    }

    /// The innermost category that has a method for this very target and these arguments answers.
    pub(super) fn call_category(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        if self.place.categories.is_empty() || target.is_null() {
            None
        } else {
            self.call_innermost(target, args)
        }
    }

    #[cold]
    fn call_innermost(&mut self, target: &Value, args: Args) -> Option<Result<Value>> {
        let values = [std::slice::from_ref(target), args.values].concat();
        let class =
            self.place.categories.iter().rev().filter_map(Value::downcast::<Class>).find(|class| {
                class.methods(args.name).iter().any(|method| {
                    let is_for_target =
                        |first| type_of(first).is_none_or(|ty| target.is_instance(boxed(simple(&ty))));
                    method.is_static
                        && method.params.first().is_some_and(is_for_target)
                        && misfit(&method.params, &values).is_some_and(|(_, distance, _)| distance < UNSURE)
                })
            })?;
        class.call_method(self, &Value::Native(class.clone()), Args::new(args.name, &values))
    }
}
