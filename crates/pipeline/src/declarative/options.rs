//! `options`: each is a flag, a property of the job, or a step that wraps the work.

use bailey_syntax::declarative::Directive;

use super::arguments::EarlyArguments;
use super::{Body, Inherited};
use crate::error::Result;
use crate::eval::{PluginStep, Scope};
use crate::plugin::{Declaration, Role};
use crate::runtime::Context;
use crate::steps::{self, Block};
use crate::value::Value;

/// Options that change how the pipeline itself runs.
pub const FLAGS: &[&str] = &[
    "checkoutToSubdirectory",
    "disableRestartFromStage",
    "newContainerPerStage",
    "parallelsAlwaysFailFast",
    "skipDefaultCheckout",
    "skipStagesAfterUnstable",
];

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
                "skipStagesAfterUnstable" => self.skips_after_unstable = true,
                // `restart` reads the one that remains.
                _ => {}
            }
        }
        Ok(self)
    }
}

pub fn wrapper(name: &str) -> Option<&'static steps::Step> {
    steps::find(name).filter(|step| step.block != Block::None)
}

/// A plugin's step that has a block.
fn plugin_wrapper(cx: &mut Context, name: &str) -> Result<Option<PluginStep>> {
    let is_wrapper = |it: &Declaration| it.role == Role::Step && it.block() != Block::None;
    Ok(cx.plugin_step(name)?.filter(|step| is_wrapper(&step.declaration)))
}

pub(super) fn is_job_property(cx: &mut Context, name: &str) -> Result<bool> {
    let is_other = FLAGS.contains(&name) || wrapper(name).is_some();
    Ok(!is_other && plugin_wrapper(cx, name)?.is_none())
}

/// Runs `body` inside the options that are steps, the first outermost.
pub(super) fn wrap(cx: &mut Context, options: &[Directive], outer: &Inherited, body: Body) -> Result<()> {
    let Some((option, rest)) = options.split_first() else { return body(cx) };
    let (scope, inner) = (&outer.scope, |cx: &mut Context| wrap(cx, rest, outer, body).map(Value::from));
    let around = |cx: &mut Context, call: &dyn Fn(&mut Context, &[Value]) -> Result<Value>| {
        let values = outer.top.arguments.of_directive(cx, option, scope)?;
        cx.mark(scope, option.span);
        cx.nested(|cx| call(cx, &values)).map(drop).map_err(|error| error.at(scope.source(), option.span))
    };
    if let Some(step) = wrapper(&option.name) {
        around(cx, &|cx, values| step.call_around(cx, values, &inner))
    } else if let Some(step) = plugin_wrapper(cx, &option.name)? {
        around(cx, &|cx, values| step.call_around(cx, values, &inner))
    } else {
        wrap(cx, rest, outer, body)
    }
}
