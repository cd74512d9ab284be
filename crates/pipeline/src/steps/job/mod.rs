//! What a Jenkinsfile says about its job: parameters, triggers, retention and concurrency.

mod parameters;

pub use self::parameters::{PARAMETER, VALUE, parameter, parameters, values, written};
use super::Kind::{Any, Flag, List, Number, Text};
use super::{Block, Description, Param, Step, optional, pace, required};
use crate::error::{Error, Result};
use crate::host::{Concurrency, JobProperties, Retention, Trigger};
use crate::runtime::Context;
use crate::value::Value;

pub const STEPS: &[Step] = &[Step {
    name: "properties",
    summary: "Sets the job's parameters, triggers, retention and concurrency.",
    params: &[required("properties", List)],
    block: Block::None,
    run: |cx, args| {
        let mut job = JobProperties::default();
        for property in args.list("properties") {
            add_property(cx, &mut job, &Description::of(&property, "a job property")?)?;
        }
        apply(cx, job).map(Value::from)
    },
}];

const BUILD_DISCARDER: &[Param] = &[required("strategy", Any)];
const CONCURRENCY: &[Param] = &[optional("abortPrevious", Flag)];
const COPIERS: &[Param] = &[required("projectNames", Text)];
const MAX_COPIERS_BYTES: usize = 64 << 10;
const STASHES: &[Param] = &[optional("buildCount", Number)];
const MAX_PRESERVED: i64 = 50;
const CRON: &[Param] = &[required("spec", Text)];
const POLL_SCM: &[Param] = &[required("scmpoll_spec", Text), optional("ignorePostCommitHooks", Flag)];
const UPSTREAM: &[Param] = &[required("upstreamProjects", Text), optional("threshold", Text)];

/// The job properties that can be `options`.
pub const PROPERTIES: &[(&str, &[Param])] = &[
    ("buildDiscarder", BUILD_DISCARDER),
    ("copyArtifactPermission", COPIERS),
    ("disableConcurrentBuilds", CONCURRENCY),
    ("disableResume", &[]),
    ("overrideIndexTriggers", pace::INDEX_TRIGGERS),
    ("preserveStashes", STASHES),
    ("quietPeriod", pace::QUIET_PERIOD),
    ("rateLimitBuilds", pace::RATE_LIMIT),
];

pub const TRIGGERS: &[(&str, &[Param])] = &[
    ("bitbucketPush", &[]),
    ("cron", CRON),
    ("githubPush", &[]),
    ("pollSCM", POLL_SCM),
    ("upstream", UPSTREAM),
];

/// Job properties that are accepted and have no effect.
pub const IGNORED_PROPERTIES: &[&str] = &[
    "durabilityHint",
    "gitLabConnection",
    "GitLabConnectionProperty",
    "githubProjectProperty",
    "GithubProjectProperty",
    "RebuildSettings",
];

pub const LOG_ROTATOR: &[Param] = &[
    optional("numToKeepStr", Text),
    optional("daysToKeepStr", Text),
    optional("artifactNumToKeepStr", Text),
    optional("artifactDaysToKeepStr", Text),
    optional("removeLastBuild", Flag),
];

/// Tells the host, and lets the parameters into the build.
pub fn apply(cx: &mut Context, mut job: JobProperties) -> Result<()> {
    cx.declare_parameters(&job.parameters)?;
    job.parameters =
        job.parameters.into_iter().map(|parameter| parameters::without_secrets(cx, parameter)).collect();
    if job.disables_resume && cx.build.is_resuming() && cx.build.version >= 2 {
        return Err(cx.build.fail("The controller restarted, and this pipeline disables resuming.".into()));
    }
    cx.build.status.borrow_mut().recipe.preserved_stashes = Some(job.preserved_stashes);
    cx.effect(
        "properties",
        |effect| async move { effect.host.job.set_properties(job, effect.console()).await },
    )
}

pub fn add_property(cx: &mut Context, job: &mut JobProperties, property: &Description) -> Result<()> {
    match property.name.as_str() {
        "parameters" | "ParametersDefinitionProperty" => {
            let list = property
                .arguments(cx, &[required("parameterDefinitions", List)])?
                .list("parameterDefinitions");
            job.parameters = parameters(cx, &list)?;
        }
        "pipelineTriggers" | "PipelineTriggersJobProperty" => {
            for item in property.arguments(cx, &[required("triggers", List)])?.list("triggers") {
                job.triggers.push(trigger(cx, &Description::of(&item, "a trigger")?)?);
            }
        }
        "buildDiscarder" | "BuildDiscarderProperty" => {
            let strategy = property.arguments(cx, BUILD_DISCARDER)?.get("strategy").into();
            let rotator = Description::of(&strategy, "logRotator(...)")?.arguments(cx, LOG_ROTATOR)?;
            // As in Jenkins, what is not a number sets no limit.
            let limit = |name, least| rotator.text(name).trim().parse().ok().filter(|limit| *limit >= least);
            job.retention = Retention {
                builds: limit("numToKeepStr", 1),
                days: limit("daysToKeepStr", 1),
                artifact_builds: limit("artifactNumToKeepStr", 0),
                artifact_days: limit("artifactDaysToKeepStr", 0),
                remove_last_build: rotator.flag("removeLastBuild"),
            };
        }
        "disableConcurrentBuilds" | "DisableConcurrentBuildsJobProperty" => {
            let aborts = property.arguments(cx, CONCURRENCY)?.flag("abortPrevious");
            job.concurrency = if aborts { Concurrency::AbortPrevious } else { Concurrency::Queue };
        }
        "copyArtifactPermission" | "CopyArtifactPermissionProperty" => {
            let names = property.arguments(cx, COPIERS)?.text("projectNames");
            if names.len() > MAX_COPIERS_BYTES {
                return Err(Error::argument(
                    "copyArtifactPermission is over the limit of 64 KiB. Use wildcards",
                ));
            }
            job.copiers = cx
                .mask(&names)
                .split(',')
                .map(str::trim)
                .filter(|it| !it.is_empty())
                .map(Into::into)
                .collect();
        }
        "preserveStashes" | "PreserveStashesJobProperty" => {
            let count = property.arguments(cx, STASHES)?.number("buildCount").unwrap_or(1);
            if !(1..=MAX_PRESERVED).contains(&count) {
                return Err(Error::argument(format!("buildCount must be between 1 and {MAX_PRESERVED}")));
            }
            job.preserved_stashes = count as usize;
        }
        name if IGNORED_PROPERTIES.contains(&name) => {}
        _ if pace::add(cx, job, property)? => {}
        _ => return Err(property.unsupported("a job property")),
    }
    Ok(())
}

pub fn trigger(cx: &mut Context, description: &Description) -> Result<Trigger> {
    Ok(match description.name.as_str() {
        "cron" | "TimerTrigger" => Trigger::Cron(description.arguments(cx, CRON)?.text("spec")),
        "pollSCM" | "SCMTrigger" => {
            let args = description.arguments(cx, POLL_SCM)?;
            let kind = if args.flag("ignorePostCommitHooks") {
                Trigger::PollScmWithoutHooks
            } else {
                Trigger::PollScm
            };
            kind(args.text("scmpoll_spec"))
        }
        "upstream" => {
            let args = description.arguments(cx, UPSTREAM)?;
            Trigger::upstream(&args.text("upstreamProjects"), args.optional_text("threshold").as_deref())
        }
        "githubPush" | "bitbucketPush" | "GitHubPushTrigger" => Trigger::Push,
        _ => return Err(description.unsupported("a trigger")),
    })
}
