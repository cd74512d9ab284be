//! An argument that takes one of a few words. Lint and the step refuse another with the same sentence.

use itertools::Itertools;

use crate::error::{Error, Result};
use crate::steps::Arguments;

pub struct Choice<T: 'static> {
    pub key: &'static str,
    pub options: &'static [(&'static str, T)],
}

pub struct Refusal {
    pub message: String,
    pub fix: String,
}

impl<T: Copy> Choice<T> {
    pub fn pick(&self, given: &str) -> Result<T, Refusal> {
        self.options.iter().find(|(word, _)| *word == given).map(|(_, option)| *option).ok_or_else(|| {
            let words = self.options.iter().map(|(word, _)| word).join(", ");
            Refusal {
                message: format!("the {} `{given}` is not supported", self.key),
                fix: format!("use one of: {words}"),
            }
        })
    }

    pub fn among(&self, args: &Arguments) -> Result<Option<T>> {
        args.optional_text(self.key).map(|given| self.required(&given)).transpose()
    }

    pub fn required(&self, given: &str) -> Result<T> {
        self.pick(given).map_err(|Refusal { message, fix }| Error::argument(format!("{message}; {fix}")))
    }
}
