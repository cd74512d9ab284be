//! `currentBuild`, and the other builds that a Jenkinsfile can see.

use std::cell::RefCell;
use std::rc::Rc;

use super::causes::build_causes;
use super::changes::{change_sets, change_sets_of};
use super::kept::BuildId;
use super::raw_build::RawBuild;
use crate::BuildResult::{self, Failure, NotBuilt, Success};
use crate::builtins::Args;
use crate::error::{Error, Result};
use crate::host::{Downstream, ResultFilter, Selector};
use crate::runtime::Context;
use crate::steps::spoken;
use crate::value::{Native, Value};
use crate::{Cause, Outcome};

const CLASS: &str = "RunWrapper";
const MAX_UPSTREAM_BUILDS: usize = 100;

/// The properties that lead to the latest earlier build of some kind.
const EARLIER: &[(&str, ResultFilter)] = &[
    ("previousBuild", |_| true),
    ("previousBuildInProgress", |result| result.is_none()),
    ("previousBuiltBuild", |result| result.is_some_and(|result| result != NotBuilt)),
    ("previousCompletedBuild", |result| result.is_some()),
    ("previousFailedBuild", |result| result == Some(Failure)),
    ("previousNotFailedBuild", |result| result != Some(Failure)),
    ("previousSuccessfulBuild", |result| result == Some(Success)),
];

pub struct CurrentBuild;

/// An earlier build, or one that `build` started.
pub struct OtherBuild {
    /// Its job's full name.
    job: String,
    /// As it was last seen.
    build: RefCell<Downstream>,
}

impl CurrentBuild {
    /// The build as others see it.
    fn summary(cx: &Context) -> Rc<OtherBuild> {
        let (BuildId { job, number }, status) = (BuildId::own(cx), cx.build.status.borrow());
        let outcome = Outcome {
            result: status.result().unwrap_or_default(),
            reason: None,
            display_name: status.display_name.clone(),
            description: status.description.clone(),
        };
        let build = Downstream {
            number,
            url: cx.build.inputs.env.get("BUILD_URL").cloned(),
            outcome: Some(outcome),
            started: Some(cx.build.started),
            ..Downstream::default()
        };
        Rc::new(OtherBuild::new(&job, build))
    }
}

/// The result of the latest earlier build that has ended.
pub fn previous_result(cx: &mut Context) -> Result<Option<BuildResult>> {
    let previous = CurrentBuild::summary(cx).earlier(cx, |result| result.is_some())?;
    Ok(previous.and_then(|build| build.result()))
}

impl Native for CurrentBuild {
    fn class_name(&self) -> &str {
        CLASS
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        Self::summary(cx).call(cx, args)
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        Some(Ok(match name {
            "result" => cx.build.status.borrow().result().map(|result| result.to_string()).into(),
            "inProgress" => true.into(),
            "rawBuild" => Value::native(RawBuild { id: BuildId::own(cx), wrapper: Value::Native(self) }),
            "changeSets" => return Some(change_sets(cx)),
            _ => return Self::summary(cx).property(cx, name),
        }))
    }

    fn set_property(self: Rc<Self>, cx: &mut Context, name: &str, value: &Value) -> Option<Result<()>> {
        let text = (!value.is_null()).then(|| value.to_string());
        if let ("result", Some(result)) = (name, &text) {
            cx.set_result(BuildResult::from_name(result));
            return Some(Ok(()));
        }
        let status = &mut *cx.build.status.borrow_mut();
        match (name, text) {
            ("result", None) if cx.build.version < 2 => {}
            ("result", None) => {
                let message = "currentBuild.result cannot be set to null; a result can only get worse";
                return Some(Err(Error::new("NullPointerException", message)));
            }
            ("displayName", text) => status.display_name = text,
            ("description", text) => status.description = text,
            _ => return None,
        }
        Some(Ok(()))
    }
}

impl OtherBuild {
    /// `job` serves if the host has not named it.
    pub fn new(job: &str, build: Downstream) -> Self {
        Self { job: build.job.clone().unwrap_or_else(|| job.into()), build: RefCell::new(build) }
    }

    fn number(&self) -> i64 {
        self.build.borrow().number
    }

    fn id(&self) -> BuildId {
        BuildId { job: self.job.clone(), number: self.number() }
    }

    /// The build that started it, the one that started that, and so on, as far as they are kept.
    fn upstream(&self, cx: &mut Context) -> Result<Value> {
        let (mut builds, mut causes) = (Vec::new(), self.id().causes(cx)?);
        causes.reverse();
        while let Some(cause) = causes.pop().filter(|_| builds.len() < MAX_UPSTREAM_BUILDS) {
            let (Cause::Upstream { pipeline, number } | Cause::BuildStep { pipeline, number }) = cause else {
                continue;
            };
            let of_job = Self::new(&pipeline, Downstream::default());
            if let Some(build) = of_job.find(cx, Selector::Numbered(number))? {
                let build = Self::new(&pipeline, build);
                causes.extend(build.id().causes(cx)?.into_iter().rev());
                builds.push(Value::native(build));
            }
        }
        Ok(builds.into())
    }

