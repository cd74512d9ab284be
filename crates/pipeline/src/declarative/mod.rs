//! Runs a `pipeline { }` block, in terms of the same steps that a scripted pipeline uses.

pub mod agent;
mod approvals;
mod arguments;
mod changes;
mod environment;
mod lost;
pub mod options;
mod pattern;
mod post;
mod restart;
mod stage;
mod tools;
mod when;

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use bailey_syntax::declarative::{Agent, Directive, Pipeline, Tool};

use self::approvals::Askers;
use self::arguments::EarlyArguments;
use self::options::Flags;
use self::post::Ending;
use crate::error::{Error, Result, catch};
use crate::eval::Scope;
use crate::host::JobProperties;
use crate::runtime::Context;
use crate::steps::{Description, job};
use crate::value::Value;

/// The rest of the work, which a section wraps. It may be run more than once, by `retry`.
type Body<'a> = &'a dyn Fn(&mut Context) -> Result<()>;

/// What a stage inherits from the pipeline and the stages around it.
#[derive(Clone)]
struct Inherited {
    scope: Scope,
    flags: Flags,
    tools: Vec<Tool>,
    top: Rc<Top>,
}

/// What the pipeline itself gives every stage, however deep.
struct Top {
    agent: Option<Agent>,
    flags: Flags,
    arguments: EarlyArguments,
    askers: Askers,
    changes: lost::Changes,
    disables_restart: bool,
}

pub fn run(cx: &mut Context, pipeline: &Pipeline, scope: &Scope) -> Result<()> {
    let is_second = mem::replace(&mut cx.build.status.borrow_mut().has_run_pipeline, true);
    if is_second && cx.build.version >= 2 {
        let message = "Only one pipeline { } block can run in a build. Start the other with the build step.";
        return Err(Error::new("IllegalStateException", message).at(scope.source(), pipeline.span));
    }
    let post = &pipeline.settings.post;
    let last_attempt = Cell::new(None);
    let outcome = catch(run_stages(cx, pipeline, scope, &|cx, ending| {
        let ending = catch(post::of_pipeline(cx, post, scope, ending))?;
        last_attempt.set(Some(ending.clone()));
        Ok(ending?)
    }))?;
    match last_attempt.take() {
        // An option may try again, but not even `catchError` undoes the failure of the last attempt.
        Some(ending) => Ok(ending.and(outcome)?),
        // `post` also answers for an agent or an environment that failed, though it then has neither.
        None => post::of_pipeline(cx, post, scope, outcome),
    }
}

/// Runs the stages and `then`, inside the pipeline's own sections.
fn run_stages(
    cx: &mut Context,
    pipeline: &Pipeline,
    scope: &Scope,
    then: &dyn Fn(&mut Context, Ending) -> Result<()>,
) -> Result<()> {
    for library in &pipeline.libraries {
        let identifier = cx.eval_text(library, scope)?;
        cx.load_library(&identifier)?;
    }
    cx.mark(scope, pipeline.span);
    declare_job(cx, pipeline, scope)?;

    let settings = &pipeline.settings;
    let arguments = EarlyArguments::of(cx, pipeline, scope)?;
    let flags = Flags::default().with(cx, &settings.options, &arguments, scope)?;
    let top = Rc::new(Top {
        agent: settings.agent.clone(),
        flags: flags.clone(),
        arguments,
        askers: Askers::default(),
        changes: lost::Changes::default(),
        disables_restart: restart::is_disabled_by(&settings.options),
    });
    let outer = Inherited { scope: scope.clone(), flags, tools: Vec::new(), top };
    agent::with(cx, settings.agent.as_ref(), &outer, &|cx| {
        environment::with(cx, &settings.environment, scope, &|cx| {
            options::wrap(cx, &settings.options, &outer, &|cx| {
                tools::with(cx, settings, &outer, &|cx, inherited| {
                    let ending = catch(stage::of_pipeline(cx, &pipeline.stages, inherited))?;
                    then(cx, ending)
                })
            })
        })
    })
}

fn declare_job(cx: &mut Context, pipeline: &Pipeline, scope: &Scope) -> Result<()> {
    let mut job = JobProperties::default();
    for directive in &pipeline.parameters {
        let parameter = with_description(cx, directive, scope, job::parameter)?;
        // Triggers and options may depend on it.
        cx.declare_parameter(&parameter)?;
        job.parameters.push(parameter);
    }
    for directive in &pipeline.triggers {
        job.triggers.push(with_description(cx, directive, scope, job::trigger)?);
    }
    for directive in &pipeline.settings.options {
        if options::is_job_property(cx, &directive.name)? {
            with_description(cx, directive, scope, |cx, property| job::add_property(cx, &mut job, property))?;
        }
    }
    job::apply(cx, job)
}

/// Evaluates a directive's arguments, and has `read` make something of them.
fn with_description<T>(
    cx: &mut Context,
    directive: &Directive,
    scope: &Scope,
    read: impl FnOnce(&mut Context, &Description) -> Result<T>,
) -> Result<T> {
    let values = cx.eval_arguments(&directive.call.args, scope)?;
    described(cx, directive, values, scope, read)
}

fn described<T>(
    cx: &mut Context,
    directive: &Directive,
    values: Vec<Value>,
    scope: &Scope,
    read: impl FnOnce(&mut Context, &Description) -> Result<T>,
) -> Result<T> {
    read(cx, &Description::new(&directive.name, values))
        .map_err(|error| error.at(scope.source(), directive.span))
}
