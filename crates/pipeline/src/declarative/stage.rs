//! A stage, whose sections apply in this order: options, input, agent, when, environment, tools, body, post.
//! The `post` of a stage with `parallel` or `matrix` runs once all of those have been left.

use std::cell::Cell;
use std::sync::Arc;

use bailey_syntax::ast::{Expr, ExprKind, Name};
use bailey_syntax::declarative::{Agent, AgentField, AgentKind, Input, Matrix, Stage, StageBody, When};
use itertools::Itertools;

use super::restart::{self, Skip};
use super::{Body, Inherited, Top, agent, described, environment, options, post, tools, when};
use crate::BuildResult;
use crate::error::{Error, Result, catch};
use crate::eval::{Closure, Scope};
use crate::runtime::{BranchBody, Context};
use crate::steps::{self, Arguments, job};
use crate::value::{Map, Value};

/// The points at which `when` may be tested.
#[derive(PartialEq)]
enum Moment {
    BeforeOptions,
    BeforeInput,
    BeforeAgent,
    OnAgent,
}

impl Moment {
    fn of(when: &When) -> Self {
        match when {
            When { before_options: true, .. } => Self::BeforeOptions,
            When { before_input: true, .. } => Self::BeforeInput,
            When { before_agent: true, .. } => Self::BeforeAgent,
            _ => Self::OnAgent,
        }
    }
}

/// Runs the pipeline's own stages. An option may have it do so again, and the last attempt counts.
pub fn of_pipeline(cx: &mut Context, stages: &[Stage], outer: &Inherited) -> Result<()> {
    {
        let status = &mut *cx.build.status.borrow_mut();
        (status.recipe.stages, status.unapproved) = <_>::default();
    }
    in_sequence(cx, stages, true, outer)
}

/// What skips later stages is an error that was thrown, not a bad result.
fn in_sequence(cx: &mut Context, stages: &[Stage], is_top: bool, outer: &Inherited) -> Result<()> {
    let mut ending = Ok(());
    for (place, stage) in stages.iter().enumerate() {
        let name = cx.eval_text(&stage.name, &outer.scope.lenient())?;
        let is_unstable = |cx: &Context| {
            outer.flags.skips_after_unstable
                && cx.build.status.borrow().result() == Some(BuildResult::Unstable)
        };
        let before_restart = if is_top { restart::catch_up(cx, place, &name)? } else { None };
        let why_not = match before_restart {
            None if ending.is_err() => Some(Skip::AfterFailure),
            None if is_unstable(cx) => Some(Skip::AfterUnstable),
            before_restart => before_restart,
        };
        let is_done = matches!(why_not, Some(Skip::BeforeRestart(_)));
        if is_top && !is_done {
            restart::note_outset(cx, &name, (stages, place), why_not.as_ref(), outer)?;
        }
        let outcome = cx.stage(&name, false, |cx| match &why_not {
            Some(why) if is_done => skip(cx, &name, stage, &why.reason(), &outer.scope),
            Some(why) => pass_over(cx, &name, stage, &why.reason(), outer),
            None if is_top => {
                run(cx, &name, stage, outer).and_then(|()| restart::require_question(cx, place))
            }
            None => run(cx, &name, stage, outer),
        });
        ending = ending.and(catch(outcome)?);
    }
    Ok(ending?)
}

/// Skips a stage that no earlier build has run in this one's place.
fn pass_over(cx: &mut Context, name: &str, stage: &Stage, reason: &str, outer: &Inherited) -> Result<()> {
    note_missed_input(cx, stage, outer)?;
    skip(cx, name, stage, reason, &outer.scope)
}

fn note_missed_input(cx: &mut Context, stage: &Stage, outer: &Inherited) -> Result<()> {
    if cx.build.status.borrow().unapproved.is_none() && outer.top.askers.are_in(cx, stage)? {
        cx.note_missing_approval("was never asked");
    }
    Ok(())
}