    /// Asks the host for a build of the same job.
    fn find(&self, cx: &mut Context, selector: Selector) -> Result<Option<Downstream>> {
        if cx.build.version < 2 {
            return Ok(None);
        }
        let job = self.job.clone();
        cx.effect("otherBuild", |effect| async move { effect.host.builds.find_build(&job, selector).await })
    }

    /// The build as it is now.
    fn latest(&self, cx: &mut Context) -> Result<Downstream> {
        let has_ended = self.build.borrow().outcome.is_some();
        if !has_ended && let Some(build) = self.find(cx, Selector::Numbered(self.number()))? {
            self.build.replace(build);
        }
        Ok(self.build.borrow().clone())
    }

    fn earlier(&self, cx: &mut Context, is_wanted: ResultFilter) -> Result<Option<Downstream>> {
        let found = self.find(cx, Selector::Before(self.number(), is_wanted))?;
        // History may have dropped the build that this one was told of at its start.
        let is_own_job = self.job == CurrentBuild::summary(cx).job;
        let told = (cx.build.inputs.previous_build)
            .filter(|told| is_own_job && told.number < self.number() && is_wanted(Some(told.result)));
        Ok(found.or(told.map(|told| Downstream {
            number: told.number,
            outcome: Some(Outcome { result: told.result, ..Outcome::default() }),
            ..Downstream::default()
        })))
    }

    fn sibling(&self, build: Option<Downstream>) -> Value {
        build.map(|build| Value::native(Self::new(&self.job, build))).into()
    }

    /// `None` if there is no such property.
    fn read(&self, cx: &mut Context, name: &str) -> Result<Option<Value>> {
        if let Some((_, is_wanted)) = EARLIER.iter().find(|(known, _)| *known == name) {
            return Ok(Some(self.sibling(self.earlier(cx, *is_wanted)?)));
        }
        let number = self.number();
        let display_name =
            |build: Downstream| build.outcome.and_then(|it| it.display_name).unwrap_or(format!("#{number}"));
        Ok(Some(match name {
            "number" => number.into(),
            "id" => number.to_string().into(),
            "externalizableId" => format!("{}#{number}", self.job).into(),
            "projectName" => self.job.rsplit('/').next().into(),
            "fullProjectName" => (&self.job).into(),
            "absoluteUrl" => self.build.borrow().url.as_ref().into(),
            "nextBuild" => self.sibling(self.find(cx, Selector::After(number))?),
            "upstreamBuilds" => self.upstream(cx)?,
            "buildCauses" => build_causes(&self.id().causes(cx)?, None),
            "buildVariables" => self.id().variables(cx)?,
            "changeSets" => change_sets_of(self.id().changes(cx)?),
            "inProgress" => self.latest(cx)?.outcome.is_none().into(),
            "result" => self.latest(cx)?.result().map(|result| result.to_string()).into(),
            "currentResult" => self.latest(cx)?.result().unwrap_or_default().to_string().into(),
            "displayName" => display_name(self.latest(cx)?).into(),
            "fullDisplayName" => {
                let job = self.job.replace('/', " » ").replace("%2F", "/");
                format!("{job} {}", display_name(self.latest(cx)?)).into()
            }
            "description" => self.latest(cx)?.outcome.and_then(|outcome| outcome.description).into(),
            "startTimeInMillis" | "timeInMillis" => {
                Value::long(self.latest(cx)?.started.map_or(0, |time| time.as_millisecond()))
            }
            "duration" | "durationString" => {
                let Downstream { started, finished, .. } = self.latest(cx)?;
                let end = finished.map_or_else(|| cx.now(), Ok)?;
                let time = end.duration_since(started.unwrap_or(end)).unsigned_abs();
                match (name, finished) {
                    ("duration", _) => Value::long(time.as_millis() as i64),
                    (_, Some(_)) => spoken(time).into(),
                    (_, None) => format!("{} and counting", spoken(time)).into(),
                }
            }
            _ => return Ok(None),
        }))
    }
}

impl Native for OtherBuild {
    fn class_name(&self) -> &str {
        CLASS
    }

    fn call(self: Rc<Self>, cx: &mut Context, args: Args) -> Option<Result<Value>> {
        if let ("getBuildCauses", [Value::Str(class)]) = (args.name, args.values) {
            return Some(self.id().causes(cx).map(|causes| build_causes(&causes, Some(class))));
        }
        let holds = match args.name {
            "resultIsBetterOrEqualTo" => BuildResult::le,
            "resultIsWorseOrEqualTo" => BuildResult::ge,
            _ => return None,
        };
        let other = BuildResult::from_name(&args.values.first()?.to_string());
        Some(self.latest(cx).map(|build| holds(&build.result().unwrap_or_default(), &other).into()))
    }

    fn property(self: Rc<Self>, cx: &mut Context, name: &str) -> Option<Result<Value>> {
        if name == "rawBuild" {
            return Some(Ok(Value::native(RawBuild { id: self.id(), wrapper: Value::Native(self) })));
        }
        self.read(cx, name).transpose()
    }
}
