//! A Jenkinsfile's list of triggers, in the form that a Pipeline's spec has.

use bailey_model::Trigger;

use crate::{Triggers, Upstream};

impl Triggers {
    /// Several schedules of one kind become the lines of one.
    pub fn merge(declared: impl IntoIterator<Item = Trigger>) -> Self {
        let add_line = |schedule: &mut Option<String>, line: String| {
            let lines = schedule.get_or_insert_default();
            // Each has its own time zone.
            let zone = if lines.contains("TZ=") { "TZ=UTC\n" } else { "" };
            lines.push_str(&format!("{zone}{line}\n"))
        };
        let mut triggers = Triggers::default();
        for trigger in declared {
            match trigger {
                Trigger::Cron(line) => add_line(&mut triggers.cron, line),
                Trigger::PollScm(line) => add_line(&mut triggers.poll_scm, line),
                Trigger::PollScmWithoutHooks(line) => {
                    add_line(&mut triggers.poll_scm, line);
                    triggers.ignore_post_commit_hooks = true;
                }
                Trigger::Push => triggers.push = true,
                Trigger::Upstream { pipelines, threshold } => {
                    let upstream = Upstream { pipelines, threshold: Some(threshold) };
                    triggers.more_upstream.extend(triggers.upstream.replace(upstream));
                }
            }
        }
        triggers
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::BuildResult;

    #[test]
    fn each_of_several_triggers_of_a_kind_counts() {
        let upstream = |name: &str, threshold| Trigger::Upstream { pipelines: vec![name.into()], threshold };
        let merged = Triggers::merge([
            upstream("lenient", BuildResult::Failure),
            upstream("strict", BuildResult::Success),
            Trigger::Cron("TZ=Asia/Tokyo\n0 9 * * *".into()),
            Trigger::Cron("0 3 * * *".into()),
            Trigger::PollScmWithoutHooks("H * * * *".into()),
        ]);
        let followed = |result| merged.followed_after(result).collect::<Vec<_>>();
        assert_eq!(followed(BuildResult::Success), ["strict", "lenient"]);
        assert_eq!(followed(BuildResult::Unstable), ["lenient"]);
        let cron = crate::schedule::Schedule::parse(merged.cron.as_ref().unwrap(), "").unwrap();
        assert_eq!([cron.last_due(-1, 179), cron.last_due(0, 180)], [Some(0), Some(180)]);
        assert!(merged.follows_commits() && !merged.takes_hooks());
    }
}
