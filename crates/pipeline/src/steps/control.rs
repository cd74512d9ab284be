//! Steps that print, fail, catch, repeat and wait.

use std::time::Duration;

use super::Kind::{Flag, List, Number, Text};
use super::{Arguments, Block, Description, Step, optional, required};
use crate::BuildResult;
use crate::error::{Error, Exception, Result, catch};
use crate::runtime::{Activity, Alarm, Context, Effect};
use crate::value::Value;

/// The bounds of the pause between two tries of `waitUntil`.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub const STEPS: &[Step] = &[
    Step {
        name: "echo",
        summary: "Writes a message to the log.",
        params: &[optional("message", Text)],
        block: Block::None,
        run: echo,
    },
    Step {
        name: "error",
        summary: "Fails with a message.",
        params: &[optional("message", Text)],
        block: Block::None,
        run: |_, args| Err(Error::failure(args.text("message"))),
    },
    Step {
        name: "unstable",
        summary: "Marks the stage and the build as unstable, and carries on.",
        params: &[required("message", Text)],
        block: Block::None,
        run: unstable,
    },
    Step {
        name: "catchError",
        summary: "Catches a failure of its block, and sets the results of the build and the stage.",
        params: &[
            optional("message", Text),
            optional("buildResult", Text),
            optional("stageResult", Text),
            optional("catchInterruptions", Flag),
        ],
        block: Block::Required,
        run: |cx, args| {
            let build = result_in(args, "buildResult", BuildResult::Failure)?;
            catch_error(cx, args, build, result_in(args, "stageResult", BuildResult::Success)?)
        },
    },
    Step {
        name: "warnError",
        summary: "Catches a failure of its block, and marks the stage and the build as unstable.",
        params: &[required("message", Text), optional("catchInterruptions", Flag)],
        block: Block::Required,
        run: |cx, args| {
            warning(args)?;
            catch_error(cx, args, BuildResult::Unstable, BuildResult::Unstable)
        },
    },
    Step {
        name: "retry",
        summary: "Runs its block until it succeeds, at most `count` times. With `conditions`, only if a node is lost.",
        params: &[required("count", Number), optional("conditions", List)],
        block: Block::Required,
        run: retry,
    },
    Step {
        name: "timeout",
        summary: "Aborts its block after a time, in minutes by default; with `activity`, after the block is that long silent.",
        params: &[required("time", Number), optional("unit", Text), optional("activity", Flag)],
        block: Block::Required,
        run: timeout,
    },
    Step {
        name: "sleep",
        summary: "Waits for a time, in seconds by default.",
        params: &[required("time", Number), optional("unit", Text)],
        block: Block::None,
        run: |cx, args| {
            let time = duration(args, "SECONDS")?;
            cx.log(&format!("Sleeping for {}", spoken(time)))?;
            sleep(cx, time).map(Value::from)
        },
    },
    Step {
        name: "waitUntil",
        summary: "Runs its block, with growing pauses, until it gives true.",
        params: &[optional("initialRecurrencePeriod", Number), optional("quiet", Flag)],
        block: Block::Required,
        run: wait_until,
    },
];

fn echo(cx: &mut Context, args: &Arguments) -> Result<Value> {
    cx.log(args.optional_text("message").as_deref().unwrap_or("null")).map(Value::from)
}

fn warning(args: &Arguments) -> Result<String> {
    args.filled_text("message").ok_or_else(|| Error::argument("A non-empty message is required"))
}

fn unstable(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let message = warning(args)?;
    cx.worsen_stage(BuildResult::Unstable);
    cx.worsen_build(BuildResult::Unstable, Some(&message));
    cx.log(&format!("WARNING: {message}")).map(Value::from)
}

/// Null, like SUCCESS, leaves the result as it is.
fn result_in(args: &Arguments, name: &str, default: BuildResult) -> Result<BuildResult> {
    let Some(text) = args.optional_text(name) else {
        return Ok(if args.is_null(name) { BuildResult::Success } else { default });
    };
    text.parse().map_err(|_| {
        Error::argument(format!(
            "{name} is invalid: {text}. Use SUCCESS, UNSTABLE, FAILURE, NOT_BUILT or ABORTED"
        ))
    })
}

fn catch_error(cx: &mut Context, args: &Arguments, build: BuildResult, stage: BuildResult) -> Result<Value> {
    let Err(exception) = catch(args.run_block(cx))? else { return Ok(Value::Null) };
    if exception.is_pressing.get() && !args.flag_or("catchInterruptions", true) {
        return Err(exception.into());
    }
    let message = args.filled_text("message");
    if let Some(message) = &message {
        cx.log(&format!("ERROR: {message}"))?;
    }
    cx.report(&exception)?;
    let (build, stage) =
        if exception.is_interruption() { (exception.result, exception.result) } else { (build, stage) };
    if build != BuildResult::Success {
        cx.worsen_build_by(&exception, build, &message.unwrap_or_else(|| exception.summary()));
    }
    cx.worsen_stage(stage);
    Ok(Value::Null)
}

