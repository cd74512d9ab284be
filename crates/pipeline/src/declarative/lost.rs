//! The variables that a restart would not have, since stages that it skips have set them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use bailey_syntax::declarative::Stage;

use super::approvals::library_code;
use crate::error::Result;
use crate::eval::Scope;
use crate::runtime::Context;

const ENV: &str = "env.";

#[derive(Default)]
pub struct Changes {
    /// As they were when the first stage began.
    at_first: OnceCell<BTreeMap<String, String>>,
    /// For each variable, the place of the first stage that changed it.
    setters: RefCell<BTreeMap<String, usize>>,
}

impl Changes {
    /// As the stage at `place` begins: a variable that an earlier one has set and other code names, and that stage's place.
    pub fn still_needed(
        &self,
        cx: &mut Context,
        stages: &[Stage],
        place: usize,
        scope: &Scope,
    ) -> Result<Option<(String, usize)>> {
        let of_env = cx.build.variables.assigned().entries().into_iter();
        let of_env = of_env.map(|(name, value)| (format!("{ENV}{name}"), value.to_string()));
        let own = scope.digests().into_iter().map(|(name, digest)| (name, digest.to_string()));
        let now = BTreeMap::from_iter(own.chain(of_env));
        cx.spend(now.len())?;
        let (at_first, setters) =
            (self.at_first.get_or_init(|| now.clone()), &mut *self.setters.borrow_mut());
        for (name, _) in now.into_iter().filter(|(name, value)| at_first.get(name) != Some(value)) {
            setters.entry(name).or_insert(place.saturating_sub(1));
        }
        if setters.is_empty() {
            return Ok(None);
        }

        let (text, libraries) = (scope.source().text(), library_code(cx));
        let rest = [&text[..stages[0].span.start as usize], &text[stages[place].span.start as usize..]];
        cx.spend(setters.len() * (1 + text.len() / 100 + libraries.len()))?;
        let is_named = |name: &str| match name.strip_prefix(ENV) {
            Some(name) => {
                rest.into_iter().chain(libraries.iter().map(|(text, _)| &**text)).any(|it| names(it, name))
            }
            None => rest.iter().any(|text| names(text, name)),
        };
        let needed = setters.iter().filter(|(name, _)| is_named(name)).min_by_key(|(_, place)| **place);
        Ok(needed.map(|(name, place)| (name.clone(), *place)))
    }
}

fn names(text: &str, word: &str) -> bool {
    let is_part = |it: char| it.is_alphanumeric() || it == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
}
