//! Steps that involve people or other builds.

use std::time::Duration;

use bailey_record::Question;

use super::Kind::{Flag, List, Number, Text};
use super::{Arguments, Block, Param, Step, ignored, job, optional, question, required};
use crate::BuildResult;
use crate::error::{Error, Result};
use crate::globals::OtherBuild;
use crate::host::{BuildRequest, Downstream, InputAnswer, InputRequest, Parameter, ParameterKind};
use crate::runtime::{Context, Effect, Held, parameter_value};
use crate::value::{Map, Value};

pub const INPUT: &[Param] = &[
    optional("message", Text),
    optional("id", Text),
    optional("ok", Text),
    optional("submitter", Text),
    optional("submitterParameter", Text),
    optional("parameters", List),
    ignored("cancel"),
];

pub const STEPS: &[Step] = &[
    Step {
        name: "input",
        summary: "Waits for a person to approve, and gives the values that they entered.",
        params: INPUT,
        block: Block::None,
        run: input,
    },
    Step {
        name: "build",
        summary: "Starts a build of another pipeline, and by default waits for it and takes on its failure.",
        params: &[
            required("job", Text),
            optional("parameters", List),
            optional("wait", Flag),
            optional("propagate", Flag),
            optional("waitForStart", Flag),
            optional("quietPeriod", Number),
        ],
        block: Block::None,
        run: build,
    },
    Step {
        name: "milestone",
        summary: "Stops this build if a newer one has come this far, and older ones that have not.",
        params: &[optional("ordinal", Number), ignored("label"), optional("unsafe", Flag)],
        block: Block::None,
        run: milestone,
    },
];

fn input(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let parameters = job::parameters(cx, &args.list("parameters"))?;
    let values = ask(cx, args, parameters)?;
    Ok(match values.entries().as_slice() {
        [] => Value::Null,
        [(_, only)] => only.clone(),
        _ => values.into(),
    })
}

/// Asks a person, and gives the values by name. A refusal is thrown as an abort.
pub fn ask(cx: &mut Context, args: &Arguments, parameters: Vec<Parameter>) -> Result<Map> {
    args.keep();
    let id = cx.host_id();
    let message =
        args.optional_text("message").unwrap_or_else(|| "Pipeline has paused and needs your input".into());
    let wanted_name = args.optional_text("id").map(|name| cx.mask(&name));
    let request = InputRequest {
        name: unique_input_name(cx, wanted_name, &id),
        message: message.clone(),
        ok: args.filled_text("ok"),
        submitters: args
            .text("submitter")
            .split(',')
            .map(str::trim)
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect(),
        parameters: parameters.clone(),
    };
    if let Some(written) = args.filled_text("submitter").filter(|_| request.submitters.is_empty()) {
        return Err(Error::argument(format!(
            "The submitter '{written}' names nobody. Name a user or a group"
        )));
    }
    cx.log(&format!("Input requested ({}): {message}", request.name))?;
    let request = question::masked(request, |text| cx.mask(text));
    let work = |effect: Effect| {
        let (id, request) = (id.clone(), request.clone());
        async move { effect.host.people.input(&id, request).await }
    };
    let is_password = |parameter: &Parameter| parameter.kind == ParameterKind::Password;
    let answer: Result<InputAnswer> =
        cx.awaiting(Held::Input(id.clone()), |cx| match parameters.iter().any(is_password) {
            true => cx.secret_effect("input", work),
            false => cx.effect("input", work),
        });
    cx.build.status.borrow_mut().recipe.stages.last_mut().into_iter().for_each(|it| it.has_asked = true);
    match answer {
        Ok(InputAnswer { proceed: true, .. }) => cx.note_approval(),
        _ => cx.note_missing_approval("was not approved"),
    }
    let answer = answer?;
    let question =
        Question { id: request.name.clone(), message: request.message.chars().take(1000).collect() };
    cx.build.update_record(|record| record.set_question(id.parse().unwrap_or_default(), &question))?;
    if !answer.proceed {
        return Err(Error::interruption(BuildResult::Aborted, &format!("Rejected by {}", answer.submitter)));
    }
    cx.log(&format!("Approved by {}", answer.submitter))?;

    let (given, values) = (question::meant(&parameters, &request.parameters, &answer.values), Map::default());
    for parameter in &parameters {
        let value = parameter_value(parameter, given.get(&parameter.name));
        if is_password(parameter) {
            cx.add_secret(&value.to_string());
        }
        values.insert(&parameter.name, value);
    }
    if let Some(name) = args.filled_text("submitterParameter") {
        values.insert(name, answer.submitter);
    }
    Ok(values)
}

/// Answers stay on the Build, so an input that is asked again needs a name that has none yet.
fn unique_input_name(cx: &mut Context, wanted: Option<String>, id: &str) -> String {
    let names = &mut cx.build.status.borrow_mut().input_names;
    let mut name =
        wanted.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("input-{}", names.len() + 1));
    while !names.insert(name.clone()) {
        name = format!("{name}-{id}");
    }
    name
}

fn build(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (parameters, secret_parameters) = job::values(cx, &args.list("parameters"))?;
    let (job, waits_for_start) = (args.text("job"), args.flag("waitForStart"));
    let request = BuildRequest {
        pipeline: job.clone(),
        parameters,
        secret_parameters,
        wait: args.flag_or("wait", true) && !waits_for_start,
        wait_for_start: waits_for_start,
        quiet_period: args.number("quietPeriod").and_then(|it| it.try_into().ok()).map(Duration::from_secs),
    };
    cx.log(&format!("Scheduling project: {job}"))?;

    let id = cx.host_id();
    let downstream: Downstream = cx.awaiting(Held::Downstream(id.clone()), |cx| {
        cx.effect(
            "build",
            |effect| async move { effect.host.builds.build(&id, request, effect.console()).await },
        )
    })?;
    if let Some(result) = downstream.result() {
        let summary = format!("Build {job} #{} completed with status {result}", downstream.number);
        if result != BuildResult::Success && args.flag_or("propagate", true) {
            cx.worsen_stage(result);
            return Err(Error::passing_interruption(
                result,
                &format!("{summary} (propagate: false to ignore)"),
            ));
        }
        cx.log(&summary)?;
    } else if !waits_for_start {
        return Ok(Value::Null);
    }
    Ok(Value::native(OtherBuild::new(&job, downstream)))
}

fn milestone(cx: &mut Context, args: &Arguments) -> Result<Value> {
    if cx.build.status.borrow().is_forked() && !args.flag("unsafe") && cx.build.version >= 2 {
        return Err(Error::failure("A milestone cannot be inside parallel. Move it, or add unsafe: true"));
    }
    let last = cx.build.status.borrow().last_milestone;
    let ordinal = args.number("ordinal").unwrap_or_else(|| last.map_or(0, |last| last.saturating_add(1)));
    if let Some(last) = last.filter(|last| *last >= ordinal) {
        return Err(Error::failure(format!("Invalid ordinal {ordinal}, as the previous one was {last}")));
    }
    cx.build.status.borrow_mut().last_milestone = Some(ordinal);
    cx.log(&format!("Trying to pass milestone {ordinal}"))?;
    match cx.effect("milestone", |effect| async move { effect.host.job.milestone(ordinal).await })? {
        Some(newer) => {
            Err(Error::interruption(BuildResult::NotBuilt, &format!("Superseded by build #{newer}")))
        }
        None => Ok(Value::Null),
    }
}