fn retry(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (conditions, mut after_node_loss) = (args.list("conditions"), false);
    for condition in &conditions {
        let condition = Description::of(condition, "a condition such as agent()")?;
        match condition.name.as_str() {
            "agent" | "kubernetesAgent" => after_node_loss = true,
            // Every step here resumes after a restart, so none fails for that reason.
            "nonresumable" => {}
            _ => return Err(condition.unsupported("a condition of retry")),
        }
    }
    let is_worth_it =
        |exception: &Exception| conditions.is_empty() || (after_node_loss && exception.is_node_loss());
    cx.retrying(args.number("count").unwrap_or(1), is_worth_it, |cx| args.run_block(cx))
}

impl Context<'_> {
    /// Runs `body` up to `count` times. An abort, or a time-out from further out, is never retried.
    pub fn retrying<T>(
        &mut self,
        count: i64,
        is_worth_it: impl Fn(&Exception) -> bool,
        body: impl Fn(&mut Context) -> Result<T>,
    ) -> Result<T> {
        for _ in 1..count {
            match catch(body(self))? {
                Err(exception) if !exception.is_pressing.get() && is_worth_it(&exception) => {
                    self.report(&exception)?;
                    self.build.status.borrow_mut().blame.forgive();
                    self.log("Retrying")?;
                }
                outcome => return Ok(outcome?),
            }
        }
        body(self)
    }
}

/// A block that is still running a while after its time-out, having caught it, is interrupted once more.
fn timeout(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let (time, grace) = (duration(args, "MINUTES")?, cx.build.inputs.limits.timeout_grace);
    let activity = args.flag("activity").then(|| cx.lasting::<Activity>());
    cx.log(&match activity {
        Some(_) => format!("Timeout set to expire after {} without activity", spoken(time)),
        None => format!("Timeout set to expire in {}", spoken(time)),
    })?;
    let watch = |extra: Duration| {
        let activity = activity.clone();
        move |effect: Effect| async move {
            match activity {
                Some(activity) => {
                    // It would start afresh after each stop, so to the host it is always due.
                    let _timer = effect.timers.set(effect.began);
                    activity.silence(time).await;
                    activity.silence(extra).await;
                }
                None => effect.sleep(time.saturating_add(extra)).await,
            }
            Ok("Timeout has been exceeded".to_owned())
        }
    };
    let timed = |cx: &mut Context| {
        cx.with_alarm(Alarm::Timeout, watch(Duration::ZERO), |cx| match activity.clone() {
            Some(activity) => cx.heard_by(activity, |cx| args.run_block(cx)),
            None => args.run_block(cx),
        })
    };
    if cx.build.version < 2 { timed(cx) } else { cx.with_alarm(Alarm::Timeout, watch(grace), timed) }
}

fn sleep(cx: &mut Context, time: Duration) -> Result<()> {
    cx.effect("sleep", |effect| async move {
        effect.sleep(time).await;
        Ok(())
    })
}

fn wait_until(cx: &mut Context, args: &Arguments) -> Result<Value> {
    let first =
        Duration::from_millis(args.number("initialRecurrencePeriod").unwrap_or(0).max(0).unsigned_abs());
    let mut pause = first.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    loop {
        let answer = args.run_block(cx)?;
        if !matches!(answer, Value::Bool(_)) && cx.build.version >= 2 {
            let message = format!("The block of waitUntil must give true or false, not {answer}");
            return Err(Error::new("ClassCastException", message));
        }
        if answer.is_true() {
            return Ok(Value::Null);
        }
        if !args.flag("quiet") {
            cx.log(&format!("Will try again after {}", spoken(pause)))?;
        }
        sleep(cx, pause)?;
        pause = (pause + pause / 5).min(LONGEST_PAUSE);
    }
}

fn duration(args: &Arguments, default_unit: &str) -> Result<Duration> {
    let time = args.number("time").unwrap_or_default().max(0).unsigned_abs();
    let seconds = |each: u64| Duration::from_secs(time.saturating_mul(each));
    Ok(match args.optional_text("unit").as_deref().unwrap_or(default_unit).to_uppercase().as_str() {
        "NANOSECONDS" => Duration::from_nanos(time),
        "MICROSECONDS" => Duration::from_micros(time),
        "MILLISECONDS" => Duration::from_millis(time),
        "SECONDS" => seconds(1),
        "MINUTES" => seconds(60),
        "HOURS" => seconds(3600),
        "DAYS" => seconds(86_400),
        other => {
            return Err(Error::argument(format!(
                "{other} is no unit; use MILLISECONDS, SECONDS, MINUTES, HOURS or DAYS"
            )));
        }
    })
}

/// A length of time as Jenkins words it.
pub fn spoken(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        seconds @ ..60 => format!("{seconds} sec"),
        seconds @ ..600 => format!("{} min {} sec", seconds / 60, seconds % 60),
        seconds @ ..3600 => format!("{} min", seconds / 60),
        seconds => format!("{} hr {} min", seconds / 3600, seconds / 60 % 60),
    }
}
