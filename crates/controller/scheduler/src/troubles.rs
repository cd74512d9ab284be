//! Shows what goes wrong with a job outside any build, as conditions of its Pipeline.

use std::sync::Arc;
use std::time::Duration;

use bailey_api::conditions::{self, Condition};
use bailey_jobs::Jobs;
use bailey_store::{JobState, Trouble};
use itertools::Itertools;
use kube::ResourceExt;

const TRIGGERED: &str = "Triggered";
const REPORTED: &str = "Reported";
/// How soon a condition that could not be written is tried again.
const RECHECK: Duration = Duration::from_secs(60);

fn condition_of(trouble: Trouble) -> &'static str {
    match trouble {
        Trouble::StatusRefused | Trouble::StatusDelayed => REPORTED,
        _ => TRIGGERED,
    }
}

pub async fn publish(jobs: Arc<Jobs>) {
    let mut changes = jobs.pipelines.changes();
    loop {
        tokio::select! {
            () = changes.next() => {}
            () = jobs.signals.troubles.notified() => {}
            () = tokio::time::sleep(RECHECK) => {}
        }
        for pipeline in jobs.pipelines.all() {
            let name = pipeline.name_any();
            let current =
                jobs.store.jobs_where(&name, |job| job.retired.is_none() && !job.troubles.is_empty());
            let shown = pipeline.status.as_ref().map(|status| status.conditions.clone()).unwrap_or_default();
            let mut wanted = shown.clone();
            show(&current, &mut wanted);
            if wanted != shown {
                jobs.report(&name, |status| show(&current, &mut status.conditions)).await;
            }
        }
    }
}

/// A condition is there only while something is wrong.
fn show(jobs: &[JobState], shown: &mut Vec<Condition>) {
    for kind in [TRIGGERED, REPORTED] {
        let all = jobs.iter().flat_map(|job| job.troubles.iter().map(move |trouble| (trouble, &job.id)));
        let troubles = all.filter(|((trouble, _), _)| condition_of(**trouble) == kind).sorted().collect_vec();
        match troubles.first() {
            Some(((gravest, _), _)) => {
                let message =
                    troubles.iter().map(|((_, message), job)| format!("{job}: {message}")).join("\n");
                conditions::set(shown, conditions::new(kind, false, &gravest.to_string(), &message, None));
            }
            None => shown.retain(|condition| condition.type_ != kind),
        }
    }
}

#[cfg(test)]
mod tests {
    use bailey_core::JobId;
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn a_condition_names_each_job_in_trouble_and_goes_with_the_last() {
        let job = |branch, trouble, message: &str| JobState {
            id: JobId::new("app", Some(branch)),
            troubles: [(trouble, message.into())].into(),
            ..JobState::default()
        };
        let mut shown = vec![conditions::new(conditions::READY, true, "Runnable", "", None)];
        show(
            &[job("a", Trouble::BuildDelayed, "later"), job("b", Trouble::BuildRefused, "never")],
            &mut shown,
        );
        let [_, Condition { type_, status, reason, message, .. }] = &shown[..] else { panic!("{shown:?}") };
        assert_eq!(
            [type_, status, reason, message],
            [TRIGGERED, "False", "BuildRefused", "app/b: never\napp/a: later"]
        );
        show(&[], &mut shown);
        assert_eq!(shown.iter().map(|condition| &condition.type_).collect_vec(), [conditions::READY]);
    }

    #[test]
    fn the_manual_explains_every_trouble() {
        let manual = include_str!("../../../../docs/git.md");
        assert_eq!(Trouble::iter().find(|trouble| !manual.contains(&format!("`{trouble}`"))), None);
    }
}
