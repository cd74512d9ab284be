//! Between the interpreter's types, which know nothing of Kubernetes, and the resources'.

use bailey_api as api;
use bailey_pipeline as engine;
use bailey_record::Change;
use bailey_syntax::DeclaredTrigger;

use crate::source::Checkout;

/// Defines a function each way between two enums with the same variants.
macro_rules! twins {
    ($to_api:ident, $to_engine:ident, $name:ident { $($variant:ident),* }) => {
        pub fn $to_api(value: engine::$name) -> api::$name {
            match value { $(engine::$name::$variant => api::$name::$variant),* }
        }

        pub fn $to_engine(value: api::$name) -> engine::$name {
            match value { $(api::$name::$variant => engine::$name::$variant),* }
        }
    };
}

twins!(api_result, engine_result, BuildResult { Success, Unstable, Failure, NotBuilt, Aborted });
twins!(api_kind, engine_kind, ParameterKind { String, Text, Boolean, Choice, Password });

/// A password's default stays out, since everyone in the team reads a status.
pub fn api_parameter(
    engine::Parameter { name, kind, default, choices, description }: engine::Parameter,
) -> api::Parameter {
    let default = default.filter(|_| kind != engine::ParameterKind::Password);
    api::Parameter { name, kind: api_kind(kind), default, choices, description }
}

pub fn engine_parameter(
    api::Parameter { name, kind, default, choices, description }: api::Parameter,
) -> engine::Parameter {
    engine::Parameter { name, kind: engine_kind(kind), default, choices, description }
}

pub fn retention(discarder: engine::Discarder) -> Option<api::Retention> {
    let engine::Discarder { builds, days, artifact_builds, artifact_days, remove_last_build } = discarder;
    Some(api::Retention { builds, days, artifact_builds, artifact_days, remove_last_build })
        .filter(|retention| *retention != api::Retention::default())
}

/// Several schedules of one kind become the lines of one.
pub fn triggers(declared: impl IntoIterator<Item = engine::Trigger>) -> api::Triggers {
    let add_line = |schedule: &mut Option<String>, line: String| {
        schedule.get_or_insert_default().push_str(&(line + "\n"))
    };
    let mut triggers = api::Triggers::default();
    for trigger in declared {
        match trigger {
            engine::Trigger::Cron(line) => add_line(&mut triggers.cron, line),
            engine::Trigger::PollScm(line) => add_line(&mut triggers.poll_scm, line),
            engine::Trigger::Push => triggers.push = true,
            engine::Trigger::Upstream { pipelines, threshold } => {
                triggers.upstream = Some(api::Upstream { pipelines, threshold: Some(api_result(threshold)) });
            }
        }
    }
    triggers
}

/// A trigger that was read from a Jenkinsfile's text, as running it would give it.
pub fn engine_trigger(trigger: DeclaredTrigger) -> engine::Trigger {
    match trigger {
        DeclaredTrigger::Cron(line) => engine::Trigger::Cron(line),
        DeclaredTrigger::PollScm(line) => engine::Trigger::PollScm(line),
        DeclaredTrigger::Push => engine::Trigger::Push,
        DeclaredTrigger::Upstream { projects, threshold } => engine::Trigger::Upstream {
            pipelines: projects.split(',').map(|name| name.trim().into()).collect(),
            threshold: threshold.and_then(|name| name.parse().ok()).unwrap_or_default(),
        },
    }
}

pub fn engine_scm(checkout: &Checkout, changes: Vec<Change>) -> engine::Scm {
    engine::Scm {
        url: checkout.url.clone(),
        branch: checkout.head.name.clone(),
        commit: checkout.head.commit.clone(),
        credentials_id: checkout.credentials_id.clone().filter(|_| !checkout.is_untrusted),
        previous_commit: checkout.previous_commit.clone(),
        changes,
    }
}