fn run(cx: &mut Context, name: &str, stage: &Stage, outer: &Inherited) -> Result<()> {
    let (scope, settings, top) = (&outer.scope, &stage.settings, &outer.top);
    // A stage's own flags do not reach the stages inside it.
    let flags = if cx.build.version < 2 { &outer.flags } else { &top.flags };
    let flags = flags.clone().with(cx, &settings.options, &top.arguments, scope)?;
    let outer = &Inherited { flags, ..outer.clone() };
    let has_branches = matches!(stage.body, StageBody::Parallel(_) | StageBody::Matrix(_));
    let is_post_last = has_branches && cx.build.version >= 2;

    let verdict = Cell::new(None);
    let gate = |cx: &mut Context, moment: Moment, rest: Body| {
        let Some(when) = stage.when.as_ref().filter(|when| Moment::of(when) == moment) else {
            return rest(cx);
        };
        // `retry` does not ask again.
        if verdict.get().is_none() || cx.build.version < 2 {
            verdict.set(Some(when::all(cx, &when.conditions, scope)?));
        }
        if verdict.get() == Some(true) {
            rest(cx)
        } else {
            pass_over(cx, name, stage, "when conditional", outer)
        }
    };
    let work: Body = &|cx| {
        environment::with(cx, &settings.environment, scope, &|cx| {
            if is_post_last {
                return run_body(cx, stage, outer);
            }
            tools::with(cx, settings, outer, &|cx, inherited| {
                let ending = catch(run_body(cx, stage, inherited))?;
                post::of_stage(cx, &settings.post, scope, ending)
            })
        })
    };
    let renewed = if has_branches { None } else { new_container(top) };
    let agent = settings.agent.as_ref().or(renewed.as_ref());
    let on_agent: Body = &|cx| agent::with(cx, agent, outer, &|cx| gate(cx, Moment::OnAgent, work));
    let after_input: Body =
        &|cx| with_input(cx, stage.input.as_ref(), outer, &|cx| gate(cx, Moment::BeforeAgent, on_agent));
    let in_options: Body =
        &|cx| options::wrap(cx, &settings.options, outer, &|cx| gate(cx, Moment::BeforeInput, after_input));
    let outcome = cx
        .nested(|cx| gate(cx, Moment::BeforeOptions, in_options))
        .map_err(|error| error.at(scope.source(), stage.span));
    if cx.may_have_missed_input() && !matches!(outcome, Err(Error::Halted)) {
        note_missed_input(cx, stage, outer)?;
    }
    if is_post_last && verdict.get() != Some(false) {
        return post::of_stage(cx, &settings.post, scope, catch(outcome)?);
    }
    outcome
}

/// With `newContainerPerStage`, the agent of a stage that names none: the pipeline's image, on the same node.
fn new_container(top: &Top) -> Option<Agent> {
    let agent = top.agent.as_ref().filter(|it| it.kind == AgentKind::Docker && top.flags.renews_container);
    let mut agent = agent?.clone();
    let value = Expr { kind: ExprKind::Bool(true), span: agent.span };
    agent.fields.push(AgentField { name: "reuseNode".into(), value, span: agent.span });
    Some(agent)
}

fn run_body(cx: &mut Context, stage: &Stage, outer: &Inherited) -> Result<()> {
    let branches = match &stage.body {
        StageBody::Steps(steps) => return cx.call(&Closure::from_code(steps, &outer.scope), &[]).map(drop),
        StageBody::Stages(stages) => return in_sequence(cx, stages, false, outer),
        StageBody::Parallel(stages) => {
            stages.iter().map(|stage| branch(cx, stage, outer)).collect::<Result<_>>()?
        }
        StageBody::Matrix(matrix) if !matrix.has_axes() => {
            return Err(Error::failure("The matrix has no axes. Add an `axes` section."));
        }
        StageBody::Matrix(matrix) => {
            (0..matrix.cells.len()).map(|index| cell(matrix, index, outer)).collect()
        }
    };
    cx.mark(&outer.scope, stage.span);
    cx.parallel(branches, stage.fail_fast || outer.flags.always_fails_fast).map(drop)
}

