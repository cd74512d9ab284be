//! `options`: each is a flag, a property of the job, or a step that wraps the work.

use bailey_syntax::declarative::Directive;

use super::arguments::EarlyArguments;
use super::{Body, Inherited};
use crate::error::Result;
use crate::eval::Scope;
use crate::runtime::Context;
use crate::steps::{self, Block};
use crate::value::Value;

/// Options that change how the pipeline itself runs.
pub const FLAGS: &[&str] = &[
    "checkoutToSubdirectory",
    "newContainerPerStage",
    "parallelsAlwaysFailFast",
    "skipDefaultCheckout",
    "skipStagesAfterUnstable",
];

/// Options of declarative pipelines alone that are accepted and have no effect.
pub const IGNORED: &[&str] = &["disableRestartFromStage"];

#[derive(Clone, Default)]
pub(super) struct Flags {
    pub skips_checkout: bool,
    pub checkout_folder: Option<String>,
    pub always_fails_fast: bool,
    pub skips_after_unstable: bool,
    pub renews_container: bool,
}

impl Flags {
    /// These flags, with those among `options` laid over them.
    pub fn with(
        mut self,
        cx: &mut Context,
        options: &[Directive],
        arguments: &EarlyArguments,
        scope: &Scope,
    ) -> Result<Self> {
        for option in options.iter().filter(|option| FLAGS.contains(&&*option.name)) {
            let value = match arguments.of_directive(cx, option, scope)?.pop() {
                Some(Value::Map(named)) => named.entries().pop().map(|(_, value)| value),
                value => value,
            };
            match &*option.name {
                "skipDefaultCheckout" => self.skips_checkout = value.is_none_or(|skips| skips.is_true()),
                "checkoutToSubdirectory" => self.checkout_folder = value.map(|folder| folder.to_string()),
                "parallelsAlwaysFailFast" => self.always_fails_fast = true,
                "newContainerPerStage" => self.renews_container = cx.build.version >= 2,
                _ => self.skips_after_unstable = true,
            }
        }
        Ok(self)
    }
}

pub fn wrapper(name: &str) -> Option<&'static steps::Step> {
    steps::find(name).filter(|step| step.block != Block::None)
}

pub(super) fn is_job_property(name: &str) -> bool {
    !FLAGS.contains(&name) && !IGNORED.contains(&name) && wrapper(name).is_none()
}

/// Runs `body` inside the options that are steps, the first outermost.
pub(super) fn wrap(cx: &mut Context, options: &[Directive], outer: &Inherited, body: Body) -> Result<()> {
    let Some((option, rest)) = options.split_first() else { return body(cx) };
    let Some(step) = wrapper(&option.name) else { return wrap(cx, rest, outer, body) };
    let scope = &outer.scope;
    let values = outer.top.arguments.of_directive(cx, option, scope)?;
    cx.mark(scope, option.span);
    let outcome =
        cx.nested(|cx| step.call_around(cx, &values, &|cx| wrap(cx, rest, outer, body).map(Value::from)));
    outcome.map(drop).map_err(|error| error.at(scope.source(), option.span))
}
