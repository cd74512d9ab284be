//! The `options` of a pipeline or a stage.

use bailey_syntax::Code;
use bailey_syntax::declarative::Directive;

use super::advice;
use super::checker::Checker;
use super::directives::STRUCTURE;
use super::fix::{Among, Fix};
use super::rules::Fact;
use super::steps::{is_step, passes_on_failures};
use crate::declarative::options;
use crate::plugin::Role;
use crate::steps::{Block, job};

/// The flags that a stage may set too.
const STAGE_FLAGS: &[&str] = &["checkoutToSubdirectory", "disableRestartFromStage", "skipDefaultCheckout"];

impl<'a> Checker<'a, '_> {
    /// Also moves the place inside the option, which may leave out what it wraps.
    pub(super) fn option(&mut self, option: &'a Directive, is_stage: bool) {
        let name = &*option.name;
        if let Some(step) = options::wrapper(name) {
            self.directive(option, step.params);
            self.place.region.take_if(|_| !passes_on_failures(name, &option.call));
        } else if let Some(file) = self.plugin_step(name)
            && let Some(declaration) = &file.declaration
            && declaration.role == Role::Step
            && declaration.block() != Block::None
        {
            self.directive(option, &declaration.params());
            self.at(STRUCTURE, |checker| checker.choices(declaration, &option.call));
            let inside = Fact::Runs(self.file.clone(), option.span);
            self.enter_declared(&file)
                .into_iter()
                .for_each(|runs| self.conclude_if_run(inside.clone(), runs));
            self.place.region = Some(inside);
        } else if let Some((_, params)) =
            job::PROPERTIES.iter().find(|(known, _)| !is_stage && *known == name)
        {
            self.directive(option, params);
        } else {
            self.at(STRUCTURE, |checker| checker.other_option(option, is_stage));
        }
    }

    fn other_option(&mut self, option: &Directive, is_stage: bool) {
        let (name, span) = (&*option.name, option.span);
        let is_property = job::PROPERTIES.iter().any(|(known, _)| *known == name);
        let is_ignored = job::IGNORED_PROPERTIES.contains(&name);
        if matches!(name, "parameters" | "triggers" | "pipelineTriggers") {
            let fix = "use the `parameters` and `triggers` sections";
            self.error(span, Code::Misplaced, format!("`{name}` is not an option"), fix);
        } else if !is_property && !is_ignored && !options::FLAGS.contains(&name) {
            self.unknown_option(option);
        } else if is_stage && !STAGE_FLAGS.contains(&name) {
            let message = format!("`{name}` is an option of the whole pipeline, not of a stage");
            self.error(span, Code::Misplaced, message, "move it to the pipeline's `options`");
        } else if is_ignored {
            self.ignored(name, span);
        }
    }

    fn unknown_option(&mut self, option: &Directive) {
        let (name, span) = (&*option.name, option.span);
        let message = format!("`{name}` is not a supported option");
        if self.program.has_variable(name) {
            let fix = "mark its `call` with `@Step`, and end its parameters with `Closure body`";
            self.error(span, Code::UnknownOption, message, fix);
        } else if is_step(name) {
            self.error(
                span,
                Code::UnknownOption,
                message,
                "only a step with a block is one; move it to `steps`",
            );
        } else {
            self.missing(
                span,
                Code::UnknownOption,
                message,
                Fix::new(name, advice::for_step(name), Among::Options, "remove it"),
            );
        }
    }
}