fn branch(cx: &mut Context, stage: &Arc<Stage>, outer: &Inherited) -> Result<(String, BranchBody)> {
    let (name, stage, outer) =
        (cx.eval_text(&stage.name, &outer.scope.lenient())?, stage.clone(), outer.clone());
    Ok((
        name.clone(),
        Box::new(move |cx| cx.stage(&name, true, |cx| run(cx, &name, &stage, &outer)).map(Value::from)),
    ))
}

fn cell(matrix: &Arc<Matrix>, index: usize, outer: &Inherited) -> (String, BranchBody) {
    let (name, matrix, outer) = (cell_name(&matrix.cells[index]), matrix.clone(), outer.clone());
    let label = name.clone();
    let body = move |cx: &mut Context| {
        let axes = matrix.cells[index].iter().cloned();
        cx.with_env(axes, |cx| cx.stage(&name, true, |cx| run(cx, &name, &matrix.cell, &outer)))
            .map(Value::from)
    };
    (label, Box::new(body))
}

fn cell_name(axes: &[(Name, Name)]) -> String {
    format!("Matrix - {}", axes.iter().map(|(axis, value)| format!("{axis} = '{value}'")).join(", "))
}

/// Marks the running stage as skipped, and lists the stages inside it as skipped too.
fn skip(cx: &mut Context, name: &str, stage: &Stage, reason: &str, scope: &Scope) -> Result<()> {
    cx.mark_skipped();
    cx.log(&format!("Stage \"{name}\" skipped due to {reason}"))?;
    let named = |cx: &mut Context, child: &Stage| cx.eval_text(&child.name, &scope.lenient());
    let skip_child = |cx: &mut Context, name: String, child: &Stage, is_parallel| {
        if is_parallel {
            cx.announce_branch(&name)?;
        }
        cx.stage(&name, is_parallel, |cx| skip(cx, &name, child, reason, scope))
    };
    match &stage.body {
        StageBody::Stages(stages) => {
            stages.iter().try_for_each(|it| named(cx, it).and_then(|name| skip_child(cx, name, it, false)))
        }
        StageBody::Parallel(stages) => {
            stages.iter().try_for_each(|it| named(cx, it).and_then(|name| skip_child(cx, name, it, true)))
        }
        StageBody::Matrix(matrix) if cx.build.version >= 2 => {
            matrix.cells.iter().try_for_each(|axes| skip_child(cx, cell_name(axes), &matrix.cell, true))
        }
        StageBody::Steps(_) | StageBody::Matrix(_) => Ok(()),
    }
}

/// The values that were entered become variables of the stage.
fn with_input(cx: &mut Context, input: Option<&Input>, outer: &Inherited, body: Body) -> Result<()> {
    let Some(input) = input else { return body(cx) };
    let (scope, arguments) = (&outer.scope, &outer.top.arguments);
    let fields = input
        .fields
        .iter()
        .map(|(name, value)| Ok((&**name, arguments.of_field(cx, value, scope)?)))
        .collect::<Result<Map>>()?;
    let parameters = input.parameters.iter().map(|directive| {
        let values = arguments.of_directive(cx, directive, scope)?;
        described(cx, directive, values, scope, job::parameter)
    });
    let parameters = parameters.collect::<Result<_>>()?;
    cx.mark(scope, input.span);
    let args = Arguments::bind(cx, "input", steps::INPUT, &[fields.into()])?;
    let values = steps::ask(cx, &args, parameters)?.entries();
    cx.with_env(values.iter().map(|(name, value)| (name.to_string(), value.to_string())), |cx| body(cx))
}
