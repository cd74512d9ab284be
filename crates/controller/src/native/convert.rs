//! Between the interpreter's types, which know nothing of Kubernetes, and the resources'.

use bailey_api as api;
use bailey_pipeline as engine;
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
pub fn api_parameter(parameter: engine::Parameter) -> api::Parameter {
    let engine::Parameter { name, kind, default, choices, description, trim, is_computed } = parameter;
    let computed = is_computed || (kind == engine::ParameterKind::Password && default.is_some());
    let default = default.filter(|_| !computed);
    api::Parameter { name, kind: api_kind(kind), default, choices, description, trim, computed }
}

pub fn engine_parameter(parameter: api::Parameter) -> engine::Parameter {
    let api::Parameter { name, kind, default, choices, description, trim, computed } = parameter;
    engine::Parameter {
        name,
        kind: engine_kind(kind),
        default,
        choices,
        description,
        trim,
        is_computed: computed,
    }
}

pub fn retention(discarder: engine::Discarder) -> Option<api::Retention> {
    let engine::Discarder { builds, days, artifact_builds, artifact_days, remove_last_build } = discarder;
    Some(api::Retention { builds, days, artifact_builds, artifact_days, remove_last_build })
        .filter(|retention| *retention != api::Retention::default())
}

/// Several schedules of one kind become the lines of one.
pub fn triggers(declared: impl IntoIterator<Item = engine::Trigger>) -> api::Triggers {
    let add_line = |schedule: &mut Option<String>, line: String| {
        let lines = schedule.get_or_insert_default();
        // Each has its own time zone.
        let zone = if lines.contains("TZ=") { "TZ=UTC\n" } else { "" };
        lines.push_str(&format!("{zone}{line}\n"))
    };
    let mut triggers = api::Triggers::default();
    for trigger in declared {
        match trigger {
            engine::Trigger::Cron(line) => add_line(&mut triggers.cron, line),
            engine::Trigger::PollScm(line) => add_line(&mut triggers.poll_scm, line),
            engine::Trigger::PollScmWithoutHooks(line) => {
                add_line(&mut triggers.poll_scm, line);
                triggers.ignore_post_commit_hooks = true;
            }
            engine::Trigger::Push => triggers.push = true,
            engine::Trigger::Upstream { pipelines, threshold } => {
                let upstream = api::Upstream { pipelines, threshold: Some(api_result(threshold)) };
                triggers.more_upstream.extend(triggers.upstream.replace(upstream));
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
        DeclaredTrigger::PollScmWithoutHooks(line) => engine::Trigger::PollScmWithoutHooks(line),
        DeclaredTrigger::Push => engine::Trigger::Push,
        DeclaredTrigger::Upstream { projects, threshold } => engine::Trigger::Upstream {
            pipelines: projects
                .split(',')
                .map(str::trim)
                .filter(|name| !name.is_empty())
                .map(Into::into)
                .collect(),
            threshold: threshold.and_then(|name| name.parse().ok()).unwrap_or_default(),
        },
    }
}

pub fn engine_scm(checkout: &Checkout) -> engine::Scm {
    engine::Scm {
        url: checkout.url.clone(),
        branch: checkout.head.name.clone(),
        commit: checkout.head.commit.clone(),
        credentials_id: checkout.credentials_id.clone().filter(|_| !checkout.is_untrusted),
        previous_commit: checkout.previous_commit.clone(),
        previous_successful_commit: checkout.previous_successful_commit.clone(),
        changes: checkout.changes.commits.clone(),
        unlisted: checkout.changes.unlisted.clone(),
    }
}

#[cfg(test)]
mod tests {
    use engine::Trigger;

    use super::*;

    #[test]
    fn each_of_several_triggers_of_a_kind_counts() {
        let upstream = |name: &str, threshold| Trigger::Upstream { pipelines: vec![name.into()], threshold };
        let merged = triggers([
            upstream("lenient", engine::BuildResult::Failure),
            upstream("strict", engine::BuildResult::Success),
            Trigger::Cron("TZ=Asia/Tokyo\n0 9 * * *".into()),
            Trigger::Cron("0 3 * * *".into()),
            Trigger::PollScmWithoutHooks("H * * * *".into()),
        ]);
        let followed = |result| merged.followed_after(result).collect::<Vec<_>>();
        assert_eq!(followed(api::BuildResult::Success), ["strict", "lenient"]);
        assert_eq!(followed(api::BuildResult::Unstable), ["lenient"]);
        let cron = api::schedule::Schedule::parse(merged.cron.as_ref().unwrap(), "").unwrap();
        assert_eq!([cron.last_due(-1, 179), cron.last_due(0, 180)], [Some(0), Some(180)]);
        assert!(merged.follows_commits() && !merged.takes_hooks());
    }
}
